//! Our MessagePack against rmpv.

use elfkit_amdgpu::msgpack::Document;
use elfkit_tests::seeded;
use proptest::collection::vec;
use proptest::prelude::*;
use rmpv::Value;

fn values() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Nil),
        any::<bool>().prop_map(Value::from),
        (any::<u64>(), 0..64).prop_map(|(bits, shift)| Value::from(bits >> shift)),
        (any::<i64>(), 0..64).prop_map(|(bits, shift)| Value::from(bits >> shift)),
        (-1e30_f32..1e30).prop_map(Value::F32),
        (-1e300_f64..1e300).prop_map(Value::F64),
        ".{0,40}".prop_map(Value::from),
        prop::sample::select(&[31, 32, 255, 256, 65535, 65536]).prop_map(|n| "x".repeat(n).into()),
        vec(any::<u8>(), 0..300).prop_map(Value::Binary),
        (any::<i8>(), vec(any::<u8>(), 0..18)).prop_map(|(tag, data)| Value::Ext(tag, data)),
    ];
    scalar.prop_recursive(3, 60, 18, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..18).prop_map(Value::Array),
            vec((inner.clone(), inner), 0..18).prop_map(Value::Map),
        ]
    })
}

fn document(value: &Value) -> Document<'_> {
    match value {
        Value::Nil => Document::Nil,
        Value::Boolean(value) => Document::Bool(*value),
        Value::Integer(value) => value
            .as_u64()
            .map_or_else(|| Document::Signed(value.as_i64().unwrap()), Document::Unsigned),
        Value::F32(value) => Document::Float32(*value),
        Value::F64(value) => Document::Float64(*value),
        Value::String(text) => Document::Text(text.as_bytes().into()),
        Value::Binary(bytes) => Document::Bytes(bytes.into()),
        Value::Ext(tag, bytes) => Document::Extension(*tag, bytes.into()),
        Value::Array(items) => Document::array(items.iter().map(document)),
        Value::Map(entries) => {
            Document::map(entries.iter().map(|(k, v)| (document(k), document(v))))
        }
    }
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn each_reads_what_the_other_writes(value in values()) {
        let mut theirs = Vec::new();
        rmpv::encode::write_value(&mut theirs, &value).unwrap();
        prop_assert_eq!(Document::parse(&theirs).unwrap(), document(&value));

        let ours = document(&value).to_bytes().unwrap();
        prop_assert_eq!(&rmpv::decode::read_value(&mut &ours[..]).unwrap(), &value);
        prop_assert_eq!(ours, theirs);
    }
}
