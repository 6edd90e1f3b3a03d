//! `AANonNull`: a pointer is not null, unless it is poison. The exploration does most of the work.

use super::context::Context;
use super::exploration::Exploration;
use super::value_property::{Query, ValueProperty};
use crate::flow::Point;
use crate::ir::{Attr, Flags, Instruction, Opcode, Value};

pub struct NonNull;

impl ValueProperty for NonNull {
    const ATTRIBUTE: Attr = Attr::NonNull;

    fn of_definition(query: &mut Query<'_, '_, Self>, value: Value, point: Point) -> u64 {
        let function = query.context.function;
        if query.context.get::<Exploration>().is_null(function, value, point) == Some(false) {
            return 1;
        }
        match function.body.definition(value) {
            Some(gep)
                if gep.flags.contains(Flags::INBOUNDS) && function.is_null_invalid(gep.ty) =>
            {
                query.of(gep.operand(0), point)
            }
            Some(select) if select.opcode == Opcode::Select => query.of_choices(select, point),
            _ => 0,
        }
    }

    fn needed_by_access(context: &Context<'_>, access: &Instruction, _: i64) -> u64 {
        let function = context.function;
        let has_bytes = |ty| function.module.layout().store_size(ty).is_some_and(|size| size > 0);
        access
            .address()
            .is_some_and(|(address, ty)| function.is_null_invalid(address.ty) && has_bytes(ty))
            .into()
    }
}
