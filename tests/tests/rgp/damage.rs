//! Damaged captures and objects.

use elfkit_amdgpu::capture::{AddressIndex, Capture, Rdf};
use elfkit_amdgpu::pal::Metadata;
use elfkit_amdgpu::rgp::Record;
use elfkit_core::sink::Describe;
use elfkit_core::{Elf, ErrorKind};
use elfkit_tests::{mutated_fixtures, seeded};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::depth::assert_balanced;
use crate::sample;

#[test]
fn a_broken_chunk_is_located_and_spares_those_before_it() {
    for (name, kind, offset) in [
        ("bad-chunk-size-zero.rgp", ErrorKind::Malformed, 888),
        ("bad-truncated.rgp", ErrorKind::Truncated, 1952),
    ] {
        let bytes = sample(name);
        let capture = Capture::parse(&bytes).unwrap();
        let error = capture.chunks().last().unwrap().unwrap_err();
        assert_eq!((error.kind(), error.offset()), (kind, Some(offset)));
        assert_eq!(capture.asic().unwrap().unwrap().gpu_name.unwrap(), "NAVI21");
        assert_eq!(AddressIndex::parse(&bytes).unwrap().errors(), [error]);
    }
}

#[test]
fn records_must_fit_their_chunk() {
    const LOADER_EVENTS: usize = 7352;
    for (field, value, kind) in [(24, 39, ErrorKind::Malformed), (28, 4, ErrorKind::Truncated)] {
        let mut bytes = sample("capture-gfx1030.rgp");
        bytes[LOADER_EVENTS + field] = value;
        let capture = Capture::parse(&bytes).unwrap();
        let events = capture.loader_events().map(|event| event.map_err(|error| error.kind()));
        assert_eq!(Vec::from_iter(events), [Err(kind)]);
        assert_eq!(capture.pso_correlations().flatten().count(), 3);
    }
}

fn describe(value: Option<impl Describe>) {
    for is_brief in [false, true] {
        assert_balanced(is_brief, |out| _ = value.as_ref().map(|value| value.describe(out)));
    }
}

fn read_everything(bytes: &[u8]) {
    describe(Capture::parse(bytes).ok());
    describe(Rdf::parse(bytes).ok());
    if let Ok(index) = AddressIndex::parse(bytes) {
        describe(Some(index.resolve(0x8000_0001_0004, None)));
    }
    let Ok(elf) = Elf::parse(bytes) else { return };
    if let Ok(Some(metadata)) = elf.decode::<Metadata>() {
        describe(Some(metadata));
        assert!(metadata.hardware_stages().count() <= 7);
    }
    if let Ok(Some(record)) = elf.decode::<Record>() {
        let _ = record.check();
        describe(Some(record));
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn mutated_fixtures_never_panic(bytes in mutated_fixtures("rgp")) {
        read_everything(&bytes);
    }

    #[test]
    fn mutated_rdf_never_panics(compress: bool, changes: [(Index, u8); 6]) {
        let mut bytes = crate::rdf::capture(compress);
        changes.into_iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = byte);
        read_everything(&bytes);
    }
}
