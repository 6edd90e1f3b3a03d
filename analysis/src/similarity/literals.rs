//! Which constants have to stay where they are written, and so can never become a parameter.

use crate::ir::{
    Attr, Attribute, AttributeKind, AttributeSet, Body, CallSite, Constant, Detail, Instruction,
    Linkage, MemoryLocation, ModRef, Module, Opcode, TypeKind,
};
use crate::semantics::IntrinsicId;
use crate::target::Target;

/// `index` is that of an operand which is a constant.
pub(super) fn must_stay(
    target: Target,
    module: &Module,
    body: &Body,
    instruction: &Instruction,
    index: usize,
) -> bool {
    let operand = &instruction.operands[index];
    let is_relocation = body.constant(operand.value).is_some_and(|it| is_relocation(module, it));
    if is_relocation || !target.can_pass(operand.ty) {
        return true;
    }
    if let Some(site) = module.call_site(body, instruction) {
        return match index.checked_sub(1) {
            None => callee_must_stay(target, &site),
            Some(argument) => argument_must_stay(target, body, &site, argument),
        };
    }
    let bits = operand.ty.scalar().integer_bits().unwrap_or(0);
    match instruction.opcode {
        Opcode::Switch => index > 0,
        Opcode::ShuffleVector => index == 2,
        Opcode::Alloca | Opcode::LandingPad => true,
        Opcode::GetElementPtr => first_field_index(instruction).is_some_and(|first| index >= first),
        // With a variable, these may need a routine that the program was not linked with.
        Opcode::UDiv | Opcode::SDiv | Opcode::URem | Opcode::SRem => {
            index == 1 && !(target.has_library() && target.divides(bits))
        }
        Opcode::Shl | Opcode::LShr | Opcode::AShr => index == 1 && bits > target.register_bits,
        Opcode::Mul => bits > target.register_bits,
        _ => false,
    }
}

/// BPF writes the offset of a kernel's field as a global, which the loader patches into each load.
fn is_relocation(module: &Module, constant: &Constant) -> bool {
    let Some(variable) = constant.as_global().and_then(|name| module.variable(name)) else {
        return false;
    };
    let attributes = module.attributes(&variable.attributes);
    attributes.text("btf_ama").or(attributes.text("btf_type_id")).is_some()
}

/// The first operand of a `getelementptr` that picks a field. The types that follow depend on it.
fn first_field_index(gep: &Instruction) -> Option<usize> {
    let Detail::GetElementPtr { mut element } = gep.detail else { return None };
    for index in 2..gep.operands.len() {
        match element.kind() {
            TypeKind::Array { element: inner, .. } | TypeKind::Vector { element: inner, .. } => {
                element = *inner
            }
            _ => return Some(index),
        }
    }
    None
}

fn callee_must_stay(target: Target, site: &CallSite<'_>) -> bool {
    // Inline assembly and an intrinsic have no address. Nor may any callee that is not in sight.
    let Some(callee) = site.callee.filter(|it| !it.global.name.as_str().starts_with("llvm."))
    else {
        return true;
    };
    let attributes = site.attributes();
    let is_only_inlined =
        callee.global.linkage == Linkage::AvailableExternally || attributes.has(Attr::AlwaysInline);
    // The back end turns `fabs` and its kin into instructions, so nothing may link their library.
    let is_arithmetic = callee.body.is_none()
        && callee.result.is_float()
        && attributes.memory().at(MemoryLocation::Other) == ModRef::empty();
    !target.calls_through_pointers()
        || is_only_inlined
        || is_arithmetic
        || leans_on_declaration(site)
}

fn argument_must_stay(target: Target, body: &Body, site: &CallSite<'_>, argument: usize) -> bool {
    let name = body.callee(site.instruction).map_or("", |name| name.as_str());
    let is_assembly = name.is_empty() && !site.instruction.operand(0).is_local();
    if site.argument_attributes(argument).has(Attr::ImmArg) || is_assembly {
        return true;
    }
    if !name.starts_with("llvm.") {
        return name.starts_with("__nvvm_reflect");
    }
    // A target's intrinsic may need a constant without saying so, as NEON's shifts do.
    match IntrinsicId::of(body, site.instruction) {
        Some(IntrinsicId::Pure(_)) => !target.has_library(),
        // An old call has an alignment after the length.
        Some(IntrinsicId::Transfer) => {
            argument > 2 || !target.has_library() || name.contains(".inline.")
        }
        _ => true,
    }
}

/// Whether only the callee's declaration says how to call it, or how an argument or the result is
/// passed. A call through a pointer would lose that.
fn leans_on_declaration(site: &CallSite<'_>) -> bool {
    let Some(callee) = site.callee else { return false };
    let is_missing = |declared: &[Attribute], written: &[Attribute]| {
        let by_value = AttributeSet::from(declared).passes_by_value();
        let mut needed = declared.iter().filter(|it| is_abi(&it.kind, by_value));
        needed.any(|needed| written.iter().all(|it| it.kind != needed.kind))
    };
    let shapes_call = |attribute: &Attribute| match attribute.kind {
        AttributeKind::Text { key, .. } => key.as_str().starts_with("aarch64_"),
        _ => attribute.keyword() == Some(Attr::NoCfCheck),
    };
    let mut arguments = callee.parameters.iter().zip(&site.call.argument_attributes);
    site.attributes().iter().any(shapes_call)
        || is_missing(&callee.result_attributes, &site.call.result_attributes)
        || arguments.any(|(parameter, written)| is_missing(&parameter.attributes, written))
}

pub(super) fn is_abi(attribute: &AttributeKind, by_value: bool) -> bool {
    use Attr::*;
    match attribute {
        AttributeKind::Keyword(Align, _) => by_value,
        AttributeKind::Keyword(keyword, _) => matches!(
            keyword,
            AlignStack
                | ByRef
                | ByVal
                | ElementType
                | ImmArg
                | InReg
                | Nest
                | NoExt
                | SignExt
                | Sret
                | SwiftAsync
                | SwiftSelf
                | ZeroExt
        ),
        AttributeKind::Text { .. } | AttributeKind::Group(_) => true,
    }
}
