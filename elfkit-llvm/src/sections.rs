//! Finding the sections of one kind.

use elfkit_core::read::Section;
use elfkit_core::{Cursor, Elf, Result};

pub(crate) fn has_section(elf: &Elf<'_>, is_wanted: impl Fn(&Section<'_>) -> bool) -> bool {
    elf.sections().is_ok_and(|sections| sections.iter().any(|section| is_wanted(&section)))
}

/// The bytes that sections may still take up.
///
/// Without this check, many headers that share one large table would make reading quadratic.
pub(crate) struct OverlapGuard(usize);

impl OverlapGuard {
    pub(crate) fn new(elf: &Elf<'_>) -> Self {
        Self(elf.data().len())
    }

    pub(crate) fn admit<'a>(
        &mut self,
        section: &Section<'a>,
        structure: &'static str,
    ) -> Result<Cursor<'a>> {
        let cursor = section.cursor(structure)?;
        let left = self.0.checked_sub(cursor.rest().len());
        self.0 = left.ok_or_else(|| cursor.malformed("overlaps other sections of its kind"))?;
        Ok(cursor)
    }
}
