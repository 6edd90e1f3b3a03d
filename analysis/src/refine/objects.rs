//! The objects that pointers are based on, and how a provenance names one.
//!
//! The low 16 bits of a provenance are the object's number. An input can point only to the numbers below
//! 256: the variables, and objects of the caller's of which nothing is known. The high 16 bits are a
//! `Basis`.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::symbols::Visit;
use crate::semantics::{BitVector, PROVENANCE_WIDTH, Sign, Term};
use crate::source::Name;

pub const OBJECT_WIDTH: u32 = 16;

/// Where each family of numbers starts.
pub const FIRST_VARIABLE: u16 = 1;
pub const FIRST_ANONYMOUS: u16 = 0x80;
pub const FIRST_CONSTANT: u16 = 0x100;
pub const FIRST_PARAMETER: u16 = 0x1000;
pub const FIRST_OF_TARGET: u16 = 0x2000;
pub const FIRST_OF_SOURCE: u16 = 0x6000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    /// Something of the caller's.
    Anonymous,
    Variable(Name),
    Constant(Name),
    Function(Name),
    /// What a `noalias` argument points to. No other input reaches it.
    NoAlias(usize),
    ByValue(usize),
    Stack(Visit),
    Heap(Visit),
}

#[derive(Clone)]
pub struct Object {
    pub number: u16,
    pub kind: ObjectKind,
    pub base: Term,
    pub size: Term,
    pub align: u64,
    /// Whether its life may start late or end early, so that another may have its address.
    pub is_transient: bool,
}

/// Those of one side that have a kind other than `Anonymous`.
#[derive(Clone, Default)]
pub struct Objects(BTreeMap<u16, Object>);

/// Which parameter a pointer is based on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    Parameter(usize),
    None,
    /// It came from a callee or from an integer.
    Unknown,
}

impl Basis {
    fn term(self) -> Term {
        let number = match self {
            Basis::None => 1,
            Basis::Unknown => 2,
            Basis::Parameter(index) => 3 + index as i64,
        };
        Term::literal(PROVENANCE_WIDTH - OBJECT_WIDTH, number)
    }

    pub fn provenance(self, object: &Term) -> Term {
        object.map_alternatives(|object| self.term().concat(object))
    }

    fn holds_of(provenance: &Term, test: impl Fn(Term) -> Term) -> Term {
        provenance.map_alternatives(|it| test(it.extract(OBJECT_WIDTH, 16)))
    }

    pub fn is_that_of(self, provenance: &Term) -> Term {
        Basis::holds_of(provenance, |basis| basis.equals(&self.term()))
    }

    pub fn is_a_parameter(provenance: &Term) -> Term {
        Basis::holds_of(provenance, |basis| Basis::Unknown.term().is_less(Sign::Unsigned, &basis))
    }
}

pub fn numbered(number: u16) -> Term {
    Term::literal(OBJECT_WIDTH, number.into())
}

pub fn object_of(provenance: &Term) -> Term {
    provenance.map_alternatives(|it| it.extract(0, OBJECT_WIDTH))
}

pub fn same_object(a: &Term, b: &Term) -> Term {
    if a == b {
        return true.into();
    }
    a.map_alternatives(|a| b.map_alternatives(|b| a.equals(b)))
}

/// Whether the caller and every callee can reach it.
pub fn is_public(object: &Term) -> Term {
    object.map_alternatives(|it| it.is_less(Sign::Unsigned, &numbered(FIRST_CONSTANT)))
}

impl ObjectKind {
    /// Whether it ends with the call.
    pub fn is_on_stack(self) -> bool {
        matches!(self, ObjectKind::Stack(_) | ObjectKind::ByValue(_))
    }

    /// Whether the function has made it.
    pub fn is_local(self) -> bool {
        self.is_on_stack() || matches!(self, ObjectKind::Heap(_))
    }

    /// Whether a callee reaches it only once it has been handed a pointer.
    pub fn is_private(self) -> bool {
        self.is_local() || matches!(self, ObjectKind::NoAlias(_))
    }
}

impl Objects {
    pub fn insert(&mut self, object: Object) {
        self.0.insert(object.number, object);
    }

    pub fn get(&self, number: u16) -> Option<&Object> {
        self.0.get(&number)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Object> {
        self.0.values()
    }

    fn within_bounds_of(&self, alternative: &Term) -> impl Iterator<Item = &Object> {
        let bounds = alternative.node().bounds;
        let (least, greatest) = bounds.map_or((0, u64::MAX), |it| (it.least, it.greatest));
        self.0.range(least as u16..=greatest as u16).map(|(_, object)| object)
    }

    /// Those that a term may be the number of.
    pub fn candidates(&self, object: &Term) -> Vec<&Object> {
        let candidates = object.alternatives().flat_map(|it| self.within_bounds_of(it));
        candidates.unique_by(|candidate| candidate.number).collect()
    }

    /// Some property of an object. `of_other` is given the number of one that is not among these.
    pub fn property(
        &self,
        object: &Term,
        of_known: impl Fn(&Object) -> Term,
        mut of_other: impl FnMut(&Term) -> Term,
    ) -> Term {
        object.map_alternatives(|number| {
            if let Some(known) = number.as_u64().and_then(|number| self.get(number as u16)) {
                return of_known(known);
            }
            self.within_bounds_of(number).fold(of_other(number), |otherwise, known| {
                Term::select(&number.is(known.number.into()), &of_known(known), &otherwise)
            })
        })
    }

    pub fn has_kind(&self, object: &Term, test: impl Fn(ObjectKind) -> bool) -> Term {
        let of_other = |_: &Term| test(ObjectKind::Anonymous).into();
        self.property(object, |known| test(known.kind).into(), of_other)
    }
}
