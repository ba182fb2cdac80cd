//! Resolves every overlap of symbols once, so that a query is one search.

use alloc::collections::BinaryHeap;
use alloc::vec::Vec;
use core::cmp::{Ordering, Reverse};

use super::pieces::{Owner, Pieces};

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
    fn end(&self) -> u64 {
        self.start.saturating_add(self.size.max(1))
    }
}

impl Ord for Span {
    fn cmp(&self, other: &Self) -> Ordering {
        let key = |span: &Self| {
            (span.size != 0, span.start, Reverse(span.size), span.rank, Reverse(span.index))
        };
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for Span {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Takes spans in order of their start, and of their index within one start.
pub(super) struct Sweep {
    starts: Vec<u64>,
    owners: Vec<Owner>,
    /// The owner of the last piece.
    winner: Option<Span>,
    /// The spans that it hides. Some may have ended.
    hidden: BinaryHeap<Span>,
}

impl Sweep {
    /// `room` is an allocation to use again.
    pub(super) fn new(mut room: Vec<u64>) -> Self {
        room.clear();
        Self {
            owners: Vec::with_capacity(room.capacity()),
            starts: room,
            winner: None,
            hidden: BinaryHeap::new(),
        }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, span: Span) {
        match self.winner.filter(|_| self.hidden.is_empty()) {
            Some(last) if span.start >= last.end() => self.hand_over(span.start, span),
            Some(last) if (span.start, span.size) == (last.start, last.size) => {
                if span.rank > last.rank {
                    self.hand_over(span.start, span);
                }
            }
            _ => self.add_overlapping(span.start, span.size, span.index, span.rank),
        }
    }

    /// Of pieces with one start, a query finds the last.
    #[inline(always)]
    fn hand_over(&mut self, start: u64, winner: Span) {
        self.starts.push(start);
        self.owners.push(Owner { end: winner.end(), index: winner.index });
        self.winner = Some(winner);
    }

    /// Takes the fields one by one, so that the caller keeps its span in registers.
    #[inline(never)]
    fn add_overlapping(&mut self, start: u64, size: u64, index: u32, rank: u8) {
        let span = Span { start, size, index, rank };
        self.advance_to(span.start);
        match self.winner {
            Some(winner) if winner > span => self.hidden.push(span),
            beaten => {
                self.hidden.extend(beaten);
                self.hand_over(span.start, span);
            }
        }
    }

    /// Ends the winners that do not reach past `address`, and uncovers what they hid.
    fn advance_to(&mut self, address: u64) {
        while let Some(end) = self.winner.map(|winner| winner.end()).filter(|&end| end <= address) {
            self.winner = None;
            if let Some(next) =
                core::iter::from_fn(|| self.hidden.pop()).find(|span| span.end() > end)
            {
                self.hand_over(end, next);
            }
        }
    }

    pub(super) fn finish(mut self) -> Pieces {
        self.advance_to(u64::MAX);
        Pieces::new(self.starts, self.owners)
    }
}
