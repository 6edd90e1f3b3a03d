//! Linear combinations of values, as the machine computes them.

use std::collections::BTreeMap;

use dashu_int::IBig;

use crate::ir::{Value, signed, wrapped};

/// A constant plus multiples of values, modulo 2 to the `width`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sum {
    pub width: u32,
    /// Unsigned, as are the factors, of which none is zero.
    pub constant: IBig,
    pub terms: BTreeMap<Value, IBig>,
}

impl Sum {
    pub fn number(width: u32, value: impl Into<IBig>) -> Sum {
        Sum { width, constant: wrapped(value.into(), width), terms: BTreeMap::new() }
    }

    pub fn of(width: u32, value: Value) -> Sum {
        Sum { width, constant: IBig::ZERO, terms: BTreeMap::from([(value, IBig::ONE)]) }
    }

    /// `self + factor * other`.
    #[must_use]
    pub fn plus(mut self, factor: &IBig, other: &Sum) -> Sum {
        self.constant = wrapped(self.constant + factor * &other.constant, self.width);
        for (value, multiple) in &other.terms {
            let total = wrapped(
                self.terms.remove(value).unwrap_or_default() + factor * multiple,
                self.width,
            );
            if !total.is_zero() {
                self.terms.insert(*value, total);
            }
        }
        self
    }

    #[must_use]
    pub fn minus(self, other: &Sum) -> Sum {
        self.plus(&IBig::NEG_ONE, other)
    }

    #[must_use]
    pub fn times(&self, factor: &IBig) -> Sum {
        Sum::number(self.width, 0).plus(factor, self)
    }

    /// Its signed value, if it has no terms.
    pub fn as_number(&self) -> Option<IBig> {
        self.terms.is_empty().then(|| signed(&self.constant, self.width))
    }
}
