//! The names of the operations and relations on bit-vectors.

use strum::EnumIter;

use crate::ir::{IntPredicate, Opcode};

/// How the bits of an integer are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sign {
    Signed,
    Unsigned,
}

impl Sign {
    pub const BOTH: [Sign; 2] = [Sign::Signed, Sign::Unsigned];

    /// An equality counts as unsigned.
    #[inline]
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
