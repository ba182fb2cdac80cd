use elfkit_amdgpu::hsa::Metadata;
use elfkit_amdgpu::msgpack::{Document, MAX_DEPTH, View};
use elfkit_core::ErrorKind;
use elfkit_tests::seeded;
use proptest::prelude::*;
use rmpv::Value;

use crate::support::{note, sample};

fn encode(value: &Value) -> Vec<u8> {
    let mut bytes = Vec::new();
    rmpv::encode::write_value(&mut bytes, value).unwrap();
    bytes
}

fn values() -> impl Strategy<Value = Value> {
    let bytes = || prop::collection::vec(any::<u8>(), 0..20);
    let scalar = prop_oneof![
        Just(Value::Nil),
        any::<bool>().prop_map(Value::from),
        (any::<u64>(), 0..64).prop_map(|(number, shift)| Value::from(number >> shift)),
        (any::<i64>(), 0..64).prop_map(|(number, shift)| Value::from(number >> shift)),
        (-1e9..1e9_f32).prop_map(Value::F32),
        (-1e9..1e9_f64).prop_map(Value::F64),
        "[a-zé]{0,300}".prop_map(Value::from),
        bytes().prop_map(Value::Binary),
        (0..=i8::MAX, bytes()).prop_map(|(tag, data)| Value::Ext(tag, data)),
    ];
    scalar.prop_recursive(3, 60, 20, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..20).prop_map(Value::Array),
            prop::collection::vec((inner.clone(), inner), 0..20).prop_map(Value::Map),
        ]
    })
}

fn assert_same(view: View<'_>, value: &Value) {
    assert_eq!(view.encoded(), encode(value));
    assert_eq!((view.is_nil(), view.as_bool()), (value.is_nil(), value.as_bool()));
    assert_eq!((view.as_u64(), view.as_i64()), (value.as_u64(), value.as_i64()));
    assert_eq!(view.as_text().and_then(|text| text.to_str()), value.as_str());
    match value {
        Value::F32(_) | Value::F64(_) => assert_eq!(view.as_f64(), value.as_f64()),
        Value::Binary(bytes) => assert_eq!(view.as_bytes(), Some(&bytes[..])),
        Value::Array(items) => {
            assert_eq!(view.as_array().unwrap().count(), items.len());
            view.as_array().unwrap().zip(items).for_each(|(view, item)| assert_same(view, item));
        }
        Value::Map(entries) => {
            assert_eq!(view.as_map().unwrap().count(), entries.len());
            for (views, entry) in view.as_map().unwrap().zip(entries) {
                assert_same(views.0, &entry.0);
                assert_same(views.1, &entry.1);
            }
        }
        _ => {}
    }
}

/// Shuffles every map by `seed`, and gives each an unknown key and an integer key.
fn disorder(value: &mut Value, extra: &Value, seed: &mut u64) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| disorder(item, extra, seed)),
        Value::Map(entries) => {
            entries.iter_mut().for_each(|(_, value)| disorder(value, extra, seed));
            entries.extend([(".later".into(), extra.clone()), (7.into(), Value::Nil)]);
            entries.sort_by_cached_key(|_| {
                *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                *seed >> 40
            });
        }
        _ => {}
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn views_and_documents_agree_with_rmpv(value in values()) {
        let bytes = encode(&value);
        assert_same(View::parse(&bytes).unwrap(), &value);
        prop_assert_eq!(&Document::parse(&bytes).unwrap().to_bytes().unwrap(), &bytes);
        let error = View::parse(&bytes[..bytes.len() - 1]).unwrap_err();
        prop_assert_eq!(error.kind(), ErrorKind::Truncated);
    }

    /// LLVM's order takes the fast path and any other the general one.
    #[test]
    fn the_order_of_keys_does_not_matter(mut seed: u64, extra in values()) {
        let data = sample("v6-gfx1100.co");
        let mut value = rmpv::decode::read_value(&mut note(&data)).unwrap();
        disorder(&mut value, &extra, &mut seed);
        let shuffled = encode(&value);
        prop_assert_eq!(Metadata::parse(&shuffled).unwrap(), Metadata::parse(note(&data)).unwrap());
    }
}

#[test]
fn llvms_documents_encode_to_the_same_bytes() {
    for name in ["v3-gfx908-llvm11.co", "v4-gfx90a.co", "v6-gfx1250.co"] {
        let data = sample(name);
        assert_eq!(Document::parse(note(&data)).unwrap().to_bytes().unwrap(), note(&data));
    }
}

#[test]
fn long_forms_of_keys_and_numbers_are_read() {
    let bytes = b"\xde\0\x01\xda\0\x0eamdhsa.version\xdc\0\x02\xd3\0\0\0\0\0\0\0\x01\xce\0\0\0\x02";
    assert_eq!(Metadata::parse(bytes).unwrap().version(), Some([1, 2]));
}

#[test]
fn nesting_is_limited() {
    let nested = |depth| [vec![0x91; depth], vec![0xc0]].concat();
    assert!(Document::parse(&nested(MAX_DEPTH)).is_ok());
    let error = Document::parse(&nested(1_000_000)).unwrap_err();
    assert_eq!((error.kind(), error.offset()), (ErrorKind::LimitExceeded, Some(MAX_DEPTH as u64)));
    let unknown_key = [&b"\x81\xa1x"[..], &nested(MAX_DEPTH)].concat();
    assert_eq!(Metadata::parse(&unknown_key).unwrap_err().kind(), ErrorKind::LimitExceeded);
}
