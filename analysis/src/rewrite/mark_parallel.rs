//! `mark-parallel`: writes down, for LLVM's loop passes, that a loop is independent.
//!
//! ```text
//!   store i32 0, ptr %slot                 store i32 0, ptr %slot, !llvm.access.group !0
//!   br i1 %more, label %loop, …      ->    br i1 %more, label %loop, …, !llvm.loop !2
//! ```

use super::editor::Editor;
use super::edits::Edits;
use super::loop_metadata::{mark_parallel, shares_a_latch};
use super::request::{Offer, Refusal, Request, loop_at};
use crate::attributor::Context;
use crate::diagnostic::Code;
use crate::flow::LoopId;
use crate::parallel::{Parallelism, Reason, judge_loop, shared_variable};

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some((context, span)) = request.cursor() else { return Vec::new() };
    if loop_at(&context, span).is_none_or(|id| check(&context, id).is_err()) {
        return Vec::new();
    }
    let offer = Offer::new("Mark this loop parallel", request.scope);
    vec![Offer { fixes: Some(Code::ParallelLoop), ..offer }]
}

pub fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let mut editor = Editor::new(request.module());
    for context in request.functions() {
        request.cancel.check()?;
        let loops: Vec<LoopId> = match request.place() {
            Some((_, span)) => {
                let Some(id) = loop_at(&context, span) else { continue };
                check(&context, id).map_err(Refusal::Because)?;
                vec![id]
            }
            None => {
                let all = context.function.flow.loops().iter();
                all.filter(|&id| check(&context, id).is_ok()).collect()
            }
        };
        if !loops.is_empty()
            && let Some(mut function) = editor.open(context.function.item)
        {
            for mark in mark_parallel(&mut editor, &context, &loops) {
                mark.apply(&mut function);
            }
            editor.commit(function);
        }
    }
    Ok(editor.finish())
}

fn check(context: &Context<'_>, id: LoopId) -> Result<(), String> {
    let verdict = judge_loop(context, id);
    if verdict.parallelism() != Parallelism::Independent {
        Err(format!(
            "the verdict on this loop is `{}`: {}",
            verdict.parallelism(),
            Reason(context, &verdict)
        ))
    } else if let Some(variable) = shared_variable(context, id) {
        Err(format!(
            "its iterations share the memory of `{}`, which metadata cannot make private; try `sroa` first",
            context.function.written.spell(variable.into())
        ))
    } else if shares_a_latch(context, id) {
        Err("its latch closes another loop too; run `loop-simplify` first".to_owned())
    } else {
        Ok(())
    }
}
