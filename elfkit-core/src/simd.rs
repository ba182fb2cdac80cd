//! Everything that depends on the processor, each with a portable twin.

cfg_select! {
    all(target_arch = "x86_64", target_feature = "sse2") => {
        use safe_arch::{cmp_eq_mask_i8_m128i, load_unaligned_m128i, move_mask_i8_m128i, zeroed_m128i};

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
        #[inline(always)]
        pub(crate) fn prefetch(_: &[u8], _: usize) {}

        #[inline(always)]
        pub(crate) fn find_nul(data: &[u8]) -> Option<usize> {
            memchr::memchr(0, data)
        }
    }
}

#[cfg(test)]
mod tests {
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
