//! Polynomials over the integers, in which subscripts and loop bounds are written.
//!
//! Nothing here wraps. An operation whose result would be too large gives `None`.

use std::collections::BTreeMap;

use itertools::{Itertools, iproduct};
use num_integer::gcd;
use smallvec::{SmallVec, smallvec};

use crate::flow::LoopId;
use crate::ir::Value;
use crate::semantics::Sign;

const MOST_TERMS: usize = 24;
const HIGHEST_DEGREE: usize = 4;
const LARGEST_FACTOR: u128 = 1 << 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unknown {
    /// How often a loop has gone round since it was entered.
    Iteration(LoopId),
    /// One reading of a value that is not taken apart.
    Symbol(Value, Sign),
}

/// An unknown as the earlier of two iterations sees it, or as the later does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Variable {
    pub unknown: Unknown,
    pub is_later: bool,
}

impl From<Unknown> for Variable {
    fn from(unknown: Unknown) -> Variable {
        Variable { unknown, is_later: false }
    }
}

/// A sorted product. The empty one is 1.
pub type Monomial = SmallVec<[Variable; 2]>;

/// The least and the greatest value.
pub type Interval = (i128, i128);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Polynomial {
    /// No factor is zero.
    terms: BTreeMap<Monomial, i128>,
}

impl Polynomial {
    pub fn number(value: i128) -> Polynomial {
        if value == 0 {
            return Polynomial::default();
        }
        Polynomial { terms: BTreeMap::from([(Monomial::new(), value)]) }
    }

    pub fn of(variable: impl Into<Variable>) -> Polynomial {
        Polynomial { terms: BTreeMap::from([(smallvec![variable.into()], 1)]) }
    }

    pub fn from_terms(terms: impl IntoIterator<Item = (Monomial, i128)>) -> Option<Polynomial> {
        let mut sum = BTreeMap::<Monomial, i128>::new();
        for (mut monomial, factor) in terms {
            monomial.sort_unstable();
            let total = sum.entry(monomial).or_default();
            *total = total.checked_add(factor)?;
        }
        sum.retain(|_, factor| *factor != 0);
        let is_small = |(monomial, factor): (&Monomial, &i128)| {
            monomial.len() <= HIGHEST_DEGREE && factor.unsigned_abs() <= LARGEST_FACTOR
        };
        if sum.len() > MOST_TERMS || !sum.iter().all(is_small) {
            return None;
        }
        Some(Polynomial { terms: sum })
    }

    pub fn terms(&self) -> impl Iterator<Item = (Monomial, i128)> {
        self.terms.iter().map(|(monomial, factor)| (monomial.clone(), *factor))
    }

    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.terms.keys().flatten().copied()
    }

    pub fn is_linear(&self) -> bool {
        self.terms.keys().all(|monomial| monomial.len() <= 1)
    }

    pub fn as_number(&self) -> Option<i128> {
        self.variables().next().is_none().then(|| self.terms.values().sum())
    }

    pub fn plus(&self, other: &Polynomial) -> Option<Polynomial> {
        Polynomial::from_terms(self.terms().chain(other.terms()))
    }

    pub fn minus(&self, other: &Polynomial) -> Option<Polynomial> {
        self.plus(&other.negated())
    }

    pub fn negated(&self) -> Polynomial {
        Polynomial { terms: self.terms().map(|(monomial, factor)| (monomial, -factor)).collect() }
    }

    pub fn offset(&self, by: i128) -> Option<Polynomial> {
        self.plus(&Polynomial::number(by))
    }

    pub fn times(&self, other: &Polynomial) -> Option<Polynomial> {
        let products = iproduct!(&self.terms, &other.terms).map(|((left, a), (right, b))| {
            Some((left.iter().chain(right).copied().collect(), a.checked_mul(*b)?))
        });
        Polynomial::from_terms(products.collect::<Option<Vec<_>>>()?)
    }

    /// The greatest common divisor of the factors, and what is left without it.
    pub fn primitive(&self) -> (i128, Polynomial) {
        let divisor = self.terms.values().copied().fold(0, gcd).max(1);
        let terms = self.terms().map(|(monomial, factor)| (monomial, factor / divisor)).collect();
        (divisor, Polynomial { terms })
    }

    /// The `quotient` and `rest` of `quotient * variable + rest`.
    pub fn divided_by(&self, variable: Variable) -> (Polynomial, Polynomial) {
        let (mut quotient, mut rest) = (Polynomial::default(), Polynomial::default());
        for (mut monomial, factor) in self.terms() {
            match monomial.iter().position(|found| *found == variable) {
                Some(index) => {
                    monomial.remove(index);
                    quotient.terms.insert(monomial, factor)
                }
                None => rest.terms.insert(monomial, factor),
            };
        }
        (quotient, rest)
    }

    /// Puts a value in the place of a variable that is not raised to a power.
    pub fn with(&self, variable: Variable, value: &Polynomial) -> Option<Polynomial> {
        let (quotient, rest) = self.divided_by(variable);
        if quotient.variables().contains(&variable) {
            return None;
        }
        quotient.times(value)?.plus(&rest)
    }

    pub fn renamed(&self, rename: impl Fn(Variable) -> Variable) -> Polynomial {
        let renamed =
            |monomial: Monomial| monomial.into_iter().map(&rename).sorted_unstable().collect();
        let terms = self.terms().map(|(monomial, factor)| (renamed(monomial), factor));
        Polynomial { terms: terms.collect() }
    }

    pub fn interval(&self, bounds: impl Fn(Variable) -> Option<Interval>) -> Option<Interval> {
        self.terms.iter().try_fold((0, 0), |total, (monomial, &factor)| {
            let term = monomial
                .iter()
                .try_fold((factor, factor), |term, &variable| product(term, bounds(variable)?))?;
            sum(total, term)
        })
    }
}

pub fn sum(a: Interval, b: Interval) -> Option<Interval> {
    Some((a.0.checked_add(b.0)?, a.1.checked_add(b.1)?))
}

pub fn product(a: Interval, b: Interval) -> Option<Interval> {
    iproduct!([a.0, a.1], [b.0, b.1]).try_fold((i128::MAX, i128::MIN), |(low, high), (x, y)| {
        x.checked_mul(y).map(|corner| (low.min(corner), high.max(corner)))
    })
}
