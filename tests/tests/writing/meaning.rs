//! What a file says, without the indices and offsets that an edit may change.

use std::collections::BTreeSet;

use elfkit_core::abi::{SHF_INFO_LINK, SHT_GROUP, SHT_SYMTAB};
use elfkit_core::edit::Editor;
use elfkit_core::read::{Place, Section, Symbol};
use elfkit_core::write::{SectionId, SymbolId};
use elfkit_core::{Elf, Format, Result};
use elfkit_llvm::addrsig::Addrsig;

pub(crate) const FORMATS: [Format; 4] =
    [Format::Elf32Le, Format::Elf32Be, Format::Elf64Le, Format::Elf64Be];

/// Tests rename by appending this, and facts leave it out.
pub(crate) const RENAMED: char = '~';

pub(crate) fn edited(
    file: &[u8],
    change: impl FnOnce(&mut Editor) -> Result<()>,
) -> Result<Vec<u8>> {
    let mut editor = Editor::new(&Elf::parse(file)?).with_plugins(elfkit_gpu::plugins());
    change(&mut editor)?;
    editor.into_bytes()
}

pub(crate) fn section(editor: &Editor, name: &str) -> SectionId {
    editor.sections_named(name).unwrap()[0]
}

pub(crate) fn symbol(editor: &mut Editor, name: &str) -> SymbolId {
    editor.find_symbol(name).unwrap().unwrap_or_else(|| panic!("no symbol {name}"))
}

fn section_name(section: Option<Section>) -> String {
    let name = section.and_then(|section| section.name().ok()).unwrap_or_default();
    name.to_string().replace(RENAMED, "")
}

fn identity(symbol: Symbol) -> String {
    let home = match symbol.place() {
        Place::Section(_) => section_name(symbol.section()),
        place => format!("{place:?}"),
    };
    let name = symbol.name().unwrap().to_string().replace(RENAMED, "");
    let kind = (symbol.binding().0, symbol.symbol_type().0, symbol.other());
    format!("`{name}` {home}+{}+{} {kind:?}", symbol.value(), symbol.size())
}

/// One line for each section, symbol, relocation, group member and address-significant symbol.
pub(crate) fn facts(file: &[u8]) -> BTreeSet<String> {
    let elf = Elf::parse(file).unwrap();
    let (sections, symbols) = (elf.sections().unwrap(), elf.symbols().unwrap());
    let all = symbols.iter().skip(1).chain(elf.dynamic_symbols().unwrap());
    let mut facts: BTreeSet<_> = all.map(|symbol| format!("symbol {}", identity(symbol))).collect();
    for section in sections.iter().skip(1) {
        let name = section_name(Some(section));
        let is_index = section.flags().contains(SHF_INFO_LINK);
        let info = section_name(sections.get(section.info()).filter(|_| is_index));
        let link = section_name(sections.get(section.link()));
        facts
            .insert(format!("section {name} {:?} link {link} info {info}", section.section_type()));
        if section.section_type() == elfkit_core::abi::SHT_PROGBITS {
            facts.insert(format!("contents {name} {:x?}", section.data().unwrap()));
        }
        if let Some(table) = section.relocations().unwrap() {
            let symbols = table.symbols().unwrap();
            for entry in table.iter().map(Result::unwrap) {
                let symbol = symbols.get(entry.symbol).map(identity);
                let fields = (entry.offset, entry.relocation_type, entry.addend);
                facts.insert(format!("relocation {name} {fields:?} {symbol:?}"));
            }
        }
        if section.section_type() == SHT_GROUP {
            let signature = identity(symbols.get(section.info()).unwrap());
            for member in section.group().unwrap().unwrap().members() {
                facts.insert(format!("group {signature} {}", section_name(sections.get(member))));
            }
        }
        if section.section_type() == SHT_SYMTAB {
            let is_local = |symbol: Symbol| symbol.binding() == elfkit_core::abi::STB_LOCAL;
            assert!(symbols.iter().all(|it| is_local(it) == (it.index() < section.info())));
        }
    }
    let table = elf.decode::<Addrsig>().unwrap().filter(|table| !table.is_stale());
    for entry in table.iter().flat_map(Addrsig::iter) {
        let symbol = symbols.get(entry.unwrap().index as u32).unwrap();
        facts.insert(format!("addrsig {}", identity(symbol)));
    }
    facts
}

/// The facts that were lost, and those that were gained.
pub(crate) fn difference(old: &[u8], new: &[u8]) -> (Vec<String>, Vec<String>) {
    let (old, new) = (facts(old), facts(new));
    (old.difference(&new).cloned().collect(), new.difference(&old).cloned().collect())
}

pub(crate) const OFFSET: usize = 24;
pub(crate) const ALIGNMENT: usize = 48;
pub(crate) const ENTRY_SIZE: usize = 56;

/// Overwrites a 64-bit field in the header of a section of a little-endian file.
pub(crate) fn poke(file: &mut [u8], name: &str, field: usize, value: u64) {
    let elf = Elf::parse(file).unwrap();
    let index = elf.sections().unwrap().by_name(name).unwrap().index() as usize;
    let at = elf.header().section_table_offset() as usize + 64 * index + field;
    file[at..at + 8].copy_from_slice(&value.to_le_bytes());
}
