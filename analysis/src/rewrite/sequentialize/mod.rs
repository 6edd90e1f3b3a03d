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
//! landing pads, and `stack` the `alloca`s. Tapir's attributes and intrinsics go too.

mod attributes;
mod joins;
mod stack;
mod tapir;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::joins::Joins;
use self::tapir::{is_rethrow, kept_target};
use crate::attributor::Context;
use crate::flow::{LoopId, ParallelRegion, Task, TaskKind};
use crate::ir::{Body, InstId, Instruction, ItemId, Module, Opcode};
use crate::parallel::{Evidence, judge_loop, shared_variable, touches_memory};
use crate::rewrite::editor::{Editor, FunctionEditor, New};
use crate::rewrite::edits::Edits;
use crate::rewrite::loop_metadata::{mark_parallel, shares_a_latch};
use crate::rewrite::request::{Offer, Refusal, Request};
use crate::semantics::{IntrinsicId, Tapir};
use crate::source::ItemKind;

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some((context, span)) = request.cursor() else { return Vec::new() };
    let mut instructions = context.function.written.instructions.values();
    if !instructions.any(|found| found.opcode.is_parallel() && found.span.meets(span)) {
        return Vec::new();
    }
    vec![Offer::new(format!("Sequentialize @{}", context.name()), request.scope)]
}

pub fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let module = request.module();
    let mut editor = Editor::new(module);
    let mut rewritten = FxHashSet::default();
    for context in request.functions() {
        request.cancel.check()?;
        let (body, item) = (context.function.written, context.function.item);
        if request.place().is_some() {
            attributes::strip_header(&mut editor, item);
        }
        if body.instructions.values().any(|found| is_rewritten(module, body, found)) {
            rewrite(&context, &mut editor)?;
            rewritten.insert(item);
        }
    }
    if request.place().is_none() {
        attributes::strip_module(&mut editor);
        delete_declarations(&mut editor, &rewritten);
    }
    Ok(editor.finish())
}

fn is_rewritten(module: &Module, body: &Body, instruction: &Instruction) -> bool {
    let mut words = instruction
        .call()
        .into_iter()
        .flat_map(|it| it.attributes.iter().chain(&it.result_attributes));
    instruction.opcode.is_parallel()
        || Tapir::of(body, instruction).is_some()
        || words.any(|word| attributes::is_dropped(module, word))
}

fn rewrite(context: &Context<'_>, editor: &mut Editor<'_>) -> Result<(), Refusal> {
    let (body, flow, item) =
        (context.function.written, context.function.flow, context.function.item);
    if !flow.parallel_regions(body).is_reliable() {
        let name = context.name();
        return Err(Refusal::Because(format!("`@{name}` has too many parallel regions to trace")));
    }
    let Some((original, mut function)) = editor.original(item).zip(editor.open(item)) else {
        return Ok(());
    };
    Joins { original: &original, cfg: &flow.cfg }.mend(&mut function);
    stack::share(body, flow, &mut function);
    for (id, instruction) in &body.instructions {
        if let Some(target) = kept_target(body, instruction) {
            function.replace(id, New::Jump(target));
        } else if let Some(intrinsic) = Tapir::of(body, instruction) {
            lower_call(id, intrinsic, &mut function);
        } else {
            attributes::strip_call(editor.module(), &mut function, id);
        }
    }
    let loops = flow.loops().iter().filter(|&id| stays_parallel(context, id)).collect_vec();
    for mark in mark_parallel(editor, context, &loops) {
        if !function.is_deleted(mark.on) {
            mark.apply(&mut function);
        }
    }
    editor.commit(function);
    Ok(())
}

fn lower_call(id: InstId, intrinsic: Tapir, function: &mut FunctionEditor<'_>) {
    let (ty, argument) = (function[id].ty, function[id].operand(1));
    if function[id].opcode != Opcode::Call {
        return;
    }
    match intrinsic {
        Tapir::SyncRegionStart
        | Tapir::SyncUnwind
        | Tapir::FrameCreate
        | Tapir::FrameUse
        | Tapir::FrameEnd
        | Tapir::RuntimeStart
        | Tapir::RuntimeEnd => function.delete(id),
        // An early form of it returned its argument.
        Tapir::FrameLoadGuard => {
            function.replace_uses(id.into(), argument);
            function.delete(id);
        }
        Tapir::GrainSize => {
            let one = function.integer(ty, 1);
            function.replace_uses(id.into(), one);
            function.delete(id);
        }
        // The task now runs in the function's own frame.
        Tapir::FrameAddress => {
            let arguments = vec![argument];
            function.replace(id, New::Intrinsic { name: "frameaddress", result: ty, arguments });
        }
        // Only an `invoke` of these has a place to go.
        Tapir::DetachedRethrow | Tapir::FrameResume => {}
    }
}

/// Deletes the declarations of Tapir's intrinsics that nothing calls any more.
fn delete_declarations(editor: &mut Editor<'_>, rewritten: &FxHashSet<ItemId>) {
    let module = editor.module();
    let mut still_named = FxHashSet::default();
    for item in module.items() {
        let rewritten_body =
            if rewritten.contains(&item) { module.entity(item).body() } else { None };
        let Some(body) = rewritten_body else {
            still_named.extend(
                module.lowered(item).references.iter().filter_map(|it| it.symbol.as_global()),
            );
            continue;
        };
        let is_left = |call: &&Instruction| {
            kept_target(body, call).is_none()
                && (call.opcode != Opcode::Call || is_rethrow(body, call))
        };
        still_named
            .extend(body.instructions.values().filter(is_left).filter_map(|it| body.callee(it)));
    }
    for item in module.items_of(ItemKind::Declaration) {
        let Some(name) = module.entity(item).global().map(|global| global.name) else { continue };
        if matches!(IntrinsicId::named(name.as_str()), Some(IntrinsicId::Tapir(_)))
            && !still_named.contains(&name)
        {
            editor.delete_item(item);
        }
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
        let is_ordered = context.function.effects(instruction).ordering().is_some()
            || context.synchronisation(inner).is_some();
        instruction.opcode.is_parallel()
            || instruction.opcode != Opcode::Alloca
                && kept_target(body, instruction).is_none()
                && !matches!(
                    Tapir::of(body, instruction),
                    Some(Tapir::SyncRegionStart | Tapir::SyncUnwind)
                )
                && !is_ordered
                && (is_in_task || !touches_memory(context, instruction))
    };
    let verdict = judge_loop(context, id);
    matches!(verdict.evidence, Evidence::Forks(_))
        && verdict.race.is_none()
        && shared_variable(context, id).is_none()
        && !shares_a_latch(context, id)
        && forest.blocks(id).iter().flat_map(|&block| body.instructions_of(block)).all(is_harmless)
}
