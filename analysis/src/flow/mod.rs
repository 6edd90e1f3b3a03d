//! One function's graphs: control flow, dominators, cycles, regions, tasks, live values and SSA.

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
mod promote;
mod regions;
mod scc;
mod ssa;
mod substitute;
#[cfg(test)]
mod test_graphs;

pub use cfg::{Cfg, Edge};
pub use dominators::DominatorTree;
pub use facts::Flow;
pub use frontiers::Frontiers;
pub use groups::Groups;

pub use live::{LiveRange, LiveSets};
pub use loops::{IrreducibleCycle, LoopForest, LoopId};
pub use parallel::{Fault, FaultKind, ParallelRegion, ParallelRegions, Task, TaskKind};
pub use post_dominators::PostDominatorTree;
pub use promote::promote;
pub use regions::Region;
pub use scc::Components;
pub use ssa::{Point, Ssa, SsaFunction};
pub use substitute::substitute;
