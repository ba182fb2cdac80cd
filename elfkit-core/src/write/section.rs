//! A section to be written.

use alloc::vec::Vec;

use super::contents::Contents;
use super::handle::{Reference, SectionId};
use super::relocation::NewRelocation;
use crate::abi::{
    GroupFlags, SHF_ALLOC, SHF_EXECINSTR, SHF_WRITE, SHT_NOBITS, SHT_PROGBITS, SectionFlags,
    SectionType,
};
use crate::read::RelocationEncoding;
use crate::record::SectionRecord;

#[derive(Clone, Debug, Default)]
pub(crate) enum Body<'a> {
    /// As in the file being edited, or a table that is generated on writing.
    #[default]
    Implied,
    Given(Contents<'a>),
    Relocations(RelocationEncoding, Vec<NewRelocation>),
    Group(GroupFlags, Vec<SectionId>),
}

/// A section for [`Draft::add_section`](super::Draft::add_section).
#[derive(Clone, Debug)]
pub struct NewSection<'a> {
    /// `None` keeps the name that it has in the file being edited.
    pub(crate) name: Option<Vec<u8>>,
    pub(crate) record: SectionRecord,
    pub(crate) link: Reference,
    /// `None` stands for 0, or for what a generated table needs.
    pub(crate) info: Option<Reference>,
    pub(crate) body: Body<'a>,
    pub(crate) has_fixed_address: bool,
    pub(crate) is_removed: bool,
}

impl<'a> NewSection<'a> {
    /// An empty section without flags, aligned to one byte.
    pub fn new(name: impl AsRef<[u8]>, section_type: SectionType) -> Self {
        let record = SectionRecord { kind: section_type.0, align: 1, ..SectionRecord::default() };
        let section = Self { name: Some(name.as_ref().into()), ..Self::of_record(record) };
        section.with_contents(Contents::new())
    }

    pub(crate) fn of_record(record: SectionRecord) -> Self {
        Self {
            name: None,
            record,
            link: Reference::Number(0),
            info: None,
            body: Body::Implied,
            has_fixed_address: false,
            is_removed: false,
        }
    }

    /// A table whose contents are generated on writing.
    pub(crate) fn generated(name: &str, section_type: SectionType) -> Self {
        Self { body: Body::Implied, ..Self::new(name, section_type) }
    }

    /// Loaded, executable code, such as `.text`.
    pub fn code(name: impl AsRef<[u8]>, contents: impl Into<Contents<'a>>) -> Self {
        Self::read_only(name, contents).with_flags(SHF_ALLOC | SHF_EXECINSTR)
    }

    /// Loaded, writable data, such as `.data`.
    pub fn data(name: impl AsRef<[u8]>, contents: impl Into<Contents<'a>>) -> Self {
        Self::read_only(name, contents).with_flags(SHF_ALLOC | SHF_WRITE)
    }

    /// Loaded, read-only data, such as `.rodata`.
    pub fn read_only(name: impl AsRef<[u8]>, contents: impl Into<Contents<'a>>) -> Self {
        Self::new(name, SHT_PROGBITS).with_flags(SHF_ALLOC).with_contents(contents)
    }

    /// Loaded, writable zeros that take no room in the file, such as `.bss`.
    pub fn zeroed(name: impl AsRef<[u8]>, size: u64) -> Self {
        let mut zeros = Contents::new();
        zeros.push_zeros(size);
        Self::new(name, SHT_NOBITS).with_flags(SHF_ALLOC | SHF_WRITE).with_contents(zeros)
    }

    /// Sets the contents.
    #[must_use]
    pub fn with_contents(self, contents: impl Into<Contents<'a>>) -> Self {
        Self { body: Body::Given(contents.into()), ..self }
    }

    /// Sets `sh_flags`.
    #[must_use]
    pub fn with_flags(mut self, flags: SectionFlags) -> Self {
        self.record.flags = flags.0;
        self
    }

    /// Sets `sh_addralign`: 0 or a power of two.
    #[must_use]
    pub fn with_alignment(mut self, alignment: u64) -> Self {
        self.record.align = alignment;
        self
    }

    /// Sets `sh_entsize`.
    #[must_use]
    pub fn with_entry_size(mut self, size: u64) -> Self {
        self.record.entry_size = size;
        self
    }

    /// Fixes `sh_addr`, which the builder otherwise chooses for a loaded section.
    #[must_use]
    pub fn with_address(mut self, address: u64) -> Self {
        self.record.address = address;
        Self { has_fixed_address: true, ..self }
    }

    /// Sets `sh_link`.
    #[must_use]
    pub fn with_link(self, link: impl Into<Reference>) -> Self {
        Self { link: link.into(), ..self }
    }

    /// Sets `sh_info`.
    #[must_use]
    pub fn with_info(self, info: impl Into<Reference>) -> Self {
        Self { info: Some(info.into()), ..self }
    }

    pub(crate) fn section_type(&self) -> SectionType {
        SectionType(self.record.kind)
    }

    pub(crate) fn has(&self, flags: SectionFlags) -> bool {
        SectionFlags(self.record.flags).contains(flags)
    }

    pub(crate) fn file_size(&self) -> u64 {
        if self.section_type() == SHT_NOBITS { 0 } else { self.record.size }
    }

    /// The section that it relocates, if it is a relocation table.
    pub(crate) fn relocation_target(&self) -> Option<SectionId> {
        match (RelocationEncoding::of(self.section_type()), self.info) {
            (Some(_), Some(Reference::Section(target))) => Some(target),
            _ => None,
        }
    }
}
