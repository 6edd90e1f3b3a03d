//! Which values cannot have an `undef` bit, so that all their uses see the same value.

use crate::flow::SsaFunction;
use crate::ir::{Attr, ConstantKind, Opcode, Value};
use crate::semantics::Operator;

/// How many definitions one question may visit.
const MOST_STEPS: usize = 16;

/// The value may still be poison.
pub fn is_never_undef(function: SsaFunction<'_>, value: Value) -> bool {
    let mut pending = vec![value];
    for _ in 0..MOST_STEPS {
        let Some(value) = pending.pop() else { return true };
        if is_defined_by_itself(function, value) {
            continue;
        }
        // No operation makes `undef` of operands that have none.
        let Some(definition) = function.body.definition(value) else { return false };
        let Some(operator) = Operator::of(function.body, definition) else { return false };
        pending.extend(operator.operands(definition).iter().map(|operand| operand.value));
    }
    false
}

fn is_defined_by_itself(function: SsaFunction<'_>, value: Value) -> bool {
    match value {
        Value::Argument(id) => {
            function.parameter_attributes(id.as_u32() as usize).has(Attr::NoUndef)
        }
        Value::Constant(id) => function.body.constants[id]
            .descendants()
            .all(|part| !matches!(part.kind, ConstantKind::Undef | ConstantKind::Unknown)),
        Value::Instruction(id) => {
            let instruction = &function.body[id];
            let site = function.call_site(instruction);
            matches!(instruction.opcode, Opcode::Freeze | Opcode::Alloca)
                || instruction.attachment("noundef").is_some()
                || site.is_some_and(|site| site.result_attributes().has(Attr::NoUndef))
        }
        Value::Block(_) | Value::Metadata(_) | Value::Unknown => false,
    }
}
