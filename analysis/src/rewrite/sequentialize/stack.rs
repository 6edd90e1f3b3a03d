//! Each task and task frame has a stack of its own. On the one that is left, their `alloca`s must
//! not pile up: the static ones move to the entry block, and the others are freed at the end.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::flow::{Flow, TaskKind};
use crate::ir::{BlockId, Body, InstId, Opcode, Value};
use crate::rewrite::copy::FreshNames;
use crate::rewrite::edits::ItemEdits;
use crate::source::{Name, Span};

struct Stack {
    /// The instruction that makes it, and those before which it is gone.
    start: InstId,
    ends: Vec<InstId>,
    /// The block that runs once for each time that it is made, if there is one.
    first_block: Option<BlockId>,
    allocas: Vec<InstId>,
}

/// Returns the `alloca`s that it moved.
pub fn share(
    body: &Body,
    flow: &Flow,
    names: &mut FreshNames,
    edits: &mut ItemEdits<'_>,
) -> Vec<InstId> {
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
            bracket(body, flow, &stack, alloca, names.fresh("task.stack"), edits);
        }
    }
    moved.sort_unstable();
    hoist(body, &moved, names, edits);
    moved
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

fn bracket(
    body: &Body,
    flow: &Flow,
    stack: &Stack,
    alloca: InstId,
    saved: Name,
    edits: &mut ItemEdits<'_>,
) {
    let (start, ty) = (&body[stack.start], body[alloca].ty);
    let space = ty.address_space().unwrap_or(0);
    edits.insert_line_before(
        start.span,
        &format!("%{saved} = call {ty} @llvm.stacksave.p{space}()"),
    );
    // An end that several tasks share cannot know whose stack to free.
    let ends = stack.ends.iter().map(|&end| &body[end]);
    for end in ends.filter(|end| flow.dominators.dominates(start.block, end.block)) {
        let restore = format!("call void @llvm.stackrestore.p{space}({ty} %{saved})");
        edits.insert_line_before(end.span, &restore);
    }
}

fn hoist(body: &Body, allocas: &[InstId], names: &mut FreshNames, edits: &mut ItemEdits<'_>) {
    let mut renamed = FxHashMap::<Value, String>::default();
    for &id in allocas {
        let alloca = &body[id];
        // Numbers must stay in order, so a numbered value that moves gets a name.
        if matches!(alloca.name, Some(Name::Number(_))) {
            renamed.insert(id.into(), format!("%{}", names.fresh("task.local")));
        }
        let name = renamed.get(&id.into()).cloned().unwrap_or_else(|| body.spell(id.into()));
        let code = Span { start: alloca.opcode_span.start, end: alloca.span.end };
        let line = format!("{name} = {}", &edits.text[code.range()]);
        if let Some((_, first)) = body.instructions_of(BlockId::ENTRY).next() {
            edits.insert_line_before(first.span, &line);
        }
        edits.delete_lines(alloca.span);
    }
    let operands = body.instructions.values().flat_map(|user| &user.operands);
    for operand in operands.chain(body.metadata_uses()) {
        if let Some(name) = renamed.get(&operand.value) {
            edits.replace(operand.span, name);
        }
    }
}
