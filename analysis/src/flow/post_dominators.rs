//! The post-dominator tree: the dominator tree of the reversed graph, below one virtual exit.
//!
//! The virtual exit follows every block without successors, and one block of each cycle that
//! has no way out. That block is the one LLVM picks, so that the trees are equal. So every block
//! is in the tree, also those that the entry does not reach.

use cranelift_entity::{EntityRef, EntitySet};

use super::{Cfg, Components, DominatorTree, Edge};
use crate::ir::BlockId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PostDominatorTree {
    /// The virtual exit is node 0, and block `n` is node `n + 1`.
    tree: DominatorTree,
}

const VIRTUAL_EXIT: BlockId = BlockId::ENTRY;

fn node(block: BlockId) -> BlockId {
    BlockId::new(block.index() + 1)
}

fn block_of(node: BlockId) -> Option<BlockId> {
    node.index().checked_sub(1).map(BlockId::new)
}

impl PostDominatorTree {
    pub fn new(cfg: &Cfg) -> Self {
        let to_roots = roots(cfg).into_iter().map(|b| Edge { from: VIRTUAL_EXIT, to: node(b) });
        let edges = cfg.blocks().flat_map(|block| cfg.edges_from(block));
        let reversed = edges.map(|edge| Edge { from: node(edge.to), to: node(edge.from) });
        let reversed = Cfg::from_edges(cfg.block_count() + 1, to_roots.chain(reversed));
        PostDominatorTree { tree: DominatorTree::new(&reversed) }
    }

    /// `None` when only the virtual exit post-dominates the block.
    pub fn ipdom(&self, block: BlockId) -> Option<BlockId> {
        block_of(self.tree.idom(node(block))?)
    }

    /// This says that every path to an exit passes `later`, not that `later` will run: a cycle or
    /// a call in between may never end.
    pub fn post_dominates(&self, later: BlockId, block: BlockId) -> bool {
        self.tree.dominates(node(later), node(block))
    }

    pub fn nearest_common_post_dominator(&self, a: BlockId, b: BlockId) -> Option<BlockId> {
        block_of(self.tree.nearest_common_dominator(node(a), node(b))?)
    }
}

/// The blocks that the virtual exit follows.
fn roots(cfg: &Cfg) -> Vec<BlockId> {
    let mut roots: Vec<_> = cfg.blocks().filter(|&b| cfg.successors(b).is_empty()).collect();
    let mut covered = EntitySet::with_capacity(cfg.block_count());
    cover(cfg, roots.clone(), &mut covered);
    if cfg.blocks().all(|block| covered.contains(block)) {
        return roots;
    }

    // LLVM's search is quadratic at worst. Past this many steps, any block of a cycle will do.
    let mut budget = 64 * cfg.block_count() + 100_000;
    let mut picked = EntitySet::new();
    for block in cfg.blocks() {
        if !covered.contains(block) && budget > 0 {
            let furthest = last_reached(cfg, block, &mut budget);
            picked.insert(furthest);
            cover(cfg, vec![furthest], &mut covered);
        }
    }

    // A pick from which another can be reached is not needed, which leaves the closed cycles.
    let successors = |n| cfg.successors(BlockId::from_u32(n)).iter().map(|to| to.as_u32());
    let components = Components::new(cfg.block_count(), successors);
    for (component, members) in components.iter().enumerate() {
        let mut targets = members.iter().flat_map(|&member| successors(member)).peekable();
        if targets.peek().is_some() && targets.all(|to| components.component_of(to) == component) {
            let blocks = members.iter().map(|&member| BlockId::from_u32(member));
            roots.extend(blocks.max_by_key(|&block| picked.contains(block)));
        }
    }
    roots
}

/// Adds every block that reaches one of `pending`.
fn cover(cfg: &Cfg, mut pending: Vec<BlockId>, covered: &mut EntitySet<BlockId>) {
    while let Some(block) = pending.pop() {
        if covered.insert(block) {
            pending.extend(cfg.predecessors(block));
        }
    }
}

/// The last block that a depth-first walk finds when it tries later blocks of the text first.
fn last_reached(cfg: &Cfg, start: BlockId, budget: &mut usize) -> BlockId {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut pending = vec![start];
    let mut last = start;
    while let Some(block) = pending.pop() {
        *budget = budget.saturating_sub(1);
        if seen.insert(block) {
            last = block;
            let first_new = pending.len();
            pending.extend(cfg.successors(block));
            pending[first_new..].sort_unstable();
        }
    }
    last
}

#[cfg(test)]
mod tests {
    use itertools::{Itertools, iproduct};

    use super::*;
    use crate::flow::test_graphs::{graph, random_graphs, reached};

    #[test]
    fn a_post_dominator_is_a_block_that_no_path_to_a_root_avoids() {
        for cfg in random_graphs() {
            let (tree, roots) = (PostDominatorTree::new(&cfg), roots(&cfg));
            for (later, block) in iproduct!(cfg.blocks(), cfg.blocks()) {
                let without = reached(&cfg, block, |edge| edge.to != later);
                let expected = later == block || !roots.iter().any(|root| without.contains(root));
                assert_eq!(tree.post_dominates(later, block), expected, "{cfg:?}");
            }
        }
    }

    #[test]
    fn every_closed_cycle_gets_a_root_when_the_search_runs_out() {
        // Each of the first blocks leads to a self-loop of its own, and into one long cycle.
        let n = 30_000;
        let edges = (0..n).flat_map(|b| {
            [(b, n + b), (n + b, n + b), (b, 2 * n), (2 * n + b, 2 * n + (b + 1) % n)]
        });
        assert_eq!(roots(&graph(3 * n, edges)).len(), n + 1);
    }

    /// A function with this graph, whose block `n` is named `blockn`.
    fn function(number: usize, cfg: &Cfg) -> String {
        let blocks = cfg.blocks().map(|block| {
            let targets = cfg.successors(block).iter().map(|to| format!("label %{to}")).join(", ");
            format!("{block}: indirectbr ptr %p, [{targets}]\n")
        });
        format!("define void @f{number}(ptr %p) {{\n{}}}\n", blocks.collect::<String>())
    }

    #[test]
    fn the_tree_is_the_one_that_llvm_builds() {
        let Some(llvm) = testkit::Llvm::find() else { return };
        let module: String = random_graphs().enumerate().map(|(n, g)| function(n, &g)).collect();
        let printed = llvm.print(&module, "postdomtree").unwrap();
        for (cfg, listing) in random_graphs().zip_eq(printed.split("<<exit node>>").skip(1)) {
            let tree = PostDominatorTree::new(&cfg);
            // Rows such as `[2] %block7 {1,2} [1]` come in preorder, and start with their depth.
            let mut path = vec![None];
            let mut rows = 0;
            for (depth, rest) in listing.lines().filter_map(|row| row.split_once("] %block")) {
                let depth: usize = depth.trim_start_matches([' ', '[']).parse().unwrap();
                let block = BlockId::new(rest.split(' ').next().unwrap().parse().unwrap());
                path.truncate(depth - 1);
                assert_eq!(tree.ipdom(block), path[depth - 2], "{}", function(0, &cfg));
                path.push(Some(block));
                rows += 1;
            }
            assert_eq!(rows, cfg.block_count());
        }
    }
}
