//! Inequalities over polynomials.
//!
//! Products count as variables of their own, and are then taken apart: where `n * q + r` is near
//! zero and `r` is smaller than `n`, `q` is zero. That recovers the dimensions of a flattened array.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::domain::Condition;
use crate::domains::{Linear, Maximum, System};
use crate::evolution::{Interval, Monomial, Polynomial, Unknown, Variable};

/// A linear system with a variable for each monomial.
#[derive(Clone, Default)]
pub struct Space {
    pub system: System,
    pub variables: BTreeMap<Monomial, Linear>,
}

impl Space {
    pub fn linear(&mut self, polynomial: &Polynomial) -> Linear {
        polynomial.terms().fold(Linear::default(), |total, (monomial, factor)| {
            if monomial.is_empty() {
                return total.offset(factor);
            }
            let is_count =
                monomial.iter().all(|found| matches!(found.unknown, Unknown::Iteration(_)));
            let variable = self.variables.entry(monomial).or_insert_with(|| {
                let fresh = self.system.fresh();
                if is_count {
                    self.system.at_most(&0.into(), &fresh);
                }
                fresh
            });
            total.plus(factor, variable)
        })
    }

    /// Common factors go first, so that an equation is seen to be one.
    pub fn confine(&mut self, polynomial: &Polynomial, (low, high): Interval) {
        let constant: i128 =
            polynomial.terms().filter(|term| term.0.is_empty()).map(|term| term.1).sum();
        let Some(varying) = polynomial.offset(-constant) else { return };
        let (divisor, varying) = varying.primitive();
        let (low, high) =
            (-(constant - low).div_euclid(divisor), (high - constant).div_euclid(divisor));
        let form = self.linear(&varying);
        if low == high {
            self.system.equate(&form, &low.into());
        } else {
            self.system.at_most(&low.into(), &form);
            self.system.at_most(&form, &high.into());
        }
    }

    fn is_non_negative(&mut self, polynomial: Option<Polynomial>) -> bool {
        let form = polynomial.map(|polynomial| self.linear(&polynomial));
        form.is_some_and(|form| self.system.proves(&0.into(), &form))
    }

    pub fn assume(&mut self, condition: &Condition) {
        let form = self.linear(condition.polynomial());
        match condition {
            Condition::NonNegative(_) => self.system.at_most(&0.into(), &form),
            Condition::NonZero(_) => {
                let mut sides = [form.times(-1), form].into_iter();
                if let Some(side) = sides.find(|side| self.system.proves(&0.into(), side)) {
                    self.system.at_most(&1.into(), &side);
                }
            }
            Condition::Reaches { slack, iteration, is_ordered } => {
                if self.is_non_negative(slack.with(*iteration, &Polynomial::default()))
                    || *is_ordered && self.is_non_negative(Polynomial::of(*iteration).offset(-1))
                {
                    self.system.at_most(&0.into(), &form);
                }
            }
        }
    }

    /// Whether a polynomial is never in an interval.
    pub fn excludes(&self, polynomial: &Polynomial, interval: Interval) -> bool {
        let mut direct = self.clone();
        direct.confine(polynomial, interval);
        let products = polynomial.terms().map(|term| term.0).filter(|monomial| monomial.len() > 1);
        let mut strides = products
            .flatten()
            .filter(|found| matches!(found.unknown, Unknown::Symbol(..)))
            .unique();
        direct.system.is_impossible()
            || strides.any(|stride| self.excludes_by_rows(polynomial, interval, stride))
    }

    /// Whether the multiples of `stride` must cancel, and then cannot.
    fn excludes_by_rows(&self, whole: &Polynomial, interval: Interval, stride: Variable) -> bool {
        let (rows, _) = whole.divided_by(stride);
        // A lone multiple of the stride may count rows, or be part of a column such as `n - j`.
        let moving = Polynomial::from_terms(rows.terms().filter(|term| !term.0.is_empty()));
        let mut readings = [Some(rows), moving].into_iter().flatten().dedup();
        readings.any(|rows| {
            Delinearized::new(whole, &rows, stride)
                .is_some_and(|split| self.excludes_in_one_row(&split, interval))
        })
    }

    fn excludes_in_one_row(&self, split: &Delinearized, interval: Interval) -> bool {
        let Delinearized { rows, row_size, column } = split;
        let mut space = self.clone();
        let is_within_row = [&row_size.negated(), row_size].iter().any(|size| {
            let (above, below) = (size.plus(column), size.minus(column));
            space.is_non_negative(above.and_then(|room| room.offset(-interval.1 - 1)))
                && space.is_non_negative(below.and_then(|room| room.offset(interval.0 - 1)))
        });
        space.confine(column, interval);
        is_within_row && space.excludes(rows, (0, 0))
    }

    /// Fails if the system has no solution.
    pub fn bounds(&self, form: &Linear) -> Option<Interval> {
        let most = |form: &Linear| match self.system.maximum(form) {
            Maximum::Impossible => None,
            Maximum::AtMost(most) => Some(most),
            Maximum::Unknown => Some(i128::MAX),
        };
        Some((-most(&form.times(-1))?, most(form)?))
    }

    /// Fixes a form at the value nearest to zero that its bounds allow.
    pub fn settle(&mut self, form: &Linear) -> Option<i128> {
        let (low, high) = self.bounds(form)?;
        let value = low.max(0).min(high);
        self.system.equate(form, &value.into());
        Some(value)
    }
}

/// A polynomial as `rows * row_size + column`.
struct Delinearized {
    rows: Polynomial,
    row_size: Polynomial,
    column: Polynomial,
}

impl Delinearized {
    fn new(whole: &Polynomial, multiples: &Polynomial, stride: Variable) -> Option<Delinearized> {
        let stride = Polynomial::of(stride);
        let column = whole.minus(&multiples.times(&stride)?)?;
        let (scale, rows) = multiples.primitive();
        Some(Delinearized { rows, row_size: stride.times(&Polynomial::number(scale))?, column })
    }
}
