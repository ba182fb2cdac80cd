//! The file header, and its escapes for large counts.

use super::elf::Elf;
use crate::abi::{OsAbi, PN_XNUM, SHN_XINDEX};
use crate::error::{Error, Result};
use crate::record::{HeaderRecord, Record, SectionRecord};

/// The fields of the file header. Format, type and machine are on [`Elf`] itself.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    elf: Elf<'a>,
    pub(crate) record: HeaderRecord,
}

impl<'a> Elf<'a> {
    /// The file header.
    #[inline(always)]
    pub fn header(&self) -> Header<'a> {
        Header { elf: *self, record: self.header_record() }
    }
}

impl Header<'_> {
    /// `EI_OSABI`.
    #[inline]
    pub fn os_abi(&self) -> OsAbi {
        OsAbi(self.elf.data.get(7).copied().unwrap_or(0))
    }

    /// `EI_ABIVERSION`.
    #[inline]
    pub fn abi_version(&self) -> u8 {
        self.elf.data.get(8).copied().unwrap_or(0)
    }

    /// `e_version`.
    #[inline]
    pub fn version(&self) -> u32 {
        self.record.version
    }

    /// `e_entry`.
    #[inline]
    pub fn entry(&self) -> u64 {
        self.record.entry
    }

    /// `e_flags`, whose meaning depends on the machine.
    #[inline]
    pub fn flags(&self) -> u32 {
        self.record.flags
    }

    /// `e_phoff`.
    #[inline]
    pub fn segment_table_offset(&self) -> u64 {
        self.record.phoff
    }

    /// `e_shoff`.
    #[inline]
    pub fn section_table_offset(&self) -> u64 {
        self.record.shoff
    }

    /// `e_phnum`, with extended numbering resolved.
    #[inline(always)]
    pub fn segment_count(&self) -> Result<u32> {
        match self.record.phnum {
            PN_XNUM if self.record.shoff != 0 => Ok(section_zero(self.elf)?.info),
            count => Ok(count.into()),
        }
    }

    /// `e_shnum`, with extended numbering resolved.
    #[inline(always)]
    pub fn section_count(&self) -> Result<u32> {
        if self.record.shnum != 0 || self.record.shoff == 0 {
            return Ok(self.record.shnum.into());
        }
        let count = section_zero(self.elf)?.size;
        u32::try_from(count).map_err(|_| {
            let error = Error::malformed("section header table", "too many sections");
            error.at(self.record.shoff).with_value(count)
        })
    }

    /// `e_shstrndx`, with extended numbering resolved.
    #[inline]
    pub fn section_names_index(&self) -> Result<u32> {
        match self.record.shstrndx {
            SHN_XINDEX if self.record.shoff != 0 => Ok(section_zero(self.elf)?.link),
            index => Ok(index.into()),
        }
    }
}

/// The header of section 0, which holds the values that the file header has no room for.
#[cold]
#[inline]
fn section_zero(elf: Elf<'_>) -> Result<SectionRecord> {
    let size = SectionRecord::size(elf.format) as u64;
    let entry = elf.range(elf.header_record().shoff, size, "section header table")?;
    Ok(SectionRecord::read(elf.format, entry, 0).unwrap_or_default())
}
