//! The range of a value, and the branches that ranges decide.

use super::blocker::proven;
use crate::attributor::{Context, Exploration};
use crate::domains::{Basis, Range};
use crate::ide::wording::{Explanation, Position, Status};
use crate::ir::{InstId, Opcode, Value};
use crate::semantics::Is;

const NAME: &str = "AAValueConstantRange";

/// How many of the branches or call sites behind a range are named.
const MOST_NAMED: usize = 3;

/// "is 5", "is in [1, 65)" and the like. A pointer's range says whether it is null.
fn verdict(range: &Range, is_pointer: bool) -> String {
    match (range.as_constant().map(|value| value.is_zero()), range.width()) {
        (Some(is_zero), _) if is_pointer => {
            if is_zero { "is null" } else { "is not null" }.to_owned()
        }
        (Some(is_zero), 1) => format!("is always {}", !is_zero),
        (Some(_), _) => format!("is always {range}"),
        _ if range.complement().as_constant().is_some() => format!("is {range}"),
        _ => format!("is in {range}"),
    }
}

/// "in [1, 65)" or "always 5", if anything is known of an integer where it is defined.
pub fn describe(context: &Context<'_>, written: Value) -> Option<String> {
    let function = context.function;
    let (value, point) = (function.resolve(written), context.point_for(written, None)?);
    let range = context.get::<Exploration>().range(function, value, point)?;
    let is_telling = function.body.type_of(written).is_integer() && !range.is_full();
    is_telling.then(|| verdict(&range, false).trim_start_matches("is ").to_owned())
}

/// What decides a comparison that its operands' ranges do not, and the instruction that does so.
fn relational_cause(context: &Context<'_>, icmp: InstId) -> Option<(String, Option<InstId>)> {
    let function = context.function;
    match context.get::<Exploration>().ranges(function).compare(icmp)?.1 {
        Basis::Ranges => None,
        Basis::SameOperands => Some(("it compares a value with itself".to_owned(), None)),
        Basis::Guard(origin) => {
            let guard = &function.written[origin];
            let (what, condition) = match guard.arguments().first() {
                Some(assumed) => ("assumption of", assumed.value),
                None => ("branch on", guard.operand(0)),
            };
            Some((format!("of the {what} `{}`", function.written.spell(condition)), Some(origin)))
        }
    }
}

/// Why a conditional terminator takes only some of its edges, such as "`%n` is in [1, 65)".
pub fn decision(context: &Context<'_>, terminator: InstId) -> String {
    let function = context.function;
    let ranges = context.get::<Exploration>().ranges(function);
    let point = function.point_of(terminator);
    let say = |written: Value| {
        let range = ranges
            .at(function.resolve(written), point)
            .filter(|range| written.is_local() && !range.is_full())?;
        Some(format!(
            "`{}` {}",
            function.written.spell(written),
            verdict(&range, function.written.type_of(written).is_pointer())
        ))
    };
    let condition = function.written[terminator].operand(0);
    let resolved = function.resolve(condition);
    let spelt = function.written.spell(condition);
    if let Some(Is(holds)) = ranges.branch_on_same(resolved) {
        return format!("`{spelt}` compares a value with itself, so it is {holds}");
    }
    if let Some(cause) = resolved.as_instruction().and_then(|id| relational_cause(context, id))
        && let Some(outcome) = say(condition)
    {
        return format!("{outcome}, because {}", cause.0);
    }
    let Some(outcome) = say(condition) else {
        return match function.written.constant(condition) {
            Some(constant) => format!("the condition is `{constant}`"),
            None => "the loop's exit condition can never hold".to_owned(),
        };
    };
    let compare =
        function.written.definition(condition).filter(|compare| compare.opcode == Opcode::ICmp);
    let causes: Vec<String> = compare
        .iter()
        .flat_map(|compare| &compare.operands)
        .filter_map(|operand| say(operand.value))
        .collect();
    if causes.is_empty() { outcome } else { format!("{}, so {outcome}", causes.join(" and ")) }
}

pub fn explain(context: &Context<'_>, position: Position) -> Vec<Explanation> {
    row(context, position).into_iter().collect()
}

fn row(context: &Context<'_>, position: Position) -> Option<Explanation> {
    let exploration = context.get::<Exploration>();
    match position {
        Position::Function if exploration.explored.gave_up => Some(Explanation::new(
            NAME,
            Status::NotProven,
            "the ranges did not settle within the budget",
        )),
        Position::Function => {
            let range = context.result_range()?;
            Some(proven::<Exploration>(
                context,
                NAME,
                format!("the result {}", verdict(range, false)),
            ))
        }
        Position::Value { value, user } => explain_value(context, value, user),
        _ => None,
    }
}

fn explain_value(
    context: &Context<'_>,
    written: Value,
    user: Option<InstId>,
) -> Option<Explanation> {
    let function = context.function;
    let (value, point) = (function.resolve(written), context.point_for(written, user)?);
    let ranges = context.get::<Exploration>().ranges(function);
    let is_pointer = function.body.type_of(value).is_pointer();
    let (mut range, here) = (ranges.of(value)?, ranges.at(value, point)?);
    if is_pointer && here != Range::constant(1, 0) {
        return None;
    } else if here.is_full() {
        return Some(Explanation::new(NAME, Status::NotProven, "may have any value of its type"));
    }
    let mut row = Explanation::new(NAME, Status::Known, verdict(&here, is_pointer));
    if !range.is_full() {
        if range != here {
            row = row.then(format!(" here; everywhere it {}", verdict(&range, is_pointer)));
        }
        row = origin(context, row, value, written);
    }
    let limits = &context.get::<Exploration>().explored.inputs.limits;
    let mut named = 0;
    for guard in ranges.guards.at(function.flow, value, point) {
        let narrower = ranges.guarded(range.clone(), guard);
        if narrower != range && named < MOST_NAMED {
            let origin = &function.body[guard.origin];
            let is_exit_value = limits.on_exit.iter().any(|(_, limit)| limit == guard);
            let what = match origin.opcode {
                _ if is_exit_value => "trip count of the loop that it leaves",
                Opcode::Br | Opcode::Switch => "branch",
                Opcode::Call => "assumption",
                _ => "access",
            };
            row = row
                .then(format!("{} the {what}", if named == 0 { ", narrowed by" } else { " and" }))
                .at(context, origin.opcode_span);
            named += 1;
        }
        range = narrower;
    }
    Some(row)
}

/// Says where a value's own range comes from.
fn origin(context: &Context<'_>, row: Explanation, value: Value, written: Value) -> Explanation {
    let function = context.function;
    let exploration = context.get::<Exploration>();
    let id = match value {
        Value::Argument(_) if exploration.explored.inputs.arguments.is_some() => {
            return call_sites(context, row);
        }
        Value::Argument(_) => {
            return Explanation { status: Status::Written, ..row }
                .then(", by its `range` attribute");
        }
        Value::Instruction(id) => id,
        _ => return row.then(", the constant that was last stored"),
    };
    let definition = &function.body[id];
    if let Some((cause, origin)) = relational_cause(context, id) {
        let row = row.then(format!(", because {cause}"));
        return match origin {
            Some(origin) => row.at(context, function.body[origin].opcode_span),
            None => row,
        };
    }
    let known = |operand: Value| {
        let range =
            exploration.ranges(function).at(function.resolve(operand), function.point_of(id))?;
        let is_telling = operand.is_local()
            && !range.is_full()
            && function.written.type_of(operand).is_integer();
        is_telling
            .then(|| format!("`{}` {}", function.written.spell(operand), verdict(&range, false)))
    };
    let text = match (definition.opcode, function.body.callee(definition)) {
        (Opcode::Phi, _) if exploration.explored.inputs.limits.counters.contains_key(&id) => {
            ", from its start, its step and its loop's trip count"
        }
        (Opcode::Phi, _) if function.variable_of(id).is_some() => {
            ", from all that is stored to it before"
        }
        (Opcode::Phi, _) => ", from what its live edges bring",
        (_, Some(callee)) => {
            return row
                .then(format!(", from what `@{callee}` returns"))
                .at(context, definition.opcode_span);
        }
        (Opcode::Load, _) if definition.attachment("range").is_some() => ", by its `!range`",
        (Opcode::Load, _) => ", read from a constant",
        _ if value != written => ", as stored",
        _ => {
            let causes: Vec<String> = function.written[id]
                .operands
                .iter()
                .filter_map(|operand| known(operand.value))
                .collect();
            return if causes.is_empty() {
                row
            } else {
                row.then(format!(", because {}", causes.join(" and ")))
            };
        }
    };
    let row = row.then(text);
    if value == written { row } else { row.at(context, definition.anchor()) }
}

fn call_sites(context: &Context<'_>, mut row: Explanation) -> Explanation {
    let mut count = 0;
    for (caller, calls) in context.call_sites() {
        for call in calls {
            count += 1;
            if count <= MOST_NAMED {
                let lead = if count == 1 { ", from the call in" } else { " and in" };
                row = row
                    .then(format!("{lead} `@{}`", caller.name()))
                    .at(&caller, caller.function.body[call].opcode_span);
            }
        }
    }
    match count {
        ..=MOST_NAMED => row,
        _ => row.then(format!(" and {} more", count - MOST_NAMED)),
    }
}
