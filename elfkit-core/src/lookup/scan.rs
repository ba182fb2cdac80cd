//! Searching `.symtab`, which has no hash table.

use super::definition::{Definition, Via};
use super::query::{Joined, is_candidate};
use crate::abi::STB_LOCAL;
use crate::read::SymbolTable;

/// The first symbol called `name` that is not local, or else the first local one.
pub(super) fn find_one<'a>(symbols: &SymbolTable<'a>, name: Joined<'_>) -> Option<Definition<'a>> {
    let mut local = None;
    for symbol in symbols {
        if name.is_at(symbols.strings, symbol.record.name) && is_candidate(&symbol) {
            let definition = Some(Definition { symbol, via: Via::Scan });
            if symbol.binding() != STB_LOCAL {
                return definition;
            }
            local = local.or(definition);
        }
    }
    local
}

/// The names of a batch that the dynamic symbols do not define.
#[cfg(feature = "alloc")]
#[derive(Default)]
pub(super) struct Pending<'q>(alloc::vec::Vec<(usize, &'q [u8])>);

#[cfg(feature = "alloc")]
impl<'q> Pending<'q> {
    pub(super) fn push(&mut self, position: usize, name: &'q [u8]) {
        self.0.push((position, name));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// [`find_one`] for each name, in one pass: it indexes the few names, not the many symbols.
    pub(super) fn resolve<'a>(
        &self,
        symbols: &SymbolTable<'a>,
        mut found: impl FnMut(usize, Definition<'a>),
    ) {
        let mut best: hashbrown::HashMap<&[u8], Option<(u32, bool)>> =
            self.0.iter().map(|&(_, name)| (name, None)).collect();
        let filter = NameFilter::new(best.keys().copied());
        // The margin lets the search for the NUL use whole blocks.
        let reach = (self.0.iter().map(|(_, name)| name.len() as u64).max().unwrap_or(0))
            .saturating_add(64);
        for symbol in symbols {
            let tail = symbols.strings.data.get(symbol.record.name as usize..).unwrap_or_default();
            if let Some(name) =
                crate::read::StringTable::new(crate::bytes::at_most(tail, reach)).find(0)
                && filter.may_hold(name.as_bytes())
                && is_candidate(&symbol)
                && let Some(best) = best.get_mut(name.as_bytes())
            {
                let is_local = symbol.binding() == STB_LOCAL;
                if best.is_none_or(|(_, best_is_local)| best_is_local && !is_local) {
                    *best = Some((symbol.index(), is_local));
                }
            }
        }
        for &(position, name) in &self.0 {
            if let Some(symbol) =
                best.get(name).copied().flatten().and_then(|(index, _)| symbols.get(index))
            {
                found(position, Definition { symbol, via: Via::Scan });
            }
        }
    }
}

/// Rules most names out from their length and a few bytes, before they are hashed in full.
#[cfg(feature = "alloc")]
struct NameFilter(alloc::vec::Vec<u64>);

#[cfg(feature = "alloc")]
impl NameFilter {
    fn new<'q>(names: impl ExactSizeIterator<Item = &'q [u8]>) -> Self {
        let mut filter = Self(alloc::vec![0; names.len().saturating_mul(2).next_power_of_two()]);
        for name in names {
            let (word, bit) = filter.place(name);
            if let Some(word) = filter.0.get_mut(word) {
                *word |= bit;
            }
        }
        filter
    }

    #[inline(always)]
    fn place(&self, name: &[u8]) -> (usize, u64) {
        let word = |bytes: Option<&[u8; 8]>| bytes.map_or(0, |bytes| u64::from_le_bytes(*bytes));
        let middle = name.get(name.len() / 2..).and_then(<[u8]>::first_chunk);
        let sample = word(name.last_chunk()) ^ word(middle).rotate_left(29) ^ name.len() as u64;
        let mixed = (sample ^ sample >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (
            (mixed >> 32) as usize & self.0.len().wrapping_sub(1),
            1_u64.wrapping_shl((mixed >> 58) as u32),
        )
    }

    #[inline(always)]
    fn may_hold(&self, name: &[u8]) -> bool {
        let (word, bit) = self.place(name);
        self.0.get(word).is_some_and(|word| word & bit != 0)
    }
}
