//! The flow facts of one body, each computed when it is first asked for.

use std::sync::{LazyLock, OnceLock};

use super::irreducible::loop_forest;
use super::{Cfg, DominatorTree, Edge, Frontiers, LoopForest, ParallelRegions, PostDominatorTree};
use crate::ir::Body;

pub struct Flow {
    pub cfg: Cfg,
    pub dominators: DominatorTree,
    /// `None` if the graph has no cycle, as most have not.
    loops: OnceLock<Option<Box<LoopForest>>>,
    post_dominators: OnceLock<Box<PostDominatorTree>>,
    /// `None` if the body uses neither PIR nor Tapir.
    parallel_regions: OnceLock<Option<Box<ParallelRegions>>>,
}

impl Flow {
    pub fn new(body: &Body) -> Flow {
        let cfg = Cfg::new(body);
        let dominators = DominatorTree::new(&cfg);
        Flow {
            cfg,
            dominators,
            loops: OnceLock::new(),
            post_dominators: OnceLock::new(),
            parallel_regions: OnceLock::new(),
        }
    }

    pub fn loops(&self) -> &LoopForest {
        static EMPTY: LazyLock<LoopForest> = LazyLock::new(LoopForest::empty);
        let forest = self.loops.get_or_init(|| {
            let has_cycle = self.cfg.reachable_edges().any(|edge| self.cfg.is_retreating(edge));
            has_cycle.then(|| Box::new(loop_forest(&self.cfg, &self.dominators)))
        });
        forest.as_deref().unwrap_or_else(|| &EMPTY)
    }

    pub fn post_dominators(&self) -> &PostDominatorTree {
        self.post_dominators.get_or_init(|| Box::new(PostDominatorTree::new(&self.cfg)))
    }

    /// `body` is the one that these facts were made from.
    pub fn parallel_regions(&self, body: &Body) -> &ParallelRegions {
        static EMPTY: LazyLock<ParallelRegions> = LazyLock::new(ParallelRegions::default);
        let regions = self.parallel_regions.get_or_init(|| {
            let is_parallel = body.has_parallel_terminator();
            is_parallel.then(|| Box::new(ParallelRegions::new(body, &self.cfg, &self.dominators)))
        });
        regions.as_deref().unwrap_or_else(|| &EMPTY)
    }

    /// Whether every path to the edge's target first comes along that edge.
    pub fn is_only_way_in(&self, edge: Edge) -> bool {
        let comes_back = |from| self.dominators.dominates(edge.to, from);
        !comes_back(edge.from)
            && self
                .cfg
                .reachable_predecessors(edge.to)
                .all(|from| from == edge.from || comes_back(from))
    }

    pub fn frontiers(&self) -> Frontiers {
        Frontiers::new(&self.cfg, &self.dominators)
    }
}
