//! The theory on `Narrow` bit-vectors, and on the floats that fit in one.

use super::narrow::Narrow;
use super::number::Number;
use super::operator::{BinaryOp, Relation, Sign};
use super::traits::{BitVector, FloatClass, FloatOp, FloatingPoint};
use super::word::Word;
use crate::ir::FloatKind;

impl BitVector for Narrow {
    type Bool = bool;
    type Float = NarrowNumber;

    #[inline(always)]
    fn width(&self) -> u32 {
        self.width
    }

    /// It has no `Word` to lend, so it cannot be an index into a struct or a vector.
    fn as_constant(&self) -> Option<&Word> {
        None
    }

    #[inline(always)]
    fn literal(width: u32, value: i64) -> Narrow {
        Narrow::new(width, value as u64)
    }

    #[inline(always)]
    fn binary(&self, operation: BinaryOp, other: &Narrow) -> Narrow {
        self.compute(operation, other)
    }

    #[inline(always)]
    fn test(&self, relation: Relation, other: &Narrow) -> bool {
        self.holds(relation, other)
    }

    #[inline(always)]
    fn extract(&self, low: u32, width: u32) -> Narrow {
        self.slice(Sign::Unsigned, low, width)
    }

    fn concat(&self, low: &Narrow) -> Narrow {
        Narrow::new(self.width + low.width, self.bits << low.width | low.bits)
    }

    #[inline(always)]
    fn extend(&self, sign: Sign, width: u32) -> Narrow {
        self.slice(sign, 0, width)
    }

    #[inline(always)]
    fn select(condition: &bool, if_true: &Narrow, if_false: &Narrow) -> Narrow {
        if *condition { *if_true } else { *if_false }
    }
}

/// A `Number` whose format has up to 64 bits.
#[derive(Clone, Copy)]
pub struct NarrowNumber(Number);

impl FloatingPoint<Narrow> for NarrowNumber {
    fn from_bits(kind: FloatKind, bits: &Narrow) -> NarrowNumber {
        NarrowNumber(Number::from_bits(kind, &(*bits).into()))
    }

    fn to_bits(&self) -> Narrow {
        self.0.to_bits().into()
    }

    fn from_integer(kind: FloatKind, integer: &Narrow, sign: Sign) -> NarrowNumber {
        NarrowNumber(Number::from_integer(kind, &(*integer).into(), sign))
    }

    fn to_integer(&self, sign: Sign, width: u32) -> Narrow {
        self.0.to_integer(sign, width).into()
    }

    fn convert(&self, kind: FloatKind) -> NarrowNumber {
        NarrowNumber(self.0.convert(kind))
    }

    fn apply(&self, operation: FloatOp, others: &[&NarrowNumber]) -> NarrowNumber {
        let others: Vec<&Number> = others.iter().map(|other| &other.0).collect();
        NarrowNumber(self.0.apply(operation, &others))
    }

    fn is_equal(&self, other: &NarrowNumber) -> bool {
        self.0.is_equal(&other.0)
    }

    fn is_below(&self, other: &NarrowNumber) -> bool {
        self.0.is_below(&other.0)
    }

    fn has_class(&self, class: FloatClass) -> bool {
        self.0.has_class(class)
    }
}
