//! Proofs that no exit of a loop can be taken.

use super::congruence::low_bits;
use super::live_loop::{LiveLoop, conditions_along};
use super::ranking::Ranking;
use super::{Sum, Termination, Verdict};
use crate::domains::{Guard, Test};
use crate::flow::Edge;
use crate::ir::{InstId, IntPredicate, Opcode, Value};

/// A loop with more live exits than this is not worth the attempt.
const MOST_EXITS: usize = 4;

/// The loop has no exit, or the ranges have already shown each to be dead.
pub fn by_ranges(subject: &LiveLoop<'_>) -> Option<Verdict> {
    if !subject.exits.is_empty() {
        return None;
    }
    let (body, facts) = (subject.function.body, subject.facts);
    let exits = subject.function.flow.loops().exiting_edges(subject.id);
    let is_decided = |exit: &&Edge| {
        subject.function.flow.cfg.edges_from(exit.from).any(|edge| facts.is_live(edge))
    };
    let branches = exits.iter().filter(is_decided).filter_map(|exit| body.last(exit.from));
    let computed = branches
        .filter(|&id| matches!(body[id].opcode, Opcode::Br | Opcode::Switch))
        .find(|&id| subject.function.written[id].operand(0).is_local());
    let reason = match computed {
        Some(branch) => never_holds(subject, branch),
        None if exits.is_empty() => "it has no exit".to_owned(),
        None => "none of its exits can be taken".to_owned(),
    };
    Some(Verdict { decided_at: computed, ..Verdict::new(Termination::AlwaysEndless, reason) })
}

fn never_holds(subject: &LiveLoop<'_>, branch: InstId) -> String {
    let function = subject.function;
    let condition = function.written[branch].operand(0);
    let operands = function
        .written
        .definition(condition)
        .filter(|compare| compare.opcode == Opcode::ICmp)
        .map(|compare| &*compare.operands);
    let known =
        operands.unwrap_or_default().iter().filter(|operand| operand.value.is_local()).find_map(
            |operand| {
                let range = subject
                    .facts
                    .range(function.resolve(operand.value), function.point_of(branch))
                    .filter(|range| !range.is_full())?;
                let verb = if range.as_constant().is_some() { "is always" } else { "stays in" };
                Some(format!(", because {} {verb} {range}", subject.name(operand.value)))
            },
        );
    format!("{} never lets it leave{}", subject.name(condition), known.unwrap_or_default())
}

/// The verdict, if `refute` says of every live exit why it cannot be taken.
fn refuting(
    subject: &LiveLoop<'_>,
    mut refute: impl FnMut(&[Guard]) -> Option<String>,
) -> Option<Verdict> {
    let exits = Some(&subject.exits).filter(|exits| exits.len() <= MOST_EXITS)?;
    let reasons: Vec<String> = exits
        .iter()
        .map(|&exit| refute(&conditions_along(subject.function, exit, subject.header)))
        .collect::<Option<_>>()?;
    Some(Verdict {
        decided_at: subject.function.body.last(exits.first()?.from),
        never_taken: exits.clone(),
        ..Verdict::new(Termination::AlwaysEndless, reasons.join("; "))
    })
}

/// An exit needs two values to be equal whose low bits always differ, or to differ that never do.
pub fn by_congruence(subject: &LiveLoop<'_>) -> Option<Verdict> {
    let recurrences = subject.recurrences();
    let refute = |guard: &Guard| {
        let Test::Compare(predicate @ (IntPredicate::Eq | IntPredicate::Ne), other) = guard.test
        else {
            return None;
        };
        let mut gap = recurrences.sum(guard.subject)?.minus(&recurrences.sum(other)?);
        if let Some(fixed) = recurrences
            .of_sum(&gap, subject.id)
            .filter(|found| found.step == Sum::number(gap.width, 0))
        {
            gap = fixed.start;
        }
        let low = low_bits(subject, &gap);
        let (left, right) = (subject.name(guard.subject), subject.name(other));
        match (predicate, low.residue.is_zero()) {
            (IntPredicate::Ne, true) if low.bits == gap.width => {
                Some(format!("{left} always equals {right}"))
            }
            (IntPredicate::Eq, false) if low.bits == gap.width => {
                Some(format!("{left} and {right} move together, and never meet"))
            }
            (IntPredicate::Eq, false) if low.zeros() == 0 => {
                Some(format!("{left} never equals {right}: one is always odd and the other even"))
            }
            (IntPredicate::Eq, false) => Some(format!(
                "{left} never equals {right}: they always differ modulo {}",
                dashu_int::IBig::ONE << (low.zeros() as usize + 1)
            )),
            _ => None,
        }
    };
    refuting(subject, |guards| guards.iter().find_map(refute))
}

/// An exit's conditions contradict what holds in every iteration.
pub fn by_invariants(subject: &LiveLoop<'_>, ranking: &mut Ranking<'_, '_>) -> Option<Verdict> {
    refuting(subject, |guards| {
        // On the way out a value may be poison, unless the exit's own conditions depend on it.
        let is_defined =
            |value: Value| match value.as_instruction().filter(|_| subject.is_header_phi(value)) {
                Some(phi) => guards.iter().any(|guard| subject.is_poisoned_by(guard.subject, phi)),
                None => !value.is_local() || guards.iter().any(|guard| guard.subject == value),
            };
        let mut invariants = ranking.invariants();
        invariants.retain(|invariant| invariant.values().all(is_defined));
        invariants.into_iter().find_map(|invariant| {
            let mut encoding = ranking.encoding();
            let phis: Vec<InstId> = invariant.values().filter_map(Value::as_instruction).collect();
            encoding.assume_relevant(guards, &phis);
            invariant.assume(subject, &mut encoding);
            encoding.settle(true);
            encoding.system.is_impossible().then(|| {
                format!(
                    "always {}, which its exit condition contradicts",
                    invariant.describe(subject)
                )
            })
        })
    })
}
