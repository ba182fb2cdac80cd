//! Putting PAL metadata into a file.

use elfkit_core::Result;
use elfkit_core::abi::SHT_NOTE;
use elfkit_core::plugin::Encode;
use elfkit_core::read::{Note, Section};
use elfkit_core::write::{Draft, Encoder, NewSection};

use super::metadata::Metadata;
use crate::note::{NT_AMD_PAL_METADATA, NT_AMDGPU_METADATA, OWNER_AMD, OWNER_AMDGPU};

fn is_pal(note: &Note<'_>) -> bool {
    !matches!(Metadata::from_note(note), Ok(None))
}

/// Adds a `.note` section with the document or the legacy pairs, byte for byte as they were read.
///
/// In an edited file it takes the place of the old PAL metadata; the notes beside that are kept.
/// To change a value, edit [`to_document`](Metadata::to_document) and [`parse`](Metadata::parse)
/// its bytes.
impl Encode for Metadata<'_> {
    fn encode(&self, file: &mut Draft<'_>) -> Result<()> {
        let mut notes = Encoder::new(file.format());
        if let Some(original) = file.original() {
            for section in original.sections()?.iter().filter(|it| it.section_type() == SHT_NOTE) {
                take_over(&section, file, &mut notes)?;
            }
        }
        match self.view() {
            Some(view) => notes.note(OWNER_AMDGPU, NT_AMDGPU_METADATA, view.encoded())?,
            None => notes.note(OWNER_AMD, NT_AMD_PAL_METADATA, self.0.pairs.0.as_flattened())?,
        }
        file.add_section(NewSection::new(".note", SHT_NOTE).with_alignment(4).with_contents(notes));
        Ok(())
    }
}

/// Removes `section` if it holds PAL metadata, and moves its other notes to `notes`.
fn take_over(section: &Section<'_>, file: &mut Draft<'_>, notes: &mut Encoder) -> Result<()> {
    if !section.notes()?.flatten().any(|note| is_pal(&note)) {
        return Ok(());
    }
    for note in section.notes()? {
        let note = note?;
        if !is_pal(&note) {
            notes.note(note.owner(), note.note_type(), note.descriptor())?;
        }
    }
    file.remove_section(file.section_at(section.index())?)
}
