//! Single-entry single-exit regions.
//!
//! Every edge into a region from a reachable block goes to its entry, and every edge out of it
//! goes to its exit, which is outside and post-dominates it. The innermost region is grown from
//! one block: the entry only ever moves up the dominator tree, and the exit up the other one.

use rustc_hash::FxHashSet;

use super::{Cfg, DominatorTree, PostDominatorTree};
use crate::ir::BlockId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub entry: BlockId,
    /// `None` when no edge leaves: the region runs to the end of the function.
    pub exit: Option<BlockId>,
    /// In reverse postorder, so each block follows its immediate dominator.
    pub blocks: Vec<BlockId>,
}

impl Region {
    /// The smallest region that holds `block`, unless that is unreachable.
    pub fn innermost(
        cfg: &Cfg,
        dominators: &DominatorTree,
        post_dominators: &PostDominatorTree,
        block: BlockId,
    ) -> Option<Region> {
        let (mut entry, mut exit) = (block, post_dominators.ipdom(block));
        let mut inside = FxHashSet::default();
        let mut pending = vec![block];
        while let Some(block) = pending.pop() {
            if !inside.insert(block) {
                continue;
            }
            let new_entry = dominators.nearest_common_dominator(entry, block)?;
            if new_entry != entry {
                pending.push(new_entry);
                pending.extend(cfg.reachable_predecessors(entry));
                entry = new_entry;
            }
            let new_exit = match (exit, post_dominators.ipdom(block)) {
                (Some(exit), Some(after)) => {
                    post_dominators.nearest_common_post_dominator(exit, after)
                }
                _ => None,
            };
            if new_exit != exit {
                pending.extend(exit);
                exit = new_exit;
            }
            if block != entry {
                pending.extend(cfg.reachable_predecessors(block));
            }
            pending.extend(cfg.successors(block).iter().filter(|&&next| Some(next) != exit));
        }
        let mut blocks = Vec::from_iter(inside);
        blocks.sort_unstable_by_key(|&block| cfg.rpo_index(block));
        Some(Region { entry, exit, blocks })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use itertools::iproduct;

    use super::*;
    use crate::flow::test_graphs::{random_graphs, reached};

    #[test]
    fn the_innermost_region_is_the_smallest_of_all() {
        for cfg in random_graphs() {
            let (tree, post_tree) = (DominatorTree::new(&cfg), PostDominatorTree::new(&cfg));
            let exits = cfg.blocks().map(Some).chain([None]);
            let mut all = Vec::new();
            for (&entry, exit) in iproduct!(cfg.reverse_postorder(), exits) {
                let blocks = reached(&cfg, entry, |edge| Some(edge.to) != exit);
                let is_sound = |&block: &BlockId| {
                    let mut sources = cfg.reachable_predecessors(block);
                    tree.dominates(entry, block)
                        && exit.is_none_or(|exit| {
                            exit != block && post_tree.post_dominates(exit, block)
                        })
                        && (block == entry || sources.all(|from| blocks.contains(&from)))
                };
                if blocks.iter().all(is_sound) {
                    all.push((entry, exit, blocks));
                }
            }
            for block in cfg.blocks() {
                let around = all.iter().filter(|(_, _, blocks)| blocks.contains(&block));
                let smallest = around.min_by_key(|(_, _, blocks)| blocks.len());
                let found = Region::innermost(&cfg, &tree, &post_tree, block)
                    .map(|region| (region.entry, region.exit, BTreeSet::from_iter(region.blocks)));
                assert_eq!(found.as_ref(), smallest, "{block} {cfg:?}");
            }
        }
    }
}
