//! `poison-result`: an operation that can give nothing of use: a shift by the width or more, a lane
//! that the vector does not have, or `undef` combined with itself in the hope of zero.

use dashu_int::IBig;

use super::inspection::Inspection;
use crate::diagnostic::{Code, Finding};
use crate::ir::{ConstantKind, InstId, Opcode, Operand};

pub fn check(here: &Inspection<'_, '_>) -> Option<Finding> {
    let (opcode, operands) = (here.instruction.opcode, &*here.instruction.operands);
    let (operand, message) = match (opcode, operands) {
        (Opcode::Shl | Opcode::LShr | Opcode::AShr, [value, amount]) => {
            let width = value.ty.scalar().integer_bits()?;
            let count = at_least(here, amount, width)?;
            (
                amount,
                format!(
                    "this shifts `{}` by {count}, so the result is poison; the amount must be below {width}",
                    value.ty
                ),
            )
        }
        (Opcode::ExtractElement, [vector, index]) | (Opcode::InsertElement, [vector, _, index]) => {
            let (lanes, false) = vector.ty.vector_shape()? else { return None };
            let lane = at_least(here, index, lanes)?;
            (index, format!("`{}` has no lane {lane}, so the result is poison", vector.ty))
        }
        (Opcode::Xor | Opcode::Sub, [_, right]) => {
            let written = &here.subject.body;
            let is_undef = |it: &Operand| {
                written.constant(it.value).is_some_and(|it| it.kind == ConstantKind::Undef)
            };
            if !written[here.id].operands.iter().all(is_undef) {
                return None;
            }
            (
                right,
                format!(
                    "each `undef` is a value of its own, so this `{opcode}` gives `undef` and not zero"
                ),
            )
        }
        _ => return None,
    };
    // Generic code computes such a value for some types, and then does not choose it.
    let is_chosen_later =
        |&user: &InstId| matches!(here.function.body[user].opcode, Opcode::Select | Opcode::Phi);
    let is_literal = !here.subject.body[here.id]
        .operands
        .iter()
        .any(|it| it.span == operand.span && it.value.is_local());
    let is_harmless =
        here.function.users(here.id.into()).iter().any(is_chosen_later) || !here.is_authored();
    (is_literal || !is_harmless).then(|| Finding::new(Code::PoisonResult, operand.span, message))
}

/// "40" or "at least 40", if an operand never has a value below the limit.
fn at_least(here: &Inspection<'_, '_>, operand: &Operand, limit: u32) -> Option<String> {
    let limit = IBig::from(limit);
    if operand.ty.is_vector() {
        let lanes = here.function.body.constant(operand.value)?.parts();
        // A lane that is no number sorts first, and then nothing is known.
        let Some(Some(least)) = lanes.iter().map(|lane| lane.as_unsigned()).min() else {
            return None;
        };
        return (*least >= limit).then(|| format!("at least {least}"));
    }
    let range = here.range(operand)?;
    let least = range.unsigned_min().filter(|least| *least >= limit)?;
    Some(if range.as_constant().is_some() {
        least.to_string()
    } else {
        format!("at least {least}")
    })
}
