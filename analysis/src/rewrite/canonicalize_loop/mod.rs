//! `canonicalize-loop`: rewrites a countable loop on one induction variable that runs from 0 by 1.
//!
//! ```text
//! loop:                                    loop:
//!   %i = phi i32 [ 9, %entry ], [ …          %iv = phi i32 [ 0, %entry ], [ %iv.next, %loop ]
//!   %more = icmp sgt i32 %i, 0       ->      %iv.next = add i32 %iv, 1
//!   br i1 %more, …                           %i = sub i32 9, %iv
//!                                            %iv.test = icmp ne i32 %iv, 9
//!                                            br i1 %iv.test, …
//! ```
//!
//! The old variables are computed from the new one, without flags and with frozen steps, so they
//! are never more poisonous than they were. The number of rounds is computed before the loop.

mod plan;
mod writer;

use itertools::Itertools;

use self::plan::Plan;
use crate::rewrite::editor::Editor;
use crate::rewrite::edits::Edits;
use crate::rewrite::request::{Offer, Refusal, Request, loop_at};

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some((context, span)) = request.cursor() else { return Vec::new() };
    let Some(id) = loop_at(&context, span) else { return Vec::new() };
    let header = &context.function.written[context.function.flow.loops().header(id)];
    if !header.span.touches(span.start) || Plan::new(&context, id).is_err() {
        return Vec::new();
    }
    vec![Offer::new("Canonicalize this loop", request.scope)]
}

pub fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let mut editor = Editor::new(request.module());
    for context in request.functions() {
        request.cancel.check()?;
        let plans = match request.place() {
            Some((_, span)) => {
                let Some(id) = loop_at(&context, span) else { continue };
                vec![Plan::new(&context, id).map_err(Refusal::because)?]
            }
            None => {
                let loops = context.function.flow.loops().iter();
                loops.filter_map(|id| Plan::new(&context, id).ok()).collect_vec()
            }
        };
        if !plans.is_empty()
            && let Some(mut function) = editor.open(context.function.item)
        {
            writer::write(&context, &plans, &mut function);
            editor.commit(function);
        }
    }
    Ok(editor.finish())
}
