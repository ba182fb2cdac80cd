//! zebin: the ELF format of Intel's current compilers.

use elfkit_core::abi::{EM_INTELGT, NoteType};
use elfkit_core::plugin::Decode;
use elfkit_core::read::{Note, Section};
use elfkit_core::{Elf, Name, Result};

use super::kernel::before_nul;
use super::target::Target;
use crate::abi::{
    NT_INTELGT_GFXCORE_FAMILY, NT_INTELGT_PRODUCT_CONFIG, NT_INTELGT_PRODUCT_FAMILY,
    NT_INTELGT_ZEBIN_VERSION,
};

pub(super) const NOTE_OWNER: &str = "IntelGT";

/// A program in the zebin format: one section of code for each kernel, and YAML that lists them.
#[derive(Clone, Copy, Debug)]
pub struct Zebin<'a> {
    pub(super) elf: Elf<'a>,
}

impl<'a> Decode<'a> for Zebin<'a> {
    fn decode(elf: &Elf<'a>) -> Result<Option<Self>> {
        Ok(Self::of(elf))
    }
}

impl<'a> Zebin<'a> {
    pub(super) fn of(elf: &Elf<'a>) -> Option<Self> {
        (elf.machine() == EM_INTELGT).then_some(Self { elf: *elf })
    }

    /// The GPU, as far as the notes name it.
    pub fn target(&self) -> Result<Target> {
        let number = |note_type| self.note(note_type)?.as_ref().map(note_number).transpose();
        Ok(Target {
            product_family: number(NT_INTELGT_PRODUCT_FAMILY)?,
            gfx_core: number(NT_INTELGT_GFXCORE_FAMILY)?,
            product_config: number(NT_INTELGT_PRODUCT_CONFIG)?,
        })
    }

    /// The version of the format, such as `1.73`.
    pub fn version(&self) -> Result<Option<Name<'a>>> {
        Ok(self.note(NT_INTELGT_ZEBIN_VERSION)?.map(|note| before_nul(note.descriptor())))
    }

    fn note(&self, note_type: NoteType) -> Result<Option<Note<'a>>> {
        let Some(section) = self.elf.sections()?.by_name(".note.intelgt.compat") else {
            return Ok(None);
        };
        let is_other = |note: &Note<'_>| !note.is(NOTE_OWNER, note_type);
        section.notes()?.find(|note| !note.as_ref().is_ok_and(is_other)).transpose()
    }
}

pub(super) fn note_number(note: &Note<'_>) -> Result<u32> {
    note.cursor("IntelGT note").u32()
}

/// Whether this is the section that has the type of notes but holds opaque bytes.
pub(super) fn is_metrics(section: &Section<'_>) -> bool {
    section.has_name(".note.intelgt.metrics")
}
