//! Fixed-size fields of the info chunks and tables.

use alloc::vec::Vec;

use elfkit_core::{Cursor, Error, ErrorKind, Name, Result};

/// Reads a text field of `size` bytes, which ends at its first NUL if it has one.
pub(super) fn read_text<'a>(cursor: &mut Cursor<'a>, size: u64) -> Result<Name<'a>> {
    Ok(Name::new(cursor.bytes(size)?.split(|&byte| byte == 0).next().unwrap_or_default()))
}

pub(super) fn read_hash(cursor: &mut Cursor<'_>) -> Result<[u64; 2]> {
    Ok([cursor.u64()?, cursor.u64()?])
}

/// Appends `bytes` and then zeros, `size` bytes in all.
pub(super) fn put_padded(
    out: &mut Vec<u8>,
    bytes: &[u8],
    size: usize,
    field: &'static str,
) -> Result<()> {
    if bytes.len() > size {
        let error = Error::new(ErrorKind::InvalidRequest, field, "too long for its field");
        return Err(error.with_detail(format_args!("{} bytes, limit {size}", bytes.len())));
    }
    let end = out.len().saturating_add(size);
    out.extend_from_slice(bytes);
    out.resize(end, 0);
    Ok(())
}

pub(super) fn put_text(
    out: &mut Vec<u8>,
    text: Name<'_>,
    size: usize,
    field: &'static str,
) -> Result<()> {
    let written = if text.as_bytes().contains(&0) {
        Err(Error::new(ErrorKind::InvalidRequest, field, "holds a NUL"))
    } else {
        put_padded(out, text.as_bytes(), size, field)
    };
    written.map_err(|error| error.with_detail(format_args!("{text:?}")))
}
