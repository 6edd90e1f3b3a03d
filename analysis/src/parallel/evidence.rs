//! The verdict on a loop's iterations, with the proof or with what blocks one.

use strum::Display;

use crate::domains::Object;
use crate::ir::{BlockId, InstId, Value};
use crate::semantics::Reduction;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Parallelism {
    /// A PIR or Tapir parallel loop, or an OpenMP work-sharing loop.
    Explicit,
    /// Its metadata declares every access free of dependences.
    Annotated,
    Independent,
    /// Independent, except for reductions.
    Reduction,
    /// A dependence between iterations was found.
    Dependent,
    #[default]
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub evidence: Evidence,
    /// For a loop that is declared parallel, two accesses that certainly meet in shared memory.
    pub race: Option<Dependence>,
    /// Whether it may change when only another function's use of this one does.
    pub leans_on_callers: bool,
}

#[derive(Clone, Debug)]
pub enum Evidence {
    /// Each iteration starts a task with this `fork` or `detach`.
    Forks(InstId),
    /// This call of OpenMP's runtime hands out the iterations.
    WorkSharing(InstId),
    /// The `llvm.loop` of this branch covers every access.
    Annotated(InstId),
    /// No iteration touches memory that another writes, if each has its own of these `alloca`s.
    NoDependence {
        private: Vec<InstId>,
        reductions: Vec<ReductionVariable>,
    },
    /// A run was found in which two iterations compute with this header phi.
    CarriedValue(InstId),
    /// So many iterations in a row have no dependence among them, if `safe_width` is known.
    Dependence {
        dependence: Dependence,
        safe_width: Option<i128>,
    },
    Blocked(Blocker),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReductionVariable {
    pub phi: InstId,
    pub kind: RecurKind,
    /// A floating-point step whose result would change with the order.
    pub needs_reassoc: Option<InstId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecurKind {
    By(Reduction),
    /// It keeps its start, unless some iteration replaces that with one fixed value.
    AnyOf,
    /// It keeps what the last iteration that chose to has given it.
    FindLast,
}

/// Two accesses that touched the same byte in a run that was found.
#[derive(Clone, Copy, Debug)]
pub struct Dependence {
    pub earlier: Access,
    pub later: Access,
    pub distance: Distance,
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub id: InstId,
    pub writes: bool,
}

/// How many iterations lie between the two ends of a dependence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    Constant(i128),
    /// It depends on the trip count.
    Varying,
}

#[derive(Clone, Copy, Debug)]
pub enum Blocker {
    TooLarge,
    TooManyAccesses,
    SingleIteration,
    Instruction(InstId, Hazard),
    /// The two may or may not be into one object.
    MayOverlap([(InstId, Origin); 2]),
    /// The two may touch the same memory in different iterations.
    MayDepend(InstId, InstId),
    /// This access meets itself or another in two iterations only if a stride is zero.
    MayBeZero {
        stride: Value,
        access: InstId,
    },
    /// It is not left by one test that every iteration passes.
    IrregularExit,
    /// What this branch tests is not fixed when the loop is entered.
    ChangingExit(InstId),
    MayNotEnd,
    /// If the loop with this header spins, the later iterations must not have run.
    InnerLoopMayNotEnd(BlockId),
    /// This header phi keeps a value from an earlier iteration, and nothing is computed from it.
    LastValue(InstId),
    /// This header phi is compared and replaced, but is not proven a minimum or maximum.
    Contested(InstId),
    /// This header phi carries a value on, but no run was found in which two iterations use it.
    MayCarryValue(InstId),
    /// It has this `fork` or `detach`, but is no parallel loop.
    Forks(InstId, BrokenRule),
}

/// Why the iterations that run an instruction cannot be reordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    Volatile,
    Atomic,
    HasError,
    HasEffects,
    WritesBeyondArguments,
    MayUnwind,
    MayNotReturn,
    Convergent,
    MaySynchronize,
    GrowsStack,
    TaskBoundary,
    ClosesIrreducibleCycle,
}

/// What an access starts from.
#[derive(Clone, Copy, Debug)]
pub enum Origin {
    Object(Object),
    /// A pointer that may be based on several objects.
    Pointer(Value),
}

/// The rules of a parallel loop of PIR or Tapir, each with what breaks it.
#[derive(Clone, Copy, Debug)]
pub enum BrokenRule {
    JoinInside(InstId),
    EffectBeforeFork(InstId),
    LoopInContinuation(BlockId),
    EffectInContinuation(InstId),
}

impl Evidence {
    /// Restates a verdict on a copy of the function, whose instructions `origin` maps to the
    /// function's own. Fails if it decides nothing.
    pub(super) fn restated(mut self, origin: impl Fn(InstId) -> InstId) -> Option<Evidence> {
        match &mut self {
            Evidence::NoDependence { private, reductions } => {
                private.retain(|&alloca| origin(alloca) == alloca);
                for variable in reductions {
                    variable.needs_reassoc = variable.needs_reassoc.map(&origin);
                }
            }
            Evidence::Dependence { dependence, .. } => {
                for access in [&mut dependence.earlier, &mut dependence.later] {
                    access.id = origin(access.id);
                }
            }
            Evidence::CarriedValue(_) => {}
            _ => return None,
        }
        Some(self)
    }
}

impl From<Evidence> for Verdict {
    fn from(evidence: Evidence) -> Verdict {
        Verdict { evidence, race: None, leans_on_callers: false }
    }
}

impl Verdict {
    pub fn parallelism(&self) -> Parallelism {
        match &self.evidence {
            Evidence::Forks(_) | Evidence::WorkSharing(_) => Parallelism::Explicit,
            Evidence::Annotated(_) => Parallelism::Annotated,
            Evidence::NoDependence { reductions, .. } if reductions.is_empty() => {
                Parallelism::Independent
            }
            Evidence::NoDependence { .. } => Parallelism::Reduction,
            Evidence::CarriedValue(_) | Evidence::Dependence { .. } => Parallelism::Dependent,
            Evidence::Blocked(_) => Parallelism::Unknown,
        }
    }
}
