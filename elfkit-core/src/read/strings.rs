//! String tables.

use core::fmt;

use crate::error::{Error, Result};
use crate::name::Name;
use crate::simd;

/// NUL-terminated names, found by offset. A bad name fails alone.
#[derive(Clone, Copy, Default)]
pub struct StringTable<'a> {
    pub(crate) data: &'a [u8],
}

impl<'a> StringTable<'a> {
    /// Wraps the bytes of a string table.
    #[inline]
    pub fn new(data: &'a [u8]) -> Self {
        Self { data }
    }

    /// Drops what follows the last NUL, so that no name that starts there searches it again.
    pub(crate) fn without_unterminated_tail(self) -> Self {
        let last_nul = self.data.iter().rposition(|&byte| byte == 0);
        Self::new(last_nul.and_then(|last| self.data.get(..=last)).unwrap_or_default())
    }

    /// The name at `offset`.
    #[inline(always)]
    pub fn get(&self, offset: u64) -> Result<Name<'a>> {
        self.find(offset).ok_or_else(|| {
            Error::malformed("string table", "no name at this string offset").with_value(offset)
        })
    }

    #[inline(always)]
    pub(crate) fn find(&self, offset: u64) -> Option<Name<'a>> {
        let tail = crate::bytes::tail(self.data, offset)?;
        Some(Name::new(tail.get(..simd::find_nul(tail)?)?))
    }

    /// The `length` bytes at `offset`, if a NUL follows them.
    ///
    /// Comparing this to a name without NULs needs no search for the end of the stored name.
    #[inline(always)]
    pub(crate) fn with_length(&self, offset: u32, length: usize) -> Option<&'a [u8]> {
        let (name, after) = self.data.get(offset as usize..)?.split_at_checked(length)?;
        (after.first() == Some(&0)).then_some(name)
    }

    /// Whether the name at `offset` is `name`, in time bounded by the length of `name`.
    #[inline]
    pub(crate) fn holds(&self, offset: u32, name: &[u8]) -> bool {
        self.with_length(offset, name.len()) == Some(name) && !name.contains(&0)
    }
}

impl fmt::Debug for StringTable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StringTable").field("size", &self.data.len()).finish()
    }
}
