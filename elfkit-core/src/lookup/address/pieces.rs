//! The address space cut into pieces that have one owner each.

use alloc::vec::Vec;
use core::ops::Range;

use super::directory::Directory;
use super::radix_sort;
use super::sweep::{Span, Sweep};
use super::word::{self, Packing};

/// A piece runs from its start to its owner's end or the next piece, whichever is first.
#[derive(Clone, Debug)]
pub(super) enum Pieces {
    /// Packed words, whose starts count from `base`.
    Near { base: u64, packing: Packing, directory: Directory },
    /// Starts and owners, for symbols that spread over 4 GiB or more.
    Far(Vec<(u64, u32)>),
}

impl Pieces {
    /// `span_of` gives the addresses of each symbol below `count` that is to be indexed.
    pub(super) fn new(count: u32, span_of: impl Fn(u32) -> Option<Span>) -> Self {
        let Some(packing) = Packing::new(count) else { return Self::far(count, &span_of) };
        let (mut words, Range { start: base, end: top }) = pack_all(count, packing, &span_of);
        // A span that is cut off at the last address would grow again when it is rebased.
        if top == u64::MAX || top.saturating_sub(base) > u32::MAX.into() {
            return Self::far(count, &span_of);
        }
        let mut pieces = Vec::with_capacity(words.capacity());
        radix_sort::rebase_and_sort(&mut words, &mut pieces, base);
        pieces.clear();
        resolve_overlaps(&words, packing, &mut pieces, &|index| {
            span_of(index).map(|span| Span { start: span.start.wrapping_sub(base), ..span })
        });
        Self::Near { base, packing, directory: Directory::new(pieces) }
    }

    fn far(count: u32, span_of: &dyn Fn(u32) -> Option<Span>) -> Self {
        let mut spans: Vec<_> = (1..count).filter_map(span_of).collect();
        spans.sort_unstable_by_key(|span| span.start);
        let (mut sweep, mut pieces) = (Sweep::default(), Vec::new());
        let mut hand_over = |start, owner: Span| pieces.push((start, owner.index));
        spans.into_iter().for_each(|span| sweep.add(span, &mut hand_over));
        sweep.advance_to(u64::MAX, hand_over);
        Self::Far(pieces)
    }

    /// The index of the symbol that covers `address`. `end_of` gives a symbol's end.
    #[inline(always)]
    pub(super) fn owner(&self, address: u64, end_of: impl FnOnce(u32) -> u64) -> Option<u32> {
        let owner = match self {
            Self::Near { base, packing, directory } => {
                let distance = address.checked_sub(*base)?;
                let word = directory.find(distance)?;
                if let Some(span) = packing.unpack(word) {
                    return (distance < span.end()).then_some(span.index);
                }
                packing.index(word)
            }
            Self::Far(pieces) => {
                pieces
                    .get(pieces.partition_point(|&(start, _)| start <= address).checked_sub(1)?)?
                    .1
            }
        };
        (address < end_of(owner)).then_some(owner)
    }
}

/// The words in the order of the table, and the addresses that they lie within.
#[inline(never)]
fn pack_all(
    count: u32,
    packing: Packing,
    span_of: &impl Fn(u32) -> Option<Span>,
) -> (Vec<u64>, Range<u64>) {
    let mut words = alloc::vec![0; count as usize];
    let (mut used, mut low, mut high) = (0_usize, u64::MAX, 0);
    for index in 1..count {
        if let Some(span) = span_of(index)
            && let Some(word) = words.get_mut(used)
        {
            (low, high) = (low.min(span.start), high.max(span.end()));
            (*word, used) = (packing.pack(span), used.wrapping_add(1));
        }
    }
    words.truncate(used);
    (words, low..high)
}

/// A word that ends before the next starts is already a piece. Only the others need the sweep.
fn resolve_overlaps(
    mut words: &[u64],
    packing: Packing,
    pieces: &mut Vec<u64>,
    span_of: &dyn Fn(u32) -> Option<Span>,
) {
    let mut sweep = Sweep::default();
    while !words.is_empty() {
        let is_apart = |&&[this, next]: &&[u64; 2]| {
            packing.unpack(this).is_some_and(|span| span.end() <= word::start(next))
        };
        let apart = words.array_windows().take_while(is_apart).count();
        pieces.extend_from_slice(words.split_off(..apart).unwrap_or_default());

        let mut hand_over = |start, owner: Span| {
            pieces.push(packing.pack(Span {
                start,
                size: owner.end().wrapping_sub(start),
                ..owner
            }))
        };
        let mut reach = 0;
        while let Some(&word) = words.split_off_first() {
            if let Some(span) = packing.unpack(word).or_else(|| span_of(packing.index(word))) {
                reach = span.end().max(reach);
                sweep.add(span, &mut hand_over);
            }
            if words.first().is_some_and(|&next| word::start(next) >= reach) {
                break;
            }
        }
        sweep.advance_to(u64::MAX, hand_over);
    }
}
