use std::cmp::Reverse;

use elfkit_core::Elf;
use elfkit_core::abi::{SHT_SYMTAB, STB_GLOBAL, STB_LOCAL, STB_WEAK};
use elfkit_core::lookup::AddressIndex;
use elfkit_tests::{fixture, seeded};
use proptest::prelude::*;

#[test]
fn a_relocatable_file_is_indexed_by_section() {
    let data = fixture("elf/x86_64.o");
    let elf = Elf::parse(&data).unwrap();
    let index = AddressIndex::new(&elf).unwrap();
    let counter = elf.symbol("counter").unwrap().unwrap().symbol();
    let section = counter.section().unwrap();
    assert_eq!(index.find(1).unwrap().name().unwrap(), "step");
    assert_eq!(
        index.find_in(section.index(), counter.value() + 3).unwrap().name().unwrap(),
        "counter"
    );
    assert!(index.find_in(section.index(), section.size()).is_none());
}

#[test]
fn thumb_functions_start_at_their_even_address() {
    let data = fixture("llvm/frames-linked.elf");
    let elf = Elf::parse(&data).unwrap();
    let leaf = elf.symbol("leaf").unwrap().unwrap().symbol();
    assert_eq!(leaf.value() & 1, 1);
    assert_eq!(
        AddressIndex::new(&elf).unwrap().find(leaf.value() - 1).unwrap().name().unwrap(),
        "leaf"
    );
}

#[test]
fn symbols_of_unloaded_sections_have_no_address() {
    let mut data = with_functions(&[(0, 8, 0)]);
    let covers_0 =
        |data: &[u8]| AddressIndex::new(&Elf::parse(data).unwrap()).unwrap().find(0).is_some();
    assert!(covers_0(&data));
    let st_shndx = data.len() - 18;
    data[st_shndx] =
        Elf::parse(&data).unwrap().sections().unwrap().by_name(".strtab").unwrap().index() as u8;
    assert!(!covers_0(&data));
}

#[test]
fn symbols_that_reach_past_the_last_address_still_nest() {
    let base = 0xffff_ffff_8000_0000;
    let data =
        with_functions(&[(base, 1 << 40, 0), (base + 0x1000, 1 << 32, 0), (base + 0x2000, 16, 0)]);
    let index = AddressIndex::new(&Elf::parse(&data).unwrap()).unwrap();
    let owners = [0, 0x1000, 0x2000, 0x2010].map(|at| index.find(base + at).unwrap().index());
    assert_eq!(owners, [1, 2, 3, 2]);
}

const BY_RANK: [u8; 3] = [STB_GLOBAL.0, STB_WEAK.0, STB_LOCAL.0];

/// A real shared object whose `.symtab` is replaced by functions of (address, size, rank).
fn with_functions(functions: &[(u64, u64, usize)]) -> Vec<u8> {
    let mut data = fixture("elf/amdgpu.so");
    let elf = Elf::parse(&data).unwrap();
    let header = elf.header().section_table_offset() as usize
        + 64 * elf.sections().unwrap().by_type(SHT_SYMTAB).unwrap().index() as usize;
    let place = [data.len() as u64, 24 * (functions.len() as u64 + 1)].map(u64::to_le_bytes);
    data[header + 24..header + 40].copy_from_slice(place.as_flattened());
    data.extend([0; 24]);
    for &(address, size, rank) in functions {
        data.extend(
            [
                [0, 0, 0, 0, BY_RANK[rank] << 4 | 2, 0, 1, 0],
                address.to_le_bytes(),
                size.to_le_bytes(),
            ]
            .as_flattened(),
        );
    }
    data
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn the_index_equals_the_rule_applied_by_a_scan(
        mut functions in prop::collection::vec((0..2000_u64, prop_oneof![30 => Just(0), 30 => 0..8_u64, 30 => 0..60_u64, 1 => 1 << 19..1_u64 << 23], 0..3_usize), 0..900),
        scale in prop::sample::select(vec![1_u64, 5, 100, 1 << 20, 1 << 52]),
        base in prop::sample::select(vec![0_u64, 0xffff_ff00, 1 << 63]),
        outlier in prop::option::of(1 << 28..1_u64 << 33),
    ) {
        functions.iter_mut().for_each(|function| function.0 = base + function.0 * scale);
        // It crowds all the others into a few slots.
        functions.splice(..0, outlier.map(|distance| (base + distance, 4, 0)));
        let data = with_functions(&functions);
        let index = AddressIndex::new(&Elf::parse(&data).unwrap()).unwrap();
        let edges = functions.iter().take(100).flat_map(|&(start, size, _)| [start.wrapping_sub(1), start, start + 1, (start + size).wrapping_sub(1), start + size]);
        for address in edges.chain([0, u64::MAX]) {
            let covering = (1..).zip(&functions).filter(|(_, (start, size, _))| (*start..start + size.max(&1)).contains(&address));
            let expected = covering.min_by_key(|&(index, &(start, size, rank))| (size == 0, Reverse(start), size, rank, index));
            prop_assert_eq!(index.find(address).map(|symbol| symbol.index()), expected.map(|(index, _)| index));
        }
    }
}
