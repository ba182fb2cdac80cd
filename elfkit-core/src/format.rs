//! The four pairs of ELF class and byte order.

/// The word size and byte order of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// 32-bit, little-endian.
    Elf32Le,
    /// 32-bit, big-endian.
    Elf32Be,
    /// 64-bit, little-endian.
    Elf64Le,
    /// 64-bit, big-endian.
    Elf64Be,
}

impl Format {
    /// Whether addresses take 64 bits.
    #[inline]
    pub const fn is_64(self) -> bool {
        matches!(self, Self::Elf64Le | Self::Elf64Be)
    }

    /// Whether the most significant byte comes first.
    #[inline]
    pub const fn is_big_endian(self) -> bool {
        matches!(self, Self::Elf32Be | Self::Elf64Be)
    }

    /// The size of an address in bytes: 4 or 8.
    #[inline]
    pub const fn word_size(self) -> u8 {
        if self.is_64() { 8 } else { 4 }
    }

    /// Wraps `value` at the word size.
    #[inline]
    pub(crate) const fn wrap(self, value: u64) -> u64 {
        if self.is_64() { value } else { value & 0xffff_ffff }
    }

    /// Reads the low word of `value` as a signed number.
    #[inline]
    pub(crate) const fn signed(self, value: u64) -> i64 {
        if self.is_64() { value.cast_signed() } else { (value << 32).cast_signed() >> 32 }
    }

    #[inline]
    pub(crate) const fn endian(self) -> scroll::Endian {
        if self.is_big_endian() { scroll::BE } else { scroll::LE }
    }
}

/// Compiles `$body` once for each format, with `$name` a constant in it.
///
/// Record readers are always inlined, so their own tests of the format fold away.
macro_rules! for_format {
    ($format:expr, |$name:ident| $body:expr) => {
        $crate::format::for_format!(@arms $format, $name, $body, Elf64Le Elf64Be Elf32Le Elf32Be)
    };
    (@arms $format:expr, $name:ident, $body:expr, $($variant:ident)*) => {
        match $format {
            $($crate::format::Format::$variant => {
                let $name = $crate::format::Format::$variant;
                $body
            })*
        }
    };
}
pub(crate) use for_format;
