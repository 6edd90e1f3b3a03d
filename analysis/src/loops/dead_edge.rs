//! Proofs that an edge in a loop is never taken, from orderings that every iteration keeps, such as
//! `lo < hi <= len` in a binary search. They are too slow for the fixpoint, and are made on demand.

use itertools::{Itertools, iproduct};

use super::evidence::Invariant;
use super::live_loop::{LiveLoop, comparison_of, conditions_along};
use super::ranking::{InnerLoops, Ranking};
use crate::domains::{Guard, ValueFacts};
use crate::flow::{Edge, Point, SsaFunction};
use crate::ir::{InstId, Value};
use crate::semantics::Sign;

/// The invariants that rule out an edge which is taken on a comparison.
pub fn rule_out(
    function: SsaFunction<'_>,
    facts: &dyn ValueFacts,
    edge: Edge,
) -> Option<Vec<Invariant>> {
    let subject = LiveLoop::new(function, facts, function.flow.loops().innermost(edge.from)?);
    let condition = function.body.definition(function.body.terminator(edge.from)?.operand(0))?;
    let predicate = condition.predicate()?;
    let operands = [condition.operand(0), condition.operand(1)];
    let inner_loops = InnerLoops::new(function, facts);
    let ranking = Ranking::new(&subject, &inner_loops);

    // This iteration may not go round, so a phi is known not to be poison only if the branch needs it.
    let is_needed = |&phi: &InstId| operands.iter().any(|&it| subject.is_poisoned_by(it, phi));
    let phis = ranking.phis().iter().copied().filter(is_needed).collect_vec();
    let bounds = operands.into_iter().filter(|&operand| subject.is_invariant(operand));
    let sides = phis.iter().map(|&phi| Value::from(phi)).chain(bounds).collect_vec();
    let sign = if predicate.is_equality() { Sign::Unsigned } else { Sign::of(predicate) };
    let candidates = iproduct!(&sides, &sides, [true, false])
        .filter(|(low, high, _)| low != high)
        .filter(|&(&low, &high, _)| function.body.type_of(low) == function.body.type_of(high))
        .map(|(&low, &high, is_strict)| Invariant { low: Some(low), high, is_strict, sign });
    let mut needed = ranking.preserved(&phis, candidates.collect()).unwrap_or_default();

    let mut taken = Guard::of_edge(function.body, function.flow, edge);
    taken.retain(|guard| comparison_of(guard).is_some_and(|it| operands.contains(&it.left)));
    let is_impossible = |invariants: &[Invariant]| {
        let mut encoding = ranking.encoding();
        for operand in operands {
            encoding.term(operand, sign, Point::end_of(edge.from));
        }
        invariants.iter().for_each(|invariant| invariant.assume(&subject, &mut encoding));
        encoding.assume_relevant(&taken, &phis);
        encoding.assume_relevant(&conditions_along(function, edge, subject.header), &phis);
        encoding.assume_relevant(&subject.before, &[]);
        encoding.settle(true);
        encoding.system.is_impossible()
    };
    if !is_impossible(&needed) {
        return None;
    }
    for index in (0..needed.len()).rev() {
        let dropped = needed.remove(index);
        if !is_impossible(&needed) {
            needed.insert(index, dropped);
        }
    }
    Some(needed)
}
