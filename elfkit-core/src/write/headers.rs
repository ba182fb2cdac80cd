//! The file header and the section header table.

use alloc::vec::Vec;

use super::draft::Draft;
use super::handle::next_slot;
use super::index_map::IndexMap;
use super::refusal::too_large;
use crate::abi::{SHN_LORESERVE, SHN_XINDEX};
use crate::error::Result;
use crate::format::Format;
use crate::record::{HeaderRecord, IDENT_SIZE, Record, SectionRecord};

pub(crate) fn file_header_size(format: Format) -> u64 {
    IDENT_SIZE.saturating_add(HeaderRecord::size(format)) as u64
}

/// The size of a record, as the file header states it.
pub(crate) fn entry_size<R: Record>(format: Format) -> u16 {
    u16::try_from(R::size(format)).unwrap_or(0)
}

pub(crate) fn file_header(format: Format, ident: &[u8], header: &HeaderRecord) -> Result<Vec<u8>> {
    let mut bytes = ident.to_vec();
    header.write(format, &mut bytes).map_err(|value| too_large("ELF header", value))?;
    Ok(bytes)
}

impl Draft<'_> {
    /// Fills in `sh_link` and `sh_info`.
    pub(crate) fn resolve_links(&mut self, map: &IndexMap) -> Result<()> {
        for &slot in map.sections.order.iter().skip(1) {
            let id = self.section_id(slot);
            let section = self.section(id)?;
            let resolve = |field| self.resolve(map, field).map_err(|error| self.blame(slot, error));
            let fields = (resolve(section.link)?, section.info.map_or(Ok(0), resolve)?);
            let record = &mut self.section_mut(id)?.record;
            (record.link, record.info) = fields;
        }
        Ok(())
    }

    /// Encodes the section headers, and sets their count and name table in `header`.
    pub(crate) fn section_headers(
        &mut self,
        map: &IndexMap,
        header: &mut HeaderRecord,
    ) -> Result<Vec<u8>> {
        let count = next_slot(&map.sections.order);
        let names = self.tables.section_names.and_then(|slot| map.sections.get(slot));
        let short = |value: u32| u16::try_from(value).ok().filter(|&value| value < SHN_LORESERVE);
        // An escape that the original needed goes when the need does. A needless one is kept.
        let needed_count = self.original_sections >= SHN_LORESERVE.into();
        let needed_names = self.tables.section_names >= Some(SHN_LORESERVE.into());
        let zero = &mut self.section_mut(self.section_id(0))?.record;
        (header.shnum, zero.size) = match short(count) {
            Some(count) if needed_count => (count, 0),
            Some(count) if header.shnum != 0 => (count, zero.size),
            _ => (0, count.into()),
        };
        if let Some(names) = names {
            (header.shstrndx, zero.link) = match short(names) {
                Some(names) if needed_names => (names, 0),
                Some(names) if header.shstrndx != SHN_XINDEX => (names, zero.link),
                _ => (SHN_XINDEX, names),
            };
        }

        let size = SectionRecord::size(self.format).saturating_mul(count as usize);
        let mut table = Vec::with_capacity(size);
        for &slot in &map.sections.order {
            let written =
                self.section(self.section_id(slot))?.record.write(self.format, &mut table);
            written.map_err(|value| self.blame(slot, too_large("section header", value)))?;
        }
        Ok(table)
    }
}
