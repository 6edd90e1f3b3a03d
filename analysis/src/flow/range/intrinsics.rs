//! The integer intrinsics, each under its own name.

use dashu_int::IBig;
use dashu_int::ops::{BitTest, UnsignedAbs};
use itertools::iproduct;

use super::Range;
use super::binary::Piece;
use super::interval::Interval;

#[derive(Clone, Copy)]
enum Reading {
    Signed,
    Unsigned,
}

impl Range {
    pub fn umin(&self, other: &Range) -> Range {
        self.saturated(other, Reading::Unsigned, lesser)
    }

    pub fn umax(&self, other: &Range) -> Range {
        self.saturated(other, Reading::Unsigned, greater)
    }

    pub fn smin(&self, other: &Range) -> Range {
        self.saturated(other, Reading::Signed, lesser)
    }

    pub fn smax(&self, other: &Range) -> Range {
        self.saturated(other, Reading::Signed, greater)
    }

    pub fn uadd_sat(&self, other: &Range) -> Range {
        self.saturated(other, Reading::Unsigned, Interval::sum)
    }

    pub fn usub_sat(&self, other: &Range) -> Range {
        self.saturated(other, Reading::Unsigned, Interval::difference)
    }

    pub fn sadd_sat(&self, other: &Range) -> Range {
        self.saturated(other, Reading::Signed, Interval::sum)
    }

    pub fn ssub_sat(&self, other: &Range) -> Range {
        self.saturated(other, Reading::Signed, Interval::difference)
    }

    fn saturated(
        &self,
        other: &Range,
        reading: Reading,
        combine: fn(&Interval, &Interval) -> Interval,
    ) -> Range {
        let (left, right, limits) = match reading {
            Reading::Signed => {
                (self.signed_parts(), other.signed_parts(), Interval::signed(self.width))
            }
            Reading::Unsigned => {
                (self.unsigned_parts(), other.unsigned_parts(), Interval::unsigned(self.width))
            }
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
