//! Bit-vectors of up to 64 bits, for evaluations in which no value on the way is wider.
//!
//! Unlike a `Word` it owns nothing, so the compiler keeps it in registers. With the evaluator's lines
//! inlined, an operation is little more than the host's instruction.

use super::number::Number;
use super::traits::{BitVector, FloatClass, FloatOp, FloatingPoint};
use super::word::{BinaryOp, Checked, Relation, Sign, Word};
use crate::ir::FloatKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Narrow {
    /// Those above the width are clear.
    pub bits: u64,
    /// From 1 to 64.
    pub width: u32,
}

impl Narrow {
    /// The low `width` bits of a machine word.
    #[inline(always)]
    pub fn new(width: u32, bits: u64) -> Narrow {
        Narrow { bits: bits & (u64::MAX >> (64 - width)), width }
    }

    #[inline(always)]
    pub(super) fn value(&self, sign: Sign) -> i128 {
        self.read(self.bits, sign)
    }

    /// One reading of the low bits of a machine word, as many as this word has.
    #[inline(always)]
    fn read(&self, bits: u64, sign: Sign) -> i128 {
        let spare = 64 - self.width;
        match sign {
            Sign::Signed => ((bits << spare) as i64 >> spare).into(),
            Sign::Unsigned => (bits << spare >> spare).into(),
        }
    }

    /// The `width` bits from bit `low` upwards, of one reading.
    #[inline(always)]
    pub(super) fn slice(&self, sign: Sign, low: u32, width: u32) -> Narrow {
        Narrow::new(width, (self.value(sign) >> low) as u64)
    }

    #[inline(always)]
    fn compute(&self, operation: BinaryOp, a: u64, b: u64) -> u64 {
        let signed = |bits| self.read(bits, Sign::Signed) as i64;
        match operation {
            BinaryOp::Add => a.wrapping_add(b),
            BinaryOp::Sub => a.wrapping_sub(b),
            BinaryOp::Mul => a.wrapping_mul(b),
            BinaryOp::SDiv if b == 0 && signed(a) < 0 => 1,
            BinaryOp::UDiv | BinaryOp::SDiv if b == 0 => u64::MAX,
            BinaryOp::URem | BinaryOp::SRem if b == 0 => a,
            BinaryOp::UDiv => a / b,
            BinaryOp::URem => a % b,
            BinaryOp::SDiv => signed(a).wrapping_div(signed(b)) as u64,
            BinaryOp::SRem => signed(a).wrapping_rem(signed(b)) as u64,
            BinaryOp::Shl | BinaryOp::LShr if b >= 64 => 0,
            BinaryOp::Shl => a << b,
            BinaryOp::LShr => a >> b,
            BinaryOp::AShr => (signed(a) >> b.min(63)) as u64,
            BinaryOp::And => a & b,
            BinaryOp::Or => a | b,
            BinaryOp::Xor => a ^ b,
        }
    }
}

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
        Narrow::new(self.width, self.compute(operation, self.bits, other.bits))
    }

    #[inline(always)]
    fn test(&self, relation: Relation, other: &Narrow) -> bool {
        let (a, b) = (self.bits, other.bits);
        match relation {
            Relation::Equal => a == b,
            Relation::Less(sign) => self.read(a, sign) < self.read(b, sign),
            Relation::Overflows(operation, sign) => {
                let (a, b) = (self.read(a, sign), self.read(b, sign));
                // Only an unsigned product can wrap here. It is then negative, which no reading is.
                let exact = match operation {
                    Checked::Add => a + b,
                    Checked::Sub => a - b,
                    Checked::Mul => a.wrapping_mul(b),
                };
                self.read(exact as u64, sign) != exact
            }
        }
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
