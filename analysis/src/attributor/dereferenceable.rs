//! `AADereferenceable`: how many bytes can be read at a pointer without a fault.
//!
//! Memory can be freed, so what is known of an argument or a call's result is used only in a
//! function that frees nothing and lets no other thread do so.

use super::no_free::NoFree;
use super::value_property::{Query, ValueProperty};
use super::{Context, NoSync};
use crate::flow::Point;
use crate::ir::{Attr, BlockId, Detail, Instruction, Linkage, Opcode, Value};

pub struct Dereferenceable;

fn after_offset(bytes: u64, offset: i64) -> u64 {
    u64::try_from(offset).map_or(0, |offset| bytes.saturating_sub(offset))
}

impl ValueProperty for Dereferenceable {
    const NAME: &'static str = "AADereferenceable";
    const ATTRIBUTE: Attr = Attr::Dereferenceable;
    const ADJECTIVE: &'static str = "safe to read";
    const IS_INDUCTIVE: bool = false;
    const OUTLIVES_CALL: bool = false;
    const FORBIDS_POISON: bool = true;

    fn of_definition(query: &mut Query<'_, '_, Self>, value: Value, point: Point) -> u64 {
        let function = query.context.function;
        let module = function.module;
        let size =
            |ty| module.layout().store_size(ty).filter(|_| module.has_exact_layout()).unwrap_or(0);
        if let Some((name, offset)) = function.global_and_offset(value) {
            let variable = module
                .variable(name)
                .filter(|variable| variable.global.linkage != Linkage::ExternWeak);
            return variable
                .map_or(0, |variable| after_offset(size(variable.global.value_type), offset));
        }
        let Some(id) = value.as_instruction() else { return 0 };
        let instruction = &function.body[id];
        match (instruction.opcode, &instruction.detail) {
            (_, Detail::Alloca { allocated, .. })
                if instruction.block == BlockId::ENTRY && instruction.operands.is_empty() =>
            {
                size(*allocated)
            }
            (Opcode::GetElementPtr, _) => {
                match (function.gep_offset(id), query.of(instruction.operand(0), point)) {
                    (Some(offset), bytes) if bytes < u64::MAX / 2 => after_offset(bytes, offset),
                    _ => 0,
                }
            }
            (Opcode::Select, _) => query.of_choices(instruction, point),
            _ => 0,
        }
    }

    fn needed_by_access(context: &Context<'_>, access: &Instruction, offset: i64) -> u64 {
        let module = context.function.module;
        let size = access.address().and_then(|(_, ty)| module.layout().store_size(ty));
        size.filter(|_| offset == 0 && module.has_exact_layout() && Self::lasts(context))
            .unwrap_or(0)
    }

    fn lasts(context: &Context<'_>) -> bool {
        context.has::<NoFree>() && context.has::<NoSync>()
    }
}
