//! What is done with a pointer that is an argument or an `alloca`.

use super::blocker::{Trace, proven};
use crate::attributor::{Blocker, Context, NoCapture, PointerUses, access_attribute};
use crate::ide::wording::{Explanation, Position, Status};
use crate::ir::{ArgumentId, AttributeSet, Captures, Opcode, Value};

const CAPTURE: &str = "AANoCapture";
const BEHAVIOR: &str = "AAMemoryBehavior";

pub fn explain(context: &Context<'_>, position: Position) -> Vec<Explanation> {
    let function = context.function;
    let Position::Value { value, .. } = position else { return Vec::new() };
    let value = function.resolve(value);
    let attributes = match value {
        Value::Argument(id) if function.body.arguments[id].ty.is_pointer() => {
            function.parameter_attributes(id.as_u32() as usize)
        }
        Value::Instruction(id)
            if function.body[id].opcode == Opcode::Alloca && function.contains(id) =>
        {
            AttributeSet::default()
        }
        _ => return Vec::new(),
    };
    let pointer = Pointer {
        context,
        value,
        uses: context.uses_of(value),
        written: PointerUses::written(&attributes),
    };
    [Some(pointer.capture()), pointer.behavior()].into_iter().flatten().collect()
}

struct Pointer<'c, 'a> {
    context: &'c Context<'a>,
    value: Value,
    uses: PointerUses,
    /// What its attributes promise.
    written: PointerUses,
}

impl Pointer<'_, '_> {
    fn capture(&self) -> Explanation {
        if self.written.captures == Captures::NONE {
            return Explanation::new(CAPTURE, Status::Written, "`captures(none)`");
        }
        if let Some(row) = self.blocked(CAPTURE, |uses| uses.captured_at) {
            return row;
        }
        let reason = match self.uses.captures {
            Captures::NONE => "no copy of the pointer is kept",
            _ => "it is kept only by being returned",
        };
        proven::<NoCapture>(self.context, CAPTURE, reason)
    }

    fn behavior(&self) -> Option<Explanation> {
        let Value::Argument(_) = self.value else { return None };
        let Some(word) = access_attribute(self.uses.access & self.written.access) else {
            return self.blocked(BEHAVIOR, |uses| uses.written_at);
        };
        if self.uses.access.contains(self.written.access) {
            return Some(Explanation::new(BEHAVIOR, Status::Written, format!("`{word}`")));
        }
        Some(proven::<NoCapture>(self.context, BEHAVIOR, format!("`{word}`, by all its uses")))
    }

    /// Follows the pointer from call to call, to the instruction that is to blame.
    fn blocked(
        &self,
        attribute: &'static str,
        culprit: fn(&PointerUses) -> Option<Blocker>,
    ) -> Option<Explanation> {
        let first = culprit(&self.uses)?;
        let mut passed_as = argument_position(self.context, self.value, first);
        let next = |callee: &Context<'_>| {
            let index = passed_as?;
            let blocker = culprit(callee.get::<NoCapture>().arguments.get(index)?.as_ref()?)?;
            passed_as =
                argument_position(callee, ArgumentId::from_u32(index as u32).into(), blocker);
            Some(blocker)
        };
        let mut row = Trace { attribute, adjective: "" }.follow(self.context, first, next);
        row.steps.first_mut()?.text.insert_str(0, "the function ");
        Some(row)
    }
}

/// Which argument of the blamed call is based on `pointer`.
fn argument_position(context: &Context<'_>, pointer: Value, blocker: Blocker) -> Option<usize> {
    let Blocker::At(call, _) = blocker else { return None };
    let function = context.function;
    let origin = function.objects(pointer);
    function.body[call].arguments().iter().position(|argument| {
        function.objects(argument.value).iter().any(|object| origin.contains(object))
    })
}
