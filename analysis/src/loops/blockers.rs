//! Finds what stands in the way when no proof succeeds, and for which values the loop would spin.

use std::collections::VecDeque;

use dashu_int::IBig;

use super::counting::Counter;
use super::evidence::{Blocker, Condition, Verdict};
use super::live_loop::{LiveLoop, comparison_of};
use crate::domains::{Guard, Test};
use crate::ir::{IntPredicate, Opcode, Value};

const MOST_STEPS: usize = 32;

pub fn find(subject: &LiveLoop<'_>) -> Verdict {
    let body = subject.function.body;
    let leaves =
        |guard: &&Guard| subject.exits.iter().any(|exit| exit.from == body[guard.origin].block);
    let tests: Vec<&Guard> = subject.staying.iter().filter(leaves).collect();
    let at = |guard: &Guard, blocker| Verdict {
        decided_at: Some(guard.origin),
        ..Verdict::unknown(blocker)
    };

    // A comparison says more than the `i1` that holds its result.
    let comparisons = tests.iter().filter(|guard| matches!(guard.test, Test::Compare(..)));
    for guard in comparisons.chain(&tests) {
        if let Some(blocker) = stepping_over(subject, guard).or_else(|| unchanging(subject, guard))
        {
            return at(guard, blocker);
        }
    }
    for guard in &tests {
        if let Some(blocker) = unpredictable(subject, guard.subject) {
            return at(guard, blocker);
        }
    }
    match tests.first() {
        Some(guard) => at(guard, Blocker::NoMeasure),
        None => Verdict::unknown(Blocker::PathWithoutExit),
    }
}

fn stepping_over(subject: &LiveLoop<'_>, guard: &Guard) -> Option<Blocker> {
    let staying = comparison_of(guard)?;
    let counter = Counter::tested_by(subject, guard)?;
    let (even_part, step) = (counter.even_part(), counter.step);
    if staying.predicate == IntPredicate::Ne {
        let distance = counter.start.times(&IBig::NEG_ONE);
        return Some(Blocker::MayMissBound { staying, step, distance, divisor: even_part });
    }
    Some(Blocker::MayWrap { staying, step, margin: even_part })
}

fn unchanging(subject: &LiveLoop<'_>, guard: &Guard) -> Option<Blocker> {
    if !subject.is_invariant(guard.subject) {
        return None;
    }
    let staying = match &guard.test {
        Test::Compare(_, other) if subject.is_invariant(*other) => {
            Condition::Comparison(comparison_of(guard)?)
        }
        Test::Within(range) if range.width() == 1 => {
            Condition::Flag(guard.subject, range.contains(&IBig::ONE))
        }
        _ => return None,
    };
    Some(Blocker::Unchanging { staying, is_only_exit: subject.exits.len() == 1 })
}

/// The nearest load or call in the loop that a condition is computed from.
fn unpredictable(subject: &LiveLoop<'_>, condition: Value) -> Option<Blocker> {
    let mut pending = VecDeque::from([condition]);
    for _ in 0..MOST_STEPS {
        let value = pending.pop_front()?;
        let Some(id) = value.as_instruction() else { continue };
        if subject.is_invariant(value) {
            continue;
        }
        let definition = &subject.function.body[id];
        if definition.opcode == Opcode::Load || definition.opcode.is_call() {
            return Some(Blocker::Unpredictable(id));
        }
        pending.extend(definition.operands.iter().map(|operand| operand.value));
    }
    None
}
