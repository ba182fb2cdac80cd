//! Row 12: writing an object.

use elfkit_core::abi::{EM_X86_64, ET_REL, STB_GLOBAL, STB_LOCAL, STT_FUNC};
use elfkit_core::write::{Builder, NewSection, NewSymbol};
use elfkit_core::{Elf, Format};
use object::write::elf::{FileHeader, SectionHeader, Sym, Writer};
use object::{Endianness, elf};

use crate::harness::{Row, Table};
use crate::inputs;

const SYMBOLS: usize = 100_000;
const LOCALS: usize = SYMBOLS / 4;
const CODE: &[u8] = &[0xc3; SYMBOLS];

pub(crate) fn rows(table: &mut Table) {
    let library = inputs::map(inputs::rust_libllvm());
    let symbols = Elf::parse(&library).unwrap().symbols().unwrap();
    let names = symbols.iter().map(|symbol| symbol.name().unwrap()).filter(|name| !name.is_empty());
    let real: Vec<Vec<u8>> = names.take(SYMBOLS).map(|name| name.as_bytes().to_vec()).collect();
    let short: Vec<Vec<u8>> =
        (0..SYMBOLS).map(|index| format!("function_{index}").into()).collect();
    for (name, names) in [
        ("12 write 100,000 symbols, libLLVM's names", real),
        ("12 write 100,000 symbols, short names", short),
    ] {
        assert_eq!(checksum(&ours(&names), 1), checksum(&with_object(&names), 1));
        // Reading all back in each round would take as long as writing.
        table.compare(
            Row { name, goal: 2.0, operations: 1 },
            &mut [("object write::elf::Writer", &mut || checksum(&with_object(&names), 1000))],
            || checksum(&ours(&names), 1000),
        );
    }
}

/// Of every `step`th symbol. The files differ, because object also merges the tails of names.
fn checksum(file: &[u8], step: usize) -> u64 {
    let symbols = Elf::parse(file).unwrap().symbols().unwrap();
    assert_eq!(symbols.len(), SYMBOLS + 1);
    let sample = (1..=SYMBOLS as u32).step_by(step).map(|index| symbols.get(index).unwrap());
    sample.fold(0, |sum, symbol| {
        let name = symbol.name().unwrap().as_bytes().iter().map(|&byte| u64::from(byte));
        let fields = name.chain([symbol.value(), symbol.size(), symbol.binding().0.into()]);
        fields.fold(sum, |sum: u64, field| sum.wrapping_mul(31).wrapping_add(field))
    })
}

fn ours(names: &[Vec<u8>]) -> Vec<u8> {
    let mut file = Builder::new(Format::Elf64Le, ET_REL, EM_X86_64);
    let text = file.add_section(NewSection::code(".text", CODE));
    file.reserve_symbols(names.len(), names.iter().map(Vec::len).sum());
    for (index, name) in names.iter().enumerate() {
        let symbol = NewSymbol::new(name).in_section(text, index as u64).with_size(1);
        let binding = if index < LOCALS { STB_LOCAL } else { STB_GLOBAL };
        file.add_symbol(symbol.with_type(STT_FUNC).with_binding(binding));
    }
    file.into_bytes().unwrap()
}

fn with_object(names: &[Vec<u8>]) -> Vec<u8> {
    let mut out = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut out);
    writer.reserve_file_header();
    let text_name = writer.add_section_name(b".text");
    let text = writer.reserve_section_index();
    let text_offset = writer.reserve(CODE.len() as u64, 1);
    let mut name_ids = Vec::with_capacity(names.len());
    for name in names {
        name_ids.push(writer.add_string(name));
        writer.reserve_symbol_index(Some(text));
    }
    writer.reserve_symtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab_section_index();
    writer.reserve_strtab().unwrap();
    writer.reserve_shstrtab_section_index();
    writer.reserve_shstrtab().unwrap();
    writer.reserve_section_headers();

    let header =
        FileHeader { e_type: elf::ET_REL, e_machine: elf::EM_X86_64, ..Default::default() };
    writer.write_file_header(&header).unwrap();
    writer.write(CODE);
    writer.write_null_symbol();
    for (index, name) in name_ids.into_iter().enumerate() {
        let binding = if index < LOCALS { elf::STB_LOCAL } else { elf::STB_GLOBAL };
        writer.write_symbol(&Sym {
            st_name: writer.string_offset(Some(name)),
            section: Some(text.0),
            st_info: elf::SymbolInfo::new(binding, elf::STT_FUNC),
            st_value: index as u64,
            st_size: 1,
            st_other: Default::default(),
            st_shndx: Default::default(),
        });
    }
    writer.write_strtab();
    writer.write_shstrtab();
    writer.write_null_section_header();
    writer.write_section_header(&SectionHeader {
        sh_name: writer.section_name_offset(Some(text_name)),
        sh_type: elf::SHT_PROGBITS,
        sh_flags: elf::SHF_ALLOC | elf::SHF_EXECINSTR,
        sh_offset: text_offset,
        sh_size: CODE.len() as u64,
        sh_addralign: 1,
        ..Default::default()
    });
    writer.write_symtab_section_header(LOCALS as u32 + 1);
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    out
}
