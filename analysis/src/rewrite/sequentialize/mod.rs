//! `sequentialize`: runs each task of PIR or Tapir where it is forked, so that stock LLVM reads it.
//!
//! ```text
//!   fork label %task, label %rest          br label %task
//! task:                                  task:
//!   halt label %rest                 ->    br label %rest
//! rest:                                  rest:
//!   join label %done                       br label %done
//! ```
//!
//! Edges are only taken away, so every definition still dominates its uses. `joins` mends the
//! blocks where edges meet, and `stack` the `alloca`s.

mod joins;
mod stack;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::copy::FreshNames;
use super::edits::ItemEdits;
use super::loop_metadata::{LoopMetadata, shares_a_latch};
use super::{Edits, Offer, Refusal, Request};
use crate::attributor::Context;
use crate::diagnostic::Code;
use crate::flow::{Edge, LoopId, ParallelRegion, Task, TaskKind};
use crate::ir::{Body, InstId, Instruction, Opcode};
use crate::parallel::{Parallelism, judge_loop, shared_variable, touches_memory};
use crate::source::Span;
use joins::Joins;

const SYNC_UNWIND: &str = "llvm.sync.unwind";
const LOAD_GUARD: &str = "llvm.taskframe.load.guard";
const GRAIN_SIZE: &str = "llvm.tapir.loop.grainsize";

/// The calls that mean nothing without tasks.
const MARKERS: [&str; 6] = [
    "llvm.syncregion.start",
    SYNC_UNWIND,
    "llvm.taskframe.create",
    "llvm.taskframe.use",
    "llvm.taskframe.end",
    "llvm.tapir.runtime.",
];

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some(((_, span), context)) = request.place().zip(request.functions().next()) else {
        return Vec::new();
    };
    let is_here =
        |found: &Instruction| found.span.start <= span.end && span.start <= found.span.end;
    let mut instructions = context.function.written.instructions.values();
    let applies = instructions.any(|found| found.opcode.is_parallel() && is_here(found));
    let title = format!("Sequentialize @{}", context.name());
    applies.then(|| Offer::new(title, request.scope)).into_iter().collect()
}

pub fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let (mut edits, mut metadata) = (Edits::default(), LoopMetadata::new(request.module()));
    for context in request.functions() {
        request.cancel.check()?;
        let body = context.function.written;
        let is_parallel =
            |found: &Instruction| found.opcode.is_parallel() || is_marker(body, found);
        if !body.instructions.values().any(is_parallel) {
            continue;
        }
        let (flow, name) = (context.function.flow, context.name());
        if !flow.parallel_regions(body).is_reliable() {
            return Err(Refusal::Because(format!(
                "`@{name}` has too many parallel regions to trace"
            )));
        }
        let mut edits = edits.of(request.module(), context.function.item);
        let mut names = FreshNames::beside(body);
        let cut = branch_plainly(body, &mut edits);
        Joins { body, cfg: &flow.cfg, cut }.mend(&mut names, &mut edits);
        let mut deleted = lower_calls(body, &mut edits);
        deleted.extend(stack::share(body, flow, &mut names, &mut edits));
        edits.pin_numbers(body, |value| {
            value.as_instruction().is_none_or(|id| !deleted.contains(&id))
        });
        let loops = context.function.flow.loops().iter().filter(|&id| stays_parallel(&context, id));
        let marks = metadata.mark(&context, &loops.collect_vec());
        marks.into_iter().for_each(|(_, edit)| edits.push(edit));
    }
    metadata.finish(&mut edits);
    Ok(edits)
}

fn calls(body: &Body, instruction: &Instruction, family: &str) -> bool {
    body.callee(instruction).is_some_and(|name| name.as_str().starts_with(family))
}

fn is_marker(body: &Body, call: &Instruction) -> bool {
    call.opcode == Opcode::Call && MARKERS.iter().any(|name| calls(body, call, name))
}

/// Whether a terminator hands an exception out of a task or a task frame.
fn is_rethrow(body: &Body, invoke: &Instruction) -> bool {
    let names = ["llvm.detached.rethrow", "llvm.taskframe.resume"];
    invoke.opcode == Opcode::Invoke && names.iter().any(|name| calls(body, invoke, name))
}

/// Which label a terminator keeps, if it becomes a plain branch.
fn kept_label(body: &Body, terminator: &Instruction) -> Option<usize> {
    match terminator.opcode {
        _ if is_rethrow(body, terminator) => Some(1),
        Opcode::Invoke if calls(body, terminator, SYNC_UNWIND) => Some(0),
        opcode => opcode.is_parallel().then_some(0),
    }
}

/// Rewrites the terminators. Returns the edges that are gone.
fn branch_plainly(body: &Body, edits: &mut ItemEdits<'_>) -> FxHashSet<Edge> {
    let mut cut = FxHashSet::default();
    for terminator in body.blocks.keys().filter_map(|block| body.terminator(block)) {
        let Some(kept) = kept_label(body, terminator).and_then(|kept| terminator.labels.get(kept))
        else {
            continue;
        };
        let end = terminator.labels.last().map_or(kept.span.end, |last| last.span.end);
        let code = Span { start: terminator.span.start, end };
        edits.replace(code, format!("br label %{}", body[kept.block].name));
        let others = terminator.successors().filter(|&to| to != kept.block);
        cut.extend(others.map(|to| Edge { from: terminator.block, to }));
    }
    cut
}

/// Replaces the calls of Tapir's other intrinsics. Returns those that it deleted.
fn lower_calls(body: &Body, edits: &mut ItemEdits<'_>) -> FxHashSet<InstId> {
    let mut deleted = FxHashSet::default();
    for (id, call) in body.instructions.iter().filter(|(_, it)| it.opcode == Opcode::Call) {
        let result = if is_marker(body, call) {
            edits.delete_lines(call.span);
            deleted.insert(id);
            continue;
        } else if calls(body, call, LOAD_GUARD) {
            body.spell(call.operand(1))
        } else if calls(body, call, GRAIN_SIZE) {
            "1".to_owned()
        } else {
            continue;
        };
        let name = call.name.filter(|_| !call.name_span.is_empty());
        let lead = name.map(|name| format!("%{name} = ")).unwrap_or_default();
        edits.replace(call.span, format!("{lead}bitcast {0} {result} to {0}", call.ty));
    }
    deleted
}

/// Whether a parallel loop's iterations still share nothing once they have one stack. Tasks may
/// be ordered by atomics, and after the code that forks them, which metadata cannot say.
fn stays_parallel(context: &Context<'_>, id: LoopId) -> bool {
    let (body, flow) = (context.function.written, context.function.flow);
    let (regions, forest) = (flow.parallel_regions(body), flow.loops());
    let forks_here = |(_, region): &(_, &ParallelRegion)| forest.innermost(region.fork) == Some(id);
    let Ok((region, _)) = regions.iter().filter(forks_here).exactly_one() else { return false };
    let is_harmless = |(inner, instruction): (InstId, &Instruction)| {
        let is_in_task =
            regions.task_contains(Task { region, kind: TaskKind::Forked }, instruction.block);
        let is_ordered =
            instruction.ordering().is_some() || context.synchronisation(inner).is_some();
        instruction.opcode.is_parallel()
            || instruction.opcode != Opcode::Alloca
                && kept_label(body, instruction).is_none()
                && !calls(body, instruction, "llvm.sync")
                && !is_ordered
                && (is_in_task || !touches_memory(context, instruction))
    };
    let verdict = judge_loop(context, id);
    verdict.parallelism == Parallelism::Explicit
        && verdict.finding.is_some_and(|finding| finding.code == Code::ParallelLoop)
        && shared_variable(context, id).is_none()
        && !shares_a_latch(context, id)
        && forest.blocks(id).iter().flat_map(|&block| body.instructions_of(block)).all(is_harmless)
}
