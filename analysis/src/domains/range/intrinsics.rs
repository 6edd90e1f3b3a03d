//! The integer intrinsics.

use dashu_int::IBig;
use dashu_int::ops::{BitTest, UnsignedAbs};
use itertools::iproduct;

use super::binary::Piece;
use super::interval::Interval;
use super::set::Range;
use crate::ir::Flags;
use crate::semantics::{BinaryOp, Checked, Extremum, Sign};

impl Range {
    pub fn extremum(&self, which: Extremum, sign: Sign, other: &Range) -> Range {
        match which {
            Extremum::Min => self.saturated(other, sign, lesser),
            Extremum::Max => self.saturated(other, sign, greater),
        }
    }

    pub fn add_sat(&self, sign: Sign, other: &Range) -> Range {
        self.saturated(other, sign, Interval::sum)
    }

    pub fn sub_sat(&self, sign: Sign, other: &Range) -> Range {
        self.saturated(other, sign, Interval::difference)
    }

    /// Whether an operation overflows, if that is the same for every pair of values.
    pub fn overflows(&self, operation: Checked, sign: Sign, other: &Range) -> Option<bool> {
        let wide = 2 * self.width + 1;
        let extend = |range: &Range| Range::covering(wide, range.parts_in(sign));
        let exact = extend(self).binary(BinaryOp::from(operation), Flags::empty(), &extend(other));
        let fitting = extend(&Range::full(self.width));
        if fitting.complement().contains_range(&exact) {
            return Some(true);
        }
        fitting.contains_range(&exact).then_some(false)
    }

    fn saturated(
        &self,
        other: &Range,
        sign: Sign,
        combine: fn(&Interval, &Interval) -> Interval,
    ) -> Range {
        let (left, right) = (self.parts_in(sign), other.parts_in(sign));
        let limits = match sign {
            Sign::Signed => Interval::signed(self.width),
            Sign::Unsigned => Interval::unsigned(self.width),
        };
        let clamp = |value: IBig| value.clamp(limits.min.clone(), limits.max.clone());
        let results = iproduct!(&left, &right).map(|(a, b)| combine(a, b));
        Range::covering(self.width, results.map(|r| Interval::new(clamp(r.min), clamp(r.max))))
    }

    pub fn abs(&self, min_is_poison: bool) -> Range {
        let kept = if min_is_poison { Interval::signed } else { Interval::unsigned }(self.width);
        Range::covering(self.width, self.pieces().iter().map(|p| p.magnitude().within(&kept)))
    }

    pub fn ctpop(&self) -> Range {
        let ones = |value: IBig| value.unsigned_abs().count_ones();
        let counts = self.pieces().into_iter().map(|piece| {
            let (certain, varying) = (piece.certain_bits(), piece.varying_bits());
            let misses_least = piece.unsigned.min != certain;
            let misses_most = piece.unsigned.max != &certain | &varying;
            let (certain, varying) = (ones(certain), ones(varying));
            let least = certain + usize::from(misses_least);
            Interval::new(least, certain + varying - usize::from(misses_most))
        });
        Range::covering(self.width, counts)
    }

    pub fn ctlz(&self, zero_is_poison: bool) -> Range {
        let zeros = |value: &IBig| self.width as usize - value.bit_len();
        self.count_zeros(zero_is_poison, |piece| {
            Interval::new(zeros(&piece.unsigned.max), zeros(&piece.unsigned.min))
        })
    }

    pub fn cttz(&self, zero_is_poison: bool) -> Range {
        let zeros = |value: &IBig| value.trailing_zeros().unwrap_or(self.width as usize);
        self.count_zeros(zero_is_poison, |piece| {
            let first = zeros(&piece.unsigned.min);
            // The roundest value is the first, or the one at which the top varying bit turns on.
            match piece.varying_bits().bit_len().checked_sub(1) {
                Some(top) => Interval::new(0, first.max(top)),
                None => Interval::new(first, first),
            }
        })
    }

    fn count_zeros(&self, zero_is_poison: bool, count: impl Fn(&Piece) -> Interval) -> Range {
        let mut pieces = self.pieces();
        if zero_is_poison {
            for piece in pieces.iter_mut().filter(|piece| piece.unsigned.min.is_zero()) {
                (piece.unsigned.min, piece.signed.min) = (IBig::ONE, IBig::ONE);
            }
            pieces.retain(|piece| !piece.unsigned.is_empty());
        }
        Range::covering(self.width, pieces.iter().map(count))
    }
}

fn lesser(a: &Interval, b: &Interval) -> Interval {
    Interval::new((&a.min).min(&b.min).clone(), (&a.max).min(&b.max).clone())
}

fn greater(a: &Interval, b: &Interval) -> Interval {
    Interval::new((&a.min).max(&b.min).clone(), (&a.max).max(&b.max).clone())
}
