//! Finding the sections of one kind.

use elfkit_core::Elf;
use elfkit_core::read::Section;

pub(crate) fn has_section(elf: &Elf<'_>, is_wanted: impl Fn(&Section<'_>) -> bool) -> bool {
    elf.sections().is_ok_and(|sections| sections.iter().any(|section| is_wanted(&section)))
}
