//! Why code never runs, or runs to no purpose.

use super::range;
use crate::attributor::{Context, DeadCode, DeadReason, Exploration, IsDead};
use crate::diagnostic::{Code, Finding, Place};
use crate::ide::wording::{Explanation, Position, Status};
use crate::ir::{BlockId, InstId, Opcode, Type, Value};

const NAME: &str = "AAIsDead";

pub fn finding(context: &Context<'_>, dead: &DeadCode) -> Finding {
    let body = context.function.written;
    let message = match dead.reason {
        DeadReason::NeverCalled => {
            format!(
                "`@{}` is never called: it has local linkage, and no live code uses it",
                context.name()
            )
        }
        DeadReason::NeverRuns(cause) => format!("this never runs: {}", describe(context, cause)),
        DeadReason::Unused { first, count: 1 } if body[first].name.is_some() => {
            format!(
                "`{}` is never needed, and computing it has no effect",
                body.spell(first.into())
            )
        }
        DeadReason::Unused { count: 1, .. } => "this call has no effect".to_owned(),
        DeadReason::Unused { count, .. } => {
            format!("these {count} instructions have no effect, and nothing needs their results")
        }
    };
    let mut finding = Finding::new(Code::DeadCode, dead.span, message);
    if let DeadReason::NeverRuns(Some(cause)) = dead.reason {
        finding.relate(Place::Here(body[cause].opcode_span), "control cannot get there from here");
    }
    finding
}

pub fn explain(context: &Context<'_>, position: Position) -> Vec<Explanation> {
    let row = match position {
        Position::Function => of_function(context),
        Position::Block(block) => of_block(context, block, "never runs: "),
        Position::Instruction(id)
        | Position::Value { value: Value::Instruction(id), user: None } => {
            of_instruction(context, id)
        }
        Position::Value { value: value @ Value::Argument(_), user: None } => {
            of_argument(context, value)
        }
        Position::Value { .. } => None,
    };
    row.into_iter().collect()
}

fn known(text: &str) -> Explanation {
    Explanation::new(NAME, Status::Known, text)
}

fn is_unused(context: &Context<'_>, id: InstId) -> bool {
    context.get::<IsDead>().unused.binary_search(&id).is_ok()
}

fn of_instruction(context: &Context<'_>, id: InstId) -> Option<Explanation> {
    let block = context.function.written[id].block;
    if let Some(stop) = context.get::<Exploration>().stop_in(block)
        && stop < id
    {
        return Some(because(context, known("never runs: "), Some(stop)));
    }
    if is_unused(context, id) {
        return Some(known("it has no effect, and nothing needs its result"));
    }
    of_block(context, block, "never runs: ")
}

fn of_argument(context: &Context<'_>, argument: Value) -> Option<Explanation> {
    let function = context.function;
    let is_needed = |&user: &InstId| {
        context.get::<Exploration>().can_run(function, user) && !is_unused(context, user)
    };
    if function.users(argument).iter().any(is_needed) {
        return None;
    }
    Some(known("no live code uses this argument"))
}

fn of_function(context: &Context<'_>) -> Option<Explanation> {
    let (function, exploration) = (context.function, context.get::<Exploration>());
    if exploration.is_dead {
        return Some(known("never called: it has local linkage, and no live code uses it"));
    }
    let blocks = &function.body.blocks;
    let dead: Vec<BlockId> = blocks.keys().filter(|&it| !exploration.is_block_live(it)).collect();
    let lead = format!("{} of {} blocks dead: ", dead.len(), blocks.len());
    let mut row = dead.first().and_then(|&first| of_block(context, first, &lead));
    let mut add = |text: &str| {
        row = Some(row.take().map_or_else(|| known(text), |row| row.then(format!("; {text}"))));
    };
    let unused = context.get::<IsDead>().unused.len();
    if unused > 0 {
        add(&format!("{unused} unused instruction{}", if unused == 1 { "" } else { "s" }));
    }
    let is_ignored = |(caller, calls): (Context<'_>, Vec<InstId>)| {
        calls.iter().all(|&call| caller.function.users(call.into()).is_empty())
    };
    if function.header.result != Type::VOID
        && context.is_closed()
        && context.call_sites().all(is_ignored)
    {
        add("no caller uses its result");
    }
    row
}

fn of_block(context: &Context<'_>, block: BlockId, lead: &str) -> Option<Explanation> {
    if context.get::<Exploration>().is_block_live(block) {
        return None;
    }
    Some(because(context, known(lead), context.causes_of_dead_blocks()[block]))
}

fn because(context: &Context<'_>, row: Explanation, cause: Option<InstId>) -> Explanation {
    let row = row.then(describe(context, cause));
    match cause {
        Some(cause) => row.at(context, context.function.body[cause].opcode_span),
        None => row,
    }
}

fn describe(context: &Context<'_>, cause: Option<InstId>) -> String {
    let function = context.function;
    let Some(cause) = cause else { return "no path leads here from the entry".to_owned() };
    let instruction = &function.body[cause];
    let Some(site) = function.call_site(instruction) else {
        return range::decision(context, cause);
    };
    let callee = function
        .body
        .callee(instruction)
        .map_or("the callee".to_owned(), |name| format!("`@{name}`"));
    match context.get::<Exploration>().explored.outcome_of(&site) {
        (false, false) if instruction.opcode == Opcode::Invoke => {
            format!("{callee} neither returns nor unwinds")
        }
        (false, _) => format!("{callee} does not return"),
        _ => format!("{callee} cannot unwind"),
    }
}
