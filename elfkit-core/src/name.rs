//! Names as files store them: bytes.

use core::fmt::{self, Write};

/// The name of a symbol, section or anything else, borrowed from a file.
///
/// Names need not be UTF-8. `Display` escapes control characters and invalid bytes, so the
/// result is safe to print on a terminal.
///
/// ```
/// use elfkit_core::Name;
///
/// assert_eq!(Name::new(b".text"), ".text");
/// assert_eq!(Name::new(b"caf\xe9\n").to_string(), r"caf\xe9\x0a");
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name<'a>(&'a [u8]);

impl<'a> Name<'a> {
    /// Wraps the bytes of a name, without a terminating NUL.
    #[inline]
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The bytes as stored.
    #[inline]
    pub const fn as_bytes(&self) -> &'a [u8] {
        self.0
    }

    /// The name as text, if it is UTF-8.
    #[inline]
    pub fn to_str(&self) -> Option<&'a str> {
        str::from_utf8(self.0).ok()
    }

    /// Whether the name has no bytes.
    #[inline]
    pub const fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn write_escaped(&self, out: &mut impl Write) -> fmt::Result {
        for chunk in self.0.utf8_chunks() {
            for character in chunk.valid().chars() {
                match character {
                    '\0'..='\x1f' | '\x7f' => write!(out, "\\x{:02x}", u32::from(character))?,
                    _ if steers_terminal(character) => {
                        write!(out, "{}", character.escape_unicode())?
                    }
                    _ => out.write_char(character)?,
                }
            }
            for byte in chunk.invalid() {
                write!(out, "\\x{byte:02x}")?;
            }
        }
        Ok(())
    }
}

/// Control characters, line separators and the marks that reorder text.
pub(crate) fn steers_terminal(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Whether `bytes` can be printed as they are.
#[inline]
pub(crate) fn is_printable_ascii(bytes: &[u8]) -> bool {
    /// The top bit of some byte is set if one of the eight is below a space or above a tilde.
    #[inline(always)]
    fn marks(word: u64) -> u64 {
        const ONES: u64 = u64::MAX / 0xff;
        (word.wrapping_sub(ONES * 0x20) | word.wrapping_add(ONES) | word) & ONES << 7
    }
    let half = |bytes: &[u8; 4]| u64::from(u32::from_le_bytes(*bytes));
    if let Some(last) = bytes.last_chunk() {
        let words = bytes.as_chunks().0.iter().map(|word| marks(u64::from_le_bytes(*word)));
        words.fold(marks(u64::from_le_bytes(*last)), |all, word| all | word) == 0
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        marks(half(first) << 32 | half(last)) == 0
    } else {
        bytes.iter().all(|byte| matches!(byte, b' '..=b'~'))
    }
}

struct CharacterCount(usize);

impl Write for CharacterCount {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 = self.0.saturating_add(text.chars().count());
        Ok(())
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(text) = self.to_str().filter(|_| is_printable_ascii(self.0)) {
            return f.pad(text);
        }
        let mut shown = CharacterCount(0);
        self.write_escaped(&mut shown)?;
        self.write_escaped(f)?;
        let padding = f.width().unwrap_or(0).saturating_sub(shown.0);
        write!(f, "{:padding$}", "")
    }
}

impl fmt::Debug for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{self}\"")
    }
}

impl AsRef<[u8]> for Name<'_> {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self.0
    }
}

impl<'a> From<&'a str> for Name<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Self(text.as_bytes())
    }
}

impl PartialEq<str> for Name<'_> {
    #[inline]
    fn eq(&self, other: &str) -> bool {
        self.0 == other.as_bytes()
    }
}

impl PartialEq<&str> for Name<'_> {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        self.0 == other.as_bytes()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_control_character_is_seen_at_every_position() {
        for length in 0..50 {
            let text = std::vec![b'a'; length];
            assert!(super::is_printable_ascii(&text));
            for position in 0..length {
                let mut text = text.clone();
                for byte in 0..=u8::MAX {
                    text[position] = byte;
                    assert_eq!(super::is_printable_ascii(&text), matches!(byte, b' '..=b'~'));
                }
            }
        }
    }
}
