//! The traits, for numbers.

use std::cmp::Ordering;

use super::number::Number;
use super::operator::{BinaryOp, Relation, Sign};
use super::traits::{BitVector, Boolean, FloatClass, FloatOp, FloatingPoint};
use super::word::Word;
use crate::ir::FloatKind;

impl Boolean for bool {
    #[inline(always)]
    fn is_false(&self) -> bool {
        !self
    }
}

impl BitVector for Word {
    type Bool = bool;
    type Float = Number;

    #[inline(always)]
    fn width(&self) -> u32 {
        self.bits()
    }

    fn as_constant(&self) -> Option<&Word> {
        Some(self)
    }

    #[inline(always)]
    fn binary(&self, operation: BinaryOp, other: &Word) -> Word {
        self.compute(operation, other)
    }

    #[inline(always)]
    fn test(&self, relation: Relation, other: &Word) -> bool {
        self.holds(relation, other)
    }

    #[inline(always)]
    fn extract(&self, low: u32, width: u32) -> Word {
        self.slice(Sign::Unsigned, low, width)
    }

    fn concat(&self, low: &Word) -> Word {
        let width = self.width() + low.width();
        if let (Some(high), Some(low), ..=64) = (self.to_narrow(), low.to_narrow(), width) {
            return high.concat(&low).into();
        }
        let high = self.value(Sign::Unsigned) << low.width() as usize;
        Word::new(width, high | low.value(Sign::Unsigned))
    }

    #[inline(always)]
    fn extend(&self, sign: Sign, width: u32) -> Word {
        self.slice(sign, 0, width)
    }

    #[inline(always)]
    fn select(condition: &bool, if_true: &Word, if_false: &Word) -> Word {
        if *condition { if_true.clone() } else { if_false.clone() }
    }

    fn count_ones(&self) -> Word {
        Word::new(self.width(), self.ones())
    }

    fn leading_zeros(&self) -> Word {
        Word::new(self.width(), self.zeros_above())
    }

    fn trailing_zeros(&self) -> Word {
        Word::new(self.width(), self.zeros_below())
    }
}

impl FloatingPoint<Word> for Number {
    fn from_bits(kind: FloatKind, bits: &Word) -> Number {
        Number { kind, bits: bits.to_u128().unwrap_or_default() }
    }

    fn to_bits(&self) -> Word {
        match self.kind.bits() {
            width @ ..=64 => Word::from_i64(width, self.bits as i64),
            width => Word::new(width, self.bits),
        }
    }

    fn from_integer(kind: FloatKind, integer: &Word, sign: Sign) -> Number {
        Number::nearest_to(kind, integer.value(sign))
    }

    fn to_integer(&self, _: Sign, width: u32) -> Word {
        Word::new(width, self.integer_part())
    }

    fn convert(&self, kind: FloatKind) -> Number {
        self.in_format(kind)
    }

    fn apply(&self, operation: FloatOp, others: &[&Number]) -> Number {
        self.compute(operation, others)
    }

    fn is_equal(&self, other: &Number) -> bool {
        self.order(*other) == Some(Ordering::Equal)
    }

    fn is_below(&self, other: &Number) -> bool {
        self.order(*other) == Some(Ordering::Less)
    }

    fn has_class(&self, class: FloatClass) -> bool {
        self.is_in(class)
    }
}
