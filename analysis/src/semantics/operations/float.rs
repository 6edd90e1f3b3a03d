//! Arithmetic, comparisons and intrinsics on floats, in the default floating-point environment.

use smallvec::SmallVec;

use super::evaluator::{Evaluator, Result, exactly};
use super::float_format::Encoded;
use crate::ir::{FloatKind, FloatPredicate, Type};
use crate::semantics::datum::Scalar;
use crate::semantics::intrinsic::{Extremum, FloatIntrinsic, NanRule};
use crate::semantics::machine::{Approximation, ChoiceKind, Unsupported};
use crate::semantics::operation::FloatBinary;
use crate::semantics::theory::{
    BitVector, FloatClass, FloatOp, FloatingPoint, LibraryFunction, Rounding, Sign, Word,
};

impl<B: BitVector> Evaluator<'_, B> {
    pub(super) fn float_binary(
        &mut self,
        operation: FloatBinary,
        kind: FloatKind,
        a: &B,
        b: &B,
    ) -> B {
        let (a, b) = (self.float_input(kind, a), self.float_input(kind, b));
        let apply = |operation| a.number().apply(operation, &[&b.number()]);
        let result = match operation {
            FloatBinary::Add => apply(FloatOp::Add),
            FloatBinary::Sub => apply(FloatOp::Sub),
            FloatBinary::Mul => apply(FloatOp::Mul),
            FloatBinary::Div => apply(FloatOp::Div),
            FloatBinary::Rem => truncated_remainder(&a, &b),
        };
        self.float_output(kind, &result, &[&a, &b])
    }

    /// `fneg`, `llvm.fabs` and `llvm.copysign` change the sign bit alone, even of a NaN or a denormal.
    pub(super) fn change_sign(
        &mut self,
        kind: FloatKind,
        a: &B,
        change: impl FnOnce(&Encoded<B>) -> Encoded<B>,
    ) -> B {
        let changed = change(&self.fast_math(kind, a));
        self.fast_math(kind, &changed.bits).bits
    }

    pub(super) fn float_compare(
        &mut self,
        predicate: FloatPredicate,
        kind: FloatKind,
        a: &B,
        b: &B,
    ) -> B {
        use FloatPredicate::*;
        let (a, b) = (self.float_input(kind, a).number(), self.float_input(kind, b).number());
        let is_unordered = || a.has_class(FloatClass::NaN) | b.has_class(FloatClass::NaN);
        B::from_bool(&match predicate {
            False => false.into(),
            True => true.into(),
            Oeq => a.is_equal(&b),
            Une => !a.is_equal(&b),
            Olt => a.is_below(&b),
            Uge => !a.is_below(&b),
            Ogt => b.is_below(&a),
            Ule => !b.is_below(&a),
            Ole => a.is_below(&b) | a.is_equal(&b),
            Ugt => !(a.is_below(&b) | a.is_equal(&b)),
            Oge => b.is_below(&a) | a.is_equal(&b),
            Ult => !(b.is_below(&a) | a.is_equal(&b)),
            One => a.is_below(&b) | b.is_below(&a),
            Ueq => !(a.is_below(&b) | b.is_below(&a)),
            Uno => is_unordered(),
            Ord => !is_unordered(),
        })
    }

    /// `kind` is the format of the first operand, and `result` the type of a lane of the result.
    pub(super) fn float_intrinsic(
        &mut self,
        intrinsic: FloatIntrinsic,
        kind: FloatKind,
        operands: &[&Scalar<B>],
        result: Type,
    ) -> Result<B> {
        let bits: SmallVec<[&B; 3]> = operands.iter().map(|operand| &operand.bits).collect();
        Ok(match (intrinsic, &*bits) {
            (FloatIntrinsic::Fabs, [a]) => self.change_sign(kind, a, Encoded::magnitude),
            (FloatIntrinsic::CopySign, [a, b]) => {
                let is_negative = self.fast_math(kind, b).is_negative();
                self.change_sign(kind, a, |a| a.with_sign(&is_negative))
            }
            (FloatIntrinsic::Canonicalize, [a]) => {
                // A signalling NaN must come out quiet, so only its quiet form is passed on.
                let a = self.float_input(kind, a);
                let quiet = Encoded::nan(kind, &a.is_negative(), true.into(), &a.payload_in(kind));
                let source = Encoded::select(&a.is(FloatClass::NaN), &quiet, &a);
                self.float_output(kind, &a.number(), &[&source])
            }
            (FloatIntrinsic::IsFpClass, [a, mask]) => {
                B::from_bool(&is_in_classes(&Encoded { kind, bits: B::clone(a) }, mask))
            }
            (FloatIntrinsic::Sqrt, _) => self.apply(FloatOp::Sqrt, kind, &exactly::<1, _>(&bits)?),
            (FloatIntrinsic::Fma, _) => self.apply(FloatOp::Fma, kind, &exactly::<3, _>(&bits)?),
            (FloatIntrinsic::FmulAdd, [a, b, c]) => {
                let fused = self.apply(FloatOp::Fma, kind, &bits);
                let product = self.float_binary(FloatBinary::Mul, kind, a, b);
                let separate = self.float_binary(FloatBinary::Add, kind, &product, c);
                B::select(&self.perhaps(ChoiceKind::Fusion, true.into()), &fused, &separate)
            }
            (FloatIntrinsic::Round(rounding), [_]) => {
                self.apply(FloatOp::Round(rounding), kind, &bits)
            }
            (FloatIntrinsic::RoundToInteger(rounding), [a]) => {
                let width = self.width_of(result)?;
                let (integer, fits) = self.float_to_integer(kind, a, rounding, Sign::Signed, width);
                self.arbitrary_if(ChoiceKind::Unspecified, &!fits, integer)
            }
            (FloatIntrinsic::ToIntegerSat(sign), [a]) => {
                let width = self.width_of(result)?;
                let (integer, fits) =
                    self.float_to_integer(kind, a, Rounding::TowardZero, sign, width);
                let a = Encoded { kind, bits: B::clone(a) };
                let (least, greatest) = (Word::least(width, sign), Word::greatest(width, sign));
                let limit = B::select(&a.is_negative(), &least.into(), &greatest.into());
                let otherwise = B::select(&a.is(FloatClass::NaN), &B::literal(width, 0), &limit);
                B::select(&fits, &integer, &otherwise)
            }
            (FloatIntrinsic::Extremum(which, rule), [a, b]) => {
                self.float_extremum(which, rule, kind, a, b)
            }
            (FloatIntrinsic::Library(function), [a]) => {
                let a = self.float_input(kind, a);
                self.library_output(kind, &a.number().apply(FloatOp::Library(function), &[]), &[&a])
            }
            (FloatIntrinsic::Library(function), [a, b]) => {
                let (a, b) = (self.float_input(kind, a), self.float_input(kind, b));
                let result = a.number().apply(FloatOp::Library(function), &[&b.number()]);
                self.library_output(kind, &result, &[&a, &b])
            }
            (FloatIntrinsic::Powi, [a, exponent]) => {
                // In `double`, which holds every exponent exactly, and so knows whether it is odd.
                let a = self.float_input(kind, a);
                let exponent = B::Float::from_integer(FloatKind::Double, exponent, Sign::Signed);
                let base = a.number().convert(FloatKind::Double);
                let power = base.apply(FloatOp::Library(LibraryFunction::Pow), &[&exponent]);
                self.library_output(kind, &power.convert(kind), &[&a])
            }
            (FloatIntrinsic::Ldexp, [a, exponent]) => self.ldexp(kind, a, exponent)?,
            _ => return Err(Unsupported::Malformed),
        })
    }

    /// `pow(x, 0)` is 1 for a quiet NaN. For a signalling one it may be a NaN too.
    fn library_output(
        &mut self,
        kind: FloatKind,
        number: &B::Float,
        operands: &[&Encoded<B>],
    ) -> B {
        self.machine.approximated(Approximation::Library);
        let mut result = Encoded::of(kind, number);
        for operand in operands {
            let signals = self.perhaps(ChoiceKind::NaN, operand.is_signalling());
            result = Encoded::select(&signals, operand, &result);
        }
        self.float_output(kind, &result.number(), operands)
    }

    /// There is at least one operand.
    fn apply(&mut self, operation: FloatOp, kind: FloatKind, operands: &[&B]) -> B {
        let inputs: SmallVec<[Encoded<B>; 3]> =
            operands.iter().map(|operand| self.float_input(kind, operand)).collect();
        let numbers: SmallVec<[B::Float; 3]> = inputs.iter().map(Encoded::number).collect();
        let others: SmallVec<[&B::Float; 2]> = numbers[1..].iter().collect();
        let inputs: SmallVec<[&Encoded<B>; 3]> = inputs.iter().collect();
        self.float_output(kind, &numbers[0].apply(operation, &others), &inputs)
    }

    pub(super) fn float_extremum(
        &mut self,
        which: Extremum,
        rule: NanRule,
        kind: FloatKind,
        a: &B,
        b: &B,
    ) -> B {
        let (a, b) = (self.float_input(kind, a), self.float_input(kind, b));
        let are_zeros = a.is(FloatClass::Zero) & b.is(FloatClass::Zero);
        let mut is_below = a.number().is_below(&b.number()) | are_zeros.clone() & a.is_negative();
        let nan_wins = match rule {
            NanRule::Propagate => true.into(),
            NanRule::Ignore => false.into(),
            NanRule::IgnoreQuiet => {
                // Releases and targets differ on the order of the zeros, so either may win.
                let swaps = self.perhaps(ChoiceKind::SignOfZero, are_zeros);
                is_below = is_below.clone() & !swaps.clone() | !is_below & swaps;
                self.perhaps(ChoiceKind::NaN, a.is_signalling() | b.is_signalling())
            }
        };
        let mut result = match which {
            Extremum::Min => Encoded::select(&is_below, &a, &b),
            Extremum::Max => Encoded::select(&is_below, &b, &a),
        };
        for (one, other) in [(&a, &b), (&b, &a)] {
            let winner = Encoded::select(&nan_wins, one, other);
            result = Encoded::select(&one.is(FloatClass::NaN), &winner, &result);
        }
        self.float_output(kind, &result.number(), &[&a, &b])
    }

    /// A float rounded to an integer, and whether that fits in `width` bits.
    pub(super) fn float_to_integer(
        &mut self,
        kind: FloatKind,
        a: &B,
        rounding: Rounding,
        sign: Sign,
        width: u32,
    ) -> (B, B::Bool) {
        let a = self.float_input(kind, a);
        self.note_approximations(kind, &[]);
        let rounded = a.number().apply(FloatOp::Round(rounding), &[]);
        // Both limits are zero or a power of two, so they are exact unless they are infinite.
        let least = B::Float::from_integer(kind, &Word::least(width, sign).into(), sign);
        let past_width = if sign == Sign::Signed { width } else { width + 1 };
        let past = Word::least(past_width, Sign::Signed).into();
        let past = B::Float::from_integer(kind, &past, Sign::Unsigned);
        let fits = rounded.is_below(&past)
            & !rounded.is_below(&least)
            & !rounded.has_class(FloatClass::Infinite);
        (rounded.to_integer(sign, width), fits)
    }
}

/// C's `fmod`, which has the sign of `a` and is smaller than `b`. No step here rounds.
fn truncated_remainder<B: BitVector>(a: &Encoded<B>, b: &Encoded<B>) -> B::Float {
    let divisor = b.magnitude().number();
    let nearest = a.magnitude().number().apply(FloatOp::Remainder, &[&divisor]);
    let is_too_low = nearest.is_below(&Encoded::<B>::zero(a.kind).number());
    let raised = Encoded::of(a.kind, &nearest.apply(FloatOp::Add, &[&divisor]));
    let remainder = Encoded::<B>::select(&is_too_low, &raised, &Encoded::of(a.kind, &nearest));
    remainder.with_sign(&a.is_negative()).number()
}

/// Whether a float is in one of the classes that the mask of `llvm.is.fpclass` names.
pub fn is_in_classes<B: BitVector>(a: &Encoded<B>, mask: &B) -> B::Bool {
    use FloatClass::*;
    let is_normal = !(a.is(NaN) | a.is(Infinite) | a.is(Zero) | a.is(Subnormal));
    let mut is_named =
        a.is_signalling() & mask.bit(0) | a.is(NaN) & !a.is_signalling() & mask.bit(1);
    // The negative classes count up from bit 2, and the positive ones down from bit 9.
    for (step, is_in) in (0..).zip([a.is(Infinite), is_normal, a.is(Subnormal), a.is(Zero)]) {
        let bit = a.is_negative() & mask.bit(2 + step) | !a.is_negative() & mask.bit(9 - step);
        is_named = is_named | is_in & bit;
    }
    is_named
}
