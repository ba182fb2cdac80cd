//! The three tables of a capture, each of which may be spread over several chunks.

use core::iter::FusedIterator;

use elfkit_core::sink::{Describe, Sink, Value};
use elfkit_core::{Cursor, Elf, Error, Result};

use super::chunk::{CHUNK_CODE_OBJECTS, CHUNK_LOADER_EVENTS, CHUNK_PSO_CORRELATIONS};
use super::chunk::{Chunk, ChunkType, Chunks};
use super::event::{LOADER_EVENT_SIZE, LoaderEvent, PSO_CORRELATION_SIZE, PsoCorrelation};
use crate::pal::{Metadata, describe_hash};

/// The records of every chunk of one type. It stops after an error.
#[derive(Clone, Debug)]
struct Records<'a> {
    chunks: Chunks<'a>,
    chunk_type: ChunkType,
    structure: &'static str,
    /// `None` if each record begins with its own size.
    least_size: Option<u32>,
    rest: Cursor<'a>,
    record_size: u32,
    left: usize,
}

impl<'a> Records<'a> {
    fn new(
        chunks: Chunks<'a>,
        chunk_type: ChunkType,
        structure: &'static str,
        least_size: Option<u32>,
    ) -> Self {
        let rest = Cursor::new(&[], structure);
        Self { chunks, chunk_type, structure, least_size, rest, record_size: 0, left: 0 }
    }

    fn enter(&mut self, chunk: &Chunk<'a>) -> Result<()> {
        let mut body = chunk.cursor(self.structure);
        let (_own_offset, _flags) = (body.u32()?, body.u32()?);
        let too_small = body.malformed("the record size is too small");
        let (size, count) = (body.u32()?, body.u32()?);
        if count > 0 && self.least_size.is_some_and(|least| size < least) {
            return Err(too_small.with_value(size.into()));
        }
        self.record_size = if self.least_size.is_some() { size } else { 4 };
        self.left = body.check_count(count.into(), (self.record_size as usize).max(1))?;
        self.rest = body;
        Ok(())
    }

    fn read(&mut self) -> Result<Option<Cursor<'a>>> {
        while self.left == 0 {
            let Some(chunk) = self.chunks.next_of(self.chunk_type) else { return Ok(None) };
            self.enter(&chunk?)?;
        }
        self.left = self.left.saturating_sub(1);
        let size = if self.least_size.is_some() { self.record_size } else { self.rest.u32()? };
        self.rest.take(size.into(), self.structure).map(Some)
    }

    fn next<T>(&mut self, decode: impl FnOnce(&mut Cursor<'a>) -> Result<T>) -> Option<Result<T>> {
        let record = self.read().inspect_err(|_| {
            self.left = 0;
            self.chunks.0.skip_to_end();
        });
        Some(record.transpose()?.and_then(|mut record| decode(&mut record)))
    }
}

/// One ELF file in a capture's code object database.
#[derive(Clone, Copy, Debug)]
pub struct CodeObject<'a> {
    offset: u64,
    data: &'a [u8],
}

impl<'a> CodeObject<'a> {
    /// Where the ELF file begins in the capture.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The ELF file, with up to 3 bytes of padding.
    pub fn data(&self) -> &'a [u8] {
        self.data
    }

    /// The hash in its PAL metadata. An HSA object, as in a capture of a HIP program, has none.
    pub fn pipeline_hash(&self) -> Result<Option<[u64; 2]>> {
        let metadata = Elf::parse(self.data).and_then(|elf| elf.decode::<Metadata<'_>>());
        let metadata = metadata.map_err(|error| in_object_at(self.offset, &error))?;
        Ok(metadata.and_then(|metadata| metadata.pipeline()?.internal_pipeline_hash()))
    }
}

/// Locates in the capture an error whose own offset counts from the start of a code object.
pub(super) fn in_object_at(offset: u64, error: &Error) -> Error {
    Error::new(error.kind(), "code object", "unreadable").at(offset).with_detail(error)
}

impl Describe for CodeObject<'_> {
    fn describe(&self, out: &mut dyn Sink) -> Result<()> {
        let hash = self.pipeline_hash();
        out.field("offset", Value::Hex(self.offset));
        out.field("size", self.data.len());
        describe_hash(out, "pipeline_hash", hash.as_ref().ok().copied().flatten());
        hash.map(drop)
    }
}

macro_rules! table {
    ($(#[$doc:meta])* $name:ident: $item:ty, $type:expr, $structure:literal, $size:expr, $read:expr) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name<'a>(Records<'a>);

        impl<'a> $name<'a> {
            pub(super) fn new(chunks: Chunks<'a>) -> Self {
                Self(Records::new(chunks, $type, $structure, $size))
            }
        }

        impl<'a> Iterator for $name<'a> {
            type Item = Result<$item>;

            fn next(&mut self) -> Option<Self::Item> {
                self.0.next($read)
            }
        }

        impl FusedIterator for $name<'_> {}
    };
}

table! {
    /// The code objects of a capture in file order. It stops after an error.
    CodeObjects: CodeObject<'a>, CHUNK_CODE_OBJECTS, "code object database", None,
    |record| Ok(CodeObject { offset: record.offset(), data: record.rest() })
}
table! {
    /// The loader events of a capture in file order. It stops after an error.
    LoaderEvents: LoaderEvent, CHUNK_LOADER_EVENTS, "loader events", Some(LOADER_EVENT_SIZE),
    LoaderEvent::read
}
table! {
    /// The PSO correlations of a capture in file order. It stops after an error.
    PsoCorrelations: PsoCorrelation<'a>, CHUNK_PSO_CORRELATIONS, "PSO correlations",
    Some(PSO_CORRELATION_SIZE), PsoCorrelation::read
}

/// Adds a table of the rows that can be read, and returns the first error.
pub(super) fn describe_rows(
    out: &mut dyn Sink,
    key: &str,
    rows: impl IntoIterator<Item = Result<impl Describe>>,
) -> Result<()> {
    out.table(key, |out| {
        let described = rows.into_iter().map(|row| {
            let row = row?;
            out.row(|out| row.describe(out))
        });
        described.fold(Ok(()), Result::and)
    })
}
