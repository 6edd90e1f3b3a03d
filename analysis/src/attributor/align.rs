//! `AAAlign`: a power of two that divides a pointer's address.

use super::context::Context;
use super::value_property::{Query, VACUOUS, ValueProperty};
use crate::flow::Point;
use crate::ir::{Attr, ConstantKind, Detail, Instruction, Opcode, Value};

pub struct Align;

/// The alignment that is left of `align` after adding `offset`.
fn at_offset(align: u64, offset: i64) -> u64 {
    if offset == 0 { align } else { align.min(1 << offset.trailing_zeros()) }
}

impl ValueProperty for Align {
    const ATTRIBUTE: Attr = Attr::Align;

    fn of_definition(query: &mut Query<'_, '_, Self>, value: Value, point: Point) -> u64 {
        let function = query.context.function;
        if let Some((name, offset)) = function.global_and_offset(value) {
            let stated = function.module.variable(name).and_then(|variable| variable.global.align);
            return stated.map_or(0, |align| at_offset(align.value, offset));
        }
        let Some(id) = value.as_instruction() else {
            let is_null = function
                .body
                .constant(value)
                .is_some_and(|constant| constant.kind == ConstantKind::Null);
            return if is_null { VACUOUS } else { 0 };
        };
        let instruction = &function.body[id];
        match (instruction.opcode, &instruction.detail) {
            (_, Detail::Alloca { align, .. }) => align.unwrap_or(0),
            (Opcode::GetElementPtr, _) => function
                .gep_offset(id)
                .map_or(0, |offset| at_offset(query.of(instruction.operand(0), point), offset)),
            (Opcode::Select, _) => query.of_choices(instruction, point),
            (Opcode::Load, _) => {
                function.module.attached_integer(instruction, "align").unwrap_or(0)
            }
            _ => 0,
        }
    }

    fn needed_by_access(_: &Context<'_>, access: &Instruction, offset: i64) -> u64 {
        access
            .access()
            .and_then(|access| access.align())
            .map_or(0, |align| at_offset(align, offset))
    }
}
