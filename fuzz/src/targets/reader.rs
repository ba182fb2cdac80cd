use elfkit_core::abi::ET_REL;
use elfkit_core::lookup::{AddressIndex, LookupTable, Via};
use elfkit_core::report::Report;
use elfkit_core::yaml::Node;
use elfkit_core::{Cursor, Elf, plugin};

use super::print::{Printer, limits};

/// Every table of an ELF file, and lookup by name and by address.
pub fn elf(data: &[u8]) {
    let Ok(elf) = Elf::parse(data) else { return };
    let (report, printer) = (Report::new(&elf, plugin::PLUGINS), Printer::for_input(data));
    for table in [
        Report::header,
        Report::sections,
        Report::segments,
        Report::symbols,
        Report::dynamic_symbols,
        Report::dynamic,
        Report::relocations,
        Report::groups,
        Report::versions,
        Report::notes,
    ] {
        printer.print(|out| table(&report, out));
    }
    printer.print(|out| report.string_dumps(&[".debug_str"], Some(limits()), out));
    printer.print(|out| report.hex_dumps(&[".data"], None, out));
    for section in elf.sections().into_iter().flatten().take(64) {
        _ = section.inflated_data(limits());
    }

    let tables = [elf.dynamic_symbols(), elf.symbols()].into_iter().flatten();
    let symbols = Vec::from_iter(tables.flat_map(|table| table.iter().take(24)));
    let mut names = Vec::from_iter(symbols.iter().flat_map(|it| it.name()).map(|it| it.as_bytes()));
    names.extend([&b"absent"[..], b"level@V1", b"level@@V2"]);
    printer.print(|out| report.lookups(&names[names.len() - 3..], out));
    let chosen = [Via::GnuHash, Via::SysvHash, Via::Scan].map(|via| elf.lookup_table_via(via));
    for table in chosen.into_iter().flatten().flatten().chain(elf.lookup_table()) {
        look_up(&table, &names);
    }
    if let Ok(index) = AddressIndex::new(&elf) {
        for symbol in symbols {
            _ = (symbol.bytes(), index.find_in(1, symbol.value()));
            let address = symbol.address().wrapping_add(symbol.size());
            if let Some(found) = index.find(address).filter(|_| elf.file_type() != ET_REL) {
                let offset = address.checked_sub(found.address());
                assert!(offset.is_some_and(|offset| offset < found.size().max(1)), "{address:#x}");
            }
        }
    }
}

/// A batch, a prefix and a single lookup give the same answers.
fn look_up(table: &LookupTable<'_>, names: &[&[u8]]) {
    let mut batch = vec![None; names.len()];
    let outcome = table.find_batch(names, |at, found| batch[at] = Some(found.symbol().index()));
    for (name, in_batch) in names.iter().zip(batch) {
        let Ok(found) = table.find(name) else { continue };
        _ = found.map(|found| found.bytes());
        let index = found.map(|found| found.symbol().index());
        assert!(outcome.is_err() || index == in_batch, "{index:?}, but {in_batch:?} in a batch");
        let (prefix, suffix) = name.split_at(name.len() / 2);
        if let (Ok(found), false) = (table.prefix(prefix).find(suffix), name.contains(&b'@')) {
            assert_eq!(found.map(|found| found.symbol().index()), index);
        }
    }
}

/// The YAML of old AMD code objects and of zebins.
pub fn yaml(data: &[u8]) {
    if let Ok(root) = Node::parse(Cursor::new(data, "YAML")) {
        visit(&root);
    }
}

fn visit(node: &Node<'_>) {
    _ = (node.as_u64(), node.as_i64(), node.as_bool(), node.get("kernels"));
    node.as_list().into_iter().flatten().for_each(visit);
    node.as_map().into_iter().flatten().for_each(|(_, value)| visit(value));
}
