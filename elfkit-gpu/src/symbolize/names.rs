//! Copies of names.

use elfkit_core::{Error, ErrorKind, Name, Result};

/// Symbols may share a name, so the copies are bounded by this multiple of the file's size.
const MAX_NAMES_PER_FILE_BYTE: usize = 16;

/// The position of a name in [`Names`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct NameId(usize, usize);

#[derive(Debug, Default)]
pub(super) struct Names {
    bytes: Vec<u8>,
    limit: usize,
}

impl Names {
    pub(super) fn for_file(data: &[u8]) -> Self {
        Self { bytes: Vec::new(), limit: data.len().saturating_mul(MAX_NAMES_PER_FILE_BYTE) }
    }

    pub(super) fn unbounded() -> Self {
        Self { bytes: Vec::new(), limit: usize::MAX }
    }

    pub(super) fn add(&mut self, name: Name<'_>) -> Result<NameId> {
        let start = self.bytes.len();
        if name.as_bytes().len() > self.limit - start {
            let problem = "the names add up to more than 16 times the size of the file";
            return Err(Error::new(ErrorKind::LimitExceeded, "symbol table", problem));
        }
        self.bytes.extend_from_slice(name.as_bytes());
        Ok(NameId(start, self.bytes.len()))
    }

    pub(super) fn get(&self, id: NameId) -> Name<'_> {
        Name::new(&self.bytes[id.0..id.1])
    }
}
