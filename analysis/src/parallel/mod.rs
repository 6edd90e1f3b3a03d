//! Whether the iterations of each loop can run at the same time.
//!
//! A loop may be declared parallel: by its forks, by OpenMP's runtime, or by its metadata. It is then
//! only searched for a race. A loop that claims nothing is judged by its dependences, in `plain`.

mod accesses;
mod annotated;
mod carried;
mod conflicts;
mod dependence;
mod domain;
mod evidence;
mod extremum;
mod forking;
mod nest;
mod openmp;
mod overlap;
mod plain;
mod races;
mod runtime;
mod space;
mod teams;
mod uniform;
mod vectorize;
mod witness;

pub use annotated::{PARALLEL_ACCESSES, touches_memory};
pub use evidence::*;
pub use overlap::{Extent, OverlapCheck};
pub use plain::{is_worth_a_hint, shared_variable};
pub use runtime::{Fork, Level};
pub use teams::fork_of;
pub use vectorize::{Vectorization, is_vectorized};

use crate::attributor::Context;
use crate::flow::LoopId;

/// The verdict on a loop that is declared parallel, or that forks.
pub fn judge_declared(context: &Context<'_>, id: LoopId) -> Option<Verdict> {
    forking::judge(context, id)
        .or_else(|| openmp::judge(context, id))
        .or_else(|| annotated::judge(context, id))
}

pub fn judge_loop(context: &Context<'_>, id: LoopId) -> Verdict {
    judge_declared(context, id).unwrap_or_else(|| plain::judge(context, id))
}

/// The verdict on each natural loop, by `LoopId`.
pub fn judge(context: &Context<'_>) -> Vec<Verdict> {
    context.function.flow.loops().iter().map(|id| judge_loop(context, id)).collect()
}

/// A verdict with the function that it is about. `ide` implements `Display` for it, so that an
/// action can give the reason in a refusal without wording it.
pub struct Reason<'a>(pub &'a Context<'a>, pub &'a Verdict);
