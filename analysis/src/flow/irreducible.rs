//! Cycles with more than one entry, which no natural loop accounts for.
//!
//! Within one loop (or the function), drop its back edges and shrink each inner loop to its
//! header. What is still strongly connected is an irreducible cycle. All loops share one graph.

use cranelift_entity::EntityRef;

use super::groups::Groups;
use super::{Cfg, Components, DominatorTree, Edge, IrreducibleCycle, LoopForest};
use crate::ir::BlockId;

/// The natural loops, and the irreducible cycles among them.
pub(super) fn loop_forest(cfg: &Cfg, tree: &DominatorTree) -> LoopForest {
    let mut forest = LoopForest::natural(cfg, tree);
    if cfg.reachable_edges().any(|edge| cfg.is_retreating(edge) && !tree.is_back_edge(edge)) {
        forest.irreducible = find(cfg, tree, &forest);
    }
    forest
}

fn find(cfg: &Cfg, tree: &DominatorTree, forest: &LoopForest) -> Vec<IrreducibleCycle> {
    let forward = cfg.reachable_edges().filter(|&edge| !tree.is_back_edge(edge));
    let edges: Vec<_> = forward.map(|edge| (shrunk_source(forest, edge), edge.to)).collect();
    let links = edges.iter().filter_map(|&(from, to)| Some((from?.index(), to.as_u32())));
    let successors = Groups::new(cfg.block_count(), links);
    let components =
        Components::new(cfg.block_count(), |node| successors.get(node as usize).iter().copied());

    let component_of = |block: BlockId| components.component_of(block.as_u32());
    let mut is_entry = vec![false; cfg.block_count()];
    for &(from, to) in &edges {
        is_entry[to.index()] |= from.map(component_of) != Some(component_of(to));
    }

    let cycles = components.iter().filter(|members| members.len() > 1).map(|members| {
        let blocks = members.iter().map(|&member| BlockId::from_u32(member));
        let first = BlockId::from_u32(members[0]);
        IrreducibleCycle {
            entries: blocks.clone().filter(|block| is_entry[block.index()]).collect(),
            own_blocks: blocks.clone().filter(|&b| forest.headed_by(b).is_none()).collect(),
            loops: blocks.filter_map(|block| forest.headed_by(block)).collect(),
            parent: forest.headed_by(first).map_or(forest.innermost(first), |id| forest.parent(id)),
        }
    });
    let mut cycles: Vec<_> = cycles.collect();
    cycles.sort_by_key(|cycle| cycle.entries.first().copied());
    cycles
}

/// What stands for the source of `edge` in the loop around it. That loop's own header gives
/// `None`, because as a node it stands for the whole loop, one level further out.
fn shrunk_source(forest: &LoopForest, edge: Edge) -> Option<BlockId> {
    let level = forest.innermost_around(edge);
    match forest.innermost(edge.from) {
        Some(inner) if Some(inner) != level => {
            let siblings = level.map_or(forest.outermost(), |id| forest.children(id));
            let holder = siblings[..siblings.partition_point(|&id| id <= inner)].last()?;
            Some(forest.header(*holder))
        }
        _ => forest.headed_by(edge.from).is_none().then_some(edge.from),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::flow::test_graphs::{random_graphs, reached};

    #[test]
    fn cycles_are_connected_and_leave_none_uncovered() {
        let (mut nested, mut holding) = (0, 0);
        for cfg in random_graphs() {
            let tree = DominatorTree::new(&cfg);
            let forest = loop_forest(&cfg, &tree);
            for cycle in forest.irreducible_cycles() {
                let blocks: BTreeSet<_> = cycle.blocks(&forest).collect();
                for &block in &blocks {
                    assert_eq!(reached(&cfg, block, |edge| blocks.contains(&edge.to)), blocks);
                    let entered = cfg.reachable_predecessors(block).any(|p| !blocks.contains(&p));
                    assert_eq!(cycle.entries.contains(&block), entered, "{cfg:?}");
                }
                assert!(cycle.entries.len() > 1);
                let mut around = forest.iter().rev();
                let parent = around.find(|&id| blocks.iter().all(|&b| forest.contains(id, b)));
                assert_eq!(cycle.parent, parent);
                nested += usize::from(parent.is_some());
                holding += usize::from(!cycle.loops.is_empty());
            }

            let is_uncovered = |edge: Edge| {
                let holds = |cycle: &IrreducibleCycle| {
                    [edge.from, edge.to].iter().all(|&end| cycle.blocks(&forest).any(|b| b == end))
                        && cycle.parent == forest.innermost_around(edge)
                };
                !tree.is_back_edge(edge) && !forest.irreducible_cycles().iter().any(holds)
            };
            for edge in cfg.reachable_edges().filter(|&edge| is_uncovered(edge)) {
                assert!(!reached(&cfg, edge.to, is_uncovered).contains(&edge.from), "{cfg:?}");
            }
        }
        assert!(nested > 0 && holding > 0);
    }
}
