//! The diagnostics about loops: those that never end, those that are parallel, and their races.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::wording;
use crate::attributor::{Attributor, Context, Exploration, LoopVerdicts};
use crate::cancel::{Cancel, Cancelled};
use crate::diagnostic::Finding;
use crate::ir::ItemId;
use crate::loops::Termination;
use crate::parallel;
use crate::source::Revision;
use crate::verify::Verified;

/// The diagnostics about the loops of a module, kept for as long as what is known of each function.
pub struct LoopFindings {
    by_function: Vec<(ItemId, Revision, OfFunction)>,
}

#[derive(Clone, Default)]
struct OfFunction {
    findings: Arc<[Finding]>,
    lean_on_callers: bool,
}

impl LoopFindings {
    pub fn new(
        verified: &Verified,
        attributor: &Attributor,
        previous: Option<&LoopFindings>,
        cancel: &Cancel,
    ) -> Result<Self, Cancelled> {
        let earlier = previous.into_iter().flat_map(|previous| &previous.by_function);
        let kept: FxHashMap<Revision, &OfFunction> = earlier
            .filter(|(.., found)| !found.lean_on_callers)
            .map(|(_, revision, found)| (*revision, found))
            .collect();
        let has_loops = |&(item, _): &(ItemId, Revision)| {
            let Some((_, flow)) = verified.flow(item) else { return false };
            flow.loops().iter().len() > 0 || !flow.loops().irreducible_cycles().is_empty()
        };
        let functions: Vec<(ItemId, Revision)> = attributor.revisions().filter(has_loops).collect();
        let by_function = functions.into_par_iter().map(|(item, revision)| {
            cancel.check()?;
            let fresh = || {
                attributor.of(verified, item).map(|context| findings(&context)).unwrap_or_default()
            };
            Ok((item, revision, kept.get(&revision).map_or_else(fresh, |&found| found.clone())))
        });
        Ok(LoopFindings { by_function: by_function.collect::<Result<_, _>>()? })
    }

    pub fn iter(&self) -> impl Iterator<Item = (ItemId, &Finding)> {
        self.by_function
            .iter()
            .flat_map(|(item, _, found)| found.findings.iter().map(|finding| (*item, finding)))
    }
}

fn findings(context: &Context<'_>) -> OfFunction {
    let (forest, exploration) = (context.function.flow.loops(), context.get::<Exploration>());
    let is_live = |header| !exploration.is_dead && exploration.is_block_live(header);
    let mut findings = Vec::new();
    for (header, verdict) in context.get::<LoopVerdicts>().all(context.function) {
        if verdict.termination == Termination::AlwaysEndless && is_live(header) {
            findings.push(wording::loops::endless_loop(context, header, verdict));
        }
    }
    let mut lean_on_callers = false;
    for id in forest.iter().filter(|&id| is_live(forest.header(id))) {
        let (finding, leans_on_callers) = parallel::finding(context, id);
        findings.extend(finding);
        lean_on_callers |= leans_on_callers;
    }
    OfFunction { findings: findings.into(), lean_on_callers }
}
