//! The address space cut into pieces that have one owner each, and the search in them.

use alloc::vec::Vec;

/// The keys of a node fill one cache line, and are compared all at once.
const FANOUT: usize = 16;

#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Node([i32; FANOUT]);

/// A symbol, and where it ends. A piece runs on to the next one, so the rest of it is a gap.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed(4))]
pub(super) struct Owner {
    pub(super) end: u64,
    pub(super) index: u32,
}

#[derive(Clone, Debug)]
enum Starts {
    /// A search tree of distances from the first start, root level first. Each key of a level is
    /// the first key of a node of the next. Small functions cluster too much for a direct table.
    Tree(Vec<Vec<Node>>),
    /// For starts that are 2 GiB or more apart.
    Sorted(Vec<u64>),
}

#[derive(Clone, Debug)]
pub(super) struct Pieces {
    starts: Starts,
    owners: Vec<Owner>,
    first: u64,
}

/// The distance from `first`, kept below the `i32::MAX` that fills unused keys.
#[inline(always)]
fn key(address: u64, first: u64) -> i32 {
    const MOST: u64 = i32::MAX as u64 - 1;
    i32::try_from(address.wrapping_sub(first).min(MOST)).unwrap_or(0)
}

fn level<T>(items: &[T], key: impl Fn(&T) -> i32) -> Vec<Node> {
    let node = |items: &[T]| Node(core::array::from_fn(|at| items.get(at).map_or(i32::MAX, &key)));
    items.chunks(FANOUT).map(node).collect()
}

impl Pieces {
    pub(super) fn new(starts: Vec<u64>, owners: Vec<Owner>) -> Self {
        let first = starts.first().copied().unwrap_or(0);
        if starts.last().is_none_or(|last| last.wrapping_sub(first) >= i32::MAX as u64) {
            return Self { starts: Starts::Sorted(starts), owners, first };
        }
        let leaves = level(&starts, |&start| key(start, first));
        let above = |nodes: &Vec<Node>| (nodes.len() > 1).then(|| level(nodes, |node| node.0[0]));
        let mut levels: Vec<_> = core::iter::successors(Some(leaves), above).collect();
        levels.reverse();
        Self { starts: Starts::Tree(levels), owners, first }
    }

    /// The index of the symbol that covers `address`.
    #[inline(always)]
    pub(super) fn owner(&self, address: u64) -> Option<u32> {
        if address < self.first {
            return None;
        }
        let piece = match &self.starts {
            Starts::Tree(levels) => {
                let key = key(address, self.first);
                levels.iter().try_fold(0, |node: usize, level| {
                    let passed = crate::simd::count_at_most(&level.get(node)?.0, key);
                    Some(node.wrapping_mul(FANOUT).wrapping_add(passed).wrapping_sub(1))
                })?
            }
            Starts::Sorted(starts) => {
                starts.partition_point(|&start| start <= address).checked_sub(1)?
            }
        };
        let owner = self.owners.get(piece)?;
        (address < owner.end).then_some(owner.index)
    }
}
