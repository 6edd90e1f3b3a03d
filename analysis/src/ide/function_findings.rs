//! The diagnostics that rest on the analyses: lints, dead code, and endless and parallel loops.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::wording;
use crate::attributor::{Attributor, Context, DeadReason, Exploration, LoopVerdicts};
use crate::cancel::{Cancel, Cancelled};
use crate::diagnostic::Finding;
use crate::ir::ItemId;
use crate::lint;
use crate::loops::Termination;
use crate::source::Revision;
use crate::verify::Verified;

/// Those of a module, kept for as long as what is known of each function.
pub struct FunctionFindings {
    by_function: Vec<(ItemId, Revision, OfFunction)>,
}

#[derive(Clone, Default)]
struct OfFunction {
    findings: Arc<[Finding]>,
    /// Unused results, which a `lit` test has on purpose.
    unused: Arc<[Finding]>,
    lean_on_callers: bool,
}

impl FunctionFindings {
    pub fn new(
        verified: &Verified,
        attributor: &Attributor,
        previous: Option<&FunctionFindings>,
        cancel: &Cancel,
    ) -> Result<Self, Cancelled> {
        let earlier = previous.into_iter().flat_map(|previous| &previous.by_function);
        let kept: FxHashMap<Revision, &OfFunction> = earlier
            .filter(|(.., found)| !found.lean_on_callers)
            .map(|(_, revision, found)| (*revision, found))
            .collect();
        let functions: Vec<(ItemId, Revision)> = attributor.revisions().collect();
        let by_function = functions.into_par_iter().map(|(item, revision)| {
            cancel.check()?;
            let found = match kept.get(&revision) {
                Some(&found) => found.clone(),
                None => findings(verified, item, attributor.of(verified, item).as_ref(), cancel)?,
            };
            Ok((item, revision, found))
        });
        Ok(FunctionFindings { by_function: by_function.collect::<Result<_, _>>()? })
    }

    pub fn iter(&self, is_lit_test: bool) -> impl Iterator<Item = (ItemId, &Finding)> {
        self.by_function.iter().flat_map(move |(item, _, found)| {
            let unused = if is_lit_test { &[][..] } else { &found.unused };
            found.findings.iter().chain(unused).map(|finding| (*item, finding))
        })
    }
}

fn findings(
    verified: &Verified,
    item: ItemId,
    context: Option<&Context<'_>>,
    cancel: &Cancel,
) -> Result<OfFunction, Cancelled> {
    let mut findings = lint::check(verified, item, context, cancel)?;
    let Some(context) = context else {
        return Ok(OfFunction { findings: shared(findings), ..OfFunction::default() });
    };
    let mut unused = Vec::new();
    for dead in context.dead_code() {
        let is_unused = matches!(dead.reason, DeadReason::Unused { .. });
        let list = if is_unused { &mut unused } else { &mut findings };
        list.push(wording::attributes::dead_code::finding(context, &dead));
    }
    let lean_on_callers = add_loop_findings(context, &mut findings, cancel)?;
    Ok(OfFunction { findings: shared(findings), unused: shared(unused), lean_on_callers })
}

/// Most functions have no findings, and the default takes no memory.
fn shared(findings: Vec<Finding>) -> Arc<[Finding]> {
    if findings.is_empty() { Arc::default() } else { findings.into() }
}

/// Returns whether they rest on what the function's callers do.
fn add_loop_findings(
    context: &Context<'_>,
    findings: &mut Vec<Finding>,
    cancel: &Cancel,
) -> Result<bool, Cancelled> {
    let (forest, exploration) = (context.function.flow.loops(), context.get::<Exploration>());
    let is_live = |header| !exploration.is_dead && exploration.is_block_live(header);
    for (header, verdict) in context.get::<LoopVerdicts>().all(context.function) {
        if verdict.termination == Termination::AlwaysEndless && is_live(header) {
            findings.push(wording::loops::endless_loop(context, header, verdict));
        }
    }
    let mut lean_on_callers = false;
    for id in forest.iter().filter(|&id| is_live(forest.header(id))) {
        cancel.check()?;
        let (finding, leans_on_callers) = wording::parallel::finding(context, id);
        findings.extend(finding);
        lean_on_callers |= leans_on_callers;
    }
    Ok(lean_on_callers)
}
