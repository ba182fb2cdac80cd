//! Buffered output whose first error is kept for the end.

use std::io::{self, Write};
use std::vec::Vec;

const WRITE_SIZE: usize = 64 << 10;

#[derive(Debug)]
pub(super) struct Output<W> {
    pub(super) buffer: Vec<u8>,
    writer: W,
    error: Option<io::Error>,
}

impl<W: Write> Output<W> {
    pub(super) fn new(writer: W) -> Self {
        Self { buffer: Vec::new(), writer, error: None }
    }

    #[inline]
    pub(super) fn write_if_full(&mut self) {
        if self.buffer.len() >= WRITE_SIZE {
            self.write();
        }
    }

    fn write(&mut self) {
        if self.error.is_none() {
            self.error = self.writer.write_all(&self.buffer).err();
        }
        self.buffer.clear();
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        self.write();
        self.error.take().map_or_else(|| self.writer.flush(), Err)
    }

    pub(super) fn finish(mut self) -> io::Result<W> {
        self.flush().map(|()| self.writer)
    }
}
