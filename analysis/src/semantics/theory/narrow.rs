//! Bit-vectors of up to 64 bits, for evaluations in which no value on the way is wider.
//!
//! Unlike a `Word` it owns nothing, so the compiler keeps it in registers. With the evaluator's lines
//! inlined, an operation is little more than the host's instruction.

use super::operator::{BinaryOp, Checked, Relation, Sign};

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
    pub(super) fn compute(&self, operation: BinaryOp, other: &Narrow) -> Narrow {
        Narrow::new(self.width, self.compute_bits(operation, self.bits, other.bits))
    }

    #[inline(always)]
    pub(super) fn holds(&self, relation: Relation, other: &Narrow) -> bool {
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
    fn compute_bits(&self, operation: BinaryOp, a: u64, b: u64) -> u64 {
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
