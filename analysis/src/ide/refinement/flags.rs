//! The fewest flags that the target has to drop to be correct.

use std::time::{Duration, Instant};

use itertools::Itertools;

use super::pairs::{FunctionPair, Member};
use crate::cancel::{Cancel, Cancelled};
use crate::ir::{Flags, InstId};
use crate::refine::{Limits, Solver, Verdict};
use crate::rewrite::{self, TextEdit};

/// The whole search gets this long, since a menu waits for it.
const TIME: Duration = Duration::from_secs(3);

/// With more flags than this, they are put back one by one instead of trying every subset.
const MOST_FOR_SUBSETS: usize = 6;

#[derive(Clone)]
pub struct FlagFix {
    pub title: String,
    pub edits: Vec<TextEdit>,
}

type Flag = (InstId, Flags);

impl FlagFix {
    pub fn find(
        pair: &FunctionPair,
        limits: Limits,
        solver: Option<&dyn Solver>,
        cancel: &Cancel,
    ) -> Result<Option<FlagFix>, Cancelled> {
        let Member { snapshot, item, .. } = &pair.target;
        let module = pair.target.module();
        let Some(body) = module.entity(*item).body() else { return Ok(None) };
        let droppable = Flags::POISON_GENERATING | Flags::FAST;
        let flags = body
            .instructions
            .iter()
            .flat_map(|(id, it)| (it.flags & droppable).iter().map(move |flag| (id, flag)));
        let flags: Vec<Flag> = flags.collect();
        let deadline = Instant::now() + TIME;
        let edits =
            |dropped: &[Flag]| rewrite::drop_flags(module, *item, dropped).finish(snapshot.text());
        let is_enough = |dropped: &[Flag]| {
            let edited = edits(dropped)
                .iter()
                .rev()
                .fold(snapshot.detached(), |it, edit| it.edit(edit.range.clone(), &edit.text));
            let [source, target] = [&pair.source, &pair.target]
                .map(|it| Member { snapshot: edited.clone(), ..it.clone() });
            let timeout = deadline.saturating_duration_since(Instant::now()).min(limits.timeout);
            let verdict = FunctionPair::new(source, target).verdict(
                Limits { timeout, ..limits },
                solver,
                cancel,
            )?;
            Ok(matches!(verdict, Ok(Verdict::Correct(_))))
        };
        if flags.is_empty() || !is_enough(&flags)? {
            return Ok(None);
        }
        let dropped = fewest(flags, is_enough)?;
        let by_instruction = dropped.iter().chunk_by(|(id, _)| *id);
        let parts = by_instruction.into_iter().map(|(id, flags)| {
            let words = flags.flat_map(|(_, flag)| flag.words()).join(" ");
            format!("`{words}` from `{}`", body.spell(id.into()))
        });
        Ok(Some(FlagFix {
            title: format!("Drop {}", parts.format(" and ")),
            edits: edits(&dropped),
        }))
    }
}

/// Dropping all of `flags` is enough.
fn fewest(
    mut flags: Vec<Flag>,
    is_enough: impl Fn(&[Flag]) -> Result<bool, Cancelled>,
) -> Result<Vec<Flag>, Cancelled> {
    if flags.len() <= MOST_FOR_SUBSETS {
        for subset in flags.iter().copied().powerset().skip(1) {
            if subset.len() == flags.len() || is_enough(&subset)? {
                return Ok(subset);
            }
        }
    }
    for index in (0..flags.len()).rev() {
        let kept = flags.remove(index);
        if !is_enough(&flags)? {
            flags.insert(index, kept);
        }
    }
    Ok(flags)
}
