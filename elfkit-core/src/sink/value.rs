//! Keys and scalars, with hints on how to show them.

use core::fmt;

use crate::name::Name;

/// The name of a field.
#[derive(Clone, Copy, Debug, Default)]
pub struct Key<'a> {
    name: &'a str,
    title: &'a str,
}

impl<'a> Key<'a> {
    /// A key that text and JSON show alike.
    #[inline]
    pub const fn new(name: &'a str) -> Self {
        Self::titled(name, name)
    }

    /// A key that text shows under another, usually shorter, `title`.
    #[inline]
    pub const fn titled(name: &'a str, title: &'a str) -> Self {
        Self { name, title }
    }

    /// The key for programs.
    #[inline]
    pub const fn name(&self) -> &'a str {
        self.name
    }

    /// The key for people.
    #[inline]
    pub const fn title(&self) -> &'a str {
        self.title
    }
}

impl<'a> From<&'a str> for Key<'a> {
    #[inline]
    fn from(name: &'a str) -> Self {
        Self::new(name)
    }
}

/// A scalar. Integers, `bool`, `&str`, [`Name`] and `Option`s of them convert into one.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Value<'a> {
    /// Absent or unknown.
    Null,
    /// True or false.
    Bool(bool),
    /// A count or size, shown in decimal.
    Unsigned(u64),
    /// A signed number, shown in decimal.
    Signed(i64),
    /// A floating-point number.
    Float(f64),
    /// An address, offset or hash: hexadecimal in text, a number in JSON.
    Hex(u64),
    /// A displacement: hexadecimal in text, a number in JSON.
    SignedHex(i64),
    /// A constant: its name in text if it has one, a number in JSON.
    Named(u64, Option<&'a str>),
    /// A set of bits and the names of those that are known: names in text, a number in JSON.
    Flags(u64, &'a [(u64, &'a str)]),
    /// Text from anywhere. Sinks escape it.
    Text(Name<'a>),
    /// The name of a symbol: text that a sink may demangle.
    Symbol(Name<'a>),
    /// Text that is formatted on demand.
    Display(&'a dyn fmt::Display),
    /// Binary data: a hex dump in text, a hex string in JSON.
    Bytes(&'a [u8]),
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => value.fmt(f),
            Self::Unsigned(value)
            | Self::Hex(value)
            | Self::Named(value, _)
            | Self::Flags(value, _) => value.fmt(f),
            Self::Signed(value) | Self::SignedHex(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Text(name) | Self::Symbol(name) => name.fmt(f),
            Self::Display(text) => write!(f, "\"{text}\""),
            Self::Bytes(bytes) => bytes.fmt(f),
        }
    }
}

macro_rules! value_from {
    ($variant:ident: $($type:ty),*) => {$(
        impl<'a> From<$type> for Value<'a> {
            #[inline]
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

value_from!(Bool: bool);
value_from!(Unsigned: u8, u16, u32, u64);
value_from!(Signed: i8, i16, i32, i64);
value_from!(Float: f32, f64);
value_from!(Text: &'a str, Name<'a>);

impl From<usize> for Value<'_> {
    #[inline]
    fn from(value: usize) -> Self {
        Self::Unsigned(value as u64)
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    #[inline]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
