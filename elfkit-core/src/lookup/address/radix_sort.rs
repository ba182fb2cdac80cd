//! Sorting packed words by some of their bits.

use alloc::vec::Vec;

const DIGIT_BITS: u32 = 11;
const DIGITS: usize = 1 << DIGIT_BITS;

/// Sorts `words` by the bits in `bits`. Those above are 0; those below are already ascending.
pub(super) fn sort_by_bits(
    words: &mut Vec<u64>,
    spare: &mut Vec<u64>,
    bits: core::ops::Range<u32>,
) {
    if words.len() < DIGITS / 4 {
        return words.sort_unstable();
    }
    spare.resize(words.len(), 0);
    for shift in bits.step_by(DIGIT_BITS as usize) {
        sort_by_digit(words, spare, shift);
        core::mem::swap(words, spare);
    }
}

fn sort_by_digit(words: &[u64], sorted: &mut [u64], shift: u32) {
    let digit = |word: u64| (word.wrapping_shr(shift) & 0x7ff) as usize;
    let mut next = [0_u32; DIGITS];
    for &word in words {
        if let Some(count) = next.get_mut(digit(word)) {
            *count = count.wrapping_add(1);
        }
    }
    next.iter_mut()
        .fold(0_u32, |start, count| start.wrapping_add(core::mem::replace(count, start)));
    for &word in words {
        if let Some(position) = next.get_mut(digit(word))
            && let Some(place) = sorted.get_mut(*position as usize)
        {
            *position = position.wrapping_add(1);
            *place = word;
        }
    }
}
