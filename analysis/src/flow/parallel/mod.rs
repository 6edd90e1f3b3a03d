//! The parallel regions of PIR and Tapir, in one model.
//!
//! A `fork` or `detach` opens a region of two tasks. The forked task ends at halts (`halt`,
//! `reattach`, `llvm.detached.rethrow`) and the continuation at joins (`join`, `sync`). A task
//! holds only blocks that its fork properly dominates, and a region is inside the task that holds
//! its fork. Tapir's sync regions need not nest; where two continuations overlap, the later one
//! counts as wholly inside the earlier. Task frames are in `frames`.

mod frames;
mod model;
mod region;
#[cfg(test)]
mod tests;
mod walk;

pub use model::ParallelRegions;
pub use region::{Fault, FaultKind, ParallelRegion, Task, TaskKind};
