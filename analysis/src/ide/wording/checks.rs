//! Why a run-time check cannot fail, or when it does.

use itertools::Itertools;

use super::formulas::name;
use super::loops::{comparison, invariant};
use super::{Explanation, Position, Status};
use crate::attributor::{Check, CheckEvidence, CheckVerdict, Context};
use crate::domains::{ValueFacts, Values};
use crate::ir::{BlockId, Body, Instruction, IntPredicate, Opcode, Value};
use crate::loops::Comparison;
use crate::semantics::Sign;
use crate::source::Name;

const NAME: &str = "Run-time check";

/// How many checks of a loop are judged for its hover.
const MOST_IN_LOOP: usize = 8;

pub fn explain(context: &Context<'_>, position: Position) -> Vec<Explanation> {
    let body = context.function.written;
    let (id, is_condition) = match position {
        Position::Block(block) => return Vec::from_iter(in_loop(context, block)),
        Position::Instruction(id) | Position::Value { user: Some(id), .. } => (id, false),
        Position::Value { value: Value::Instruction(id), user: None } => (id, true),
        Position::Value { .. } | Position::Function => return Vec::new(),
    };
    let is_meant = |check: &Check| {
        body[check.branch].operand(0) == id.into() || !is_condition && check.branch == id
    };
    let check = body.instructions.get(id).and_then(|it| Check::ending(body, it.block));
    let Some(check) = check.filter(is_meant) else { return Vec::new() };
    vec![judge(context, &context.values(&context.memory_dependence()), &check).1]
}

pub fn judge(
    context: &Context<'_>,
    values: &Values<'_>,
    check: &Check,
) -> (CheckVerdict, Explanation) {
    let body = context.function.body;
    let evidence = check.evidence(context, values);
    let verdict = check.verdict(&evidence);
    let facts = operand_facts(context, check);
    let reason = match evidence {
        CheckEvidence::NotReached => "it is never reached".to_owned(),
        CheckEvidence::Bits(holds) => format!(
            "always {}, by the definitions and the tests on the way here",
            state(context, check, holds)
        ),
        CheckEvidence::Ranges(holds) => format!("always {}{facts}", state(context, check, holds)),
        CheckEvidence::Invariants(invariants) => {
            let passes = state(context, check, !check.fails_if);
            match invariants.iter().map(|it| invariant(body, it)).join(" and ") {
                given if given.is_empty() => {
                    format!("always {passes}, by the tests on the way here")
                }
                given => format!("always {passes}, because each iteration starts with {given}"),
            }
        }
        CheckEvidence::Open => format!(
            "it fails if {}, which nothing here rules out{facts}",
            state(context, check, check.fails_if)
        ),
    };
    let status = if verdict == CheckVerdict::MayFail { Status::NotProven } else { Status::Known };
    (verdict, Explanation::new(NAME, status, format!("{verdict}: {reason}")))
}

/// Names the first check that may leave the loop with this header, if that has another exit.
pub fn in_loop(context: &Context<'_>, header: BlockId) -> Option<Explanation> {
    let (body, forest) = (context.function.written, context.function.flow.loops());
    let exits = forest.exiting_edges(forest.headed_by(header)?);
    let checks = exits.iter().filter_map(|edge| Check::ending(body, edge.from));
    let checks = checks.take(MOST_IN_LOOP).collect_vec();
    if exits.len() < 2 || checks.is_empty() {
        return None;
    }
    let memory = context.memory_dependence();
    let values = context.values(&memory);
    let may_fail =
        |it: &&Check| it.verdict(&it.evidence(context, &values)) == CheckVerdict::MayFail;
    let check = checks.iter().find(may_fail)?;
    let branch = &body[check.branch];
    let text = format!("the check of {}", name(body, branch.operand(0)));
    let row = Explanation::new(NAME, Status::NotProven, text).at(context, branch.opcode_span);
    Some(row.then(" may fail, and that exit stands in the way of a trip count and of vectorising"))
}

/// What it means that the condition of a check is true or false.
fn state(context: &Context<'_>, check: &Check, holds: bool) -> String {
    let body = context.function.written;
    let condition = body[check.branch].operand(0);
    let compared = body.definition(condition).and_then(|it| Some((it, it.predicate()?)));
    let Some((compare, predicate)) = compared else {
        return match overflowing(body, check) {
            Some((_, callee)) if holds => format!("`@{callee}` overflows"),
            Some((_, callee)) => format!("`@{callee}` stays in range"),
            None => format!("{} is {holds}", name(body, condition)),
        };
    };
    let predicate = if holds { predicate } else { predicate.inverse() };
    let (left, right) = (compare.operand(0), compare.operand(1));
    // LLVM prints an unsigned bound such as 200 as `i8 -56`.
    let point = context.function.point_of(check.branch);
    let range = if right.is_local() { None } else { context.range(right, point) };
    let bound = range.and_then(|it| it.bounds(Sign::Unsigned)).filter(|(low, high)| low == high);
    let subject = name(body, left);
    match (predicate, bound) {
        (IntPredicate::Uge, Some((bound, _))) => format!("{subject} is {bound} or more"),
        (IntPredicate::Ugt, Some((bound, _))) => format!("{subject} is above {bound}"),
        (IntPredicate::Ule, Some((bound, _))) => format!("{subject} is at most {bound}"),
        (IntPredicate::Ult, Some((bound, _))) => format!("{subject} is below {bound}"),
        _ => comparison(body, Comparison { left, predicate, right }),
    }
}

/// The call whose overflow bit is the condition, and its callee.
fn overflowing<'a>(body: &'a Body, check: &Check) -> Option<(&'a Instruction, Name)> {
    let condition = body.definition(body[check.branch].operand(0));
    let call =
        body.definition(condition.filter(|it| it.opcode == Opcode::ExtractValue)?.operand(0))?;
    let callee = body.callee(call)?;
    callee.as_str().contains(".with.overflow.").then_some((call, callee))
}

/// "; `%i` is in [0, 9], and `%n` is read from memory".
fn operand_facts(context: &Context<'_>, check: &Check) -> String {
    let (function, body) = (context.function, context.function.written);
    let compare = body.definition(body[check.branch].operand(0));
    let compare = compare.filter(|it| it.predicate().is_some());
    let operands = match (compare, overflowing(body, check)) {
        (Some(compare), _) => &compare.operands[..],
        (None, Some((call, _))) => call.arguments(),
        (None, None) => &[],
    };
    let operands = operands.iter().map(|operand| operand.value);
    let fact = |operand: Value| {
        let resolved = function.resolve(operand);
        let range = context.range(resolved, function.point_of(check.branch));
        let fact = match (range.filter(|it| !it.is_full()), function.body.definition(resolved)) {
            (Some(range), _) if range.as_constant().is_some() => format!("is {range}"),
            (Some(range), _) => format!("is in {range}").replace("in not", "not"),
            (None, Some(load)) if load.opcode == Opcode::Load => "is read from memory".to_owned(),
            (None, Some(call)) if call.opcode.is_call() => "comes from a call".to_owned(),
            (None, _) => return None,
        };
        Some(format!("{} {fact}", name(body, operand)))
    };
    match operands.filter(|it| it.is_local()).unique().filter_map(fact).join(", and ") {
        facts if facts.is_empty() => facts,
        facts => format!("; {facts}"),
    }
}
