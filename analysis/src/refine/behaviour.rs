//! All that one side may do, as terms over the inputs and its own choices.

use super::bytes::Byte;
use super::history::{Moment, Reach};
use super::objects::Objects;
use super::symbols::Visit;
use super::verdict::{Assumption, Blocker};
use crate::ir::{Attr, Type};
use crate::semantics::{Datum, Scalar, Term, Undefined};
use crate::source::Name;

pub struct Behaviour {
    /// In the order of execution.
    pub faults: Vec<Fault>,
    /// Where one holds, no difference counts under the lenient reading.
    pub excuses: Vec<(Term, Blocker)>,
    /// Where one holds, the target's behaviour may be undefined. The strict reading takes it to be.
    pub possible_faults: Vec<(Term, Blocker)>,
    /// Whether the objects whose addresses it looks at are apart.
    pub is_placed: Term,
    /// Whether it needs more trips than were unrolled.
    pub is_cut_off: Term,
    pub assumptions: Vec<Assumption>,
    pub calls: Vec<Call>,
    /// How many ordered calls it has made when it returns, or stays in one.
    pub call_count: Term,
    pub returns: Term,
    pub result: Observed,
    pub final_memory: Glimpse,
    /// Whether the object of the witness is live at the return.
    pub is_witness_live: Term,
    pub steps: Vec<Step>,
    pub objects: Objects,
    /// The local objects that the outside learns of, in that order, and then the rest of the heap.
    pub shown: Vec<u16>,
    /// Whether it calls a function whose body could have been used.
    pub calls_definition: bool,
}

/// A value that the outside sees. One with `undef` in it is looked at twice, which tells it from a
/// value that was chosen once.
#[derive(Clone, Default)]
pub struct Observed(pub Vec<Datum<Term>>);

/// The byte of memory that the witness names.
#[derive(Clone)]
pub struct Glimpse {
    pub is_visible: Term,
    pub byte: Byte,
}

pub struct Step {
    pub visit: Visit,
    pub reached: Term,
    pub value: Option<Datum<Term>>,
}

pub struct Fault {
    pub when: Term,
    pub visit: Visit,
    pub violation: Violation,
}

/// A kind of undefined behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Violation {
    Arithmetic(Undefined),
    /// Each of these four has poison or `undef`.
    Condition,
    Address,
    Size,
    NoUndef,
    OutOfBounds,
    Misaligned,
    Dead,
    Constant,
    Overlap,
    Free,
    Callee,
    Unreachable,
    Assumption,
    /// An operand bundle of `llvm.assume` is false.
    Bundle,
    Attribute(Attr),
    TypeBasedAliasing,
}

/// A call of an unknown function, or an access that others can watch.
pub struct Call {
    pub visit: Visit,
    pub reached: Term,
    /// Its place among the ordered calls of the run. A call that writes nothing has none.
    pub number: Option<Term>,
    /// What the things that the callee does are functions of.
    pub key: Term,
    /// Two calls are alike only if these are equal: a hash of the type, and of all else that is no value.
    pub form: u64,
    pub callee: Scalar<Term>,
    pub name: Option<Name>,
    pub arguments: Vec<(Type, Observed)>,
    /// Why an optimiser might drop it, move it, or call another function in its place.
    pub freedom: Option<Blocker>,
    /// Whether it is one of the library's functions for input and output.
    pub is_io: bool,
    pub before: Moment,
    pub visible: Reach,
    pub memory: Option<Glimpse>,
    pub writes: Reach,
    pub frees: Reach,
    pub escaped: Vec<(Term, u16)>,
    pub returns: Term,
    pub result: Option<Datum<Term>>,
}

impl Behaviour {
    pub fn new(objects: Objects) -> Behaviour {
        Behaviour {
            faults: Vec::new(),
            excuses: Vec::new(),
            possible_faults: Vec::new(),
            is_placed: true.into(),
            is_cut_off: false.into(),
            assumptions: Vec::new(),
            calls: Vec::new(),
            call_count: false.into(),
            returns: false.into(),
            result: Observed::default(),
            final_memory: Glimpse { is_visible: false.into(), byte: Byte::zero() },
            is_witness_live: true.into(),
            steps: Vec::new(),
            objects,
            shown: Vec::new(),
            calls_definition: false,
        }
    }

    pub fn is_undefined(&self) -> Term {
        Term::any(self.faults.iter().map(|fault| fault.when.clone()))
    }

    pub fn assume(&mut self, assumption: Assumption) {
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
    }
}
