//! From an address to the symbol that covers it.

mod pieces;
mod radix_sort;
mod sweep;

use alloc::vec::Vec;

use self::pieces::Pieces;
use self::sweep::{Span, Sweep};
use crate::abi::{
    ET_REL, SHF_ALLOC, SHF_EXECINSTR, STB_LOCAL, STB_WEAK, STT_FILE, STT_NOTYPE, STT_SECTION,
    STT_TLS,
};
use crate::error::{Error, Result};
use crate::format::{Format, for_format};
use crate::read::elf::Elf;
use crate::read::{Place, Symbol, SymbolTable};

/// How many symbols ahead the sweep starts to load, since it jumps about in their table.
const LOOKAHEAD: usize = 32;

/// Answers which symbol covers an address.
///
/// It indexes `.symtab`, or the dynamic symbols if there is none. A symbol covers
/// `address..address + size`. Where several do:
///
/// - **Nested:** the one that starts last wins, then the shorter one.
/// - **Aliases**, with one range: global wins over weak, weak over local, then the lower index.
/// - **Size 0:** it covers its own address alone, and only where no sized symbol does.
///
/// Only symbols that are defined in a section count, and in a linked file only in a loaded one.
/// Section, file and TLS symbols do not, nor do
/// local labels with neither type nor size, such as Arm's `$x`.
///
/// In a **relocatable** file every section starts at 0: use [`find_in`](Self::find_in).
#[derive(Clone, Debug)]
pub struct AddressIndex<'a> {
    symbols: SymbolTable<'a>,
    /// In a relocatable file, the sections are laid end to end: where each starts, and its size.
    sections: Vec<(u64, u64)>,
    first_code_section: u32,
    pieces: Pieces,
}

impl<'a> AddressIndex<'a> {
    /// Indexes the functions and data of `elf`.
    pub fn new(elf: &Elf<'a>) -> Result<Self> {
        let mut symbols = if elf.readable_sections().is_empty() {
            SymbolTable::empty(*elf)
        } else {
            elf.symbols()?
        };
        if symbols.is_empty() {
            symbols = elf.dynamic_symbols()?;
        }
        let (sections, first_code_section) = lay_out_sections(elf)?;
        let unloaded = unloaded_sizes(elf);
        // A stale section index can name an unloaded section, but the address then lies outside it.
        let mut keep = |symbol: &Symbol<'a>| {
            unloaded
                .get(usize::from(symbol.record.shndx))
                .is_none_or(|&size| symbol.value() >= size)
        };
        // Large tables are in linked files, mostly of one format: that case is compiled apart.
        let pieces = match elf.format {
            Format::Elf64Le if sections.is_empty() => {
                cut_into_pieces(&symbols.assuming(Format::Elf64Le), &[], &mut keep)
            }
            _ => cut_into_pieces(&symbols, &sections, &mut keep),
        };
        Ok(Self { symbols, sections, first_code_section, pieces })
    }

    /// The symbol that covers `address`. Its offset is `address - symbol.address()`.
    ///
    /// In a relocatable file, `address` is an offset into the first section that holds code.
    #[inline(always)]
    pub fn find(&self, address: u64) -> Option<Symbol<'a>> {
        self.find_in(self.first_code_section, address)
    }

    /// The symbol that covers `address` in `section`, which only a relocatable file needs.
    #[inline(always)]
    pub fn find_in(&self, section: u32, address: u64) -> Option<Symbol<'a>> {
        let base = match self.sections.is_empty() {
            true => 0,
            false => self.sections.get(section as usize).filter(|&&(_, size)| address < size)?.0,
        };
        let owner = self.pieces.owner(base.wrapping_add(address))?;
        for_format!(self.symbols.elf.format, |format| self.symbols.assuming(format).get(owner))
    }
}

/// In a linked file, the size of each section that is not loaded, and 0 for the others.
fn unloaded_sizes(elf: &Elf<'_>) -> Vec<u64> {
    let sections = elf.readable_sections().iter().filter(|_| elf.file_type() != ET_REL);
    sections
        .map(|section| if section.flags().contains(SHF_ALLOC) { 0 } else { section.size() })
        .collect()
}

fn lay_out_sections(elf: &Elf<'_>) -> Result<(Vec<(u64, u64)>, u32)> {
    if elf.file_type() != ET_REL {
        return Ok((Vec::new(), 0));
    }
    let sections = elf.sections()?;
    let mut end = 0_u64;
    let laid_out = sections.iter().map(|section| {
        let size = if section.index() == 0 { 0 } else { section.size() };
        let start = end;
        end = end.checked_add(size).ok_or_else(|| {
            Error::malformed("section header table", "the sizes exceed 64 bits")
                .in_section(section.index())
        })?;
        Ok((start, size))
    });
    let code = sections
        .iter()
        .find(|section| section.flags().contains(SHF_EXECINSTR) && section.size() != 0);
    Ok((laid_out.collect::<Result<_>>()?, code.map_or(0, |section| section.index())))
}

#[inline(always)]
fn is_indexed(symbol: &Symbol<'_>) -> bool {
    let is_label =
        symbol.symbol_type() == STT_NOTYPE && symbol.binding() == STB_LOCAL && symbol.size() == 0;
    matches!(symbol.place(), Place::Section(_))
        && !is_label
        && !matches!(symbol.symbol_type(), STT_SECTION | STT_FILE | STT_TLS)
}

#[inline(always)]
fn span_of(symbol: &Symbol<'_>, sections: &[(u64, u64)]) -> Option<Span> {
    let (mut start, mut size) = (symbol.address(), symbol.size());
    if !sections.is_empty() {
        let Place::Section(section) = symbol.place() else { return None };
        let &(base, section_size) = sections.get(section as usize)?;
        size = size.min(section_size.checked_sub(start).filter(|&left| left != 0)?);
        start = start.wrapping_add(base);
    }
    let rank =
        u8::from(symbol.binding() != STB_LOCAL) << 1 | u8::from(symbol.binding() != STB_WEAK);
    Some(Span { start, size, index: symbol.index(), rank })
}

/// Sorts words that hold an address above a symbol index, and sweeps over the symbols in order.
#[inline(always)]
fn cut_into_pieces<'a>(
    symbols: &SymbolTable<'a>,
    sections: &[(u64, u64)],
    keep: &mut impl FnMut(&Symbol<'a>) -> bool,
) -> Pieces {
    let bits = |value: u64| u64::BITS.wrapping_sub(value.leading_zeros());
    let count = u32::try_from(symbols.len()).unwrap_or(u32::MAX);
    let index_bits = bits(count.into());
    let index_of = |word: u64| (word & !u64::MAX.wrapping_shl(index_bits) & 0xffff_ffff) as u32;

    let mut words = Vec::with_capacity(symbols.len());
    let (mut low, mut high) = (u64::MAX, 0);
    for index in 1..count {
        if let Some(symbol) = symbols.get(index)
            && is_indexed(&symbol)
            && keep(&symbol)
            && let Some(span) = span_of(&symbol, sections)
        {
            (low, high) = (low.min(span.start), high.max(span.start));
            words.push(span.start.wrapping_shl(index_bits) | u64::from(index));
        }
    }

    let mut spare = Vec::with_capacity(words.capacity());
    let word_bits = index_bits.wrapping_add(bits(high.saturating_sub(low)));
    if word_bits <= u64::BITS {
        words.iter_mut().for_each(|word| *word = word.wrapping_sub(low.wrapping_shl(index_bits)));
        radix_sort::sort_by_bits(&mut words, &mut spare, index_bits..word_bits);
    } else {
        let symbols = *symbols;
        words.sort_by_cached_key(move |&word| {
            Some(span_of(&symbols.get(index_of(word))?, sections)?.start)
        });
    }

    let mut sweep = Sweep::new(spare);
    for (position, &word) in words.iter().enumerate() {
        if let Some(&ahead) = words.get(position.wrapping_add(LOOKAHEAD)) {
            symbols.prefetch_entry(index_of(ahead));
        }
        if let Some(symbol) = symbols.get(index_of(word))
            && let Some(span) = span_of(&symbol, sections)
        {
            sweep.add(span);
        }
    }
    sweep.finish()
}
