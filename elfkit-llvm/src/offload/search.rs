//! Telling a container from other data that holds its magic.
//!
//! Programs that read containers have the magic and a version among their constants and in their
//! instructions, so the fields after those must fit as well.

use elfkit_core::{Cursor, Result};

use super::binary::OffloadBinary;
use super::bundle::Bundle;
use super::entry_id::MAX_LABEL_SIZE;

pub(super) const COMPRESSED_MAGIC: [u8; 4] = *b"CCOB";

/// Whether `data` starts with a container's header. This takes constant time.
#[inline]
pub(super) fn is_likely_header(data: &[u8]) -> bool {
    let fits = |fields, test: fn(Cursor<'_>) -> Result<bool>| {
        test(Cursor::new(fields, "offload container")).unwrap_or(false)
    };
    match data.split_first_chunk() {
        Some((&COMPRESSED_MAGIC, fields)) => fits(fields, has_stream),
        Some((&OffloadBinary::MAGIC, fields)) => fits(fields, has_entry_table),
        _ => data.strip_prefix(&Bundle::MAGIC).is_some_and(|fields| fits(fields, has_first_entry)),
    }
}

fn has_stream(mut fields: Cursor<'_>) -> Result<bool> {
    let (version, method) = (fields.u16()?, fields.u16()?);
    // The sizes and the hash.
    fields.bytes(match version {
        1 => 12,
        2 => 16,
        3 => 24,
        _ => return Ok(false),
    })?;
    Ok(matches!((method, fields.rest()), (0, [0x78, ..]) | (1, [0x28, 0xb5, 0x2f, 0xfd, ..])))
}

fn has_entry_table(mut fields: Cursor<'_>) -> Result<bool> {
    let room = (fields.rest().len() as u64).saturating_add(OffloadBinary::MAGIC.len() as u64);
    let (version, size, table) = (fields.u32()?, fields.u64()?, fields.u64()?);
    Ok(matches!(version, 1..=15) && size <= room && (32..size).contains(&table))
}

fn has_first_entry(mut fields: Cursor<'_>) -> Result<bool> {
    let (count, _offset, _size) = (fields.u64()?, fields.u64()?, fields.u64()?);
    Ok(matches!(count, 1..=0xffff) && (1..=MAX_LABEL_SIZE as u64).contains(&fields.u64()?))
}
