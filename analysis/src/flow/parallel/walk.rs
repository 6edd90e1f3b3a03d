//! Traces each task from its fork to its ends.
//!
//! Later forks go first. So a walk finds the regions inside its task finished and steps over them,
//! and the first task to claim a block is the innermost. A walk goes on through blocks that its
//! fork does not dominate, without claiming them, to see where the task really ends.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};

use super::region::{Fault, FaultKind, ParallelRegion, ParallelRegionId, Task, TaskKind};
use crate::flow::{Cfg, DominatorTree};
use crate::ir::{BlockId, Body, Detail, Instruction, Opcode, Value};
use crate::semantics::Tapir;

#[derive(Default)]
pub(super) struct Found {
    pub regions: PrimaryMap<ParallelRegionId, ParallelRegion>,
    pub innermost: SecondaryMap<BlockId, Option<Task>>,
    pub faults: Vec<Fault>,
    /// The blocks that a detached task runs but does not hold: Tapir's shared exception blocks.
    pub shared_blocks: EntitySet<BlockId>,
}

/// `None` if the tasks overlap so much that tracing them would take quadratic time.
pub(super) fn find(body: &Body, cfg: &Cfg, dominators: &DominatorTree) -> Option<Found> {
    let mut walk = Walk {
        body,
        dominators,
        found: Found::default(),
        opened_by: SecondaryMap::new(),
        last_visitor: SecondaryMap::new(),
        pending: Vec::new(),
        steps: 0,
    };
    for &block in cfg.reverse_postorder() {
        if let Some(region) = opened_region(body, block) {
            walk.opened_by[block] = Some(walk.found.regions.push(region));
        }
    }
    let budget = 64 * cfg.reachable_edges().count() + 1_000_000;
    for region in walk.found.regions.keys().rev() {
        walk.trace(Task { region, kind: TaskKind::Forked });
        walk.trace(Task { region, kind: TaskKind::Continuation });
        if walk.steps > budget {
            return None;
        }
    }
    let mut found = walk.found;
    if found.faults.is_empty() {
        found.faults = stray_halts(body, cfg, &found);
    }
    found.faults.sort_by_key(|fault| fault.block);
    Some(found)
}

fn opened_region(body: &Body, block: BlockId) -> Option<ParallelRegion> {
    let fork = body.terminator(block)?;
    let sync_region = match fork.opcode {
        Opcode::Fork => None,
        Opcode::Detach => Some(fork.operand(0)),
        _ => return None,
    };
    let mut targets = fork.successors();
    Some(ParallelRegion {
        fork: block,
        forked: targets.next()?,
        continuation: targets.next()?,
        unwind: targets.next(),
        sync_region,
        halts: Vec::new(),
        joins: Vec::new(),
    })
}

fn stray_halts(body: &Body, cfg: &Cfg, found: &Found) -> Vec<Fault> {
    let mut expected = EntitySet::<BlockId>::new();
    expected.extend(found.regions.values().flat_map(|region| &region.halts).copied());
    let is_halt = |end: &Instruction| matches!(end.opcode, Opcode::Halt | Opcode::Reattach);
    let blocks = cfg.reverse_postorder().iter().copied();
    let strays =
        blocks.filter(|&b| body.terminator(b).is_some_and(is_halt) && !expected.contains(b));
    strays.map(|block| Fault { kind: FaultKind::StrayHalt, block, task: None }).collect()
}

struct Walk<'a> {
    body: &'a Body,
    dominators: &'a DominatorTree,
    found: Found,
    opened_by: SecondaryMap<BlockId, Option<ParallelRegionId>>,
    last_visitor: SecondaryMap<BlockId, Option<Task>>,
    pending: Vec<BlockId>,
    steps: usize,
}

impl Walk<'_> {
    fn trace(&mut self, task: Task) {
        let region = &self.found.regions[task.region];
        let is_tapir = region.sync_region.is_some();
        self.pending = vec![match task.kind {
            TaskKind::Forked => region.forked,
            TaskKind::Continuation => region.continuation,
        }];
        while let Some(block) = self.pending.pop() {
            self.steps += 1;
            if self.last_visitor[block].replace(task) == Some(task) {
                continue;
            }
            let outcome = match task.kind {
                TaskKind::Forked => self.visit_forked(task, block),
                TaskKind::Continuation if is_tapir => {
                    self.visit_tapir_continuation(task, block);
                    Ok(())
                }
                TaskKind::Continuation => self.visit_pir_continuation(task, block),
            };
            if let Err(kind) = outcome {
                // One mistake can show in both tasks of a region, and in each region around it.
                let is_repeat = self.found.faults.last().is_some_and(|last| {
                    let is_same_region = last.task.is_some_and(|other| other.region == task.region);
                    last.block == block || is_same_region && last.kind == kind
                });
                if !is_repeat {
                    self.found.faults.push(Fault { kind, block, task: Some(task) });
                }
                break;
            }
        }
        let region = &mut self.found.regions[task.region];
        region.halts.sort_unstable();
        region.joins.sort_unstable();
        region.joins.dedup();
    }

    fn visit_forked(&mut self, task: Task, block: BlockId) -> Result<(), FaultKind> {
        let ParallelRegion { fork, continuation, sync_region, .. } =
            self.found.regions[task.region];
        if block == fork {
            return Err(FaultKind::ReachesOwnFork);
        }
        let is_shared = !self.claim(task, block) && sync_region.is_none();
        let Some(last) = self.body.terminator(block) else { return Ok(()) };
        // Tapir's continuation may be a bare `unreachable` that the task shares.
        if is_shared || block == continuation && last.opcode != Opcode::Unreachable {
            return Err(FaultKind::SharedBlock);
        }
        let is_dominated = self.dominators.properly_dominates(fork, block);
        if !is_dominated {
            self.found.shared_blocks.insert(block);
        }
        let named_region = match (last.opcode, sync_region) {
            (Opcode::Halt, None) => None,
            (Opcode::Reattach, Some(_)) => Some(last.operand(0)),
            (Opcode::Invoke, Some(_)) if self.is_rethrow(last) => Some(last.operand(1)),
            (Opcode::Halt | Opcode::Reattach, _) | (Opcode::Join, None) => {
                return Err(FaultKind::WrongEnd);
            }
            _ => return self.go_on(task, block, last),
        };
        let is_rethrow = last.opcode == Opcode::Invoke;
        let is_undefined = [named_region, sync_region].contains(&Some(Value::Unknown));
        if named_region != sync_region && !is_undefined {
            Err(FaultKind::WrongSyncRegion)
        } else if !is_rethrow && last.successors().next() != Some(continuation) {
            Err(FaultKind::WrongContinuation)
        } else if !is_rethrow && !is_dominated {
            Err(FaultKind::EndNotDominated)
        } else {
            self.found.regions[task.region].halts.push(block);
            Ok(())
        }
    }

    fn visit_pir_continuation(&mut self, task: Task, block: BlockId) -> Result<(), FaultKind> {
        let fork = self.found.regions[task.region].fork;
        if block == fork {
            return Ok(());
        }
        if !self.claim(task, block) {
            return Err(FaultKind::SharedBlock);
        }
        let Some(last) = self.body.terminator(block) else { return Ok(()) };
        match last.opcode {
            Opcode::Halt | Opcode::Reattach => Err(FaultKind::WrongEnd),
            Opcode::Join if !self.dominators.dominates(fork, block) => {
                Err(FaultKind::EndNotDominated)
            }
            Opcode::Join => {
                self.found.regions[task.region].joins.push(block);
                Ok(())
            }
            _ => self.go_on(task, block, last),
        }
    }

    /// Nothing is asked of it: it also ends with the function, or with the task around it.
    fn visit_tapir_continuation(&mut self, task: Task, block: BlockId) {
        let ParallelRegion { fork, sync_region, .. } = self.found.regions[task.region];
        if block == fork {
            return;
        }
        let Some(last) = self.body.terminator(block) else { return };
        self.claim(task, block);
        let is_same_region = Some(last.operand(0)) == sync_region;
        match (last.opcode, self.opened_by[block]) {
            (Opcode::Sync, _) if is_same_region => {
                self.found.regions[task.region].joins.push(block)
            }
            (Opcode::Halt | Opcode::Reattach, _) => {}
            (Opcode::Invoke, _) if self.is_rethrow(last) => {}
            (Opcode::Detach, Some(inner)) if is_same_region && inner > task.region => {
                // What waits for that task waits for this one, so a run of spawns stays linear.
                let joins = self.found.regions[inner].joins.clone();
                self.steps += joins.len();
                self.found.regions[task.region].joins.extend(joins);
                self.pending.extend(self.found.regions[inner].unwind);
            }
            (_, Some(inner)) => self.step_over(task, inner),
            (_, None) => self.pending.extend(last.successors()),
        }
    }

    /// Gives the task a block that its fork dominates. False if another task has it already.
    fn claim(&mut self, task: Task, block: BlockId) -> bool {
        let fork = self.found.regions[task.region].fork;
        !self.dominators.properly_dominates(fork, block)
            || *self.found.innermost[block].get_or_insert(task) == task
    }

    /// Follows a terminator that does not end the task.
    fn go_on(&mut self, task: Task, block: BlockId, last: &Instruction) -> Result<(), FaultKind> {
        if leaves_function(last) {
            return Err(FaultKind::LeavesFunction);
        }
        match self.opened_by[block] {
            Some(inner) => self.step_over(task, inner),
            None => self.pending.extend(last.successors()),
        }
        Ok(())
    }

    fn step_over(&mut self, task: Task, other: ParallelRegionId) {
        let region = &self.found.regions[other];
        if region.sync_region.is_some() {
            self.pending.push(region.continuation);
            self.pending.extend(region.unwind);
        } else if other > task.region {
            // An earlier fork is met only round a loop, and its own walk checks what follows it.
            self.pending.extend(region.joins.iter().flat_map(|&join| self.body.successors(join)));
        }
    }

    fn is_rethrow(&self, invoke: &Instruction) -> bool {
        Tapir::of(self.body, invoke) == Some(Tapir::DetachedRethrow)
    }
}

fn leaves_function(terminator: &Instruction) -> bool {
    match terminator.opcode {
        Opcode::Ret | Opcode::Resume => true,
        Opcode::CleanupRet => terminator.labels.is_empty(),
        _ => terminator.detail == Detail::CatchSwitch { unwinds_to_caller: true },
    }
}
