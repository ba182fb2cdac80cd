//! Finding the dynamic symbols and their hash tables, through sections or through tags.

use super::dynamic::DynamicTable;
use super::elf::Elf;
use super::hash_table::{GnuHashTable, SysvHashTable};
use super::relocation_table::RelocationTables;
use super::section::SectionTable;
use super::symbol_table::SymbolTable;
use crate::abi::{
    DT_GNU_HASH, DT_HASH, DT_MIPS_SYMTABNO, DT_SYMTAB, DT_VERSYM, EM_MIPS, SHT_DYNSYM,
    SHT_GNU_HASH, SHT_GNU_VERSYM, SHT_HASH, SHT_SYMTAB, SHT_SYMTAB_SHNDX,
};
use crate::error::Result;
use crate::record::{Record, SymbolRecord};

const WHAT: &str = "dynamic symbol table";

impl<'a> Elf<'a> {
    /// The dynamic symbols: from `.dynsym`, or through the dynamic entries without one.
    pub fn dynamic_symbols(&self) -> Result<SymbolTable<'a>> {
        let mut found = DynamicSymbols::find(*self)?;
        if found.is_unbounded {
            let size = u64::from(found.count(&self.dynamic()?)?);
            let size = size.saturating_mul(SymbolRecord::size(self.format) as u64);
            found.table.entries = self.cursor(found.table.entries, WHAT).bytes(size)?;
        }
        Ok(found.table)
    }
}

/// The dynamic symbols, and what a lookup needs beside them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DynamicSymbols<'a> {
    pub(crate) table: SymbolTable<'a>,
    pub(crate) gnu_hash: Option<GnuHashTable<'a>>,
    /// Left unparsed: most files that have it are searched through the GNU table.
    pub(crate) sysv_hash: &'a [u8],
    /// No tag gives the number of symbols, so `table` runs on to the end of its segment.
    pub(crate) is_unbounded: bool,
    /// False if the file surely has no `.symtab`.
    pub(crate) may_have_symtab: bool,
}

/// The indices of the sections that a lookup needs; 0 where there is none.
#[derive(Default)]
struct Wanted {
    dynsym: u32,
    gnu_hash: u32,
    sysv_hash: u32,
    versym: u32,
    symtab: u32,
    extended_indices: u32,
}

impl Wanted {
    /// One pass that reads nothing but `sh_type`. It runs backwards, so that the first wins.
    #[inline(always)]
    fn find(sections: &SectionTable<'_>) -> Self {
        let mut wanted = Self::default();
        for index in (1..u32::try_from(sections.len()).unwrap_or(u32::MAX)).rev() {
            let Some(section) = sections.get(index) else { break };
            match section.section_type() {
                SHT_DYNSYM => wanted.dynsym = index,
                SHT_GNU_HASH => wanted.gnu_hash = index,
                SHT_HASH => wanted.sysv_hash = index,
                SHT_GNU_VERSYM => wanted.versym = index,
                SHT_SYMTAB => wanted.symtab = index,
                SHT_SYMTAB_SHNDX => wanted.extended_indices = index,
                _ => {}
            }
        }
        wanted
    }
}

impl<'a> DynamicSymbols<'a> {
    #[inline(always)]
    pub(crate) fn find(elf: Elf<'a>) -> Result<Self> {
        let Ok(sections) = elf.sections() else { return Self::through_tags(elf, true) };
        let wanted = Wanted::find(&sections);
        let may_have_symtab = wanted.symtab != 0;
        let section = |index: u32| sections.get(index).filter(|_| index != 0);
        let Some(dynsym) = section(wanted.dynsym) else {
            return Self::through_tags(elf, may_have_symtab);
        };
        let mut table = SymbolTable::without_companions(&dynsym)?;
        if wanted.extended_indices != 0 {
            table = dynsym.symbols()?.assuming(elf.format);
        }
        if let Some(versym) = section(wanted.versym) {
            table.versyms = versym.data_as("symbol versions")?;
        }
        let hash_data = |index: u32| section(index).and_then(|section| section.data().ok());
        Ok(Self {
            table,
            gnu_hash: hash_data(wanted.gnu_hash)
                .and_then(|data| GnuHashTable::parse(elf.format, data)),
            sysv_hash: hash_data(wanted.sysv_hash).unwrap_or_default(),
            is_unbounded: false,
            may_have_symtab,
        })
    }

    #[cold]
    fn through_tags(elf: Elf<'a>, may_have_symtab: bool) -> Result<Self> {
        let dynamic = elf.dynamic()?;
        let table = SymbolTable::empty(elf);
        let Some(entries) = dynamic.bytes_from(DT_SYMTAB, WHAT)? else {
            return Ok(Self {
                table,
                gnu_hash: None,
                sysv_hash: &[],
                is_unbounded: false,
                may_have_symtab,
            });
        };
        if dynamic.strings.data.is_empty() {
            let address = dynamic.value(crate::abi::DT_STRTAB).unwrap_or(0);
            return Err(dynamic.unmapped("dynamic string table", address));
        }
        let versyms = dynamic.bytes_from(DT_VERSYM, "symbol versions")?.unwrap_or_default();
        let hash_data =
            |tag| dynamic.bytes_from(tag, "hash table").ok().flatten().unwrap_or_default();
        Ok(Self {
            table: SymbolTable { entries, strings: dynamic.strings, versyms, ..table },
            gnu_hash: GnuHashTable::parse(elf.format, hash_data(DT_GNU_HASH)),
            sysv_hash: hash_data(DT_HASH),
            is_unbounded: true,
            may_have_symtab,
        })
    }

    #[inline]
    pub(crate) fn sysv_table(&self) -> Option<SysvHashTable<'a>> {
        SysvHashTable::parse(self.table.elf, self.sysv_hash)
    }

    /// The number of symbols, from the first source that knows it.
    fn count(&self, dynamic: &DynamicTable<'a>) -> Result<u32> {
        let elf = self.table.elf;
        let mips_count = || dynamic.value(DT_MIPS_SYMTABNO).filter(|_| elf.machine() == EM_MIPS);
        let stated = (self.sysv_table().map(|table| table.symbol_count))
            .or_else(|| mips_count()?.try_into().ok())
            .or_else(|| self.gnu_hash?.symbol_count(elf.format));
        if let Some(count) = stated {
            return Ok(count);
        }
        // An empty GNU table does not count the imports, but the relocations use them.
        let mut count = self.gnu_hash.map_or(1, |table| table.first_symbol);
        for table in RelocationTables::through_tags(elf, *dynamic) {
            for relocation in table?.iter() {
                count = count.max(relocation?.symbol.saturating_add(1));
            }
        }
        Ok(count)
    }
}
