//! A symbol's span in one word, which is sorted and searched without its table entry.

use super::sweep::Span;

/// From the top: 32 bits of start, the size, 2 bits of rank, and the symbol's index.
#[derive(Clone, Copy, Debug)]
pub(super) struct Packing {
    index_bits: u32,
}

/// Where a word's start begins.
pub(super) const START_SHIFT: u32 = 32;
const BELOW_START: u64 = 0xffff_ffff;

impl Packing {
    /// `None` if the indices leave no room.
    pub(super) fn new(symbol_count: u32) -> Option<Self> {
        let index_bits = bit_width(symbol_count.into());
        (index_bits <= 30).then_some(Self { index_bits })
    }

    /// Keeps the low 32 bits of the start. A size that does not fit is stored as 0.
    #[inline(always)]
    pub(super) fn pack(self, span: Span) -> u64 {
        let fits = span.size <= BELOW_START.wrapping_shr(self.index_bits) >> 2;
        let middle = if fits { span.size << 2 } else { 0 } | u64::from(span.rank);
        span.start << START_SHIFT | middle.wrapping_shl(self.index_bits) | u64::from(span.index)
    }

    /// `None` for a stored size of 0: only the symbol can tell its span.
    #[inline(always)]
    pub(super) fn unpack(self, word: u64) -> Option<Span> {
        let middle = (word & BELOW_START).wrapping_shr(self.index_bits);
        let (size, rank) = (middle >> 2, (middle & 3) as u8);
        (size != 0).then_some(Span { start: start(word), size, index: self.index(word), rank })
    }

    #[inline(always)]
    pub(super) fn index(self, word: u64) -> u32 {
        low_half(word & !u64::MAX.wrapping_shl(self.index_bits))
    }
}

#[inline(always)]
pub(super) fn start(word: u64) -> u64 {
    word >> START_SHIFT
}

/// The greatest word with this start.
#[inline(always)]
pub(super) fn last_at(start: u64) -> u64 {
    start << START_SHIFT | BELOW_START
}

#[inline(always)]
pub(super) fn low_half(value: u64) -> u32 {
    (value & 0xffff_ffff) as u32
}

pub(super) fn bit_width(value: u64) -> u32 {
    u64::BITS.wrapping_sub(value.leading_zeros())
}
