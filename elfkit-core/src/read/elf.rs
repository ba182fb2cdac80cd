//! Opening a file.

use core::fmt;

use crate::abi::{FileType, Machine};
use crate::bytes;
use crate::cursor::Cursor;
use crate::error::{Error, ErrorKind, Result};
use crate::format::Format;
use crate::record::{HeaderRecord, IDENT_SIZE, Record};

/// An ELF file in memory, of any class and byte order, at any alignment.
///
/// Opening reads the file header alone. Each table is checked when it is asked for, so a damaged
/// one fails only the calls that need it.
#[derive(Clone, Copy)]
pub struct Elf<'a> {
    pub(crate) data: &'a [u8],
    pub(crate) format: Format,
    file_type: FileType,
    machine: Machine,
}

impl<'a> Elf<'a> {
    /// The first four bytes of every ELF file.
    pub const MAGIC: [u8; 4] = *b"\x7fELF";

    /// Opens `data`. Anything that is not ELF is [`ErrorKind::WrongFormat`].
    #[inline]
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        const WHAT: &str = "ELF header";
        if !data.starts_with(&Self::MAGIC) {
            return Err(Error::new(ErrorKind::WrongFormat, WHAT, "not an ELF file").at(0));
        }
        let truncated = || Error::truncated(WHAT).at(data.len() as u64);
        let (ident, rest) = data.split_first_chunk::<IDENT_SIZE>().ok_or_else(truncated)?;
        let format = match (ident[4], ident[5]) {
            (2, 1) => Format::Elf64Le,
            (2, 2) => Format::Elf64Be,
            (1, 1) => Format::Elf32Le,
            (1, 2) => Format::Elf32Be,
            (1 | 2, order) => {
                return Err(Error::malformed(WHAT, "unknown byte order")
                    .at(5)
                    .with_value(order.into()));
            }
            (class, _) => {
                return Err(Error::malformed(WHAT, "unknown class").at(4).with_value(class.into()));
            }
        };
        let header = HeaderRecord::read(format, rest, 0).ok_or_else(truncated)?;
        Ok(Self {
            data,
            format,
            file_type: FileType(header.file_type),
            machine: Machine(header.machine),
        })
    }

    /// The whole file.
    #[inline]
    pub fn data(&self) -> &'a [u8] {
        self.data
    }

    /// The class and byte order.
    #[inline]
    pub fn format(&self) -> Format {
        self.format
    }

    /// `e_type`.
    #[inline]
    pub fn file_type(&self) -> FileType {
        self.file_type
    }

    /// `e_machine`.
    #[inline]
    pub fn machine(&self) -> Machine {
        self.machine
    }

    /// The file offset of `part`, if it is a slice of this file.
    #[inline]
    pub fn offset_of(&self, part: &[u8]) -> Option<u64> {
        let offset = part.as_ptr().addr().checked_sub(self.data.as_ptr().addr())?;
        (offset.checked_add(part.len())? <= self.data.len()).then_some(offset as u64)
    }

    /// A cursor over `part` of this file, in the file's format. Its errors give file offsets.
    #[inline]
    pub fn cursor(&self, part: &'a [u8], structure: &'static str) -> Cursor<'a> {
        let start = self.offset_of(part).unwrap_or(0);
        Cursor::new(part, structure).with_format(self.format).starting_at(start)
    }

    /// The same file. With a constant `format`, this lets what follows be compiled for it.
    #[inline(always)]
    pub(crate) fn assuming(self, format: Format) -> Self {
        Self { format, ..self }
    }

    #[inline(always)]
    pub(crate) fn header_record(&self) -> HeaderRecord {
        let rest = self.data.get(IDENT_SIZE..).unwrap_or_default();
        HeaderRecord::read(self.format, rest, 0).unwrap_or_default()
    }

    #[inline(always)]
    pub(crate) fn range(
        &self,
        offset: u64,
        size: u64,
        structure: &'static str,
    ) -> Result<&'a [u8]> {
        bytes::range(self.data, offset, size).ok_or_else(|| {
            Error::new(ErrorKind::Truncated, structure, "reaches past the end of the file")
                .at(offset)
        })
    }

    /// A table of `count` records of type `R`, which the header says are `entry_size` bytes each.
    #[inline(always)]
    pub(crate) fn header_table<R: Record>(
        &self,
        (offset, count, entry_size): (u64, u32, u16),
        structure: &'static str,
    ) -> Result<&'a [u8]> {
        if offset == 0 || count == 0 {
            return Ok(&[]);
        }
        if usize::from(entry_size) != R::size(self.format) {
            let error = Error::malformed(structure, "wrong entry size");
            return Err(error.at(offset).with_value(entry_size.into()));
        }
        self.range(offset, u64::from(count).wrapping_mul(entry_size.into()), structure)
    }
}

impl fmt::Debug for Elf<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Elf")
            .field("format", &self.format)
            .field("file_type", &self.file_type)
            .field("machine", &self.machine)
            .field("size", &self.data.len())
            .finish()
    }
}
