//! Arithmetic, comparisons and intrinsics on integers.

use super::evaluator::{Evaluator, Result, exactly};
use crate::ir::{Flags, IntPredicate};
use crate::semantics::datum::Scalar;
use crate::semantics::intrinsic::{Extremum, IntegerIntrinsic};
use crate::semantics::machine::{PoisonCause, Undefined, Unsupported};
use crate::semantics::theory::{BinaryOp, BitVector, Checked, Sign, Word};

impl<B: BitVector> Evaluator<'_, B> {
    #[inline(always)]
    pub(super) fn integer_binary(
        &mut self,
        operation: BinaryOp,
        left: &Scalar<B>,
        right: &Scalar<B>,
    ) -> B {
        use BinaryOp::*;
        let (a, b) = (&left.bits, &right.bits);
        let result = a.binary(operation, b);
        match operation {
            Add => self.no_wrap(Checked::Add, a, b),
            Sub => self.no_wrap(Checked::Sub, a, b),
            Mul => self.no_wrap(Checked::Mul, a, b),
            UDiv => {
                self.check_division(Sign::Unsigned, left, right);
                self.promise(Flags::EXACT, || !a.binary(URem, b).is(0));
            }
            SDiv => {
                self.check_division(Sign::Signed, left, right);
                self.promise(Flags::EXACT, || !a.binary(SRem, b).is(0));
            }
            URem => self.check_division(Sign::Unsigned, left, right),
            SRem => self.check_division(Sign::Signed, left, right),
            Shl => {
                self.check_shift(b);
                self.promise(Flags::NUW, || shl_overflows(a, Sign::Unsigned, b));
                self.promise(Flags::NSW, || shl_overflows(a, Sign::Signed, b));
            }
            LShr | AShr => {
                self.check_shift(b);
                self.promise(Flags::EXACT, || !result.binary(Shl, b).equals(a));
            }
            Or => self.promise(Flags::DISJOINT, || !a.binary(And, b).is(0)),
            And | Xor => {}
        }
        result
    }

    #[inline(always)]
    fn no_wrap(&mut self, operation: Checked, a: &B, b: &B) {
        self.promise(Flags::NUW, || a.overflows(operation, Sign::Unsigned, b));
        self.promise(Flags::NSW, || a.overflows(operation, Sign::Signed, b));
    }

    #[inline(always)]
    fn check_division(&mut self, sign: Sign, dividend: &Scalar<B>, divisor: &Scalar<B>) {
        self.undefined_if(divisor.poison.clone(), Undefined::PoisonDivisor);
        let divisor_is = |value| !divisor.poison.clone() & divisor.bits.is(value);
        self.undefined_if(divisor_is(0), Undefined::ZeroDivisor);
        if sign == Sign::Signed {
            let lowest = Word::least(dividend.bits.width(), sign).into();
            let may_be_lowest = dividend.poison.clone() | dividend.bits.equals(&lowest);
            self.undefined_if(may_be_lowest & divisor_is(-1), Undefined::DivisionOverflow);
        }
    }

    #[inline(always)]
    fn check_shift(&mut self, amount: &B) {
        let last = B::literal(amount.width(), i64::from(amount.width()) - 1);
        self.poison_if(last.is_less(Sign::Unsigned, amount), PoisonCause::OversizedShift);
    }

    #[inline(always)]
    pub(super) fn integer_compare(&mut self, predicate: IntPredicate, a: &B, b: &B) -> B {
        use IntPredicate::*;
        self.promise(Flags::SAMESIGN, || a.binary(BinaryOp::Xor, b).is_negative());
        let sign = Sign::of(predicate);
        B::from_bool(&match predicate {
            Eq => a.equals(b),
            Ne => !a.equals(b),
            Ult | Slt => a.is_less(sign, b),
            Uge | Sge => !a.is_less(sign, b),
            Ugt | Sgt => b.is_less(sign, a),
            Ule | Sle => !b.is_less(sign, a),
        })
    }

    /// `width` is that of the result.
    pub(super) fn integer_intrinsic(
        &mut self,
        intrinsic: IntegerIntrinsic,
        operands: &[&Scalar<B>],
        width: u32,
    ) -> Result<B> {
        use IntegerIntrinsic::*;
        let operand = |index: usize| match operands.get(index) {
            Some(operand) => Ok(&operand.bits),
            None => Err(Unsupported::Malformed),
        };
        let a = operand(0)?;
        let number = |value| B::literal(width, value);
        Ok(match intrinsic {
            Abs => {
                let is_lowest = a.equals(&Word::least(width, Sign::Signed).into());
                self.poison_if(is_lowest & operand(1)?.is(1), PoisonCause::Argument);
                B::select(&a.is_negative(), &number(0).binary(BinaryOp::Sub, a), a)
            }
            Extremum(which, sign) => extremum(which, sign, a, operand(1)?),
            Compare(sign) => {
                let b = operand(1)?;
                let otherwise = B::select(&a.equals(b), &number(0), &number(1));
                B::select(&a.is_less(sign, b), &number(-1), &otherwise)
            }
            AddSat(sign) => saturating(Checked::Add, sign, a, operand(1)?),
            SubSat(sign) => saturating(Checked::Sub, sign, a, operand(1)?),
            ShlSat(sign) => {
                let amount = operand(1)?;
                self.check_shift(amount);
                let shifted = a.binary(BinaryOp::Shl, amount);
                B::select(&shl_overflows(a, sign, amount), &limit_beyond(a, sign), &shifted)
            }
            Ctpop => a.count_ones(),
            Ctlz | Cttz => {
                self.poison_if(a.is(0) & operand(1)?.is(1), PoisonCause::Argument);
                if intrinsic == Ctlz { a.leading_zeros() } else { a.trailing_zeros() }
            }
            Bswap if !width.is_multiple_of(8) => return Err(Unsupported::Malformed),
            Bswap => reversed(a, 8),
            BitReverse => reversed(a, 1),
            Fshl | Fshr => {
                let [high, low, amount] = exactly(operands)?.map(|operand| &operand.bits);
                let amount = amount.binary(BinaryOp::URem, &number(width.into()));
                let (both, amount) = (high.concat(low), amount.extend(Sign::Unsigned, 2 * width));
                if intrinsic == Fshl {
                    both.binary(BinaryOp::Shl, &amount).extract(width, width)
                } else {
                    both.binary(BinaryOp::LShr, &amount).extract(0, width)
                }
            }
            Clmul => {
                let b = operand(1)?;
                (0..width).fold(number(0), |product, index| {
                    let row = a.binary(BinaryOp::Shl, &number(index.into()));
                    B::select(&b.bit(index), &product.binary(BinaryOp::Xor, &row), &product)
                })
            }
        })
    }
}

pub(super) fn extremum<B: BitVector>(which: Extremum, sign: Sign, a: &B, b: &B) -> B {
    match which {
        Extremum::Min => B::select(&a.is_less(sign, b), a, b),
        Extremum::Max => B::select(&a.is_less(sign, b), b, a),
    }
}

#[inline(always)]
fn shl_overflows<B: BitVector>(a: &B, sign: Sign, amount: &B) -> B::Bool {
    let back = if sign == Sign::Signed { BinaryOp::AShr } else { BinaryOp::LShr };
    !a.binary(BinaryOp::Shl, amount).binary(back, amount).equals(a)
}

pub(super) fn saturating<B: BitVector>(operation: Checked, sign: Sign, a: &B, b: &B) -> B {
    let limit = match (operation, sign) {
        (Checked::Sub, Sign::Unsigned) => B::literal(a.width(), 0),
        _ => limit_beyond(a, sign),
    };
    B::select(&a.overflows(operation, sign, b), &limit, &a.binary(operation.into(), b))
}

/// The end of its type that a number passes if it moves too far away from zero.
fn limit_beyond<B: BitVector>(a: &B, sign: Sign) -> B {
    let greatest = Word::greatest(a.width(), sign).into();
    match sign {
        Sign::Signed => {
            B::select(&a.is_negative(), &Word::least(a.width(), sign).into(), &greatest)
        }
        Sign::Unsigned => greatest,
    }
}

/// The bits with their groups of `size` in the opposite order.
fn reversed<B: BitVector>(bits: &B, size: u32) -> B {
    let rest = (1..bits.width() / size).map(|group| bits.extract(group * size, size));
    rest.fold(bits.extract(0, size), |high, group| high.concat(&group))
}

/// Whether one reading of an integer is the same in `width` bits.
#[inline(always)]
pub(super) fn survives_truncation<B: BitVector>(a: &B, sign: Sign, width: u32) -> B::Bool {
    a.resize(sign, width).resize(sign, a.width()).equals(a)
}
