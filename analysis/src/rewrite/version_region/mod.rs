//! `version-region`: copies a single-entry single-exit region, and lets a guard choose between the
//! copy and the original.
//!
//! ```text
//!                      version.guard:
//!                        br i1 %version.safe, label %loop.copy, label %loop
//! loop: …        ->    loop.copy: …
//!                      loop: …
//!                      version.exit:
//!                        %sum.merged = phi i32 [ %sum, %loop ], [ %sum.copy, %loop.copy ]
//! ```
//!
//! For a loop that is independent unless pointers overlap, the guard checks that and the copy is
//! marked parallel. Elsewhere it is `true`, for the user to fill in.

mod guard;
mod layout;
mod plan;
mod scopes;
mod writer;

use self::plan::{Plan, checked_loops};
use crate::rewrite::editor::Editor;
use crate::rewrite::edits::Edits;
use crate::rewrite::request::{Offer, Refusal, Request, block_at};

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some((context, span)) = request.cursor() else { return Vec::new() };
    let Some(block) = block_at(&context, span) else { return Vec::new() };
    if !context.function.written.label_span(block).touches(span.start) {
        return Vec::new();
    }
    let Ok(plan) = Plan::at(&context, block) else { return Vec::new() };
    let title = match plan.check {
        Some(_) => "Version this loop, with a parallel copy for pointers that do not overlap",
        None => "Copy this region behind a guard",
    };
    vec![Offer::new(title, request.scope)]
}

pub fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let mut editor = Editor::new(request.module());
    let mut dominators = Vec::new();
    for context in request.functions() {
        request.cancel.check()?;
        let plans = match request.place() {
            Some((_, span)) => {
                let Some(block) = block_at(&context, span) else { continue };
                vec![Plan::at(&context, block).map_err(Refusal::because)?]
            }
            None => checked_loops(&context),
        };
        let item = context.function.item;
        if !plans.is_empty()
            && let Some((original, mut function)) = editor.original(item).zip(editor.open(item))
        {
            for plan in &plans {
                let tree = writer::write(&context, plan, &original, &mut editor, &mut function);
                // Each tree is derived for its own region alone.
                if plans.len() == 1 {
                    dominators.push((context.name(), tree));
                }
            }
            editor.commit(function);
        }
    }
    let mut edits = editor.finish();
    edits.dominators = dominators;
    Ok(edits)
}
