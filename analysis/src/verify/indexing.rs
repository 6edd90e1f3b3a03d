//! The instructions that pick a part of something: `getelementptr`, and those on vectors and
//! aggregates. Constant expressions follow the same rules.

use super::constants::may_fold;
use super::rule::{Check, count, ensure, expect_type, fail};
use super::types::{difference, why_unsized};
use crate::ir::{Constant, ConstantKind, Opcode, Type, TypeKind};
use crate::source::Span;

/// An operand of an instruction or of a constant expression.
#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    pub ty: Type,
    pub constant: Option<&'a Constant>,
    pub span: Span,
}

pub(super) fn address(element: Type, element_span: Span, inputs: &[Input]) -> Check {
    let [base, indices @ ..] = inputs else { return Ok(()) };
    let subject = "the base of `getelementptr`";
    expect_type(
        base.ty,
        base.span,
        base.ty.scalar().is_pointer(),
        subject,
        "a pointer or a vector of pointers",
    )?;
    let mut shape = base.ty.vector_shape();
    for index in indices {
        expect_type(
            index.ty,
            index.span,
            index.ty.scalar().is_integer(),
            "an index",
            "an integer",
        )?;
        let Some(own) = index.ty.vector_shape() else { continue };
        ensure!(
            *shape.get_or_insert(own) == own,
            TypeMismatch,
            index.span,
            "the vector operands of `getelementptr` must all have the same length"
        );
    }
    if !indices.is_empty()
        && let Some(reason) = why_unsized(element)
    {
        fail!(InvalidType, element_span, "`getelementptr` cannot step over `{element}`: {reason}");
    }
    let mut current = element;
    for index in indices.iter().skip(1) {
        current = match current.kind() {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => *element,
            TypeKind::Struct { fields, .. } => field(current, fields, index)?,
            TypeKind::Unknown | TypeKind::Missing(_) => return Ok(()),
            _ => fail!(
                InvalidInstruction,
                index.span,
                "one index too many: those before it already reach `{current}`, which has no parts"
            ),
        };
    }
    Ok(())
}

fn field(parent: Type, fields: &[Type], index: &Input) -> Check<Type> {
    if !index.ty.is_known() || index.constant.is_some_and(may_fold) {
        return Ok(Type::UNKNOWN);
    }
    let is_i32 = index.ty.scalar() == Type::I32 && !index.ty.is_scalable();
    let number = if is_i32 { index.constant.and_then(uniform_integer) } else { None };
    let Some(number) = number else {
        fail!(
            InvalidInstruction,
            index.span,
            "an index into the struct `{parent}` must be an `i32` constant"
        );
    };
    match fields.get(number as usize) {
        Some(field) => Ok(*field),
        None => fail!(
            InvalidInstruction,
            index.span,
            "`{parent}` has {}, so it has no field {number}",
            count(fields.len(), "field")
        ),
    }
}

/// The value of an integer, or of every lane of a vector.
fn uniform_integer(constant: &Constant) -> Option<u64> {
    match &constant.kind {
        ConstantKind::Zero => Some(0),
        ConstantKind::Splat(lane) => lane.as_u64(),
        ConstantKind::Aggregate(lanes) => {
            lanes.first().filter(|first| lanes.iter().all(|l| l == *first))?.as_u64()
        }
        _ => constant.as_u64(),
    }
}

/// `extractelement`, `insertelement` and `shufflevector`.
pub(super) fn lanes(opcode: Opcode, inputs: &[Input]) -> Check {
    let [vector, .., last] = inputs else { return Ok(()) };
    let subject = format_args!("the first operand of `{opcode}`");
    expect_type(vector.ty, vector.span, vector.ty.is_vector(), subject, "a vector")?;
    if let [_, second, _] = inputs {
        let expected = if opcode == Opcode::ShuffleVector { vector.ty } else { vector.ty.scalar() };
        ensure!(
            !second.ty.differs_from(expected),
            TypeMismatch,
            second.span,
            "`{opcode}` on `{}` needs `{expected}` here, not `{}`",
            vector.ty,
            second.ty
        );
    }
    match opcode {
        Opcode::ShuffleVector => mask(vector.ty, last),
        _ => expect_type(last.ty, last.span, last.ty.is_integer(), "the index", "an integer"),
    }
}

fn mask(vector: Type, mask: &Input) -> Check {
    let Some((length, scalable)) = vector.vector_shape() else { return Ok(()) };
    if !mask.ty.is_known() {
        return Ok(());
    }
    let fits =
        mask.ty.is_vector() && mask.ty.scalar() == Type::I32 && mask.ty.is_scalable() == scalable;
    let kind = if scalable { "a scalable vector of `i32`" } else { "a fixed vector of `i32`" };
    expect_type(mask.ty, mask.span, fits, "the mask", kind)?;
    let Some(constant) = mask.constant else {
        fail!(InvalidInstruction, mask.span, "the mask of `shufflevector` must be a constant");
    };
    let is_free = |lane: &Constant| {
        use ConstantKind::*;
        matches!(lane.kind, Undef | Poison | Zero) || lane.as_u64() == Some(0) || may_fold(lane)
    };
    let lanes = if is_free(constant) { &[] } else { constant.parts() };
    for lane in lanes.iter().filter(|lane| !is_free(lane)) {
        ensure!(
            !scalable,
            InvalidInstruction,
            mask.span,
            "a scalable mask must be `zeroinitializer` or `poison`"
        );
        let limit = 2 * u64::from(length);
        ensure!(
            lane.as_u64().is_some_and(|index| index < limit),
            InvalidInstruction,
            mask.span,
            "the mask picks lane {lane}, but the two vectors have only lanes 0 to {}",
            limit - 1
        );
    }
    Ok(())
}

/// `extractvalue` and `insertvalue`.
pub(super) fn member(
    opcode: Opcode,
    inputs: &[Input],
    indices: &[u32],
    indices_span: Span,
) -> Check {
    let Some(whole) = inputs.first() else { return Ok(()) };
    let subject = format_args!("the first operand of `{opcode}`");
    expect_type(whole.ty, whole.span, whole.ty.is_aggregate(), subject, "a struct or an array")?;
    let mut current = whole.ty;
    for &index in indices {
        current = match current.member(index.into()) {
            Some(member) => member,
            None if !current.is_known() => return Ok(()),
            None => fail!(InvalidInstruction, indices_span, "`{current}` has no member {index}"),
        };
    }
    if let Some(inserted) = inputs.get(1).filter(|inserted| inserted.ty.differs_from(current)) {
        let (found, detail) = (inserted.ty, difference(inserted.ty, current));
        fail!(
            TypeMismatch,
            inserted.span,
            "the member is `{current}`, but the inserted value is `{found}`{detail}"
        );
    }
    Ok(())
}
