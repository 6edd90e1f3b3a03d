//! `delete-instruction`: deletes the instruction or debug record at a place.
//!
//! ```text
//!   %a = add i32 %x, 1
//!   %b = mul i32 %a, %y    ->    %b = mul i32 0, %y
//! ```
//!
//! A block needs a terminator, so a branch becomes a `ret`, and a `ret` becomes `unreachable`.

use super::blocks;
use super::draft::Draft;
use super::site::{Site, offer};
use crate::ir::{Flags, InstId, Opcode};
use crate::rewrite::editor::New;
use crate::rewrite::edits::Edits;
use crate::rewrite::request::{Offer, Refusal, Request};

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Ok(site) = Site::of(request) else { return Vec::new() };
    let (Ok(body), Some(id)) = (site.body(), site.instruction()) else { return Vec::new() };
    match body[id].opcode {
        Opcode::Unreachable => Vec::new(),
        opcode => offer(request, format!("Delete this `{opcode}`")),
    }
}

pub fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let site = Site::of(request)?;
    let mut draft = Draft::open(request.module(), site)?;
    let record = draft.body.records.iter().position(|record| record.span.meets(site.span));
    match (site.instruction(), record) {
        (Some(id), _) => delete(&mut draft, id)?,
        (None, Some(index)) => draft.function.delete_record(index),
        (None, None) => return Err(Refusal::because("there is no instruction there")),
    }
    Ok(draft.finish())
}

fn delete(draft: &mut Draft<'_>, id: InstId) -> Result<(), Refusal> {
    let instruction = &draft.body[id];
    let target = match instruction.opcode {
        Opcode::Unreachable => return Err(Refusal::because("the block needs its terminator")),
        opcode if opcode.is_exception_pad() => return blocks::delete(draft, instruction.block),
        Opcode::Invoke => instruction.successors().next(),
        opcode if opcode.is_terminator() => None,
        _ => {
            if !instruction.flags.contains(Flags::MUSTTAIL) && is_used_by_terminator(draft, id) {
                draft.check_end_is_free(instruction.block)?;
            }
            draft.function.delete(id);
            return draft.replace_with_zero(id.into());
        }
    };
    draft.check_end_is_free(instruction.block)?;
    draft.check_edges_are_free()?;
    if instruction.opcode == Opcode::Ret {
        draft.function.replace(id, New::Unreachable);
        return Ok(());
    }
    draft.end_with(id, target)?;
    draft.sweep(None)
}

fn is_used_by_terminator(draft: &Draft<'_>, id: InstId) -> bool {
    let terminator = draft.body.terminator(draft.body[id].block);
    terminator.is_some_and(|it| it.operand(0) == id.into())
}
