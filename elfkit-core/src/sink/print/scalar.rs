//! Scalars as text. The common ones avoid `fmt`, which would dominate a dump of large tables.

use core::fmt::Display;
use std::io::Write;
use std::string::ToString;
use std::vec::Vec;

use crate::name::{Name, is_printable_ascii};
use crate::sink::value::Value;

pub(super) fn push_display(out: &mut Vec<u8>, value: impl Display) {
    // Writing to a `Vec` cannot fail.
    let _ = write!(out, "{value}");
}

#[inline]
pub(super) fn push_decimal(out: &mut Vec<u8>, value: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

/// The eight hex digits of `value`, computed side by side in one word.
#[inline]
fn hex_digits(value: u32) -> [u8; 8] {
    const ONES: u64 = u64::MAX / 0xff;
    let mut nibbles = u64::from(value);
    nibbles = (nibbles << 16 | nibbles) & 0x0000_ffff_0000_ffff;
    nibbles = (nibbles << 8 | nibbles) & 0x00ff_00ff_00ff_00ff;
    nibbles = (nibbles << 4 | nibbles) & (ONES * 0xf);
    let is_letter = (nibbles + ONES * 6) >> 4 & ONES;
    (nibbles + ONES * u64::from(b'0') + is_letter * u64::from(b'a' - b'9' - 1)).to_be_bytes()
}

#[inline(always)]
pub(super) fn push_hex(out: &mut Vec<u8>, value: u64) {
    let skipped = (value | 1).leading_zeros() / 4;
    let aligned = value << (4 * skipped);
    let mut text = *b"0x0000000000000000";
    text[2..10].copy_from_slice(&hex_digits((aligned >> 32) as u32));
    if skipped < 8 {
        text[10..].copy_from_slice(&hex_digits(aligned as u32));
    }
    // Copying a fixed size and cutting it back avoids a call to `memcpy`.
    out.extend_from_slice(&text);
    out.truncate(out.len() - skipped as usize);
}

pub(super) fn push_hex_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    for &byte in bytes {
        out.extend_from_slice(&hex_digits(byte.into())[6..]);
    }
}

/// Appends escaped text, and returns how many of its bytes take no column of their own.
#[inline]
pub(super) fn push_text(out: &mut Vec<u8>, text: &[u8]) -> usize {
    if !is_printable_ascii(text) {
        return push_escaped(out, text);
    }
    out.extend_from_slice(text);
    0
}

#[cold]
fn push_escaped(out: &mut Vec<u8>, text: &[u8]) -> usize {
    let start = out.len();
    push_display(out, Name::new(text));
    out[start..].iter().filter(|&&byte| is_continuation(byte)).count()
}

pub(super) fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

fn push_flags(out: &mut Vec<u8>, mut bits: u64, names: &[(u64, &str)]) {
    let start = out.len();
    for &(flag, name) in names {
        if flag != 0 && bits & flag == flag {
            bits &= !flag;
            push_text(out, name.as_bytes());
            out.push(b'|');
        }
    }
    match bits {
        0 if out.len() > start => out.truncate(out.len() - 1),
        0 => out.push(b'-'),
        unnamed => push_hex(out, unnamed),
    }
}

/// Appends `value` as people read it, and returns its width in columns.
///
/// Only the values that fill large tables are handled in line, so that callers stay small.
#[inline(always)]
pub(super) fn push_value(out: &mut Vec<u8>, value: &Value<'_>) -> usize {
    let start = out.len();
    let mut unseen = 0;
    match *value {
        Value::Unsigned(value) => push_decimal(out, value),
        Value::Hex(value) | Value::Named(value, None) => push_hex(out, value),
        Value::SignedHex(value) => {
            if value < 0 {
                out.push(b'-');
            }
            push_hex(out, value.unsigned_abs());
        }
        Value::Named(_, Some(name)) => unseen = push_text(out, name.as_bytes()),
        Value::Text(text) | Value::Symbol(text) => unseen = push_text(out, text.as_bytes()),
        _ => unseen = push_rare_value(out, value),
    }
    out.len() - start - unseen
}

/// Returns what [`push_text`] does.
#[inline(never)]
fn push_rare_value(out: &mut Vec<u8>, value: &Value<'_>) -> usize {
    match *value {
        Value::Bool(value) => out.extend_from_slice(if value { b"yes" } else { b"no" }),
        Value::Signed(value) => push_decimal(out, value),
        Value::Float(value) => push_display(out, value),
        Value::Flags(bits, names) => push_flags(out, bits, names),
        Value::Display(text) => return push_text(out, text.to_string().as_bytes()),
        Value::Bytes(bytes) => push_hex_bytes(out, bytes),
        _ => out.push(b'-'),
    }
    0
}

/// The width that [`push_value`] will return, for the numbers that fill large tables.
#[inline(always)]
pub(super) fn number_width(value: &Value<'_>) -> Option<usize> {
    let hex = |value: u64| (value | 1).ilog2() as usize / 4 + "0x0".len();
    match *value {
        Value::Unsigned(value) => Some((value | 1).ilog10() as usize + 1),
        Value::Hex(value) => Some(hex(value)),
        Value::SignedHex(value) => Some(hex(value.unsigned_abs()) + usize::from(value < 0)),
        _ => None,
    }
}

#[inline]
pub(super) fn is_number(value: &Value<'_>) -> bool {
    matches!(
        value,
        Value::Unsigned(_)
            | Value::Signed(_)
            | Value::Float(_)
            | Value::Hex(_)
            | Value::SignedHex(_)
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn hex_equals_the_standard_formatter() {
        for value in (0..64)
            .flat_map(|shift| [0, 1, 9, 10, 0x0123_4567_89ab_cdef, u64::MAX].map(|v| v >> shift))
        {
            let mut text = std::vec::Vec::new();
            super::push_hex(&mut text, value);
            assert_eq!(text, std::format!("{value:#x}").as_bytes());
        }
    }
}
