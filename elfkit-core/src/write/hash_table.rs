//! Generating the GNU and SysV hash tables, sized as lld sizes them.

use alloc::vec::Vec;

use super::encoder::Encoder;
use super::handle::next_slot;
use crate::error::Result;
use crate::format::Format;

const BLOOM_SHIFT: u32 = 26;

/// The GNU table's bucket for `hash`, among `count` hashed symbols.
pub(crate) fn gnu_bucket(hash: u32, count: usize) -> usize {
    (hash as usize).checked_rem(count / 4).unwrap_or(0)
}

/// `hashes` are those of the symbols from index `first` on, sorted by [`gnu_bucket`].
pub(crate) fn gnu(format: Format, first: u32, hashes: &[u32]) -> Result<Vec<u8>> {
    let word_bits_log: u32 = if format.is_64() { 6 } else { 5 };
    let wanted_words = hashes.len().saturating_mul(12).wrapping_shr(word_bits_log);
    let mut bloom = alloc::vec![0_u64; wanted_words.saturating_add(1).next_power_of_two()];
    let mut buckets = alloc::vec![0; (hashes.len() / 4).max(1)];
    let bit = |hash: u32| 1_u64.wrapping_shl(hash & if format.is_64() { 63 } else { 31 });
    for (&hash, index) in hashes.iter().zip(first..) {
        let word = hash.wrapping_shr(word_bits_log) as usize & bloom.len().wrapping_sub(1);
        if let Some(word) = bloom.get_mut(word) {
            *word |= bit(hash) | bit(hash >> BLOOM_SHIFT);
        }
        if let Some(bucket @ 0) = buckets.get_mut(gnu_bucket(hash, hashes.len())) {
            *bucket = index;
        }
    }

    let mut out = Encoder::new(format);
    for word in [next_slot(&buckets), first, next_slot(&bloom), BLOOM_SHIFT] {
        out.u32(word);
    }
    bloom.into_iter().try_for_each(|word| out.word(word))?;
    buckets.into_iter().for_each(|bucket| out.u32(bucket));
    let bucket = |hash: &u32| gnu_bucket(*hash, hashes.len());
    for chain in hashes.chunk_by(|a, b| bucket(a) == bucket(b)) {
        let Some((last, rest)) = chain.split_last() else { continue };
        rest.iter().for_each(|hash| out.u32(hash & !1));
        out.u32(last | 1);
    }
    Ok(out.into_bytes())
}

/// `hashes` are those of all symbols, entry 0 included. The first `locals` are in no chain.
pub(crate) fn sysv(
    format: Format,
    has_wide_entries: bool,
    locals: usize,
    hashes: &[u32],
) -> Vec<u8> {
    let mut buckets = alloc::vec![0; hashes.len()];
    let mut chains = alloc::vec![0; locals];
    for (&hash, index) in hashes.iter().zip(0..).skip(locals) {
        let bucket = (hash as usize).checked_rem(hashes.len()).and_then(|at| buckets.get_mut(at));
        chains.push(bucket.map_or(0, |bucket| core::mem::replace(bucket, index)));
    }
    let mut out = Encoder::new(format);
    for entry in [next_slot(hashes); 2].into_iter().chain(buckets).chain(chains) {
        if has_wide_entries { out.u64(entry.into()) } else { out.u32(entry) }
    }
    out.into_bytes()
}
