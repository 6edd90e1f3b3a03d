//! The regions of one function, and which blocks are in which task.

use std::ops::Range;

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap};

use super::region::{Fault, ParallelRegion, ParallelRegionId, Task, TaskKind};
use super::walk;
use crate::flow::{Cfg, DominatorTree, Groups, LoopForest, LoopId};
use crate::ir::{BlockId, Body, InstId, Opcode};

#[derive(Clone, Debug, Default)]
pub struct ParallelRegions {
    regions: PrimaryMap<ParallelRegionId, ParallelRegion>,
    innermost: SecondaryMap<BlockId, Option<Task>>,
    pub(super) faults: Vec<Fault>,
    is_too_large: bool,
    /// For each task, the preorder numbers of it and the tasks inside it.
    nests: Vec<Range<usize>>,
    /// Keyed by a task's preorder number.
    own_blocks: Groups<BlockId>,
    written_by_inner_task: EntitySet<InstId>,
}

impl ParallelRegions {
    pub fn new(body: &Body, cfg: &Cfg, dominators: &DominatorTree) -> Self {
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
