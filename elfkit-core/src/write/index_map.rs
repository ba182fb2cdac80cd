//! From old indices to new ones.

use alloc::vec::Vec;

use crate::error::{Error, Result};

/// Where each item of one table went.
#[derive(Clone, Debug, Default)]
pub(crate) struct Renumbering {
    new_indices: Vec<u32>,
    /// The slots that are kept, in their new order.
    pub(crate) order: Vec<u32>,
    /// How many slots come from the file being edited.
    original_count: usize,
    pub(crate) moves_originals: bool,
}

const REMOVED: u32 = u32::MAX;

impl Renumbering {
    pub(crate) fn new(order: Vec<u32>, slot_count: usize, original_count: usize) -> Self {
        let mut new_indices = alloc::vec![REMOVED; slot_count];
        for (&slot, index) in order.iter().zip(0..) {
            if let Some(entry) = new_indices.get_mut(slot as usize) {
                *entry = index;
            }
        }
        let mut originals = new_indices.iter().take(original_count).zip(0..);
        let moves_originals = originals.any(|(&new, old)| new != old);
        Self { new_indices, order, original_count, moves_originals }
    }

    #[inline]
    pub(crate) fn get(&self, slot: u32) -> Option<u32> {
        self.new_indices.get(slot as usize).copied().filter(|&index| index != REMOVED)
    }

    fn original(&self, index: u32, structure: &'static str) -> Result<Option<u32>> {
        if index as usize >= self.original_count {
            return Err(Error::malformed(structure, "out of range").with_value(index.into()));
        }
        Ok(self.get(index))
    }
}

/// How an edit renumbers sections and the symbols of `.symtab`.
#[derive(Clone, Debug)]
pub struct IndexMap {
    pub(crate) sections: Renumbering,
    pub(crate) symbols: Renumbering,
    pub(crate) symbol_table: Option<u32>,
}

impl IndexMap {
    /// The new index of a section. `None` if it is removed, and an error if there never was one.
    pub fn section(&self, old_index: u32) -> Result<Option<u32>> {
        self.sections.original(old_index, "section index")
    }

    /// The new index of a symbol. `None` if it is removed, and an error if there never was one.
    pub fn symbol(&self, old_index: u32) -> Result<Option<u32>> {
        self.symbols.original(old_index, "symbol index")
    }

    /// Whether `link`, an `sh_link` of the old file, names a symbol table whose indices change.
    ///
    /// False for 0, by which other tools mark indices that they have left stale.
    pub fn renumbers_symbols_of(&self, link: u32) -> bool {
        self.symbols.moves_originals && self.symbol_table == Some(link)
    }
}
