//! Dynamic entries.

use super::elf::Elf;
use super::indexed::indexed_table;
use super::strings::StringTable;
use crate::abi::{
    DT_AUDIT, DT_AUXILIARY, DT_DEPAUDIT, DT_FILTER, DT_NEEDED, DT_NULL, DT_RPATH, DT_RUNPATH,
    DT_SONAME, DT_STRSZ, DT_STRTAB, DynamicTag, PT_DYNAMIC, SHT_DYNAMIC,
};
use crate::bytes;
use crate::error::{Error, Result};
use crate::name::Name;
use crate::record::{DynamicRecord, Record};

const WHAT: &str = "dynamic table";

/// The dynamic entries, up to and including the first `DT_NULL`.
#[derive(Clone, Copy, Debug)]
pub struct DynamicTable<'a> {
    elf: Elf<'a>,
    entries: &'a [u8],
    pub(crate) strings: StringTable<'a>,
}

impl<'a> Elf<'a> {
    /// The dynamic entries. Empty in static, relocatable and separate debug files.
    pub fn dynamic(&self) -> Result<DynamicTable<'a>> {
        let section = self.readable_sections().by_type(SHT_DYNAMIC);
        let entries = match (self.segments().map(|all| all.by_type(PT_DYNAMIC)), section) {
            _ if self.is_debug_file() => &[],
            (Ok(Some(segment)), _) => segment.data_as(WHAT)?,
            (_, Some(section)) => section.data_as(WHAT)?,
            (Ok(None), None) => &[],
            (Err(error), None) => return Err(error),
        };
        let mut table = DynamicTable { elf: *self, entries, strings: StringTable::default() };
        if let Some(last) = table.iter().position(|entry| entry.tag() == DT_NULL) {
            let size = last.saturating_add(1).saturating_mul(DynamicRecord::size(self.format));
            table.entries = bytes::at_most(entries, size as u64);
        }
        table.strings = match table.bytes_from(DT_STRTAB, WHAT) {
            Ok(Some(rest)) => {
                StringTable::new(bytes::at_most(rest, table.value(DT_STRSZ).unwrap_or(u64::MAX)))
            }
            _ => section.map(|section| section.linked_strings()).unwrap_or_default(),
        };
        Ok(table)
    }
}

impl<'a> DynamicTable<'a> {
    /// The number of entries.
    pub fn len(&self) -> usize {
        DynamicRecord::count(self.elf.format, self.entries)
    }

    /// The entry with this index.
    #[inline]
    pub fn get(&self, index: u32) -> Option<DynamicEntry<'a>> {
        let record = DynamicRecord::read(self.elf.format, self.entries, index as usize)?;
        Some(DynamicEntry { record, strings: self.strings })
    }

    #[inline]
    fn visit(&self, index: u32) -> Option<DynamicEntry<'a>> {
        self.get(index)
    }

    /// The value of the first entry with this tag.
    pub fn value(&self, tag: DynamicTag) -> Option<u64> {
        self.iter().find(|entry| entry.tag() == tag).map(|entry| entry.value())
    }

    /// The file bytes from the address under `tag` to the end of its segment.
    pub(crate) fn bytes_from(
        &self,
        tag: DynamicTag,
        structure: &'static str,
    ) -> Result<Option<&'a [u8]>> {
        let Some(address) = self.value(tag) else { return Ok(None) };
        let bytes = self.elf.segments()?.bytes_from(address);
        bytes.map(Some).ok_or_else(|| self.unmapped(structure, address))
    }

    pub(crate) fn unmapped(&self, structure: &'static str, address: u64) -> Error {
        let error =
            Error::malformed(structure, "its address in the dynamic table is not in the file");
        error.at(self.elf.offset_of(self.entries).unwrap_or(0)).with_value(address)
    }
}

indexed_table!(DynamicTable, DynamicEntries, DynamicEntry);

/// One dynamic entry.
#[derive(Clone, Copy, Debug)]
pub struct DynamicEntry<'a> {
    record: DynamicRecord,
    strings: StringTable<'a>,
}

impl<'a> DynamicEntry<'a> {
    /// `d_tag`.
    #[inline]
    pub fn tag(&self) -> DynamicTag {
        DynamicTag(self.record.tag)
    }

    /// `d_val` or `d_ptr`.
    #[inline]
    pub fn value(&self) -> u64 {
        self.record.value
    }

    /// The library name or path, for the tags whose value is one, such as `DT_NEEDED`.
    pub fn string(&self) -> Result<Option<Name<'a>>> {
        match self.tag() {
            DT_NEEDED | DT_SONAME | DT_RPATH | DT_RUNPATH | DT_AUXILIARY | DT_FILTER | DT_AUDIT
            | DT_DEPAUDIT => self.strings.get(self.value()).map(Some),
            _ => Ok(None),
        }
    }
}
