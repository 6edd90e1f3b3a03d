//! The orderings and types that atomic instructions allow.

use super::Context;
use super::instructions::{accessed_type_span, whole};
use super::rule::{Check, ensure, expect_type};
use crate::ir::{Access, Flags, Instruction, Opcode, Ordering, RmwOperation, Type};
use crate::source::Releases;

pub(super) fn check(cx: &Context, instruction: &Instruction) -> Check {
    let Some(access) = instruction.access() else { return Ok(()) };
    let (opcode, span) = (instruction.opcode, instruction.opcode_span);
    if matches!(opcode, Opcode::Load | Opcode::Store) {
        if access.ordering.is_none() {
            return Ok(());
        }
        ensure!(
            access.align_log2.is_some(),
            InvalidAtomic,
            span,
            "`{opcode} atomic` needs an explicit `align`"
        );
    }
    orderings(instruction, access)?;
    let Some((_, ty)) = instruction.address() else { return Ok(()) };
    if let [_, expected, new] = &*instruction.operands {
        ensure!(
            !new.ty.differs_from(expected.ty),
            TypeMismatch,
            whole(new),
            "`cmpxchg` compares with `{}`, but stores `{}`",
            expected.ty,
            new.ty
        );
    }
    let span = accessed_type_span(instruction);
    let is_elementwise = instruction.flags.contains(Flags::ELEMENTWISE);
    if is_elementwise {
        expect_type(
            ty,
            span,
            ty.is_vector(),
            "the value of `atomicrmw elementwise`",
            "a fixed vector",
        )?;
        ensure!(
            access.ordering != Some(Ordering::SeqCst),
            InvalidAtomic,
            instruction.opcode_span,
            "`atomicrmw elementwise` orders each lane by itself, so it cannot be `seq_cst`"
        );
    }
    let (fits, kind) =
        operand_kind(opcode, access.operation, if is_elementwise { ty.scalar() } else { ty });
    expect_type(
        ty,
        span,
        fits && !(ty.is_scalable() && opcode == Opcode::AtomicRmw),
        format_args!("the value of this atomic `{opcode}`"),
        kind,
    )?;
    cx.require(
        releases_of_type(access.operation, ty),
        span,
        format_args!("an atomic `{opcode}` of `{ty}`"),
    )?;
    if let Some(bits) = cx.layout().bits(ty) {
        ensure!(
            bits >= 8 && bits.is_power_of_two(),
            InvalidAtomic,
            span,
            "an atomic access covers 8, 16, 32, … bits, but `{ty}` has {bits}"
        );
    }
    Ok(())
}

fn orderings(instruction: &Instruction, access: &Access) -> Check {
    use Ordering::*;
    let (opcode, span) = (instruction.opcode, instruction.opcode_span);
    let (barred, reason): (&[Ordering], _) = match opcode {
        Opcode::Load => (&[Release, AcqRel], "it writes nothing to release"),
        Opcode::Store => (&[Acquire, AcqRel], "it reads nothing to acquire"),
        Opcode::Fence => (&[Unordered, Monotonic], "it would order nothing"),
        _ => (&[Unordered], "the weakest that it allows is `monotonic`"),
    };
    if let Some(ordering) = access.ordering {
        ensure!(
            !barred.contains(&ordering),
            InvalidAtomic,
            span,
            "`{opcode}` cannot be `{ordering}`: {reason}"
        );
    }
    if let Some(failure) = access.failure {
        ensure!(
            matches!(failure, Monotonic | Acquire | SeqCst),
            InvalidAtomic,
            span,
            "a failed `cmpxchg` only reads, so its second ordering is `monotonic`, `acquire` or `seq_cst`, not `{failure}`"
        );
    }
    Ok(())
}

fn operand_kind(opcode: Opcode, operation: Option<RmwOperation>, ty: Type) -> (bool, &'static str) {
    let is_plain = |ty: Type| ty.is_integer() || ty.is_pointer() || ty.is_float();
    match (opcode, operation) {
        (Opcode::CmpXchg, _) => (ty.is_integer() || ty.is_pointer(), "an integer or a pointer"),
        (Opcode::AtomicRmw, None) => (true, "a scalar or a fixed vector"),
        (_, Some(RmwOperation::Xchg)) => {
            (is_plain(ty), "an integer, a pointer or a floating-point value")
        }
        (_, Some(operation)) if operation.is_float() => {
            (ty.scalar().is_float(), "a floating-point value or a fixed vector of them")
        }
        (_, Some(_)) => (ty.scalar().is_integer(), "an integer or a fixed vector of them"),
        (_, None) => (
            is_plain(ty.scalar()) || ty.scalar().is_byte(),
            "an integer, a pointer, a floating-point value or a vector of them",
        ),
    }
}

/// The releases in which an atomic access can have a type that suits it.
fn releases_of_type(operation: Option<RmwOperation>, ty: Type) -> Releases {
    match operation {
        Some(RmwOperation::Xchg) if ty.is_pointer() => Releases::since(15),
        _ if !ty.is_vector() => Releases::ALL,
        None => Releases::since(22),
        Some(operation) if operation.is_float() => Releases::since(19),
        Some(_) => Releases::since(23),
    }
}
