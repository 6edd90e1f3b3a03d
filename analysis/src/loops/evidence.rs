//! The verdict on a loop, with the proof or with what blocks one.

use dashu_int::IBig;
use strum::Display;

use crate::domains::Range;
use crate::evolution::{ExitTest, Sum, TripCount};
use crate::flow::Edge;
use crate::ir::{Flags, InstId, IntPredicate, Value};
use crate::semantics::{Extremum, Sign};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Termination {
    /// Each time the loop is entered, its own back edges are taken finitely often.
    NeverEndless,
    /// Once the loop is entered, no exit edge can be taken.
    AlwaysEndless,
    #[default]
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    /// It follows from `evidence`.
    pub termination: Termination,
    pub evidence: Evidence,
    /// The branch or access that the evidence is about.
    pub decided_at: Option<InstId>,
    /// The flags without which the proof fails.
    pub leans_on: Vec<(InstId, Flags)>,
    /// How often the header runs for each entry: exactly, and at most.
    pub trips: Option<TripCount>,
    pub max_trips: Option<IBig>,
    /// The one test that decides how often it runs, if that can be computed beforehand.
    pub exit_test: Option<ExitTest>,
    /// The live exits of an endless loop.
    pub never_taken: Vec<Edge>,
    pub is_irreducible: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Evidence {
    Ends(Proof),
    Endless(EndlessProof),
    Unknown(Blocker),
}

/// Why a loop ends.
#[derive(Clone, Debug, PartialEq)]
pub enum Proof {
    NeverEntered,
    NoBackEdge,
    /// No edge that closes this irreducible cycle can be taken.
    CycleIsCut,
    /// The left side of `staying` moves by `step`, and cannot step over the values that leave.
    Counter {
        staying: Comparison,
        step: IBig,
    },
    /// Both sides of an equality move, and the gap between them by `step`.
    Gap {
        staying: Comparison,
        step: IBig,
    },
    /// A value that a `switch` tests moves by `step`, out of the cases that go round.
    Cases {
        value: Value,
        step: IBig,
    },
    ShrinksToZero {
        variable: InstId,
        step: Shrinkage,
    },
    /// On each path one measure falls, and those before it stay. That needs these invariants.
    Ranking {
        measures: Vec<Measure>,
        invariants: Vec<Invariant>,
    },
    /// This access moves on in every iteration, and would leave its object before it came round.
    Scan(InstId),
}

/// Why no exit of a loop can be taken.
#[derive(Clone, Debug, PartialEq)]
pub enum EndlessProof {
    NoExit,
    /// Each exit is behind a literal, or in code that never runs.
    DeadExits,
    /// The same, of an irreducible cycle.
    DeadCycleExits,
    /// A written condition always stays in. If the ranges of its operands show that, they are here.
    Condition {
        condition: Value,
        operands: Vec<(Value, Range)>,
    },
    /// One for each exit.
    Refuted(Vec<Refutation>),
}

/// Why the condition of one exit cannot hold.
#[derive(Clone, Debug, PartialEq)]
pub enum Refutation {
    AlwaysEqual(Value, Value),
    /// They move together, at a distance that is not zero.
    NeverMeet(Value, Value),
    /// Their difference is never a multiple of 2 to the `bits`.
    LowBitsDiffer {
        left: Value,
        right: Value,
        bits: u32,
    },
    Contradicts(Invariant),
}

/// What stands in the way of either proof.
#[derive(Clone, Debug, PartialEq)]
pub enum Blocker {
    NestTooDeep,
    Irreducible,
    /// The counter may step over its bound, unless `distance` is a multiple of `divisor`.
    MayMissBound {
        staying: Comparison,
        step: IBig,
        distance: Sum,
        divisor: IBig,
    },
    /// The counter may wrap before it passes a bound within `margin` of the end of its type.
    MayWrap {
        staying: Comparison,
        step: IBig,
        margin: IBig,
    },
    /// Nothing in the loop changes a condition on which it goes round.
    Unchanging {
        staying: Condition,
        is_only_exit: bool,
    },
    /// An exit depends on this `load`, or on this call.
    Unpredictable(InstId),
    NoMeasure,
    /// No measure was found, and some paths round the loop pass no exit.
    PathWithoutExit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    pub left: Value,
    pub predicate: IntPredicate,
    pub right: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Comparison(Comparison),
    /// An `i1` has this value.
    Flag(Value, bool),
}

/// How each iteration brings a value nearer to zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shrinkage {
    ShiftLeft,
    ShiftRight,
    Division,
    /// It becomes the remainder of a division by itself, as in Euclid's algorithm.
    Remainder,
    ClearLowestBit,
}

/// A sum of one or two values, each taken once (1) or negated (-1). Each is a header phi, or a bound
/// that the loop does not change.
pub type Terms = Vec<(Value, i128)>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Measure {
    pub terms: Terms,
    /// With another sum, the measure is the smaller or the larger of the two.
    pub rival: Option<(Extremum, Terms)>,
    pub sign: Sign,
}

/// At the top of every iteration, `low` is at most `high`, or below it if `is_strict`. Each side is
/// a header phi or a value from before the loop. No `low` means zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Invariant {
    pub low: Option<Value>,
    pub high: Value,
    pub is_strict: bool,
    pub sign: Sign,
}

impl Proof {
    /// The values that it argues about.
    pub fn subjects(&self) -> Vec<Value> {
        match self {
            Proof::NeverEntered | Proof::NoBackEdge | Proof::CycleIsCut => Vec::new(),
            Proof::Counter { staying, .. } | Proof::Gap { staying, .. } => {
                vec![staying.left, staying.right]
            }
            Proof::Cases { value, .. } => vec![*value],
            Proof::ShrinksToZero { variable: id, .. } | Proof::Scan(id) => vec![(*id).into()],
            Proof::Ranking { measures, .. } => {
                let rivals = measures.iter().flat_map(|it| &it.rival).map(|rival| &rival.1);
                let sums = measures.iter().map(|it| &it.terms).chain(rivals);
                sums.flatten().map(|term| term.0).collect()
            }
        }
    }
}

impl Verdict {
    fn new(termination: Termination, evidence: Evidence) -> Verdict {
        Verdict {
            termination,
            evidence,
            decided_at: None,
            leans_on: Vec::new(),
            trips: None,
            max_trips: None,
            exit_test: None,
            never_taken: Vec::new(),
            is_irreducible: false,
        }
    }

    pub(super) fn ends(proof: Proof) -> Verdict {
        Verdict::new(Termination::NeverEndless, Evidence::Ends(proof))
    }

    pub(super) fn runs_once() -> Verdict {
        let trips = Some(TripCount::Constant(IBig::ONE));
        Verdict { trips, max_trips: Some(IBig::ONE), ..Verdict::ends(Proof::NoBackEdge) }
    }

    pub(super) fn endless(proof: EndlessProof) -> Verdict {
        Verdict::new(Termination::AlwaysEndless, Evidence::Endless(proof))
    }

    pub(super) fn unknown(blocker: Blocker) -> Verdict {
        Verdict::new(Termination::Unknown, Evidence::Unknown(blocker))
    }

    /// Whether the header runs exactly `max_trips` times.
    pub fn has_constant_trips(&self) -> bool {
        matches!(self.trips, Some(TripCount::Constant(_)))
    }
}
