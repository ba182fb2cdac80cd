//! Symbol tables that sections describe.

use super::elf::Elf;
use super::indexed::indexed_table;
use super::section::Section;
use super::strings::StringTable;
use super::symbol::Symbol;
use crate::abi::{SHN_XINDEX, SHT_DYNSYM, SHT_GNU_VERSYM, SHT_SYMTAB, SHT_SYMTAB_SHNDX};
use crate::error::Result;
use crate::format::for_format;
use crate::record::{Record, SymbolRecord, u16_at, u32_at};
use crate::simd;

const WHAT: &str = "symbol table";

/// `.symtab` or `.dynsym`, entry 0 included.
#[derive(Clone, Copy, Debug)]
pub struct SymbolTable<'a> {
    pub(crate) elf: Elf<'a>,
    pub(crate) entries: &'a [u8],
    pub(crate) strings: StringTable<'a>,
    pub(crate) extended_indices: &'a [u8],
    pub(crate) versyms: &'a [u8],
}

impl<'a> Elf<'a> {
    /// The symbols of `.symtab`. Empty in a stripped file.
    ///
    /// Finding the table takes a pass over the section headers, so keep it.
    pub fn symbols(&self) -> Result<SymbolTable<'a>> {
        match self.sections()?.by_type(SHT_SYMTAB) {
            Some(section) => section.symbols(),
            None => Ok(SymbolTable::empty(*self)),
        }
    }
}

impl<'a> Section<'a> {
    /// Reads this section as a symbol table.
    ///
    /// Finding its companion sections takes a pass over the section headers, so keep the result.
    pub fn symbols(&self) -> Result<SymbolTable<'a>> {
        let mut table = SymbolTable::without_companions(self)?;
        table.strings = table.strings.without_unterminated_tail();
        for section in self.elf.sections()?.iter().filter(|section| section.link() == self.index())
        {
            match section.section_type() {
                SHT_SYMTAB_SHNDX => {
                    table.extended_indices = section.data_as("extended section indices")?
                }
                SHT_GNU_VERSYM => table.set_versions(&section)?,
                _ => {}
            }
        }
        Ok(table)
    }

    /// The name of symbol `index` in the table that `sh_link` names, in constant time.
    pub fn linked_symbol_name(&self, index: u32) -> Result<crate::name::Name<'a>> {
        let symbol = SymbolTable::without_companions(&self.linked("symbol reference")?)?.get(index);
        let missing =
            || self.malformed("symbol reference", "no such symbol").with_value(index.into());
        symbol.ok_or_else(missing)?.name()
    }
}

impl<'a> SymbolTable<'a> {
    #[inline(always)]
    pub(crate) fn empty(elf: Elf<'a>) -> Self {
        Self {
            elf,
            entries: &[],
            strings: StringTable::default(),
            extended_indices: &[],
            versyms: &[],
        }
    }

    /// The table in constant time, without versions and extended section indices.
    #[inline(always)]
    pub(crate) fn without_companions(section: &Section<'a>) -> Result<Self> {
        if !matches!(section.section_type(), SHT_SYMTAB | SHT_DYNSYM) {
            let error = section.malformed(WHAT, "wrong section type");
            return Err(error.with_value(section.section_type().0.into()));
        }
        let entries = section.data_as(WHAT)?;
        let size = SymbolRecord::size(section.elf.format);
        if section.entry_size() != size as u64 && section.entry_size() != 0 {
            return Err(section
                .malformed(WHAT, "wrong entry size")
                .with_value(section.entry_size()));
        }
        if !entries.len().is_multiple_of(size) {
            return Err(section.malformed(WHAT, "ends inside an entry").with_value(section.size()));
        }
        let strings = StringTable::new(section.linked(WHAT)?.data_as("string table")?);
        Ok(Self { entries, strings, ..Self::empty(section.elf) })
    }

    #[inline(always)]
    pub(crate) fn set_versions(&mut self, section: &Section<'a>) -> Result<()> {
        self.versyms = section.data_as("symbol versions")?;
        if self.versyms.len() / 2 < self.len() {
            return Err(section.malformed("symbol versions", "fewer entries than symbols"));
        }
        Ok(())
    }

    /// The same table. With a constant `format`, this lets what follows be compiled for it.
    #[inline(always)]
    pub(crate) fn assuming(&self, format: crate::format::Format) -> Self {
        Self { elf: self.elf.assuming(format), ..*self }
    }

    /// The number of symbols.
    #[inline]
    pub fn len(&self) -> usize {
        SymbolRecord::count(self.elf.format, self.entries)
    }

    /// The symbol with this index.
    #[inline(always)]
    pub fn get(&self, index: u32) -> Option<Symbol<'a>> {
        let record = self.record(index)?;
        let extended_index = match record.shndx {
            SHN_XINDEX => {
                u32_at(self.elf.format, self.extended_indices, index as usize).unwrap_or(0)
            }
            _ => 0,
        };
        let versym = self.versym(index);
        Some(Symbol { elf: self.elf, strings: self.strings, record, index, extended_index, versym })
    }

    #[inline(always)]
    pub(crate) fn record(&self, index: u32) -> Option<SymbolRecord> {
        SymbolRecord::read(self.elf.format, self.entries, index as usize)
    }

    #[inline(always)]
    pub(crate) fn versym(&self, index: u32) -> u16 {
        u16_at(self.elf.format, self.versyms, index as usize).unwrap_or(0)
    }

    /// Starts loading symbol `index`, which may straddle two cache lines.
    #[inline(always)]
    pub(crate) fn prefetch_entry(&self, index: u32) {
        let size = SymbolRecord::size(self.elf.format);
        let start = (index as usize).wrapping_mul(size);
        simd::prefetch(self.entries, start);
        simd::prefetch(self.entries, start.wrapping_add(size).wrapping_sub(1));
    }

    /// Starts loading about as many symbols from `index` on as a long hash chain has.
    #[inline(always)]
    pub(crate) fn prefetch_run(&self, index: u32) {
        let start = (index as usize).wrapping_mul(SymbolRecord::size(self.elf.format));
        if let Some(run) = self.entries.get(start..).and_then(<[u8]>::first_chunk::<192>) {
            for offset in [0, 64, 128] {
                simd::prefetch(run, offset);
            }
        }
        simd::prefetch(self.versyms, (index as usize).wrapping_mul(2));
    }

    /// Starts loading the name of symbol `index`, which is rarely near its neighbour's.
    #[inline(always)]
    pub(crate) fn prefetch_name(&self, index: u32) {
        if let Some(record) = self.record(index) {
            simd::prefetch(self.strings.data, record.name as usize);
            simd::prefetch(self.strings.data, (record.name as usize).wrapping_add(64));
        }
    }

    #[inline(always)]
    fn visit(&self, index: u32) -> Option<Symbol<'a>> {
        const LOOKAHEAD: u32 = 16;
        for_format!(self.elf.format, |format| {
            let table = self.assuming(format);
            table.prefetch_name(index.wrapping_add(LOOKAHEAD));
            table.get(index)
        })
    }
}

indexed_table!(SymbolTable, Symbols, Symbol);
