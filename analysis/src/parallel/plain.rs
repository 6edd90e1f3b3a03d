//! The verdict on a loop that does not claim to be parallel, from what it carries in values and
//! in memory. A dependence that is certain wins over anything that is merely unknown.

use rustc_hash::FxHashSet;

use super::accesses::Accesses;
use super::carried::{Carried, classify};
use super::conflicts::{Conflicts, Kind, MOST_CLAIMS};
use super::dependence::Meeting;
use super::nest::{Nest, is_pure};
use super::witness::Claim;
use super::{Parallelism, Reason, Verdict, say};
use crate::attributor::{Context, LoopVerdicts};
use crate::diagnostic::{Code, Finding};
use crate::domains::Object;
use crate::flow::{Edge, LoopId};
use crate::ir::{InstId, Opcode, Value};
use crate::loops::Termination;
use crate::semantics::is_lifetime_marker;
use crate::source::Span;

const APART: &str = "no iteration touches memory that another writes";

pub fn judge(context: &Context<'_>, id: LoopId) -> Verdict {
    let unknown = |reason| Verdict { reason, ..Verdict::default() };
    let verdict = Nest::new(context, id).and_then(|nest| judge_nest(&nest));
    verdict.unwrap_or_else(unknown)
}

fn judge_nest(nest: &Nest<'_>) -> Result<Verdict, Reason> {
    check_shape(nest)?;
    let carried = carried_by(nest);
    let dependent =
        |reason| Verdict { parallelism: Parallelism::Dependent, reason, ..Verdict::default() };
    let said_of = |phi, rest: &str| vec![variable(nest, phi), (rest.to_owned(), None)];
    let used = carried.iter().filter_map(|&(phi, kind)| match kind {
        Carried::Other { used_in } => Some((phi, Claim::runs_twice(used_in))),
        _ => None,
    });
    if let Some((phi, _)) = used.take(MOST_CLAIMS).find(|(_, claim)| claim.is_witnessed(nest)) {
        let rest = " carries a value to the next iteration, and is no induction variable or plain reduction";
        return Ok(dependent(said_of(phi, rest)));
    }

    let conflicts = Conflicts::new(nest);
    let mut found: Vec<_> = conflicts.within(None).collect();
    found.sort_by_key(|found| (found.kind, !found.earlier.writes, found.later.writes));
    if let Some(conflict) = conflicts.certain(found.iter().copied()) {
        let mut reason = conflict.describe(nest);
        if let Kind::Certain(Meeting::After(distance @ 2..)) = conflict.kind
            && is_counted(nest)
            && conflicts.within(Some(distance - 1)).next().is_none()
        {
            reason
                .push((format!("; none is nearer, so a width of up to {distance} is safe"), None));
        }
        return Ok(dependent(reason));
    } else if let Some(conflict) = found.first() {
        return Err(conflict.describe(nest));
    }
    check_trip_count(nest, &carried)?;
    for &(phi, kind) in &carried {
        let doubt = match kind {
            Carried::Induction | Carried::Reduction { .. } => continue,
            Carried::LastValue => " keeps a value from an earlier iteration",
            Carried::Contested => {
                " is compared and replaced, but is not proven a minimum or maximum"
            }
            Carried::Other { .. } => " carries a value on, but may never be used in two iterations",
        };
        return Err(said_of(phi, doubt));
    }
    Ok(proven(nest, &carried, &conflicts.private))
}

/// Whether only its memory accesses could keep a loop from being independent.
pub fn is_counted(nest: &Nest<'_>) -> bool {
    let carried = carried_by(nest);
    carried.iter().all(|found| found.1 == Carried::Induction)
        && check_shape(nest).is_ok()
        && check_trip_count(nest, &carried).is_ok()
}

fn carried_by(nest: &Nest<'_>) -> Vec<(InstId, Carried)> {
    let function = nest.context.function;
    let phis = function.body.phis(function.flow.loops().header(nest.id));
    phis.map(|(phi, _)| (phi, classify(nest, phi))).collect()
}

fn proven(nest: &Nest<'_>, carried: &[(InstId, Carried)], private: &[Object]) -> Verdict {
    let (context, function) = (nest.context, nest.context.function);
    let mut reason = vec![(APART.to_owned(), None)];
    for object in private {
        if let Object::Alloca(id) = *object {
            let name = function.body.spell(id.into());
            reason.push((format!(", given its own `{name}`"), Some(function.body[id].anchor())));
        }
    }
    let mut parallelism = Parallelism::Independent;
    for &(phi, kind) in carried {
        let Carried::Reduction { operation, needs_reassoc } = kind else { continue };
        parallelism = Parallelism::Reduction;
        let rest = format!(" is a reduction by `{operation}`");
        reason.extend([("; ".to_owned(), None), variable(nest, phi), (rest, None)]);
        if let Some(step) = needs_reassoc {
            reason.extend(say(context, ", but to reorder it ", step, " needs `reassoc`"));
        }
    }
    Verdict { parallelism, reason, ..Verdict::default() }
}

/// The hint for an independent loop that writes memory. With no reason to give, it can stop at the
/// first doubt.
pub fn finding(context: &Context<'_>, id: LoopId) -> Option<Finding> {
    let nest = Nest::new(context, id).ok()?;
    let is_independent = nest.accesses.all.iter().any(|access| access.writes)
        && is_counted(&nest)
        && Conflicts::new(&nest).within(None).next().is_none();
    let label = context.function.body.label_span(context.function.flow.loops().header(id));
    is_independent.then(|| {
        Finding::new(Code::ParallelLoop, label, format!("this loop can run in parallel: {APART}"))
    })
}

/// A header phi's name and place, or those of the `alloca` that it stands for.
fn variable(nest: &Nest<'_>, phi: InstId) -> (String, Option<Span>) {
    let function = nest.context.function;
    let id = function.variable_of(phi).unwrap_or(phi);
    (format!("`{}`", function.written.spell(id.into())), Some(function.written[id].anchor()))
}

fn check_shape(nest: &Nest<'_>) -> Result<(), Reason> {
    let (context, flow) = (nest.context, nest.context.function.flow);
    let trips = &context.get::<LoopVerdicts>().of(nest.id).max_trips;
    if trips.as_ref().is_some_and(|trips| *trips <= 1.into()) {
        return Err(vec![("it never starts a second iteration".to_owned(), None)]);
    }
    for &id in &nest.accesses.instructions {
        let instruction = &context.function.body[id];
        let is_irreducible = |to| {
            let edge = Edge { from: instruction.block, to };
            flow.cfg.is_retreating(edge) && !flow.dominators.is_back_edge(edge)
        };
        let fault = match instruction.opcode {
            Opcode::Alloca => " takes more stack in each iteration",
            opcode if opcode.is_parallel() => " starts or ends a task",
            _ if instruction.successors().any(is_irreducible) => " closes an irreducible cycle",
            _ => continue,
        };
        return Err(say(context, "", id, fault));
    }
    Ok(())
}

/// The loop must end, by a test of nothing but induction variables and invariants.
fn check_trip_count(nest: &Nest<'_>, carried: &[(InstId, Carried)]) -> Result<(), Reason> {
    let (context, body) = (nest.context, nest.context.function.body);
    let branch = nest.exit_of(nest.id).and_then(|exit| body.last(exit.from)).ok_or_else(|| {
        vec![("it is not left by one test that every iteration passes".to_owned(), None)]
    })?;
    let inductions = carried.iter().filter(|found| found.1 == Carried::Induction);
    let mut foreseen: FxHashSet<Value> = inductions.map(|found| found.0.into()).collect();
    for &id in &nest.accesses.instructions {
        let is_foreseen = |value| foreseen.contains(&value) || nest.is_invariant(value);
        let is_test = id == branch && matches!(body[id].opcode, Opcode::Br | Opcode::Switch);
        if (is_test || is_pure(&body[id]))
            && body[id].operands.iter().all(|used| is_foreseen(used.value))
        {
            foreseen.insert(id.into());
        }
    }
    if !foreseen.contains(&branch.into()) {
        Err(say(
            context,
            "the trip count is not fixed at entry: what ",
            branch,
            " tests may change",
        ))
    } else if context.get::<LoopVerdicts>().of(nest.id).termination != Termination::NeverEndless {
        Err(vec![("it is not proven to end".to_owned(), None)])
    } else {
        Ok(())
    }
}

/// An `alloca` that the iterations share as the text stands, though the proofs give each its own.
pub fn shared_variable(context: &Context<'_>, id: LoopId) -> Option<InstId> {
    let (function, body) = (context.function, context.function.written);
    let blocks = function.flow.loops().blocks(id).iter();
    let mut instructions = blocks.flat_map(|&block| body.instructions_of(block));
    let promoted_or_marked = instructions.find_map(|(inner, instruction)| {
        let pointer = match instruction.opcode {
            Opcode::Store if !function.contains(inner) => instruction.operand(1),
            _ if is_lifetime_marker(body, instruction) => instruction.arguments().last()?.value,
            _ => return None,
        };
        pointer.as_instruction()
    });
    promoted_or_marked.or_else(|| match *Accesses::of(context, id).ok()?.private_objects() {
        [Object::Alloca(overwritten), ..] => Some(overwritten),
        _ => None,
    })
}
