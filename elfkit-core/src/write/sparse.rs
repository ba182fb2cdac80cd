//! Bytes with holes: a finished section or file, before any of it is copied.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use crate::error::{Error, ErrorKind, Result};

/// Runs of bytes at rising offsets, with zeros between and after them.
#[derive(Debug, Default)]
pub(crate) struct Sparse<'a> {
    runs: Vec<(u64, Cow<'a, [u8]>)>,
    /// Saturates. Laying out a file refuses a section so large.
    size: u64,
}

impl<'a> Sparse<'a> {
    pub(crate) fn of(bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        let mut sparse = Self::default();
        sparse.push(bytes);
        sparse
    }

    pub(crate) fn size(&self) -> u64 {
        self.size
    }

    pub(crate) fn push(&mut self, bytes: impl Into<Cow<'a, [u8]>>) {
        let (start, bytes) = (self.size, bytes.into());
        self.size = start.saturating_add(bytes.len() as u64);
        if !bytes.is_empty() {
            self.runs.push((start, bytes));
        }
    }

    pub(crate) fn push_zeros(&mut self, count: u64) {
        self.size = self.size.saturating_add(count);
    }

    pub(crate) fn pad_to(&mut self, size: u64) {
        self.size = self.size.max(size);
    }

    pub(crate) fn append(&mut self, other: Self) {
        let start = self.size;
        let moved = other.runs.into_iter().map(|(at, bytes)| (start.saturating_add(at), bytes));
        self.runs.extend(moved);
        self.push_zeros(other.size);
    }

    /// Grows the largest owned run into the output, since touching fresh pages costs more than
    /// moving bytes within old ones. That run is usually the string table.
    pub(crate) fn into_bytes(mut self) -> Result<Vec<u8>> {
        let no_memory = || {
            Error::new(ErrorKind::LimitExceeded, "output", "does not fit in memory")
                .with_value(self.size)
        };
        let length = |size| usize::try_from(size).map_err(|_| no_memory());
        let size = length(self.size)?;
        let owned = self.runs.iter_mut().filter(|(_, bytes)| matches!(bytes, Cow::Owned(_)));
        let (start, mut out) = match owned.max_by_key(|(_, bytes)| bytes.len()) {
            Some((start, bytes)) => (length(*start)?, core::mem::take(bytes).into_owned()),
            None => (0, Vec::new()),
        };
        let held = out.len();
        out.try_reserve_exact(size.saturating_sub(held)).map_err(|_| no_memory())?;
        out.resize(size, 0);
        out.copy_within(..held, start);
        out.get_mut(..start.min(held)).unwrap_or_default().fill(0);
        for (start, bytes) in &self.runs {
            let place = out.get_mut(length(*start)?..).and_then(|rest| rest.get_mut(..bytes.len()));
            place.ok_or_else(no_memory)?.copy_from_slice(bytes);
        }
        Ok(out)
    }

    #[cfg(feature = "std")]
    pub(crate) fn write_to(&self, out: &mut dyn std::io::Write) -> Result<()> {
        use std::io::{self, Read, Write};

        let mut out = io::BufWriter::with_capacity(1 << 16, out);
        let mut written = 0;
        let end = (self.size, Cow::default());
        for (start, bytes) in self.runs.iter().chain([&end]) {
            io::copy(&mut io::repeat(0).take(start.saturating_sub(written)), &mut out)?;
            out.write_all(bytes)?;
            written = start.saturating_add(bytes.len() as u64);
        }
        Ok(out.flush()?)
    }
}
