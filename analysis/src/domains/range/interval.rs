//! Closed intervals of unbounded integers, on which arithmetic never wraps.

use dashu_int::IBig;

/// Empty when `max` is below `min`. Arithmetic asks for intervals that are not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Interval {
    pub min: IBig,
    pub max: IBig,
}

pub(super) fn power_of_two(exponent: u32) -> IBig {
    match 1u128.checked_shl(exponent) {
        Some(small) => small.into(),
        None => IBig::ONE << exponent as usize,
    }
}

impl Interval {
    pub const EMPTY: Interval = Interval { min: IBig::ONE, max: IBig::ZERO };

    pub fn new(min: impl Into<IBig>, max: impl Into<IBig>) -> Interval {
        Interval { min: min.into(), max: max.into() }
    }

    pub fn unsigned(width: u32) -> Interval {
        Interval::new(0, power_of_two(width) - 1)
    }

    pub fn signed(width: u32) -> Interval {
        let half = power_of_two(width) >> 1;
        Interval::new(-&half, half - 1)
    }

    pub fn is_empty(&self) -> bool {
        self.max < self.min
    }

    pub fn is_single(&self) -> bool {
        self.max == self.min
    }

    pub fn within(&self, limits: &Interval) -> Interval {
        Interval::new((&self.min).max(&limits.min).clone(), (&self.max).min(&limits.max).clone())
    }

    pub fn negated(&self) -> Interval {
        Interval::new(-&self.max, -&self.min)
    }

    pub fn sum(&self, other: &Interval) -> Interval {
        Interval::new(&self.min + &other.min, &self.max + &other.max)
    }

    pub fn difference(&self, other: &Interval) -> Interval {
        self.sum(&other.negated())
    }

    pub fn product(&self, other: &Interval) -> Interval {
        let (a, b) = (self, other);
        let mut corners = [&a.min * &b.min, &a.min * &b.max, &a.max * &b.min, &a.max * &b.max];
        corners.sort_unstable();
        let [min, _, _, max] = corners;
        Interval { min, max }
    }

    /// For intervals with no negative value. A divisor of zero is left out, and so are the
    /// quotients that had to be rounded, if `exact`.
    pub fn quotient(&self, divisor: &Interval, exact: bool) -> Interval {
        if divisor.max.is_zero() {
            return Interval::EMPTY;
        }
        let rounding = if exact { &divisor.max - 1 } else { IBig::ZERO };
        let least_divisor = divisor.min.clone().max(IBig::ONE);
        Interval::new((&self.min + rounding) / &divisor.max, &self.max / least_divisor)
    }

    /// For intervals with no negative value. A divisor of zero is left out.
    pub fn remainder(&self, divisor: &Interval) -> Interval {
        let quotient = self.quotient(divisor, false);
        let possible = Interval::new(0, (&divisor.max - IBig::ONE).min(self.max.clone()));
        if quotient.is_single() {
            self.difference(&quotient.product(divisor)).within(&possible)
        } else {
            possible
        }
    }
}
