//! Graphs for the tests of this module, and the plain search that they are checked with.

use std::collections::BTreeSet;

use cranelift_entity::EntityRef;

use super::{Cfg, Edge};
use crate::ir::BlockId;

pub fn graph(block_count: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Cfg {
    let edge = |(from, to)| Edge { from: BlockId::new(from), to: BlockId::new(to) };
    Cfg::from_edges(block_count, edges.into_iter().map(edge))
}

/// Small graphs with every oddity: unreachable blocks, parallel edges, irreducible and exitless
/// cycles. As in valid IR, no edge leads to the entry.
pub fn random_graphs() -> impl Iterator<Item = Cfg> {
    (0..testkit::cases(1000)).map(|seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let count = random.usize(2..14);
        let mut edges = Vec::new();
        for from in 0..count {
            for _ in 0..[0, 1, 1, 1, 2, 2, 2, 2, 3][random.usize(..9)] {
                let is_near = random.bool() && from + 1 < count;
                edges.push((from, if is_near { from + 1 } else { random.usize(1..count) }));
            }
        }
        graph(count, edges)
    })
}

/// `depth` loops inside one another, each tested in its latch.
pub fn deep_nest(depth: usize) -> Cfg {
    let chain = (0..=2 * depth).map(|block| (block, block + 1));
    let back_edges = (1..=depth).map(|header| (2 * depth + 1 - header, header));
    graph(2 * depth + 2, chain.chain(back_edges))
}

/// `start`, and the blocks that it reaches over the allowed edges.
pub fn reached(cfg: &Cfg, start: BlockId, allowed: impl Fn(Edge) -> bool) -> BTreeSet<BlockId> {
    let mut seen = BTreeSet::new();
    let mut pending = vec![start];
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            pending.extend(cfg.edges_from(block).filter(|&edge| allowed(edge)).map(|edge| edge.to));
        }
    }
    seen
}
