//! The flow facts of one body, each computed when it is first asked for.

use std::sync::OnceLock;

use super::{Cfg, DominatorTree, Frontiers, LoopForest, PostDominatorTree};
use crate::ir::Body;

pub struct Flow {
    pub cfg: Cfg,
    pub dominators: DominatorTree,
    loops: OnceLock<Box<LoopForest>>,
    post_dominators: OnceLock<Box<PostDominatorTree>>,
}

impl Flow {
    pub fn new(body: &Body) -> Flow {
        let cfg = Cfg::new(body);
        let dominators = DominatorTree::new(&cfg);
        Flow { cfg, dominators, loops: OnceLock::new(), post_dominators: OnceLock::new() }
    }

    pub fn loops(&self) -> &LoopForest {
        self.loops.get_or_init(|| Box::new(LoopForest::new(&self.cfg, &self.dominators)))
    }

    pub fn post_dominators(&self) -> &PostDominatorTree {
        self.post_dominators.get_or_init(|| Box::new(PostDominatorTree::new(&self.cfg)))
    }

    pub fn frontiers(&self) -> Frontiers {
        Frontiers::new(&self.cfg, &self.dominators)
    }
}
