//! The warning for a loop that claims to be parallel, and certainly is not.

use super::Verdict;
use super::accesses::Access;
use super::conflicts::{Conflicts, Kind};
use super::nest::Nest;
use crate::attributor::{Context, LoopVerdicts};
use crate::diagnostic::{Code, Finding, Place};
use crate::flow::LoopId;

/// With an unknown trip count, the last iteration that is taken for granted. Two arrays in one
/// struct meet only in a loop that runs past the end of the first.
const HORIZON: i128 = 2;

/// Adds a race to a verdict. A loop in which anything may synchronise is no `Nest`, and has none.
pub fn check(
    context: &Context<'_>,
    id: LoopId,
    mut verdict: Verdict,
    is_shared: impl Fn(&Access) -> bool,
) -> Verdict {
    let Ok(nest) = Nest::declared_parallel(context, id) else { return verdict };
    let mut conflicts = Conflicts::new(&nest);
    conflicts.private.retain(|&object| nest.accesses.has_lifetime_markers(object));
    let trips = context.get::<LoopVerdicts>().of(id).trips.as_ref();
    let is_constant = trips.is_some_and(|trips| trips.parse::<u64>().is_ok());
    conflicts.horizon = (!is_constant).then_some(HORIZON);
    let expected = conflicts.within(None).filter(|found| matches!(found.kind, Kind::Expected(_)));
    let shared = expected.filter(|found| is_shared(found.earlier) && is_shared(found.later));
    let Some(race) = conflicts.certain(shared) else { return verdict };
    let reason = race.describe(&nest);
    let sentence: String = reason.iter().map(|(text, _)| text.as_str()).collect();
    let (write, other) =
        if race.earlier.writes { (race.earlier, race.later) } else { (race.later, race.earlier) };
    let span = |access: &Access| context.function.body[access.id].opcode_span;
    let message = format!("this loop is declared parallel, but {sentence}");
    let mut finding = Finding::new(Code::DataRace, span(write), message);
    if other.id != write.id {
        finding.relate(Place::Here(span(other)), "the other access");
    }
    verdict.reason.push(("; but its iterations race: ".to_owned(), None));
    verdict.reason.extend(reason);
    Verdict { finding: Some(finding), ..verdict }
}
