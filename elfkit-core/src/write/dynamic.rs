//! What a dynamic loader reads: `.dynsym`, `.dynstr`, the hash tables and `.dynamic`.

use alloc::vec::Vec;

use hashbrown::HashSet;

use super::draft::Draft;
use super::handle::{SectionId, SymbolId, next_slot};
use super::hash_table;
use super::index_map::{IndexMap, Renumbering};
use super::refusal::{refused, too_large};
use super::section::{Body, NewSection};
use super::sparse::Sparse;
use super::strings::Strings;
use super::tables::Bodies;
use crate::abi::{self, DynamicTag, SHF_ALLOC};
use crate::error::Result;
use crate::lookup::hash::{gnu_hash, sysv_hash};
use crate::read::RelocationEncoding;
use crate::record::{DynamicRecord, Record, SymbolRecord};

/// Which hash tables a shared object gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HashStyle {
    /// `.gnu.hash`, which MIPS cannot have.
    Gnu,
    /// `.hash`.
    Sysv,
    /// Both.
    Both,
}

/// The value of a dynamic entry.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DynamicValue {
    /// This number.
    Number(u64),
    /// The offset of this string in `.dynstr`, as `DT_NEEDED` and `DT_SONAME` take.
    String(Vec<u8>),
    /// The address of a section.
    SectionAddress(SectionId),
    /// The size of a section.
    SectionSize(SectionId),
    /// The address of a symbol.
    SymbolAddress(SymbolId),
}

pub(crate) type Entries = Vec<(DynamicTag, DynamicValue)>;

#[derive(Debug)]
pub(crate) struct Dynamic {
    entries: Entries,
    table: SectionId,
    symbol_table: SectionId,
    pub(crate) symbols: Renumbering,
    names: Vec<u32>,
    local_count: usize,
}

impl Dynamic {
    /// Adds the sections, and fills those that do not depend on addresses.
    pub(crate) fn add_to<'a>(
        draft: &mut Draft<'a>,
        mut entries: Entries,
        style: HashStyle,
        bodies: &mut Bodies<'a>,
    ) -> Result<Self> {
        let (format, word) = (draft.format, u64::from(draft.format.word_size()));
        if draft.machine == abi::EM_MIPS && style != HashStyle::Sysv {
            return Err(refused("hash table", "MIPS cannot have a GNU table"));
        }
        let (order, local_count, first_defined) = order_symbols(draft)?;
        let symbols = order.iter().filter_map(|&slot| draft.symbols.get(slot as usize));
        let names: Vec<&[u8]> =
            symbols.map(|it| draft.symbol_names.get(it.name).as_bytes()).collect();
        let mut strings = Strings::new();
        let name_offsets = strings.add_merging_tails(&names)?;
        for (_, value) in &mut entries {
            if let DynamicValue::String(text) = value {
                *value = DynamicValue::Number(strings.add(text)?.into());
            }
        }

        let mut hash_tables = Vec::new();
        if style != HashStyle::Sysv {
            let defined = names.iter().skip(first_defined as usize);
            let hashes: Vec<u32> = defined.map(|name| gnu_hash(name)).collect();
            let section =
                NewSection::generated(".gnu.hash", abi::SHT_GNU_HASH).with_alignment(word);
            // Only in ELF32 are all its entries of one size.
            let section = section.with_entry_size(if format.is_64() { 0 } else { 4 });
            hash_tables.push((
                abi::DT_GNU_HASH,
                section,
                hash_table::gnu(format, first_defined, &hashes)?,
            ));
        }
        if style != HashStyle::Gnu {
            let hashes: Vec<u32> = names.iter().map(|name| sysv_hash(name)).collect();
            let size = if draft.machine == abi::EM_S390 { word } else { 4 };
            let section = NewSection::generated(".hash", abi::SHT_HASH).with_alignment(size);
            let table = hash_table::sysv(format, size == 8, local_count as usize, &hashes);
            hash_tables.push((abi::DT_HASH, section.with_entry_size(size), table));
        }

        let string_table = NewSection::generated(".dynstr", abi::SHT_STRTAB).with_flags(SHF_ALLOC);
        let string_table = draft.add_section(string_table);
        bodies.set(draft, string_table.slot, strings.into_contents());
        let symbol_table = draft.symbol_section(".dynsym", abi::SHT_DYNSYM).with_flags(SHF_ALLOC);
        let symbol_table =
            draft.add_section(symbol_table.with_link(string_table).with_info(local_count));
        let mut generated = alloc::vec![
            (abi::DT_SYMTAB, DynamicValue::SectionAddress(symbol_table)),
            (abi::DT_SYMENT, DynamicValue::Number(SymbolRecord::size(format) as u64)),
            (abi::DT_STRTAB, DynamicValue::SectionAddress(string_table)),
            (abi::DT_STRSZ, DynamicValue::SectionSize(string_table)),
        ];
        for (tag, section, table) in hash_tables {
            let id = draft.add_section(section.with_flags(SHF_ALLOC).with_link(symbol_table));
            bodies.set(draft, id.slot, Sparse::of(table));
            generated.push((tag, DynamicValue::SectionAddress(id)));
        }
        link_relocations(draft, symbol_table, &mut generated)?;
        let is_reserved = |tag| tag == abi::DT_NULL || generated.iter().any(|entry| entry.0 == tag);
        if let Some((tag, _)) = entries.iter().find(|(tag, _)| is_reserved(*tag)) {
            return Err(
                refused("dynamic entry", "the builder writes this tag itself").with_value(tag.0)
            );
        }
        entries.append(&mut generated);
        entries.push((abi::DT_NULL, DynamicValue::Number(0)));

        let table = NewSection::generated(".dynamic", abi::SHT_DYNAMIC)
            .with_flags(SHF_ALLOC | abi::SHF_WRITE)
            .with_alignment(word)
            .with_entry_size(DynamicRecord::size(format) as u64)
            .with_link(string_table);
        Ok(Self {
            entries,
            table: draft.add_section(table),
            symbol_table,
            symbols: Renumbering::new(order, draft.symbols.len(), 0),
            names: name_offsets,
            local_count: local_count as usize,
        })
    }

    /// Fills the sections that hold addresses.
    pub(crate) fn encode<'a>(
        &self,
        draft: &mut Draft<'a>,
        map: &IndexMap,
        bodies: &mut Bodies<'a>,
    ) -> Result<()> {
        if map.sections.order.len() > abi::SHN_LORESERVE.into() {
            return Err(refused("dynamic symbol table", "cannot refer to so many sections"));
        }
        let symbols =
            draft.symbol_entries(&self.symbols.order, &map.sections, |index, record| {
                record.name = self.names.get(index).copied().unwrap_or(0);
                if index < self.local_count {
                    (record.info, record.other) = (record.info & 0xf, record.other & !3);
                }
            })?;
        bodies.set(draft, self.symbol_table.slot, Sparse::of(symbols));

        let mut table = Vec::new();
        for (tag, value) in &self.entries {
            let value = match *value {
                DynamicValue::Number(number) => number,
                DynamicValue::String(_) => 0,
                DynamicValue::SectionAddress(id) => draft.section(id)?.record.address,
                DynamicValue::SectionSize(id) => draft.section(id)?.record.size,
                DynamicValue::SymbolAddress(id) => {
                    draft.final_value(id.slot, draft.symbol(id)?, 0)?
                }
            };
            let written = DynamicRecord { tag: tag.0, value }.write(draft.format, &mut table);
            written.map_err(|value| too_large("dynamic entry", value))?;
        }
        bodies.set(draft, self.table.slot, Sparse::of(table));
        Ok(())
    }
}

/// The slots, encodings and lengths of the relocation sections that the loader applies.
fn loaded_relocations<'d>(
    draft: &'d Draft<'_>,
) -> impl Iterator<Item = (u32, RelocationEncoding, &'d [super::relocation::NewRelocation])> {
    draft.kept_sections().filter_map(|(slot, section)| {
        let Body::Relocations(encoding, entries) = &section.body else { return None };
        let target = draft.section(section.relocation_target()?).ok()?;
        target.has(SHF_ALLOC).then_some((slot, *encoding, entries.as_slice()))
    })
}

/// The slots of `.dynsym`, the number of its locals, and the index of its first export.
///
/// A symbol that is not exported is there, as a local, only if a relocation needs it.
fn order_symbols(draft: &Draft<'_>) -> Result<(Vec<u32>, u32, u32)> {
    let relocations = loaded_relocations(draft).flat_map(|(_, _, entries)| entries);
    let needed: HashSet<u32> = relocations.filter_map(|entry| Some(entry.symbol?.slot)).collect();
    let (mut order, mut imports, mut exports) = (alloc::vec![0], Vec::new(), Vec::new());
    for (slot, symbol) in (0..).zip(&draft.symbols).skip(1).filter(|(_, it)| !it.is_removed) {
        let is_hidden =
            matches!(abi::Visibility(symbol.other & 3), abi::STV_HIDDEN | abi::STV_INTERNAL);
        match (symbol.is_local() || is_hidden, symbol.is_defined()) {
            (true, _) if !needed.contains(&slot) => {}
            (true, true) => order.push(slot),
            (true, false) => {
                let error = refused("symbol", "is undefined, and cannot be imported");
                return Err(error.with_detail(draft.label(symbol)));
            }
            (false, false) => imports.push(slot),
            (false, true) => {
                exports.push((gnu_hash(draft.symbol_names.get(symbol.name).as_bytes()), slot))
            }
        }
    }
    let local_count = next_slot(&order);
    order.append(&mut imports);
    let first_export = next_slot(&order);
    let count = exports.len();
    exports.sort_by_key(|&(hash, _)| hash_table::gnu_bucket(hash, count));
    order.extend(exports.into_iter().map(|(_, slot)| slot));
    Ok((order, local_count, first_export))
}

/// Makes the relocations of loaded sections dynamic. The layout keeps each kind together.
fn link_relocations(draft: &mut Draft<'_>, symbols: SectionId, tags: &mut Entries) -> Result<()> {
    let tables: Vec<_> =
        loaded_relocations(draft).map(|(slot, kind, all)| (slot, kind, all.len())).collect();
    let mut patches_text = false;
    for &(slot, encoding, _) in &tables {
        if encoding == RelocationEncoding::Crel {
            return Err(draft.blame(slot, refused("relocation", "loaders do not read CREL")));
        }
        let section = draft.section_mut(draft.section_id(slot))?;
        section.record.flags |= SHF_ALLOC.0;
        section.link = symbols.into();
        if let Some(target) = section.relocation_target() {
            patches_text |= !draft.section(target)?.has(abi::SHF_WRITE);
        }
    }
    for (encoding, [address_tag, size_tag, unit_tag]) in [
        (RelocationEncoding::Rel, [abi::DT_REL, abi::DT_RELSZ, abi::DT_RELENT]),
        (RelocationEncoding::Rela, [abi::DT_RELA, abi::DT_RELASZ, abi::DT_RELAENT]),
    ] {
        let alike = tables.iter().filter(|table| table.1 == encoding);
        let Some(&(first, ..)) = alike.clone().next() else { continue };
        let unit = encoding.unit(draft.format);
        let size = alike.map(|table| table.2).sum::<usize>().saturating_mul(unit);
        tags.extend([
            (address_tag, DynamicValue::SectionAddress(draft.section_id(first))),
            (size_tag, DynamicValue::Number(size as u64)),
            (unit_tag, DynamicValue::Number(unit as u64)),
        ]);
    }
    tags.extend(patches_text.then_some((abi::DT_TEXTREL, DynamicValue::Number(0))));
    Ok(())
}
