//! The verdict on a loop that does not claim to be parallel, from what it carries in values and
//! in memory. A dependence that is certain wins over anything that is merely unknown.

use rustc_hash::FxHashSet;

use super::accesses::Accesses;
use super::carried::{Carried, classify};
use super::conflicts::{Conflict, Conflicts, MOST_CLAIMS};
use super::evidence::{Blocker, Distance, Evidence, Hazard, ReductionVariable, Verdict};
use super::nest::Nest;
use super::witness::Claim;
use crate::attributor::{Context, Inlined};
use crate::evolution::{Scope, is_pure};
use crate::flow::{Edge, LoopId};
use crate::ir::{InstId, Opcode, Value};
use crate::semantics::lifetime_object;

/// What is left open is tried again with the loop's callees inlined. So nothing that is kept across
/// edits may rest on the verdict.
pub fn judge(context: &Context<'_>, id: LoopId) -> Verdict {
    let evidence = judge_as_it_stands(context, id);
    // What a callee does with a carried value may make that a reduction.
    if !matches!(evidence, Evidence::Blocked(_) | Evidence::CarriedValue(_)) {
        return evidence.into();
    }
    let with_callees = Inlined::new(context, id).and_then(|inlined| {
        judge_as_it_stands(&inlined.context(context), id).restated(|it| inlined.origin(it))
    });
    with_callees.unwrap_or(evidence).into()
}

fn judge_as_it_stands(context: &Context<'_>, id: LoopId) -> Evidence {
    match Nest::new(context, id) {
        Ok(nest) => judge_nest(&nest).unwrap_or_else(Evidence::Blocked),
        Err(blocker) => {
            dependence_despite_hazards(context, id).unwrap_or(Evidence::Blocked(blocker))
        }
    }
}

fn dependence_despite_hazards(context: &Context<'_>, id: LoopId) -> Option<Evidence> {
    let nest = Nest::despite_hazards(context, id).ok()?;
    check_shape(&nest).ok()?;
    carried_value(&nest, &carried_by(&nest)).or_else(|| {
        let conflicts = Conflicts::new(&nest);
        let dependence = conflicts.witnessed(likeliest_first(&conflicts).into_iter())?;
        Some(Evidence::Dependence { dependence, safe_width: None })
    })
}

fn judge_nest(nest: &Nest<'_>) -> Result<Evidence, Blocker> {
    check_shape(nest)?;
    let carried = carried_by(nest);
    if let Some(evidence) = carried_value(nest, &carried) {
        return Ok(evidence);
    }

    let conflicts = Conflicts::new(nest);
    let found = likeliest_first(&conflicts);
    if let Some(dependence) = conflicts.witnessed(found.iter().copied()) {
        let is_nearest =
            |distance| is_counted(nest) && conflicts.within(Some(distance - 1)).next().is_none();
        let safe_width = match dependence.distance {
            Distance::Constant(distance @ 2..) if is_nearest(distance) => Some(distance),
            _ => None,
        };
        return Ok(Evidence::Dependence { dependence, safe_width });
    }
    if let Some(conflict) = found.first() {
        return Err(conflicts.blocker(conflict));
    }
    check_trip_count(nest, &carried)?;
    Ok(Evidence::NoDependence {
        private: conflicts.private.clone(),
        reductions: reductions(&carried)?,
    })
}

fn carried_value(nest: &Nest<'_>, carried: &[(InstId, Carried)]) -> Option<Evidence> {
    let used = carried.iter().filter_map(|&(phi, kind)| match kind {
        Carried::Other { used_in } => Some((phi, Claim::runs_twice(used_in))),
        _ => None,
    });
    let (phi, _) = used.take(MOST_CLAIMS).find(|(_, claim)| claim.is_witnessed(nest))?;
    Some(Evidence::CarriedValue(phi))
}

fn likeliest_first<'a>(conflicts: &Conflicts<'a>) -> Vec<Conflict<'a>> {
    let mut found: Vec<_> = conflicts.within(None).collect();
    found.sort_by_key(|found| (found.kind, !found.earlier.writes, found.later.writes));
    found
}

/// Fails if the loop carries anything else but counters.
pub fn reductions(carried: &[(InstId, Carried)]) -> Result<Vec<ReductionVariable>, Blocker> {
    let mut reductions = Vec::new();
    for &(phi, kind) in carried {
        match kind {
            Carried::Induction | Carried::Lagging => {}
            Carried::Reduction(variable) => reductions.push(variable),
            Carried::LastValue => return Err(Blocker::LastValue(phi)),
            Carried::Contested => return Err(Blocker::Contested(phi)),
            Carried::Other { .. } => return Err(Blocker::MayCarryValue(phi)),
        }
    }
    Ok(reductions)
}

/// Whether only its memory accesses could keep a loop from being independent.
pub fn is_counted(nest: &Nest<'_>) -> bool {
    let carried = carried_by(nest);
    carried.iter().all(|found| matches!(found.1, Carried::Induction | Carried::Lagging))
        && check_shape(nest).is_ok()
        && check_trip_count(nest, &carried).is_ok()
}

pub fn carried_by(nest: &Nest<'_>) -> Vec<(InstId, Carried)> {
    let function = nest.context.function;
    let phis = function.body.phis(function.flow.loops().header(nest.id));
    phis.map(|(phi, _)| (phi, classify(nest, phi))).collect()
}

/// Whether a loop is independent and writes memory. With no reason to give, this can stop at the
/// first blocker.
pub fn is_worth_a_hint(context: &Context<'_>, id: LoopId) -> bool {
    let Ok(nest) = Nest::new(context, id) else { return false };
    nest.accesses.all.iter().any(|access| access.writes)
        && is_counted(&nest)
        && Conflicts::new(&nest).within(None).next().is_none()
}

pub fn check_shape(nest: &Nest<'_>) -> Result<(), Blocker> {
    let (context, flow) = (nest.context, nest.context.function.flow);
    if nest.max_trips(nest.id).is_some_and(|trips| trips <= 1) {
        return Err(Blocker::SingleIteration);
    }
    for &id in &nest.accesses.instructions {
        let instruction = &context.function.body[id];
        let is_irreducible = |to| {
            let edge = Edge { from: instruction.block, to };
            flow.cfg.is_retreating(edge) && !flow.dominators.is_back_edge(edge)
        };
        let hazard = match instruction.opcode {
            Opcode::Alloca => Hazard::GrowsStack,
            opcode if opcode.is_parallel() => Hazard::TaskBoundary,
            _ if instruction.successors().any(is_irreducible) => Hazard::ClosesIrreducibleCycle,
            _ => continue,
        };
        return Err(Blocker::Instruction(id, hazard));
    }
    Ok(())
}

/// The loop must end, by a test of nothing but induction variables and invariants. So must each
/// loop inside it, by any test.
pub fn check_trip_count(nest: &Nest<'_>, carried: &[(InstId, Carried)]) -> Result<(), Blocker> {
    let (context, body) = (nest.context, nest.context.function.body);
    let exit = nest.exit_of(nest.id).ok_or(Blocker::IrregularExit)?;
    let branch = body.last(exit.from).ok_or(Blocker::IrregularExit)?;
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
        return Err(Blocker::ChangingExit(branch));
    }
    let forest = context.function.flow.loops();
    let may_not_end = |id: LoopId| !context.ends(id);
    if may_not_end(nest.id) {
        return Err(Blocker::MayNotEnd);
    }
    match forest
        .blocks(nest.id)
        .iter()
        .find(|&&block| forest.headed_by(block).is_some_and(may_not_end))
    {
        Some(&header) => Err(Blocker::InnerLoopMayNotEnd(header)),
        None => Ok(()),
    }
}

/// An `alloca` that the iterations share as the text stands, though the proofs give each its own.
pub fn shared_variable(context: &Context<'_>, id: LoopId) -> Option<InstId> {
    let (function, body) = (context.function, context.function.written);
    let blocks = function.flow.loops().blocks(id).iter();
    let mut instructions = blocks.flat_map(|&block| body.instructions_of(block));
    let promoted_or_marked = instructions.find_map(|(inner, instruction)| {
        if instruction.opcode == Opcode::Store && !function.contains(inner) {
            return instruction.operand(1).as_instruction();
        }
        lifetime_object(body, instruction)?.value.as_instruction()
    });
    promoted_or_marked
        .or_else(|| Accesses::of(context, id).ok()?.private_allocas().first().copied())
}
