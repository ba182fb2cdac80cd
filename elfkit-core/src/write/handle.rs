//! Names for sections and symbols whose indices are not yet known.

use core::sync::atomic::{AtomicU32, Ordering};

/// Tells the handles of one file from those of another. It never reaches the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Owner(u32);

impl Owner {
    pub(crate) fn unique() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A section of one [`Draft`](super::Draft). Any other draft refuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SectionId {
    pub(crate) owner: Owner,
    pub(crate) slot: u32,
}

/// A symbol of one [`Draft`](super::Draft). Any other draft refuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId {
    pub(crate) owner: Owner,
    pub(crate) slot: u32,
}

/// The value of `sh_link` or `sh_info`. A `u32` and both handles convert into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reference {
    /// This number.
    Number(u32),
    /// The final index of a section.
    Section(SectionId),
    /// The final index of a symbol.
    Symbol(SymbolId),
}

impl From<u32> for Reference {
    fn from(number: u32) -> Self {
        Self::Number(number)
    }
}

impl From<SectionId> for Reference {
    fn from(section: SectionId) -> Self {
        Self::Section(section)
    }
}

impl From<SymbolId> for Reference {
    fn from(symbol: SymbolId) -> Self {
        Self::Symbol(symbol)
    }
}

/// The slot of the next item of a list. Writing refuses a list that has outgrown it.
#[inline]
pub(crate) fn next_slot<T>(list: &[T]) -> u32 {
    u32::try_from(list.len()).unwrap_or(u32::MAX)
}
