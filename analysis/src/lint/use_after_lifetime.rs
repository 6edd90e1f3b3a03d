//! `use-after-lifetime`: an access to an `alloca` that always follows its `llvm.lifetime.end`.

use rustc_hash::FxHashSet;

use super::derived;
use super::inspection::{Inspection, certain_accesses};
use crate::diagnostic::{Code, Finding, Place, Repair};
use crate::domains::{Object, ValueFacts};
use crate::flow::SsaFunction;
use crate::ir::{InstId, Opcode};
use crate::semantics::{IntrinsicId, lifetime_object};

pub fn check(here: &Inspection<'_, '_>) -> Option<Finding> {
    let (function, written) = (here.function, here.subject.body);
    if here.site?.intrinsic_name() != "lifetime.end" {
        return None;
    }
    let slot = lifetime_object(function.body, here.instruction)?.value;
    let object @ Object::Alloca(alloca) = function.object(slot) else { return None };
    let users = derived::users(here.context, slot);
    let mut accesses: Vec<InstId> = (users.iter())
        .filter(|&&(user, _)| function.dominates(here.id, user))
        .filter(|&&(user, address)| {
            let user = &function.body[user];
            certain_accesses(function, user, function.builtin(user))
                .iter()
                .any(|it| it.pointer.value == address)
        })
        .map(|&(user, _)| user)
        .collect();
    // The SSA view has no loads and stores of a promoted variable.
    let follows = |id: InstId| match written[id].block == here.instruction.block {
        true => here.id < id,
        false => function.flow.dominators.dominates(here.instruction.block, written[id].block),
    };
    let promoted = here.subject.slots.accesses(alloca).filter(|&id| !function.contains(id));
    accesses
        .extend(promoted.filter(|&id| follows(id) && here.context.is_reached(written[id].block)));
    let access = accesses.into_iter().find(|&access| !may_restart(function, here.id, access))?;
    let message = format!(
        "the lifetime of {} has ended, so its bytes may be another variable's by now",
        here.name(object)
    );
    let mut finding = Finding::new(Code::UseAfterLifetime, written[access].opcode_span, message);
    finding.relate(Place::Here(here.instruction.operands[0].span), "it ends here");
    finding.repair(Repair::DeleteCall {
        call: here.instruction.span,
        callee: written.callee(&written[here.id])?,
    });
    Some(finding)
}

/// Whether the lifetime may start again between its end and an access that this end dominates.
fn may_restart(function: SsaFunction<'_>, end: InstId, access: InstId) -> bool {
    let body = function.written;
    let object = |id: InstId| lifetime_object(body, &body[id]).map(|it| it.value);
    let starts = |id: InstId| {
        IntrinsicId::of(body, &body[id]) == Some(IntrinsicId::LifetimeStart)
            // Before LLVM 22 a marker may name its object through a cast or a phi.
            && (object(id) == object(end)
                || object(id).and_then(|it| body.definition(it)).is_none_or(|it| it.opcode != Opcode::Alloca))
    };
    let (mut pending, mut seen) = (vec![(body[access].block, Some(access))], FxHashSet::default());
    'paths: while let Some((block, before)) = pending.pop() {
        for &id in
            body[block].instructions.iter().rev().filter(|&&id| before.is_none_or(|it| id < it))
        {
            if id == end {
                continue 'paths;
            } else if starts(id) {
                return true;
            }
        }
        let unseen =
            function.flow.cfg.reachable_predecessors(block).filter(|&from| seen.insert(from));
        pending.extend(unseen.map(|from| (from, None)));
    }
    false
}
