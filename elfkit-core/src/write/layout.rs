//! The offsets and addresses of a new file.

use alloc::vec::Vec;

use hashbrown::HashSet;

use super::draft::Draft;
use super::headers::file_header_size;
use super::refusal::{refused, too_large};
use super::segment::NewSegment;
use crate::abi::{self, PT_LOAD, SegmentType};
use crate::error::{Error, Result};
use crate::record::{Record, SegmentRecord};

const EXECUTABLE_BASE: u64 = 0x40_0000;

fn overflow() -> Error {
    refused("layout", "an offset or address exceeds 64 bits")
}

pub(crate) fn add(a: u64, b: u64) -> Result<u64> {
    a.checked_add(b).ok_or_else(overflow)
}

pub(crate) fn align_up(value: u64, alignment: u64) -> Result<u64> {
    value.checked_next_multiple_of(alignment.max(1)).ok_or_else(overflow)
}

/// The first number from `least` on that equals `like` modulo `alignment`, a power of two.
pub(crate) fn congruent(least: u64, like: u64, alignment: u64) -> Result<u64> {
    add(least, like.wrapping_sub(least) & alignment.wrapping_sub(1))
}

/// The largest page size that the machine's kernels use.
fn page_size(machine: abi::Machine) -> u64 {
    match machine {
        abi::EM_AARCH64 | abi::EM_ARM | abi::EM_LOONGARCH | abi::EM_MIPS => 0x1_0000,
        abi::EM_PPC | abi::EM_PPC64 => 0x1_0000,
        _ => 0x1000,
    }
}

#[derive(Debug)]
pub(crate) struct Layout {
    pub(crate) segments: Vec<SegmentRecord>,
    pub(crate) section_headers: u64,
}

/// Sets each section's offset, and the address of each loaded one. Their sizes must be known.
///
/// The headers come first, then the loaded segments, then the other sections in `order`.
pub(crate) fn lay_out(
    draft: &mut Draft<'_>,
    order: &[u32],
    segments: &[NewSegment],
    is_packed: bool,
) -> Result<Layout> {
    let (loads, others): (Vec<_>, Vec<_>) =
        segments.iter().partition(|it| it.segment_type == PT_LOAD);
    let mut loads: Vec<_> =
        loads.into_iter().map(|load| (fixed_address(draft, load), load)).collect();
    loads.sort_by_key(|(address, _)| address.is_none());
    let loads_headers = loads.first().is_some_and(|(address, _)| address.is_none());
    // The dynamic loader finds a program's load address through PT_PHDR.
    let has = |wanted| others.iter().any(|segment| segment.segment_type == wanted);
    let adds_phdr = loads_headers && has(abi::PT_INTERP) && !has(abi::PT_PHDR);
    let count = segments.len().saturating_add(adds_phdr.into());
    let table_size = count.saturating_mul(SegmentRecord::size(draft.format)) as u64;
    let table_offset = file_header_size(draft.format);

    let base = if draft.file_type == abi::ET_EXEC { EXECUTABLE_BASE } else { 0 };
    let mut end = Position { offset: add(table_offset, table_size)?, address: base };
    let mut records = Vec::new();
    for &(address, load) in &loads {
        let with_headers = loads_headers && records.is_empty();
        records.push(place_load(draft, load, address, with_headers, &mut end)?);
    }
    records.sort_by_key(|load| load.address);
    for [low, high] in records.array_windows() {
        if add(low.address, low.memory_size)? > high.address {
            return Err(refused("segment", "overlaps the one before").with_value(high.address));
        }
    }

    let loaded: HashSet<u32> =
        loads.iter().flat_map(|(_, load)| &load.sections).map(|id| id.slot).collect();
    let padded =
        |offset, alignment| if is_packed { Ok(offset) } else { align_up(offset, alignment) };
    for &slot in order.iter().skip(1).filter(|slot| !loaded.contains(*slot)) {
        let section = draft.section_mut(draft.section_id(slot))?;
        section.record.offset = padded(end.offset, section.record.align)?;
        end.offset = add(section.record.offset, section.file_size())?;
    }

    let word = draft.format.word_size().into();
    let table_address = add(records.first().map_or(0, |load| load.address), table_offset)?;
    let phdr = SegmentRecord {
        kind: abi::PT_PHDR.0,
        flags: abi::PF_R.0,
        offset: table_offset,
        address: table_address,
        physical_address: table_address,
        file_size: table_size,
        memory_size: table_size,
        align: word,
    };
    records.extend(adds_phdr.then_some(phdr));
    for segment in others {
        records.push(match segment.segment_type {
            abi::PT_PHDR if loads_headers => phdr,
            abi::PT_PHDR => {
                return Err(refused("segment", "PT_PHDR needs a load without a fixed address"));
            }
            _ => span(draft, segment)?,
        });
    }
    records.sort_by_key(|segment| match SegmentType(segment.kind) {
        abi::PT_PHDR => 0,
        abi::PT_INTERP => 1,
        _ => 2,
    });
    Ok(Layout { segments: records, section_headers: padded(end.offset, word)? })
}

/// The first free offset and address.
struct Position {
    offset: u64,
    address: u64,
}

fn fixed_address(draft: &Draft<'_>, load: &NewSegment) -> Option<u64> {
    let first = load.sections.first().and_then(|&id| draft.section(id).ok());
    load.address.or(first.filter(|it| it.has_fixed_address).map(|it| it.record.address))
}

fn largest_alignment(draft: &Draft<'_>, segment: &NewSegment) -> Result<u64> {
    segment.sections.iter().try_fold(1, |most, &id| Ok(draft.section(id)?.record.align.max(most)))
}

fn place_load(
    draft: &mut Draft<'_>,
    load: &NewSegment,
    fixed_address: Option<u64>,
    with_headers: bool,
    end: &mut Position,
) -> Result<SegmentRecord> {
    let needed = largest_alignment(draft, load)?;
    let align = load.alignment.unwrap_or(page_size(draft.machine)).max(needed);
    let (offset, address) = match fixed_address {
        Some(address) => (congruent(end.offset, address, align)?, address),
        None if with_headers => (0, align_up(end.address, align)?),
        None => {
            let offset = align_up(end.offset, needed)?;
            (offset, congruent(align_up(end.address, align)?, offset, align)?)
        }
    };
    let mut file_size = if with_headers { end.offset } else { 0 };
    let mut memory_size = file_size;
    for &id in &load.sections {
        let section = draft.section_mut(id)?;
        let record = &mut section.record;
        let free = add(address, memory_size)?;
        if !section.has_fixed_address {
            record.address = align_up(free, record.align)?;
        } else if record.address < free || !record.address.is_multiple_of(record.align.max(1)) {
            let error = refused("section address", "is misaligned, or overlaps what precedes it");
            let error = error.with_value(record.address);
            return Err(draft.blame(id.slot, error));
        }
        let start = record.address.saturating_sub(address);
        record.offset = add(offset, start)?;
        let section_end = add(start, record.size)?;
        match section.section_type() {
            // `.tbss` exists only in each thread's copy.
            abi::SHT_NOBITS if section.has(abi::SHF_TLS) => {}
            abi::SHT_NOBITS => memory_size = section_end,
            _ => (file_size, memory_size) = (section_end, section_end),
        }
    }
    end.offset = add(offset, file_size)?;
    end.address = end.address.max(add(address, memory_size)?);
    let last = end.address.saturating_sub(1);
    if draft.format.wrap(last) != last {
        return Err(too_large("end of a segment", end.address));
    }
    let (kind, flags, physical_address) = (PT_LOAD.0, load.flags.0, address);
    Ok(SegmentRecord {
        kind,
        flags,
        offset,
        address,
        physical_address,
        file_size,
        memory_size,
        align,
    })
}

/// A segment over sections that have their places.
fn span(draft: &Draft<'_>, segment: &NewSegment) -> Result<SegmentRecord> {
    let align = segment.alignment.unwrap_or(largest_alignment(draft, segment)?);
    let (kind, flags) = (segment.segment_type.0, segment.flags.0);
    let mut record = SegmentRecord { kind, flags, align, ..SegmentRecord::default() };
    let sections: Result<Vec<_>> = segment.sections.iter().map(|&id| draft.section(id)).collect();
    let sections = sections?;
    let Some(first) = sections.iter().map(|section| section.record).min_by_key(|it| it.offset)
    else {
        return Ok(record);
    };
    (record.offset, record.address, record.physical_address) =
        (first.offset, first.address, first.address);
    for section in sections {
        let start = section.record.offset.saturating_sub(first.offset);
        if section.file_size() != 0 {
            record.file_size = record.file_size.max(add(start, section.file_size())?);
        }
        if section.has(abi::SHF_ALLOC) {
            if section.record.address.checked_sub(first.address) != Some(start) {
                return Err(
                    refused("segment", "spans sections of different loads").with_value(kind.into())
                );
            }
            record.memory_size = record.memory_size.max(add(start, section.record.size)?);
        }
    }
    Ok(record)
}
