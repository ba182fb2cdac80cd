//! A value read in place.

use core::iter::FusedIterator;

use elfkit_core::{Cursor, Name, Result};

use super::reader::{Reader, Token};

/// One MessagePack value, borrowed. It was checked whole, so reading it cannot fail.
///
/// The `as_` methods give `None` for a value of another type.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    /// Holds exactly this value.
    bytes: Cursor<'a>,
    structure: &'static str,
}

impl<'a> View<'a> {
    /// Checks the value at the start of `data`. Anything after it is ignored.
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        Self::read(&mut Cursor::new(data, "MessagePack document"))
    }

    /// Checks and passes the value at `cursor`, which locates any error.
    pub(crate) fn read(cursor: &mut Cursor<'a>) -> Result<Self> {
        Self::read_as(cursor, cursor.malformed("").structure())
    }

    fn read_as(cursor: &mut Cursor<'a>, structure: &'static str) -> Result<Self> {
        let mut reader = Reader(cursor.rest());
        reader.skip(0).map_err(|fault| fault.locate(*cursor))?;
        let size = cursor.rest().len().saturating_sub(reader.0.len());
        Ok(Self { bytes: cursor.take(size as u64, structure)?, structure })
    }

    /// The bytes that encode it.
    pub fn encoded(&self) -> &'a [u8] {
        self.bytes.rest()
    }

    /// An error located at this value, for a caller that expected something else.
    #[cfg(feature = "alloc")]
    pub(crate) fn malformed(&self, problem: &'static str) -> elfkit_core::Error {
        self.bytes.malformed(problem)
    }

    fn token(&self) -> Token<'a> {
        Reader(self.encoded()).token().unwrap_or(Token::Nil)
    }

    /// Whether it is nil.
    pub fn is_nil(&self) -> bool {
        matches!(self.token(), Token::Nil)
    }

    /// The boolean.
    pub fn as_bool(&self) -> Option<bool> {
        if let Token::Bool(value) = self.token() { Some(value) } else { None }
    }

    /// The integer, of any width, unless it is negative.
    pub fn as_u64(&self) -> Option<u64> {
        if let Token::Unsigned(value) = self.token() { Some(value) } else { None }
    }

    /// The integer, of any width, if it fits.
    pub fn as_i64(&self) -> Option<i64> {
        match self.token() {
            Token::Unsigned(value) => value.try_into().ok(),
            Token::Negative(value) => Some(value),
            _ => None,
        }
    }

    /// The floating-point number, of either width.
    pub fn as_f64(&self) -> Option<f64> {
        match self.token() {
            Token::Float32(value) => Some(value.into()),
            Token::Float64(value) => Some(value),
            _ => None,
        }
    }

    /// The string.
    pub fn as_text(&self) -> Option<Name<'a>> {
        if let Token::Text(text) = self.token() { Some(Name::new(text)) } else { None }
    }

    /// The binary data.
    pub fn as_bytes(&self) -> Option<&'a [u8]> {
        if let Token::Bytes(bytes) = self.token() { Some(bytes) } else { None }
    }

    /// The items of the array.
    pub fn as_array(&self) -> Option<Items<'a>> {
        if let Token::Array(count) = self.token() { self.children(count) } else { None }
    }

    /// The keys and values of the map, in stored order.
    pub fn as_map(&self) -> Option<Entries<'a>> {
        if let Token::Map(count) = self.token() { self.children(count).map(Entries) } else { None }
    }

    /// The first value under a string key, if this is a map. It passes over the entries before.
    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<Self> {
        let wanted = Some(Name::new(key.as_ref()));
        self.as_map()?.find(|(key, _)| key.as_text() == wanted).map(|(_, value)| value)
    }

    fn children(&self, left: u32) -> Option<Items<'a>> {
        let (mut reader, mut rest) = (Reader(self.encoded()), self.bytes);
        reader.token().ok()?;
        rest.bytes(self.encoded().len().saturating_sub(reader.0.len()) as u64).ok()?;
        Some(Items { rest, structure: self.structure, left })
    }
}

/// An iterator over the items of an array.
#[derive(Clone, Debug)]
pub struct Items<'a> {
    rest: Cursor<'a>,
    structure: &'static str,
    left: u32,
}

impl<'a> Iterator for Items<'a> {
    type Item = View<'a>;

    fn next(&mut self) -> Option<View<'a>> {
        self.left = self.left.checked_sub(1)?;
        View::read_as(&mut self.rest, self.structure).ok()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left as usize, Some(self.left as usize))
    }
}

impl ExactSizeIterator for Items<'_> {}
impl FusedIterator for Items<'_> {}

/// An iterator over the keys and values of a map.
#[derive(Clone, Debug)]
pub struct Entries<'a>(Items<'a>);

impl<'a> Iterator for Entries<'a> {
    type Item = (View<'a>, View<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        Some((self.0.next()?, View::read_as(&mut self.0.rest, self.0.structure).ok()?))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for Entries<'_> {}
impl FusedIterator for Entries<'_> {}
