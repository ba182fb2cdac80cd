//! Everything that depends on the processor, each with a portable twin.

cfg_select! {
    all(target_arch = "x86_64", target_feature = "sse2") => {
        use safe_arch::*;

        /// For eight little-endian words of a GNU hash chain, one bit each: whether it holds
        /// `hash`, and whether it ends a chain.
        #[inline(always)]
        pub(crate) fn scan_chain(words: &[u8; 32], hash: u32) -> (u32, u32) {
            let top_bits = |lanes| move_mask_m128(cast_to_m128_from_m128i(lanes)).cast_unsigned();
            let wanted = set_splat_i32_m128i((hash >> 1).cast_signed());
            words.as_chunks().0.iter().rev().fold((0, 0), |(matches, ends), block| {
                let block = load_unaligned_m128i(block);
                let same = cmp_eq_mask_i32_m128i(shr_imm_u32_m128i::<1>(block), wanted);
                (matches << 4 | top_bits(same), ends << 4 | top_bits(shl_imm_u32_m128i::<31>(block)))
            })
        }

        /// Starts loading the cache line of `data[offset]`.
        #[inline(always)]
        pub(crate) fn prefetch(data: &[u8], offset: usize) {
            if let Some(byte) = data.get(offset) {
                safe_arch::prefetch_t0(byte);
            }
        }

        /// Bit `i` is set if byte `i` is NUL.
        #[inline(always)]
        fn nul_bits(block: &[u8; 16]) -> u64 {
            let nuls = cmp_eq_mask_i8_m128i(load_unaligned_m128i(block), zeroed_m128i());
            move_mask_i8_m128i(nuls).cast_unsigned().into()
        }

        /// The position of the first NUL.
        ///
        /// Inlined and 64 bytes a step: most names end within two steps, where a call and a
        /// mispredicted loop exit would cost more than the search.
        #[inline(always)]
        pub(crate) fn find_nul(data: &[u8]) -> Option<usize> {
            let mut start = 0_usize;
            while let Some(line) = data.get(start..).and_then(<[u8]>::first_chunk::<64>) {
                let blocks = line.as_chunks().0.iter().rev();
                let bits = blocks.fold(0, |bits, block| bits << 16 | nul_bits(block));
                if bits != 0 {
                    return Some(start.wrapping_add(bits.trailing_zeros() as usize));
                }
                start = start.wrapping_add(64);
            }
            let found = data.get(start..)?.iter().position(|&byte| byte == 0)?;
            Some(start.wrapping_add(found))
        }
    }
    _ => {
        pub(crate) use portable_scan_chain as scan_chain;

        #[inline(always)]
        pub(crate) fn prefetch(_: &[u8], _: usize) {}

        #[inline(always)]
        pub(crate) fn find_nul(data: &[u8]) -> Option<usize> {
            memchr::memchr(0, data)
        }
    }
}

#[cfg(any(test, not(all(target_arch = "x86_64", target_feature = "sse2"))))]
#[inline(always)]
pub(crate) fn portable_scan_chain(words: &[u8; 32], hash: u32) -> (u32, u32) {
    let words = words.as_chunks().0.iter().rev().map(|word| u32::from_le_bytes(*word));
    words.fold((0, 0), |(matches, ends), word| {
        (matches << 1 | u32::from(word | 1 == hash | 1), ends << 1 | word & 1)
    })
}

/// `a == b` without a call to `memcmp`, for names that are almost always equal.
#[inline(always)]
pub(crate) fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    /// Compares by blocks of `N`, the last of which overlaps the one before.
    #[inline(always)]
    fn by_blocks<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        // A plain loop, since `all` is left as a call.
        for (a, b) in a.as_chunks::<N>().0.iter().zip(b.as_chunks().0) {
            if a != b {
                return false;
            }
        }
        a.last_chunk::<N>() == b.last_chunk()
    }
    a.len() == b.len()
        && match a.len() {
            32.. => by_blocks::<32>(a, b),
            16.. => by_blocks::<16>(a, b),
            8.. => by_blocks::<8>(a, b),
            4.. => by_blocks::<4>(a, b),
            _ => by_blocks::<1>(a, b),
        }
}

#[cfg(test)]
mod tests {
    #[test]
    fn chain_scan_equals_the_portable_one() {
        for pattern in 0..=u16::MAX {
            let words: [_; 8] = core::array::from_fn(|i| {
                (0x8000_0004 | u32::from(pattern >> (2 * i) & 3)).to_le_bytes()
            });
            let words = words.as_flattened().try_into().unwrap();
            assert_eq!(
                super::scan_chain(words, 0x8000_0005),
                super::portable_scan_chain(words, 0x8000_0005)
            );
        }
    }

    #[test]
    fn sees_a_difference_at_every_position() {
        for length in 0..100 {
            let name: std::vec::Vec<u8> = (0..length).collect();
            assert!(super::same_bytes(&name, &name));
            assert!(!super::same_bytes(&name, &[&name[..], b"x"].concat()));
            for position in 0..name.len() {
                let mut other = name.clone();
                other[position] ^= 0x80;
                assert!(!super::same_bytes(&name, &other));
            }
        }
    }

    #[test]
    fn finds_the_first_nul_at_every_position() {
        for length in 0..200 {
            for first_nul in 0..=length {
                let data: std::vec::Vec<u8> =
                    (0..length).map(|i| u8::from(i < first_nul)).collect();
                assert_eq!(super::find_nul(&data), memchr::memchr(0, &data));
            }
        }
    }
}
