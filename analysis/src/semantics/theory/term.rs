//! The traits, for terms, and how one term is made from another.

use std::ops::{BitAnd, BitOr, Not};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::node::{Bounds, Function, Literal, Sort, Symbol, Term};
use super::operator::{BinaryOp, Relation, Sign};
use super::traits::{BitVector, Boolean, FloatClass, FloatOp, FloatingPoint};
use super::word::Word;
use crate::ir::FloatKind;

impl Term {
    pub fn symbol(symbol: Symbol, sort: Sort, operands: &[&Term]) -> Term {
        Term::new(sort, Function::Symbol(symbol), operands)
    }

    /// A term whose values are all those within some bounds. `least` is aligned.
    pub fn within(&self, bounds: Bounds) -> Term {
        Term::new(self.sort(), Function::Within(bounds), &[self])
    }

    pub fn any(terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(false.into(), BitOr::bitor)
    }

    pub fn all(terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(true.into(), BitAnd::bitand)
    }

    /// Of two truth values.
    pub fn differs_from(&self, other: &Term) -> Term {
        Term::select(self, &!other.clone(), other)
    }

    fn selections(&self) -> Vec<&Term> {
        self.postorder_through(|term| match term.parts() {
            (Function::Select, [_, alternatives @ ..]) => alternatives,
            _ => &[],
        })
    }

    /// What it selects among. A term that is no selection is its only alternative.
    pub fn alternatives(&self) -> impl Iterator<Item = &Term> {
        self.selections().into_iter().filter(|term| term.node().function != Function::Select)
    }

    /// The same selection, with each alternative changed.
    pub fn map_alternatives(&self, mut change: impl FnMut(&Term) -> Term) -> Term {
        if self.node().function != Function::Select {
            return change(self);
        }
        let mut changed = FxHashMap::default();
        for term in self.selections() {
            let new = match term.parts() {
                (Function::Select, [condition, a, b]) => {
                    Term::select(condition, &changed[a], &changed[b])
                }
                _ => change(term),
            };
            changed.insert(term, new);
        }
        changed[self].clone()
    }
}

/// Replaces symbols in several terms alike, and simplifies what is left.
#[derive(Default)]
pub struct Substitution {
    done: FxHashMap<Term, Term>,
    is_of_undef: bool,
}

impl Substitution {
    /// One that looks only at the symbols of `undef`, and is quick to pass over everything else.
    pub fn of_undef() -> Substitution {
        Substitution { is_of_undef: true, ..Substitution::default() }
    }

    /// It must come before any term that holds the variable is changed.
    pub fn insert(&mut self, variable: Term, value: Term) {
        self.done.insert(variable, value);
    }

    pub fn apply(&mut self, term: &Term) -> Term {
        self.apply_with(term, |_, _| None)
    }

    /// `replace` is asked once about each other use of a symbol, with its operands changed already.
    pub fn apply_with(
        &mut self,
        term: &Term,
        mut replace: impl FnMut(Symbol, &Term) -> Option<Term>,
    ) -> Term {
        let is_kept = |term: &Term| self.is_of_undef && !term.node().has_undef;
        let order = term.postorder_through(|term| {
            if is_kept(term) || self.done.contains_key(term) { &[] } else { term.parts().1 }
        });
        for term in order {
            if is_kept(term) || self.done.contains_key(term) {
                continue;
            }
            let (function, old) = term.parts();
            let new: SmallVec<[&Term; 3]> =
                old.iter().map(|operand| self.done.get(operand).unwrap_or(operand)).collect();
            let mut changed = term.clone();
            if !new.iter().copied().eq(old) {
                changed = Term::new(term.sort(), function.clone(), &new);
            }
            drop(new);
            if let Some(replaced) = term.as_symbol().and_then(|symbol| replace(symbol, &changed)) {
                changed = replaced;
            }
            self.done.insert(term.clone(), changed);
        }
        self.done.get(term).unwrap_or(term).clone()
    }
}

impl From<Literal> for Term {
    fn from(literal: Literal) -> Term {
        Term::new(literal.sort(), Function::Constant(literal), &[])
    }
}

impl From<bool> for Term {
    fn from(holds: bool) -> Term {
        Literal::Bool(holds).into()
    }
}

impl From<Word> for Term {
    fn from(word: Word) -> Term {
        Literal::Bits(word).into()
    }
}

impl Not for Term {
    type Output = Term;

    fn not(self) -> Term {
        Term::new(Sort::Bool, Function::Not, &[&self])
    }
}

impl BitAnd for Term {
    type Output = Term;

    fn bitand(self, other: Term) -> Term {
        Term::new(Sort::Bool, Function::And, &[&self, &other])
    }
}

impl BitOr for Term {
    type Output = Term;

    fn bitor(self, other: Term) -> Term {
        Term::new(Sort::Bool, Function::Or, &[&self, &other])
    }
}

impl Boolean for Term {
    fn is_false(&self) -> bool {
        self.as_bool() == Some(false)
    }
}

impl BitVector for Term {
    type Bool = Term;
    type Float = Term;

    fn width(&self) -> u32 {
        match self.sort() {
            Sort::Bool => 1,
            Sort::Bits(width) => width,
            Sort::Float(kind) => kind.bits(),
        }
    }

    fn as_constant(&self) -> Option<&Word> {
        match self.as_literal()? {
            Literal::Bits(word) => Some(word),
            _ => None,
        }
    }

    fn binary(&self, operation: BinaryOp, other: &Term) -> Term {
        Term::new(self.sort(), Function::Binary(operation), &[self, other])
    }

    fn test(&self, relation: Relation, other: &Term) -> Term {
        Term::new(Sort::Bool, Function::Test(relation), &[self, other])
    }

    fn extract(&self, low: u32, width: u32) -> Term {
        Term::new(Sort::Bits(width), Function::Extract { low }, &[self])
    }

    fn concat(&self, low: &Term) -> Term {
        Term::new(Sort::Bits(self.width() + low.width()), Function::Concat, &[self, low])
    }

    fn extend(&self, sign: Sign, width: u32) -> Term {
        Term::new(Sort::Bits(width), Function::Extend(sign), &[self])
    }

    fn select(condition: &Term, if_true: &Term, if_false: &Term) -> Term {
        Term::new(if_true.sort(), Function::Select, &[condition, if_true, if_false])
    }
}

impl FloatingPoint<Term> for Term {
    fn from_bits(kind: FloatKind, bits: &Term) -> Term {
        Term::new(Sort::Float(kind), Function::FloatFromBits, &[bits])
    }

    fn to_bits(&self) -> Term {
        Term::new(Sort::Bits(self.width()), Function::FloatToBits, &[self])
    }

    fn to_bits_or(&self, nan: &Term) -> Term {
        if self.has_class(FloatClass::NaN).is_false() {
            return self.to_bits();
        }
        Term::new(nan.sort(), Function::FloatToBits, &[self, nan])
    }

    fn from_integer(kind: FloatKind, integer: &Term, sign: Sign) -> Term {
        Term::new(Sort::Float(kind), Function::FloatFromInteger(sign), &[integer])
    }

    fn to_integer(&self, sign: Sign, width: u32) -> Term {
        Term::new(Sort::Bits(width), Function::FloatToInteger(sign), &[self])
    }

    fn convert(&self, kind: FloatKind) -> Term {
        Term::new(Sort::Float(kind), Function::FloatConvert, &[self])
    }

    fn apply(&self, operation: FloatOp, others: &[&Term]) -> Term {
        Term::new(self.sort(), Function::Float(operation), &[&[self], others].concat())
    }

    fn is_equal(&self, other: &Term) -> Term {
        Term::new(Sort::Bool, Function::FloatEqual, &[self, other])
    }

    fn is_below(&self, other: &Term) -> Term {
        Term::new(Sort::Bool, Function::FloatBelow, &[self, other])
    }

    fn has_class(&self, class: FloatClass) -> Term {
        Term::new(Sort::Bool, Function::FloatClass(class), &[self])
    }
}
