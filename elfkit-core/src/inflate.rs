//! Bounded zlib and zstd decompression.

use alloc::vec::Vec;

use crate::abi::CompressionType;
use crate::cursor::Cursor;
use crate::error::{ErrorKind, Result};
use crate::limits::Limits;

impl Cursor<'_> {
    /// Reads one zlib stream, or zstd frames, that must expand to exactly `size` bytes.
    ///
    /// A `size` past `limits` is refused before any work. Memory grows as data arrives, never
    /// from `size` alone. A method whose feature (`zlib`, `zstd`) is off is
    /// [`Unsupported`](ErrorKind::Unsupported).
    pub fn inflate(
        &mut self,
        method: CompressionType,
        size: u64,
        limits: Limits,
    ) -> Result<Vec<u8>> {
        let allowed = usize::try_from(size).ok().filter(|_| size <= limits.max_inflated_size());
        let Some(size) = allowed else {
            let error = self.error(ErrorKind::LimitExceeded, "the inflated size is past the limit");
            let limit = limits.max_inflated_size();
            return Err(error.with_detail(format_args!("{size} bytes, limit {limit}")));
        };
        let Some(decode) = decoder(method) else {
            let error = self.error(ErrorKind::Unsupported, "unsupported compression method");
            return Err(error.with_value(method.0.into()));
        };
        let mut output = Vec::new();
        let consumed = decode(self, size, &mut output)?;
        if output.len() != size {
            let error = self.malformed("the data does not expand to its stated size");
            return Err(error.with_value(size as u64));
        }
        self.bytes(consumed as u64)?;
        Ok(output)
    }
}

/// Fills the output until the stream ends or exceeds the size, and returns the bytes consumed.
type Decoder = fn(&Cursor<'_>, usize, &mut Vec<u8>) -> Result<usize>;

fn decoder(method: CompressionType) -> Option<Decoder> {
    match method {
        #[cfg(feature = "zlib")]
        crate::abi::ELFCOMPRESS_ZLIB => Some(zlib),
        #[cfg(feature = "zstd")]
        crate::abi::ELFCOMPRESS_ZSTD => Some(zstd),
        _ => None,
    }
}

/// Lengthens `output` to `length`, doubling its capacity but not beyond the `size` to come.
#[cfg(any(feature = "zlib", feature = "zstd"))]
fn grow(input: &Cursor<'_>, output: &mut Vec<u8>, length: usize, size: usize) -> Result<()> {
    if length > output.capacity() {
        let capacity = output.capacity().saturating_mul(2).min(size).max(length);
        output
            .try_reserve_exact(capacity.saturating_sub(output.len()))
            .map_err(|_| input.error(ErrorKind::LimitExceeded, "out of memory while inflating"))?;
    }
    output.resize(length, 0);
    Ok(())
}

#[cfg(feature = "zlib")]
fn zlib(input: &Cursor<'_>, size: usize, output: &mut Vec<u8>) -> Result<usize> {
    use miniz_oxide::inflate::TINFLStatus;
    use miniz_oxide::inflate::core::{DecompressorOxide, decompress, inflate_flags};

    const FLAGS: u32 = inflate_flags::TINFL_FLAG_PARSE_ZLIB_HEADER
        | inflate_flags::TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
    const STEP: usize = 1 << 18;
    let mut state = alloc::boxed::Box::<DecompressorOxide>::default();
    let (mut consumed, mut written) = (0_usize, 0_usize);
    // One spare byte tells a stream that ends at `size` from one that goes on.
    let room = size.saturating_add(1);
    loop {
        grow(input, output, written.saturating_add(STEP).min(room), room)?;
        let rest = input.rest().get(consumed..).unwrap_or_default();
        let (status, read, wrote) = decompress(&mut state, rest, output, written, FLAGS);
        consumed = consumed.saturating_add(read);
        written = written.saturating_add(wrote);
        match status {
            TINFLStatus::HasMoreOutput if written < room => {}
            TINFLStatus::Done | TINFLStatus::HasMoreOutput => break,
            _ => return Err(input.malformed("the zlib stream is damaged or cut short")),
        }
    }
    output.truncate(written);
    Ok(consumed)
}

#[cfg(feature = "zstd")]
fn zstd(input: &Cursor<'_>, size: usize, output: &mut Vec<u8>) -> Result<usize> {
    use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
    use ruzstd::io::Read;

    const DAMAGED: &str = "the zstd stream is damaged or cut short";
    let mut rest = input.rest();
    // lld compresses a large section in parallel, as several frames.
    loop {
        let mut frame = FrameDecoder::new();
        frame.set_max_window_size(frame.max_window_size().max(size as u64));
        frame.init(&mut rest).map_err(|error| input.malformed(DAMAGED).with_detail(error))?;
        while !frame.is_finished() {
            frame
                .decode_blocks(&mut rest, BlockDecodingStrategy::UptoBlocks(1))
                .map_err(|error| input.malformed(DAMAGED).with_detail(error))?;
            let start = output.len();
            grow(input, output, start.saturating_add(frame.can_collect()), size)?;
            let fresh = output.get_mut(start..).unwrap_or_default();
            frame.read_exact(fresh).map_err(|_| input.malformed(DAMAGED))?;
            if output.len() > size {
                return Ok(0);
            }
        }
        if output.len() == size || rest.is_empty() {
            return Ok(input.rest().len().saturating_sub(rest.len()));
        }
    }
}
