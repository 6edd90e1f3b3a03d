//! Proofs from a value that each iteration brings nearer to zero, in a loop that stops at zero:
//! by a shift, a division, a remainder, or clearing its lowest set bit.

use dashu_int::IBig;
use dashu_int::ops::{Abs, BitTest};
use itertools::Itertools;

use super::evidence::{Comparison, Proof, Shrinkage, Verdict};
use super::live_loop::LiveLoop;
use crate::domains::Range;
use crate::evolution::Sum;
use crate::ir::{InstId, Value};
use crate::semantics::{BinaryOp, integer_width};

#[derive(Clone, Copy, Debug, PartialEq)]
struct Step {
    shrinkage: Shrinkage,
    /// How many such steps bring any value to zero, if few do.
    most: Option<u32>,
}

pub fn prove(subject: &LiveLoop<'_>) -> Option<Verdict> {
    subject.comparisons().find_map(|(staying, branch)| shrinks_to_zero(subject, staying, branch))
}

/// A value that loses bits on every trip reaches zero, so a loop that exits at zero ends.
fn shrinks_to_zero(subject: &LiveLoop<'_>, staying: Comparison, branch: InstId) -> Option<Verdict> {
    let bound = subject.facts.range(staying.right, subject.function.point_of(branch))?;
    if Range::satisfying(staying.predicate, &bound).contains(&IBig::ZERO) {
        return None;
    }
    let variable = subject.phi_behind(staying.left)?;
    // One step for all latches: a left and a right shift would undo each other.
    let mut steps = subject
        .latches
        .iter()
        .map(|(latch, _)| step(subject, variable, subject.next_of(variable, *latch)));
    let Ok(Some(step)) = steps.all_equal_value() else { return None };
    let is_tested_first = staying.left == variable.into();
    Some(Verdict {
        decided_at: Some(branch),
        max_trips: step.most.map(|most| IBig::from(most) + u8::from(is_tested_first)),
        ..Verdict::ends(Proof::ShrinksToZero { variable, step: step.shrinkage })
    })
}

fn step(subject: &LiveLoop<'_>, phi: InstId, next: Value) -> Option<Step> {
    let id = next.as_instruction()?;
    let instruction = &subject.function.body[id];
    let width = integer_width(instruction.ty)?;
    let (left, right) = (instruction.operand(0), instruction.operand(1));
    let range = |value| subject.facts.range(value, subject.function.point_of(id));
    let is_one_less = |value| {
        subject.recurrences().sum(value)
            == Some(Sum::of(width, phi.into()).minus(&Sum::number(width, 1)))
    };
    let shifted = || u32::try_from(range(right)?.unsigned_min()?.min(width.into())).ok();
    let (shrinkage, bits_lost) = match BinaryOp::of(instruction.opcode)? {
        BinaryOp::URem | BinaryOp::SRem if right == phi.into() => {
            return Some(Step { shrinkage: Shrinkage::Remainder, most: None });
        }
        BinaryOp::And if left == phi.into() && is_one_less(right) => (Shrinkage::ClearLowestBit, 1),
        BinaryOp::And if right == phi.into() && is_one_less(left) => (Shrinkage::ClearLowestBit, 1),
        _ if left != phi.into() => return None,
        BinaryOp::Shl => (Shrinkage::ShiftLeft, shifted()?),
        BinaryOp::LShr => (Shrinkage::ShiftRight, shifted()?),
        BinaryOp::AShr if range(left)?.signed_min()? >= IBig::ZERO => {
            (Shrinkage::ShiftRight, shifted()?)
        }
        BinaryOp::UDiv => (Shrinkage::Division, log2(&range(right)?.unsigned_min()?)),
        BinaryOp::SDiv => (Shrinkage::Division, log2(&least_magnitude(&range(right)?)?)),
        _ => return None,
    };
    if bits_lost == 0 {
        return None;
    }
    Some(Step { shrinkage, most: Some(width.div_ceil(bits_lost)) })
}

/// Rounded down, and zero of zero.
fn log2(number: &IBig) -> u32 {
    (number.bit_len() as u32).saturating_sub(1)
}

fn least_magnitude(range: &Range) -> Option<IBig> {
    let (low, high) = (range.signed_min()?, range.signed_max()?);
    if low <= IBig::ZERO && high >= IBig::ZERO {
        return Some(IBig::ZERO);
    }
    Some(low.abs().min(high.abs()))
}
