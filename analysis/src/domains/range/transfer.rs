//! The range of an operation's result, given those of its operands.

use smallvec::SmallVec;

use super::set::Range;
use crate::ir::Constant;
use crate::semantics::{
    Cast, Folded, IntegerIntrinsic, Is, Operation, Operator, Pure, Setting, Sign, fold,
    integer_width,
};

/// The results that are not poison, of an operation on integers. So the range is empty if the result
/// is always poison, or behaviour always undefined. `operand` is asked only for what is needed.
pub fn transfer(
    operation: &Operation<'_>,
    operand: &dyn Fn(usize) -> Option<Range>,
) -> Option<Range> {
    let (width, flags) = (integer_width(operation.result)?, operation.flags);
    if operation.operands.iter().any(|&ty| integer_width(ty).is_none()) {
        return None;
    }
    Some(match operation.operator {
        Operator::Integer(binary) => operand(0)?.binary(binary, flags, &operand(1)?),
        Operator::Cast(Cast::Trunc) => operand(0)?.trunc(width, flags),
        Operator::Cast(Cast::Extend(Sign::Unsigned)) => operand(0)?.zext(width, flags),
        Operator::Cast(Cast::Extend(Sign::Signed)) => operand(0)?.sext(width),
        Operator::BitCast | Operator::Intrinsic(Pure::Identity) => operand(0)?,
        Operator::ICmp(predicate) => {
            let (left, right) = (operand(0)?, operand(1)?);
            if left.is_empty() || right.is_empty() {
                return Some(Range::empty(width));
            }
            Range::of_bool(left.compare(predicate, &right))
        }
        Operator::Select => {
            let condition = operand(0)?;
            let mut result = Range::empty(width);
            for (bit, chosen) in [(1, 1), (0, 2)] {
                if condition.contains(&bit.into()) {
                    result = result.union(&operand(chosen)?);
                }
            }
            result
        }
        // The operand may be poison, and then any value comes out, even one outside its range.
        Operator::Freeze => Range::full(width),
        Operator::Intrinsic(Pure::Integer(intrinsic)) => {
            return of_intrinsic(intrinsic, operand).or_else(|| of_constants(operation, operand));
        }
        _ => return None,
    })
}

fn of_intrinsic(
    intrinsic: IntegerIntrinsic,
    operand: &dyn Fn(usize) -> Option<Range>,
) -> Option<Range> {
    use IntegerIntrinsic::*;
    let flag_is_set = || operand(1) == Some(Range::of_bool(Some(true)));
    Some(match intrinsic {
        Extremum(which, sign) => operand(0)?.extremum(which, sign, &operand(1)?),
        AddSat(sign) => operand(0)?.add_sat(sign, &operand(1)?),
        SubSat(sign) => operand(0)?.sub_sat(sign, &operand(1)?),
        Abs => operand(0)?.abs(flag_is_set()),
        Ctpop => operand(0)?.ctpop(),
        Ctlz => operand(0)?.ctlz(flag_is_set()),
        Cttz => operand(0)?.cttz(flag_is_set()),
        Compare(_) | ShlSat(_) | Bswap | BitReverse | Fshl | Fshr | Clmul => return None,
    })
}

/// The result of an operation whose operands each have one value.
fn of_constants(
    operation: &Operation<'_>,
    operand: &dyn Fn(usize) -> Option<Range>,
) -> Option<Range> {
    let width = integer_width(operation.result)?;
    let mut operands = SmallVec::<[Constant; 3]>::new();
    for (index, &ty) in operation.operands.iter().enumerate() {
        operands.push(Constant::integer(ty, operand(index)?.as_constant()?.clone()));
    }
    let operands: SmallVec<[&Constant; 3]> = operands.iter().collect();
    Range::of_folded(width, fold(Setting::default(), operation, &operands)?)
}

impl Range {
    /// The range of an integer that was folded.
    pub fn of_folded(width: u32, folded: Folded) -> Option<Range> {
        let Folded::Value(Is(result)) = folded else { return Some(Range::empty(width)) };
        let result = result.as_scalar()?;
        if result.poison {
            return Some(Range::empty(width));
        }
        Some(Range::constant(width, result.bits.value(Sign::Unsigned)))
    }
}
