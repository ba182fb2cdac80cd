//! The segments of a new file: those that the caller asks for, and those that its sections imply.

use alloc::vec::Vec;

use hashbrown::HashSet;

use super::draft::Draft;
use super::handle::SectionId;
use super::refusal::refused;
use super::section::{Body, NewSection};
use crate::abi::{self, PF_R, PF_W, PF_X, PT_LOAD, SegmentFlags, SegmentType};
use crate::error::Result;

/// A segment for [`Builder::add_segment`](super::Builder::add_segment).
#[derive(Clone, Debug)]
pub struct NewSegment {
    pub(crate) segment_type: SegmentType,
    pub(crate) flags: SegmentFlags,
    pub(crate) sections: Vec<SectionId>,
    pub(crate) address: Option<u64>,
    pub(crate) alignment: Option<u64>,
}

impl NewSegment {
    /// A segment that spans `sections`. A `PT_LOAD` lays them out in this order.
    pub fn new(
        segment_type: SegmentType,
        flags: SegmentFlags,
        sections: impl IntoIterator<Item = SectionId>,
    ) -> Self {
        let sections = sections.into_iter().collect();
        Self { segment_type, flags, sections, address: None, alignment: None }
    }

    /// Fixes the address of a `PT_LOAD`.
    #[must_use]
    pub fn with_address(self, address: u64) -> Self {
        Self { address: Some(address), ..self }
    }

    /// Sets `p_align`, a power of two. That of a `PT_LOAD` is otherwise the machine's page size.
    #[must_use]
    pub fn with_alignment(self, alignment: u64) -> Self {
        Self { alignment: Some(alignment), ..self }
    }
}

fn permissions(section: &NewSection<'_>) -> SegmentFlags {
    let flag = |needed, flag| if section.has(needed) { flag } else { SegmentFlags(0) };
    PF_R | flag(abi::SHF_WRITE, PF_W) | flag(abi::SHF_EXECINSTR, PF_X)
}

/// Keeps together what one segment or one dynamic tag must span, and puts zeros last.
fn rank(section: &NewSection<'_>) -> u8 {
    match (section.section_type(), section.has(abi::SHF_TLS)) {
        (abi::SHT_NOBITS, true) => 4,
        (_, true) => 3,
        (abi::SHT_NOTE, _) => 0,
        (abi::SHT_REL, _) => 1,
        (abi::SHT_RELA, _) => 2,
        (abi::SHT_NOBITS, _) => 6,
        _ => 5,
    }
}

/// The caller's segments and, in a linked file, those that are missing.
pub(crate) fn complete(
    draft: &Draft<'_>,
    mut segments: Vec<NewSegment>,
) -> Result<Vec<NewSegment>> {
    let loaded = check(draft, &segments)?;
    if !draft.is_linked() {
        return Ok(segments);
    }
    let allocated = draft.kept_sections().filter(|(_, section)| section.has(abi::SHF_ALLOC));
    let mut allocated: Vec<_> = allocated.map(|(slot, it)| (draft.section_id(slot), it)).collect();
    allocated.sort_by_key(|(_, section)| (permissions(section), rank(section)));

    let left: Vec<_> = allocated.iter().filter(|(id, _)| !loaded.contains(id)).collect();
    let share_a_segment = |a: &NewSection<'_>, b: &NewSection<'_>| {
        permissions(a) == permissions(b) && !a.has_fixed_address && !b.has_fixed_address
    };
    for run in left.chunk_by(|a, b| share_a_segment(a.1, b.1)) {
        let flags = run.first().map_or(PF_R, |(_, section)| permissions(section));
        segments.push(NewSegment::new(PT_LOAD, flags, run.iter().map(|(id, _)| *id)));
    }

    let mut implied = Vec::new();
    for &(id, section) in &allocated {
        let segment_type = match section.section_type() {
            abi::SHT_DYNAMIC => abi::PT_DYNAMIC,
            abi::SHT_NOTE => abi::PT_NOTE,
            _ if draft.is_named(section, b".interp") => abi::PT_INTERP,
            _ => continue,
        };
        implied.push(NewSegment::new(segment_type, permissions(section), [id]));
    }
    let template = allocated.iter().filter(|(_, section)| section.has(abi::SHF_TLS));
    let template = NewSegment::new(abi::PT_TLS, PF_R, template.map(|(id, _)| *id));
    implied.extend((!template.sections.is_empty()).then_some(template));
    implied.push(NewSegment::new(abi::PT_GNU_STACK, PF_R | PF_W, []));

    let given: HashSet<SegmentType> = segments.iter().map(|it| it.segment_type).collect();
    segments.extend(implied.into_iter().filter(|it| !given.contains(&it.segment_type)));
    Ok(segments)
}

/// Returns the sections that the caller has put in a `PT_LOAD`.
fn check(draft: &Draft<'_>, segments: &[NewSegment]) -> Result<HashSet<SectionId>> {
    let mut loaded = HashSet::new();
    for segment in segments {
        if !segment.alignment.unwrap_or(1).is_power_of_two() {
            return Err(refused("segment", "the alignment is not a power of two"));
        }
        if segment.segment_type != PT_LOAD {
            if segment.address.is_some() {
                return Err(refused("segment", "only a PT_LOAD takes an address"));
            }
            continue;
        }
        for &id in &segment.sections {
            let section = draft.section(id)?;
            let problem = match section.has(abi::SHF_ALLOC) {
                // One tag must span all of a kind.
                _ if matches!(section.body, Body::Relocations(..)) => {
                    "relocations are placed by the builder"
                }
                false => "loads a section without SHF_ALLOC",
                true if !loaded.insert(id) => "overlaps another: both load one section",
                true => continue,
            };
            return Err(draft.blame(id.slot, refused("segment", problem)));
        }
    }
    Ok(loaded)
}
