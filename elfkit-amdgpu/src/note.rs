//! The notes of AMD's code objects.

use elfkit_core::Result;
use elfkit_core::abi::NoteType;
use elfkit_core::read::Note;

/// The owner of the notes of code object V2, and of PAL's register pairs.
pub const OWNER_AMD: &str = "AMD";
/// The owner of [`NT_AMDGPU_METADATA`].
pub const OWNER_AMDGPU: &str = "AMDGPU";

/// V2: the version of the code object.
pub const NT_AMD_HSA_CODE_OBJECT_VERSION: NoteType = NoteType(1);
/// V2: properties of the HSAIL source.
pub const NT_AMD_HSA_HSAIL: NoteType = NoteType(2);
/// V2: the major, minor and stepping numbers of the processor.
pub const NT_AMD_HSA_ISA_VERSION: NoteType = NoteType(3);
/// V2: metadata as YAML.
pub const NT_AMD_HSA_METADATA: NoteType = NoteType(10);
/// V2: the name of the target.
pub const NT_AMD_HSA_ISA_NAME: NoteType = NoteType(11);
/// PAL metadata as pairs of register and value.
pub const NT_AMD_PAL_METADATA: NoteType = NoteType(12);
/// HSA metadata from V3 on, or PAL metadata, as MessagePack.
pub const NT_AMDGPU_METADATA: NoteType = NoteType(32);

/// The contents of [`NT_AMD_HSA_ISA_VERSION`]: major, minor and stepping.
pub(crate) fn isa_version(note: &Note<'_>) -> Result<[u32; 3]> {
    let mut cursor = note.cursor("ISA version note");
    let _name_lengths = cursor.u32()?;
    Ok([cursor.u32()?, cursor.u32()?, cursor.u32()?])
}

/// Whether `note` holds a YAML or MessagePack document.
#[cfg(feature = "alloc")]
pub(crate) fn holds_metadata(note: &Note<'_>) -> bool {
    note.is(OWNER_AMDGPU, NT_AMDGPU_METADATA) || note.is(OWNER_AMD, NT_AMD_HSA_METADATA)
}
