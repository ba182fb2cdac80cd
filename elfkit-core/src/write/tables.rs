//! The contents of a numbered draft's sections.

use alloc::vec::Vec;
use core::mem;

use super::draft::Draft;
use super::encoder::Encoder;
use super::handle::Reference;
use super::index_map::{IndexMap, Renumbering};
use super::refusal::{refused, too_large};
use super::relocation;
use super::section::{Body, NewSection};
use super::sparse::Sparse;
use super::symbol::SymbolSlot;
use crate::abi::{self, SHN_LORESERVE, SHN_XINDEX};
use crate::error::Result;
use crate::format::for_format;
use crate::read::{Place, Relocation};
use crate::record::{Record, SymbolRecord};

/// The new contents of the sections, by slot.
#[derive(Debug, Default)]
pub(crate) struct Bodies<'a>(Vec<Option<Sparse<'a>>>);

impl<'a> Bodies<'a> {
    /// Stores a section's contents, and puts their size in its header.
    pub(crate) fn set(&mut self, draft: &mut Draft<'a>, slot: u32, contents: Sparse<'a>) {
        self.0.resize_with(draft.sections.len(), || None);
        if let (Some(body), Some(section)) =
            (self.0.get_mut(slot as usize), draft.sections.get_mut(slot as usize))
        {
            section.record.size = contents.size();
            *body = Some(contents);
        }
    }

    pub(crate) fn take(&mut self, slot: u32) -> Option<Sparse<'a>> {
        self.0.get_mut(slot as usize)?.take()
    }
}

/// `st_shndx`, and the entry of `SHT_SYMTAB_SHNDX`.
#[inline]
pub(crate) fn section_index_fields(place: Place, sections: &Renumbering) -> (u16, u32) {
    match place {
        Place::Undefined => (abi::SHN_UNDEF, 0),
        Place::Absolute => (abi::SHN_ABS, 0),
        Place::Common => (abi::SHN_COMMON, 0),
        Place::Reserved(index) => (index, 0),
        Place::Section(slot) => {
            let index = sections.get(slot).unwrap_or(slot);
            let short = u16::try_from(index).ok().filter(|&index| index < SHN_LORESERVE);
            short.map_or((SHN_XINDEX, index), |index| (index, 0))
        }
    }
}

impl<'a> Draft<'a> {
    pub(crate) fn resolve(&self, map: &IndexMap, reference: Reference) -> Result<u32> {
        let index = match reference {
            Reference::Number(number) => Some(number),
            Reference::Section(id) => self.section(id).map(|_| map.sections.get(id.slot))?,
            Reference::Symbol(id) => self.symbol(id).map(|_| map.symbols.get(id.slot))?,
        };
        Ok(index.unwrap_or(0))
    }

    /// Resolves the contents that the caller gave, and the groups.
    pub(crate) fn encode_given(&mut self, map: &IndexMap, bodies: &mut Bodies<'a>) -> Result<()> {
        for &slot in &map.sections.order {
            let contents = match &mut self.section_mut(self.section_id(slot))?.body {
                Body::Given(contents) => {
                    mem::take(contents).resolve(self.format, |target| self.resolve(map, target))
                }
                Body::Group(flags, members) => {
                    let (flags, members) = (flags.0, mem::take(members));
                    let mut words = Encoder::new(self.format);
                    words.u32(flags);
                    let mut indices = members.iter().map(|&id| self.resolve(map, id.into()));
                    let written = indices.try_for_each(|index| index.map(|index| words.u32(index)));
                    written.map(|()| Sparse::of(words.into_bytes()))
                }
                _ => continue,
            };
            let contents = contents.map_err(|error| self.blame(slot, error))?;
            bodies.set(self, slot, contents);
        }
        Ok(())
    }

    /// Encodes the added relocations. `dynamic` numbers the symbols of the loaded ones.
    pub(crate) fn encode_relocations(
        &mut self,
        map: &IndexMap,
        dynamic: Option<&Renumbering>,
        bodies: &mut Bodies<'a>,
    ) -> Result<()> {
        for &slot in &map.sections.order {
            let section = self.section(self.section_id(slot))?;
            let symbols = dynamic.filter(|_| section.has(abi::SHF_ALLOC)).unwrap_or(&map.symbols);
            let table = self.relocation_table(section, symbols);
            if let Some(table) = table.map_err(|error| self.blame(slot, error))? {
                bodies.set(self, slot, Sparse::of(table));
            }
        }
        Ok(())
    }

    fn relocation_table(
        &self,
        section: &NewSection<'_>,
        symbols: &Renumbering,
    ) -> Result<Option<Vec<u8>>> {
        let (Body::Relocations(encoding, added), Some(target)) =
            (&section.body, section.relocation_target())
        else {
            return Ok(None);
        };
        let target = self.section(target)?;
        let base = if self.is_linked() { target.record.address } else { 0 };
        let mut entries = Vec::with_capacity(added.len());
        for entry in added {
            if entry.offset >= target.record.size && !target.has(abi::SHF_COMPRESSED) {
                let error = refused("relocation", "lies past the end of its section");
                return Err(error.with_value(entry.offset));
            }
            let symbol = entry.symbol.map(|id| self.symbol(id).map(|_| id.slot)).transpose()?;
            entries.push(Relocation {
                offset: base.saturating_add(entry.offset),
                relocation_type: entry.relocation_type,
                symbol: symbol.and_then(|slot| symbols.get(slot)).unwrap_or(0),
                addend: Some(entry.addend),
            });
        }
        relocation::encode(self.format, self.machine, *encoding, &entries).map(Some)
    }

    /// The address that thread-local symbols of a linked file count from.
    pub(crate) fn thread_local_base(&self) -> u64 {
        let template = self.kept_sections().filter(|(_, section)| section.has(abi::SHF_TLS));
        template.map(|(_, section)| section.record.address).min().unwrap_or(0)
    }

    /// `st_value`. That of an added symbol is stored as an offset into its section.
    #[inline]
    pub(crate) fn final_value(&self, slot: u32, symbol: &SymbolSlot, tls_base: u64) -> Result<u64> {
        let Place::Section(home) = symbol.place else { return Ok(symbol.value) };
        if !self.is_linked() || (slot as usize) < self.original_symbols {
            return Ok(symbol.value);
        }
        let base = if symbol.symbol_type() == abi::STT_TLS { tls_base } else { 0 };
        let start = self.section(self.section_id(home))?.record.address.saturating_sub(base);
        start.checked_add(symbol.value).ok_or_else(|| {
            refused("symbol", "its address exceeds 64 bits").with_detail(self.label(symbol))
        })
    }

    /// A symbol table of the slots in `order`. `adjust` may change the record at each index.
    #[inline]
    pub(crate) fn symbol_entries(
        &self,
        order: &[u32],
        sections: &Renumbering,
        adjust: impl Fn(usize, &mut SymbolRecord),
    ) -> Result<Vec<u8>> {
        let tls_base = self.thread_local_base();
        let size = order.len().saturating_mul(SymbolRecord::size(self.format));
        let mut table = Vec::with_capacity(size);
        for_format!(self.format, |format| {
            for (index, &slot) in order.iter().enumerate() {
                let symbol = self.symbol(self.symbol_id(slot))?;
                let SymbolSlot { name, info, other, size, .. } = *symbol;
                let (shndx, _) = section_index_fields(symbol.place, sections);
                let value = self.final_value(slot, symbol, tls_base)?;
                let mut record = SymbolRecord { name, info, other, shndx, value, size };
                adjust(index, &mut record);
                let written = record.write(format, &mut table);
                written
                    .map_err(|value| too_large("symbol", value).with_detail(self.label(symbol)))?;
            }
        });
        Ok(table)
    }

    /// Encodes `.symtab` and its extended indices, if the file keeps them.
    pub(crate) fn encode_symbols(&mut self, map: &IndexMap, bodies: &mut Bodies<'a>) -> Result<()> {
        let kept = |slot: Option<u32>| slot.filter(|&slot| map.sections.get(slot).is_some());
        let Some(table) = kept(self.tables.symbols) else { return Ok(()) };
        let order = &map.symbols.order;
        let entries = self.symbol_entries(order, &map.sections, |_, _| {})?;
        bodies.set(self, table, Sparse::of(entries));

        let symbols = order.iter().filter_map(|&slot| self.symbols.get(slot as usize));
        let locals = (1..).zip(symbols.clone().skip(1)).find(|(_, symbol)| !symbol.is_local());
        let first_global = locals.map_or(super::handle::next_slot(order), |(index, _)| index);
        if let Some(slot) = kept(self.tables.extended_indices) {
            let mut words = Encoder::new(self.format);
            symbols.for_each(|it| words.u32(section_index_fields(it.place, &map.sections).1));
            bodies.set(self, slot, Sparse::of(words.into_bytes()));
        }
        self.section_mut(self.section_id(table))?.info.get_or_insert(first_global.into());
        Ok(())
    }

    /// Puts the new section names in their string table.
    pub(crate) fn name_sections(&mut self) -> Result<()> {
        let is_shared = self.has_one_string_table();
        let named = self.sections.iter_mut().filter(|section| !section.is_removed);
        let (names, records): (Vec<&[u8]>, Vec<_>) = named
            .filter_map(|section| Some((section.name.as_deref()?, &mut section.record)))
            .unzip();
        let table = if is_shared { &mut self.symbol_names } else { &mut self.section_names };
        for (record, offset) in records.into_iter().zip(table.add_merging_tails(&names)?) {
            record.name = offset;
        }
        Ok(())
    }
}
