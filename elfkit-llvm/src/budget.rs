//! Bounds on work that a file could otherwise make quadratic.

use elfkit_core::read::Section;
use elfkit_core::{Cursor, Elf, Result};

/// The bytes left to spend. Many headers can share one large table, and many symbols one long name.
pub(crate) struct Budget(pub(crate) usize);

impl Budget {
    /// Sections that do not overlap fit in their file.
    pub(crate) fn for_sections(elf: &Elf<'_>) -> Self {
        Self(elf.data().len())
    }

    /// `None` if fewer than `size` bytes are left.
    pub(crate) fn spend(&mut self, size: usize) -> Option<()> {
        self.0 = self.0.checked_sub(size)?;
        Some(())
    }

    /// Spends the size of `section`, and opens it.
    pub(crate) fn admit<'a>(
        &mut self,
        section: &Section<'a>,
        structure: &'static str,
    ) -> Result<Cursor<'a>> {
        let cursor = section.cursor(structure)?;
        self.spend(cursor.rest().len())
            .ok_or_else(|| cursor.malformed("overlaps other sections of its kind"))?;
        Ok(cursor)
    }
}
