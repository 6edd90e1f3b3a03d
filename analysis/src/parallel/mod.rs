//! Whether the iterations of each loop can run at the same time.

use strum::Display;

use crate::attributor::{Context, Explanation, Position};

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

#[derive(Clone, Debug, Default)]
pub struct Verdict {
    pub parallelism: Parallelism,
}

/// The verdict on each natural loop, by `LoopId`.
pub fn judge(context: &Context<'_>) -> Vec<Verdict> {
    context.function.flow.loops().iter().map(|_| Verdict::default()).collect()
}

pub fn explain(_context: &Context<'_>, _position: Position) -> Vec<Explanation> {
    Vec::new()
}
