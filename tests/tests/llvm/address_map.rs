//! The basic-block address map. Expected values are those of llvm-readobj 15 and 22.

use std::process::Command;

use elfkit_core::{Elf, Result};
use elfkit_llvm::address_map::{AddressMap, Block, FunctionMap};
use elfkit_tests::{fixture_path, run};

use crate::common::sample;

fn functions(data: &[u8]) -> Result<Vec<FunctionMap<'_>>> {
    Elf::parse(data)?.decode::<AddressMap<'_>>()?.expect("a map").iter().collect()
}

fn blocks<'f>(function: &'f FunctionMap<'_>) -> impl Iterator<Item = &'f Block> {
    function.ranges.iter().flat_map(|range| &range.blocks)
}

#[test]
fn every_version_gives_offsets_from_the_start_and_whole_sizes() {
    for (name, version, expected) in [
        ("v0.o", 0, [(0, 10), (10, 12), (22, 21), (43, 19)]),
        ("v1.o", 1, [(0, 10), (10, 11), (21, 21), (42, 19)]),
        ("v3.o", 3, [(0, 10), (10, 11), (21, 23), (44, 21)]),
        ("v5-riscv64.o", 5, [(0, 18), (18, 14), (32, 26), (58, 24)]),
    ] {
        let data = sample(&format!("blocks-{name}"));
        let guarded = &functions(&data).unwrap()[0];
        assert_eq!(guarded.version, version);
        assert_eq!(blocks(guarded).map(|b| (b.offset, b.size)).collect::<Vec<_>>(), expected);
        assert_eq!(blocks(guarded).last().unwrap().flags, Block::LANDING_PAD);
    }
}

#[test]
fn the_last_block_ends_where_the_function_symbol_does() {
    for name in ["v0", "v1", "v2", "v3", "v5", "v5-crel", "v5-hash", "v5-i386", "v5-s390x"] {
        let data = sample(&format!("blocks-{name}.o"));
        let functions = functions(&data).unwrap();
        assert!(functions.len() > 1);
        for map in &functions {
            let last = blocks(map).last().unwrap();
            assert_eq!(last.offset + last.size, map.function.unwrap().size(), "{name}");
        }
    }
}

#[test]
fn version_4_has_call_sites_and_hashes() {
    let data = sample("blocks-v4.elf");
    let functions = functions(&data).unwrap();
    let block = &functions[0].ranges[0].blocks[0];
    assert_eq!((block.call_sites.as_deref(), block.size), (Some(&[10, 210][..]), 214));
    assert_eq!(block.hash, Some(0x1122_3344_5566_7788));
    assert!(functions[1].function.is_none());
}

#[test]
fn profile_data_follows_the_blocks_of_all_ranges() {
    let data = sample("map-post-link.o");
    let split = &functions(&data).unwrap()[0];
    assert_eq!((split.entry_count, split.ranges.len()), (Some(5001), 2));
    assert_eq!(blocks(split).map(|block| block.id).collect::<Vec<_>>(), [0, 7, 3, 4]);
    assert_eq!(split.ranges[0].blocks[0].post_link_frequency, Some(900));
    let head = &split.ranges[1].blocks[0];
    assert_eq!(head.frequency, Some(1 << 54));
    assert_eq!(head.successors.iter().flatten().map(|next| next.probability).sum::<u64>(), 1 << 31);
}

#[test]
fn a_linked_section_mixes_versions() {
    let data = sample("map-mixed-versions.elf");
    let functions = functions(&data).unwrap();
    let mut versions: Vec<_> = functions.iter().map(|map| map.version).collect();
    versions.dedup();
    assert_eq!(versions, [1, 2, 5]);
    assert_eq!(blocks(functions.last().unwrap()).count(), 0);
}

#[test]
fn bad_records_are_refused() {
    for (name, cause) in
        [("version", "version (6)"), ("feature", "features"), ("short", "truncated")]
    {
        let error = functions(&sample(&format!("bad-bb-{name}.o"))).unwrap_err();
        assert!(error.offset().is_some() && error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn version_1_has_no_features() {
    let mut data = sample("blocks-v1.o");
    let map = Elf::parse(&data).unwrap().sections().unwrap().by_name(".llvm_bb_addr_map").unwrap();
    let features = usize::try_from(map.offset()).unwrap() + 1;
    data[features] = 0x10;
    assert!(functions(&data).unwrap_err().to_string().contains("features"));
}

#[test]
#[ignore = "needs llvm-readobj-22"]
fn blocks_match_llvm_readobj() {
    for name in ["blocks-v2.o", "blocks-v5-ranges.o", "map-pgo.o", "map-split.o", "map-linked.elf"]
    {
        let path = fixture_path(&format!("llvm/{name}"));
        let listing = run(Command::new("llvm-readobj-22").arg("--bb-addr-map").arg(path));
        let numbers = |key: &str| -> Vec<u64> {
            let values = listing.lines().filter_map(|line| line.trim().strip_prefix(key));
            let parse = |text: &str| match text.strip_prefix("0x") {
                Some(digits) => u64::from_str_radix(digits, 16).unwrap(),
                None => text.parse().unwrap(),
            };
            values.map(parse).collect()
        };
        let data = sample(name);
        let functions = functions(&data).unwrap();
        let ours = |field: fn(&Block) -> Option<u64>| -> Vec<u64> {
            functions.iter().flat_map(blocks).filter_map(field).collect()
        };
        assert_eq!(functions.iter().map(|f| f.address).collect::<Vec<_>>(), numbers("At: "));
        assert_eq!(ours(|block| Some(block.offset)), numbers("Offset: "), "{name}");
        assert_eq!(ours(|block| Some(block.size)), numbers("Size: "), "{name}");
        assert_eq!(ours(|block| block.frequency), numbers("Frequency: "), "{name}");
    }
}
