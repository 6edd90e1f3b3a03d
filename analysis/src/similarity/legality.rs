//! What may not move into another function, and what the new function takes from its hosts.
//!
//! Intrinsics are refused unless they are known not to care which function they are in.

use std::fmt;

use crate::ir::{
    Attr, AttributeKind, Body, CallSite, Constant, ConstantKind, Flags, Function, Instruction,
    Linkage, MemoryEffects, Module, Opcode, Operand, Type, TypeKind, Value,
};

/// Why some code cannot be outlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    NoCode,
    /// Completes "the function …".
    Host(&'static str),
    Opcode(Opcode),
    /// Completes "it holds a call that …".
    Call(&'static str),
    Intrinsic(&'static str),
    /// Completes "it uses …".
    Operand(&'static str),
    BlockAddress,
    UseListOrder,
    SplitsPhis,
    SecondEntry,
    PhiEntries,
    Unreachable,
    ScalableOutputs,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Obstacle::Host(reason) => return write!(f, "the function {reason}"),
            Obstacle::Opcode(opcode) => return write!(f, "`{opcode}` must stay in its function"),
            Obstacle::Call(reason) => return write!(f, "it holds a call that {reason}"),
            Obstacle::Intrinsic(name) => return write!(f, "`{name}` must stay in its function"),
            Obstacle::Operand(what) => return write!(f, "it uses {what}"),
            Obstacle::NoCode => "no instruction is selected",
            Obstacle::BlockAddress => {
                "a block of this function has its address taken, so no terminator can move"
            }
            Obstacle::UseListOrder => "the module's `uselistorder` lines would no longer hold",
            Obstacle::SplitsPhis => "it holds only some of a block's phis",
            Obstacle::SecondEntry => "a branch from outside leads into the middle of it",
            Obstacle::PhiEntries => {
                "it starts with phis, and those need exactly one edge from outside"
            }
            Obstacle::Unreachable => {
                "it has unreachable code that would not be valid once it could be reached"
            }
            Obstacle::ScalableOutputs => "a scalable vector cannot be returned with other values",
        })
    }
}

/// Intrinsics that touch memory, and mean the same in any function. By the start of their names.
const MOVABLE_INTRINSICS: &[&str] = &[
    "assume",
    "debugtrap",
    "experimental.constrained.",
    "masked.",
    "memcpy",
    "memmove",
    "memset",
    "prefetch",
    "trap",
    "ubsantrap",
    "va_copy",
    "va_end",
];

/// Intrinsics that touch no memory, and whose result does not depend on where they stand.
const PURE_INTRINSICS: &[&str] =
    &["aarch64.neon.", "arm.neon.", "expect", "matrix.", "vector.", "x86.avx", "x86.sse"];

/// These are speculatable, but answer from the code around them or belong to a kernel's frame.
const CONTEXT_INTRINSICS: &[&str] = &[
    "amdgcn.",
    "coro.",
    "dbg.",
    "is.constant",
    "nvvm.",
    "objectsize",
    "public.type.",
    "r600.",
    "type.",
];

/// The string attributes that say how to compile a function's code. By the start of their keys.
const INHERITED_KEYS: &[&str] = &[
    "branch-protection-",
    "branch-target-enforcement",
    "denormal-fp-math",
    "disable-tail-calls",
    "frame-pointer",
    "guarded-control-stack",
    "min-legal-vector-width",
    "no-builtin",
    "no-jump-tables",
    "no-trapping-math",
    "prefer-vector-width",
    "probe-stack",
    "ptrauth-",
    "sign-return-address",
    "split-stack",
    "stack-probe-size",
    "target-",
    "tune-cpu",
    "use-soft-float",
];

fn starts_with_any(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

/// Whether all hosts of a group must agree on a function attribute, and the new function gets it.
pub fn is_inherited(attribute: &AttributeKind) -> bool {
    use Attr::*;
    match attribute {
        AttributeKind::Text { key, .. } => starts_with_any(key.as_str(), INHERITED_KEYS),
        AttributeKind::Keyword(keyword, _) => matches!(
            keyword,
            NullPointerIsValid
                | DenormalFpEnv
                | StrictFp
                | VScaleRange
                | NoImplicitFloat
                | NoRedZone
                | NoProfile
                | FnRetThunkExtern
                | ShadowCallStack
                | SpeculativeLoadHardening
                | DisableSanitizerInstrumentation
                | NoSanitizeBounds
                | NoSanitizeCoverage
                | SanitizeAddress
                | SanitizeHwAddress
                | SanitizeMemory
                | SanitizeMemTag
                | SanitizeNumericalStability
                | SanitizeThread
                | SanitizeType
        ),
        AttributeKind::Group(_) => false,
    }
}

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
        (attributes.has(Attr::NoOutline) || has_key("nooutline"), "is marked `nooutline`"),
        (
            attributes.has(Attr::Flatten),
            "is marked `flatten`, so the new call would be inlined again",
        ),
        (attributes.has(Attr::Naked), "is `naked`"),
        (
            attributes.has(Attr::PresplitCoroutine) || has_key("coroutine.presplit"),
            "is a coroutine that has not been split",
        ),
        (has_key("aarch64_"), "has SME state that a call would change"),
        (is_interrupt, "is an interrupt handler"),
        (function.gc.is_some(), "has a garbage collector, which must see every frame"),
        (has_funclets, "has funclets, in which a call needs a bundle"),
        (
            function.global.linkage == Linkage::AvailableExternally,
            "is `available_externally`, so no code is emitted for it",
        ),
    ];
    reasons
        .into_iter()
        .find(|(holds, _)| *holds)
        .map_or(Ok(()), |(_, why)| Err(Obstacle::Host(why)))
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
        check_call(body, &site)?;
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
        || body
            .callee(instruction)
            .is_some_and(|name| name.as_str().starts_with("llvm.experimental.deoptimize"))
}

fn is_guaranteed_tail_call(instruction: &Instruction) -> bool {
    instruction.flags.contains(Flags::TAIL)
        && instruction.call().is_some_and(|call| call.convention.guarantees_tail_calls())
}

fn check_call(body: &Body, site: &CallSite<'_>) -> Result<(), Obstacle> {
    let attributes = site.attributes();
    let callee = body.constant(site.instruction.operand(0));
    let passes_frame = (0..site.call.argument_attributes.len()).any(|index| {
        let attributes = site.argument_attributes(index);
        attributes.has(Attr::InAlloca) || attributes.has(Attr::Preallocated)
    });
    let is_assembly = callee.is_some_and(|it| matches!(it.kind, ConstantKind::InlineAsm(_)));
    let reasons = [
        (is_assembly, "is inline assembly"),
        (site.instruction.flags.contains(Flags::MUSTTAIL), "is `musttail`"),
        (is_guaranteed_tail_call(site.instruction), "its convention guarantees to be a tail call"),
        (attributes.has(Attr::ReturnsTwice), "may return twice"),
        (attributes.has(Attr::Convergent), "is `convergent`"),
        (attributes.has(Attr::NoMerge), "is `nomerge`"),
        (!site.call.bundles.is_empty(), "has an operand bundle"),
        (passes_frame, "passes arguments in the caller's frame"),
    ];
    if let Some((_, why)) = reasons.into_iter().find(|(holds, _)| *holds) {
        return Err(Obstacle::Call(why));
    }
    let written = callee.and_then(Constant::as_global).map_or("", |name| name.as_str());
    if !written.starts_with("llvm.") {
        return Ok(());
    }
    let name = site.intrinsic_name();
    let is_pure = attributes.memory() == MemoryEffects::NONE
        && (attributes.has(Attr::Speculatable) || starts_with_any(name, PURE_INTRINSICS))
        && !starts_with_any(name, CONTEXT_INTRINSICS);
    match !name.is_empty() && (is_pure || starts_with_any(name, MOVABLE_INTRINSICS)) {
        true => Ok(()),
        false => Err(Obstacle::Intrinsic(written)),
    }
}

fn check_type(module: &Module, ty: Type) -> Result<(), Obstacle> {
    match ty.kind() {
        TypeKind::Token => Err(Obstacle::Operand("a token")),
        TypeKind::Label | TypeKind::X86Amx | TypeKind::Target { .. } | TypeKind::Opaque(_) => {
            Err(Obstacle::Operand("a type that cannot be passed to a function"))
        }
        _ if ty.depth() > 0 && module.layout().align(ty).is_some_and(|align| align > 1 << 32) => {
            Err(Obstacle::Operand("a type too large to be passed to a function"))
        }
        _ if !ty.is_known() => Err(Obstacle::Operand("a type that is not known")),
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
        Value::Metadata(_) => return Err(Obstacle::Operand("a metadata node as a value")),
        Value::Block(_) | Value::Unknown => return Err(Obstacle::Operand("a label as a value")),
    };
    if is_swift_error { Err(Obstacle::Operand("a `swifterror` value")) } else { Ok(()) }
}

fn check_constant(module: &Module, constant: &Constant) -> Result<(), Obstacle> {
    let may_be_discarded =
        |name| module.global(name).is_some_and(|it| it.linkage.is_local() && it.comdat.is_some());
    match constant.kind {
        ConstantKind::BlockAddress { .. } => Err(Obstacle::Operand("the address of a block")),
        ConstantKind::Unknown => Err(Obstacle::Operand("a constant that is not understood")),
        ConstantKind::Global(name) if may_be_discarded(name) => {
            Err(Obstacle::Operand("a local symbol that the linker may discard with its comdat"))
        }
        _ => Ok(()),
    }
}
