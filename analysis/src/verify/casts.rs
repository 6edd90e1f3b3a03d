//! Which types each cast converts between, for instructions and constant expressions alike.

use super::rule::{Check, fault};
use super::types::{is_first_class, primitive_bits};
use crate::diagnostic::Code;
use crate::ir::{DataLayout, Opcode, Type};
use crate::source::{Edit, Span};

/// `span` is that of the opcode if `can_respell`, and then a fix offers the cast that would work.
pub(super) fn check(
    layout: Option<&DataLayout>,
    opcode: Opcode,
    from: Type,
    to: Type,
    span: Span,
    can_respell: bool,
) -> Check {
    if !from.is_known() || !to.is_known() {
        return Ok(());
    }
    let Some(rule) = broken_rule(layout, opcode, from, to) else { return Ok(()) };
    let mut finding = fault(
        Code::TypeMismatch,
        span,
        format!("`{opcode}` cannot turn `{from}` into `{to}`: {rule}"),
    );
    if from == to {
        finding.message += "; the value can be used as it is";
        return Err(finding);
    }
    let works = |other: &Opcode| broken_rule(layout, *other, from, to).is_none();
    let others: Vec<Opcode> = VALUE_CASTS.into_iter().filter(works).collect();
    if !others.is_empty() {
        let words: Vec<String> = others.iter().map(|other| format!("`{other}`")).collect();
        finding.message += &format!("; use {}", words.join(" or "));
    }
    if can_respell {
        for other in others {
            let edit = Edit::replace(span, other.to_string());
            finding.fix(format!("Change to `{other}`"), vec![edit]);
        }
    }
    Err(finding)
}

const VALUE_CASTS: [Opcode; 13] = {
    use Opcode::*;
    [
        Trunc,
        ZExt,
        SExt,
        FpTrunc,
        FpExt,
        FpToSi,
        FpToUi,
        SiToFp,
        UiToFp,
        PtrToInt,
        IntToPtr,
        AddrSpaceCast,
        BitCast,
    ]
};

/// What the cast requires, if the types do not meet it.
pub(super) fn broken_rule(
    layout: Option<&DataLayout>,
    opcode: Opcode,
    from: Type,
    to: Type,
) -> Option<String> {
    if opcode == Opcode::BitCast {
        return broken_bitcast_rule(from, to).map(str::to_owned);
    }
    let (source, target) = (from.scalar(), to.scalar());
    let (integers, floats) =
        (source.is_integer() && target.is_integer(), source.is_float() && target.is_float());
    let (source_bits, target_bits) = (primitive_bits(source), primitive_bits(target));
    let (holds, rule) = match opcode {
        Opcode::Trunc => (integers && source_bits > target_bits, "it makes an integer narrower"),
        Opcode::ZExt | Opcode::SExt => {
            (integers && source_bits < target_bits, "it makes an integer wider")
        }
        Opcode::FpTrunc => {
            (floats && source_bits > target_bits, "it makes a floating-point value narrower")
        }
        Opcode::FpExt => {
            (floats && source_bits < target_bits, "it makes a floating-point value wider")
        }
        Opcode::FpToUi | Opcode::FpToSi => {
            (source.is_float() && target.is_integer(), "it goes from floating point to an integer")
        }
        Opcode::UiToFp | Opcode::SiToFp => {
            (source.is_integer() && target.is_float(), "it goes from an integer to floating point")
        }
        Opcode::PtrToInt | Opcode::PtrToAddr => {
            (source.is_pointer() && target.is_integer(), "it goes from a pointer to an integer")
        }
        Opcode::IntToPtr => {
            (source.is_integer() && target.is_pointer(), "it goes from an integer to a pointer")
        }
        _ => (
            source.is_pointer() && target.is_pointer() && source != target,
            "it moves a pointer to another address space",
        ),
    };
    if !holds {
        return Some(rule.to_owned());
    }
    if from.vector_shape() != to.vector_shape() {
        return Some("both types must be scalars, or vectors of the same length".to_owned());
    }
    let address_bits = layout?.pointer(source.address_space()?).index_bits;
    (opcode == Opcode::PtrToAddr && target.integer_bits() != Some(address_bits))
        .then(|| format!("the result must be as wide as an address, `i{address_bits}`"))
}

fn broken_bitcast_rule(from: Type, to: Type) -> Option<&'static str> {
    if [from, to].iter().any(|ty| ty.is_aggregate() || !is_first_class(*ty)) {
        return Some("it does not work on structs or arrays");
    }
    let lanes = |ty: Type| ty.vector_shape().unwrap_or((1, false));
    match (from.scalar().address_space(), to.scalar().address_space()) {
        (Some(_), None) if to.scalar().is_byte() => None,
        (None, Some(_)) if from.scalar().is_byte() => None,
        (None, None) => (primitive_bits(from) != primitive_bits(to))
            .then_some("both types must have the same size"),
        (Some(source), Some(target)) if source != target => {
            Some("it cannot change the address space")
        }
        (Some(_), Some(_)) => {
            (lanes(from) != lanes(to)).then_some("it cannot change the number of pointers")
        }
        _ => Some("it never converts between pointers and other types"),
    }
}
