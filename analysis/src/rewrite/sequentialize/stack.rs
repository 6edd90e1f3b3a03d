//! Each task and task frame has a stack of its own. On the one that is left, their `alloca`s must
//! not pile up: the static ones move to the entry block, and the others are freed at the end.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::flow::{Flow, TaskKind};
use crate::ir::{BlockId, Body, InstId, Opcode, Type};
use crate::rewrite::editor::{FunctionEditor, New};
use crate::source::Name;

struct Stack {
    /// The instruction that makes it, and those before which it is gone.
    start: InstId,
    ends: Vec<InstId>,
    /// The block that runs once for each time that it is made, if there is one.
    first_block: Option<BlockId>,
    allocas: Vec<InstId>,
}

pub fn share(body: &Body, flow: &Flow, function: &mut FunctionEditor<'_>) {
    let mut moved = Vec::new();
    for stack in stacks(body, flow) {
        let is_static = |&id: &InstId| {
            Some(body[id].block) == stack.first_block
                && body[id].flags.is_empty()
                && !body[id].operand(0).is_local()
        };
        let (statics, others): (Vec<_>, Vec<_>) =
            stack.allocas.iter().copied().partition(is_static);
        moved.extend(statics.into_iter().filter(|&id| body[id].block != BlockId::ENTRY));
        if let Some(&alloca) = others.first() {
            bracket(body, flow, &stack, body[alloca].ty, function);
        }
    }
    moved.sort_unstable();
    let entry = function.start_of(BlockId::ENTRY);
    for id in moved {
        // A number would be out of order there.
        if matches!(body[id].name, Some(Name::Number(_))) {
            function.rename(id, "task.local");
        }
        function.move_to(id, entry);
    }
}

/// Those of the tasks, and then those of the frames from the inside out: the order to free them in.
fn stacks(body: &Body, flow: &Flow) -> Vec<Stack> {
    let regions = flow.parallel_regions(body);
    let frames = regions.frames(body, &flow.cfg);
    let in_frames: FxHashSet<InstId> = frames.iter().flat_map(|it| &it.allocas).copied().collect();
    let owner = |id: InstId| {
        let innermost = regions.innermost(body[id].block);
        let mut around = std::iter::successors(innermost, |task| regions.parent(task.region));
        Some((around.find(|task| task.kind == TaskKind::Forked)?.region, id))
    };
    let allocas = body.instructions.keys().filter(|&id| body[id].opcode == Opcode::Alloca);
    let mut by_region =
        allocas.filter(|id| !in_frames.contains(id)).filter_map(owner).into_group_map();
    let of_tasks = regions.iter().filter_map(|(id, region)| {
        Some(Stack {
            allocas: by_region.remove(&id)?,
            start: body.last(region.fork)?,
            ends: region.halts.iter().filter_map(|&halt| body.last(halt)).collect(),
            first_block: Some(region.forked).filter(|&it| flow.cfg.predecessors(it).len() == 1),
        })
    });
    let of_frames = frames.into_iter().rev().map(|frame| {
        // After a rethrow the frame is still in use, until it is resumed from.
        let halts = frame.spawn.iter().flat_map(|&id| &regions[id].halts);
        let halts = halts.filter_map(|&halt| body.last(halt));
        let reattaches = halts.filter(|&id| body[id].opcode == Opcode::Reattach);
        Stack {
            start: frame.create,
            ends: reattaches.chain(frame.ends).collect(),
            first_block: Some(body[frame.create].block),
            allocas: frame.allocas,
        }
    });
    of_tasks.chain(of_frames).collect()
}

/// `pointer` is the type of the stack's addresses.
fn bracket(
    body: &Body,
    flow: &Flow,
    stack: &Stack,
    pointer: Type,
    function: &mut FunctionEditor<'_>,
) {
    let save = New::Intrinsic { name: "stacksave", result: pointer, arguments: Vec::new() };
    let saved = function.insert(function.before(stack.start), "task.stack", save);
    for &end in &stack.ends {
        // An end that several tasks share cannot know whose stack to free.
        if flow.dominators.dominates(body[stack.start].block, body[end].block) {
            let restore =
                New::Intrinsic { name: "stackrestore", result: Type::VOID, arguments: vec![saved] };
            function.emit(function.before(end), restore);
        }
    }
}
