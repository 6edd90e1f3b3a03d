//! Tapir's task frames. A frame is a stack of its own, in which a spawn's arguments are prepared.
//!
//! `llvm.taskframe.create` opens one. It passes to the detached task that names it in
//! `llvm.taskframe.use`, or else lasts until `llvm.taskframe.end`; an exception leaves it by
//! `llvm.taskframe.resume`. Frames nest, so one pass in reverse postorder knows the open one.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::model::ParallelRegions;
use super::region::ParallelRegionId;
use crate::flow::Cfg;
use crate::ir::{BlockId, Body, InstId, Instruction, Opcode};
use crate::semantics::Tapir;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TaskFrame {
    pub create: InstId,
    /// The region whose detached task takes it over.
    pub spawn: Option<ParallelRegionId>,
    /// Its calls of `llvm.taskframe.end` and `llvm.taskframe.resume`.
    pub ends: Vec<InstId>,
    /// Those that are in no frame or task inside it.
    pub allocas: Vec<InstId>,
    outer: Option<usize>,
}

impl ParallelRegions {
    /// The frames in reverse postorder.
    pub fn frames(&self, body: &Body, cfg: &Cfg) -> Vec<TaskFrame> {
        let regions: FxHashMap<_, _> = self.iter().map(|(id, region)| (region.fork, id)).collect();
        let mut frames = Vec::<TaskFrame>::new();
        let mut by_token = FxHashMap::<InstId, usize>::default();
        // The open frame where each block starts, once a predecessor has said.
        let mut entered = SecondaryMap::<BlockId, Option<Option<usize>>>::new();
        for &block in cfg.reverse_postorder() {
            let mut open = entered[block].flatten();
            for (id, instruction) in body.instructions_of(block) {
                match (Tapir::of(body, instruction), named(&by_token, instruction)) {
                    (Some(Tapir::FrameCreate), _) => {
                        let (ends, allocas) = (Vec::new(), Vec::new());
                        frames.push(TaskFrame {
                            create: id,
                            spawn: None,
                            ends,
                            allocas,
                            outer: open,
                        });
                        by_token.insert(id, frames.len() - 1);
                        open = Some(frames.len() - 1);
                    }
                    (Some(Tapir::FrameEnd | Tapir::FrameResume), Some(frame)) => {
                        frames[frame].ends.push(id);
                        open = frames[frame].outer;
                    }
                    _ if instruction.opcode == Opcode::Alloca => {
                        if let Some(frame) = open {
                            frames[frame].allocas.push(id);
                        }
                    }
                    _ => {}
                }
            }
            if let Some(&id) = regions.get(&block) {
                let task = body.instructions_of(self[id].forked).map(|(_, found)| found);
                let mut uses = task.filter(|call| Tapir::of(body, call) == Some(Tapir::FrameUse));
                if let Some(frame) = uses.find_map(|call| named(&by_token, call)) {
                    frames[frame].spawn = Some(id);
                    entered[self[id].continuation].get_or_insert(frames[frame].outer);
                }
                entered[self[id].forked].get_or_insert(None);
            }
            for &next in cfg.successors(block) {
                entered[next].get_or_insert(open);
            }
        }
        frames
    }
}

fn named(by_token: &FxHashMap<InstId, usize>, call: &Instruction) -> Option<usize> {
    by_token.get(&call.operand(1).as_instruction()?).copied()
}
