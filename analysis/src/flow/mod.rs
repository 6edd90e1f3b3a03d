//! Facts about one function's control and data flow.

mod cfg;
mod dominators;
mod escapes;
mod facts;
mod frontiers;
mod groups;
mod irreducible;
mod live;
mod loops;
mod parallel;
mod post_dominators;
mod range;
mod regions;
mod scc;
#[cfg(test)]
mod test_graphs;

pub use cfg::{Cfg, Edge};
pub use dominators::DominatorTree;
pub use facts::Flow;
pub use frontiers::Frontiers;
pub use groups::Groups;
pub use irreducible::IrreducibleCycle;
pub use live::{LiveRange, LiveSets};
pub use loops::{LoopForest, LoopId};
pub use parallel::{
    Fault, FaultKind, ParallelRegion, ParallelRegionId, ParallelRegions, Task, TaskKind,
};
pub use post_dominators::PostDominatorTree;
pub use range::Range;
pub use regions::Region;
pub use scc::Components;
