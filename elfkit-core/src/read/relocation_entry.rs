//! One relocation, whatever its encoding.

use crate::abi::{EM_MIPS, Machine, RelocationType};
use crate::format::Format;

/// One relocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Relocation {
    /// The place to patch: an address, or in a relocatable file an offset into a section.
    pub offset: u64,
    /// How to patch it.
    pub relocation_type: RelocationType,
    /// The index of the symbol; 0 for none.
    pub symbol: u32,
    /// The addend, in the encodings that store one.
    pub addend: Option<i64>,
}

impl Relocation {
    /// Splits `r_info`, as read in the file's byte order.
    #[inline]
    #[expect(clippy::cast_possible_truncation, reason = "takes r_info apart")]
    pub(crate) fn from_info(
        format: Format,
        machine: Machine,
        offset: u64,
        info: u64,
        addend: Option<i64>,
    ) -> Self {
        let (high, low) = ((info >> 32) as u32, info as u32);
        let (symbol, relocation_type) = match format {
            // MIPS64 stores a 32-bit symbol and four single bytes, in either byte order.
            Format::Elf64Le if machine == EM_MIPS => (low, high.swap_bytes()),
            Format::Elf64Le | Format::Elf64Be => (high, low),
            Format::Elf32Le | Format::Elf32Be => (low >> 8, low & 0xff),
        };
        Self { offset, relocation_type: RelocationType(relocation_type), symbol, addend }
    }
}
