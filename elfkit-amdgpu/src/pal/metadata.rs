//! The PAL note as a whole.

use alloc::format;
use core::iter::FusedIterator;

use elfkit_core::abi::{ELFOSABI_AMDGPU_HSA, EM_AMDGPU};
use elfkit_core::plugin::Decode;
use elfkit_core::read::Note;
use elfkit_core::sink::{Describe, Sink};
use elfkit_core::{Cursor, Elf, Error, ErrorKind, Result};

use super::fields::Fields;
use super::legacy::Pairs;
use super::pipeline::{Functions, Pipeline, Stages};
use super::register::register_name;
use crate::msgpack::{Document, Items, View};
use crate::note::{NT_AMD_PAL_METADATA, NT_AMDGPU_METADATA, OWNER_AMD, OWNER_AMDGPU};

pub(crate) const PIPELINES: &str = "amdpal.pipelines";
pub(crate) const VERSION: &str = "amdpal.version";
const STRUCTURE: &str = "PAL metadata";

/// The metadata of a PAL code object: a MessagePack document, or legacy register pairs.
#[derive(Clone, Copy, Debug)]
pub struct Metadata<'a>(pub(super) Fields<'a>);

impl<'a> Metadata<'a> {
    /// Reads a MessagePack document with `amdpal.` keys. Bytes after it are ignored.
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        Self::read_document(Cursor::new(data, STRUCTURE))?.ok_or(Error::new(
            ErrorKind::WrongFormat,
            STRUCTURE,
            "no key begins with amdpal",
        ))
    }

    /// Reads a note of either form. `Ok(None)` if it is another note, such as HSA metadata.
    pub(crate) fn from_note(note: &Note<'a>) -> Result<Option<Self>> {
        let cursor = note.cursor(STRUCTURE);
        if note.is(OWNER_AMDGPU, NT_AMDGPU_METADATA) {
            return Self::read_document(cursor);
        }
        if !note.is(OWNER_AMD, NT_AMD_PAL_METADATA) && !note.is(OWNER_AMDGPU, NT_AMD_PAL_METADATA) {
            return Ok(None);
        }
        match cursor.rest().as_chunks() {
            (pairs, []) => Ok(Some(Self(Fields { map: None, pairs: Pairs(pairs) }))),
            _ => Err(cursor.malformed("the size of the register pairs is not a multiple of 8")),
        }
    }

    fn read_document(mut cursor: Cursor<'a>) -> Result<Option<Self>> {
        let document = View::read(&mut cursor)?;
        let entries = document.as_map().ok_or_else(|| document.malformed("it is not a map"))?;
        let mut keys = entries.filter_map(|(key, _)| key.as_text());
        if !keys.any(|key| key.as_bytes().starts_with(b"amdpal.")) {
            return Ok(None);
        }
        if let Some(pipelines) = document.get(PIPELINES)
            && !pipelines
                .as_array()
                .is_some_and(|mut items| items.all(|item| item.as_map().is_some()))
        {
            return Err(pipelines.malformed("amdpal.pipelines is not an array of maps"));
        }
        Ok(Some(Self(Fields::of(document))))
    }

    /// The document in place. `None` for legacy pairs.
    pub fn view(&self) -> Option<View<'a>> {
        self.0.map
    }

    /// The major and minor version. Legacy pairs and plain `llc` output have none.
    pub fn version(&self) -> Option<[u64; 2]> {
        self.0.integers(VERSION)
    }

    /// Its pipelines. Producers write one.
    pub fn pipelines(&self) -> Pipelines<'a> {
        Pipelines {
            legacy: self.0.map.is_none().then_some(self.0),
            maps: self.0.get(PIPELINES).and_then(|pipelines| pipelines.as_array()),
        }
    }

    /// Its first pipeline.
    pub fn pipeline(&self) -> Option<Pipeline<'a>> {
        self.pipelines().next()
    }

    /// The hardware stages of its first pipeline.
    pub fn hardware_stages(&self) -> Stages<'a> {
        self.pipeline().unwrap_or(Pipeline(Fields::default())).hardware_stages()
    }

    /// The functions of its first pipeline.
    pub fn functions(&self) -> Functions<'a> {
        self.pipeline().unwrap_or(Pipeline(Fields::default())).functions()
    }

    /// The whole document as a tree that can be changed, with every key kept.
    ///
    /// Legacy pairs, pseudo-registers included, become the `.registers` of one pipeline.
    pub fn to_document(&self) -> Document<'a> {
        self.0.map.map_or_else(
            || {
                let pipeline = Document::map([(".registers", Document::map(self.0.pairs))]);
                Document::map([(PIPELINES, Document::array([pipeline]))])
            },
            Document::from,
        )
    }
}

/// Prefers a document to legacy pairs, if a file has both.
impl<'a> Decode<'a> for Metadata<'a> {
    fn decode(elf: &Elf<'a>) -> Result<Option<Self>> {
        if elf.machine() != EM_AMDGPU || elf.header().os_abi() == ELFOSABI_AMDGPU_HSA {
            return Ok(None);
        }
        let (mut legacy, mut damage) = (None, None);
        for note in elf.notes()? {
            match note.and_then(|note| Self::from_note(&note)) {
                Ok(Some(metadata)) if metadata.view().is_some() => return Ok(Some(metadata)),
                Ok(metadata) => legacy = legacy.or(metadata),
                Err(error) => damage = damage.or(Some(error)),
            }
        }
        damage.filter(|_| legacy.is_none()).map_or(Ok(legacy), Err)
    }
}

/// The keys of the document. For a person, registers are named and their values are in hex.
impl Describe for Metadata<'_> {
    fn describe(&self, out: &mut dyn Sink) -> Result<()> {
        let mut document = self.to_document();
        if out.is_brief()
            && let Some(Document::Array(pipelines)) = document.get_mut(PIPELINES)
        {
            pipelines.iter_mut().for_each(name_registers);
        }
        document.describe(out)
    }
}

fn name_registers(pipeline: &mut Document<'_>) {
    let Some(Document::Map(registers)) = pipeline.get_mut(".registers") else { return };
    for (key, value) in registers {
        if let (Some(number), Some(bits)) = (key.as_u64(), value.as_u64()) {
            let name = number.try_into().ok().and_then(register_name).unwrap_or_default();
            *key = alloc::string::String::from(format!("{number:#x} {name}").trim_end()).into();
            *value = format!("{bits:#x}").into();
        }
    }
}

/// The pipelines of [`Metadata`].
#[derive(Clone, Debug)]
pub struct Pipelines<'a> {
    legacy: Option<Fields<'a>>,
    maps: Option<Items<'a>>,
}

impl<'a> Iterator for Pipelines<'a> {
    type Item = Pipeline<'a>;

    fn next(&mut self) -> Option<Self::Item> {
        self.legacy.take().or_else(|| self.maps.as_mut()?.next().map(Fields::of)).map(Pipeline)
    }
}

impl FusedIterator for Pipelines<'_> {}
