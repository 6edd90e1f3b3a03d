//! A region, its two tasks, and the ways in which it can be malformed.

use cranelift_entity::{EntityRef, entity_impl};

use crate::ir::{BlockId, Value};

/// Regions are numbered in reverse postorder of their forks, so an outer one comes first.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ParallelRegionId(u32);
entity_impl!(ParallelRegionId, "region");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TaskKind {
    Forked,
    Continuation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Task {
    pub region: ParallelRegionId,
    pub kind: TaskKind,
}

impl Task {
    pub(super) fn index(self) -> usize {
        2 * self.region.index() + self.kind as usize
    }
}

/// Forks, halts and joins are terminators, and are given by their blocks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParallelRegion {
    pub fork: BlockId,
    /// Where the forked task starts.
    pub forked: BlockId,
    pub continuation: BlockId,
    /// Where a detached task's exceptions arrive.
    pub unwind: Option<BlockId>,
    /// The token of a `detach`. A `fork` has none.
    pub sync_region: Option<Value>,
    pub halts: Vec<BlockId>,
    pub joins: Vec<BlockId>,
}

/// What makes a region malformed. Each task reports only the first that it meets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    pub block: BlockId,
    /// The task that reached `block`. Only a stray halt has none.
    pub task: Option<Task>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// The block is in another task too.
    SharedBlock,
    /// The block's halt or join can be reached without the fork.
    EndNotDominated,
    /// The block leaves the function.
    LeavesFunction,
    /// The forked task runs into its own fork.
    ReachesOwnFork,
    /// The block ends another kind of task: a `join` in a forked task, say.
    WrongEnd,
    /// The block's halt does not name the continuation.
    WrongContinuation,
    /// The block's halt does not name the fork's sync region.
    WrongSyncRegion,
    /// The block's halt is in no forked task.
    StrayHalt,
}
