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
//! Edges are only taken away, so every definition still dominates its uses. A task has a stack of
//! its own: its static `alloca`s move to the entry block, and the others are freed where it ends.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::copy::FreshNames;
use super::edits::{ItemEdits, phi_entries};
use super::loop_metadata::{LoopMetadata, shares_a_latch};
use super::{Edits, Offer, Refusal, Request};
use crate::attributor::Context;
use crate::diagnostic::Code;
use crate::flow::{Edge, LoopId, ParallelRegion, Task, TaskKind};
use crate::ir::{BlockId, Body, InstId, Instruction, Opcode, Value};
use crate::parallel::{Parallelism, judge_loop, shared_variable, touches_memory};
use crate::source::{Name, Span};

const RETHROW: &str = "llvm.detached.rethrow";
const SYNC_UNWIND: &str = "llvm.sync.unwind";
const SYNC_REGION: &str = "llvm.syncregion.start";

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
            |found: &Instruction| found.opcode.is_parallel() || calls(body, found, SYNC_REGION);
        if !body.instructions.values().any(is_parallel) {
            continue;
        }
        let refuse = |why| Refusal::Because(format!("`@{}` {why}", context.name()));
        let mut edits = edits.of(request.module(), context.function.item);
        let mut deleted = branch_plainly(&context, &mut edits).map_err(refuse)?;
        deleted.extend(share_the_stack(&context, &mut edits));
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

/// Which label a terminator keeps, if it becomes a plain branch.
fn kept_label(body: &Body, terminator: &Instruction) -> Option<usize> {
    match terminator.opcode {
        Opcode::Invoke if calls(body, terminator, RETHROW) => Some(1),
        Opcode::Invoke if calls(body, terminator, SYNC_UNWIND) => Some(0),
        opcode => opcode.is_parallel().then_some(0),
    }
}

/// Rewrites the terminators, and the phis and pads after them. Returns what it deleted.
fn branch_plainly(
    context: &Context<'_>,
    edits: &mut ItemEdits<'_>,
) -> Result<FxHashSet<InstId>, &'static str> {
    let (body, flow) = (context.function.written, context.function.flow);
    if !flow.parallel_regions(body).is_reliable() {
        return Err("has too many parallel regions to trace");
    } else if body.instructions.values().any(|found| calls(body, found, "llvm.taskframe.")) {
        return Err("has task frames, which this action does not lower");
    }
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
    for to in cut.iter().map(|edge| edge.to).unique() {
        let stays = |from| !cut.contains(&Edge { from, to });
        for (_, phi) in body.phis(to) {
            let entries = phi.incoming().filter(|&(_, from)| stays(from));
            let entries = entries.map(|(value, from)| (body.spell(value), body[from].name));
            edits.push(phi_entries(&edits.text, phi, entries));
        }
        let gone = flow.cfg.predecessors(to).iter().filter(|&&from| !stays(from));
        let gone: FxHashSet<Name> = gone.map(|&from| body[from].name).collect();
        edits.update_preds(body, to, |name| Some(name).filter(|name| !gone.contains(name)));
    }
    for block in body.blocks.keys() {
        catch_by_phi(context, block, &cut, edits)?;
    }
    let is_marker = |call: &Instruction| {
        call.opcode == Opcode::Call
            && [SYNC_REGION, SYNC_UNWIND].iter().any(|name| calls(body, call, name))
    };
    let markers = body.instructions.iter().filter(|(_, call)| is_marker(call));
    Ok(markers.inspect(|(_, call)| edits.delete_lines(call.span)).map(|(id, _)| id).collect())
}

/// Turns a landing pad that tasks rethrow to into a phi of their exceptions.
fn catch_by_phi(
    context: &Context<'_>,
    to: BlockId,
    cut: &FxHashSet<Edge>,
    edits: &mut ItemEdits<'_>,
) -> Result<(), &'static str> {
    let body = context.function.written;
    let Some((_, pad)) = body.instructions_of(to).find(|(_, pad)| pad.opcode == Opcode::LandingPad)
    else {
        return Ok(());
    };
    let sources = context.function.flow.cfg.predecessors(to).iter();
    let sources = sources.filter(|&&from| !cut.contains(&Edge { from, to }));
    let (rethrows, others): (Vec<_>, Vec<_>) = sources
        .filter_map(|&from| body.terminator(from))
        .partition(|source| calls(body, source, RETHROW));
    if rethrows.is_empty() {
        return Ok(());
    } else if !others.is_empty() {
        return Err(
            "has a landing pad that both a task and an ordinary `invoke` unwind to; split it first",
        );
    }
    let entry = |rethrow: &&Instruction| {
        format!("[ {}, %{} ]", body.spell(rethrow.operand(2)), body[rethrow.block].name)
    };
    let ty = &edits.text[pad.type_span.range()];
    let phi = format!("phi {ty} {}", rethrows.iter().map(entry).join(", "));
    edits.replace(Span { start: pad.opcode_span.start, end: pad.span.end }, phi);
    Ok(())
}

/// Keeps the tasks' `alloca`s from piling up. Returns those that it moved.
fn share_the_stack(context: &Context<'_>, edits: &mut ItemEdits<'_>) -> Vec<InstId> {
    let (body, flow) = (context.function.written, context.function.flow);
    let regions = flow.parallel_regions(body);
    let mut names = FreshNames::beside(body);
    let (mut moved, mut bracketed) = (Vec::new(), FxHashSet::default());
    for (id, alloca) in body.instructions.iter().filter(|(_, found)| found.opcode == Opcode::Alloca)
    {
        let mut around = std::iter::successors(regions.innermost(alloca.block), |task| {
            regions.parent(task.region)
        });
        let Some(task) = around.find(|task| task.kind == TaskKind::Forked) else { continue };
        let region = &regions[task.region];
        let is_static = alloca.block == region.forked
            && flow.cfg.predecessors(region.forked).len() == 1
            && alloca.flags.is_empty()
            && !alloca.operand(0).is_local();
        if is_static {
            moved.push(id);
        } else if bracketed.insert(task.region) {
            bracket(body, region, alloca, names.fresh("task.stack"), edits);
        }
    }
    let mut renamed = FxHashMap::<Value, String>::default();
    for &id in &moved {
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
    moved
}

fn bracket(
    body: &Body,
    region: &ParallelRegion,
    alloca: &Instruction,
    saved: Name,
    edits: &mut ItemEdits<'_>,
) {
    let (ty, space) = (alloca.ty, alloca.ty.address_space().unwrap_or(0));
    if let Some(fork) = body.terminator(region.fork) {
        edits.insert_line_before(
            fork.span,
            &format!("%{saved} = call {ty} @llvm.stacksave.p{space}()"),
        );
    }
    for halt in region.halts.iter().filter_map(|&block| body.terminator(block)) {
        edits.insert_line_before(
            halt.span,
            &format!("call void @llvm.stackrestore.p{space}({ty} %{saved})"),
        );
    }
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
