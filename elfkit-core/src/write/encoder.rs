//! Sequential writing of variable-size records.

use alloc::vec::Vec;

use super::refusal::{refused, too_large};
use crate::abi::NoteType;
use crate::error::Result;
use crate::format::Format;

/// Appends values in a file's byte order: the writing twin of [`Cursor`](crate::Cursor).
///
/// ```
/// use elfkit_core::{Format, write::Encoder};
///
/// let mut out = Encoder::new(Format::Elf32Be);
/// out.word(7)?;
/// out.uleb128(300);
/// assert_eq!(out.into_bytes(), [0, 0, 0, 7, 0xac, 2]);
/// # Ok::<(), elfkit_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Encoder {
    data: Vec<u8>,
    format: Format,
}

macro_rules! write_integers {
    ($($type:ident)*) => {$(
        #[doc = concat!("Appends one `", stringify!($type), "`.")]
        #[inline]
        pub fn $type(&mut self, value: $type) {
            let big = self.format.is_big_endian();
            self.bytes(&if big { value.to_be_bytes() } else { value.to_le_bytes() });
        }
    )*};
}

impl Encoder {
    /// An empty encoder with this byte order and word size.
    pub fn new(format: Format) -> Self {
        Self { data: Vec::new(), format }
    }

    /// The byte order and word size.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The number of bytes written so far.
    pub fn position(&self) -> u64 {
        self.data.len() as u64
    }

    /// All that was written.
    pub fn into_bytes(self) -> Vec<u8> {
        self.data
    }

    /// Appends bytes as they are.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.data.extend_from_slice(bytes);
    }

    /// Appends zeros up to a position that is a multiple of `alignment`.
    pub fn align(&mut self, alignment: u16) {
        self.data.resize(self.data.len().next_multiple_of(alignment.max(1).into()), 0);
    }

    write_integers!(u8 u16 u32 u64 i32 i64);

    /// Appends an address-sized number, which must fit.
    pub fn word(&mut self, value: u64) -> Result<()> {
        match self.format.is_64() {
            true => self.u64(value),
            false => self.u32(u32::try_from(value).map_err(|_| too_large("word", value))?),
        }
        Ok(())
    }

    /// Appends an unsigned LEB128 number in its shortest form.
    pub fn uleb128(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.u8((value & 0x7f) as u8 | 0x80);
            value >>= 7;
        }
        self.u8((value & 0x7f) as u8);
    }

    /// Appends a signed LEB128 number in its shortest form.
    pub fn sleb128(&mut self, mut value: i64) {
        while !(-0x40..0x40).contains(&value) {
            self.u8(value.to_le_bytes()[0] | 0x80);
            value >>= 7;
        }
        self.u8(value.to_le_bytes()[0] & 0x7f);
    }

    /// Appends a string, which must hold no NUL, and a terminating NUL.
    pub fn string(&mut self, text: impl AsRef<[u8]>) -> Result<()> {
        if text.as_ref().contains(&0) {
            return Err(refused("string", "holds a NUL"));
        }
        self.bytes(text.as_ref());
        self.u8(0);
        Ok(())
    }

    /// Appends a note, padded to four bytes, for a section of type `SHT_NOTE`.
    pub fn note(
        &mut self,
        owner: impl AsRef<[u8]>,
        note_type: NoteType,
        descriptor: &[u8],
    ) -> Result<()> {
        let owner = owner.as_ref();
        if owner.contains(&0) {
            return Err(refused("note", "the owner holds a NUL"));
        }
        let size = |size| u32::try_from(size).map_err(|_| refused("note", "exceeds 4 GiB"));
        for word in [size(owner.len().saturating_add(1))?, size(descriptor.len())?, note_type.0] {
            self.u32(word);
        }
        self.string(owner)?;
        self.align(4);
        self.bytes(descriptor);
        self.align(4);
        Ok(())
    }
}
