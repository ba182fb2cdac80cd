//! Resolves every overlap of symbols once, so that a query is one search.

use alloc::collections::BinaryHeap;
use core::cmp::{Ordering, Reverse};

/// The addresses of one symbol. Of two that cover an address, the greater wins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Span {
    pub(super) start: u64,
    pub(super) size: u64,
    pub(super) index: u32,
    pub(super) rank: u8,
}

impl Span {
    #[inline(always)]
    pub(super) fn end(&self) -> u64 {
        self.start.saturating_add(self.size.max(1))
    }
}

impl Ord for Span {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let key = |span: &Self| {
            (span.size != 0, span.start, Reverse(span.size), span.rank, Reverse(span.index))
        };
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for Span {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Takes spans in order of their start, and tells `hand_over` where each new winner begins.
///
/// Of the winners at one address, the last is the one that counts.
#[derive(Default)]
pub(super) struct Sweep {
    winner: Option<Span>,
    /// The spans that the winner hides. Some may have ended.
    hidden: BinaryHeap<Span>,
}

impl Sweep {
    #[inline]
    pub(super) fn add(&mut self, span: Span, mut hand_over: impl FnMut(u64, Span)) {
        self.advance_to(span.start, &mut hand_over);
        let beaten = match self.winner {
            Some(winner) if winner > span => Some(span),
            _ => {
                hand_over(span.start, span);
                self.winner.replace(span)
            }
        };
        // An alias, or any span that ends no later than the winner, is never uncovered.
        if let Some((beaten, winner)) = beaten.zip(self.winner)
            && beaten.end() > winner.end()
        {
            self.hidden.push(beaten);
        }
    }

    /// Ends the winners that do not reach past `address`, and uncovers what they hid.
    #[inline]
    pub(super) fn advance_to(&mut self, address: u64, mut hand_over: impl FnMut(u64, Span)) {
        while let Some(end) = self.winner.map(|winner| winner.end()).filter(|&end| end <= address) {
            self.winner = core::iter::from_fn(|| self.hidden.pop()).find(|span| span.end() > end);
            if let Some(next) = self.winner {
                hand_over(end, next);
            }
        }
    }
}
