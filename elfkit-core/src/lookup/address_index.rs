//! From an address to the symbol that covers it.

use alloc::vec::Vec;
use core::cmp::Reverse;

use super::radix_sort::sort_by_bits;
use crate::abi::{
    ET_REL, SHF_EXECINSTR, STB_LOCAL, STB_WEAK, STT_FILE, STT_NOTYPE, STT_SECTION, STT_TLS,
};
use crate::error::{Error, Result};
use crate::format::for_format;
use crate::read::elf::Elf;
use crate::read::{Place, Symbol, SymbolTable};

/// Symbol 0 is never indexed, so it marks the gaps.
const GAP: u32 = 0;
/// The most boundaries that a query compares without searching.
const WINDOW: usize = 4;

/// Answers which symbol covers an address.
///
/// It indexes `.symtab`, or the dynamic symbols if there is none. A symbol covers
/// `address..address + size`. Where several do:
///
/// - **Nested:** the one that starts last wins, then the shorter one.
/// - **Aliases**, with one range: global wins over weak, weak over local, then the lower index.
/// - **Size 0:** it covers its own address alone, and only where no sized symbol does.
///
/// Only symbols that are defined in a section count. Section, file and TLS symbols do not, nor do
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
    /// For each 2^`shift` addresses from the first piece on, the piece that holds the first.
    directory: Vec<u32>,
    shift: u32,
}

/// The address space cut into pieces that have one owner each.
#[derive(Clone, Debug, Default)]
struct Pieces {
    starts: Vec<u64>,
    owners: Vec<u32>,
}

impl Pieces {
    #[inline]
    fn push(&mut self, start: u64, owner: u32) {
        // A piece without addresses is dropped, with no branch to mispredict.
        let kept = self.starts.len().wrapping_sub((self.starts.last() == Some(&start)).into());
        self.starts.truncate(kept);
        self.owners.truncate(kept);
        self.starts.push(start);
        self.owners.push(owner);
    }
}

#[derive(Clone, Copy)]
struct Span {
    start: u64,
    size: u64,
    index: u32,
    rank: u8,
}

impl Span {
    fn end(&self) -> u64 {
        self.start.saturating_add(self.size.max(1))
    }

    /// Of two spans with one start, the greater wins.
    fn precedence(&self) -> impl Ord + use<> {
        (self.size != 0, Reverse(self.size), self.rank, Reverse(self.index))
    }
}

impl<'a> AddressIndex<'a> {
    /// Indexes the functions and data of `elf`.
    pub fn new(elf: &Elf<'a>) -> Result<Self> {
        Self::with_filter(elf, |_| true)
    }

    /// Indexes only the symbols that `keep` accepts.
    pub fn with_filter(elf: &Elf<'a>, mut keep: impl FnMut(&Symbol<'a>) -> bool) -> Result<Self> {
        let mut symbols = if elf.readable_sections().is_empty() {
            SymbolTable::empty(*elf)
        } else {
            elf.symbols()?
        };
        if symbols.is_empty() {
            symbols = elf.dynamic_symbols()?;
        }
        let (sections, first_code_section) = lay_out_sections(elf)?;
        let mut spans = Vec::with_capacity(symbols.len());
        for_format!(elf.format, |format| {
            let symbols = symbols.assuming(format);
            let all = (1..=u32::MAX).map_while(|index| symbols.get(index));
            spans.extend(
                all.filter_map(|symbol| span_of(&symbol, &sections).filter(|_| keep(&symbol))),
            );
        });
        let pieces = flatten(&spans);
        let (directory, shift) = directory(&pieces.starts);
        Ok(Self { symbols, sections, first_code_section, pieces, directory, shift })
    }

    /// The symbol that covers `address`. Its offset is `address - symbol.address()`.
    ///
    /// In a relocatable file, `address` is an offset into the first section that holds code.
    #[inline]
    pub fn find(&self, address: u64) -> Option<Symbol<'a>> {
        self.find_in(self.first_code_section, address)
    }

    /// The symbol that covers `address` in `section`, which only a relocatable file needs.
    #[inline]
    pub fn find_in(&self, section: u32, mut address: u64) -> Option<Symbol<'a>> {
        if !self.sections.is_empty() {
            let &(start, _) =
                self.sections.get(section as usize).filter(|&&(_, size)| address < size)?;
            address = start.wrapping_add(address);
        }
        self.symbols.get(self.owner(address).filter(|&owner| owner != GAP)?)
    }

    #[inline]
    fn owner(&self, address: u64) -> Option<u32> {
        let Pieces { starts, owners } = &self.pieces;
        let slot = usize::try_from(address.checked_sub(*starts.first()?)?.wrapping_shr(self.shift))
            .ok()?;
        let &[first, last] = self.directory.get(slot..)?.first_chunk()?;
        let later = starts.get((first as usize).wrapping_add(1)..)?;
        let candidates = last.wrapping_sub(first) as usize;
        let passed = match later.first_chunk::<WINDOW>() {
            Some(window) if candidates <= WINDOW => {
                window.iter().map(|&start| usize::from(start <= address)).sum()
            }
            _ => later.get(..candidates)?.partition_point(|&start| start <= address),
        };
        owners.get(passed.wrapping_add(first as usize)).copied()
    }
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
fn span_of(symbol: &Symbol<'_>, sections: &[(u64, u64)]) -> Option<Span> {
    let Place::Section(section) = symbol.place() else { return None };
    match (symbol.symbol_type(), symbol.binding(), symbol.size()) {
        (STT_SECTION | STT_FILE | STT_TLS, ..) | (STT_NOTYPE, STB_LOCAL, 0) => return None,
        _ => {}
    }
    let (mut start, mut size) = (symbol.address(), symbol.size());
    if !sections.is_empty() {
        let &(base, section_size) = sections.get(section as usize)?;
        size = size.min(section_size.checked_sub(start).filter(|&left| left != 0)?);
        start = start.wrapping_add(base);
    }
    let rank =
        u8::from(symbol.binding() != STB_LOCAL) << 1 | u8::from(symbol.binding() != STB_WEAK);
    Some(Span { start, size, index: symbol.index(), rank })
}

/// The positions in `spans` in order of start, in the low bits of each word; and their mask.
fn order_by_start(spans: &[Span]) -> (Vec<u64>, u64) {
    let (low, high) = spans
        .iter()
        .fold((u64::MAX, 0), |(low, high), span| (span.start.min(low), span.start.max(high)));
    let bits = |value: u64| u64::BITS.wrapping_sub(value.leading_zeros());
    let position_bits = bits(spans.len() as u64);
    let word_bits = position_bits.wrapping_add(bits(high.saturating_sub(low)));
    if word_bits > u64::BITS {
        let mut order: Vec<u64> = (0..spans.len() as u64).collect();
        order.sort_by_key(|&position| span_at(spans, position).map(|span| span.start));
        return (order, u64::MAX);
    }
    let pack = |(position, span): (usize, &Span)| {
        span.start.wrapping_sub(low).wrapping_shl(position_bits) | position as u64
    };
    let mut order = spans.iter().enumerate().map(pack).collect();
    sort_by_bits(&mut order, position_bits..word_bits);
    (order, !u64::MAX.wrapping_shl(position_bits))
}

#[inline(always)]
fn span_at(spans: &[Span], position: u64) -> Option<Span> {
    spans.get(usize::try_from(position).ok()?).copied()
}

/// Resolves every overlap once, so that a query is one search.
fn flatten(spans: &[Span]) -> Pieces {
    let (order, mask) = order_by_start(spans);
    let capacity = spans.len().saturating_mul(2);
    let mut pieces =
        Pieces { starts: Vec::with_capacity(capacity), owners: Vec::with_capacity(capacity) };
    // The spans that have started, the winner last. Those below it may have ended.
    let mut open: Vec<Span> = Vec::new();
    let mut sorted = order.iter().filter_map(|word| span_at(spans, word & mask)).peekable();
    while let Some(span) = sorted.next() {
        let next_start = sorted.peek().map_or(u64::MAX, |next| next.start);
        if open.is_empty() && span.end() <= next_start {
            pieces.push(span.start, span.index);
            pieces.push(span.end(), GAP);
            continue;
        }
        let enclosing = open.len();
        open.push(span);
        open.extend(core::iter::from_fn(|| sorted.next_if(|next| next.start == span.start)));
        let fresh = open.get_mut(enclosing..).unwrap_or_default();
        fresh.sort_unstable_by_key(Span::precedence);
        if enclosing != 0 && fresh.last().is_some_and(|winner| winner.size == 0) {
            open.truncate(enclosing);
        } else if let Some(winner) = open.last() {
            pieces.push(span.start, winner.index);
        }
        close_up_to(sorted.peek().map_or(u64::MAX, |next| next.start), &mut open, &mut pieces);
    }
    pieces
}

/// Ends the open spans that do not reach past `limit`, handing over to those around them.
fn close_up_to(limit: u64, open: &mut Vec<Span>, pieces: &mut Pieces) {
    while let Some(end) = open.last().map(Span::end).filter(|&end| end <= limit) {
        while open.pop_if(|span| span.end() <= end).is_some() {}
        pieces.push(end, open.last().map_or(GAP, |span| span.index));
    }
}

/// A direct table on the top bits of an address, with about one slot for each piece.
fn directory(starts: &[u64]) -> (Vec<u32>, u32) {
    let (Some(&first), Some((&last, _))) = (starts.first(), starts.split_last()) else {
        return (Vec::new(), 0);
    };
    let range = last.wrapping_sub(first);
    let shift = (starts.len() as u64).leading_zeros().saturating_sub(range.leading_zeros());
    let slot_of =
        |start: u64| usize::try_from(start.wrapping_sub(first).wrapping_shr(shift)).unwrap_or(0);
    let mut directory = alloc::vec![0_u32; slot_of(last).saturating_add(2)];
    for (piece, &start) in (0_u32..u32::MAX).zip(starts) {
        if let Some(slot) = directory.get_mut(slot_of(start).wrapping_add(1)) {
            *slot = piece;
        }
    }
    directory.iter_mut().fold(0, |before, slot| {
        *slot = before.max(*slot);
        *slot
    });
    (directory, shift)
}
