//! Proofs that no exit of a loop can be taken.

use dashu_int::IBig;

use super::congruence::low_bits;
use super::evidence::{Comparison, EndlessProof, Refutation, Verdict};
use super::live_loop::{LiveLoop, comparison_of, conditions_along};
use super::ranking::Ranking;
use crate::domains::{Guard, Range};
use crate::flow::Edge;
use crate::ir::{InstId, IntPredicate, Opcode, Value};

/// A loop with more live exits than this is not worth the attempt.
const MOST_EXITS: usize = 4;

/// The loop has no exit, or the ranges have already shown each to be dead.
pub fn by_ranges(subject: &LiveLoop<'_>) -> Option<Verdict> {
    if !subject.exits.is_empty() {
        return None;
    }
    let function = subject.function;
    let exits = function.flow.loops().exiting_edges(subject.id);
    let is_reached = |exit: &&Edge| {
        function.flow.cfg.edges_from(exit.from).any(|edge| subject.facts.is_live(edge))
    };
    let mut branches =
        exits.iter().filter(is_reached).filter_map(|exit| function.body.last(exit.from));
    let computed = branches.find(|&id| {
        matches!(function.body[id].opcode, Opcode::Br | Opcode::Switch)
            && function.written[id].operand(0).is_local()
    });
    let proof = match computed {
        Some(branch) => {
            let condition = function.written[branch].operand(0);
            let operands = deciding_ranges(subject, condition, branch).unwrap_or_default();
            EndlessProof::Condition { condition, operands }
        }
        None if exits.is_empty() => EndlessProof::NoExit,
        None => EndlessProof::DeadExits,
    };
    Some(Verdict { decided_at: computed, ..Verdict::endless(proof) })
}

/// What is known of the variables in a written comparison, if that is what decides it.
fn deciding_ranges(
    subject: &LiveLoop<'_>,
    condition: Value,
    branch: InstId,
) -> Option<Vec<(Value, Range)>> {
    let function = subject.function;
    let compare = function.written.definition(condition)?;
    let predicate = compare.predicate()?;
    let with_range = |value| {
        Some((value, subject.facts.range(function.resolve(value), function.point_of(branch))?))
    };
    let (left, right) = (with_range(compare.operand(0))?, with_range(compare.operand(1))?);
    left.1.compare(predicate, &right.1)?;
    let mut operands = vec![left, right];
    operands.retain(|(value, range)| value.is_local() && !range.is_full());
    Some(operands)
}

/// The verdict, if `refute` says of every live exit why it cannot be taken.
fn refuting(
    subject: &LiveLoop<'_>,
    mut refute: impl FnMut(&[Guard]) -> Option<Refutation>,
) -> Option<Verdict> {
    if subject.exits.len() > MOST_EXITS {
        return None;
    }
    let mut refutations = Vec::new();
    for &exit in &subject.exits {
        refutations.push(refute(&conditions_along(subject.function, exit, subject.header))?);
    }
    Some(Verdict {
        decided_at: subject.function.body.last(subject.exits.first()?.from),
        never_taken: subject.exits.clone(),
        ..Verdict::endless(EndlessProof::Refuted(refutations))
    })
}

/// An exit needs two values to be equal whose low bits always differ, or to differ that never do.
pub fn by_congruence(subject: &LiveLoop<'_>) -> Option<Verdict> {
    refuting(subject, |guards| {
        guards
            .iter()
            .filter_map(comparison_of)
            .find_map(|leaving| refute_equality(subject, leaving))
    })
}

fn refute_equality(subject: &LiveLoop<'_>, leaving: Comparison) -> Option<Refutation> {
    let Comparison { left, predicate, right } = leaving;
    if !predicate.is_equality() {
        return None;
    }
    let recurrences = subject.recurrences();
    let mut gap = recurrences.sum(left)?.minus(&recurrences.sum(right)?);
    if let Some(recurrence) = recurrences.of_sum(&gap, subject.id)
        && recurrence.step.as_number() == Some(IBig::ZERO)
    {
        gap = recurrence.start;
    }
    let low = low_bits(subject, &gap);
    let is_whole = low.bits == gap.width;
    match (predicate, low.residue.is_zero()) {
        (IntPredicate::Ne, true) if is_whole => Some(Refutation::AlwaysEqual(left, right)),
        (IntPredicate::Eq, false) if is_whole => Some(Refutation::NeverMeet(left, right)),
        (IntPredicate::Eq, false) => {
            Some(Refutation::LowBitsDiffer { left, right, bits: low.zeros() + 1 })
        }
        _ => None,
    }
}

/// An exit's conditions contradict what holds in every iteration.
pub fn by_invariants(subject: &LiveLoop<'_>, ranking: &mut Ranking<'_, '_>) -> Option<Verdict> {
    refuting(subject, |guards| {
        // On the way out a value may be poison, unless the exit's own conditions depend on it.
        let is_defined = |value: Value| match value {
            Value::Instruction(phi) if subject.is_header_phi(value) => {
                guards.iter().any(|guard| subject.is_poisoned_by(guard.subject, phi))
            }
            _ => !value.is_local() || guards.iter().any(|guard| guard.subject == value),
        };
        let mut invariants = ranking.invariants();
        invariants.retain(|invariant| invariant.values().all(is_defined));
        let contradicted = invariants.into_iter().find(|invariant| {
            let mut encoding = ranking.encoding();
            let phis: Vec<InstId> = invariant.values().filter_map(Value::as_instruction).collect();
            encoding.assume_relevant(guards, &phis);
            invariant.assume(subject, &mut encoding);
            encoding.settle(true);
            encoding.system.is_impossible()
        });
        contradicted.map(Refutation::Contradicts)
    })
}
