//! Reading a profile in either encoding.

use alloc::vec::Vec;
use core::iter::FusedIterator;

use elfkit_core::abi::{SHF_EXCLUDE, SectionType};
use elfkit_core::plugin::Decode;
use elfkit_core::read::{Relocations, Section, Symbol, SymbolTable};
use elfkit_core::{Cursor, Elf, Error, ErrorKind, Result};

use super::edge::{Edge, Endpoint, name_limit, shown_name};
use crate::abi::{SHT_LLVM_CALL_GRAPH_PROFILE, SHT_LLVM_CALL_GRAPH_PROFILE_V0};
use crate::relocated::RelocatedSection;

pub(super) const WHAT: &str = "call-graph profile";

/// How a section stores a profile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// Weights with two relocations each: what LLVM writes and lld reads from version 13.
    #[default]
    Relocations,
    /// Two symbol indices and a weight, as up to LLVM 12. Later linkers silently ignore these.
    Tuples,
}

impl Encoding {
    pub(super) fn of(section_type: SectionType) -> Option<Self> {
        match section_type {
            SHT_LLVM_CALL_GRAPH_PROFILE => Some(Self::Relocations),
            SHT_LLVM_CALL_GRAPH_PROFILE_V0 => Some(Self::Tuples),
            _ => None,
        }
    }

    pub(super) fn entry_size(self) -> u8 {
        match self {
            Self::Relocations => 8,
            Self::Tuples => 16,
        }
    }
}

pub(super) fn is_profile(section: &Section<'_>) -> bool {
    Encoding::of(section.section_type()).is_some()
}

/// The call-graph profile of one object, over all its profile sections.
///
/// It borrows the file. Only relocations that are out of order or in several tables are copied.
#[derive(Clone, Debug)]
pub struct CallGraphProfile<'a> {
    parts: Vec<Part<'a>>,
    symbols: SymbolTable<'a>,
    len: usize,
    stale_section: Option<u32>,
}

#[derive(Clone, Debug)]
struct Part<'a> {
    stored: RelocatedSection<'a>,
    encoding: Encoding,
    /// The symbols of the relocations, where they cannot be read in place.
    sorted_symbols: Option<Vec<u32>>,
}

impl<'a> Decode<'a> for CallGraphProfile<'a> {
    fn decode(elf: &Elf<'a>) -> Result<Option<Self>> {
        let sections = RelocatedSection::gather(elf, WHAT, is_profile)?;
        if sections.is_empty() {
            return Ok(None);
        }
        let symbols = elf.symbols()?;
        let parts = sections.into_iter().map(|stored| Part::new(stored, &symbols));
        let parts: Vec<_> = parts.collect::<Result<_>>()?;
        let stale = parts.iter().find(|part| part.is_stale());
        let stale_section = stale.map(|part| part.stored.section.index());
        Ok(Some(Self { len: parts.iter().map(Part::len).sum(), parts, symbols, stale_section }))
    }
}

impl<'a> CallGraphProfile<'a> {
    /// The number of edges.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no edges.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// [`Encoding::Tuples`] if any of its sections has that form.
    pub fn encoding(&self) -> Encoding {
        let mut encodings = self.parts.iter().map(|part| part.encoding);
        encodings.find(|&encoding| encoding == Encoding::Tuples).unwrap_or_default()
    }

    /// Whether `strip`, `objcopy` or `ld -r` left tuples with the indices of an older symbol table.
    pub fn is_stale(&self) -> bool {
        self.stale_section.is_some()
    }

    /// The edges as stored, by symbol index. Index 0 is an end that a tool lost.
    pub fn iter(&self) -> Edges<'_> {
        Edges { parts: self.parts.iter(), current: None, left: self.len }
    }

    /// The symbol that an index of this profile names. A stale profile is an error.
    ///
    /// An index past the symbol table, which no edge has, is [`ErrorKind::NotFound`].
    pub fn symbol(&self, index: u32) -> Result<Symbol<'a>> {
        self.check_fresh()?;
        let missing = || Error::new(ErrorKind::NotFound, WHAT, "no such symbol");
        self.symbols.get(index).ok_or_else(|| missing().with_value(index.into()))
    }

    /// The edges by name. A stale profile is an error.
    pub fn named_edges(&self) -> Result<Vec<Edge<Endpoint<'a>>>> {
        self.check_fresh()?;
        let mut admit = name_limit();
        self.iter().map(|edge| admit(edge.try_map(|index| self.endpoint(index))?)).collect()
    }

    pub(super) fn endpoint(&self, index: u32) -> Result<Endpoint<'a>> {
        let symbol = self.symbol(index)?;
        Ok(Endpoint::new(0, &symbol, shown_name(&symbol)?))
    }

    /// An error that says so if the profile [is stale](Self::is_stale).
    pub fn check_fresh(&self) -> Result<()> {
        self.stale_section
            .map_or(Ok(()), |index| Err(Error::malformed(WHAT, STALE).in_section(index)))
    }

    /// Why lld 22 cannot use the profile as it is stored.
    pub(super) fn fault(&self) -> Option<&'static str> {
        match self.parts.as_slice() {
            _ if self.encoding() == Encoding::Tuples => Some("lld 13 and later ignore tuples"),
            [part] if part.stored.section.entry_size() != 8 => {
                Some("lld refuses its sh_entsize, as GNU ld -r leaves it")
            }
            [part] if !part.stored.section.flags().contains(SHF_EXCLUDE) => {
                Some("lld ignores it without SHF_EXCLUDE")
            }
            [part] if part.sorted_symbols.is_some() => Some("lld misreads its relocations"),
            [_] => None,
            _ => Some("lld reads only the last of its sections"),
        }
    }
}

impl<'p> IntoIterator for &'p CallGraphProfile<'_> {
    type Item = Edge<u32>;
    type IntoIter = Edges<'p>;

    fn into_iter(self) -> Edges<'p> {
        self.iter()
    }
}

pub(super) const STALE: &str =
    "stale: a tool such as strip or ld -r rewrote the symbol table, but not these indices";

impl<'a> Part<'a> {
    fn new(stored: RelocatedSection<'a>, symbols: &SymbolTable<'a>) -> Result<Self> {
        let encoding = Encoding::of(stored.section.section_type()).unwrap_or_default();
        let mut part = Self { stored, encoding, sorted_symbols: None };
        let size = part.stored.cursor().rest().len();
        if !size.is_multiple_of(encoding.entry_size().into()) {
            return Err(part.malformed("ends inside an entry").with_value(size as u64));
        }
        let highest = match encoding {
            Encoding::Relocations => part.check_relocations()?,
            Encoding::Tuples if part.is_stale() => None,
            Encoding::Tuples => part.edges().map(|edge| edge.from.max(edge.to)).max(),
        };
        match highest {
            Some(index) if symbols.get(index).is_none() => {
                Err(part.malformed("an edge names no symbol").with_value(index.into()))
            }
            _ => Ok(part),
        }
    }

    /// Checks that there are two for each weight, and returns their highest symbol.
    fn check_relocations(&mut self) -> Result<Option<u32>> {
        let (mut count, mut highest, mut last_offset) = (0_usize, None, 0);
        let mut in_place = self.stored.tables.len() <= 1;
        for entry in self.stored.tables.iter().flat_map(|table| table.iter()) {
            let entry = entry?;
            count = count.saturating_add(1);
            highest = highest.max(Some(entry.symbol));
            in_place &= last_offset <= entry.offset;
            last_offset = entry.offset;
        }
        if count != self.len().saturating_mul(2) {
            let error = self.malformed(match count {
                0 => "the relocations that name its functions are gone",
                _ => "each weight needs two relocations",
            });
            return Err(
                error.with_detail(format_args!("{} weights, {count} relocations", self.len()))
            );
        }
        if !in_place {
            let sorted = self.stored.sorted_relocations()?;
            self.sorted_symbols = Some(sorted.iter().map(|entry| entry.symbol).collect());
        }
        Ok(highest)
    }

    fn len(&self) -> usize {
        let size = self.stored.cursor().rest().len();
        size.checked_div(self.encoding.entry_size().into()).unwrap_or(0)
    }

    fn is_stale(&self) -> bool {
        self.encoding == Encoding::Tuples && self.stored.section.link() == 0
    }

    fn malformed(&self, problem: &'static str) -> Error {
        self.stored.cursor().malformed(problem)
    }

    fn edges(&self) -> PartEdges<'_> {
        let ends = match (self.encoding, &self.sorted_symbols, self.stored.tables.first()) {
            (Encoding::Relocations, Some(symbols), _) => Ends::Sorted(symbols.iter()),
            (Encoding::Relocations, None, Some(table)) => Ends::Relocations(table.iter()),
            _ => Ends::Inline,
        };
        PartEdges { entries: self.stored.cursor(), ends }
    }
}

#[derive(Clone, Debug)]
enum Ends<'p> {
    Inline,
    Relocations(Relocations<'p>),
    Sorted(core::slice::Iter<'p, u32>),
}

/// The edges of a section that has been checked.
#[derive(Clone, Debug)]
struct PartEdges<'p> {
    entries: Cursor<'p>,
    ends: Ends<'p>,
}

impl Iterator for PartEdges<'_> {
    type Item = Edge<u32>;

    #[inline]
    fn next(&mut self) -> Option<Edge<u32>> {
        let mut end = || match &mut self.ends {
            Ends::Inline => self.entries.u32().ok(),
            Ends::Relocations(entries) => Some(entries.next()?.ok()?.symbol),
            Ends::Sorted(symbols) => symbols.next().copied(),
        };
        let (from, to) = (end()?, end()?);
        Some(Edge::new(from, to, self.entries.u64().ok()?))
    }
}

/// An iterator over a [`CallGraphProfile`].
#[derive(Clone, Debug)]
pub struct Edges<'p> {
    parts: core::slice::Iter<'p, Part<'p>>,
    current: Option<PartEdges<'p>>,
    left: usize,
}

impl Iterator for Edges<'_> {
    type Item = Edge<u32>;

    #[inline]
    fn next(&mut self) -> Option<Edge<u32>> {
        self.left = self.left.checked_sub(1)?;
        loop {
            match self.current.as_mut().and_then(Iterator::next) {
                Some(edge) => return Some(edge),
                None => self.current = Some(self.parts.next()?.edges()),
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for Edges<'_> {}
impl FusedIterator for Edges<'_> {}
