//! `AADereferenceable`: how many bytes can be read at a pointer without a fault.
//!
//! Memory can be freed, so what is known of an argument or a call's result is used only in a
//! function that frees nothing and lets no other thread do so.

use super::context::Context;
use super::deduction::Slot;
use super::function_property::Holds;
use super::no_free::NoFree;
use super::no_sync::NoSync;
use super::no_undef::NoUndef;
use super::solver::Kind;
use super::value_property::{Bounds, CALLS_DO_NOT_UNWIND, CALLS_RETURN, Query, ValueProperty};
use crate::flow::Point;
use crate::ir::{Attr, BlockId, Detail, Function, Instruction, Linkage, Opcode, Value};

pub struct Dereferenceable;

fn after_offset(bytes: u64, offset: i64) -> u64 {
    u64::try_from(offset).map_or(0, |offset| bytes.saturating_sub(offset))
}

impl ValueProperty for Dereferenceable {
    const ATTRIBUTE: Attr = Attr::Dereferenceable;
    const IS_INDUCTIVE: bool = false;
    const OUTLIVES_CALL: bool = false;
    const FORBIDS_POISON: bool = true;
    const READS: &'static [Kind] = &[
        CALLS_RETURN,
        CALLS_DO_NOT_UNWIND,
        Kind::of::<Holds<NoFree>>(),
        Kind::of::<Holds<NoSync>>(),
        Kind::of::<Bounds<NoUndef>>(),
    ];

    fn of_definition(query: &mut Query<'_, '_, Self>, value: Value, point: Point) -> u64 {
        let function = query.context.function;
        let module = function.module;
        let size = |ty| match module.layout().store_size(ty) {
            Some(size) if module.has_exact_layout() => size,
            _ => 0,
        };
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
        if offset != 0 || !module.has_exact_layout() || !keeps_old_memory(context) {
            return 0;
        }
        access.address().and_then(|(_, ty)| module.layout().store_size(ty)).unwrap_or(0)
    }

    fn lasts(context: &Context<'_>, value: Value) -> bool {
        match value {
            Value::Argument(_) => keeps_old_memory(context),
            // A `nofree` function may still free what was allocated while it ran.
            _ => context.get::<Holds<NoFree>>().blocker.is_none() && context.has::<NoSync>(),
        }
    }

    /// Where null is no address, the attribute also says that the pointer is not null.
    fn means_the_same_in(context: &Context<'_>, callee: &Function) -> bool {
        let function = context.function;
        !function.attributes().has(Attr::NullPointerIsValid)
            || function.module.attributes(&callee.attributes).has(Attr::NullPointerIsValid)
    }

    /// The attribute implies `noundef`.
    fn may_be_written(context: &Context<'_>, slot: Slot) -> bool {
        let Slot::Argument(index) = slot else { return true };
        let (strength, _) = context.get::<Bounds<NoUndef>>().arguments[index];
        strength > 0
    }
}

/// Whether all memory that exists when the function is called stays until it returns.
fn keeps_old_memory(context: &Context<'_>) -> bool {
    context.has::<NoFree>() && context.has::<NoSync>()
}
