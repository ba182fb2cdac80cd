//! Chains of inlined calls.

use std::fmt;
use std::sync::{Mutex, PoisonError};

use addr2line::Context;
use elfkit_core::{Error, ErrorKind, Name, Result};
use gimli::{AttributeValue, DebugAbbrevOffset, DebugInfoOffset, SectionId, UnitOffset, UnitRef};

use super::budget::Budget;
use super::index::{Index, RANGE_SIZE, Unit};
use super::line_table::{Row, clamp};
use super::sections::{Sections, Shared};

/// addr2line recurses once for each level of inlining.
const MAX_DEPTH: isize = 256;

/// Refuses a unit on which addr2line would overflow the stack or take more than linear time.
pub(super) fn check(
    sections: &Sections,
    index: &Index,
    unit: &Unit,
    budget: &Budget,
) -> Result<()> {
    let dwarf = sections.borrowed();
    let damaged = |cause| sections.damaged(SectionId::DebugInfo, unit.extent.start, cause);
    let header = dwarf.unit_header(DebugInfoOffset(unit.extent.start)).map_err(damaged)?;
    let abbreviations = index.abbreviations[&unit.abbreviations].clone();
    let unit = gimli::Unit::new_with_abbreviations(&dwarf, header, abbreviations);
    let unit = unit.map_err(damaged)?;
    let unit = unit.unit_ref(&dwarf);
    budget.spend(unit.line_program.as_ref().map_or(0, |lines| lines.header().unit_length()))?;
    let mut entries = unit.entries_raw(None).map_err(damaged)?;
    while !entries.is_empty() {
        if entries.next_depth() > MAX_DEPTH {
            let problem = "its entries are nested more than 256 deep";
            return Err(Error::new(ErrorKind::LimitExceeded, "DWARF", problem));
        }
        let Some(entry) = entries.read_abbreviation().map_err(damaged)? else { continue };
        let attributes = entry.attributes();
        // Some attributes take no bytes. Real entries have a dozen or so.
        if attributes.len() > 32 {
            budget.spend(attributes.len())?;
        }
        let is_code = [gimli::DW_TAG_subprogram, gimli::DW_TAG_inlined_subroutine];
        let list = attributes.iter().position(|attribute| attribute.name() == gimli::DW_AT_ranges);
        let Some(list) = list.filter(|_| is_code.contains(&entry.tag())) else {
            entries.skip_attributes(attributes).map_err(damaged)?;
            continue;
        };
        entries.skip_attributes(&attributes[..list]).map_err(damaged)?;
        let value = entries.read_attribute(attributes[list]).map_err(damaged)?.value();
        entries.skip_attributes(&attributes[list + 1..]).map_err(damaged)?;
        if let Ok(Some(offset)) = unit.attr_ranges_offset(value)
            && let Ok(mut ranges) = unit.raw_ranges(offset)
        {
            let count = std::iter::from_fn(|| ranges.next().ok()?).count();
            budget.spend(count * RANGE_SIZE)?;
        }
    }
    Ok(())
}

/// A function that holds an address.
pub(super) struct Call<'a> {
    pub(super) function: Option<Name<'a>>,
    /// If it is inlined: the offset of a line table, and the row in its terms of the call.
    pub(super) site: Option<(Option<usize>, Row)>,
}

pub(super) struct Inlining(Mutex<Context<Shared>>);

impl Inlining {
    /// Covers all the units, or `only` one.
    pub(super) fn new(sections: &Sections, index: &Index, only: Option<&Unit>) -> Result<Self> {
        let mut dwarf = sections.shared();
        let cache = &mut dwarf.abbreviations_cache;
        let mut keep = |offset: usize| {
            cache.set::<Shared>(DebugAbbrevOffset(offset), index.abbreviations[&offset].clone());
        };
        let units = sections.shared_slice(SectionId::DebugInfo);
        dwarf.debug_info = match only {
            Some(unit) => {
                keep(unit.abbreviations);
                units.range(unit.extent.clone()).into()
            }
            None => {
                index.abbreviations.keys().copied().for_each(keep);
                // A damaged header after these would make addr2line refuse them all.
                units.range_to(..index.units.last().map_or(0, |unit| unit.extent.end)).into()
            }
        };
        let start = only.map_or(0, |unit| unit.extent.start);
        let context = Context::from_dwarf(dwarf)
            .map_err(|cause| sections.damaged(SectionId::DebugInfo, start, cause))?;
        Ok(Self(Mutex::new(context)))
    }

    /// The functions at `address`, innermost first.
    pub(super) fn calls<'a>(
        &self,
        sections: &'a Sections,
        address: u64,
        mut visit: impl FnMut(Call<'a>),
    ) -> gimli::Result<()> {
        let context = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut frames = context.find_frames(address).skip_all_loads()?;
        let (mut next, mut unit) = (frames.next()?, None);
        while let Some(frame) = next {
            next = frames.next()?;
            let mut site = None;
            if let (Some(entry), Some(_)) = (frame.dw_die_offset, &next) {
                unit = unit.or_else(|| context.find_dwarf_and_unit(address).skip_all_loads());
                site = unit.map(|unit| call_site(unit, entry)).transpose()?;
            }
            let function = frame.function.and_then(|function| sections.name(&function.name));
            visit(Call { function, site });
        }
        Ok(())
    }
}

impl fmt::Debug for Inlining {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Inlining")
    }
}

/// Read again, because addr2line gives the file only joined to the compilation directory.
fn call_site(unit: UnitRef<'_, Shared>, entry: UnitOffset) -> gimli::Result<(Option<usize>, Row)> {
    let mut row = Row { file: u32::MAX, line: 0, column: 0 };
    let mut entries = unit.entries_raw(Some(entry))?;
    for &attribute in entries.read_abbreviation()?.map_or(&[][..], |entry| entry.attributes()) {
        let field = match attribute.name() {
            gimli::DW_AT_call_file => &mut row.file,
            gimli::DW_AT_call_line => &mut row.line,
            gimli::DW_AT_call_column => &mut row.column,
            _ => {
                entries.skip_attributes(&[attribute])?;
                continue;
            }
        };
        let value: AttributeValue<Shared> = entries.read_attribute(attribute)?.raw_value();
        *field = value.udata_value().map_or(*field, clamp);
    }
    Ok((unit.line_program.as_ref().map(|lines| lines.header().offset().0), row))
}
