//! Records that point at code, as those of `.stack_sizes` and `.llvm_bb_addr_map` do.

use alloc::vec::Vec;

use elfkit_core::abi::{ET_REL, STT_FUNC};
use elfkit_core::read::{Place, Relocation, Section, Symbol, SymbolTable};
use elfkit_core::sink::Value;
use elfkit_core::{Cursor, Elf, Result};
use hashbrown::HashMap;

use crate::relocated::RelocatedSection;

/// An address, or in a relocatable file an offset into a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CodeAddress {
    pub(crate) section: Option<u32>,
    pub(crate) address: u64,
}

/// The sections of one kind, and an index of the functions that their records can mean.
#[derive(Clone, Debug)]
pub(crate) struct CodeRecords<'a> {
    sections: Vec<RelocatedSection<'a>>,
    symbols: SymbolTable<'a>,
    is_relocatable: bool,
    functions: HashMap<CodeAddress, u32>,
}

impl<'a> CodeRecords<'a> {
    pub(crate) fn find(
        elf: &Elf<'a>,
        structure: &'static str,
        is_wanted: impl Fn(&Section<'_>) -> bool,
    ) -> Result<Option<Self>> {
        let sections = RelocatedSection::gather(elf, structure, is_wanted)?;
        if sections.is_empty() {
            return Ok(None);
        }
        let (symbols, is_relocatable) = (elf.symbols()?, elf.file_type() == ET_REL);
        let mut functions = HashMap::new();
        for symbol in symbols {
            if symbol.symbol_type() == STT_FUNC && symbol.is_defined() {
                let section = section_of(&symbol).filter(|_| is_relocatable);
                let start = CodeAddress { section, address: symbol.address() };
                functions.entry(start).or_insert(symbol.index());
            }
        }
        Ok(Some(Self { sections, symbols, is_relocatable, functions }))
    }

    pub(crate) fn reader(&self) -> RecordReader<'_, 'a> {
        RecordReader {
            records: self,
            sections: self.sections.iter(),
            relocations: Vec::new(),
            section: None,
            cursor: Cursor::new(&[], ""),
        }
    }
}

fn section_of(symbol: &Symbol<'_>) -> Option<u32> {
    match symbol.place() {
        Place::Section(index) => Some(index),
        _ => None,
    }
}

/// The name of a record's function, or null.
pub(crate) fn function_name(function: Option<Symbol<'_>>) -> Result<Value<'_>> {
    function.map_or(Ok(Value::Null), |symbol| symbol.name().map(Value::Symbol))
}

/// Walks the records of all the sections.
#[derive(Clone, Debug)]
pub(crate) struct RecordReader<'r, 'a> {
    records: &'r CodeRecords<'a>,
    sections: core::slice::Iter<'r, RelocatedSection<'a>>,
    relocations: Vec<Relocation>,
    pub(crate) section: Option<Section<'a>>,
    pub(crate) cursor: Cursor<'r>,
}

impl<'a> RecordReader<'_, 'a> {
    /// Reads the next record with `read`. Nothing follows an error.
    pub(crate) fn next<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Option<Result<T>> {
        let mut ready = Ok(());
        while self.cursor.is_empty() && ready.is_ok() {
            let next = self.sections.next()?;
            (self.section, self.cursor) = (Some(next.section), next.cursor());
            ready = next.sorted_relocations().map(|sorted| self.relocations = sorted);
        }
        Some(ready.and_then(|()| read(self)).inspect_err(|_| {
            self.sections = [].iter();
            self.cursor.skip_to_end();
        }))
    }

    /// Reads an address field and applies its relocation.
    pub(crate) fn address(&mut self) -> Result<CodeAddress> {
        let field = self.cursor;
        let stored = self.cursor.word()?;
        // RISC-V also relocates other fields, so position among the relocations says nothing.
        let at = self.relocations.partition_point(|entry| entry.offset < field.position());
        let Some(entry) = self.relocations.get(at).filter(|entry| entry.offset == field.position())
        else {
            let code = self.section.filter(|_| self.records.is_relocatable);
            return Ok(CodeAddress { section: code.map(|code| code.link()), address: stored });
        };
        let symbol = self.records.symbols.get(entry.symbol).ok_or_else(|| {
            field.malformed("a relocation names no symbol").with_value(entry.symbol.into())
        })?;
        let sum = symbol.address().wrapping_add(entry.addend.map_or(stored, i64::cast_unsigned));
        let address = if field.format().is_64() { sum } else { sum & u64::from(u32::MAX) };
        Ok(CodeAddress { section: section_of(&symbol), address })
    }

    /// The first function symbol at `start`.
    pub(crate) fn function(&self, start: CodeAddress) -> Option<Symbol<'a>> {
        self.records.symbols.get(*self.records.functions.get(&start)?)
    }
}
