//! Ranges that may overlap, made searchable.

use alloc::{collections::BinaryHeap, vec::Vec};
use core::cmp::Reverse;

/// A range with both ends included, and what it stands for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span<T> {
    pub(super) first: u32,
    pub(super) last: u32,
    pub(super) value: T,
}

/// Cuts `spans` into sorted pieces that do not overlap. Where they did, the earlier one wins.
pub(super) fn flatten<T: Copy>(spans: &[Span<T>]) -> Vec<Span<T>> {
    let mut waiting: Vec<_> = spans.iter().enumerate().collect();
    waiting.sort_unstable_by_key(|(_, span)| Reverse(span.first));
    let mut open = BinaryHeap::new();
    let mut pieces = Vec::with_capacity(spans.len());
    let mut place = 0;
    loop {
        while let Some((rank, _)) = waiting.pop_if(|(_, span)| span.first <= place) {
            open.push(Reverse(rank));
        }
        let next_start = waiting.last().map(|(_, span)| span.first);
        match (open.peek().and_then(|&Reverse(rank)| spans.get(rank)), next_start) {
            (Some(winner), _) if winner.last < place => drop(open.pop()),
            (Some(winner), _) => {
                let last = winner.last.min(next_start.map_or(u32::MAX, |s| s.saturating_sub(1)));
                pieces.push(Span { first: place, last, value: winner.value });
                let Some(next) = last.checked_add(1) else { return pieces };
                place = next;
            }
            (None, Some(start)) => place = start,
            (None, None) => return pieces,
        }
    }
}

/// The value at `place` in the result of [`flatten`].
pub(super) fn find<T: Copy>(pieces: &[Span<T>], place: u32) -> Option<T> {
    let piece = pieces.get(pieces.partition_point(|piece| piece.last < place))?;
    (piece.first <= place).then_some(piece.value)
}
