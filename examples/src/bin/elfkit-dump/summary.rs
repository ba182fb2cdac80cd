//! What is printed without flags.

use elfkit_core::{Elf, Error};

use crate::flags::Input;
use crate::output::Output;

pub(crate) fn dump(input: &Input<'_>, out: &mut Output) {
    out.part(|out| {
        elfkit_core::report::Report::new(Elf::parse(input.data)?, elfkit_gpu::plugins()).header(out)
    });
}

/// Whether `data` is of a kind that elfkit reads.
pub(crate) fn is_known(data: &[u8]) -> bool {
    data.starts_with(&Elf::MAGIC)
}

/// The error for an ELF flag on other input, which says what `data` looks like.
pub(crate) fn not_elf(data: &[u8]) -> Error {
    Elf::parse(data).err().unwrap_or(Error::truncated("input"))
}
