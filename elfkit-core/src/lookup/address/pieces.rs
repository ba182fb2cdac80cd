//! The address space cut into pieces that have one owner each, and the search in them.

use alloc::vec::Vec;
use core::hint::select_unpredictable;

/// How many pieces a query searches without a branch.
const WINDOW: usize = 32;

/// A symbol, and where it ends. A piece runs on to the next one, so the rest of it is a gap.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed(4))]
pub(super) struct Owner {
    pub(super) end: u64,
    pub(super) index: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Pieces {
    starts: Vec<u64>,
    owners: Vec<Owner>,
    /// A direct table on the top bits of an address: the last piece that starts before each slot.
    directory: Vec<u32>,
    first: u64,
    last: u64,
    shift: u32,
}

impl Pieces {
    pub(super) fn new(starts: Vec<u64>, owners: Vec<Owner>) -> Self {
        let (first, last) =
            (starts.first().copied().unwrap_or(0), starts.last().copied().unwrap_or(0));
        // At most one slot for each piece.
        let slot_zeros = (starts.len() as u64 / 2).max(1).leading_zeros();
        let shift = slot_zeros.saturating_sub(last.wrapping_sub(first).leading_zeros());
        let slot_of = |start: u64| {
            usize::try_from(start.wrapping_sub(first).wrapping_shr(shift)).unwrap_or(0)
        };
        let mut directory = alloc::vec![0_u32; slot_of(last).saturating_add(2)];
        for (piece, &start) in (0..u32::MAX).zip(&starts) {
            if let Some(slot) = directory.get_mut(slot_of(start).wrapping_add(1)) {
                *slot = piece;
            }
        }
        directory.iter_mut().fold(0, |before, slot| {
            *slot = before.max(*slot);
            *slot
        });
        Self { starts, owners, directory, first, last, shift }
    }

    /// The index of the symbol that covers `address`.
    #[inline(always)]
    pub(super) fn owner(&self, address: u64) -> Option<u32> {
        let slot = usize::try_from(
            address.min(self.last).checked_sub(self.first)?.wrapping_shr(self.shift),
        )
        .ok()?;
        let [from, to] = self.directory.get(slot..)?.first_chunk()?.map(|piece| piece as usize);
        let candidates = self.starts.get(from..to.wrapping_add(1))?;
        let last = candidates.len().checked_sub(1)?;
        let position = if last < WINDOW {
            [16, 8, 4, 2, 1].into_iter().fold(0, |passed: usize, step| {
                let next = passed.wrapping_add(step).min(last);
                select_unpredictable(
                    candidates.get(next).is_some_and(|&start| start <= address),
                    next,
                    passed,
                )
            })
        } else {
            candidates.partition_point(|&start| start <= address).saturating_sub(1)
        };
        let owner = self.owners.get(from.wrapping_add(position))?;
        (address < owner.end).then_some(owner.index)
    }
}
