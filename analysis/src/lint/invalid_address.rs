//! `undefined-behavior` of addresses that are constants: no object, read-only memory, or code.

use super::inspection::Inspection;
use crate::diagnostic::{Code, Finding};
use crate::domains::{Object, constant_address};
use crate::ir::{Constant, ConstantKind, ModRef, Opcode, Operand, Type};
use crate::semantics::PointerAccess;

pub fn check(here: &Inspection<'_, '_>) -> Option<Finding> {
    let (operand, fault) = match here.instruction.opcode {
        Opcode::IndirectBr => jump(here)?,
        _ => call(here).or_else(|| {
            here.accesses
                .iter()
                .find_map(|(access, _)| Some((access.pointer, of_access(here, access)?)))
        })?,
    };
    Some(Finding::new(
        Code::UndefinedBehavior,
        operand.span,
        format!("{fault}, which is undefined behaviour"),
    ))
}

/// The operand as it is written. An uninitialised variable is `undef` too, and has its own warning.
fn literal<'a>(here: &Inspection<'_, 'a>, operand: usize) -> Option<&'a Constant> {
    here.subject.body.constant(here.subject.body[here.id].operand(operand))
}

fn jump<'a>(here: &Inspection<'_, 'a>) -> Option<(&'a Operand, String)> {
    let target = here.instruction.operands.first()?;
    if here.instruction.labels.is_empty() {
        return Some((target, "this `indirectbr` has nowhere to go".to_owned()));
    }
    let is_no_label = matches!(
        literal(here, 0)?.kind,
        ConstantKind::Global(_) | ConstantKind::Null | ConstantKind::Undef | ConstantKind::Poison
    );
    is_no_label.then(|| (target, "this jumps to what is no `blockaddress`".to_owned()))
}

fn call<'a>(here: &Inspection<'_, 'a>) -> Option<(&'a Operand, String)> {
    here.site?;
    let callee = literal(here, 0)?;
    let is_no_function = matches!(
        callee.kind,
        ConstantKind::BlockAddress { .. } | ConstantKind::Undef | ConstantKind::Poison
    );
    is_no_function.then(|| (&here.instruction.operands[0], format!("this calls `{callee}`")))
}

fn of_access(here: &Inspection<'_, '_>, access: &PointerAccess<'_>) -> Option<String> {
    let (function, module, opcode) = (here.function, here.function.module, here.instruction.opcode);
    let (base, _) = function.base_and_offset(access.pointer.value);
    let constant = function.body.constant(base)?;
    if function.effects(here.instruction).is_volatile() {
        return None;
    }
    let writes = opcode != Opcode::Load && access.access.contains(ModRef::WRITE);
    let fault = match (function.object(base), &constant.kind) {
        // `store i1 true, ptr poison` is how a pass marks a place as unreachable.
        (Object::Undefined, _) if here.instruction.operands[0].ty == Type::I1 => return None,
        (Object::Undefined, _) => format!("goes through `{}`", literal(here, access.operand)?),
        // A `load` or `store` through null, and a `store` to a constant, are reported with their ranges.
        (Object::Null, _) if here.site.is_some() && function.is_null_invalid(constant.ty) => {
            "goes through a null pointer".to_owned()
        }
        (Object::Global(name), _) if writes && module.function(name).is_some() => {
            format!("writes to the code of `@{name}`")
        }
        (Object::Global(name), _)
            if writes && opcode != Opcode::Store && module.variable(name)?.is_constant =>
        {
            format!("writes to the constant `@{name}`")
        }
        (_, ConstantKind::BlockAddress { .. }) => "goes through a `blockaddress`".to_owned(),
        _ => match constant_address(module, constant)? {
            (None, address @ (-1 | 1))
                if function.is_null_invalid(constant.ty) && base == access.pointer.value =>
            {
                format!("goes through the address {address}")
            }
            _ => return None,
        },
    };
    here.is_authored().then(|| format!("this {} {fault}", here.what()))
}
