//! Closing a draft: the sections that it implies, and the final index of everything.

use alloc::vec::Vec;

use hashbrown::HashMap;

use super::draft::Draft;
use super::handle::{Reference, SectionId};
use super::index_map::{IndexMap, Renumbering};
use super::refusal::refused;
use super::section::{Body, NewSection};
use crate::abi::{self, SHN_LORESERVE};
use crate::error::Result;
use crate::read::Place;

/// From a member's slot to its group.
type Groups = HashMap<u32, SectionId>;

impl Draft<'_> {
    /// Checks the requests, adds the tables that they need, and numbers sections and symbols.
    pub(crate) fn number(&mut self) -> Result<IndexMap> {
        self.first_error.take().map_or(Ok(()), Err)?;
        if u32::try_from(self.sections.len().max(self.symbols.len()).saturating_add(8)).is_err() {
            return Err(refused("file", "too many sections or symbols"));
        }
        self.check_new_sections()?;
        self.add_tables()?;
        let groups = self.fill_groups()?;
        let mut sections = self.number_sections(&groups);
        if self.needs_extended_indices(&sections) {
            let table = NewSection::generated(".symtab_shndx", abi::SHT_SYMTAB_SHNDX);
            let table = table.with_alignment(4).with_entry_size(4).with_link(self.symbol_table());
            self.tables.extended_indices = Some(self.add_section(table).slot);
            sections = self.number_sections(&groups);
        }
        Ok(IndexMap { sections, symbols: self.number_symbols(), symbol_table: self.tables.symbols })
    }

    fn check_new_sections(&self) -> Result<()> {
        let mut relocated = HashMap::new();
        for (slot, section) in self.kept_sections() {
            let target = section.relocation_target();
            let is_second = target.is_some_and(|target| relocated.insert(target, ()).is_some());
            let problem = match &section.body {
                _ if (slot as usize) < self.original_sections => continue,
                _ if !section.record.align.max(1).is_power_of_two() => {
                    "the alignment is not a power of two"
                }
                Body::Given(contents)
                    if section.section_type() == abi::SHT_NOBITS && !contents.only_zeros() =>
                {
                    "SHT_NOBITS cannot hold bytes"
                }
                Body::Relocations(..) if is_second => "its target has relocations already",
                _ => continue,
            };
            return Err(self.blame(slot, refused("section", problem)));
        }
        Ok(())
    }

    fn add_tables(&mut self) -> Result<()> {
        let lacks_link = |section: &NewSection<'_>| {
            matches!(section.body, Body::Relocations(..) | Body::Group(..))
                && section.link == Reference::Number(0)
        };
        if self.symbols.iter().skip(1).any(|symbol| !symbol.is_removed)
            || self.kept_sections().any(|(_, section)| lacks_link(section))
        {
            let table = self.symbol_table();
            self.section(table)?;
            let unlinked = self.sections.iter_mut().filter(|section| lacks_link(section));
            unlinked.for_each(|section| section.link = table.into());
        }
        if let Some(table) = self.tables.symbols.map(|slot| self.section_id(slot))
            && table.slot as usize >= self.original_sections
            && self.section(table).is_ok()
        {
            let names =
                self.tables.symbol_names.unwrap_or_else(|| self.add_string_table(".strtab"));
            self.tables.symbol_names = Some(names);
            self.section_mut(table)?.link = self.section_id(names).into();
        }
        if self.tables.section_names.is_none() && self.original.is_none() {
            self.tables.section_names = Some(self.add_string_table(".shstrtab"));
        }
        Ok(())
    }

    fn add_string_table(&mut self, name: &str) -> u32 {
        self.add_section(NewSection::generated(name, abi::SHT_STRTAB)).slot
    }

    /// Flags the members of new groups, and puts relocations in the group of their target.
    fn fill_groups(&mut self) -> Result<Groups> {
        let mut groups = Groups::new();
        let mut flagged = Vec::new();
        for (slot, section) in self.kept_sections() {
            let Body::Group(_, members) = &section.body else { continue };
            let is_new = slot as usize >= self.original_sections;
            for &member in members {
                if groups.insert(member.slot, self.section_id(slot)).is_some() && is_new {
                    return Err(self.blame(member.slot, refused("section", "is in a group twice")));
                }
                flagged.extend(is_new.then_some(member));
            }
        }
        let joining = self.kept_sections().filter_map(|(slot, section)| {
            let group = *groups.get(&section.relocation_target()?.slot)?;
            let is_new = slot.max(group.slot) as usize >= self.original_sections;
            (is_new && !groups.contains_key(&slot)).then(|| (self.section_id(slot), group))
        });
        for (member, group) in joining.collect::<Vec<_>>() {
            if let Body::Group(_, members) = &mut self.section_mut(group)?.body {
                members.push(member);
            }
            groups.insert(member.slot, group);
            flagged.push(member);
        }
        for member in flagged {
            self.section_mut(member)?.record.flags |= abi::SHF_GROUP.0;
        }
        Ok(groups)
    }

    /// The order of adding, except that a new group precedes its members, as the gABI asks.
    fn number_sections(&self, groups: &Groups) -> Renumbering {
        let mut is_placed = alloc::vec![false; self.sections.len()];
        let mut order = alloc::vec![0];
        for (slot, _) in self.kept_sections() {
            let group = groups.get(&slot).map(|group| group.slot);
            let new_group = group.filter(|&group| group as usize >= self.original_sections);
            for slot in new_group.into_iter().chain([slot]) {
                if let Some(placed @ false) = is_placed.get_mut(slot as usize) {
                    *placed = true;
                    order.push(slot);
                }
            }
        }
        Renumbering::new(order, self.sections.len(), self.original_sections)
    }

    fn needs_extended_indices(&self, sections: &Renumbering) -> bool {
        let is_high = |slot| sections.get(slot) >= Some(SHN_LORESERVE.into());
        sections.order.len() > SHN_LORESERVE.into()
            && self.tables.extended_indices.and_then(|slot| sections.get(slot)).is_none()
            && self.symbols.iter().any(|symbol| {
                !symbol.is_removed && matches!(symbol.place, Place::Section(slot) if is_high(slot))
            })
    }

    /// The original symbols keep their order. New locals follow their locals; others go last.
    fn number_symbols(&self) -> Renumbering {
        let all = || (0..).zip(&self.symbols);
        let originals = || all().take(self.original_symbols);
        let added = || all().skip(self.original_symbols);
        let locals = originals().take_while(|(slot, it)| *slot == 0 || it.is_local()).count();
        let mut order = Vec::with_capacity(self.symbols.len());
        originals()
            .take(locals)
            .chain(added().filter(|(_, symbol)| symbol.is_local()))
            .chain(originals().skip(locals))
            .chain(added().filter(|(_, symbol)| !symbol.is_local()))
            .filter(|(_, symbol)| !symbol.is_removed)
            .for_each(|(slot, _)| order.push(slot));
        Renumbering::new(order, self.symbols.len(), self.original_symbols)
    }
}
