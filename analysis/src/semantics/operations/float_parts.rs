//! The intrinsics that take a float apart or put one together.
//!
//! Exponents are handled in `fp128`, where every number of a format of up to 64 bits is normal.

use super::evaluator::{Evaluator, Result, exactly, format_of};
use super::float_format::Encoded;
use super::integer::extremum;
use crate::ir::{FloatKind, Type};
use crate::semantics::datum::{Datum, Scalar};
use crate::semantics::intrinsic::{Extremum, FloatIntrinsic, FloatPair};
use crate::semantics::machine::{ChoiceKind, Unsupported};
use crate::semantics::operation::Operation;
use crate::semantics::theory::{
    BinaryOp, BitVector, FloatClass, FloatOp, FloatingPoint, LibraryFunction, Rounding, Sign,
};

const QUAD: FloatKind = FloatKind::Fp128;
const FRACTION_WIDTH: u32 = 112;
const EXPONENT_WIDTH: u32 = 15;
const BIAS: i64 = 16383;

/// Scaling by this power of two takes any `double` past its range, and none past that of `fp128`.
const FURTHEST_SCALE: i64 = 4096;

impl<B: BitVector> Evaluator<'_, B> {
    pub(super) fn ldexp(&mut self, kind: FloatKind, a: &B, exponent: &B) -> Result<B> {
        let a = self.float_input(kind, a);
        let exponent = exponent.resize(Sign::Signed, exponent.width().max(32));
        let number = |value| B::literal(exponent.width(), value);
        let clamped = extremum(Extremum::Min, Sign::Signed, &exponent, &number(FURTHEST_SCALE));
        let clamped = extremum(Extremum::Max, Sign::Signed, &clamped, &number(-FURTHEST_SCALE));
        let biased = clamped.binary(BinaryOp::Add, &number(BIAS)).extract(0, EXPONENT_WIDTH + 1);
        let scale = B::Float::from_bits(QUAD, &biased.concat(&B::literal(FRACTION_WIDTH, 0)));
        let exact = widened(&a)?.apply(FloatOp::Mul, &[&scale]);
        Ok(self.float_output(kind, &exact.convert(kind), &[&a]))
    }

    pub(super) fn float_pair(
        &mut self,
        pair: FloatPair,
        operation: &Operation<'_>,
        operands: &[&Datum<B>],
    ) -> Result<Datum<B>> {
        let [ty] = exactly(&operation.operands)?;
        let kind = format_of(ty)?;
        let members = (0..2).map(|member| {
            let result = operation.result.member(member).ok_or(Unsupported::Malformed)?.scalar();
            self.lanewise(operands, |this, lanes| {
                let [a] = exactly(lanes)?;
                let mut intrinsic = |it| this.float_intrinsic(it, kind, lanes, result);
                Ok(Scalar::new(match (pair, member) {
                    (FloatPair::SinCos, 0) => {
                        intrinsic(FloatIntrinsic::Library(LibraryFunction::Sin))?
                    }
                    (FloatPair::SinCos, _) => {
                        intrinsic(FloatIntrinsic::Library(LibraryFunction::Cos))?
                    }
                    (FloatPair::Modf, 0) => this.fractional_part(kind, &a.bits),
                    (FloatPair::Modf, _) => intrinsic(FloatIntrinsic::Round(Rounding::TowardZero))?,
                    (FloatPair::Frexp, 0) => this.significand(kind, &a.bits)?,
                    (FloatPair::Frexp, _) => this.exponent(kind, &a.bits, result)?,
                }))
            })
        });
        members.collect::<Result<_>>().map(Datum::Members)
    }

    /// It has the sign of `a`, and is zero for an infinity.
    fn fractional_part(&mut self, kind: FloatKind, a: &B) -> B {
        let a = self.float_input(kind, a);
        let whole = a.number().apply(FloatOp::Round(Rounding::TowardZero), &[]);
        let rest = Encoded::of(kind, &a.number().apply(FloatOp::Sub, &[&whole]));
        let rest = Encoded::<B>::select(&a.is(FloatClass::Infinite), &Encoded::zero(kind), &rest);
        self.float_output(kind, &rest.with_sign(&a.is_negative()).number(), &[&a])
    }

    /// From a half up to one, or `a` itself if that is zero or not finite.
    fn significand(&mut self, kind: FloatKind, a: &B) -> Result<B> {
        let a = self.float_input(kind, a);
        let fraction = widened(&a)?.to_bits().extract(0, FRACTION_WIDTH);
        let top = B::from_bool(&a.is_negative()).concat(&B::literal(EXPONENT_WIDTH, BIAS - 1));
        let scaled = B::Float::from_bits(QUAD, &top.concat(&fraction)).convert(kind);
        let stays = a.is(FloatClass::Zero) | a.is(FloatClass::Infinite) | a.is(FloatClass::NaN);
        let result = Encoded::select(&stays, &a, &Encoded::of(kind, &scaled));
        Ok(self.float_output(kind, &result.number(), &[&a]))
    }

    fn exponent(&mut self, kind: FloatKind, a: &B, ty: Type) -> Result<B> {
        let (a, width) = (self.float_input(kind, a), self.width_of(ty)?);
        let biased = widened(&a)?.to_bits().extract(FRACTION_WIDTH, EXPONENT_WIDTH);
        let biased = biased.extend(Sign::Unsigned, 32);
        let exponent = biased.binary(BinaryOp::Sub, &B::literal(32, BIAS - 1));
        let exponent = B::select(&a.is(FloatClass::Zero), &B::literal(32, 0), &exponent);
        let is_open = a.is(FloatClass::Infinite) | a.is(FloatClass::NaN);
        let exponent = exponent.resize(Sign::Signed, width);
        Ok(self.arbitrary_if(ChoiceKind::Unspecified, &is_open, exponent))
    }
}

fn widened<B: BitVector>(a: &Encoded<B>) -> Result<B::Float> {
    if a.kind.bits() > 64 {
        return Err(Unsupported::Type(Type::float(a.kind)));
    }
    Ok(a.number().convert(QUAD))
}
