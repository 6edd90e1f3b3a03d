//! `AANoUndef`: no bit of a value is `undef` or poison.

use super::context::Context;
use super::deduction::Slot;
use super::value_property::{Query, ValueProperty};
use crate::flow::Point;
use crate::ir::{Attr, AttributeSet, ConstantKind, Instruction, Opcode, Type, Value};
use crate::semantics::{Operator, attributes_can_create_poison, can_create_poison};

pub struct NoUndef;

impl ValueProperty for NoUndef {
    const ATTRIBUTE: Attr = Attr::NoUndef;
    const FORBIDS_POISON: bool = true;

    fn applies_to(ty: Type) -> bool {
        ty.is_integer() || ty.is_pointer() || ty.is_float()
    }

    fn of_definition(query: &mut Query<'_, '_, Self>, value: Value, point: Point) -> u64 {
        use ConstantKind::{Float, Global, Integer, Null};
        use Opcode::*;
        let body = query.context.function.body;
        let Some(instruction) = body.definition(value) else {
            return body
                .constant(value)
                .is_some_and(|constant| {
                    matches!(constant.kind, Integer(_) | Float(_) | Null | Global(_))
                })
                .into();
        };
        match instruction.opcode {
            Freeze | Alloca => 1,
            Load => instruction.attachment("noundef").is_some().into(),
            _ if can_create_poison(body, instruction) => 0,
            _ => {
                let Some(operator) = Operator::of(body, instruction) else { return 0 };
                let mut operands = operator.operands(instruction).iter();
                operands.all(|operand| query.of(operand.value, point) > 0).into()
            }
        }
    }

    fn needed_by_access(_: &Context<'_>, _: &Instruction, _: i64) -> u64 {
        1
    }

    /// MemorySanitizer passes no shadow where it sees `noundef`, and callers in other modules do not
    /// see the new attribute.
    fn may_be_written(context: &Context<'_>, _: Slot) -> bool {
        !context.function.attributes().has(Attr::SanitizeMemory)
    }

    /// A value that breaks one of these attributes turns into poison.
    fn survives(_: &Context<'_>, attributes: &AttributeSet<'_>) -> bool {
        !attributes_can_create_poison(attributes)
    }
}
