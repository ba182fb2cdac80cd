//! Stack sizes, libraries and options. Expected values are those that llvm-readobj prints.

use elfkit_core::abi::{EM_X86_64, SectionType};
use elfkit_core::{Elf, ErrorKind};
use elfkit_llvm::linker_input::{DependentLibraryTable, LinkerOptionTable};
use elfkit_llvm::stack_sizes::StackSizeTable;

use crate::common::sample;

#[test]
fn stack_sizes_find_their_functions() {
    for (name, addresses, sizes) in [
        ("x86-64.o", [0, 16, 48, 80], [0, 200, 24, 70008]),
        ("crel.o", [0, 16, 48, 80], [0, 200, 24, 70008]),
        ("sections.o", [0, 0, 0, 0], [0, 200, 24, 70008]),
        ("i386.o", [0, 16, 64, 112], [0, 220, 44, 70012]),
        ("thumb.o", [0, 4, 24, 40], [0, 208, 32, 70008]),
        ("s390x.o", [0, 16, 64, 96], [0, 360, 184, 70176]),
        ("mips64el.o", [0, 8, 80, 136], [0, 224, 48, 70032]),
        ("riscv64.o", [0, 4, 32, 52], [0, 208, 32, 70016]),
        ("linked.elf", [0x20104, 0x20108, 0x2011c, 0x2012c], [0, 208, 32, 70008]),
    ] {
        let data = sample(&format!("frames-{name}"));
        let table: StackSizeTable<'_> = Elf::parse(&data).unwrap().decode().unwrap().unwrap();
        let frames: Vec<_> = table.iter().map(Result::unwrap).collect();
        let names: Vec<_> = frames.iter().map(|f| f.function.unwrap().name().unwrap()).collect();
        assert_eq!(names, ["leaf", "medium", "small", "large"], "{name}");
        assert_eq!(frames.iter().map(|f| f.address).collect::<Vec<_>>(), addresses, "{name}");
        assert_eq!(frames.iter().map(|f| f.size).collect::<Vec<_>>(), sizes, "{name}");
    }
}

#[test]
fn stack_sizes_stop_at_a_cut_record() {
    let data = sample("bad-stack.elf");
    let table: StackSizeTable<'_> = Elf::parse(&data).unwrap().decode().unwrap().unwrap();
    let outcomes: Vec<_> = table.iter().map(|frame| frame.err().map(|e| e.kind())).collect();
    assert_eq!(outcomes, [None, None, None, Some(ErrorKind::Truncated)]);
}

#[test]
fn libraries_and_options_keep_their_order() {
    let data = sample("autolink22.o");
    let elf = Elf::parse(&data).unwrap();
    let libraries: DependentLibraryTable<'_> = elf.decode().unwrap().unwrap();
    assert_eq!(libraries.iter().collect::<Vec<_>>(), ["m", "libextra.a"]);
    let options: LinkerOptionTable<'_> = elf.decode().unwrap().unwrap();
    let options: Vec<_> = options.iter().map(|o| format!("{}={}", o.key, o.value)).collect();
    assert_eq!(options, ["lib=zed", "lib=second"]);
}

#[test]
fn cut_strings_are_refused() {
    let (libraries, options) = (sample("bad-deplibs.o"), sample("bad-options.o"));
    let error = Elf::parse(&libraries).unwrap().decode::<DependentLibraryTable<'_>>().unwrap_err();
    assert!(error.to_string().contains("no final NUL"), "{error}");
    let error = Elf::parse(&options).unwrap().decode::<LinkerOptionTable<'_>>().unwrap_err();
    assert!(error.to_string().contains("no value"), "{error}");
}

#[test]
fn every_section_type_has_a_name() {
    let name = |value| {
        let mut plugins = elfkit_llvm::PLUGINS.iter();
        plugins.find_map(|plugin| plugin.section_type_name(EM_X86_64, SectionType(value)))
    };
    assert!((0x6fff_4c00..=0x6fff_4c0f).all(|value| name(value).is_some()));
    assert_eq!(name(0x6fff_4c09), Some("SHT_LLVM_CALL_GRAPH_PROFILE"));
    assert_eq!(name(0x6fff_4c10), None);
}
