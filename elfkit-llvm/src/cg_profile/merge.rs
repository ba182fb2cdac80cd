//! Summing the profiles of several objects.

use alloc::vec::Vec;
use core::hash::Hash;

use elfkit_core::Result;
use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use super::edge::{Edge, Endpoint};
use super::program::Program;

/// Edges summed by their ends, in order of first appearance.
pub(super) struct EdgeSums<T> {
    pub(super) edges: Vec<Edge<T>>,
    positions: HashMap<(T, T), usize>,
    sum: fn(u64, u64) -> u64,
}

impl<T: Copy + Eq + Hash> EdgeSums<T> {
    pub(super) fn new(sum: fn(u64, u64) -> u64) -> Self {
        Self { edges: Vec::new(), positions: HashMap::new(), sum }
    }

    pub(super) fn reserve(&mut self, edges: usize) {
        self.edges.reserve(edges);
        self.positions.reserve(edges);
    }

    #[inline]
    pub(super) fn add(&mut self, edge: Edge<T>) {
        match self.positions.entry((edge.from, edge.to)) {
            Entry::Occupied(position) => {
                if let Some(first) = self.edges.get_mut(*position.get()) {
                    first.weight = (self.sum)(first.weight, edge.weight);
                }
            }
            Entry::Vacant(position) => {
                position.insert(self.edges.len());
                self.edges.push(edge);
            }
        }
    }
}

impl<'a> Program<'a> {
    /// The edges of all objects, summed by their ends and in order of first appearance.
    ///
    /// Non-local symbols of one name are one function. Sums saturate, and nothing is dropped.
    pub fn merged_edges(&self) -> Result<Vec<Edge<Endpoint<'a>>>> {
        // Ends are numbered first, so that a long name is hashed once and not for each edge.
        let (mut ends, mut numbers) = (Vec::new(), HashMap::new());
        let mut sums = EdgeSums::new(u64::saturating_add);
        for (position, object) in self.objects.iter().enumerate() {
            let Some(profile) = object.profile()? else { continue };
            let number = |(symbol, name)| {
                let end = Endpoint::new(position, &symbol, name);
                *numbers.entry(end).or_insert_with(|| {
                    let number = ends.len();
                    ends.push(end);
                    number
                })
            };
            let by_symbol: Vec<usize> = object.symbols().map(number).collect();
            sums.reserve(profile.len());
            profile.iter().filter_map(|edge| edge.look_up(&by_symbol)).for_each(|e| sums.add(e));
        }
        let named = |edge: &Edge<usize>| {
            Some(Edge::new(*ends.get(edge.from)?, *ends.get(edge.to)?, edge.weight))
        };
        Ok(sums.edges.iter().filter_map(named).collect())
    }
}

impl Edge<u32> {
    /// The edge between what `table` holds for its ends.
    #[inline]
    pub(super) fn look_up<T: Copy>(self, table: &[T]) -> Option<Edge<T>> {
        Some(Edge::new(*table.get(self.from as usize)?, *table.get(self.to as usize)?, self.weight))
    }
}
