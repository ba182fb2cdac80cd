//! A million GEN offsets to vISA indices. No other Rust library reads the blob, so the peers are
//! the standard library's searches in a ready-made table.

use std::collections::BTreeMap;

use elfkit_gen_debug::{DebugInfo, Layout, MapEntry, Object, VisaMap};

use crate::harness::{Row, Table};
use crate::inputs::{Random, map};

const SAMPLES: usize = 1_000_000;

pub(crate) fn rows(table: &mut Table) {
    let path =
        concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/gen/calls-dg2-2.40.hash.visadbg");
    let blob = map(path);
    let real = VisaMap::parse(&blob).expect("a blob");
    locate(table, "A million GEN offsets, a real 8 KiB kernel", &real);
    locate(table, "A million GEN offsets, 100,000 generated runs", &generated(100_000));
}

/// A kernel whose runs have one to four instructions.
fn generated(runs: u32) -> VisaMap<'static> {
    let mut random = Random::new();
    let mut kernel = Object::new("large", 0);
    let mut offset = 0;
    for index in 0..=runs {
        kernel.index_map.push(MapEntry::new(index, offset));
        offset += random.choose(&[8, 8, 16, 16, 16, 24, 32, 64]);
    }
    VisaMap::new(DebugInfo::new(Layout::V4, vec![kernel])).expect("a sound blob")
}

fn locate(table: &mut Table, name: &str, map: &VisaMap<'_>) {
    // From the start of each run to its index, with 0 where there is none.
    let mut tree = BTreeMap::from([(0, 0)]);
    tree.extend(map.objects().map(|object| (object.extent().end, 0)));
    for object in map.objects() {
        tree.extend(object.gen_to_visa().filter(|(offset, _)| object.extent().contains(offset)));
    }
    let (starts, indices): (Vec<u32>, Vec<u32>) = tree.iter().unzip();
    let end = u64::from(*starts.last().expect("some code"));
    let mut random = Random::new();
    let offsets: Vec<u32> = (0..SAMPLES).map(|_| random.below(end / 8) as u32 * 8).collect();

    let in_tree = |offset| tree.range(..=offset).next_back().map(|(_, &index)| index);
    let in_slice = |offset| Some(indices[starts.partition_point(|&start| start <= offset) - 1]);
    table.compare(
        Row { name, goal: 2.0, operations: SAMPLES },
        &mut [
            ("std BTreeMap", &mut || sum(&offsets, in_tree)),
            ("std binary search", &mut || sum(&offsets, in_slice)),
        ],
        || sum(&offsets, |offset| map.locate(offset.into())?.visa_index()),
    );
}

fn sum(offsets: &[u32], index_at: impl Fn(u32) -> Option<u32>) -> u64 {
    offsets.iter().filter_map(|&offset| index_at(offset)).map(u64::from).sum()
}
