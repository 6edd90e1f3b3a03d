//! Choices, and `undef`: a value holds symbols for it, which each use replaces by new ones.

use super::encoder::Encoder;
use crate::refine::behaviour::{Observed, Violation};
use crate::refine::symbols::{ChoiceRecord, hash_of};
use crate::semantics::{BitVector, ChoiceKind, Datum, Scalar, Substitution, Term};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Renaming {
    Use,
    /// The second of two looks that are compared.
    SecondLook,
    Freeze,
}

pub fn has_undef(value: &Datum<Term>) -> bool {
    let is_open = |it: &Scalar<Term>| {
        [&it.bits, &it.poison].into_iter().chain(&it.provenance).any(|it| it.node().has_undef)
    };
    value.scalars().into_iter().any(is_open)
}

impl Encoder<'_, '_> {
    /// `key` is the same for the choices of the two sides that are likely to correspond.
    pub fn new_choice(&mut self, kind: ChoiceKind, width: u32, key: u64) -> Term {
        let (side, key) = (self.side, hash_of((kind, width, key)));
        self.world.symbols.choose(width, kind == ChoiceKind::Undef, |variable| ChoiceRecord {
            side,
            variable,
            asked: None,
            key,
            operands: Vec::new(),
        })
    }

    fn renamed(&mut self, value: &Datum<Term>, renaming: Renaming) -> Datum<Term> {
        if !has_undef(value) {
            return value.clone();
        }
        let symbols = &mut self.world.symbols;
        let mut substitution = Substitution::of_undef();
        let mut rename = |term: &Term| {
            substitution.apply_with(term, |symbol, old| {
                if !symbol.is_undef {
                    return None;
                }
                let record = symbols.choice(symbol)?.clone();
                let key = match renaming {
                    Renaming::Use => record.key,
                    _ => hash_of((record.key, renaming)),
                };
                let describe = |variable| ChoiceRecord { variable, key, asked: None, ..record };
                Some(symbols.choose(old.width(), renaming != Renaming::Freeze, describe))
            })
        };
        value.map(&mut |scalar| Scalar {
            bits: rename(&scalar.bits),
            poison: rename(&scalar.poison),
            provenance: scalar.provenance.as_ref().map(&mut rename),
        })
    }

    /// The value as another use sees it.
    pub fn refreshed(&mut self, value: &Datum<Term>) -> Datum<Term> {
        self.renamed(value, Renaming::Use)
    }

    /// One of the values that it may be, which all later uses see. Poison stays.
    pub fn settled(&mut self, value: &Datum<Term>) -> Datum<Term> {
        self.renamed(value, Renaming::Freeze)
    }

    pub fn observe(&mut self, value: Datum<Term>) -> Observed {
        if !has_undef(&value) {
            return Observed(vec![value]);
        }
        let second = self.renamed(&value, Renaming::SecondLook);
        Observed(vec![value, second])
    }

    /// Behaviour is undefined if the value has poison, or if two looks at it can differ.
    pub fn well_defined(&mut self, value: &Datum<Term>, violation: Violation) -> Datum<Term> {
        let first = self.settled(value);
        let second = self.renamed(value, Renaming::SecondLook);
        let second = self.settled(&second);
        for (first, second) in first.scalars().into_iter().zip(second.scalars()) {
            self.fault_if(first.poison.clone(), violation);
            self.fault_if(!first.bits.equals(&second.bits), violation);
        }
        first.map(&mut |scalar| Scalar { poison: false.into(), ..scalar.clone() })
    }

    /// The same, for a value that is known to be a scalar.
    pub fn well_defined_scalar(
        &mut self,
        value: &Datum<Term>,
        violation: Violation,
    ) -> Scalar<Term> {
        let value = self.well_defined(value, violation);
        value.as_scalar().cloned().unwrap_or_else(|| Scalar::poison(1))
    }
}
