//! `mark-parallel`: writes down, for LLVM's loop passes, that a loop is independent.
//!
//! ```text
//!   store i32 0, ptr %slot                 store i32 0, ptr %slot, !llvm.access.group !0
//!   br i1 %more, label %loop, …      ->    br i1 %more, label %loop, …, !llvm.loop !2
//! ```

use super::canonicalize_loop::loop_at;
use super::loop_metadata::{LoopMetadata, shares_a_latch};
use super::{Edits, Offer, Refusal, Request};
use crate::attributor::Context;
use crate::diagnostic::Code;
use crate::flow::LoopId;
use crate::parallel::{Parallelism, judge_loop, shared_variable};

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some(((_, span), context)) = request.place().zip(request.functions().next()) else {
        return Vec::new();
    };
    let found = loop_at(&context, span).filter(|&id| check(&context, id).is_ok());
    let offer = Offer::new("Mark this loop parallel", request.scope);
    found.map(|_| Offer { fixes: Some(Code::ParallelLoop), ..offer }).into_iter().collect()
}

pub fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let (mut edits, mut metadata) = (Edits::default(), LoopMetadata::new(request.module()));
    for context in request.functions() {
        request.cancel.check()?;
        let loops: Vec<LoopId> = match request.place() {
            Some((_, span)) => {
                let Some(id) = loop_at(&context, span) else { continue };
                check(&context, id).map_err(Refusal::Because)?;
                vec![id]
            }
            None => context
                .function
                .flow
                .loops()
                .iter()
                .filter(|&id| check(&context, id).is_ok())
                .collect(),
        };
        let mut edits = edits.of(request.module(), context.function.item);
        metadata.mark(&context, &loops).into_iter().for_each(|(_, edit)| edits.push(edit));
    }
    metadata.finish(&mut edits);
    Ok(edits)
}

fn check(context: &Context<'_>, id: LoopId) -> Result<(), String> {
    let verdict = judge_loop(context, id);
    if verdict.parallelism != Parallelism::Independent {
        let reason: String = verdict.reason.iter().map(|(text, _)| text.as_str()).collect();
        Err(format!("the verdict on this loop is `{}`: {reason}", verdict.parallelism))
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
