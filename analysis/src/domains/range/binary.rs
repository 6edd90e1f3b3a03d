//! The thirteen binary operations on integers.
//!
//! The operands are cut where the sign changes. On each pair of pieces, both the signed and the
//! unsigned reading are plain intervals, and the operation's extremes lie at their ends.

use dashu_int::IBig;
use dashu_int::ops::BitTest;
use itertools::iproduct;
use smallvec::{SmallVec, smallvec};

use super::interval::{Interval, power_of_two};
use super::set::{Intervals, Range};
use crate::ir::Flags;
use crate::semantics::BinaryOp;

/// Consecutive values of one sign, in both readings.
#[derive(Clone)]
pub(super) struct Piece {
    pub unsigned: Interval,
    pub signed: Interval,
}

impl Piece {
    pub fn is_negative(&self) -> bool {
        self.signed.min < IBig::ZERO
    }

    pub fn magnitude(&self) -> Interval {
        negated_if(self.is_negative(), self.signed.clone())
    }

    /// The mask of the low bits in which the values may differ.
    pub fn varying_bits(&self) -> IBig {
        let differing = &self.unsigned.min ^ &self.unsigned.max;
        (IBig::ONE << differing.bit_len()) - 1
    }

    /// The bits that are set in every value.
    pub fn certain_bits(&self) -> IBig {
        &self.unsigned.min & !self.varying_bits()
    }

    fn possible_bits(&self) -> IBig {
        &self.unsigned.min | self.varying_bits()
    }
}

fn negated_if(condition: bool, interval: Interval) -> Interval {
    if condition { interval.negated() } else { interval }
}

impl Range {
    /// The results of `self opcode other`, which are exact for two constants.
    pub fn binary(&self, opcode: BinaryOp, flags: Flags, other: &Range) -> Range {
        let operation = Operation { opcode, flags, width: self.width };
        let (ours, theirs) = (self.pieces(), other.pieces());
        let pairs = iproduct!(ours.iter(), theirs.iter());
        Range::covering(self.width, pairs.flat_map(|(a, b)| operation.apply(a, b)))
    }

    pub(super) fn pieces(&self) -> SmallVec<[Piece; 3]> {
        let mut pieces = SmallVec::new();
        let modulus = power_of_two(self.width);
        for part in self.signed_parts() {
            let negative = part.within(&Interval::new(-&modulus, -1));
            if !negative.is_empty() {
                let unsigned = Interval::new(&negative.min + &modulus, &negative.max + &modulus);
                pieces.push(Piece { unsigned, signed: negative });
            }
            let rest = part.within(&Interval::unsigned(self.width));
            if !rest.is_empty() {
                pieces.push(Piece { unsigned: rest.clone(), signed: rest });
            }
        }
        pieces
    }
}

struct Operation {
    opcode: BinaryOp,
    flags: Flags,
    width: u32,
}

impl Operation {
    fn apply(&self, a: &Piece, b: &Piece) -> Intervals {
        let exact = self.flags.contains(Flags::EXACT);
        let result = match self.opcode {
            BinaryOp::Add => return self.arithmetic(a, b, Interval::sum),
            BinaryOp::Sub => return self.arithmetic(a, b, Interval::difference),
            BinaryOp::Mul => return self.arithmetic(a, b, Interval::product),
            BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => return self.shift(a, b),
            BinaryOp::UDiv => a.unsigned.quotient(&b.unsigned, exact),
            BinaryOp::URem => a.unsigned.remainder(&b.unsigned),
            BinaryOp::SDiv => self.signed_quotient(a, b, exact),
            BinaryOp::SRem if self.signed_quotient(a, b, false).is_empty() => Interval::EMPTY,
            BinaryOp::SRem => negated_if(a.is_negative(), a.magnitude().remainder(&b.magnitude())),
            BinaryOp::And => self.and(a, b),
            BinaryOp::Or => self.or(a, b),
            BinaryOp::Xor => self.xor(a, b),
        };
        smallvec![result]
    }

    /// The values that both readings allow, without the overflows that the flags rule out.
    fn arithmetic(
        &self,
        a: &Piece,
        b: &Piece,
        combine: fn(&Interval, &Interval) -> Interval,
    ) -> Intervals {
        let mut unsigned = combine(&a.unsigned, &b.unsigned);
        let mut signed = combine(&a.signed, &b.signed);
        if self.flags.contains(Flags::NUW) {
            unsigned = unsigned.within(&Interval::unsigned(self.width));
        }
        if self.flags.contains(Flags::NSW) {
            signed = signed.within(&Interval::signed(self.width));
        }
        Range::wrapping(self.width, unsigned).common_parts(&Range::wrapping(self.width, signed))
    }

    fn shift(&self, a: &Piece, b: &Piece) -> Intervals {
        let amounts = b.unsigned.within(&Interval::new(0, self.width.saturating_sub(1)));
        let (least, most) = match (u32::try_from(&amounts.min), u32::try_from(&amounts.max)) {
            (Ok(least), Ok(most)) if least <= most => (least, most),
            _ => return smallvec![],
        };
        let powers = Interval::new(power_of_two(least), power_of_two(most));
        let exact = self.flags.contains(Flags::EXACT);
        if self.opcode == BinaryOp::Shl {
            let with_low_zeros = Interval::new(0, power_of_two(self.width) - &powers.min);
            let factor = Piece { unsigned: powers.clone(), signed: powers };
            let products = self.arithmetic(a, &factor, Interval::product);
            products.iter().map(|product| product.within(&with_low_zeros)).collect()
        } else if self.opcode == BinaryOp::LShr || !a.is_negative() {
            smallvec![a.unsigned.quotient(&powers, exact)]
        } else if exact {
            smallvec![a.magnitude().quotient(&powers, true).negated()]
        } else {
            let Interval { min, max } = &a.signed;
            smallvec![Interval::new(min >> least as usize, max >> most as usize)]
        }
    }

    fn signed_quotient(&self, a: &Piece, b: &Piece, exact: bool) -> Interval {
        let magnitude = a.magnitude().quotient(&b.magnitude(), exact);
        let quotient = negated_if(a.is_negative() != b.is_negative(), magnitude);
        quotient.within(&Interval::signed(self.width))
    }

    fn and(&self, a: &Piece, b: &Piece) -> Interval {
        let by_bits = Interval {
            min: a.certain_bits() & b.certain_bits(),
            max: a.possible_bits() & b.possible_bits(),
        };
        // `a & b` is `a + b - (a | b)`, and no greater than either.
        let least = &a.unsigned.min + &b.unsigned.min - (a.possible_bits() | b.possible_bits());
        by_bits.within(&Interval::new(least, (&a.unsigned.max).min(&b.unsigned.max).clone()))
    }

    fn or(&self, a: &Piece, b: &Piece) -> Interval {
        let by_bits = Interval {
            min: a.certain_bits() | b.certain_bits(),
            max: a.possible_bits() | b.possible_bits(),
        };
        // `a | b` is `a + b - (a & b)`, and no less than either.
        let mut shared = self.and(a, b);
        if self.flags.contains(Flags::DISJOINT) {
            shared = shared.within(&Interval::new(0, 0));
        }
        if shared.is_empty() {
            return Interval::EMPTY;
        }
        let by_sum = a.unsigned.sum(&b.unsigned).difference(&shared);
        let least = (&a.unsigned.min).max(&b.unsigned.min).clone();
        by_bits.within(&by_sum).within(&Interval::new(least, power_of_two(self.width)))
    }

    fn xor(&self, a: &Piece, b: &Piece) -> Interval {
        let varying = a.varying_bits() | b.varying_bits();
        let certain = (&a.unsigned.min ^ &b.unsigned.min) & !&varying;
        let by_bits = Interval::new(certain.clone(), certain | varying);
        // Where one side is a constant with every bit that the other may have, `xor` subtracts.
        for (mask, other) in [(a, b), (b, a)] {
            if mask.unsigned.is_single() && (other.possible_bits() & !&mask.unsigned.min).is_zero()
            {
                return mask.unsigned.difference(&other.unsigned);
            }
        }
        by_bits.within(&self.or(a, b).difference(&self.and(a, b)))
    }
}
