//! Functions that can share one body: they are the same, or differ only in constants and callees.
//!
//! Functions are first sorted by their *structure*, which is all but the constants that could be
//! parameters. Within one structure those with equal constants are equal. That may make their callers
//! equal too, so it is repeated until nothing changes. What is left shares a body with parameters.

mod class;
mod structure;
mod uses;

use itertools::Itertools;
use rayon::prelude::*;

pub use self::class::Twins;
use self::class::{Class, Equals, in_order, merged_callees};
use self::structure::{Candidate, can_be_called_through, structure_of};
use self::uses::Uses;
pub use self::uses::{Address, Twin};
use super::sequence::Host;
use super::shape::Shapes;
use crate::cancel::{Cancel, Cancelled};
use crate::verify::Verified;

/// Equal callees make callers equal. If that goes on for more levels of calls than this, it is not used.
const MOST_ROUNDS: usize = 32;

/// `are_all_merged` says that every set that pays will be, so that calls of its members count as equal.
pub(super) fn find<'a>(
    shapes: &Shapes,
    hosts: &[Host<'a>],
    verified: &Verified,
    are_all_merged: bool,
    cancel: &Cancel,
) -> Result<Vec<Twins<'a>>, Cancelled> {
    let module = &verified.module;
    // A use in a line that has an error would not be seen.
    if module.is_dump() || module.items().any(|item| verified.is_broken(item)) {
        return Ok(Vec::new());
    }
    let with_addresses = module.with_block_addresses();
    let structures: Vec<_> = (hosts.par_iter())
        .filter(|host| {
            !with_addresses.contains(&host.function.global.name) && can_be_called_through(host)
        })
        .map(|&host| structure_of(shapes, host))
        .collect();
    let mut classes = in_order(structures);
    classes.retain(|class| class.len() > 1);
    cancel.check()?;

    let uses = Uses::new(module, classes.iter().flatten().map(Candidate::name).collect());
    let twins_given = |equals: &Equals| {
        let found =
            classes.iter().flat_map(|members| Class { members, uses: &uses, equals }.twins());
        found.sorted_by_key(|twins| twins.members[0].host.item).collect_vec()
    };
    if !are_all_merged {
        return Ok(twins_given(&Equals::default()));
    }
    let mut equals = Equals::default();
    for _ in 0..MOST_ROUNDS {
        cancel.check()?;
        let found = twins_given(&equals);
        let next = merged_callees(&found);
        if next == equals {
            return Ok(found);
        }
        equals = next;
    }
    Ok(twins_given(&Equals::default()))
}
