//! Bit-vectors as numbers. One of up to 64 bits is a machine word, and needs no allocation.
//!
//! The narrow cases are always inlined and the wide ones never, so that where the interpreter knows
//! a width, an operation is little more than the host's instruction.

use dashu_int::IBig;
use dashu_int::ops::{BitTest, UnsignedAbs};
use strum::EnumIter;

use crate::ir::{IntPredicate, Opcode, signed, wrapped};

/// How the bits of an integer are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sign {
    Signed,
    Unsigned,
}

impl Sign {
    pub const BOTH: [Sign; 2] = [Sign::Signed, Sign::Unsigned];

    /// An equality counts as unsigned.
    pub fn of(predicate: IntPredicate) -> Sign {
        if predicate.is_signed() { Sign::Signed } else { Sign::Unsigned }
    }

    pub fn other(self) -> Sign {
        if self == Sign::Signed { Sign::Unsigned } else { Sign::Signed }
    }
}

/// `bvadd` and its kin. As in SMT-LIB, `x / 0` is all ones (or 1, if `x` is negative), `x % 0` is
/// `x`, and a shift by the width or more shifts every bit out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
}

impl BinaryOp {
    pub fn of(opcode: Opcode) -> Option<BinaryOp> {
        Some(match opcode {
            Opcode::Add => BinaryOp::Add,
            Opcode::Sub => BinaryOp::Sub,
            Opcode::Mul => BinaryOp::Mul,
            Opcode::UDiv => BinaryOp::UDiv,
            Opcode::SDiv => BinaryOp::SDiv,
            Opcode::URem => BinaryOp::URem,
            Opcode::SRem => BinaryOp::SRem,
            Opcode::Shl => BinaryOp::Shl,
            Opcode::LShr => BinaryOp::LShr,
            Opcode::AShr => BinaryOp::AShr,
            Opcode::And => BinaryOp::And,
            Opcode::Or => BinaryOp::Or,
            Opcode::Xor => BinaryOp::Xor,
            _ => return None,
        })
    }

    /// Whether it is a quotient or a remainder.
    pub fn is_division(self) -> bool {
        matches!(self, BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr)
    }
}

/// The operations that can be tested for overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Checked {
    Add,
    Sub,
    Mul,
}

impl From<Checked> for BinaryOp {
    fn from(operation: Checked) -> BinaryOp {
        match operation {
            Checked::Add => BinaryOp::Add,
            Checked::Sub => BinaryOp::Sub,
            Checked::Mul => BinaryOp::Mul,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    /// `=`.
    Equal,
    /// `bvslt` or `bvult`.
    Less(Sign),
    /// `bvsaddo`, `bvumulo` and their kin.
    Overflows(Checked, Sign),
}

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
        Word { width, magnitude: Magnitude::Narrow(bits & (u64::MAX >> (64 - width))) }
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
            (&Magnitude::Narrow(bits), _) => self.read(bits, sign).into(),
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

    /// One reading of the low bits of a machine word, as many as this word has.
    #[inline(always)]
    fn read(&self, bits: u64, sign: Sign) -> i128 {
        let spare = 64 - self.width;
        match sign {
            Sign::Signed => ((bits << spare) as i64 >> spare).into(),
            Sign::Unsigned => (bits << spare >> spare).into(),
        }
    }

    #[inline(always)]
    pub(super) fn compute(&self, operation: BinaryOp, other: &Word) -> Word {
        match (&self.magnitude, &other.magnitude) {
            (&Magnitude::Narrow(a), &Magnitude::Narrow(b)) => {
                Word::narrow(self.width, self.compute_narrow(operation, a, b))
            }
            _ => Word::new(self.width, self.compute_wide(operation, other)),
        }
    }

    #[inline(always)]
    fn compute_narrow(&self, operation: BinaryOp, a: u64, b: u64) -> u64 {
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

    #[inline(always)]
    pub(super) fn holds(&self, relation: Relation, other: &Word) -> bool {
        let (Some(a), Some(b)) = (self.as_narrow(), other.as_narrow()) else {
            return self.holds_wide(relation, other);
        };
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
        match self.magnitude {
            Magnitude::Narrow(bits) if width <= 64 => {
                Word::narrow(width, (self.read(bits, sign) >> low) as u64)
            }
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
