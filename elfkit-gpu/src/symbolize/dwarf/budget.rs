//! A bound on the work that DWARF may cause.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use elfkit_core::{Error, ErrorKind, Result};

const BYTES_PER_DWARF_BYTE: usize = 64;
const FREE_BYTES: usize = 1 << 20;

/// Many entries can point to one long string, list or table, which is then decoded for each.
#[derive(Debug)]
pub(super) struct Budget(AtomicUsize);

impl Budget {
    pub(super) fn new(dwarf_size: usize) -> Self {
        Self(dwarf_size.saturating_mul(BYTES_PER_DWARF_BYTE).saturating_add(FREE_BYTES).into())
    }

    pub(super) fn spend(&self, bytes: usize) -> Result<()> {
        let left = self.0.fetch_update(Relaxed, Relaxed, |left| Some(left.saturating_sub(bytes)));
        if left.is_ok_and(|left| left > bytes) {
            return Ok(());
        }
        let problem = "its shared strings and tables expand to more than 64 times its size";
        Err(Error::new(ErrorKind::LimitExceeded, "DWARF", problem))
    }
}
