//! Proofs from a value that each iteration brings nearer to zero, in a loop that stops at zero:
//! by a shift, a division, a remainder, or clearing its lowest set bit.

use dashu_int::IBig;
use dashu_int::ops::{Abs, BitTest};

use super::live_loop::LiveLoop;
use super::{Sum, Termination, Verdict};
use crate::domains::Range;
use crate::ir::{InstId, Opcode, Value};

/// What happens to the value, and how many times that can happen before it is zero, if few.
type Shrinkage = (&'static str, Option<u32>);

pub fn prove(subject: &LiveLoop<'_>) -> Option<Verdict> {
    subject.comparisons().find_map(|(tested, predicate, bound, origin)| {
        let bound = subject.facts.range(bound, subject.function.point_of(origin))?;
        let stops_at_zero = !Range::satisfying(predicate, &bound).contains(&IBig::ZERO);
        let phi = subject.phi_behind(tested).filter(|_| stops_at_zero)?;
        let mut ways = subject
            .latches
            .iter()
            .map(|(latch, _)| shrinkage(subject, phi, subject.next_of(phi, *latch)));
        let (how, most) = ways.next()??;
        // Two ways could undo each other, as a left and a right shift do.
        ways.all(|other| other == Some((how, most))).then_some(())?;
        let reason = format!(
            "each iteration {how} {}, and the loop stops when it is zero",
            subject.name(phi)
        );
        let max_trips = most.map(|steps| IBig::from(steps) + u8::from(tested == phi.into()));
        Some(Verdict {
            decided_at: Some(origin),
            max_trips,
            ..Verdict::new(Termination::NeverEndless, reason)
        })
    })
}

fn shrinkage(subject: &LiveLoop<'_>, phi: InstId, next: Value) -> Option<Shrinkage> {
    let function = subject.function;
    let id = next.as_instruction()?;
    let instruction = &function.body[id];
    let width = instruction.ty.integer_bits()?;
    let (left, right) = (instruction.operand(0), instruction.operand(1));
    let range = |value| subject.facts.range(value, function.point_of(id));
    let least = || {
        u32::try_from(range(right)?.unsigned_min()?.min(width.into()))
            .ok()
            .filter(|least| *least > 0)
    };
    let by_factor = |factor: IBig| {
        (factor.bit_len() as u32)
            .checked_sub(1)
            .filter(|bits| *bits > 0)
            .map(|bits| width.div_ceil(bits))
    };
    let is_one_less = |value| {
        subject.recurrences().sum(value)
            == Some(Sum::of(width, phi.into()).minus(&Sum::number(width, 1)))
    };
    match instruction.opcode {
        Opcode::URem | Opcode::SRem if right == phi.into() => {
            Some(("takes a remainder by, and so lessens,", None))
        }
        Opcode::And
            if left == phi.into() && is_one_less(right)
                || right == phi.into() && is_one_less(left) =>
        {
            Some(("clears the lowest set bit of", Some(width)))
        }
        _ if left != phi.into() => None,
        Opcode::Shl => Some(("shifts bits out of the top of", Some(width.div_ceil(least()?)))),
        Opcode::LShr => Some(("shifts bits out of", Some(width.div_ceil(least()?)))),
        Opcode::AShr if range(left)?.signed_min()? >= IBig::ZERO => {
            Some(("shifts bits out of", Some(width.div_ceil(least()?))))
        }
        Opcode::UDiv => Some(("divides", Some(by_factor(range(right)?.unsigned_min()?)?))),
        Opcode::SDiv => {
            let divisor = range(right)?;
            let (low, high) = (divisor.signed_min()?, divisor.signed_max()?);
            let least =
                ((low > IBig::ZERO) == (high > IBig::ZERO)).then(|| low.abs().min(high.abs()))?;
            Some(("divides", Some(by_factor(least)?)))
        }
        _ => None,
    }
}
