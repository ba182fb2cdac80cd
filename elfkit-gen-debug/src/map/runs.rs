//! One table for all objects, so that a GEN offset takes a single search.

use alloc::vec::Vec;

use super::spans::{self, Span};
use super::tables::Tables;
use crate::blob::records::Object;

/// What all offsets of a stretch of code have in common.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub(super) object: u16,
    pub(super) subroutine: Option<u16>,
    pub(super) index: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Runs {
    /// Where each run starts, ascending.
    starts: Vec<u32>,
    /// `None` is a gap between objects, or what lies after the last.
    runs: Vec<Option<Run>>,
    /// For each value of an offset's top bits, how many runs start at or before the lowest
    /// offset that has them. Code is dense, so this leaves a run or two to search.
    buckets: Vec<usize>,
    shift: u32,
}

impl Runs {
    pub(super) fn new(objects: &[Object<'_>], tables: &[Tables<'_>]) -> Self {
        let numbered = (0..=u16::MAX).zip(objects.iter().zip(tables));
        let extents: Vec<_> = numbered
            .filter_map(|(number, (object, tables))| {
                let last = tables.by_offset.last()?.offset.checked_sub(1)?;
                Some(Span { first: object.reloc_offset, last, value: (number, tables) })
            })
            .collect();
        let mut runs = Self::default();
        runs.push(0, None);
        spans::flatten(&extents).into_iter().for_each(|piece| runs.add(piece));
        runs.fill_buckets();
        runs
    }

    fn add(&mut self, Span { first, last, value: (object, tables) }: Span<(u16, &Tables<'_>)>) {
        let run = |offset, index| {
            let subroutine = tables.subroutine_at(offset).and_then(|n| u16::try_from(n).ok());
            Some(Run { object, subroutine, index })
        };
        let code = tables.code();
        let (before, after) = code.split_at(code.partition_point(|entry| entry.offset <= first));
        self.push(first, run(first, before.last().map(|entry| entry.index)));
        for entry in after.iter().take_while(|entry| entry.offset <= last) {
            self.push(entry.offset, run(entry.offset, Some(entry.index)));
        }
        self.push(last.saturating_add(1), None);
    }

    /// Adds a run, in place of an empty one before it.
    fn push(&mut self, start: u32, run: Option<Run>) {
        if self.starts.pop_if(|last| *last == start).is_some() {
            self.runs.pop();
        }
        self.starts.push(start);
        self.runs.push(run);
    }

    fn fill_buckets(&mut self) {
        let end = self.starts.last().copied().unwrap_or(0);
        let mean_size = u64::from(end).checked_div(self.starts.len() as u64).unwrap_or(0);
        self.shift = mean_size.checked_ilog2().unwrap_or(0);
        let mut count = 0;
        let buckets = (0..=u64::from(end >> self.shift).saturating_add(1)).map(|bucket| {
            while self.starts.get(count).is_some_and(|&s| u64::from(s) <= bucket << self.shift) {
                count = count.saturating_add(1);
            }
            count
        });
        self.buckets = buckets.collect();
    }

    #[inline]
    pub(super) fn at(&self, offset: u32) -> Option<Run> {
        let &[low, high] = self.buckets.get((offset >> self.shift) as usize..)?.first_chunk()?;
        let inside = self.starts.get(low..high)?.partition_point(|&start| start <= offset);
        *self.runs.get(low.wrapping_add(inside).wrapping_sub(1))?
    }
}
