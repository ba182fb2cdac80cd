//! The two hash functions, tuned. Tests hold each equal to its bytewise definition.

pub(crate) const GNU_SEED: u32 = 5381;

/// The GNU hash of a name.
#[cfg(feature = "alloc")]
#[inline]
pub(crate) fn gnu_hash(name: &[u8]) -> u32 {
    gnu_hash_from(GNU_SEED, name).0
}

/// Continues a GNU hash over `bytes`, and says whether they are free of NUL and `@`.
///
/// The hash of n more bytes is h·33ⁿ + Σ bᵢ·33ⁿ⁻¹⁻ⁱ, so a block's bytes need not wait for each
/// other. Leading zero bytes add nothing to the sum, so a short block is padded at its front.
#[inline(always)]
pub(crate) fn gnu_hash_from(seed: u32, bytes: &[u8]) -> (u32, bool) {
    cfg_select! {
        all(target_arch = "x86_64", target_feature = "sse2") => sse2::gnu_hash_from(seed, bytes),
        _ => portable_gnu_hash_from(seed, bytes),
    }
}

const fn power_of_33(exponent: u32) -> u32 {
    33_u32.wrapping_pow(exponent)
}

#[inline(always)]
fn portable_gnu_hash_from(seed: u32, bytes: &[u8]) -> (u32, bool) {
    const ONES: u64 = u64::MAX / 0xff;
    let has_zero_byte = |word: u64| word.wrapping_sub(ONES) & !word & ONES << 7 != 0;
    let (words, rest) = bytes.as_chunks::<8>();
    let (mut hash, mut plain) = (seed, true);
    for word in words {
        let word = u64::from_le_bytes(*word);
        plain &= !has_zero_byte(word) & !has_zero_byte(word ^ const { ONES * b'@' as u64 });
        let fold = |value: u64, bits: u32, mask: u64, factor: u32| {
            (value & mask).wrapping_mul(factor.into()).wrapping_add(value.wrapping_shr(bits) & mask)
        };
        let pairs = fold(word, 8, 0x00ff_00ff_00ff_00ff, 33);
        let quads = fold(pairs, 16, 0x0000_ffff_0000_ffff, const { power_of_33(2) });
        let sum = (fold(quads, 32, 0xffff_ffff, const { power_of_33(4) }) & 0xffff_ffff) as u32;
        hash = hash.wrapping_mul(const { power_of_33(8) }).wrapping_add(sum);
    }
    for &byte in rest {
        plain &= byte != 0 && byte != b'@';
        hash = hash.wrapping_mul(33).wrapping_add(byte.into());
    }
    (hash, plain)
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod sse2 {
    use safe_arch::*;

    use super::power_of_33;

    #[expect(clippy::indexing_slicing, reason = "evaluated by the compiler")]
    const POWERS: [u32; 17] = {
        let mut powers = [1; 17];
        let mut exponent = 0;
        while exponent < 17 {
            powers[exponent as usize] = power_of_33(exponent);
            exponent += 1;
        }
        powers
    };

    /// The 16 bytes from position n keep the last n bytes of a block.
    const KEEP_LAST: [[u8; 16]; 2] = [[0; 16], [0xff; 16]];

    #[inline(always)]
    fn times(lanes: m128i, factor: u32) -> m128i {
        mul_widen_u32_odd_m128i(lanes, set_splat_i32_m128i(factor.cast_signed()))
    }

    /// The hash sums of the block's two halves, in the low words of two 64-bit lanes.
    #[inline(always)]
    fn half_sums(block: m128i) -> m128i {
        let even = bitand_m128i(block, set_splat_i16_m128i(0xff));
        let pairs = add_i16_m128i(
            mul_i16_keep_low_m128i(even, set_splat_i16_m128i(33)),
            shr_imm_u16_m128i::<8>(block),
        );
        let quads = mul_i16_horizontal_add_m128i(pairs, set_splat_i32_m128i(1 << 16 | (33 * 33)));
        add_i32_m128i(times(quads, const { power_of_33(4) }), shr_imm_u64_m128i::<32>(quads))
    }

    /// Marks the bytes that are NUL or `@`, which differ in one bit.
    #[inline(always)]
    fn special(block: m128i) -> m128i {
        cmp_eq_mask_i8_m128i(bitor_m128i(block, set_splat_i8_m128i(0x40)), set_splat_i8_m128i(0x40))
    }

    /// 4 to 15 bytes at the end of a block of zeros, from two overlapping loads.
    #[inline(always)]
    fn short_block(bytes: &[u8]) -> Option<m128i> {
        let missing_bits = u32::try_from(bytes.len()).ok()?.wrapping_neg().wrapping_mul(8);
        let halves = match (bytes.first_chunk(), bytes.last_chunk()) {
            (Some(first), Some(last)) => {
                let low = u64::from_le_bytes(*first).checked_shl(missing_bits & 127).unwrap_or(0);
                [low, u64::from_le_bytes(*last)]
            }
            _ => {
                let first = u64::from(u32::from_le_bytes(*bytes.first_chunk()?));
                let last = u64::from(u32::from_le_bytes(*bytes.last_chunk()?));
                [0, first.wrapping_shl(missing_bits) | last << 32]
            }
        };
        Some(m128i::from(halves))
    }

    #[inline(always)]
    pub(super) fn gnu_hash_from(seed: u32, bytes: &[u8]) -> (u32, bool) {
        let mut sums = m128i::from([0, u64::from(seed)]);
        let mut marks = zeroed_m128i();
        let (last, fresh) = match bytes.last_chunk() {
            Some(last) => {
                let (blocks, rest) =
                    bytes.get(..bytes.len().wrapping_sub(1)).unwrap_or_default().as_chunks();
                for block in blocks {
                    let block = load_unaligned_m128i(block);
                    marks = bitor_m128i(marks, special(block));
                    sums = add_i32_m128i(times(sums, const { power_of_33(16) }), half_sums(block));
                }
                (load_unaligned_m128i(last), rest.len().wrapping_add(1))
            }
            None => match short_block(bytes) {
                Some(block) => (block, bytes.len()),
                None => return super::portable_gnu_hash_from(seed, bytes),
            },
        };
        let keep = KEEP_LAST.as_flattened().get(fresh..).and_then(<[u8]>::first_chunk);
        let keep = load_unaligned_m128i(keep.unwrap_or(&[0xff; 16]));
        marks = bitor_m128i(marks, bitand_m128i(special(last), keep));
        let power = POWERS.get(fresh).copied().unwrap_or(0);
        sums = add_i32_m128i(times(sums, power), half_sums(bitand_m128i(last, keep)));
        let [early, _, late, _]: [u32; 4] = sums.into();
        (
            early.wrapping_mul(const { power_of_33(8) }).wrapping_add(late),
            move_mask_i8_m128i(marks) == 0,
        )
    }
}

/// The state of a SysV hash, kept already shifted for the next byte to shorten the serial chain.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SysvHasher(u32);

impl SysvHasher {
    #[inline(always)]
    pub(crate) fn push(self, byte: u8) -> Self {
        let sum = self.0.wrapping_add(byte.into());
        Self(sum << 4 ^ (sum >> 20 & 0xf00))
    }

    #[inline(always)]
    pub(crate) fn extend(self, bytes: &[u8]) -> Self {
        bytes.iter().fold(self, |hasher, &byte| hasher.push(byte))
    }

    #[inline(always)]
    pub(crate) fn finish(self) -> u32 {
        self.0 >> 4
    }
}

/// The SysV hash of a name.
#[cfg(any(feature = "alloc", test))]
#[inline]
pub(crate) fn sysv_hash(name: &[u8]) -> u32 {
    SysvHasher::default().extend(name).finish()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn known_hashes() {
        for (name, sysv, gnu) in [
            ("printf", 0x077905a6, 0x156b2bb8),
            ("größe", 0x0eef2d35, 0x1489f05e),
            ("iiiiibyz", 0x0000000a, 0xf1eb8127),
            ("pair_az", 0x068085fa, 0x9b2ac80b),
        ] {
            assert_eq!(sysv_hash(name.as_bytes()), sysv);
            assert_eq!(gnu_hash_from(GNU_SEED, name.as_bytes()), (gnu, true));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn fast_hashes_equal_the_bytewise_ones(seed: u32, name in prop::collection::vec(any::<u8>(), 0..100)) {
            let gnu = name.iter().fold(seed, |h, &b| h.wrapping_mul(33).wrapping_add(b.into()));
            let plain = !name.contains(&0) && !name.contains(&b'@');
            prop_assert_eq!(gnu_hash_from(seed, &name), (gnu, plain));
            prop_assert_eq!(portable_gnu_hash_from(seed, &name), (gnu, plain));

            let sysv = name.iter().fold(0_u32, |h, &b| {
                let h = (h << 4).wrapping_add(b.into());
                (h ^ (h >> 24 & 0xf0)) & 0x0fff_ffff
            });
            prop_assert_eq!(sysv_hash(&name), sysv);
        }
    }
}
