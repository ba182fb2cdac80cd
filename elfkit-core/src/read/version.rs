//! GNU symbol versions.

use super::elf::Elf;
use super::strings::StringTable;
use super::symbol::Symbol;
use crate::abi::{
    DT_VERDEF, DT_VERNEED, DynamicTag, SHT_DYNSYM, SHT_GNU_VERDEF, SHT_GNU_VERNEED, SectionType,
    VERSYM_HIDDEN, VersionFlags,
};
use crate::cursor::Cursor;
use crate::error::{Error, Result};
use crate::name::Name;

/// The versions that a file defines, and those that it needs from other files.
#[derive(Clone, Copy, Debug)]
pub struct VersionTable<'a> {
    definitions: List<'a>,
    needs: List<'a>,
}

/// A version that a file defines or needs.
#[derive(Clone, Copy, Debug)]
pub struct Version<'a> {
    strings: StringTable<'a>,
    pub(crate) name: u32,
    file: Option<u32>,
    index: u16,
    flags: VersionFlags,
}

impl<'a> Version<'a> {
    /// The number that [`Symbol::version_index`] refers to it by.
    pub fn index(&self) -> u16 {
        self.index
    }

    /// Its name, such as `GLIBC_2.34`.
    pub fn name(&self) -> Result<Name<'a>> {
        self.strings.get(self.name.into())
    }

    /// Its flags.
    pub fn flags(&self) -> VersionFlags {
        self.flags
    }

    /// Whether this file defines it, rather than needs it.
    pub fn is_definition(&self) -> bool {
        self.file.is_none()
    }

    /// The library that it is needed from. `None` for a definition.
    pub fn file(&self) -> Result<Option<Name<'a>>> {
        self.file.map(|offset| self.strings.get(offset.into())).transpose()
    }

    pub(crate) fn name_with_length(&self, length: usize) -> Option<&'a [u8]> {
        self.strings.with_length(self.name, length)
    }
}

/// A linked list of records, and the strings that they refer to.
#[derive(Clone, Copy, Debug)]
struct List<'a> {
    data: Cursor<'a>,
    strings: StringTable<'a>,
}

impl<'a> List<'a> {
    fn find(
        elf: Elf<'a>,
        kind: SectionType,
        tag: DynamicTag,
        structure: &'static str,
    ) -> Result<Self> {
        let sections = elf.readable_sections();
        if let Some(section) = sections.by_type(kind) {
            return Ok(Self {
                data: section.cursor(structure)?,
                strings: section.linked_strings(),
            });
        }
        if sections.by_type(SHT_DYNSYM).is_some() {
            return Ok(Self { data: elf.cursor(&[], structure), strings: StringTable::default() });
        }
        let dynamic = elf.dynamic()?;
        let data = dynamic.bytes_from(tag, structure)?.unwrap_or_default();
        Ok(Self { data: elf.cursor(data, structure), strings: dynamic.strings })
    }

    fn first(&self) -> Option<u64> {
        (!self.data.is_empty()).then_some(0)
    }

    fn at(&self, position: u64) -> Result<Cursor<'a>> {
        let mut cursor = self.data;
        cursor.seek(position)?;
        Ok(cursor)
    }
}

/// Links count from the record that holds them, so a list only runs forwards. 0 ends it.
fn follow(record: u64, link: u32) -> Option<u64> {
    (link != 0).then(|| record.saturating_add(link.into()))
}

impl<'a> Elf<'a> {
    /// The symbol versions that the file defines and needs.
    pub fn versions(&self) -> Result<VersionTable<'a>> {
        Ok(VersionTable {
            definitions: List::find(*self, SHT_GNU_VERDEF, DT_VERDEF, "version definitions")?,
            needs: List::find(*self, SHT_GNU_VERNEED, DT_VERNEED, "version needs")?,
        })
    }
}

impl<'a> Symbol<'a> {
    /// Its version, if it has one. This searches the file's version lists.
    pub fn version(&self) -> Result<Option<Version<'a>>> {
        let Some(index) = self.version_index() else { return Ok(None) };
        let version = self.elf.versions()?.get(index)?;
        version.map(Some).ok_or_else(|| self.unknown_version())
    }

    pub(crate) fn unknown_version(&self) -> Error {
        let error = Error::malformed("symbol versions", "no version has this index");
        let error = error.with_value(self.version_index().unwrap_or(0).into());
        match self.elf.readable_sections().by_type(crate::abi::SHT_GNU_VERSYM) {
            Some(section) => {
                let entry = section.offset().saturating_add(u64::from(self.index) << 1);
                error.in_section(section.index()).at(entry)
            }
            None => error,
        }
    }
}

impl<'a> VersionTable<'a> {
    /// The definitions and then the needs.
    pub fn iter(&self) -> Versions<'a> {
        Versions {
            table: *self,
            definition: self.definitions.first(),
            file: self.needs.first(),
            need: None,
            // Indices have 15 bits. Without a bound, files that share one list of needs would
            // make the walk quadratic.
            budget: VERSYM_HIDDEN,
        }
    }

    /// The version with this index.
    pub fn get(&self, index: u16) -> Result<Option<Version<'a>>> {
        self.iter()
            .find(|version| !matches!(version, Ok(other) if other.index != index))
            .transpose()
    }
}

impl<'a> IntoIterator for VersionTable<'a> {
    type Item = Result<Version<'a>>;
    type IntoIter = Versions<'a>;

    fn into_iter(self) -> Versions<'a> {
        self.iter()
    }
}

/// An iterator over a [`VersionTable`].
#[derive(Clone, Debug)]
pub struct Versions<'a> {
    table: VersionTable<'a>,
    definition: Option<u64>,
    file: Option<u64>,
    /// The position of the next `vernaux`, and the name of its file.
    need: Option<(u64, u32)>,
    budget: u16,
}

impl<'a> Versions<'a> {
    fn read_definition(&mut self, position: u64) -> Result<Version<'a>> {
        let list = self.table.definitions;
        let mut record = list.at(position)?;
        let (_version, flags, index, _count) =
            (record.u16()?, record.u16()?, record.u16()?, record.u16()?);
        let (_hash, names, next) = (record.u32()?, record.u32()?, record.u32()?);
        self.definition = follow(position, next);
        let name = list.at(position.saturating_add(names.into()))?.u32()?;
        Ok(Version {
            strings: list.strings,
            name,
            file: None,
            index: index & !VERSYM_HIDDEN,
            flags: VersionFlags(flags),
        })
    }

    fn read_file(&mut self, position: u64) -> Result<()> {
        let mut record = self.table.needs.at(position)?;
        let (_version, count) = (record.u16()?, record.u16()?);
        let (file, needs, next) = (record.u32()?, record.u32()?, record.u32()?);
        self.file = follow(position, next);
        self.need = follow(position, needs).filter(|_| count != 0).map(|need| (need, file));
        Ok(())
    }

    fn read_need(&mut self, position: u64, file: u32) -> Result<Version<'a>> {
        let list = self.table.needs;
        let mut record = list.at(position)?;
        let (_hash, flags, index) = (record.u32()?, record.u16()?, record.u16()?);
        let (name, next) = (record.u32()?, record.u32()?);
        self.need = follow(position, next).map(|need| (need, file));
        Ok(Version {
            strings: list.strings,
            name,
            file: Some(file),
            index: index & !VERSYM_HIDDEN,
            flags: VersionFlags(flags),
        })
    }

    fn read_next(&mut self) -> Result<Option<Version<'a>>> {
        let (version, list) = loop {
            match (self.definition, self.need, self.file) {
                (Some(position), ..) => {
                    break (self.read_definition(position)?, self.table.definitions);
                }
                (_, Some((position, file)), _) => {
                    break (self.read_need(position, file)?, self.table.needs);
                }
                (.., Some(position)) => self.read_file(position)?,
                _ => return Ok(None),
            }
        };
        let budget = self.budget.checked_sub(1);
        self.budget =
            budget.ok_or_else(|| list.data.malformed("more versions than there are indices"))?;
        Ok(Some(version))
    }
}

impl<'a> Iterator for Versions<'a> {
    type Item = Result<Version<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.read_next();
        if next.is_err() {
            (self.definition, self.file, self.need) = (None, None, None);
        }
        next.transpose()
    }
}

impl core::iter::FusedIterator for Versions<'_> {}
