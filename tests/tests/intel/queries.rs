//! Queries on real blobs. The expected values are from `GenX_IR -decodedbg` and IGC's assembly.

use elfkit_core::ErrorKind;
use elfkit_gen_debug::{
    DebugInfo, Interval, Layout, Location, MapEntry, Object, RegisterFile, Variable, VisaMap,
};

use crate::sample;

#[test]
fn a_borrowed_index_does_not_move_code_into_a_subroutine() {
    let bytes = sample("poly-tgllp-12504.apply.visadbg");
    let map = VisaMap::parse(&bytes).unwrap();
    let fence = map.locate(0xf0).unwrap();
    assert_eq!((fence.visa_index(), fence.subroutine()), (Some(61), None));
    assert_eq!(fence.object().stored().subroutines[0].end_index, 61);
    assert_eq!(fence.object().subroutine_start(0), Some(0x120));
    assert_eq!(map.locate(0x120).unwrap().subroutine().unwrap().name, "poly");
}

#[test]
fn functions_are_found_though_not_stored_in_address_order() {
    let bytes = sample("calls-tgllp-12504.hash.visadbg");
    let map = VisaMap::parse(&bytes).unwrap();
    for (offset, name) in [(583, "hash"), (584, "rot_3"), (968, "rounds"), (1928, "stir")] {
        assert_eq!(map.locate(offset).unwrap().object().name(), name);
    }
    let end = map.object_of("stir").unwrap().extent().end;
    assert!(map.locate(end.into()).is_none());
    assert!(map.locate(1 << 32).is_none());
}

#[test]
fn a_prologue_has_an_object_and_no_index() {
    let bytes = sample("poly-bmg-2.40.apply.visadbg");
    let map = VisaMap::parse(&bytes).unwrap();
    let prologue = map.locate(0xf7).unwrap();
    assert_eq!((prologue.object().name(), prologue.visa_index()), ("apply".into(), None));
    assert_eq!(map.locate(0xf8).unwrap().visa_index(), Some(1));
}

#[test]
fn an_unknown_name_is_an_error_even_with_one_object() {
    let bytes = sample("poly-tgllp-12504.apply.visadbg");
    let map = VisaMap::parse(&bytes).unwrap();
    assert_eq!(map.object_of("poly").unwrap().name(), "apply");
    assert_eq!(map.object_of("pol").unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(map.locate(0).unwrap().variable("V0").unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn a_variable_has_a_place_only_while_it_is_live() {
    let bytes = sample("calls-tgllp-12504.hash.visadbg");
    let map = VisaMap::parse(&bytes).unwrap();
    let kernel = map.object_of("hash").unwrap();
    let v34_at = |index| {
        let offset = kernel.ranges(index).next().unwrap().start;
        map.locate(offset.into()).unwrap().variable("V34").unwrap().map(|at| at.to_string())
    };
    assert_eq!(v34_at(1).as_deref(), Some("r5.8"));
    assert_eq!(v34_at(44), None);
}

#[test]
fn live_intervals_are_not_trusted_beyond_16_bits() {
    let answer = |highest| {
        let mut object = Object::new("kernel", 0);
        object.index_map = [(1, 0), (highest, 16), (highest + 1, 32)]
            .map(|(index, offset)| MapEntry::new(index, offset))
            .into();
        let interval = Interval::new(0, 5, RegisterFile::General, Location::Frame(8));
        object.variables.push(Variable::new("V1", vec![interval]));
        let map = VisaMap::new(DebugInfo::new(Layout::V4, vec![object])).unwrap();
        map.locate(0).unwrap().variable("V1").map_err(|error| error.kind())
    };
    assert_eq!(answer(0xffff), Ok(Some(Location::Frame(8))));
    assert_eq!(answer(0x10000), Err(ErrorKind::Unsupported));
}
