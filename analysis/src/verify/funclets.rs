//! The nesting of `catchswitch`, `catchpad` and `cleanuppad`.
//!
//! The pads form a tree. An unwind edge may leave any number of them but enters exactly one, all
//! edges that leave a pad agree on where they go, and siblings do not unwind to each other in a
//! ring. This runs only when every pad is in its place and has a parent of the right kind.

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::WrittenCall;
use super::exceptions::{pad_of, unwind_label};
use super::function::FunctionContext;
use super::rule::{Check, ensure, fail, fault};
use crate::diagnostic::{Code, Place};
use crate::ir::{Attr, InstId, Opcode, Type};
use crate::source::Span;

/// A pad, or `None` for the function itself and, as a destination, its caller.
type Scope = Option<InstId>;

/// Where the edges that leave each pad go, with the first such edge.
type Exits = FxHashMap<InstId, (Scope, Span)>;

pub(super) fn check(fx: &FunctionContext) -> Check {
    let is_funclet = |opcode: Opcode| opcode.is_exception_pad() && opcode != Opcode::LandingPad;
    let pads: Vec<InstId> = fx
        .body
        .instructions
        .iter()
        .filter(|(_, pad)| is_funclet(pad.opcode))
        .map(|(id, _)| id)
        .collect();
    let is_unsure = |pad: &InstId| {
        let parent = fx.body[*pad].operand(0);
        fx.is_unknown(parent)
            || fx.body.definition(parent).is_some_and(|parent| !is_funclet(parent.opcode))
    };
    if pads.is_empty() || pads.iter().any(is_unsure) {
        return Ok(());
    }
    if let Some(pad) = first_in_cycle(&pads, |pad| parent(fx, pad)) {
        fail!(InvalidExceptionHandling, fx.body[pad].anchor(), "this pad is nested within itself");
    }
    let mut exits = Exits::default();
    for id in fx.body.instructions.keys() {
        token_uses(fx, id)?;
        unwind_edge(fx, id, &mut exits)?;
    }
    let sibling = |pad| exits.get(&pad)?.0.filter(|target| parent(fx, *target) == parent(fx, pad));
    if let Some(pad) = first_in_cycle(&pads, sibling) {
        fail!(
            InvalidExceptionHandling,
            fx.body[pad].anchor(),
            "this pad and its siblings unwind to each other in a ring"
        );
    }
    Ok(())
}

fn parent(fx: &FunctionContext, pad: InstId) -> Scope {
    fx.body[pad].operand(0).as_instruction()
}

/// A pad to which `next` leads back.
fn first_in_cycle(pads: &[InstId], next: impl Fn(InstId) -> Scope) -> Scope {
    let mut reached_from = FxHashMap::default();
    for &start in pads {
        let mut current = Some(start);
        while let Some(pad) = current {
            match reached_from.insert(pad, start) {
                Some(earlier) if earlier == start => return Some(pad),
                Some(_) => break,
                None => current = next(pad),
            }
        }
    }
    None
}

fn token_uses(fx: &FunctionContext, id: InstId) -> Check {
    use Opcode::*;
    let user = &fx.body[id];
    if matches!(
        user.opcode,
        Call | Invoke | CatchRet | CleanupRet | CatchSwitch | CleanupPad | Broken
    ) {
        return Ok(());
    }
    let is_pad = |value| {
        fx.body.definition(value).is_some_and(|pad| matches!(pad.opcode, CatchPad | CleanupPad))
    };
    match user.operands.iter().find(|operand| operand.ty == Type::TOKEN && is_pad(operand.value)) {
        Some(token) => fail!(
            InvalidExceptionHandling,
            token.span,
            "`{}` cannot use the token of a pad",
            user.opcode
        ),
        None => Ok(()),
    }
}

fn unwind_edge(fx: &FunctionContext, id: InstId, exits: &mut Exits) -> Check {
    let instruction = &fx.body[id];
    let label = unwind_label(instruction).map(|index| instruction.labels[index]);
    let span = label.map_or(instruction.opcode_span, |label| label.span);
    let target = label.and_then(|label| pad_of(fx, label.block));
    let source = match (instruction.opcode, WrittenCall::new(fx, id)) {
        (Opcode::CleanupRet, _) => instruction.operand(0).as_instruction(),
        (Opcode::CatchSwitch, _) => Some(id),
        (Opcode::Invoke, Some(site)) => {
            match site.bundle("funclet").map(|bundle| site.bundle_operands(bundle)) {
                Some([token])
                    if fx
                        .body
                        .definition(token.value)
                        .is_some_and(|pad| pad.opcode.is_exception_pad()) =>
                {
                    token.value.as_instruction()
                }
                None if !site.is_reserved() || site.has(fx, Attr::NoUnwind) == Some(false) => None,
                _ => return Ok(()),
            }
        }
        _ => return Ok(()),
    };
    if target.is_some_and(|target| fx.body[target].opcode == Opcode::LandingPad) {
        return Ok(());
    }
    // A `catchswitch` cannot say that it never unwinds, so `to caller` says nothing of its parents.
    if instruction.opcode == Opcode::CatchSwitch && target.is_none() {
        return record_exit(exits, id, None, span);
    }
    let destination = target.and_then(|target| parent(fx, target));
    ensure!(
        instruction.opcode != Opcode::CleanupRet || source != destination,
        InvalidExceptionHandling,
        span,
        "`cleanupret` leaves its cleanup, so it cannot unwind to a pad inside it"
    );
    let (mut current, mut left) = (source, FxHashSet::default());
    while current != destination {
        let Some(pad) = current.filter(|pad| left.insert(*pad)) else {
            fail!(
                InvalidExceptionHandling,
                span,
                "this edge would enter two pads at once: its target's parent does not enclose it"
            );
        };
        ensure!(
            current != target,
            InvalidExceptionHandling,
            span,
            "a pad cannot handle an exception that is raised inside it"
        );
        if exits.get(&pad).is_some_and(|(known, _)| *known == target)
            && fx.body[pad].opcode != Opcode::CatchSwitch
        {
            break;
        }
        record_exit(exits, pad, target, span)?;
        // Beyond a `catchswitch`, its own edge speaks for its handlers.
        if pad != id && fx.body[pad].opcode == Opcode::CatchSwitch {
            break;
        }
        current = parent(fx, pad);
    }
    Ok(())
}

fn record_exit(exits: &mut Exits, pad: InstId, target: Scope, span: Span) -> Check {
    let (first_target, first_span) = *exits.entry(pad).or_insert((target, span));
    if first_target == target {
        return Ok(());
    }
    let message = "all unwind edges that leave a pad, or a `catchswitch` and its handlers, must go to one place";
    let mut finding = fault(Code::InvalidExceptionHandling, span, message);
    finding.relate(Place::Here(first_span), "this one goes elsewhere");
    Err(finding)
}
