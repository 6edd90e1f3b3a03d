//! Whether a function or a call reads or writes memory, and which.

use super::blocker::{Trace, proven};
use crate::attributor::{Blocker, Cause, Context, Memory};
use crate::ide::wording::{Explanation, Position, Status};
use crate::ir::{InstId, MemoryLocation, ModRef, Opcode};

const BEHAVIOR: &str = "AAMemoryBehavior";
const LOCATION: &str = "AAMemoryLocation";

pub fn explain(context: &Context<'_>, position: Position) -> Vec<Explanation> {
    let function = context.function;
    let (state, written) = match position {
        Position::Function => (*context.get::<Memory>(), function.attributes().memory()),
        Position::Instruction(id) => {
            let Some(site) = function.call_site(&function.body[id]) else { return Vec::new() };
            let effects = context.effects_of(&site);
            (
                Memory { effects, writes_at: Some(id), strays_at: Some(id), ..Memory::default() },
                site.memory(),
            )
        }
        Position::Block(_) | Position::Value { .. } => return Vec::new(),
    };
    let effects = state.effects;
    let holds = |name, text: &str, is_written| match is_written {
        true => Explanation::new(name, Status::Written, text),
        false => proven::<Memory>(context, name, text),
    };
    let is_access_written = written.access() == effects.access();
    let behavior = match effects.access() {
        access if access.is_empty() => {
            let text = "touches no memory that its caller can see: `memory(none)`";
            return vec![holds(BEHAVIOR, text, is_access_written)];
        }
        ModRef::READ => Some(holds(BEHAVIOR, "only reads memory", is_access_written)),
        ModRef::WRITE => Some(holds(BEHAVIOR, "only writes memory", is_access_written)),
        _ => blocked(context, BEHAVIOR, &state, Cause::WritesMemory, |state| state.writes_at),
    };
    let location = if effects.at(MemoryLocation::Other).is_all() {
        blocked(context, LOCATION, &state, Cause::GoesBeyondArguments, |state| state.strays_at)
    } else {
        Some(holds(LOCATION, &format!("`{effects}`"), written == effects))
    };
    behavior.into_iter().chain(location).collect()
}

fn blocked(
    context: &Context<'_>,
    attribute: &'static str,
    state: &Memory,
    cause: Cause,
    culprit: fn(&Memory) -> Option<InstId>,
) -> Option<Explanation> {
    let blame = |context: &Context<'_>, state: &Memory| {
        let id = culprit(state)?;
        let opcode = context.function.body[id].opcode;
        let is_call = opcode.is_call() || opcode == Opcode::Broken;
        Some(if is_call { Blocker::call(id) } else { Blocker::At(id, cause) })
    };
    let trace = Trace { attribute, adjective: "" };
    Some(trace.follow(context, blame(context, state)?, |callee| blame(callee, callee.get())))
}
