//! Says what stands in the way when no proof succeeds, and for which values the loop would spin.

use dashu_int::IBig;

use super::counting::Counter;
use super::live_loop::LiveLoop;
use super::{Termination, Verdict};
use crate::domains::{Guard, Test};
use crate::ir::{IntPredicate, Opcode, Value};

const MOST_STEPS: usize = 32;

pub fn explain(subject: &LiveLoop<'_>) -> Verdict {
    let body = subject.function.body;
    let leaves =
        |guard: &&Guard| subject.exits.iter().any(|exit| exit.from == body[guard.origin].block);
    let tests = || subject.staying.iter().filter(leaves);
    let is_comparison = |guard: &&Guard| matches!(guard.test, Test::Compare(..));
    let doubt = (tests().filter(is_comparison).chain(tests()))
        .find_map(|guard| {
            Some((
                stepping_over(subject, guard).or_else(|| unchanging(subject, guard))?,
                guard.origin,
            ))
        })
        .or_else(|| {
            tests().find_map(|guard| Some((unpredictable(subject, guard.subject)?, guard.origin)))
        });
    let (reason, decided_at) = match (doubt, tests().next()) {
        (Some((reason, origin)), _) => (reason, Some(origin)),
        (None, Some(guard)) => (
            "nothing was found that moves one way on every path round it".to_owned(),
            Some(guard.origin),
        ),
        (None, None) => (
            "some paths round it pass no exit, and nothing was found that moves one way on all"
                .to_owned(),
            None,
        ),
    };
    Verdict { decided_at, ..Verdict::new(Termination::Unknown, reason) }
}

fn stepping_over(subject: &LiveLoop<'_>, guard: &Guard) -> Option<String> {
    let Test::Compare(predicate, bound) = guard.test else { return None };
    let counter = Counter::tested_by(subject, guard)?;
    let (name, step) = (subject.name(guard.subject), &counter.step);
    let condition = subject.comparison(guard.subject, predicate, bound);
    let extreme = match predicate {
        IntPredicate::Ne => {
            let distance = counter.start.times(&IBig::NEG_ONE).spell(subject.function.body);
            return Some(format!(
                "{name} moves by {step}, so {condition} holds for ever unless `{distance}` is a multiple of {}",
                counter.even_part()
            ));
        }
        IntPredicate::Ult | IntPredicate::Ule | IntPredicate::Slt | IntPredicate::Sle => "largest",
        _ => "smallest",
    };
    Some(match counter.even_part().is_one() {
        true => format!(
            "{name} wraps round, so {condition} holds for ever if {} is the {extreme} value of its type",
            subject.name(bound)
        ),
        false => format!(
            "{name} moves by {step} and wraps round, so {condition} may hold for ever if {} is within {} of the {extreme} value of its type",
            subject.name(bound),
            counter.even_part()
        ),
    })
}

fn unchanging(subject: &LiveLoop<'_>, guard: &Guard) -> Option<String> {
    let condition = match &guard.test {
        Test::Compare(predicate, other) if subject.is_invariant(*other) => {
            subject.comparison(guard.subject, *predicate, *other)
        }
        Test::Within(range) if range.width() == 1 => {
            format!("{} is {}", subject.name(guard.subject), range.contains(&IBig::ONE))
        }
        _ => return None,
    };
    let outcome = if subject.exits.len() == 1 { "spins" } else { "is never left here" };
    subject.is_invariant(guard.subject).then(|| {
        format!("its exit condition cannot change inside it: it {outcome} if {condition} on entry")
    })
}

/// Names a load or call in the loop that the condition is computed from.
fn unpredictable(subject: &LiveLoop<'_>, condition: Value) -> Option<String> {
    let body = subject.function.body;
    let mut pending = std::collections::VecDeque::from([condition]);
    for _ in 0..MOST_STEPS {
        let value = pending.pop_front()?;
        let Some(definition) = body.definition(value).filter(|_| !subject.is_invariant(value))
        else {
            continue;
        };
        match (definition.opcode, body.callee(definition)) {
            (Opcode::Load, _) => {
                return Some(format!(
                    "its exit depends on {}, which is read from memory",
                    subject.name(value)
                ));
            }
            (_, Some(callee)) => {
                return Some(format!("its exit depends on what `@{callee}` returns"));
            }
            (opcode, _) if opcode.is_call() => {
                return Some(format!(
                    "its exit depends on {}, which a call returns",
                    subject.name(value)
                ));
            }
            _ => pending.extend(definition.operands.iter().map(|operand| operand.value)),
        }
    }
    None
}
