//! Notes.

use super::reporter::{Report, each_alone};
use crate::error::Result;
use crate::name::Name;
use crate::read::Note;
use crate::sink::{Key, Sink, Value};

impl Report<'_> {
    /// Adds `notes`, decoded where a plugin knows how.
    pub fn notes(&self, out: &mut dyn Sink) -> Result<()> {
        let tables = self.elf.note_tables()?;
        out.list("notes", |out| {
            each_alone(tables, |table| {
                let table = table?;
                let section = table.section();
                if section.is_some_and(|section| {
                    self.plugins.iter().any(|plugin| plugin.claims_note_section(&section))
                }) {
                    return Ok(());
                }
                let section = section.and_then(|section| section.name().ok());
                each_alone(table.iter(), |note| {
                    note.and_then(|note| out.row(|out| self.note(&note, section, out)))
                })
            })
        })
    }

    fn note(&self, note: &Note<'_>, section: Option<Name<'_>>, out: &mut dyn Sink) -> Result<()> {
        let type_name = (self.plugins.iter().find_map(|plugin| plugin.note_type_name(note)))
            .or_else(|| note.note_type().name(note.owner()));
        out.field(Key::titled("name", "owner"), note.owner());
        out.field("type", Value::Named(note.note_type().0.into(), type_name));
        out.field("section", section);
        let mut attempts = self.plugins.iter().map(|plugin| plugin.describe_note(note, out));
        let decoded = attempts.find(|attempt| *attempt != Ok(false)).unwrap_or(Ok(false));
        if decoded != Ok(true) || !out.is_brief() {
            out.field(Key::titled("desc", "bytes"), Value::Bytes(note.descriptor()));
        }
        decoded.map(drop)
    }
}
