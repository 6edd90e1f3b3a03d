//! What crosses the boundary of a function: arguments on the way in, and the outcome on the way out.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::domains::{Guard, Range};
use crate::flow::Edge;
use crate::ir::InstId;
use crate::source::Name;

/// What a call of the function may do. The default is the best case: nothing at all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub returns: bool,
    pub unwinds: bool,
    /// The range of the result, if it returns one that has a range. Every caller shares it.
    pub result: Option<Arc<Range>>,
}

/// The range of each argument, where it has one.
pub type Arguments = Box<[Option<Range>]>;

/// What the live call sites of a function pass. The default is the best case.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Callers {
    #[default]
    None,
    Pass(Arguments),
    /// Some are out of sight.
    Unknown,
}

/// How two ranges become one that holds both: `Range::union`, or a widening.
pub type Join = fn(&Range, &Range) -> Range;

impl Outcome {
    pub fn joined(&self, other: &Outcome, join: Join) -> Outcome {
        let result = match (&self.result, &other.result) {
            (Some(own), Some(other)) => Some(Arc::new(join(own, other))),
            (own, other) => own.as_ref().or(other.as_ref()).cloned(),
        };
        Outcome {
            returns: self.returns || other.returns,
            unwinds: self.unwinds || other.unwinds,
            result,
        }
    }
}

pub fn join_arguments(all: &mut Arguments, more: &Arguments, join: Join) {
    for (all, more) in all.iter_mut().zip(more) {
        *all = all.as_ref().zip(more.as_ref()).map(|(all, more)| join(all, more));
    }
}

impl Callers {
    pub fn add(&mut self, passed: &Arguments, join: Join) {
        match self {
            Callers::None => *self = Callers::Pass(passed.clone()),
            Callers::Pass(all) => join_arguments(all, passed, join),
            Callers::Unknown => {}
        }
    }

    /// A function that nothing calls is explored as if anything could.
    pub fn arguments(&self) -> Option<&Arguments> {
        match self {
            Callers::Pass(arguments) => Some(arguments),
            Callers::None | Callers::Unknown => None,
        }
    }
}

/// What the verdicts on a function's loops have shown, and its ranges alone do not.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoopLimits {
    /// The exits of endless loops, sorted.
    pub never_taken: Vec<Edge>,
    /// How far a counter can get in the trips that its loop makes.
    pub counters: FxHashMap<InstId, Range>,
    /// The values with which a loop of a constant trip count ends.
    pub on_exit: Vec<(Edge, Guard)>,
}

/// All that an exploration reads, apart from the text.
#[derive(Default, PartialEq)]
pub struct Inputs {
    /// What the call sites pass, if all are known.
    pub arguments: Option<Arguments>,
    /// A callee that is absent may do all that its attributes allow.
    pub callees: FxHashMap<Name, Outcome>,
    pub limits: Arc<LoopLimits>,
}
