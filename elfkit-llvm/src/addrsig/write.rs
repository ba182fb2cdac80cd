//! Writing the table.

use alloc::vec::Vec;

use elfkit_core::Result;
use elfkit_core::abi::SHF_EXCLUDE;
use elfkit_core::plugin::Encode;
use elfkit_core::write::{Contents, Draft, IndexEncoding, NewSection, SymbolId};

use crate::abi::SHT_LLVM_ADDRSIG;

/// A table to [`Encode`] into an object. It replaces the one that the object has.
#[derive(Clone, Debug, Default)]
pub struct NewAddrsig {
    symbols: Vec<SymbolId>,
}

impl NewAddrsig {
    /// Says that the addresses of these symbols matter, and no others.
    pub fn new(symbols: impl IntoIterator<Item = SymbolId>) -> Self {
        Self { symbols: symbols.into_iter().collect() }
    }
}

impl Encode for NewAddrsig {
    fn encode(&self, file: &mut Draft<'_>) -> Result<()> {
        for old in file.sections_of_type(SHT_LLVM_ADDRSIG)? {
            file.remove_section(old)?;
        }
        let mut indices = Contents::new();
        for &symbol in &self.symbols {
            indices.push_index(symbol, IndexEncoding::Uleb128);
        }
        let section = NewSection::new(".llvm_addrsig", SHT_LLVM_ADDRSIG)
            .with_flags(SHF_EXCLUDE)
            .with_link(file.symbol_table());
        file.add_section(section.with_contents(indices));
        Ok(())
    }
}
