//! The dominator tree, by Semi-NCA, with preorder intervals for constant-time queries.
//!
//! A block that the entry does not reach is outside the tree: it dominates nothing and nothing
//! dominates it, not even itself.

use std::ops::Range;
use std::sync::OnceLock;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;

use super::groups::Groups;
use super::{Cfg, Edge};
use crate::ir::BlockId;

#[derive(Clone, Debug)]
pub struct DominatorTree {
    nodes: Vec<Node>,
    preorder: Vec<BlockId>,
    /// For each block, the source of the only edge that can enter it for the first time.
    sole_entries: OnceLock<Vec<PackedOption<BlockId>>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Node {
    idom: PackedOption<BlockId>,
    /// An ancestor at a skew-binary distance, so that a search upwards takes logarithmic time.
    jump: BlockId,
    depth: u32,
    /// The subtree's places in `preorder`. Empty outside the tree.
    interval: Range<u32>,
}

impl DominatorTree {
    pub fn new(cfg: &Cfg) -> Self {
        Self::from_idoms(&immediate_dominators(cfg))
    }

    /// The tree in which block `n` hangs below `idoms[n]`. The entry's own row is ignored.
    pub fn from_idoms(idoms: &[Option<BlockId>]) -> Self {
        let rows = idoms.iter().enumerate().skip(1);
        let links = rows.filter_map(|(n, idom)| Some(((*idom)?.index(), BlockId::new(n))));
        let children = Groups::new(idoms.len(), links);
        let outside = Node { idom: None.into(), jump: BlockId::ENTRY, depth: 0, interval: 0..0 };
        let mut nodes = vec![outside; idoms.len()];
        let mut preorder = Vec::with_capacity(idoms.len());
        let mut pending = Vec::from_iter(idoms.first().map(|_| BlockId::ENTRY));
        while let Some(block) = pending.pop() {
            let place = preorder.len() as u32;
            nodes[block.index()].interval = place..place + 1;
            preorder.push(block);

            let depth = nodes[block.index()].depth;
            let near = &nodes[nodes[block.index()].jump.index()];
            let equal_strides = depth - near.depth == near.depth - nodes[near.jump.index()].depth;
            let jump = if equal_strides { near.jump } else { block };
            for &child in children.get(block.index()).iter().rev() {
                let idom = block.into();
                nodes[child.index()] = Node { idom, jump, depth: depth + 1, interval: 0..0 };
                pending.push(child);
            }
        }
        for block in preorder.iter().rev() {
            if let Some(last) = children.get(block.index()).last() {
                nodes[block.index()].interval.end = nodes[last.index()].interval.end;
            }
        }
        DominatorTree { nodes, preorder, sole_entries: OnceLock::new() }
    }

    pub fn idom(&self, block: BlockId) -> Option<BlockId> {
        self.nodes[block.index()].idom.expand()
    }

    /// A block, and then those that dominate it, nearest first.
    pub fn ancestors(&self, block: BlockId) -> impl Iterator<Item = BlockId> + Clone + use<'_> {
        std::iter::successors(Some(block), |&inner| self.idom(inner))
    }

    /// The reachable blocks, each directly followed by those that it dominates.
    pub fn preorder(&self) -> &[BlockId] {
        &self.preorder
    }

    /// The places in [`Self::preorder`] of the blocks that `block` dominates, its own first.
    pub fn interval(&self, block: BlockId) -> Range<u32> {
        self.nodes[block.index()].interval.clone()
    }

    /// The entry has depth 0.
    pub fn depth(&self, block: BlockId) -> u32 {
        self.nodes[block.index()].depth
    }

    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        let inner = self.interval(block);
        !inner.is_empty() && self.interval(dominator).contains(&inner.start)
    }

    pub fn properly_dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        dominator != block && self.dominates(dominator, block)
    }

    /// `None` if either block is unreachable.
    pub fn nearest_common_dominator(&self, a: BlockId, b: BlockId) -> Option<BlockId> {
        if self.interval(a).is_empty() || self.interval(b).is_empty() {
            return None;
        }
        let mut ancestor = a;
        while !self.dominates(ancestor, b) {
            let jump = self.nodes[ancestor.index()].jump;
            ancestor = if self.dominates(jump, b) { self.idom(ancestor)? } else { jump };
        }
        Some(ancestor)
    }

    /// Whether every path to `block` takes the edge. One of two parallel edges dominates nothing.
    pub fn edge_dominates(&self, cfg: &Cfg, from: BlockId, to: BlockId, block: BlockId) -> bool {
        let sole_entry = |to: BlockId| {
            let mut entries = cfg.reachable_predecessors(to).filter(|&p| !self.dominates(to, p));
            match (entries.next(), entries.next()) {
                (Some(only), None) => Some(only).into(),
                _ => None.into(),
            }
        };
        let sole_entries = self.sole_entries.get_or_init(|| cfg.blocks().map(sole_entry).collect());
        sole_entries[to.index()].expand() == Some(from) && self.dominates(to, block)
    }

    pub fn is_back_edge(&self, edge: Edge) -> bool {
        self.dominates(edge.to, edge.from)
    }
}

impl PartialEq for DominatorTree {
    fn eq(&self, other: &Self) -> bool {
        self.nodes == other.nodes
    }
}

impl Eq for DominatorTree {}

/// A block during Semi-NCA. The fields that name other vertices hold depth-first numbers.
#[derive(Clone, Copy)]
struct Vertex {
    block: BlockId,
    /// The parent in the depth-first tree, until the last phase.
    idom: u32,
    semidominator: u32,
    /// A depth-first ancestor, moved upwards by path compression.
    ancestor: u32,
    /// The least semidominator on the path from here to just below `ancestor`.
    least: u32,
}

fn immediate_dominators(cfg: &Cfg) -> Vec<Option<BlockId>> {
    let (mut vertices, numbers) = depth_first(cfg);
    let mut path = Vec::new();
    for current in (1..vertices.len()).rev() {
        let mut least = vertices[current].idom;
        for from in cfg.predecessors(vertices[current].block) {
            if let Some(from) = numbers[from.index()] {
                least = least.min(evaluate(&mut vertices, from, current as u32, &mut path));
            }
        }
        vertices[current].semidominator = least;
        vertices[current].least = least;
    }

    // The idom is the nearest common ancestor of the parent and the semidominator. `ancestor` is
    // free again, and now holds skew-binary jumps that keep this search from going quadratic.
    let mut idoms = vec![None; cfg.block_count()];
    let mut depths = vec![0u32; vertices.len()];
    for current in 1..vertices.len() {
        let Vertex { block, mut idom, semidominator, .. } = vertices[current];
        while idom > semidominator {
            let above = vertices[idom as usize];
            idom = if above.ancestor > semidominator { above.ancestor } else { above.idom };
        }
        let near = vertices[idom as usize].ancestor;
        let far = vertices[near as usize].ancestor;
        let [depth, near_depth, far_depth] = [idom, near, far].map(|v| depths[v as usize]);
        let equal_strides = depth - near_depth == near_depth - far_depth;
        vertices[current].ancestor = if equal_strides { far } else { idom };
        vertices[current].idom = idom;
        depths[current] = depth + 1;
        idoms[block.index()] = Some(vertices[idom as usize].block);
    }
    idoms
}

/// The reachable blocks in depth-first preorder, and each block's place among them.
fn depth_first(cfg: &Cfg) -> (Vec<Vertex>, Vec<Option<u32>>) {
    let mut vertices = Vec::with_capacity(cfg.reverse_postorder().len());
    let mut numbers = vec![None; cfg.block_count()];
    let mut pending = Vec::from_iter(cfg.blocks().next().map(|entry| (entry, 0)));
    while let Some((block, parent)) = pending.pop() {
        if numbers[block.index()].is_some() {
            continue;
        }
        let own = vertices.len() as u32;
        numbers[block.index()] = Some(own);
        let vertex =
            Vertex { block, idom: parent, semidominator: own, ancestor: parent, least: own };
        vertices.push(vertex);
        pending.extend(cfg.successors(block).iter().map(|&next| (next, own)));
    }
    (vertices, numbers)
}

/// The least semidominator among `start` and its ancestors numbered above `current`.
fn evaluate(vertices: &mut [Vertex], start: u32, current: u32, path: &mut Vec<u32>) -> u32 {
    let mut top = start;
    while vertices[top as usize].ancestor > current {
        path.push(top);
        top = vertices[top as usize].ancestor;
    }
    let Vertex { ancestor, mut least, .. } = vertices[top as usize];
    while let Some(below) = path.pop() {
        let below = &mut vertices[below as usize];
        least = least.min(below.least);
        (below.ancestor, below.least) = (ancestor, least);
    }
    least
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;
    use crate::flow::test_graphs::{graph, random_graphs, reached};

    #[test]
    fn a_dominator_is_a_block_that_no_path_avoids() {
        for cfg in random_graphs() {
            let tree = DominatorTree::new(&cfg);
            for (a, b) in iproduct!(cfg.blocks(), cfg.blocks()) {
                let expected = cfg.is_reachable(b) && cfg.path_avoiding(b, a).is_none();
                assert_eq!(tree.dominates(a, b), expected, "{a} {b} {cfg:?}");
                let common = cfg.blocks().filter(|&c| tree.dominates(c, a) && tree.dominates(c, b));
                let nearest = common.max_by_key(|&c| tree.depth(c));
                assert_eq!(tree.nearest_common_dominator(a, b), nearest);
            }
            let idoms: Vec<_> = cfg.blocks().map(|block| tree.idom(block)).collect();
            assert_eq!(DominatorTree::from_idoms(&idoms), tree);
        }
    }

    #[test]
    fn a_dominating_edge_is_one_that_no_path_avoids() {
        for cfg in random_graphs() {
            let tree = DominatorTree::new(&cfg);
            for (edge, block) in iproduct!(cfg.reachable_edges(), cfg.blocks()) {
                let has_twin = cfg.edges_from(edge.from).filter(|&e| e == edge).count() > 1;
                let without = reached(&cfg, BlockId::ENTRY, |e| e != edge || has_twin);
                let expected = cfg.is_reachable(block) && !without.contains(&block);
                assert_eq!(tree.edge_dominates(&cfg, edge.from, edge.to, block), expected);
            }
        }
    }

    #[test]
    fn a_long_chain_with_a_wide_fan_at_both_ends() {
        let n = 100_000;
        let fans = (n + 1..2 * n).flat_map(|leaf| [(0, leaf), (n, leaf)]);
        let tree = DominatorTree::new(&graph(2 * n, fans.chain((0..n).map(|b| (b, b + 1)))));
        assert_eq!(tree.depth(BlockId::new(n)), n as u32);
        assert_eq!(
            tree.preorder()
                .iter()
                .filter(|&&block| tree.idom(block) == Some(BlockId::ENTRY))
                .count(),
            n
        );
    }
}
