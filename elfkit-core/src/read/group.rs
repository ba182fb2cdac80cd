//! Section groups.

use super::section::Section;
use super::symbol_table::SymbolTable;
use crate::abi::{GroupFlags, SHT_GROUP, STT_SECTION};
use crate::error::Result;
use crate::format::Format;
use crate::name::Name;
use crate::record::u32_at;

const WHAT: &str = "section group";

/// Sections that a linker keeps or drops together.
#[derive(Clone, Copy, Debug)]
pub struct Group<'a> {
    section: Section<'a>,
    flags: GroupFlags,
    members: &'a [u8],
}

impl<'a> Section<'a> {
    /// The group that this section describes, if it is of type `SHT_GROUP`.
    pub fn group(&self) -> Result<Option<Group<'a>>> {
        if self.section_type() != SHT_GROUP {
            return Ok(None);
        }
        let mut words = self.cursor(WHAT)?;
        let flags = GroupFlags(words.u32()?);
        if !words.rest().len().is_multiple_of(4) {
            return Err(self.malformed(WHAT, "ends inside an entry").with_value(self.size()));
        }
        Ok(Some(Group { section: *self, flags, members: words.rest() }))
    }
}

impl<'a> Group<'a> {
    /// Its flags: `GRP_COMDAT` for all that compilers write.
    pub fn flags(&self) -> GroupFlags {
        self.flags
    }

    /// The name by which a linker recognises copies of the group, given the file's `.symtab`.
    pub fn signature(&self, symbols: &SymbolTable<'a>) -> Result<Name<'a>> {
        if self.section.elf.offset_of(symbols.entries) != Some(self.section.linked(WHAT)?.offset())
        {
            return Err(self.section.malformed(WHAT, "sh_link names another symbol table"));
        }
        let index = self.section.info();
        let symbol = symbols.get(index).ok_or_else(|| {
            self.section.malformed(WHAT, "sh_info names no symbol").with_value(index.into())
        })?;
        match symbol.section() {
            // GNU as uses the section symbol for a group that is named after its section.
            Some(section) if symbol.symbol_type() == STT_SECTION && symbol.has_name("") => {
                section.name()
            }
            _ => symbol.name(),
        }
    }

    /// The indices of its sections.
    pub fn members(&self) -> GroupMembers<'a> {
        GroupMembers { format: self.section.elf.format, words: self.members.chunks_exact(4) }
    }
}

/// An iterator over the section indices of a [`Group`].
#[derive(Clone, Debug)]
pub struct GroupMembers<'a> {
    format: Format,
    words: core::slice::ChunksExact<'a, u8>,
}

impl Iterator for GroupMembers<'_> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        u32_at(self.format, self.words.next()?, 0)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.words.size_hint()
    }
}

impl core::iter::FusedIterator for GroupMembers<'_> {}

impl ExactSizeIterator for GroupMembers<'_> {}
