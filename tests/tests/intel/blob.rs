//! Reading and writing the stored fields.

use elfkit_core::ErrorKind;
use elfkit_gen_debug::{
    ChannelEnable, DebugInfo, Interval, Layout, Location, MapEntry, Object, RegisterFile, Save,
    SavePoint, Variable, VisaMap,
};

use crate::{sample, sound_blobs};

#[test]
fn each_compiler_has_its_layout_and_gets_its_bytes_back() {
    for (name, bytes) in sound_blobs() {
        let expected = match &name {
            name if name.contains("layout1") => Layout::V1,
            name if name.contains("17791") => Layout::V3,
            name if name.contains("2.40") => Layout::V4,
            _ => Layout::V2,
        };
        let info = DebugInfo::parse(&bytes).unwrap();
        assert_eq!(info.layout, expected, "{name}");
        assert_eq!(info.to_bytes().unwrap(), bytes, "{name}");
    }
}

#[test]
fn a_blob_converts_between_layouts() {
    let bytes = sample("calls-tgllp-12504.hash.visadbg");
    let mut info = DebugInfo::parse(&bytes).unwrap();
    info.layout = Layout::V1;
    assert_eq!(info.to_bytes().unwrap(), sample("calls-layout1.visadbg"));

    info.layout = Layout::V4;
    let newest = info.to_bytes().unwrap();
    let frame = &DebugInfo::parse(&newest).unwrap().objects[1].frame;
    assert_eq!(frame.channel_enable, Some(ChannelEnable::NOT_SAVED));
    assert_eq!(frame.callee_saves, info.objects[1].frame.callee_saves);
}

#[test]
fn damage_is_reported_where_the_closest_layout_failed() {
    let length = sample("calls-tgllp-12504.hash.visadbg").len() as u64;
    for (name, kind, offset, layouts) in [
        ("calls-huge-count.visadbg", ErrorKind::Truncated, 20, "layout 2 or 3 or 4 came"),
        ("calls-trailing.visadbg", ErrorKind::Malformed, length, "layout 2 came"),
        ("calls-truncated.visadbg", ErrorKind::Truncated, length / 2 - 1, "layout 2 came"),
    ] {
        let error = DebugInfo::parse(&sample(name)).unwrap_err();
        assert_eq!((error.kind(), error.offset()), (kind, Some(offset)), "{error}");
        assert!(error.to_string().contains(layouts), "{error}");
    }
    let other_format = DebugInfo::parse(&sample("poly-tgllp-12504.dbg")).unwrap_err();
    assert_eq!(other_format.kind(), ErrorKind::WrongFormat);
}

#[test]
fn every_prefix_of_a_blob_is_refused() {
    let bytes = sample("calls-tgllp-12504.zero.visadbg");
    for length in 0..bytes.len() {
        assert!(DebugInfo::parse(&bytes[..length]).is_err(), "{length}");
    }
}

#[test]
fn offsets_that_decrease_or_overflow_are_refused() {
    const RELOC_OFFSET: usize = 12;
    const SECOND_ENTRY: usize = 32;
    for (place, failing_entry) in
        [(SECOND_ENTRY + 4, SECOND_ENTRY + 8), (RELOC_OFFSET, SECOND_ENTRY)]
    {
        let mut bytes = sample("calls-tgllp-12504.hash.visadbg");
        bytes[place..place + 4].fill(0xff);
        let error = DebugInfo::parse(&bytes).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Malformed);
        assert_eq!(error.offset(), Some(failing_entry as u64), "{error}");
    }
}

fn with_variable(end: u32, location: Location) -> Object<'static> {
    let mut object = Object::new("kernel", 0);
    let interval = Interval::new(0, end, RegisterFile::General, location);
    object.variables.push(Variable::new("V1", vec![interval]));
    object
}

#[test]
fn a_memory_location_has_a_flag_and_a_signed_offset() {
    // After the location: no subroutines, and an empty frame.
    const TAIL: usize = 2 + 2 + 3 + 2 + 2;
    for (location, word, text) in [
        (Location::Frame(32), 0x20_u32, "[fp+0x20]"),
        (Location::Frame(-4), 0x7fff_fffc, "[fp-0x4]"),
        (Location::Scratch(64), 0x8000_0040, "[scratch+0x40]"),
        (Location::Scratch(-1), 0xffff_ffff, "[scratch-0x1]"),
    ] {
        let info = DebugInfo::new(Layout::V2, vec![with_variable(9, location)]);
        let bytes = info.to_bytes().unwrap();
        assert!(bytes[..bytes.len() - TAIL].ends_with(&word.to_le_bytes()), "{text}");
        assert_eq!(DebugInfo::parse(&bytes).unwrap(), info);
        assert_eq!(location.to_string(), text);
    }
}

#[test]
fn what_a_layout_cannot_hold_is_refused_by_name() {
    let long_name = "kernel".repeat(50);
    let mut channel_enable = Object::new("kernel", 0);
    channel_enable.frame.channel_enable = Some(ChannelEnable::new(32, 64));
    let mut unordered = Object::new("kernel", 0);
    unordered.index_map = vec![MapEntry::new(1, 16), MapEntry::new(2, 0)];
    let mut flag_save = Object::new("kernel", 0);
    let flag = Location::Register { file: RegisterFile::Flag, reg: 0, subreg: 0 };
    flag_save.frame.callee_saves = vec![SavePoint::new(0, vec![Save::new(0, 32, flag)])];
    let mut many_saves = Object::new("kernel", 0);
    many_saves.frame.caller_saves = vec![SavePoint::new(0, Vec::new()); 0x10000];

    assert!(VisaMap::new(DebugInfo::new(Layout::V4, vec![unordered.clone()])).is_err());
    for (layout, object) in [
        (Layout::V1, Object::new(long_name.as_str(), 0)),
        (Layout::V2, many_saves),
        (Layout::V3, channel_enable),
        (Layout::V4, unordered),
        (Layout::V4, flag_save),
        (Layout::V4, with_variable(0x10000, Location::Frame(0))),
        (Layout::V4, with_variable(1, Location::Frame(1 << 30))),
    ] {
        let error = DebugInfo::new(layout, vec![object]).to_bytes().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidRequest);
        assert!(error.to_string().ends_with("kernel"), "{error}");
    }
}
