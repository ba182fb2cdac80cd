//! Call-chain clustering (C3), with the constants and tie-breaks of lld's `hfsort`.

#![expect(clippy::indexing_slicing, reason = "every index is the number of a node made here")]

use alloc::vec::Vec;

use super::edge::Edge;

const MAX_CLUSTER_SIZE: u64 = 1 << 20;
const MAX_DENSITY_DEGRADATION: f64 = 8.0;

/// A section, and while it leads one, a cluster.
#[derive(Clone, Copy)]
struct Node {
    section: u32,
    size: u64,
    weight: u64,
    /// Its heaviest caller, and the weight of that edge.
    best_caller: Option<(usize, u64)>,
    /// A node nearer to the leader of its cluster, or itself.
    leader: usize,
    next: Option<usize>,
    last: usize,
}

fn density(weight: u64, size: u64) -> f64 {
    if size == 0 { 0.0 } else { weight as f64 / size as f64 }
}

/// Orders the sections that `edges` touch. Each pair has one edge, and its ends index `sizes`.
pub(super) fn hfsort(sizes: &[u64], edges: &[Edge<u32>]) -> Vec<u32> {
    let mut nodes = make_nodes(sizes, edges);
    let callers = nodes.iter().enumerate().filter_map(|(number, node)| {
        let (caller, weight) = node.best_caller?;
        (weight.wrapping_mul(10) > node.weight).then_some((node, (number, caller)))
    });
    for (callee, caller) in densest_first(callers) {
        let leader = find_leader(&mut nodes, caller);
        if leader != callee && is_worth_merging(&nodes[leader], &nodes[callee]) {
            append(&mut nodes, leader, callee);
        }
    }
    let leaders = nodes.iter().zip(0..).filter(|(node, n)| node.leader == *n && node.size != 0);
    let members = densest_first(leaders)
        .into_iter()
        .flat_map(|leader| core::iter::successors(Some(leader), |&member| nodes[member].next));
    members.map(|member| nodes[member].section).collect()
}

fn make_nodes(sizes: &[u64], edges: &[Edge<u32>]) -> Vec<Node> {
    let mut nodes = Vec::new();
    let mut numbers = alloc::vec![None; sizes.len()];
    for edge in edges {
        let Edge { from, to, weight } = edge.map(|section| {
            *numbers[section as usize].get_or_insert_with(|| {
                let (number, size) = (nodes.len(), sizes[section as usize]);
                let (best_caller, next, leader, last) = (None, None, number, number);
                nodes.push(Node { section, size, weight: 0, best_caller, leader, next, last });
                number
            })
        });
        let callee = &mut nodes[to];
        callee.weight = callee.weight.wrapping_add(weight);
        if from != to && callee.best_caller.is_none_or(|(_, best)| best < weight) {
            callee.best_caller = Some((from, weight));
        }
    }
    nodes
}

/// Sorts items stably by the density of their nodes.
fn densest_first<'n, T>(items: impl Iterator<Item = (&'n Node, T)>) -> Vec<T> {
    let mut keyed: Vec<_> =
        items.map(|(node, item)| (density(node.weight, node.size), item)).collect();
    keyed.sort_by(|a, b| b.0.total_cmp(&a.0));
    keyed.into_iter().map(|(_, item)| item).collect()
}

/// Halves the path as it goes, which keeps long call chains near-linear.
fn find_leader(nodes: &mut [Node], mut node: usize) -> usize {
    while nodes[node].leader != node {
        nodes[node].leader = nodes[nodes[node].leader].leader;
        node = nodes[node].leader;
    }
    node
}

fn is_worth_merging(caller: &Node, callee: &Node) -> bool {
    let size = caller.size.wrapping_add(callee.size);
    // Without a size this is infinite or NaN, and neither is too sparse.
    let merged = caller.weight.wrapping_add(callee.weight) as f64 / size as f64;
    let too_sparse = merged < density(caller.weight, caller.size) / MAX_DENSITY_DEGRADATION;
    size <= MAX_CLUSTER_SIZE && !too_sparse
}

fn append(nodes: &mut [Node], leader: usize, callee: usize) {
    let Node { size, weight, last, .. } = nodes[callee];
    nodes[callee].leader = leader;
    let tail = core::mem::replace(&mut nodes[leader].last, last);
    nodes[tail].next = Some(callee);
    nodes[leader].size = nodes[leader].size.wrapping_add(size);
    nodes[leader].weight = nodes[leader].weight.wrapping_add(weight);
}
