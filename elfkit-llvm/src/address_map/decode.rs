//! Reading the records.

use alloc::vec::Vec;
use core::iter::FusedIterator;

use elfkit_core::plugin::Decode;
use elfkit_core::read::Section;
use elfkit_core::{Cursor, Elf, ErrorKind, Result};

use super::function::{
    Block, BlockRange, CALL_SITES, ENTRY_COUNT, FREQUENCIES, FunctionMap, HASHES, NO_BLOCKS,
    POST_LINK, PROBABILITIES, SEVERAL_RANGES, Successor,
};
use crate::abi::{SHT_LLVM_BB_ADDR_MAP, SHT_LLVM_BB_ADDR_MAP_V0};
use crate::code_records::{CodeAddress, CodeRecords, RecordReader};

pub(super) fn is_address_map(section: &Section<'_>) -> bool {
    matches!(section.section_type(), SHT_LLVM_BB_ADDR_MAP | SHT_LLVM_BB_ADDR_MAP_V0)
}

/// All address-map sections of a file. Functions are decoded one at a time.
#[derive(Clone, Debug)]
pub struct AddressMap<'a>(CodeRecords<'a>);

impl<'a> AddressMap<'a> {
    /// The functions, in section order.
    pub fn iter(&self) -> FunctionMaps<'_, 'a> {
        FunctionMaps(self.0.reader())
    }
}

impl<'r, 'a> IntoIterator for &'r AddressMap<'a> {
    type Item = Result<FunctionMap<'a>>;
    type IntoIter = FunctionMaps<'r, 'a>;

    fn into_iter(self) -> FunctionMaps<'r, 'a> {
        self.iter()
    }
}

impl<'a> Decode<'a> for AddressMap<'a> {
    fn decode(elf: &Elf<'a>) -> Result<Option<Self>> {
        Ok(CodeRecords::find(elf, "basic-block address map", is_address_map)?.map(Self))
    }
}

/// An iterator over an [`AddressMap`]. It stops after an error.
#[derive(Clone, Debug)]
pub struct FunctionMaps<'r, 'a>(RecordReader<'r, 'a>);

impl<'a> Iterator for FunctionMaps<'_, 'a> {
    type Item = Result<FunctionMap<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next(read_function)
    }
}

impl FusedIterator for FunctionMaps<'_, '_> {}

/// What a record's first bytes say about the rest.
#[derive(Clone, Copy, Default)]
struct Layout {
    version: u8,
    features: u64,
}

impl Layout {
    fn read(cursor: &mut Cursor<'_>) -> Result<Self> {
        let start = *cursor;
        let version = cursor.u8()?;
        let known: u64 = match version {
            0 | 1 => 0,
            2 => 0x1f,
            3 => 0x3f,
            4 => 0x7f,
            5 => 0xff,
            _ => {
                let error = start.error(ErrorKind::Unsupported, "unknown version");
                return Err(error.with_value(version.into()));
            }
        };
        let features = if version >= 5 { cursor.u16()?.into() } else { cursor.u8()?.into() };
        if features & !known != 0 {
            let error = start.malformed("has features that its version does not know");
            return Err(error.with_value(features));
        }
        Ok(Self { version, features })
    }

    fn has(self, feature: u64) -> bool {
        self.features & feature != 0
    }

    fn number_if(self, feature: u64, cursor: &mut Cursor<'_>) -> Result<Option<u64>> {
        self.has(feature).then(|| cursor.uleb128()).transpose()
    }
}

fn read_function<'a>(reader: &mut RecordReader<'_, 'a>) -> Result<FunctionMap<'a>> {
    let layout = match reader.section.map(|section| section.section_type()) {
        Some(SHT_LLVM_BB_ADDR_MAP_V0) => Layout::default(),
        _ => Layout::read(&mut reader.cursor)?,
    };
    let before_ranges = reader.cursor;
    let count = layout.number_if(SEVERAL_RANGES, &mut reader.cursor)?.unwrap_or(1);
    let mut ranges: Vec<_> =
        (0..count).map(|_| read_range(reader, layout)).collect::<Result<_>>()?;
    let &BlockRange { section, address, .. } =
        ranges.first().ok_or_else(|| before_ranges.malformed("a function has no ranges"))?;
    let entry_count = layout.number_if(ENTRY_COUNT, &mut reader.cursor)?;
    if layout.has(FREQUENCIES | PROBABILITIES) {
        for block in ranges.iter_mut().flat_map(|range| &mut range.blocks) {
            read_analysis(&mut reader.cursor, layout, block)?;
        }
    }
    let function = reader.function(CodeAddress { section, address });
    let Layout { version, features } = layout;
    Ok(FunctionMap { function, address, version, features, entry_count, ranges })
}

fn read_range(reader: &mut RecordReader<'_, '_>, layout: Layout) -> Result<BlockRange> {
    let CodeAddress { section, address } = reader.address()?;
    let count = reader.cursor.uleb128()?;
    let mut end = 0;
    let blocks = (0..if layout.has(NO_BLOCKS) { 0 } else { count }).map(|position| {
        let base = if layout.version == 0 { 0 } else { end };
        let block = read_block(&mut reader.cursor, layout, position, base)?;
        end = block.offset.saturating_add(block.size);
        Ok(block)
    });
    Ok(BlockRange { section, address, blocks: blocks.collect::<Result<_>>()? })
}

fn read_block(cursor: &mut Cursor<'_>, layout: Layout, position: u64, base: u64) -> Result<Block> {
    let id = if layout.version >= 2 { cursor.uleb128()? } else { position };
    let offset = read_step(cursor, base)?;
    let mut last_call = 0;
    let call_sites = layout.number_if(CALL_SITES, cursor)?.map(|count| {
        (0..count).map(|_| read_step(cursor, last_call).inspect(|&call| last_call = call)).collect()
    });
    let call_sites = call_sites.transpose()?;
    let size = read_step(cursor, last_call)?;
    let before_flags = *cursor;
    let flags = cursor.uleb128()?;
    if flags & !0x1f != 0 {
        return Err(before_flags.malformed("unknown block flags").with_value(flags));
    }
    let hash = layout.has(HASHES).then(|| cursor.u64()).transpose()?;
    Ok(Block { id, offset, size, flags, call_sites, hash, ..Block::default() })
}

/// Reads a distance from `base`.
fn read_step(cursor: &mut Cursor<'_>, base: u64) -> Result<u64> {
    base.checked_add(cursor.uleb128()?).ok_or_else(|| cursor.malformed("an offset exceeds 64 bits"))
}

fn read_analysis(cursor: &mut Cursor<'_>, layout: Layout, block: &mut Block) -> Result<()> {
    block.frequency = layout.number_if(FREQUENCIES, cursor)?;
    block.post_link_frequency = layout.number_if(POST_LINK, cursor)?;
    if let Some(count) = layout.number_if(PROBABILITIES, cursor)? {
        let successors = (0..count).map(|_| {
            Ok(Successor {
                id: cursor.uleb128()?,
                probability: cursor.uleb128()?,
                post_link_frequency: layout.number_if(POST_LINK, cursor)?,
            })
        });
        block.successors = Some(successors.collect::<Result<_>>()?);
    }
    Ok(())
}
