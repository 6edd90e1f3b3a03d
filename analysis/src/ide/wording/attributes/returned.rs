//! The argument that a function always returns.

use super::blocker::proven;
use crate::attributor::{Context, ReturnedValues};
use crate::ide::wording::{Explanation, Position, Status};
use crate::ir::Attr;

const NAME: &str = "AAReturnedValues";

pub fn explain(context: &Context<'_>, position: Position) -> Vec<Explanation> {
    let function = context.function;
    let ReturnedValues::Argument(id) = *context.get() else { return Vec::new() };
    let is_on_argument = matches!(position, Position::Value { value, .. } if value == id.into());
    if position != Position::Function && !is_on_argument {
        return Vec::new();
    }
    let text = format!("always returns `{}`", function.body.spell(id.into()));
    if function.parameter_attributes(id.as_u32() as usize).has(Attr::Returned) {
        return vec![Explanation::new(NAME, Status::Written, text)];
    }
    vec![proven::<ReturnedValues>(context, NAME, text)]
}
