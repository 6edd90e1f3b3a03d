//! Floats as their bits. Classes and comparisons are exact, and arithmetic gives unknown bits unless
//! its operands are constants.

use super::vector::{Bit, Bits};
use crate::domains::float_classes::fraction_width;
use crate::ir::FloatKind;
use crate::semantics::{BitVector, FloatClass, FloatOp, FloatingPoint, Number, Sign, Word};

#[derive(Clone)]
pub struct Float {
    kind: FloatKind,
    bits: Bits,
}

impl Float {
    fn number(&self) -> Option<Number> {
        Some(FloatingPoint::<Word>::from_bits(self.kind, self.bits.constant.as_ref()?))
    }

    fn of(kind: FloatKind, number: Option<Number>) -> Self {
        let bits = number.map(|number| FloatingPoint::<Word>::to_bits(&number).into());
        Float { kind, bits: bits.unwrap_or_else(|| Bits::unknown(kind.bits())) }
    }

    fn magnitude(&self) -> Bits {
        self.bits.extract(0, self.kind.bits() - 1)
    }

    /// `by_bits` is asked only about two numbers that are not both zero.
    fn compare(&self, other: &Self, of_zeros: bool, by_bits: impl FnOnce() -> Bit) -> Bit {
        if fraction_width(self.kind).is_none() {
            return Bit::unknown();
        }
        let are_zeros = self.has_class(FloatClass::Zero) & other.has_class(FloatClass::Zero);
        let are_ordered = !self.has_class(FloatClass::NaN) & !other.has_class(FloatClass::NaN);
        are_ordered & if of_zeros { are_zeros | by_bits() } else { !are_zeros & by_bits() }
    }
}

impl FloatingPoint<Bits> for Float {
    fn from_bits(kind: FloatKind, bits: &Bits) -> Self {
        Float { kind, bits: bits.clone() }
    }

    fn to_bits(&self) -> Bits {
        self.bits.clone()
    }

    fn from_integer(kind: FloatKind, integer: &Bits, sign: Sign) -> Self {
        Float::of(
            kind,
            integer
                .constant
                .as_ref()
                .map(|word| FloatingPoint::<Word>::from_integer(kind, word, sign)),
        )
    }

    fn to_integer(&self, sign: Sign, width: u32) -> Bits {
        let integer =
            self.number().map(|number| FloatingPoint::<Word>::to_integer(&number, sign, width));
        integer.map_or_else(|| Bits::unknown(width), Bits::from)
    }

    fn convert(&self, kind: FloatKind) -> Self {
        Float::of(kind, self.number().map(|number| FloatingPoint::<Word>::convert(&number, kind)))
    }

    fn apply(&self, operation: FloatOp, others: &[&Self]) -> Self {
        let compute = || {
            let others: Vec<Number> =
                others.iter().map(|other| other.number()).collect::<Option<_>>()?;
            let others: Vec<&Number> = others.iter().collect();
            Some(FloatingPoint::<Word>::apply(&self.number()?, operation, &others))
        };
        // The target's maths library may give another result than the host's.
        Float::of(
            self.kind,
            if matches!(operation, FloatOp::Library(_)) { None } else { compute() },
        )
    }

    fn is_equal(&self, other: &Self) -> Bit {
        if let (Some(a), Some(b)) = (self.number(), other.number()) {
            return FloatingPoint::<Word>::is_equal(&a, &b).into();
        }
        self.compare(other, true, || self.bits.equals(&other.bits))
    }

    fn is_below(&self, other: &Self) -> Bit {
        if let (Some(a), Some(b)) = (self.number(), other.number()) {
            return FloatingPoint::<Word>::is_below(&a, &b).into();
        }
        self.compare(other, false, || {
            let (a, b) = (self.magnitude(), other.magnitude());
            let (is_negative, is_other_negative) =
                (self.bits.is_negative(), other.bits.is_negative());
            is_negative.clone() & (!is_other_negative.clone() | b.is_less(Sign::Unsigned, &a))
                | !is_negative & !is_other_negative & a.is_less(Sign::Unsigned, &b)
        })
    }

    fn has_class(&self, class: FloatClass) -> Bit {
        if let Some(number) = self.number() {
            return FloatingPoint::<Word>::has_class(&number, class).into();
        }
        let Some(width) = fraction_width(self.kind) else { return Bit::unknown() };
        let exponent = self.bits.extract(width, self.kind.bits() - 1 - width);
        let has_no_fraction = self.bits.extract(0, width).is(0);
        match class {
            FloatClass::NaN => exponent.is(-1) & !has_no_fraction,
            FloatClass::Infinite => exponent.is(-1) & has_no_fraction,
            FloatClass::Zero => exponent.is(0) & has_no_fraction,
            FloatClass::Subnormal => exponent.is(0) & !has_no_fraction,
        }
    }
}
