//! What may move into another function.
//!
//! Intrinsics are refused unless they are known not to care which function they are in.

use super::obstacle::{CallObstacle, HostObstacle, Obstacle, OperandObstacle};
use crate::ir::{
    Attr, AttributeKind, Body, CallSite, Constant, ConstantKind, Flags, Function, Instruction,
    Linkage, Module, Opcode, Operand, Type, TypeKind, Value,
};
use crate::semantics::{Effects, IntrinsicId, is_movable_intrinsic};
use crate::target::Target;

pub(super) fn check_host(
    module: &Module,
    function: &Function,
    body: &Body,
) -> Result<(), Obstacle> {
    let attributes = module.attributes(&function.attributes);
    let has_key = |prefix: &str| {
        attributes.iter().any(|attribute| {
            matches!(attribute.kind, AttributeKind::Text { key, .. } if key.as_str().starts_with(prefix))
        })
    };
    let has_funclets = body
        .instructions
        .values()
        .any(|instruction| matches!(instruction.opcode, Opcode::CatchPad | Opcode::CleanupPad));
    let is_interrupt = function.convention.is_interrupt()
        || has_key("interrupt")
        || attributes.text("signal").is_some();
    let reasons = [
        (attributes.has(Attr::NoOutline) || has_key("nooutline"), HostObstacle::NoOutline),
        (attributes.has(Attr::Flatten), HostObstacle::Flatten),
        (attributes.has(Attr::Naked), HostObstacle::Naked),
        (
            attributes.has(Attr::PresplitCoroutine) || has_key("coroutine.presplit"),
            HostObstacle::Coroutine,
        ),
        (has_key("aarch64_"), HostObstacle::SmeState),
        (!Target::of(module, function).can_call_from(function.convention), HostObstacle::Shader),
        (is_interrupt, HostObstacle::Interrupt),
        (function.gc.is_some(), HostObstacle::Gc),
        (has_funclets, HostObstacle::Funclets),
        (
            function.global.linkage == Linkage::AvailableExternally,
            HostObstacle::AvailableExternally,
        ),
    ];
    match reasons.into_iter().find(|(holds, _)| *holds) {
        Some((_, why)) => Err(Obstacle::Host(why)),
        None => Ok(()),
    }
}

pub(super) fn check_instruction(
    module: &Module,
    function: &Function,
    body: &Body,
    instruction: &Instruction,
) -> Result<(), Obstacle> {
    use Opcode::*;
    let opcode = instruction.opcode;
    let is_movable = match opcode {
        Ret | Br | Switch | Unreachable => true,
        Alloca | VaArg | Broken => false,
        _ => !opcode.is_terminator() && !opcode.is_exception_pad(),
    };
    if !is_movable {
        return Err(Obstacle::Opcode(opcode));
    }
    if let Some(site) = module.call_site(body, instruction) {
        check_call(module, body, &site)?;
    }
    check_type(module, instruction.ty)?;
    instruction
        .operands
        .iter()
        .try_for_each(|operand| check_operand(module, function, body, operand))
}

/// Whether the rest of the block is tied to this call, as the `ret` after a `musttail` call is.
pub(super) fn pins_block_end(body: &Body, instruction: &Instruction) -> bool {
    instruction.flags.contains(Flags::MUSTTAIL)
        || is_guaranteed_tail_call(instruction)
        || IntrinsicId::of(body, instruction) == Some(IntrinsicId::Deoptimize)
}

fn is_guaranteed_tail_call(instruction: &Instruction) -> bool {
    instruction.flags.contains(Flags::TAIL)
        && instruction.call().is_some_and(|call| call.convention.guarantees_tail_calls())
}

fn check_call(module: &Module, body: &Body, site: &CallSite<'_>) -> Result<(), Obstacle> {
    let attributes = site.attributes();
    let callee = body.constant(site.instruction.operand(0));
    let passes_frame = (0..site.call.argument_attributes.len()).any(|index| {
        let attributes = site.argument_attributes(index);
        attributes.has(Attr::InAlloca) || attributes.has(Attr::Preallocated)
    });
    let is_assembly = callee.is_some_and(|it| matches!(it.kind, ConstantKind::InlineAsm(_)));
    let reasons = [
        (is_assembly, CallObstacle::InlineAsm),
        (site.instruction.flags.contains(Flags::MUSTTAIL), CallObstacle::MustTail),
        (is_guaranteed_tail_call(site.instruction), CallObstacle::GuaranteedTail),
        (Effects::of_call(module, body, *site).may_return_twice(), CallObstacle::ReturnsTwice),
        (attributes.has(Attr::Convergent), CallObstacle::Convergent),
        (attributes.has(Attr::NoMerge), CallObstacle::NoMerge),
        (!site.call.bundles.is_empty(), CallObstacle::Bundle),
        (passes_frame, CallObstacle::ArgumentsInFrame),
    ];
    if let Some((_, why)) = reasons.into_iter().find(|(holds, _)| *holds) {
        return Err(Obstacle::Call(why));
    }
    let written = callee.and_then(Constant::as_global).map_or("", |name| name.as_str());
    if !written.starts_with("llvm.") {
        return Ok(());
    }
    if is_movable_intrinsic(site) { Ok(()) } else { Err(Obstacle::Intrinsic(written)) }
}

fn check_type(module: &Module, ty: Type) -> Result<(), Obstacle> {
    match ty.kind() {
        TypeKind::Token => Err(Obstacle::Operand(OperandObstacle::Token)),
        TypeKind::Label | TypeKind::X86Amx | TypeKind::Target { .. } | TypeKind::Opaque(_) => {
            Err(Obstacle::Operand(OperandObstacle::UnpassableType))
        }
        _ if ty.depth() > 0 && module.layout().align(ty).is_some_and(|align| align > 1 << 32) => {
            Err(Obstacle::Operand(OperandObstacle::HugeType))
        }
        _ if !ty.is_known() => Err(Obstacle::Operand(OperandObstacle::UnknownType)),
        _ => Ok(()),
    }
}

pub(super) fn check_operand(
    module: &Module,
    function: &Function,
    body: &Body,
    operand: &Operand,
) -> Result<(), Obstacle> {
    check_type(module, operand.ty)?;
    let is_swift_error = match operand.value {
        Value::Instruction(id) => body[id].flags.contains(Flags::SWIFTERROR),
        Value::Argument(id) => function.parameters.get(id.as_u32() as usize).is_some_and(|it| {
            it.attributes.iter().any(|attribute| attribute.keyword() == Some(Attr::SwiftError))
        }),
        Value::Constant(id) => {
            return body.constants[id].descendants().try_for_each(|it| check_constant(module, it));
        }
        Value::Metadata(index) if body.metadata[index as usize].as_str().is_some() => false,
        Value::Metadata(_) => return Err(Obstacle::Operand(OperandObstacle::MetadataNode)),
        Value::Block(_) | Value::Unknown => return Err(Obstacle::Operand(OperandObstacle::Label)),
    };
    if is_swift_error { Err(Obstacle::Operand(OperandObstacle::SwiftError)) } else { Ok(()) }
}

pub(super) fn check_constant(module: &Module, constant: &Constant) -> Result<(), Obstacle> {
    let may_be_discarded =
        |name| module.global(name).is_some_and(|it| it.linkage.is_local() && it.comdat.is_some());
    match constant.kind {
        ConstantKind::BlockAddress { .. } => Err(Obstacle::Operand(OperandObstacle::BlockAddress)),
        ConstantKind::Unknown => Err(Obstacle::Operand(OperandObstacle::UnknownConstant)),
        ConstantKind::Global(name) if may_be_discarded(name) => {
            Err(Obstacle::Operand(OperandObstacle::DiscardableSymbol))
        }
        _ => Ok(()),
    }
}
