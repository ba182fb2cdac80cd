//! Compressed bundles (`CCOB`), versions 1 to 3.

use alloc::vec::Vec;
use core::fmt;

use elfkit_core::abi::{CompressionType, ELFCOMPRESS_ZLIB, ELFCOMPRESS_ZSTD};
use elfkit_core::{Cursor, ErrorKind, Limits, Result};

use super::bundle::Bundle;

const WHAT: &str = "compressed bundle";

/// The contents of a compressed bundle. The hash in its header is not checked.
#[derive(Clone)]
pub struct InflatedBundle {
    data: Vec<u8>,
    method: CompressionType,
    version: u16,
    offset: u64,
}

impl InflatedBundle {
    /// Inflates the compressed bundle at `input`, whose magic the caller has seen, and moves on.
    pub(super) fn read(input: &mut Cursor<'_>, limits: Limits) -> Result<Self> {
        let start = input.named(WHAT);
        let unsupported = |problem, value: u16| {
            start.error(ErrorKind::Unsupported, problem).with_value(value.into())
        };
        let mut header = { start }.take(start.rest().len() as u64, WHAT)?;
        let (_magic, version, method) = (header.u32()?, header.u16()?, header.u16()?);
        let (total_size, size) = match version {
            1 => (None, header.u32()?.into()),
            2 => (Some(header.u32()?.into()), header.u32()?.into()),
            3 => (Some(header.u64()?), header.u64()?),
            _ => return Err(unsupported("unknown version", version)),
        };
        let method = match method {
            0 => ELFCOMPRESS_ZLIB,
            1 => ELFCOMPRESS_ZSTD,
            _ => return Err(unsupported("unknown compression method", method)),
        };
        let _hash = header.u64()?;

        let mut stream = header;
        if let Some(total_size) = total_size {
            let stream_size = total_size.checked_sub(header.position()).ok_or_else(|| {
                start.malformed("its size is less than its header's").with_value(total_size)
            })?;
            stream = header.take(stream_size, WHAT)?;
        }
        let data = stream.inflate(method, size, limits)?;
        // Version 1 ends where the decoder stops.
        input.bytes(total_size.unwrap_or(stream.position()))?;
        Ok(Self { data, method, version, offset: start.offset() })
    }

    /// The bundle that it expands to. Offsets in an error count from the start of the inflated data.
    pub fn bundle(&self) -> Result<Bundle<'_>> {
        Bundle::parse(&self.data).map_err(|error| {
            error.with_detail(format_args!("inside the {WHAT} at offset {:#x}", self.offset))
        })
    }

    /// The inflated bytes.
    pub fn data(&self) -> &[u8] {
        &self.data
    }

    /// The inflated bytes, to keep.
    pub fn into_data(self) -> Vec<u8> {
        self.data
    }

    /// `ELFCOMPRESS_ZLIB` or `ELFCOMPRESS_ZSTD`.
    pub fn method(&self) -> CompressionType {
        self.method
    }

    /// The version of its header, 1 to 3.
    pub fn version(&self) -> u16 {
        self.version
    }
}

impl fmt::Debug for InflatedBundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InflatedBundle")
            .field("method", &self.method)
            .field("version", &self.version)
            .field("size", &self.data.len())
            .finish()
    }
}
