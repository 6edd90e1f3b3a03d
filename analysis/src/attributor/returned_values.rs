//! `AAReturnedValues`: the function always returns one of its arguments.

use super::context::Context;
use super::deduction::{Deduction, Slot};
use super::exploration::Exploration;
use super::solver::AbstractAttribute;
use crate::flow::Edge;
use crate::ir::{ArgumentId, Attr, Instruction, Opcode, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReturnedValues {
    /// No `ret` has been found to be reachable.
    Nothing,
    Argument(ArgumentId),
    Various,
}

impl AbstractAttribute for ReturnedValues {
    fn optimistic(_: &Context<'_>) -> Self {
        ReturnedValues::Nothing
    }

    fn update(context: &Context<'_>) -> Self {
        let (function, exploration) = (context.function, context.get::<Exploration>());
        let returns = context.live_instructions().filter(|(_, ret)| ret.opcode == Opcode::Ret);
        let mut pending: Vec<Value> = returns.map(|(_, ret)| ret.operand(0)).collect();
        let mut seen = rustc_hash::FxHashSet::default();
        let mut state = ReturnedValues::Nothing;
        while let Some(value) = pending.pop() {
            match (value, function.body.definition(value)) {
                _ if !seen.insert(value) => {}
                (Value::Argument(id), _) if state == ReturnedValues::Nothing => {
                    state = ReturnedValues::Argument(id)
                }
                (_, Some(phi)) if phi.opcode == Opcode::Phi => {
                    let live = phi.incoming().filter(|&(_, from)| {
                        exploration.is_edge_live(Edge { from, to: phi.block })
                    });
                    pending.extend(live.map(|(value, _)| value));
                }
                (_, Some(call)) => match returned_by(context, call) {
                    ReturnedValues::Nothing => {}
                    ReturnedValues::Argument(id) => {
                        pending.push(call.operand(id.as_u32() as usize + 1))
                    }
                    ReturnedValues::Various => return ReturnedValues::Various,
                },
                _ => return ReturnedValues::Various,
            }
        }
        match state {
            ReturnedValues::Argument(id) if !is_passed_on(context, id) => ReturnedValues::Various,
            _ => state,
        }
    }

    fn differs_for_callers(&self, other: &Self) -> bool {
        self != other
    }

    fn manifest(&self, context: &Context<'_>, deductions: &mut Vec<Deduction>) {
        let ReturnedValues::Argument(id) = *self else { return };
        let index = id.as_u32() as usize;
        let mut others =
            (0..context.function.header.parameters.len()).filter(|other| *other != index);
        if !others.any(|other| context.function.parameter_attributes(other).has(Attr::Returned)) {
            deductions.push(Deduction::flag(Slot::Argument(index), Attr::Returned));
        }
    }
}

/// Whether the argument is the very value that the caller passed, and may be marked `returned`.
fn is_passed_on(context: &Context<'_>, id: ArgumentId) -> bool {
    let attributes = context.function.parameter_attributes(id.as_u32() as usize);
    context.function.body.arguments[id].ty == context.function.header.result
        && !attributes.passes_by_value()
        && !attributes.has(Attr::Sret)
}

fn returned_by<'a>(context: &Context<'a>, call: &'a Instruction) -> ReturnedValues {
    let Some(site) = context.function.call_site(call) else { return ReturnedValues::Various };
    match (0..call.arguments().len())
        .find(|index| site.argument_attributes(*index).has(Attr::Returned))
    {
        Some(index) => ReturnedValues::Argument(ArgumentId::from_u32(index as u32)),
        None => context
            .callee::<ReturnedValues>(&site)
            .map_or(ReturnedValues::Various, |callee| *callee),
    }
}
