//! The one error type of every elfkit crate.

#[cfg(feature = "alloc")]
use alloc::{boxed::Box, string::String, string::ToString};
use core::fmt;

/// The result of anything in elfkit that can fail.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// The kind of an [`Error`], for programs that react to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is not of the expected format at all.
    WrongFormat,
    /// A structure reaches past the end of what holds it.
    Truncated,
    /// A structure breaks the rules of its format.
    Malformed,
    /// The input is valid, but this build of elfkit cannot handle it.
    Unsupported,
    /// The input is past one of the documented limits.
    LimitExceeded,
    /// The caller named something that does not exist.
    NotFound,
    /// The caller asked for something inconsistent or unsafe.
    InvalidRequest,
    /// The output could not be written.
    Io,
}

/// What is wrong, and where.
///
/// The kind and the location are stable API. The wording is not.
///
/// ```
/// use elfkit_core::Error;
///
/// let error = Error::malformed("tag table", "unknown version").with_value(9).at(0x40);
/// assert_eq!(error.to_string(), "tag table at offset 0x40: unknown version (9)");
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    structure: &'static str,
    problem: &'static str,
    offset: Option<u64>,
    value: Option<u64>,
    section: Option<u32>,
    #[cfg(feature = "alloc")]
    #[expect(clippy::box_collection, reason = "one word keeps every Result small")]
    detail: Option<Box<String>>,
}

impl Error {
    /// An error in `structure`, a noun such as "symbol table", because of `problem`.
    #[inline]
    pub const fn new(kind: ErrorKind, structure: &'static str, problem: &'static str) -> Self {
        Self {
            kind,
            structure,
            problem,
            offset: None,
            value: None,
            section: None,
            #[cfg(feature = "alloc")]
            detail: None,
        }
    }

    /// `structure` reaches past the end of what holds it.
    #[inline]
    pub const fn truncated(structure: &'static str) -> Self {
        Self::new(ErrorKind::Truncated, structure, "truncated")
    }

    /// `structure` breaks a rule of its format.
    #[inline]
    pub const fn malformed(structure: &'static str, problem: &'static str) -> Self {
        Self::new(ErrorKind::Malformed, structure, problem)
    }

    /// Sets the byte offset in the input.
    #[inline]
    #[must_use]
    pub fn at(mut self, offset: u64) -> Self {
        self.offset = Some(offset);
        self
    }

    /// Sets the offending value.
    #[inline]
    #[must_use]
    pub fn with_value(mut self, value: u64) -> Self {
        self.value = Some(value);
        self
    }

    /// Sets the index of the section that holds the structure.
    #[inline]
    #[must_use]
    pub fn in_section(mut self, index: u32) -> Self {
        self.section = Some(index);
        self
    }

    /// Appends text that is known only at run time, such as a symbol's name or a line number.
    #[cfg(feature = "alloc")]
    #[must_use]
    pub fn with_detail(mut self, detail: impl fmt::Display) -> Self {
        self.detail = Some(Box::new(match &self.detail {
            Some(earlier) => alloc::format!("{earlier}, {detail}"),
            None => detail.to_string(),
        }));
        self
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The name of the structure at fault.
    pub fn structure(&self) -> &'static str {
        self.structure
    }

    /// The byte offset in the input, where known.
    pub fn offset(&self) -> Option<u64> {
        self.offset
    }

    /// The offending value, where known.
    pub fn value(&self) -> Option<u64> {
        self.value
    }

    /// The index of the section at fault, where known.
    pub fn section(&self) -> Option<u32> {
        self.section
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.structure)?;
        if let Some(section) = self.section {
            write!(f, " in section {section}")?;
        }
        if let Some(offset) = self.offset {
            write!(f, " at offset {offset:#x}")?;
        }
        write!(f, ": {}", self.problem)?;
        match self.value {
            Some(value @ ..0x10000) => write!(f, " ({value})")?,
            Some(value) => write!(f, " ({value:#x})")?,
            None => {}
        }
        #[cfg(feature = "alloc")]
        if let Some(detail) = &self.detail {
            // Details quote names from files, so they are escaped like names.
            write!(f, ": {}", crate::name::Name::new(detail.as_bytes()))?;
        }
        Ok(())
    }
}

/// The kind and the message, since this is what `unwrap` and a failing `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind)
    }
}

impl core::error::Error for Error {}

#[cfg(feature = "std")]
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(ErrorKind::Io, "input or output", "failed").with_detail(error)
    }
}
