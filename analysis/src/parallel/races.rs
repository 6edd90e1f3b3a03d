//! The search for a race in a loop that is declared parallel.

use super::conflicts::{Conflicts, Kind};
use super::evidence::Dependence;
use super::nest::Nest;
use crate::alias::Location;
use crate::attributor::{Context, LoopVerdicts};
use crate::flow::LoopId;

/// With an unknown trip count, the last iteration that is taken for granted. Two arrays in one
/// struct meet only in a loop that runs past the end of the first.
const HORIZON: i128 = 2;

/// A loop in which anything may synchronise is no `Nest`, and has no race.
pub fn find(
    context: &Context<'_>,
    id: LoopId,
    is_shared: impl Fn(&Location) -> bool,
) -> Option<Dependence> {
    let nest = Nest::declared_parallel(context, id).ok()?;
    let mut conflicts = Conflicts::new(&nest);
    conflicts.private.retain(|&alloca| nest.accesses.has_lifetime_markers(alloca));
    if !context.get::<LoopVerdicts>().of(id).has_constant_trips() {
        conflicts.horizon = Some(HORIZON);
    }
    let expected = conflicts.within(None).filter(|found| matches!(found.kind, Kind::Expected(_)));
    conflicts.witnessed(expected.filter(|found| is_shared(found.earlier) && is_shared(found.later)))
}
