//! The parallel regions of PIR and Tapir, in one model.
//!
//! A `fork` or `detach` opens a region of two tasks. The forked task ends at halts (`halt`,
//! `reattach`, `llvm.detached.rethrow`) and the continuation at joins (`join`, `sync`). A task
//! holds only blocks that its fork properly dominates, and a region is inside the task that holds
//! its fork. Tapir's sync regions need not nest; where two continuations overlap, the later one
//! counts as wholly inside the earlier. Task frames are in `frames`.

mod frames;
#[cfg(test)]
mod tests;
mod walk;

use std::ops::Range;

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap, entity_impl};

use super::{Cfg, DominatorTree, Groups, LoopForest, LoopId};
use crate::ir::{BlockId, Body, InstId, Opcode, Value};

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
    fn index(self) -> usize {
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

#[derive(Clone, Debug, Default)]
pub struct ParallelRegions {
    regions: PrimaryMap<ParallelRegionId, ParallelRegion>,
    innermost: SecondaryMap<BlockId, Option<Task>>,
    faults: Vec<Fault>,
    is_too_large: bool,
    /// For each task, the preorder numbers of it and the tasks inside it.
    nests: Vec<Range<usize>>,
    /// Keyed by a task's preorder number.
    own_blocks: Groups<BlockId>,
    written_by_inner_task: EntitySet<InstId>,
}

impl ParallelRegions {
    pub fn new(body: &Body, cfg: &Cfg, dominators: &DominatorTree) -> Self {
        let is_parallel = |block| body.terminator(block).is_some_and(|t| t.opcode.is_parallel());
        if !cfg.blocks().any(is_parallel) {
            return ParallelRegions::default();
        }
        let Some(found) = walk::find(body, cfg, dominators) else {
            return ParallelRegions { is_too_large: true, ..ParallelRegions::default() };
        };
        let walk::Found { regions, innermost, faults, shared_blocks } = found;
        let mut model = ParallelRegions { regions, innermost, faults, ..Default::default() };
        model.number_tasks(cfg);
        model.find_written_allocas(body, &shared_blocks);
        model
    }

    fn number_tasks(&mut self, cfg: &Cfg) {
        let mut sizes = vec![1; 2 * self.regions.len()];
        for region in self.regions.keys().rev() {
            if let Some(parent) = self.parent(region) {
                sizes[parent.index()] += sizes[2 * region.index()] + sizes[2 * region.index() + 1];
            }
        }
        // Each nest starts as the task alone and grows as its children take their numbers.
        let mut outside = 0..0;
        for (index, &size) in sizes.iter().enumerate() {
            let parent = self.parent(ParallelRegionId::new(index / 2));
            let around = parent.map_or(&mut outside, |parent| &mut self.nests[parent.index()]);
            let start = around.end;
            around.end += size;
            self.nests.push(start..start + 1);
        }
        let number = |block| Some(self.nests[self.innermost(block)?.index()].start);
        let by_task = cfg.reverse_postorder().iter().filter_map(|&b| Some((number(b)?, b)));
        self.own_blocks = Groups::new(sizes.len(), by_task);
    }

    fn find_written_allocas(&mut self, body: &Body, shared_blocks: &EntitySet<BlockId>) {
        // Any use but a load may write. A lifetime marker does: it makes the contents undefined.
        for user in body.instructions.values().filter(|user| user.opcode != Opcode::Load) {
            for id in user.operands.iter().filter_map(|operand| operand.value.as_instruction()) {
                let is_foreign = |task| !self.task_contains(task, body[id].block);
                let is_shared = shared_blocks.contains(user.block)
                    || self.innermost(user.block).is_some_and(is_foreign);
                if body[id].opcode == Opcode::Alloca && is_shared {
                    self.written_by_inner_task.insert(id);
                }
            }
        }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (ParallelRegionId, &ParallelRegion)> {
        self.regions.iter()
    }

    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    /// False if a region is malformed, or if there were too many to trace and none is listed.
    /// Then nothing may be concluded from the other queries.
    pub fn is_reliable(&self) -> bool {
        self.faults.is_empty() && !self.is_too_large
    }

    pub fn innermost(&self, block: BlockId) -> Option<Task> {
        self.innermost[block]
    }

    /// The task that holds the region's fork.
    pub fn parent(&self, region: ParallelRegionId) -> Option<Task> {
        self.innermost(self[region].fork)
    }

    /// The task's own blocks in reverse postorder, then those of the regions inside it.
    pub fn blocks(&self, task: Task) -> &[BlockId] {
        self.own_blocks.span(self.nests[task.index()].clone())
    }

    pub fn task_contains(&self, task: Task, block: BlockId) -> bool {
        let nest = |task: Task| &self.nests[task.index()];
        self.innermost(block).is_some_and(|inner| nest(task).contains(&nest(inner).start))
    }

    pub fn contains(&self, region: ParallelRegionId, block: BlockId) -> bool {
        let kinds = [TaskKind::Forked, TaskKind::Continuation];
        kinds.into_iter().any(|kind| self.task_contains(Task { region, kind }, block))
    }

    pub fn contains_loop(&self, region: ParallelRegionId, forest: &LoopForest, id: LoopId) -> bool {
        forest.blocks(id).iter().all(|&block| self.contains(region, block))
    }

    /// Whether the regions allow an `alloca` to become a value: none that it was made outside of
    /// writes it. That its address does not escape is for the caller to check.
    pub fn is_safe_to_promote(&self, alloca: InstId) -> bool {
        self.is_reliable() && !self.written_by_inner_task.contains(alloca)
    }
}

impl std::ops::Index<ParallelRegionId> for ParallelRegions {
    type Output = ParallelRegion;

    fn index(&self, id: ParallelRegionId) -> &ParallelRegion {
        &self.regions[id]
    }
}
