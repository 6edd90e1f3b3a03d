//! `AANoUndef`: no bit of a value is `undef` or poison.

use super::Context;
use super::value_property::{Query, ValueProperty};
use crate::flow::Point;
use crate::ir::{Attr, AttributeSet, ConstantKind, Flags, Instruction, Opcode, Type, Value};

pub struct NoUndef;

impl ValueProperty for NoUndef {
    const NAME: &'static str = "AANoUndef";
    const ATTRIBUTE: Attr = Attr::NoUndef;
    const ADJECTIVE: &'static str = "fully defined";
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
            _ if instruction.flags.intersects(Flags::POISON_GENERATING) => 0,
            // A division that goes wrong is undefined behaviour, not poison.
            Add | Sub | Mul | And | Or | Xor | UDiv | SDiv | URem | SRem | Trunc | ZExt | SExt
            | PtrToInt | IntToPtr | ICmp | Select | GetElementPtr => {
                instruction.operands.iter().all(|operand| query.of(operand.value, point) > 0).into()
            }
            _ => 0,
        }
    }

    fn needed_by_access(_: &Context<'_>, _: &Instruction, _: i64) -> u64 {
        1
    }

    /// A value that breaks one of these attributes turns into poison.
    fn survives(_: &Context<'_>, attributes: &AttributeSet<'_>) -> bool {
        ![Attr::NonNull, Attr::Align, Attr::Range, Attr::NoFpClass]
            .into_iter()
            .any(|word| attributes.has(word))
    }
}
