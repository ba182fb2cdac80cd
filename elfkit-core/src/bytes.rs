//! Checked slicing by file values, which are `u64` on every host.

/// The `size` bytes at `offset`, if `data` holds them all.
#[inline]
pub(crate) fn range(data: &[u8], offset: u64, size: u64) -> Option<&[u8]> {
    tail(data, offset)?.get(..usize::try_from(size).ok()?)
}

/// Everything from `offset` on.
#[inline]
pub(crate) fn tail(data: &[u8], offset: u64) -> Option<&[u8]> {
    data.get(usize::try_from(offset).ok()?..)
}

/// The first `size` bytes, or all if there are fewer.
#[inline]
pub(crate) fn at_most(data: &[u8], size: u64) -> &[u8] {
    range(data, 0, size).unwrap_or(data)
}
