//! Finds the last of the sorted words that starts at or before an address.
//!
//! Small functions cluster too much for one table on the top bits of an address. So each region
//! has a table of its own, with more slots the more words start in it.

use alloc::vec::Vec;

use super::radix_sort::counts_to_starts;
use super::word::{bit_width, last_at, low_half, start};

const WORDS_PER_REGION: usize = 32;
/// A query compares this many words without a branch. Few slots hold more.
const WINDOW: usize = 8;
const MOST_WINDOWS: usize = 4;

#[derive(Clone, Copy, Debug)]
struct Region {
    /// What takes the shifted address of its start to its first slot.
    bias: u32,
    /// Each of its slots spans `1 << slot_bits` bytes.
    slot_bits: u32,
}

impl Region {
    #[inline(always)]
    fn slot(self, address: u64) -> usize {
        low_half(address.wrapping_shr(self.slot_bits)).wrapping_add(self.bias) as usize
    }
}

#[derive(Clone, Debug)]
pub(super) struct Directory {
    words: Vec<u64>,
    /// Each region spans `1 << region_bits` bytes.
    region_bits: u32,
    regions: Vec<Region>,
    /// For each slot, how many words start before it.
    slots: Vec<u32>,
}

impl Directory {
    pub(super) fn new(words: Vec<u64>) -> Self {
        let extent = words.last().map_or(0, |&word| start(word));
        let region_count_bits = bit_width((words.len() / WORDS_PER_REGION) as u64);
        let region_bits = bit_width(extent).saturating_sub(region_count_bits);
        let mut slots = Vec::<u32>::with_capacity(words.len().saturating_add(words.len() / 8));
        let mut rest = &words[..];
        let regions = (0..=extent.wrapping_shr(region_bits)).map(|number| {
            let inside =
                take_while(&mut rest, |word| start(word).wrapping_shr(region_bits) == number);
            let count_bits = bit_width(inside.len() as u64 / 2).min(region_bits);
            let region = Region {
                bias: low_half((slots.len() as u64).wrapping_sub(number.wrapping_shl(count_bits))),
                slot_bits: region_bits.wrapping_sub(count_bits),
            };
            slots.resize(slots.len().wrapping_add(1_usize.wrapping_shl(count_bits)), 0);
            for &word in inside {
                if let Some(count) = slots.get_mut(region.slot(start(word))) {
                    *count = count.wrapping_add(1);
                }
            }
            region
        });
        let regions = regions.collect();
        counts_to_starts(&mut slots);
        Self { words, region_bits, regions, slots }
    }

    /// The last word that starts at or before `address`.
    #[inline(always)]
    pub(super) fn find(&self, address: u64) -> Option<u64> {
        let started = self.started_nearby(address).unwrap_or_else(|| self.started(address));
        self.words.get(started.wrapping_sub(1)).copied()
    }

    /// How many words start at or before `address`.
    #[cold]
    fn started(&self, address: u64) -> usize {
        self.words.partition_point(|&word| start(word) <= address)
    }

    /// The same, unless the address is in no region, in a crowded slot or among the last words.
    #[inline(always)]
    fn started_nearby(&self, address: u64) -> Option<usize> {
        let region =
            self.regions.get(usize::try_from(address.wrapping_shr(self.region_bits)).ok()?)?;
        let mut started = *self.slots.get(region.slot(address))? as usize;
        let limit = last_at(address);
        for _ in 0..MOST_WINDOWS {
            let [window @ .., last] = self.words.get(started..)?.first_chunk::<WINDOW>()?;
            if *last > limit {
                let within = window.iter().filter(|&&word| word <= limit).count();
                return Some(started.wrapping_add(within));
            }
            started = started.wrapping_add(WINDOW);
        }
        None
    }
}

/// Splits off the words at the front that pass `test`, in time that depends on their number alone.
#[inline(always)]
fn take_while<'w>(words: &mut &'w [u64], test: impl Fn(u64) -> bool) -> &'w [u64] {
    let mut reach = 0_usize;
    while words.get(reach).is_some_and(|&word| test(word)) {
        reach = reach.saturating_mul(2).max(2 * WORDS_PER_REGION);
    }
    let count = words.get(..reach).unwrap_or(words).partition_point(|&word| test(word));
    words.split_off(..count).unwrap_or_default()
}
