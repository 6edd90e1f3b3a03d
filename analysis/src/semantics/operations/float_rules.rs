//! The rules that all floating-point operations share: fast-math flags, denormal modes, and which
//! NaN comes out.
//!
//! The extra payloads that WebAssembly and SPARC may give a NaN are not among the choices.

use super::evaluator::Evaluator;
use super::float_format::Encoded;
use crate::ir::{DenormalKind, Flags, FloatKind};
use crate::semantics::machine::{Approximation, ChoiceKind};
use crate::semantics::theory::{BitVector, FloatClass, FloatingPoint};

const REWRITING: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN);

impl<B: BitVector> Evaluator<'_, B> {
    /// Applies `nnan`, `ninf` and `nsz` to an operand or a result.
    pub(super) fn fast_math(&mut self, kind: FloatKind, bits: &B) -> Encoded<B> {
        let value = Encoded { kind, bits: bits.clone() };
        self.promise(Flags::NNAN, || value.is(FloatClass::NaN));
        self.promise(Flags::NINF, || value.is(FloatClass::Infinite));
        if !self.flags.contains(Flags::NSZ) {
            return value;
        }
        let flips = self.perhaps(ChoiceKind::SignOfZero, value.is(FloatClass::Zero));
        Encoded::select(&flips, &value.negated(), &value)
    }

    /// An operand of arithmetic, of a comparison or of a conversion.
    pub(super) fn float_input(&mut self, kind: FloatKind, bits: &B) -> Encoded<B> {
        let value = Encoded { kind, bits: bits.clone() };
        let flushed = match self.setting.denormals.mode_of(kind).input {
            DenormalKind::Ieee => value,
            DenormalKind::Dynamic => self.perhaps_flushed(DenormalKind::Dynamic, value),
            mode => {
                let is_subnormal = value.is(FloatClass::Subnormal);
                self.flushed_if(is_subnormal, mode, &value)
            }
        };
        self.fast_math(kind, &flushed.bits)
    }

    /// The result of arithmetic or of a conversion, from the number that IEEE 754 gives.
    pub(super) fn float_output(
        &mut self,
        kind: FloatKind,
        number: &B::Float,
        operands: &[&Encoded<B>],
    ) -> B {
        self.note_approximations(kind, operands);
        let mut result = Encoded::of(kind, number);
        let is_nan = number.has_class(FloatClass::NaN);
        if let Some(choice) = self.choose(ChoiceKind::NaN, 4, &is_nan) {
            result.bits = number.to_bits_or(&chosen_nan(kind, &choice, operands).bits);
        }
        let mode = self.setting.denormals.mode_of(kind).output;
        if mode != DenormalKind::Ieee {
            result = self.perhaps_flushed(mode, result);
        }
        self.fast_math(kind, &result.bits).bits
    }

    pub(super) fn note_approximations(&mut self, kind: FloatKind, operands: &[&Encoded<B>]) {
        if self.flags.intersects(REWRITING) {
            self.machine.approximated(Approximation::FastMath);
        }
        let mut kinds = operands.iter().map(|operand| operand.kind).chain([kind]);
        if kinds.any(|kind| kind == FloatKind::PpcFp128) {
            self.machine.approximated(Approximation::DoubleDouble);
        }
    }

    fn perhaps_flushed(&mut self, mode: DenormalKind, value: Encoded<B>) -> Encoded<B> {
        let flushes = self.perhaps(ChoiceKind::Flush, value.is(FloatClass::Subnormal));
        self.flushed_if(flushes, mode, &value)
    }

    fn flushed_if(
        &mut self,
        flushes: B::Bool,
        mode: DenormalKind,
        value: &Encoded<B>,
    ) -> Encoded<B> {
        let keeps_sign = match mode {
            DenormalKind::PositiveZero => false.into(),
            DenormalKind::Ieee | DenormalKind::PreserveSign => true.into(),
            DenormalKind::Dynamic => self.perhaps(ChoiceKind::Flush, flushes.clone()),
        };
        let zero = Encoded::zero(value.kind).with_sign(&(keeps_sign & value.is_negative()));
        Encoded::select(&flushes, &zero, value)
    }
}

/// A NaN has either sign, and no payload or that of an operand that is a NaN, made quiet or not.
/// The four bits of `choice` are the sign, whether a signalling NaN stays one, and the operand.
fn chosen_nan<B: BitVector>(kind: FloatKind, choice: &B, operands: &[&Encoded<B>]) -> Encoded<B> {
    let mut payload = Encoded::empty_payload(kind);
    for (number, operand) in (1..).zip(operands) {
        let is_source = choice.extract(2, 2).is(number) & operand.is(FloatClass::NaN);
        payload = B::select(&is_source, &operand.payload_in(kind), &payload);
    }
    Encoded::nan(kind, &choice.bit(0), !choice.bit(1), &payload)
}
