//! The attributes of a value: `nonnull`, `noundef`, `align` and `dereferenceable`.

use super::blocker::{Trace, proven};
use crate::attributor::{
    Align, Basis, Blocker, Bounds, Cause, Context, Dereferenceable, NoUndef, NonNull, Slot,
    VACUOUS, ValueProperty, deduction, written,
};
use crate::ide::wording::{Explanation, Position, Status};
use crate::ir::{InstId, Value};

pub fn explain(context: &Context<'_>, position: Position) -> Vec<Explanation> {
    let rows = [
        row::<NonNull>(context, position, "AANonNull", "a real address"),
        row::<NoUndef>(context, position, "AANoUndef", "fully defined"),
        row::<Align>(context, position, "AAAlign", "aligned"),
        row::<Dereferenceable>(context, position, "AADereferenceable", "safe to read"),
    ];
    rows.into_iter().flatten().collect()
}

/// `adjective` follows "may not be".
fn row<P: ValueProperty>(
    context: &Context<'_>,
    position: Position,
    name: &'static str,
    adjective: &'static str,
) -> Option<Explanation> {
    match position {
        Position::Function if P::OUTLIVES_CALL && P::applies_to(context.function.header.result) => {
            of_result::<P>(context, name, adjective)
        }
        Position::Value { value, user } => of_value::<P>(context, name, value, user),
        _ => None,
    }
}

fn spelling<P: ValueProperty>(strength: u64) -> Option<String> {
    deduction::<P>(Slot::Result, strength).map(|found| format!("`{}`", found.spelling()))
}

fn of_result<P: ValueProperty>(
    context: &Context<'_>,
    name: &'static str,
    adjective: &'static str,
) -> Option<Explanation> {
    let found = context.get::<Bounds<P>>().result;
    let stated = written::<P>(&(*context.function.header.result_attributes).into());
    if let Some(spelling) = spelling::<P>(stated)
        && (stated >= found || found == VACUOUS)
    {
        return Some(Explanation::new(name, Status::Written, format!("the result is {spelling}")));
    }
    if let Some(spelling) = spelling::<P>(found) {
        return Some(proven::<Bounds<P>>(
            context,
            name,
            format!("the result is {spelling} at every `ret`"),
        ));
    }
    let blame = |context: &Context<'_>| {
        let (body, ret) = (context.function.body, context.get::<Bounds<P>>().weakest_return?);
        Some(match body[ret].operand(0).as_instruction() {
            Some(source) if body[source].opcode.is_call() => Blocker::call(source),
            _ => Blocker::At(ret, Cause::ReturnsWeakValue),
        })
    };
    Some(Trace { attribute: name, adjective }.follow(context, blame(context)?, blame))
}

/// Only what is proven of a value is shown: most values have few of these properties.
fn of_value<P: ValueProperty>(
    context: &Context<'_>,
    name: &'static str,
    written: Value,
    user: Option<InstId>,
) -> Option<Explanation> {
    let (function, state) = (context.function, context.get::<Bounds<P>>());
    let value = function.resolve(written);
    if P::FORBIDS_POISON && value != written && function.may_be_poisoned(value) {
        return None;
    }
    let strength = state.strength(context, value, context.point_for(written, user)?);
    let at_entry = match value {
        Value::Argument(id) => Some(state.arguments[id.as_u32() as usize]),
        _ => None,
    };
    let Some((strength, basis)) = at_entry.filter(|(at_entry, _)| *at_entry >= strength) else {
        return Some(Explanation::new(name, Status::Known, spelling::<P>(strength)?));
    };
    let spelling = spelling::<P>(strength)?;
    Some(match basis {
        Basis::Written => Explanation::new(name, Status::Written, spelling),
        Basis::CallSites => {
            proven::<Bounds<P>>(context, name, format!("{spelling} at every call site"))
        }
        Basis::Use(id) => {
            let access = &function.body[id];
            let text = format!(
                "{spelling}, or else every call would be undefined at the `{}`",
                access.opcode
            );
            Explanation::new(name, Status::Known, text).at(context, access.opcode_span)
        }
    })
}
