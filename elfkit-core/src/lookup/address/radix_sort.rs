//! Sorting packed words by their start.

use alloc::vec::Vec;

use super::word::{START_SHIFT, start};

const DIGIT_BITS: u32 = 11;
const DIGITS: usize = 1 << DIGIT_BITS;

#[inline(always)]
fn digit(word: u64, place: u32) -> usize {
    (start(word).wrapping_shr(place.wrapping_mul(DIGIT_BITS)) & 0x7ff) as usize
}

/// Subtracts `base` from each start, and sorts by what is left. `spare` is scratch space.
pub(super) fn rebase_and_sort(words: &mut Vec<u64>, spare: &mut Vec<u64>, base: u64) {
    let rebase = |word: &mut u64| *word = word.wrapping_sub(base << START_SHIFT);
    if words.len() < DIGITS / 4 {
        words.iter_mut().for_each(rebase);
        return words.sort_unstable();
    }
    let mut counts = [[0_u32; DIGITS]; 3];
    for word in &mut *words {
        rebase(word);
        for (place, counts) in (0..).zip(&mut counts) {
            if let Some(count) = counts.get_mut(digit(*word, place)) {
                *count = count.wrapping_add(1);
            }
        }
    }
    spare.resize(words.len(), 0);
    let [low, middle, high] = &mut counts;
    sort_by_digit::<0>(words, spare, low);
    sort_by_digit::<1>(spare, words, middle);
    if (high[0] as usize) < words.len() {
        sort_by_digit::<2>(words, spare, high);
        core::mem::swap(words, spare);
    }
}

#[inline(never)]
fn sort_by_digit<const PLACE: u32>(words: &[u64], sorted: &mut [u64], next: &mut [u32; DIGITS]) {
    counts_to_starts(next);
    for &word in words {
        if let Some(position) = next.get_mut(digit(word, PLACE))
            && let Some(place) = sorted.get_mut(*position as usize)
        {
            *position = position.wrapping_add(1);
            *place = word;
        }
    }
}

/// Replaces each count with the sum of those before it.
pub(super) fn counts_to_starts(counts: &mut [u32]) {
    counts.iter_mut().fold(0_u32, |sum, count| sum.wrapping_add(core::mem::replace(count, sum)));
}
