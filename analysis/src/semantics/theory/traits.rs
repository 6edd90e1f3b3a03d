//! The traits. Each required method is one function of SMT-LIB's theories of bit-vectors and
//! floating-point numbers, and is total as it is there: nothing here knows of poison.

use std::ops::{BitAnd, BitOr, Not};

use super::operator::{BinaryOp, Checked, Relation, Sign};
use super::word::Word;
use crate::ir::FloatKind;

pub trait Boolean:
    Clone + From<bool> + Not<Output = Self> + BitAnd<Output = Self> + BitOr<Output = Self>
{
    /// Whether it is known to be false. This only saves work, so it may always say no.
    fn is_false(&self) -> bool;
}

/// The operands of one operation have the same width, unless it says otherwise.
pub trait BitVector: Clone + From<Word> {
    type Bool: Boolean;
    type Float: FloatingPoint<Self>;

    fn width(&self) -> u32;

    /// The value, if it is known that there is only one. It is always known for a literal.
    fn as_constant(&self) -> Option<&Word>;

    fn binary(&self, operation: BinaryOp, other: &Self) -> Self;

    fn test(&self, relation: Relation, other: &Self) -> Self::Bool;

    /// `extract`: the `width` bits from bit `low` upwards.
    fn extract(&self, low: u32, width: u32) -> Self;

    /// `concat`: these bits above those of `low`, which may have any width.
    fn concat(&self, low: &Self) -> Self;

    /// `sign_extend` or `zero_extend`, to a greater width.
    fn extend(&self, sign: Sign, width: u32) -> Self;

    /// `ite`.
    fn select(condition: &Self::Bool, if_true: &Self, if_false: &Self) -> Self;

    /// `value` modulo 2 to the `width`.
    #[inline(always)]
    fn literal(width: u32, value: i64) -> Self {
        Word::from_i64(width, value).into()
    }

    #[inline(always)]
    fn from_bool(condition: &Self::Bool) -> Self {
        Self::select(condition, &Self::literal(1, 1), &Self::literal(1, 0))
    }

    #[inline(always)]
    fn equals(&self, other: &Self) -> Self::Bool {
        self.test(Relation::Equal, other)
    }

    #[inline(always)]
    fn is(&self, value: i64) -> Self::Bool {
        self.equals(&Self::literal(self.width(), value))
    }

    #[inline(always)]
    fn is_less(&self, sign: Sign, other: &Self) -> Self::Bool {
        self.test(Relation::Less(sign), other)
    }

    #[inline(always)]
    fn overflows(&self, operation: Checked, sign: Sign, other: &Self) -> Self::Bool {
        self.test(Relation::Overflows(operation, sign), other)
    }

    #[inline(always)]
    fn bit(&self, index: u32) -> Self::Bool {
        self.extract(index, 1).is(1)
    }

    #[inline(always)]
    fn is_negative(&self) -> Self::Bool {
        self.bit(self.width() - 1)
    }

    /// Extends or truncates.
    #[inline(always)]
    fn resize(&self, sign: Sign, width: u32) -> Self {
        match width.cmp(&self.width()) {
            std::cmp::Ordering::Less => self.extract(0, width),
            std::cmp::Ordering::Equal => self.clone(),
            std::cmp::Ordering::Greater => self.extend(sign, width),
        }
    }

    /// SMT-LIB has none of the three counts, so by default they are worked out bit by bit.
    fn count_ones(&self) -> Self {
        let width = self.width();
        let bits = (0..width).map(|index| self.extract(index, 1).resize(Sign::Unsigned, width));
        bits.fold(Self::literal(width, 0), |count, bit| count.binary(BinaryOp::Add, &bit))
    }

    fn leading_zeros(&self) -> Self {
        let width = self.width();
        (0..width).fold(Self::literal(width, width.into()), |count, index| {
            let above = Self::literal(width, (width - 1 - index).into());
            Self::select(&self.bit(index), &above, &count)
        })
    }

    fn trailing_zeros(&self) -> Self {
        let width = self.width();
        (0..width).rev().fold(Self::literal(width, width.into()), |count, index| {
            Self::select(&self.bit(index), &Self::literal(width, index.into()), &count)
        })
    }
}

/// A number of one format. As in SMT-LIB there is only one NaN, with no sign or payload. Results
/// are rounded to the nearest, and ties to even.
pub trait FloatingPoint<Bits: BitVector>: Clone {
    /// `to_fp` of a bit-vector.
    fn from_bits(kind: FloatKind, bits: &Bits) -> Self;

    /// `fp.to_ieee_bv`. The bits of a NaN are not specified.
    fn to_bits(&self) -> Bits;

    /// The same, but a NaN has the given bits, which must be those of a NaN.
    fn to_bits_or(&self, nan: &Bits) -> Bits {
        Bits::select(&self.has_class(FloatClass::NaN), nan, &self.to_bits())
    }

    /// `to_fp` or `to_fp_unsigned` of an integer.
    fn from_integer(kind: FloatKind, integer: &Bits, sign: Sign) -> Self;

    /// `fp.to_sbv` or `fp.to_ubv`, towards zero. A result that does not fit is not specified.
    fn to_integer(&self, sign: Sign, width: u32) -> Bits;

    /// `to_fp` of another format.
    fn convert(&self, kind: FloatKind) -> Self;

    /// The operation on this number and its other operands, which have the same format.
    fn apply(&self, operation: FloatOp, others: &[&Self]) -> Self;

    /// `fp.eq`.
    fn is_equal(&self, other: &Self) -> Bits::Bool;

    /// `fp.lt`.
    fn is_below(&self, other: &Self) -> Bits::Bool;

    fn has_class(&self, class: FloatClass) -> Bits::Bool;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    /// `fp.rem`, whose quotient is rounded to the nearest. That of `frem` is rounded towards zero.
    Remainder,
    Fma,
    Sqrt,
    /// `fp.roundToIntegral`.
    Round(Rounding),
    /// To a solver, an uninterpreted function.
    Library(LibraryFunction),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    TiesToEven,
    TiesToAway,
    Up,
    Down,
    TowardZero,
}

/// `fp.isNaN`, `fp.isInfinite`, `fp.isZero` and `fp.isSubnormal`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatClass {
    NaN,
    Infinite,
    Zero,
    Subnormal,
}

/// The functions whose result is whatever the target's maths library gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LibraryFunction {
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Exp,
    Exp2,
    Exp10,
    Log,
    Log2,
    Log10,
    Pow,
}
