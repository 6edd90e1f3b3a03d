//! `add-flags`: writes each `nsw`, `nuw`, `exact`, `disjoint`, `nneg` and `samesign` that is proven.
//!
//! ```text
//!   %a = zext i8 %x to i32           %a = zext i8 %x to i32
//!   %r = add i32 %a, 1         ->    %r = add nuw nsw i32 %a, 1
//! ```

use super::editor::Editor;
use super::edits::Edits;
use super::request::{Offer, Refusal, Request, Scope};
use super::simplify::{instruction_at_cursor, live_in_order, plans};
use crate::attributor::Context;
use crate::domains::{FlagState, Values};
use crate::ir::{Flags, InstId};

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some((context, id)) = instruction_at_cursor(request) else { return Vec::new() };
    let memory = context.memory_dependence();
    if missing(&context, &context.values(&memory), id).is_empty() {
        return Vec::new();
    }
    vec![
        Offer::new(format!("Add the proven flags in @{}", context.name()), request.scope),
        Offer::new("Add the proven flags in every function", Scope::Module),
    ]
}

pub fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let cancel = request.cancel;
    let plan_of = |context: &Context<'_>| {
        let memory = context.memory_dependence();
        let (values, mut added) = (context.values(&memory), Vec::new());
        for id in live_in_order(context) {
            cancel.check()?;
            let flags = missing(context, &values, id);
            if !flags.is_empty() {
                added.push((id, flags));
            }
        }
        Ok(added)
    };
    let mut editor = Editor::new(request.module());
    for (item, added) in plans(request, plan_of)? {
        if !added.is_empty()
            && let Some(mut function) = editor.open(item)
        {
            for (id, flags) in added {
                function.update(id, |instruction| instruction.flags |= flags);
            }
            editor.commit(function);
        }
    }
    Ok(editor.finish())
}

/// The flags that hold, are not written, and that the file's release reads.
fn missing(context: &Context<'_>, values: &Values<'_>, id: InstId) -> Flags {
    let (opcode, version) =
        (context.function.body[id].opcode, context.function.module.output_version());
    let absent = values.flags(id).into_iter().filter(|(_, state)| *state == FlagState::Absent);
    absent
        .map(|(flag, _)| flag)
        .filter(|&flag| opcode.flag_releases(flag).contains(version))
        .collect()
}
