//! The types that each opcode works on.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::constants::may_fold;
use super::function::FunctionContext;
use super::indexing::{self, Input};
use super::rule::{Check, ensure, expect_type, fail, fault};
use super::types::{
    TargetUses, difference, holds_floats, is_first_class, is_token_like, target_type_without,
    why_unsized,
};
use super::{atomics, casts};
use crate::diagnostic::{Code, Place};
use crate::ir::{
    ConstantKind, Detail, Flags, Form, Instruction, Opcode, Operand, Type, TypeKind, Value,
};
use crate::source::{Edit, Span};

pub(super) fn check(fx: &FunctionContext, instruction: &Instruction) -> Check {
    use Opcode::*;
    let opcode = instruction.opcode;
    let inputs = || -> SmallVec<[Input; 4]> {
        let input = |operand: &Operand| Input {
            ty: operand.ty,
            constant: fx.constant(operand),
            span: whole(operand),
        };
        instruction.operands.iter().map(input).collect()
    };
    match (opcode, &*instruction.operands, &instruction.detail) {
        (Ret, operands, _) => returned(fx, instruction, operands.first())?,
        (Br, [condition], _) => {
            expect(condition, condition.ty == Type::I1, "a branch condition", "`i1`")?
        }
        (Switch, [condition, cases @ ..], _) => switch(fx, condition, cases)?,
        (IndirectBr, [address], _) => {
            expect(address, address.ty.is_pointer(), "the address", "a pointer")?
        }
        (ICmp | FCmp | FNeg, [first, ..], _) => arithmetic(instruction, first)?,
        (_, [first, ..], _) if opcode.is_binary() => arithmetic(instruction, first)?,
        (_, [source], _) if opcode.is_cast() => {
            let can_respell = instruction.flags.is_empty();
            casts::check(
                fx.cx.exact_layout(),
                opcode,
                source.ty,
                instruction.ty,
                instruction.opcode_span,
                can_respell,
            )?;
        }
        (Select, [condition, first, second], _) => select(condition, first, second)?,
        (Phi | VaArg, ..) => produced(instruction)?,
        (Alloca, _, Detail::Alloca { allocated, .. }) => alloca(fx, instruction, *allocated)?,
        (Load | Store | CmpXchg | AtomicRmw | Fence, ..) => access(fx, instruction)?,
        (_, _, Detail::GetElementPtr { element }) => {
            indexing::address(*element, instruction.type_span, &inputs())?;
            stepped_over(*element, instruction.type_span)?;
        }
        (ExtractElement | InsertElement | ShuffleVector, ..) => indexing::lanes(opcode, &inputs())?,
        (_, _, Detail::Indices(indices)) => {
            indexing::member(opcode, &inputs(), indices, instruction.opcode_span)?
        }
        _ => {}
    }
    let ty = instruction.ty;
    if matches!(opcode, Phi | Select | Call) && instruction.flags.intersects(Flags::FAST) {
        ensure!(
            holds_floats(ty) || !ty.is_known(),
            InvalidInstruction,
            instruction.opcode_span,
            "fast-math flags need a floating-point result, but this `{opcode}` gives `{ty}`"
        );
        if matches!(ty.kind(), TypeKind::Struct { .. }) {
            fx.cx.require_form(Form::FastMathStruct, instruction.opcode_span)?;
        }
    }
    Ok(())
}

/// An operand with its type, where that is written directly before it.
pub(super) fn whole(operand: &Operand) -> Span {
    if operand.type_span.is_empty() { operand.span } else { operand.type_span.cover(operand.span) }
}

pub(super) fn expect(operand: &Operand, fits: bool, subject: &str, kind: &str) -> Check {
    expect_type(operand.ty, whole(operand), fits, subject, kind)
}

fn returned(fx: &FunctionContext, ret: &Instruction, value: Option<&Operand>) -> Check {
    let (found, expected) = (value.map_or(Type::VOID, |value| value.ty), fx.function.result);
    if !found.differs_from(expected) {
        return Ok(());
    }
    let (name, detail) = (fx.function.global.name, difference(found, expected));
    let message = format!("`@{name}` returns `{expected}`, but this `ret` gives `{found}`{detail}");
    let mut finding = fault(Code::TypeMismatch, value.map_or(ret.span, whole), message);
    finding.relate(Place::Here(fx.function.global.type_span), "the result type is declared here");
    if let Some(value) = value.filter(|value| fx.can_retype(value, expected)) {
        let edit = Edit::replace(value.type_span, expected.to_string());
        finding.fix(format!("Change the type to `{expected}`"), vec![edit]);
    }
    Err(finding)
}

fn switch(fx: &FunctionContext, condition: &Operand, cases: &[Operand]) -> Check {
    expect(condition, condition.ty.is_integer(), "the condition of `switch`", "an integer")?;
    let mut seen = FxHashMap::default();
    for case in cases {
        ensure!(
            !case.ty.differs_from(condition.ty),
            TypeMismatch,
            whole(case),
            "this case is `{}`, but the condition is `{}`",
            case.ty,
            condition.ty
        );
        match fx.constant(case).map(|constant| &constant.kind) {
            Some(ConstantKind::Integer(_)) => {}
            Some(_) if fx.constant(case).is_some_and(may_fold) => continue,
            None if case.value == Value::Unknown => continue,
            _ => fail!(
                InvalidInstruction,
                case.span,
                "a case of `switch` must be an integer constant"
            ),
        }
        if let Some(earlier) = seen.insert(case.value, case.span) {
            let message =
                format!("this `switch` already has a case for {}", fx.body.spell(case.value));
            let mut finding = fault(Code::InvalidInstruction, case.span, message);
            finding.relate(Place::Here(earlier), "the first case");
            return Err(finding);
        }
    }
    Ok(())
}

fn arithmetic(instruction: &Instruction, first: &Operand) -> Check {
    use Opcode::*;
    let (opcode, ty, scalar) = (instruction.opcode, first.ty, first.ty.scalar());
    let (fits, kind) = match opcode {
        ICmp => (scalar.is_integer() || scalar.is_pointer(), "integers or pointers"),
        _ if opcode.is_integer_binary() => (scalar.is_integer(), "integers"),
        _ => (scalar.is_float(), "floating-point values"),
    };
    if fits || !ty.is_known() {
        return Ok(());
    }
    let twins = [
        (Add, FAdd),
        (Sub, FSub),
        (Mul, FMul),
        (SDiv, FDiv),
        (UDiv, FDiv),
        (SRem, FRem),
        (URem, FRem),
        (ICmp, FCmp),
    ];
    let instead = match scalar.kind() {
        TypeKind::Float(_) => twins.iter().find(|twin| twin.0 == opcode).map(|twin| twin.1),
        TypeKind::Integer(_) => twins.iter().find(|twin| twin.1 == opcode).map(|twin| twin.0),
        TypeKind::Pointer { .. } => matches!(opcode, Add | Sub).then_some(GetElementPtr),
        _ => None,
    };
    let advice = instead.map(|other| format!("; use `{other}`")).unwrap_or_default();
    fail!(TypeMismatch, first.type_span, "`{opcode}` works on {kind}, not on `{ty}`{advice}")
}

fn select(condition: &Operand, first: &Operand, second: &Operand) -> Check {
    ensure!(
        !first.ty.differs_from(second.ty),
        TypeMismatch,
        whole(second),
        "both choices of `select` must have one type, but they are `{}` and `{}`",
        first.ty,
        second.ty
    );
    ensure!(
        !is_token_like(first.ty),
        InvalidType,
        whole(first),
        "`select` cannot choose between `{}` values",
        first.ty
    );
    let per_lane = first.ty.with_scalar(Type::I1);
    let fits = condition.ty == Type::I1 || !condition.ty.differs_from(per_lane);
    expect(
        condition,
        fits,
        "the condition of `select`",
        "`i1`, or a vector of `i1` as long as the choices",
    )
}

fn produced(instruction: &Instruction) -> Check {
    let (ty, opcode) = (instruction.ty, instruction.opcode);
    let is_barred =
        !is_first_class(ty) || ty == Type::METADATA || (opcode == Opcode::Phi && is_token_like(ty));
    ensure!(
        !is_barred,
        InvalidType,
        instruction.type_span,
        "`{opcode}` cannot give a value of type `{ty}`"
    );
    Ok(())
}

fn alloca(fx: &FunctionContext, instruction: &Instruction, allocated: Type) -> Check {
    let span = instruction.type_span;
    if let Some(reason) = why_unsized(allocated) {
        fail!(InvalidType, span, "`alloca` cannot reserve room for `{allocated}`: {reason}");
    }
    ensure!(
        *allocated.kind() != TypeKind::X86Amx,
        InvalidType,
        span,
        "`x86_amx` values cannot live on the stack"
    );
    if let Some(part) = target_type_without(allocated, TargetUses::LOCAL) {
        fail!(InvalidType, span, "`{part}` values cannot live on the stack");
    }
    let count = instruction.operands.first();
    if let Some(count) = count {
        expect(count, count.ty.is_integer(), "the number of elements", "an integer")?;
    }
    if instruction.flags.contains(Flags::SWIFTERROR) {
        expect_type(
            allocated,
            span,
            allocated.is_pointer(),
            "what a `swifterror` slot holds",
            "a pointer",
        )?;
        if let Some(count) = count.filter(|count| fx.integer(count) != Some(1)) {
            fail!(InvalidInstruction, count.span, "a `swifterror` slot holds exactly one pointer");
        }
    }
    ensure!(
        instruction.ty.address_space().is_none_or(|space| space == 5)
            || !matches!(fx.cx.triple().split('-').next(), Some("amdgcn" | "r600"))
            || !fx.cx.since(21),
        InvalidInstruction,
        instruction.opcode_span,
        "on AMDGPU the stack is `addrspace(5)`, and `alloca` must say so"
    );
    Ok(())
}

fn access(fx: &FunctionContext, instruction: &Instruction) -> Check {
    if let Some((address, ty)) = instruction.address() {
        let opcode = instruction.opcode;
        let subject = format_args!("the address of `{opcode}`");
        expect_type(address.ty, whole(address), address.ty.is_pointer(), subject, "a pointer")?;
        if let Some(reason) = why_unsized(ty) {
            fail!(
                InvalidType,
                accessed_type_span(instruction),
                "`{opcode}` cannot access `{ty}`: {reason}"
            );
        }
    }
    atomics::check(fx.cx, instruction)
}

pub(super) fn accessed_type_span(instruction: &Instruction) -> Span {
    match (instruction.opcode, &*instruction.operands) {
        (Opcode::Store, [value, _]) | (Opcode::CmpXchg | Opcode::AtomicRmw, [_, value, ..]) => {
            value.type_span
        }
        _ => instruction.type_span,
    }
}

/// What the instruction `getelementptr` asks of its type even when it has no index.
fn stepped_over(element: Type, span: Span) -> Check {
    if let Some(reason) = why_unsized(element) {
        fail!(InvalidType, span, "`getelementptr` cannot step over `{element}`: {reason}");
    }
    ensure!(
        !(element.is_scalable() && matches!(element.kind(), TypeKind::Struct { .. })),
        InvalidType,
        span,
        "`getelementptr` cannot index a struct that holds a scalable vector"
    );
    Ok(())
}
