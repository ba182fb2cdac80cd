//! Finding a draft's sections by name or type.

use alloc::vec::Vec;

use super::draft::Draft;
use super::handle::SectionId;
use super::section::NewSection;
use crate::abi::SectionType;
use crate::error::Result;

/// Only so much of a name is hashed, because many sections can share one huge name.
const HASHED_BYTES: usize = 1024;

impl Draft<'_> {
    /// The sections that have this name now. The first call builds an index.
    pub fn sections_named(&self, name: impl AsRef<[u8]>) -> Result<Vec<SectionId>> {
        self.section_damage.clone().map_or(Ok(()), Err)?;
        let (name, hash) = (name.as_ref(), self.hash_of_start(name.as_ref()));
        let index = self.section_index.get_or_init(|| {
            self.kept_sections().map(|(slot, section)| (self.name_hash(section), slot)).collect()
        });
        let is_current = |it: &NewSection<'_>| !it.is_removed && self.is_named(it, name);
        let slots = index.range((hash, 0)..=(hash, u32::MAX)).map(|&(_, slot)| slot);
        let found = slots.filter(|&slot| self.sections.get(slot as usize).is_some_and(is_current));
        Ok(found.map(|slot| self.section_id(slot)).collect())
    }

    /// The sections of this type. This takes a pass over the sections.
    pub fn sections_of_type(&self, section_type: SectionType) -> Result<Vec<SectionId>> {
        self.section_damage.clone().map_or(Ok(()), Err)?;
        let found = self.kept_sections().filter(|(_, it)| it.section_type() == section_type);
        Ok(found.map(|(slot, _)| self.section_id(slot)).collect())
    }

    /// Tells the index, if there is one, of a new or renamed section.
    pub(crate) fn index_section(&mut self, slot: u32) {
        let section = self.section_index.get().and(self.sections.get(slot as usize));
        let hash = section.map(|section| self.name_hash(section));
        if let (Some(hash), Some(index)) = (hash, self.section_index.get_mut()) {
            index.insert((hash, slot));
        }
    }

    fn name_hash(&self, section: &NewSection<'_>) -> u32 {
        let stored = || self.section_names.bytes_from(section.record.name);
        self.hash_of_start(section.name.as_deref().unwrap_or_else(stored))
    }

    fn hash_of_start(&self, text: &[u8]) -> u32 {
        let start = text.get(..HASHED_BYTES).unwrap_or(text);
        self.section_names.hash(start.split(|&byte| byte == 0).next().unwrap_or(start))
    }
}
