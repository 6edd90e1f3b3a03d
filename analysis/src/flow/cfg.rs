//! The control-flow graph of one function, as written: no edge is left out for being dead.

use std::collections::VecDeque;

use cranelift_entity::EntityRef;

use super::groups::Groups;
use crate::ir::{BlockId, Body};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Edge {
    pub from: BlockId,
    pub to: BlockId,
}

const UNREACHABLE: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub struct Cfg {
    successors: Groups<BlockId>,
    predecessors: Groups<BlockId>,
    reverse_postorder: Vec<BlockId>,
    rpo_index: Vec<u32>,
}

impl Cfg {
    pub fn new(body: &Body) -> Self {
        let edges_from = |from| body.successors(from).map(move |to| Edge { from, to });
        Cfg::from_edges(body.blocks.len(), body.blocks.keys().flat_map(edges_from))
    }

    /// The entry is block 0. Both ends of every edge must be below `block_count`.
    pub fn from_edges(block_count: usize, edges: impl IntoIterator<Item = Edge>) -> Self {
        let edges: Vec<Edge> = edges.into_iter().collect();
        let mut cfg = Cfg {
            successors: Groups::new(block_count, edges.iter().map(|e| (e.from.index(), e.to))),
            predecessors: Groups::new(block_count, edges.iter().map(|e| (e.to.index(), e.from))),
            reverse_postorder: Vec::with_capacity(block_count),
            rpo_index: vec![UNREACHABLE; block_count],
        };
        if block_count > 0 {
            cfg.number_blocks();
        }
        cfg
    }

    fn number_blocks(&mut self) {
        // Any index but `UNREACHABLE` marks a block as seen until the true ones are known.
        self.rpo_index[BlockId::ENTRY.index()] = 0;
        let mut path = vec![(BlockId::ENTRY, self.successors.get(BlockId::ENTRY.index()).iter())];
        while let Some((block, successors)) = path.last_mut() {
            if let Some(&next) = successors.find(|s| self.rpo_index[s.index()] == UNREACHABLE) {
                self.rpo_index[next.index()] = 0;
                path.push((next, self.successors.get(next.index()).iter()));
            } else {
                self.reverse_postorder.push(*block);
                path.pop();
            }
        }
        self.reverse_postorder.reverse();
        for (index, block) in (0..).zip(&self.reverse_postorder) {
            self.rpo_index[block.index()] = index;
        }
    }

    pub fn block_count(&self) -> usize {
        self.rpo_index.len()
    }

    /// Every block in text order, reachable or not.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = BlockId> + Clone + use<> {
        (0..self.block_count()).map(BlockId::new)
    }

    /// In the terminator's order. A block that it names twice is here twice.
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        self.successors.get(block.index())
    }

    /// One for each edge, unreachable blocks included.
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        self.predecessors.get(block.index())
    }

    pub fn reachable_predecessors(&self, block: BlockId) -> impl Iterator<Item = BlockId> + Clone {
        self.predecessors(block).iter().copied().filter(|&from| self.is_reachable(from))
    }

    pub fn edges_from(&self, from: BlockId) -> impl Iterator<Item = Edge> + Clone {
        self.successors(from).iter().map(move |&to| Edge { from, to })
    }

    /// The edges out of reachable blocks, in reverse postorder of their sources.
    pub fn reachable_edges(&self) -> impl Iterator<Item = Edge> + Clone {
        self.reverse_postorder.iter().flat_map(|&from| self.edges_from(from))
    }

    /// The reachable blocks, each after its dominators.
    pub fn reverse_postorder(&self) -> &[BlockId] {
        &self.reverse_postorder
    }

    pub fn rpo_index(&self, block: BlockId) -> Option<u32> {
        Some(self.rpo_index[block.index()]).filter(|&index| index != UNREACHABLE)
    }

    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.rpo_index(block).is_some()
    }

    /// Whether a reachable edge runs against reverse postorder. Every cycle holds such an edge.
    pub fn is_retreating(&self, edge: Edge) -> bool {
        self.rpo_index(edge.to) <= self.rpo_index(edge.from)
    }

    /// A shortest path from the entry to `target`, ends included, that does not touch `avoided`.
    pub fn path_avoiding(&self, target: BlockId, avoided: BlockId) -> Option<Vec<BlockId>> {
        if target == avoided {
            return None;
        }
        // Searching backwards leaves each block with its next step towards the target.
        let mut next_step = vec![None; self.block_count()];
        let mut queue = VecDeque::from([target]);
        while let Some(block) = queue.pop_front() {
            if block == BlockId::ENTRY {
                return Some(
                    std::iter::successors(Some(block), |b| next_step[b.index()]).collect(),
                );
            }
            for &from in self.predecessors(block) {
                if from != avoided && from != target && next_step[from.index()].is_none() {
                    next_step[from.index()] = Some(block);
                    queue.push_back(from);
                }
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;
    use crate::flow::test_graphs::{random_graphs, reached};

    #[test]
    fn only_edges_on_cycles_retreat() {
        for cfg in random_graphs() {
            let reachable = reached(&cfg, BlockId::ENTRY, |_| true);
            assert!(cfg.blocks().all(|b| cfg.is_reachable(b) == reachable.contains(&b)));
            for edge in cfg.reachable_edges().filter(|&edge| cfg.is_retreating(edge)) {
                assert!(reached(&cfg, edge.to, |_| true).contains(&edge.from), "{cfg:?}");
            }
        }
    }

    #[test]
    fn an_avoiding_path_is_a_shortest_one() {
        for cfg in random_graphs() {
            for (target, avoided) in iproduct!(cfg.blocks(), cfg.blocks()) {
                let mut layer = vec![BlockId::ENTRY];
                let shortest = (1..=cfg.block_count()).find(|_| {
                    layer.retain(|&block| block != avoided);
                    let arrived = layer.contains(&target);
                    layer = layer.iter().flat_map(|&b| cfg.successors(b)).copied().collect();
                    layer.sort();
                    layer.dedup();
                    arrived
                });
                let path = cfg.path_avoiding(target, avoided);
                assert_eq!(path.as_ref().map(Vec::len), shortest, "{cfg:?}");
                let Some(path) = path else { continue };
                assert_eq!((path[0], path[path.len() - 1]), (BlockId::ENTRY, target));
                assert!(!path.contains(&avoided));
                assert!(path.windows(2).all(|step| cfg.successors(step[0]).contains(&step[1])));
            }
        }
    }
}
