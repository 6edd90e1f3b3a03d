//! Dominance frontiers and their closure, found on demand among the join edges.
//!
//! The frontier of a block is where the edges from its subtree land that are no deeper in the
//! dominator tree than the block itself (Sreedhar and Gao). Memory is linear in the edges.

use std::collections::{BTreeMap, BinaryHeap};

use rustc_hash::FxHashSet;

use super::escapes::{Escape, Escapes};
use super::{Cfg, DominatorTree};
use crate::ir::BlockId;

#[derive(Clone, Debug)]
pub struct Frontiers {
    joins: Escapes,
}

impl Frontiers {
    pub fn new(cfg: &Cfg, tree: &DominatorTree) -> Self {
        let joins = cfg.reachable_edges().filter(|edge| tree.idom(edge.to) != Some(edge.from));
        let joins = joins.map(|edge| Escape {
            edge,
            position: tree.interval(edge.from).start,
            depth: tree.depth(edge.to),
        });
        Frontiers { joins: Escapes::new(joins.collect()) }
    }

    /// In text order.
    pub fn of(&self, tree: &DominatorTree, block: BlockId) -> Vec<BlockId> {
        let edges = self.joins.leaving(tree.interval(block), tree.depth(block) + 1);
        let mut frontier: Vec<_> = edges.map(|edge| edge.to).collect();
        frontier.sort_unstable();
        frontier.dedup();
        frontier
    }

    /// Where a variable that is assigned in `blocks` needs a phi, in text order.
    pub fn iterated(
        &self,
        tree: &DominatorTree,
        blocks: impl IntoIterator<Item = BlockId>,
    ) -> Vec<BlockId> {
        let reachable = blocks.into_iter().filter(|&block| !tree.interval(block).is_empty());
        let mut deepest: BinaryHeap<_> = reachable.map(|b| (tree.depth(b), b)).collect();
        let mut found = FxHashSet::default();
        // Start and end of the subtrees searched so far. Deeper blocks go first, and they accept
        // every edge that a shallower one would, so no subtree is searched twice.
        let mut searched = BTreeMap::new();
        while let Some((depth, block)) = deepest.pop() {
            let subtree = tree.interval(block);
            let mut start = subtree.start;
            while start < subtree.end {
                let next = searched.range(start..subtree.end).next();
                let (end, resume) = next.map_or((subtree.end, subtree.end), |(&s, &e)| (s, e));
                for edge in self.joins.leaving(start..end, depth + 1) {
                    if found.insert(edge.to) {
                        deepest.push((tree.depth(edge.to), edge.to));
                    }
                }
                if end < subtree.end {
                    searched.remove(&end);
                }
                start = resume;
            }
            searched.insert(subtree.start, subtree.end);
        }
        let mut found = Vec::from_iter(found);
        found.sort_unstable();
        found
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::flow::test_graphs::{deep_nest, random_graphs};

    #[test]
    fn frontiers_follow_their_definition() {
        let mut random = fastrand::Rng::with_seed(1);
        for cfg in random_graphs() {
            let tree = DominatorTree::new(&cfg);
            let frontiers = Frontiers::new(&cfg, &tree);
            for block in cfg.blocks() {
                let expected = cfg.blocks().filter(|&join| {
                    cfg.predecessors(join).iter().any(|&from| tree.dominates(block, from))
                        && !tree.properly_dominates(block, join)
                });
                assert_eq!(frontiers.of(&tree, block), Vec::from_iter(expected), "{cfg:?}");
            }

            let seeds: Vec<_> = cfg.blocks().filter(|_| random.u8(..4) == 0).collect();
            let mut closure = BTreeSet::new();
            for _ in cfg.blocks() {
                let sources = seeds.iter().chain(&closure);
                closure = sources.flat_map(|&block| frontiers.of(&tree, block)).collect();
            }
            assert_eq!(frontiers.iterated(&tree, seeds), Vec::from_iter(closure), "{cfg:?}");
        }
    }

    #[test]
    fn every_header_of_a_deep_nest_needs_a_phi() {
        let cfg = deep_nest(50_000);
        let tree = DominatorTree::new(&cfg);
        assert_eq!(Frontiers::new(&cfg, &tree).iterated(&tree, cfg.blocks()).len(), 50_000);
    }
}
