use elfkit_core::{Elf, Result};
use elfkit_llvm::PLUGINS;
use elfkit_llvm::cg_profile::{EdgeList, Program, TextFormat};

use super::print::Printer;

/// Every section that LLVM adds, and merging, ordering and injecting call-graph profiles.
pub fn llvm_sections(data: &[u8]) {
    let Ok(elf) = Elf::parse(data) else { return };
    let printer = Printer::for_input(data);
    for plugin in PLUGINS.iter().filter(|plugin| plugin.is_present(&elf)) {
        printer.print(|out| plugin.describe(&elf, out));
    }
    let mut program = Program::new();
    if program.add("first", &elf).and_then(|()| program.add("second", &elf)).is_err() {
        return;
    }
    let edges = EdgeList::parse(b"term step 1\na b 2\nmain apply 3").unwrap();
    _ = (program.order(), program.order_by(&edges));
    _ = program.merged_edges().map(|edges| TextFormat::Dot.print(edges));
    for written in program.inject(&edges).with_replace(true).write(PLUGINS).unwrap_or_default() {
        Elf::parse(&written).expect("the output is an ELF file");
    }
}

/// Lines of `caller callee count`.
pub fn edge_list(data: &[u8]) {
    _ = EdgeList::parse(data);
    round_trip(data, |text| EdgeList::parse_ordering_file(text), TextFormat::OrderingFile);
}

/// `.cg_profile` directives in assembly.
pub fn assembly(data: &[u8]) {
    round_trip(data, |text| EdgeList::parse_assembly(text), TextFormat::Directives);
}

fn round_trip(text: &[u8], parse: fn(&[u8]) -> Result<EdgeList<'_>>, format: TextFormat) {
    let Ok(edges) = parse(text) else { return };
    TextFormat::Dot.print(&edges).unwrap();
    if let Ok(printed) = format.print(&edges) {
        let again = parse(printed.as_bytes()).expect("what is printed parses");
        assert!(again.iter().eq(&edges), "other edges in {printed:?}");
    }
}
