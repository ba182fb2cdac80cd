//! Copying the original with its freed bytes cut out and its changed bytes replaced.

use alloc::vec::Vec;

use super::extents::{Span, SpanSet, span};
use crate::bytes;
use crate::error::Result;
use crate::write::layout::congruent;
use crate::write::refusal::refused;
use crate::write::sparse::Sparse;

/// Bytes of the original that stay together.
#[derive(Clone, Debug)]
pub(super) struct Block {
    old: Span,
    /// A power of two that its move must be a multiple of.
    alignment: u64,
    new_start: u64,
}

impl Block {
    pub(super) fn new(old: Span, alignment: u64) -> Self {
        Self { new_start: old.start, old, alignment }
    }

    fn moved(&self, offset: u64) -> u64 {
        self.new_start.saturating_add(offset.saturating_sub(self.old.start))
    }
}

/// Where each kept byte goes. Bytes only move down, so this part of the file never grows.
#[derive(Debug)]
pub(super) struct Splice<'a> {
    data: &'a [u8],
    blocks: Vec<Block>,
    /// What follows the last section or table.
    pub(super) trailer: &'a [u8],
}

impl<'a> Splice<'a> {
    pub(super) fn whole(data: &'a [u8]) -> Self {
        Self { data, blocks: alloc::vec![Block::new(0..data.len() as u64, 1)], trailer: &[] }
    }

    /// Closes the gaps that `freed` leaves. Nothing that starts before `pinned_end` moves.
    pub(super) fn new(
        data: &'a [u8],
        mut blocks: Vec<Block>,
        freed: &SpanSet,
        pinned_end: u64,
    ) -> Result<Self> {
        let claimed = blocks.iter().map(|block| &block.old).chain(freed.spans());
        let claimed = SpanSet::new(claimed.cloned());
        // Bytes that nothing describes are somebody's, unless they are padding.
        for [before, after] in claimed.spans().array_windows() {
            let gap = before.end..after.start;
            if slice(data, &gap).iter().any(|&byte| byte != 0) {
                blocks.push(Block::new(gap, 1));
            }
        }
        blocks.retain(|block| !block.old.is_empty());
        blocks.sort_unstable_by_key(|block| block.old.start);
        blocks.dedup_by(|next, last| {
            let overlaps = next.old.start < last.old.end;
            if overlaps {
                last.old.end = last.old.end.max(next.old.end);
                last.alignment = last.alignment.max(next.alignment);
            }
            overlaps
        });

        let (mut old_end, mut new_end) = (0, 0_u64);
        for block in &mut blocks {
            if block.old.start >= pinned_end {
                let gap = old_end..block.old.start;
                let padding = if freed.meets(&gap) { 0 } else { gap.end.saturating_sub(gap.start) };
                block.new_start =
                    congruent(new_end.saturating_add(padding), block.old.start, block.alignment)?;
            }
            (old_end, new_end) = (block.old.end, block.moved(block.old.end));
        }
        Ok(Self { data, blocks, trailer: bytes::tail(data, claimed.end()).unwrap_or_default() })
    }

    pub(super) fn end(&self) -> u64 {
        self.blocks.last().map_or(0, |block| block.moved(block.old.end))
    }

    /// Where an old offset goes. One in a gap, as of an empty section, stays in that gap.
    pub(super) fn moved(&self, offset: u64) -> u64 {
        let next = self.blocks.partition_point(|block| block.old.start <= offset);
        let limit = self.blocks.get(next).map_or(self.end(), |block| block.new_start);
        let block = next.checked_sub(1).and_then(|index| self.blocks.get(index));
        block.map_or(offset, |block| block.moved(offset).min(limit))
    }

    /// The kept bytes, with each of `changes` in place of the bytes at its old offset.
    pub(super) fn copy(&self, mut changes: Vec<(u64, Sparse<'a>)>) -> Result<Sparse<'a>> {
        let conflict =
            |offset| refused("patch", "its bytes are also changed or removed otherwise").at(offset);
        changes.retain(|(_, contents)| contents.size() != 0);
        changes.sort_by_key(|&(offset, _)| offset);
        let mut changes = changes.into_iter().peekable();
        let mut file = Sparse::default();
        for block in &self.blocks {
            file.pad_to(block.new_start);
            let mut done = block.old.start;
            while let Some((offset, contents)) =
                changes.next_if(|(offset, _)| *offset < block.old.end)
            {
                let replaced = span(offset, contents.size());
                if replaced.start < done || replaced.end > block.old.end {
                    return Err(conflict(offset));
                }
                file.push(slice(self.data, &(done..offset)));
                file.append(contents);
                done = replaced.end;
            }
            file.push(slice(self.data, &(done..block.old.end)));
        }
        changes.next().map_or(Ok(file), |(offset, _)| Err(conflict(offset)))
    }
}

fn slice<'a>(data: &'a [u8], span: &Span) -> &'a [u8] {
    bytes::range(data, span.start, span.end.saturating_sub(span.start)).unwrap_or_default()
}
