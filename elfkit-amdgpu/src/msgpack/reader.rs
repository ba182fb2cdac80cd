//! The tokens of MessagePack.

use elfkit_core::{Cursor, Error, ErrorKind, Result};

/// The deepest nesting of maps and arrays that is read.
pub const MAX_DEPTH: usize = 64;

/// A scalar, or the head of a container.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "alloc"), expect(dead_code, reason = "only a Document holds every type"))]
pub(crate) enum Token<'a> {
    Nil,
    Bool(bool),
    Unsigned(u64),
    Negative(i64),
    Float32(f32),
    Float64(f64),
    Text(&'a [u8]),
    Bytes(&'a [u8]),
    Extension(i8, &'a [u8]),
    Array(u32),
    Map(u32),
}

/// Why reading stopped. Small, so that the hot paths do not carry an [`Error`] around.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fault {
    kind: ErrorKind,
    problem: &'static &'static str,
    /// The number of bytes from the faulty value to the end of the input.
    left: usize,
}

impl Fault {
    /// The error, given the cursor at which reading began.
    #[cold]
    pub(crate) fn locate(self, mut start: Cursor<'_>) -> Error {
        let before = start.rest().len().saturating_sub(self.left);
        start.bytes(before as u64).err().unwrap_or_else(|| start.error(self.kind, self.problem))
    }
}

/// The bytes not yet read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reader<'a>(pub(crate) &'a [u8]);

impl<'a> Reader<'a> {
    #[inline]
    pub(crate) fn fault(self, kind: ErrorKind, problem: &'static &'static str) -> Fault {
        Fault { kind, problem, left: self.0.len() }
    }

    #[inline(always)]
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (taken, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*taken)
    }

    /// A big-endian number of 1, 2, 4 or 8 bytes, for a `width` of 0 to 3.
    #[inline(always)]
    fn number(&mut self, width: u8) -> Option<u64> {
        Some(match width & 3 {
            0 => u8::from_be_bytes(self.array()?).into(),
            1 => u16::from_be_bytes(self.array()?).into(),
            2 => u32::from_be_bytes(self.array()?).into(),
            _ => u64::from_be_bytes(self.array()?),
        })
    }

    #[inline(always)]
    fn bytes(&mut self, size: u64) -> Option<&'a [u8]> {
        self.0.split_off(..usize::try_from(size).ok()?)
    }

    #[inline(always)]
    fn sized_bytes(&mut self, width: u8) -> Option<&'a [u8]> {
        self.number(width).and_then(|size| self.bytes(size))
    }

    fn extension(&mut self, size: u64) -> Option<Token<'a>> {
        Some(Token::Extension(i8::from_be_bytes(self.array()?), self.bytes(size)?))
    }

    #[inline(always)]
    fn try_token(&mut self) -> Option<Token<'a>> {
        let signed =
            |value: i64| u64::try_from(value).map_or(Token::Negative(value), Token::Unsigned);
        let [marker] = self.array()?;
        Some(match marker {
            0x00..=0x7f => Token::Unsigned(marker.into()),
            0x80..=0x8f => Token::Map((marker & 0x0f).into()),
            0x90..=0x9f => Token::Array((marker & 0x0f).into()),
            0xa0..=0xbf => Token::Text(self.bytes((marker & 0x1f).into())?),
            0xc0 => Token::Nil,
            0xc1 => return None,
            0xc2 | 0xc3 => Token::Bool(marker == 0xc3),
            0xc4..=0xc6 => Token::Bytes(self.sized_bytes(marker)?),
            0xc7..=0xc9 => {
                let size = self.number(marker.wrapping_sub(0xc7))?;
                self.extension(size)?
            }
            0xca => Token::Float32(f32::from_be_bytes(self.array()?)),
            0xcb => Token::Float64(f64::from_be_bytes(self.array()?)),
            0xcc..=0xcf => Token::Unsigned(self.number(marker)?),
            0xd0 => signed(i8::from_be_bytes(self.array()?).into()),
            0xd1 => signed(i16::from_be_bytes(self.array()?).into()),
            0xd2 => signed(i32::from_be_bytes(self.array()?).into()),
            0xd3 => signed(i64::from_be_bytes(self.array()?)),
            0xd4..=0xd8 => self.extension(1 << marker.wrapping_sub(0xd4))?,
            0xd9..=0xdb => Token::Text(self.sized_bytes(marker.wrapping_sub(0xd9))?),
            0xdc => Token::Array(u16::from_be_bytes(self.array()?).into()),
            0xdd => Token::Array(u32::from_be_bytes(self.array()?)),
            0xde => Token::Map(u16::from_be_bytes(self.array()?).into()),
            0xdf => Token::Map(u32::from_be_bytes(self.array()?)),
            0xe0..=0xff => Token::Negative(marker.cast_signed().into()),
        })
    }

    pub(crate) fn token(&mut self) -> Result<Token<'a>, Fault> {
        let start = *self;
        self.try_token().ok_or_else(|| match start.0 {
            [0xc1, ..] => start.fault(ErrorKind::Malformed, &"0xc1 starts no MessagePack value"),
            _ => start.fault(ErrorKind::Truncated, &"truncated inside a MessagePack value"),
        })
    }

    /// Checks and passes one value that lies inside `depth` containers.
    pub(crate) fn skip(&mut self, depth: usize) -> Result<(), Fault> {
        let start = *self;
        let children = match self.token()? {
            Token::Array(count) => u64::from(count),
            Token::Map(count) => u64::from(count) << 1,
            _ => return Ok(()),
        };
        if depth >= MAX_DEPTH {
            let problem = &"maps and arrays are nested more than 64 deep";
            return Err(start.fault(ErrorKind::LimitExceeded, problem));
        }
        if children > self.0.len() as u64 {
            return Err(start.fault(ErrorKind::Truncated, &"a count exceeds the bytes left"));
        }
        (0..children).try_for_each(|_| self.skip(depth.saturating_add(1)))
    }
}
