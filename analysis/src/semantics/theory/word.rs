//! Bit-vectors as numbers. One of up to 64 bits is computed as a `Narrow`, and needs no allocation.

use dashu_int::IBig;
use dashu_int::ops::{BitTest, UnsignedAbs};

use super::narrow::Narrow;
use super::operator::{BinaryOp, Checked, Relation, Sign};
use crate::ir::{signed, wrapped};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Word {
    width: u32,
    /// The unsigned value. The width alone decides which variant holds it.
    magnitude: Magnitude,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Magnitude {
    Narrow(u64),
    Wide(Box<IBig>),
}

impl From<Narrow> for Word {
    #[inline(always)]
    fn from(Narrow { bits, width }: Narrow) -> Word {
        Word { width, magnitude: Magnitude::Narrow(bits) }
    }
}

impl From<Word> for Narrow {
    /// A wider word keeps its low 64 bits.
    #[inline(always)]
    fn from(Word { width, magnitude }: Word) -> Narrow {
        match magnitude {
            Magnitude::Narrow(bits) => Narrow { bits, width },
            Magnitude::Wide(value) => Narrow::new(64, wrapped(*value, 64).try_into().unwrap_or(0)),
        }
    }
}

impl Word {
    /// `value` modulo 2 to the `width`.
    #[inline(never)]
    pub fn new(width: u32, value: impl Into<IBig>) -> Word {
        let value = wrapped(value.into(), width);
        match u64::try_from(&value) {
            Ok(narrow) if width <= 64 => Word::narrow(width, narrow),
            _ => Word { width, magnitude: Magnitude::Wide(Box::new(value)) },
        }
    }

    #[inline(always)]
    pub fn from_i64(width: u32, value: i64) -> Word {
        if width <= 64 { Word::narrow(width, value as u64) } else { Word::new(width, value) }
    }

    /// The low `width` bits of a machine word. The width is from 1 to 64.
    #[inline(always)]
    pub fn narrow(width: u32, bits: u64) -> Word {
        Narrow::new(width, bits).into()
    }

    #[inline(always)]
    pub fn least(width: u32, sign: Sign) -> Word {
        match sign {
            Sign::Signed if width <= 64 => Word::narrow(width, 1 << (width - 1)),
            Sign::Signed => Word::new(width, IBig::ONE << (width as usize - 1)),
            Sign::Unsigned => Word::from_i64(width, 0),
        }
    }

    pub fn greatest(width: u32, sign: Sign) -> Word {
        Word::least(width, sign).compute(BinaryOp::Sub, &Word::from_i64(width, 1))
    }

    #[inline(always)]
    pub fn bits(&self) -> u32 {
        self.width
    }

    pub fn value(&self, sign: Sign) -> IBig {
        match (&self.magnitude, sign) {
            (&Magnitude::Narrow(bits), _) => Narrow { bits, width: self.width }.value(sign).into(),
            (Magnitude::Wide(value), Sign::Signed) => signed(value, self.width),
            (Magnitude::Wide(value), Sign::Unsigned) => (**value).clone(),
        }
    }

    /// The bits of a word that has at most 64.
    #[inline(always)]
    pub fn as_narrow(&self) -> Option<u64> {
        match self.magnitude {
            Magnitude::Narrow(bits) => Some(bits),
            Magnitude::Wide(_) => None,
        }
    }

    /// The unsigned value, if it fits.
    pub fn to_u128(&self) -> Option<u128> {
        match &self.magnitude {
            Magnitude::Narrow(bits) => Some((*bits).into()),
            Magnitude::Wide(value) => u128::try_from(&**value).ok(),
        }
    }

    #[inline(always)]
    pub(super) fn to_narrow(&self) -> Option<Narrow> {
        Some(Narrow { bits: self.as_narrow()?, width: self.width })
    }

    #[inline]
    pub(super) fn compute(&self, operation: BinaryOp, other: &Word) -> Word {
        match (self.to_narrow(), other.to_narrow()) {
            (Some(a), Some(b)) => a.compute(operation, &b).into(),
            _ => Word::new(self.width, self.compute_wide(operation, other)),
        }
    }

    #[inline(never)]
    fn compute_wide(&self, operation: BinaryOp, other: &Word) -> IBig {
        let is_signed = matches!(operation, BinaryOp::SDiv | BinaryOp::SRem | BinaryOp::AShr);
        let sign = if is_signed { Sign::Signed } else { Sign::Unsigned };
        let (a, b) = (self.value(sign), other.value(sign));
        let amount = other.to_u128().unwrap_or(u128::MAX).min(self.width.into()) as usize;
        match operation {
            BinaryOp::Add => a + b,
            BinaryOp::Sub => a - b,
            BinaryOp::Mul => a * b,
            BinaryOp::SDiv if b.is_zero() && a < IBig::ZERO => IBig::ONE,
            BinaryOp::UDiv | BinaryOp::SDiv if b.is_zero() => IBig::NEG_ONE,
            BinaryOp::URem | BinaryOp::SRem if b.is_zero() => a,
            BinaryOp::UDiv | BinaryOp::SDiv => a / b,
            BinaryOp::URem | BinaryOp::SRem => a % b,
            BinaryOp::Shl => a << amount,
            BinaryOp::LShr | BinaryOp::AShr => a >> amount,
            BinaryOp::And => a & b,
            BinaryOp::Or => a | b,
            BinaryOp::Xor => a ^ b,
        }
    }

    #[inline]
    pub(super) fn holds(&self, relation: Relation, other: &Word) -> bool {
        match (self.to_narrow(), other.to_narrow()) {
            (Some(a), Some(b)) => a.holds(relation, &b),
            _ => self.holds_wide(relation, other),
        }
    }

    #[inline(never)]
    fn holds_wide(&self, relation: Relation, other: &Word) -> bool {
        match relation {
            Relation::Equal => self.magnitude == other.magnitude,
            Relation::Less(sign) => self.value(sign) < other.value(sign),
            Relation::Overflows(operation, sign) => {
                let (a, b) = (self.value(sign), other.value(sign));
                let exact = match operation {
                    Checked::Add => a + b,
                    Checked::Sub => a - b,
                    Checked::Mul => a * b,
                };
                Word::new(self.width, exact.clone()).value(sign) != exact
            }
        }
    }

    /// The `width` bits from bit `low` upwards, of one reading.
    #[inline(always)]
    pub(super) fn slice(&self, sign: Sign, low: u32, width: u32) -> Word {
        match self.to_narrow() {
            Some(narrow) if width <= 64 => narrow.slice(sign, low, width).into(),
            _ => self.slice_wide(sign, low, width),
        }
    }

    #[inline(never)]
    fn slice_wide(&self, sign: Sign, low: u32, width: u32) -> Word {
        Word::new(width, self.value(sign) >> low as usize)
    }

    pub(super) fn ones(&self) -> usize {
        self.value(Sign::Unsigned).unsigned_abs().count_ones()
    }

    pub(super) fn zeros_above(&self) -> usize {
        self.width as usize - self.value(Sign::Unsigned).bit_len()
    }

    pub(super) fn zeros_below(&self) -> usize {
        self.value(Sign::Unsigned).trailing_zeros().unwrap_or(self.width as usize)
    }
}
