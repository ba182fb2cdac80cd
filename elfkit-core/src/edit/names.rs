//! The string tables of an edited file. Offsets never change: new names go after the old.

use alloc::vec::Vec;
use core::mem;

use hashbrown::HashMap;

use super::extents::Extents;
use crate::abi::SHF_ALLOC;
use crate::error::{Error, Result};
use crate::read::elf::Elf;
use crate::write::draft::Draft;
use crate::write::tables::Bodies;

/// Makes `.rela.old` follow its section to `.rela.new`. `old_names` has each renamed slot.
pub(super) fn follow_renames(
    draft: &mut Draft<'_>,
    mut old_names: HashMap<u32, Vec<u8>>,
) -> Result<()> {
    let tables =
        draft.kept_sections().filter_map(|(slot, it)| Some((slot, it.relocation_target()?.slot)));
    for (slot, target) in tables.collect::<Vec<_>>() {
        let Some(old) = old_names.remove(&target) else { continue };
        let id = draft.section_id(slot);
        for prefix in [&b".rela"[..], b".rel", b".crel"] {
            if draft.is_named(draft.section(id)?, &[prefix, &old].concat()) {
                let name = [prefix, draft.section_name(target).as_bytes()].concat();
                draft.section_mut(id)?.name = Some(name);
                break;
            }
        }
    }
    Ok(())
}

/// Stores the string tables that changed. No name can be read from the draft afterwards.
pub(super) fn encode<'a>(
    draft: &mut Draft<'a>,
    elf: Elf<'_>,
    extents: &Extents,
    bodies: &mut Bodies<'a>,
) -> Result<()> {
    let needs_names = elf.header().section_names_index()? != 0
        || draft.kept_sections().any(|(_, it)| it.name.is_some());
    if needs_names && draft.tables.section_names.is_none() {
        return Err(Error::malformed("section name table", "e_shstrndx names no string table"));
    }
    draft.name_sections()?;

    // For each name of the original: its offset, and whether it is still used.
    let sections = elf.sections()?.iter().zip(&draft.sections);
    let mut section_uses: Vec<_> = sections
        .map(|(old, new)| (old.record.name, !new.is_removed && new.name.is_none()))
        .collect();
    let symbols = elf.symbols().into_iter().flatten().zip(&draft.symbols);
    let mut symbol_uses: Vec<_> = symbols
        .map(|(old, new)| (old.record.name, !new.is_removed && new.name == old.record.name))
        .collect();
    let mut section_table = draft.tables.section_names;
    if draft.has_one_string_table() {
        symbol_uses.append(&mut section_uses);
        section_table = None;
    }

    for (slot, mut strings, uses) in [
        (section_table, mem::take(&mut draft.section_names), section_uses),
        (draft.tables.symbol_names, mem::take(&mut draft.symbol_names), symbol_uses),
    ] {
        let Some(slot) = slot else { continue };
        let Ok(table) = draft.section(draft.section_id(slot)) else { continue };
        let has_other_users = table.has(SHF_ALLOC)
            || draft.symbol_damage.is_some()
            || extents.check_alone(slot).is_err()
            || draft.kept_sections().any(|(user, section)| {
                section.link == draft.section_id(slot).into() && Some(user) != draft.tables.symbols
            });
        let erases = !has_other_users && uses.iter().any(|&(_, is_used)| !is_used);
        if erases {
            erase_unused(strings.given.to_mut(), &uses);
        }
        if erases || strings.has_grown() || slot as usize >= draft.original_sections {
            bodies.set(draft, slot, strings.into_contents());
        }
    }
    Ok(())
}

/// Zeroes the names that were removed or replaced, but for the tails that others share.
fn erase_unused(table: &mut [u8], uses: &[(u32, bool)]) {
    let mut starts = alloc::vec![None; table.len()];
    for &(offset, is_used) in uses {
        if let Some(start) = starts.get_mut(offset as usize) {
            *start = Some(is_used).max(*start);
        }
    }
    let mut is_used = None;
    for (byte, start) in table.iter_mut().zip(starts) {
        is_used = if *byte == 0 { None } else { start.max(is_used) };
        if is_used == Some(false) {
            *byte = 0;
        }
    }
}
