//! Program headers, and the way from an address to file bytes.

use super::elf::Elf;
use super::indexed::indexed_table;
use crate::abi::{PT_DYNAMIC, PT_LOAD, SHF_ALLOC, SHF_TLS, SHT_NOBITS, SegmentFlags, SegmentType};
use crate::bytes;
use crate::cursor::Cursor;
use crate::error::Result;
use crate::record::{Record, SegmentRecord};

/// The program header table.
#[derive(Clone, Copy, Debug)]
pub struct SegmentTable<'a> {
    elf: Elf<'a>,
    entries: &'a [u8],
}

impl<'a> Elf<'a> {
    /// The segments. Empty if the file has no program headers.
    pub fn segments(&self) -> Result<SegmentTable<'a>> {
        let header = self.header();
        let place = (header.record.phoff, header.segment_count()?, header.record.phentsize);
        let entries = self.header_table::<SegmentRecord>(place, "program header table")?;
        Ok(SegmentTable { elf: *self, entries })
    }

    /// Whether this is a separate debug file, whose program headers describe another file.
    pub fn is_debug_file(&self) -> bool {
        let Some(dynamic) = self.segments().ok().and_then(|all| all.by_type(PT_DYNAMIC)) else {
            return false;
        };
        self.readable_sections().iter().any(|section| {
            section.section_type() == SHT_NOBITS
                && section.flags().contains(SHF_ALLOC)
                // `.tbss` overlaps later sections in ordinary files.
                && !section.flags().contains(SHF_TLS)
                && dynamic.address().checked_sub(section.address()).is_some_and(|at| at < section.size())
        })
    }
}

impl<'a> SegmentTable<'a> {
    /// The number of segments.
    #[inline]
    pub fn len(&self) -> usize {
        SegmentRecord::count(self.elf.format, self.entries)
    }

    /// The segment with this index.
    #[inline]
    pub fn get(&self, index: u32) -> Option<Segment<'a>> {
        let record = SegmentRecord::read(self.elf.format, self.entries, index as usize)?;
        Some(Segment { elf: self.elf, record })
    }

    #[inline]
    fn visit(&self, index: u32) -> Option<Segment<'a>> {
        self.get(index)
    }

    /// The first segment of this type.
    pub fn by_type(&self, segment_type: SegmentType) -> Option<Segment<'a>> {
        self.iter().find(|segment| segment.segment_type() == segment_type)
    }

    /// The file bytes that a loader would put at `address`.
    ///
    /// `None` unless the file part of one `PT_LOAD` holds all `size` of them.
    pub fn bytes_at(&self, address: u64, size: u64) -> Result<Option<&'a [u8]>> {
        let found = self.locate(address, size);
        found.map(|(offset, _)| self.elf.range(offset, size, "loaded segment")).transpose()
    }

    /// The file bytes from `address` to the end of its segment, for tables of unstated size.
    pub(crate) fn bytes_from(&self, address: u64) -> Option<&'a [u8]> {
        let (offset, available) = self.locate(address, 1)?;
        Some(bytes::at_most(bytes::tail(self.elf.data, offset)?, available))
    }

    /// The file offset of `address`, and the number of bytes from there to its segment's end.
    fn locate(&self, address: u64, size: u64) -> Option<(u64, u64)> {
        self.iter().filter(|segment| segment.segment_type() == PT_LOAD).find_map(|segment| {
            let start = address.checked_sub(segment.address())?;
            let available = segment.file_size().checked_sub(start).filter(|&left| left >= size)?;
            Some((segment.offset().checked_add(start)?, available))
        })
    }
}

indexed_table!(SegmentTable, Segments, Segment);

/// One segment.
#[derive(Clone, Copy, Debug)]
pub struct Segment<'a> {
    elf: Elf<'a>,
    pub(crate) record: SegmentRecord,
}

impl<'a> Segment<'a> {
    /// `p_type`.
    #[inline]
    pub fn segment_type(&self) -> SegmentType {
        SegmentType(self.record.kind)
    }

    /// `p_flags`.
    #[inline]
    pub fn flags(&self) -> SegmentFlags {
        SegmentFlags(self.record.flags)
    }

    /// `p_offset`.
    #[inline]
    pub fn offset(&self) -> u64 {
        self.record.offset
    }

    /// `p_vaddr`.
    #[inline]
    pub fn address(&self) -> u64 {
        self.record.address
    }

    /// `p_paddr`.
    #[inline]
    pub fn physical_address(&self) -> u64 {
        self.record.physical_address
    }

    /// `p_filesz`.
    #[inline]
    pub fn file_size(&self) -> u64 {
        self.record.file_size
    }

    /// `p_memsz`.
    #[inline]
    pub fn memory_size(&self) -> u64 {
        self.record.memory_size
    }

    /// `p_align`.
    #[inline]
    pub fn alignment(&self) -> u64 {
        self.record.align
    }

    /// The part of the segment that is in the file.
    pub fn data(&self) -> Result<&'a [u8]> {
        self.data_as("segment")
    }

    /// A cursor over that part, whose errors name `structure` and the file offset.
    pub fn cursor(&self, structure: &'static str) -> Result<Cursor<'a>> {
        Ok(self.elf.cursor(self.data_as(structure)?, structure))
    }

    pub(crate) fn data_as(&self, structure: &'static str) -> Result<&'a [u8]> {
        if self.file_size() == 0 {
            return Ok(&[]);
        }
        self.elf.range(self.offset(), self.file_size(), structure)
    }
}
