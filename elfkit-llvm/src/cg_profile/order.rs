//! Predicting the layout of `ld.lld --call-graph-profile-sort=hfsort`.

use alloc::vec::Vec;

use elfkit_core::abi::{STB_LOCAL, STT_SECTION};
use elfkit_core::read::{Place, Symbol};
use elfkit_core::{Name, Result};
use hashbrown::{HashMap, HashSet};

use super::edge::Edge;
use super::hfsort::hfsort;
use super::merge::EdgeSums;
use super::program::Program;

/// The output sections that take in every input section named after them, tried in this order.
const OUTPUT_SECTIONS: &[&str] = &[".text", ".ltext", ".data.rel.ro", ".data", ".rodata", ".bss"];

/// The symbols of the sections that lld orders, as `--print-symbol-order` lists them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Order<'a> {
    /// The symbols, aliases included. Functions that no edge touches are not among them.
    pub symbols: Vec<Name<'a>>,
    /// The names in the given edges that no object knows, once each.
    pub unknown_names: Vec<Name<'a>>,
}

impl<'a> Program<'a> {
    /// The order that lld gives the functions by the objects' own profiles.
    ///
    /// This holds without a linker script, `--gc-sections` and `--icf`.
    pub fn order(&self) -> Result<Order<'a>> {
        let mut graph = SectionGraph::new(self);
        for (position, object) in self.objects.iter().enumerate() {
            let Some(profile) = object.profile()? else { continue };
            let sections: Vec<_> =
                object.symbols().map(|symbol| graph.section_of(position, symbol)).collect();
            graph.sums.reserve(profile.len());
            profile.iter().filter_map(|edge| edge.look_up(&sections)).for_each(|e| graph.add(e));
        }
        Ok(Order { symbols: graph.ordered_symbols(), unknown_names: Vec::new() })
    }

    /// The order that lld gives them by `edges` alone, as with `--call-graph-ordering-file`.
    ///
    /// As in lld, a name stands for the last symbol that has it, static or not.
    pub fn order_by(&self, edges: impl IntoIterator<Item = Edge<Name<'a>>>) -> Order<'a> {
        let mut graph = SectionGraph::new(self);
        let mut sections = HashMap::new();
        for (position, object) in self.objects.iter().enumerate() {
            let named = object.symbols().filter(|(symbol, _)| symbol.symbol_type() != STT_SECTION);
            sections.extend(named.map(|symbol| (symbol.1, graph.section_of(position, symbol))));
        }
        let (mut unknown_names, mut reported) = (Vec::new(), HashSet::new());
        for edge in edges {
            graph.add(edge.map(|name| {
                let section = sections.get(&name);
                if section.is_none() && reported.insert(name) {
                    unknown_names.push(name);
                }
                section.copied().flatten()
            }));
        }
        Order { symbols: graph.ordered_symbols(), unknown_names }
    }
}

/// Calls between the input sections, which are numbered through all objects.
struct SectionGraph<'p, 'a> {
    program: &'p Program<'a>,
    /// The number of each object's section 0.
    starts: Vec<usize>,
    sizes: Vec<u64>,
    /// For each section, a number that stands for its output section.
    outputs: Vec<usize>,
    sums: EdgeSums<u32>,
}

impl<'p, 'a> SectionGraph<'p, 'a> {
    fn new(program: &'p Program<'a>) -> Self {
        let (mut starts, mut sizes, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
        let mut output_numbers = HashMap::new();
        for object in &program.objects {
            starts.push(sizes.len());
            for section in object.sections {
                let name = output_name(section.name().unwrap_or_default().as_bytes());
                outputs.push(*output_numbers.entry(name).or_insert(sizes.len()));
                sizes.push(section.size());
            }
        }
        Self { program, starts, sizes, outputs, sums: EdgeSums::new(u64::wrapping_add) }
    }

    /// The object and section index where the linker finds a symbol of object `position`.
    fn resolve(&self, position: usize, symbol: (Symbol<'a>, Name<'a>)) -> Option<(usize, Place)> {
        let (symbol, name) = symbol;
        if symbol.binding() == STB_LOCAL {
            let is_kept = self.program.objects.get(position)?.defines(&symbol);
            return is_kept.then(|| (position, symbol.place()));
        }
        self.program.definition(name).map(|winner| (winner.object, winner.place))
    }

    fn number(&self, (position, place): (usize, Place)) -> Option<u32> {
        let Place::Section(index) = place else { return None };
        self.program.objects.get(position)?.sections.get(index)?;
        u32::try_from(*self.starts.get(position)?).ok()?.checked_add(index)
    }

    fn section_of(&self, position: usize, symbol: (Symbol<'a>, Name<'a>)) -> Option<u32> {
        self.number(self.resolve(position, symbol)?)
    }

    #[inline]
    fn add(&mut self, edge: Edge<Option<u32>>) {
        if let Edge { from: Some(from), to: Some(to), weight } = edge
            && self.outputs.get(from as usize) == self.outputs.get(to as usize)
        {
            self.sums.add(Edge::new(from, to, weight));
        }
    }

    fn ordered_symbols(&self) -> Vec<Name<'a>> {
        let ranks: HashMap<u32, usize> =
            hfsort(&self.sizes, &self.sums.edges).into_iter().zip(0..).collect();
        let mut ranked = Vec::new();
        for (position, object) in self.program.objects.iter().enumerate() {
            let named = object.symbols().filter(|(symbol, _)| symbol.symbol_type() != STT_SECTION);
            ranked.extend(named.filter_map(|symbol| {
                let home = self.resolve(position, symbol).filter(|home| home.0 == position)?;
                Some((*ranks.get(&self.number(home)?)?, symbol.1))
            }));
        }
        ranked.sort_by_key(|&(rank, _)| rank);
        ranked.into_iter().map(|(_, name)| name).collect()
    }
}

fn output_name(section: &[u8]) -> &[u8] {
    let mut outputs = OUTPUT_SECTIONS.iter().map(|output| output.as_bytes());
    let takes_it = |output: &&[u8]| matches!(section.strip_prefix(*output), Some([] | [b'.', ..]));
    outputs.find(takes_it).unwrap_or(section)
}
