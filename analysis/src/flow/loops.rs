//! The forest of natural loops: one loop for each block that dominates a predecessor.
//!
//! Loops are found inside out, by walking back from their latches over a union-find of the loops
//! found so far. They are then numbered in preorder, so a loop's descendants and its blocks are
//! both contiguous, and memory is linear however deep the nest.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use itertools::Itertools;
use smallvec::SmallVec;

use super::escapes::{Escape, Escapes};
use super::groups::Groups;

use super::{Cfg, DominatorTree, Edge};
use crate::ir::BlockId;

/// An outer loop has a lower number than the loops inside it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LoopId(u32);
entity_impl!(LoopId, "loop");

#[derive(Clone, Debug)]
struct Loop {
    header: BlockId,
    latches: SmallVec<[BlockId; 2]>,
    parent: Option<LoopId>,
    children: SmallVec<[LoopId; 2]>,
    depth: u32,
    /// The numbers of this loop and of all inside it.
    nest: Range<u32>,
}

#[derive(Clone, Debug)]
pub struct LoopForest {
    loops: PrimaryMap<LoopId, Loop>,
    outermost: SmallVec<[LoopId; 2]>,
    innermost: SecondaryMap<BlockId, PackedOption<LoopId>>,
    own_blocks: Groups<BlockId>,
    exits: Escapes,
    pub(super) irreducible: Vec<IrreducibleCycle>,
}

/// A cycle with more than one entry, which no natural loop accounts for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IrreducibleCycle {
    /// The blocks that are entered from outside: at least two, in text order.
    pub entries: Vec<BlockId>,
    /// The blocks that are in none of `loops`, in text order.
    pub own_blocks: Vec<BlockId>,
    /// The outermost natural loops that the cycle runs through.
    pub loops: Vec<LoopId>,
    /// The innermost natural loop around the cycle.
    pub parent: Option<LoopId>,
}

impl IrreducibleCycle {
    pub fn blocks<'a>(&'a self, forest: &'a LoopForest) -> impl Iterator<Item = BlockId> {
        let in_loops = self.loops.iter().flat_map(|&id| forest.blocks(id));
        self.own_blocks.iter().chain(in_loops).copied()
    }
}

impl LoopForest {
    pub(super) fn empty() -> Self {
        LoopForest {
            loops: PrimaryMap::new(),
            outermost: SmallVec::new(),
            innermost: SecondaryMap::new(),
            own_blocks: Groups::default(),
            exits: Escapes::new(Vec::new()),
            irreducible: Vec::new(),
        }
    }

    /// The forest without its irreducible cycles.
    pub(super) fn natural(cfg: &Cfg, tree: &DominatorTree) -> Self {
        let mut forest = LoopForest::empty();
        if cfg.reachable_edges().any(|edge| cfg.is_retreating(edge) && tree.is_back_edge(edge)) {
            forest.number_loops(cfg, tree);
            forest.index_exits(cfg);
        }
        forest
    }

    fn number_loops(&mut self, cfg: &Cfg, tree: &DominatorTree) {
        let enclosing = enclosing_headers(cfg, tree);
        let headers = cfg.blocks().filter(|&block| latches(cfg, tree, block).next().is_some());
        let top = cfg.block_count();
        let by_parent = headers.map(|h| (enclosing[h.index()].map_or(top, BlockId::index), h));
        let inner_headers = Groups::new(top + 1, by_parent);

        let mut pending: Vec<_> = inner_headers.get(top).iter().rev().map(|&h| (h, None)).collect();
        while let Some((header, parent)) = pending.pop() {
            let number = self.loops.len() as u32;
            let id = self.loops.push(Loop {
                header,
                latches: latches(cfg, tree, header).dedup().collect(),
                parent,
                children: SmallVec::new(),
                depth: parent.map_or(1, |parent| self.depth(parent) + 1),
                nest: number..number + 1,
            });
            self.innermost[header] = id.into();
            match parent {
                Some(parent) => self.loops[parent].children.push(id),
                None => self.outermost.push(id),
            }
            pending.extend(inner_headers.get(header.index()).iter().rev().map(|&h| (h, Some(id))));
        }
        for id in self.loops.keys().rev() {
            if let Some(&last) = self.loops[id].children.last() {
                self.loops[id].nest.end = self.loops[last].nest.end;
            }
        }
        for block in cfg.blocks() {
            if let (None, Some(header)) = (self.innermost(block), enclosing[block.index()]) {
                self.innermost[block] = self.innermost[header];
            }
        }
        let blocks = cfg.reverse_postorder().iter();
        let by_loop = blocks.filter_map(|&block| Some((self.innermost(block)?.index(), block)));
        self.own_blocks = Groups::new(self.loops.len(), by_loop);
    }

    fn index_exits(&mut self, cfg: &Cfg) {
        let exits = cfg.reachable_edges().filter_map(|edge| {
            let source = self.innermost(edge.from).filter(|&id| !self.contains(id, edge.to))?;
            let depth = self.innermost_around(edge).map_or(0, |id| self.depth(id));
            Some(Escape { edge, position: source.as_u32(), depth })
        });
        self.exits = Escapes::new(exits.collect());
    }

    /// Every loop, each before those inside it. Reversed, inner loops come first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = LoopId> + ExactSizeIterator + use<> {
        self.loops.keys()
    }

    pub fn outermost(&self) -> &[LoopId] {
        &self.outermost
    }

    pub fn innermost(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block].expand()
    }

    /// The innermost loop that holds both ends of a reachable edge.
    pub fn innermost_around(&self, edge: Edge) -> Option<LoopId> {
        // An edge enters at most one loop, since no two loops share a header.
        let target = self.innermost(edge.to)?;
        if self.contains(target, edge.from) { Some(target) } else { self.parent(target) }
    }

    pub fn headed_by(&self, block: BlockId) -> Option<LoopId> {
        self.innermost(block).filter(|&id| self.header(id) == block)
    }

    pub fn header(&self, id: LoopId) -> BlockId {
        self.loops[id].header
    }

    /// The sources of the loop's back edges, each once.
    pub fn latches(&self, id: LoopId) -> &[BlockId] {
        &self.loops[id].latches
    }

    pub fn parent(&self, id: LoopId) -> Option<LoopId> {
        self.loops[id].parent
    }

    pub fn children(&self, id: LoopId) -> &[LoopId] {
        &self.loops[id].children
    }

    /// An outermost loop has depth 1.
    pub fn depth(&self, id: LoopId) -> u32 {
        self.loops[id].depth
    }

    /// The loop's [own blocks](Self::own_blocks), then those of each loop inside it.
    pub fn blocks(&self, id: LoopId) -> &[BlockId] {
        self.own_blocks.span(id.index()..self.loops[id].nest.end as usize)
    }

    /// The blocks that are in no inner loop, in reverse postorder, so the header is first.
    pub fn own_blocks(&self, id: LoopId) -> &[BlockId] {
        self.own_blocks.get(id.index())
    }

    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        self.innermost(block).is_some_and(|inner| self.contains_loop(id, inner))
    }

    /// A loop contains itself.
    pub fn contains_loop(&self, outer: LoopId, inner: LoopId) -> bool {
        self.loops[outer].nest.contains(&inner.as_u32())
    }

    /// Whether every iteration that goes round runs a block of the loop.
    pub fn runs_every_round(&self, id: LoopId, block: BlockId, tree: &DominatorTree) -> bool {
        self.latches(id).iter().all(|&latch| tree.dominates(block, latch))
    }

    /// The edges out of the loop, also from inner loops: sorted, and each once.
    pub fn exiting_edges(&self, id: LoopId) -> Vec<Edge> {
        let edges = self.exits.leaving(self.loops[id].nest.clone(), self.depth(id));
        edges.sorted_unstable().dedup().collect()
    }

    /// Every reachable cycle that takes no loop's back edge lies within one of these.
    pub fn irreducible_cycles(&self) -> &[IrreducibleCycle] {
        &self.irreducible
    }
}

fn latches(
    cfg: &Cfg,
    tree: &DominatorTree,
    header: BlockId,
) -> impl Iterator<Item = BlockId> + Clone {
    cfg.predecessors(header).iter().copied().filter(move |&from| tree.dominates(header, from))
}

/// For each block, the header of the innermost loop that holds it and that it does not head.
fn enclosing_headers(cfg: &Cfg, tree: &DominatorTree) -> Vec<Option<BlockId>> {
    let mut enclosing = vec![None; cfg.block_count()];
    // Leads from a block towards the header of the outermost loop found around it so far.
    let mut leader: Vec<BlockId> = cfg.blocks().collect();
    let mut pending = Vec::new();
    for &header in tree.preorder().iter().rev() {
        pending.extend(latches(cfg, tree, header));
        while let Some(mut block) = pending.pop() {
            while leader[block.index()] != block {
                leader[block.index()] = leader[leader[block.index()].index()];
                block = leader[block.index()];
            }
            if block != header {
                enclosing[block.index()] = Some(header);
                leader[block.index()] = header;
                pending.extend(cfg.reachable_predecessors(block));
            }
        }
    }
    enclosing
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::flow::test_graphs::{deep_nest, random_graphs, reached};

    #[test]
    fn loops_follow_their_definition() {
        for cfg in random_graphs() {
            let tree = DominatorTree::new(&cfg);
            let forest = LoopForest::natural(&cfg, &tree);
            for header in cfg.blocks() {
                let latches: Vec<_> = latches(&cfg, &tree, header).unique().collect();
                assert_eq!(forest.headed_by(header).is_none(), latches.is_empty());
                let Some(id) = forest.headed_by(header) else { continue };
                let is_inside = |block| {
                    let onward = reached(&cfg, block, |edge| edge.to != header);
                    block == header
                        || cfg.is_reachable(block) && latches.iter().any(|l| onward.contains(l))
                };
                let blocks: Vec<_> = cfg.blocks().filter(|&block| is_inside(block)).collect();
                let edges = blocks.iter().flat_map(|&block| cfg.edges_from(block));
                let exits = edges.filter(|edge| !is_inside(edge.to)).sorted().dedup();
                let around = forest.iter().filter(|&outer| forest.contains(outer, header));

                assert_eq!(forest.latches(id), latches);
                assert_eq!(forest.blocks(id)[0], header);
                assert_eq!(forest.blocks(id).iter().copied().sorted().collect_vec(), blocks);
                assert!(cfg.blocks().all(|block| forest.contains(id, block) == is_inside(block)));
                assert_eq!(forest.exiting_edges(id), exits.collect_vec(), "{cfg:?}");
                assert_eq!(forest.depth(id) as usize, around.count());
            }
        }
    }

    #[test]
    fn a_deep_nest_has_one_exit_for_each_loop() {
        let cfg = deep_nest(50_000);
        let forest = LoopForest::natural(&cfg, &DominatorTree::new(&cfg));
        assert_eq!(forest.iter().map(|id| forest.depth(id)).max(), Some(50_000));
        assert!(forest.iter().all(|id| forest.exiting_edges(id).len() == 1));
    }
}
