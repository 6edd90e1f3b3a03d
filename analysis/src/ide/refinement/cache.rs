//! Verdicts that outlive the edits which cannot change them.

use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::judgement::Judgement;
use super::pairs::FunctionPair;
use crate::cancel::{Cancel, Cancelled};
use crate::ir::ItemId;
use crate::refine::{Limits, Solver, Verdict};
use crate::source::{Name, Revision};

type Stamps = Vec<(ItemId, Revision)>;

/// The latest verdict of each pair of one file, under one choice of limits and solver.
#[derive(Default)]
pub struct Verdicts(Mutex<FxHashMap<Name, (Stamps, Verdict)>>);

impl Verdicts {
    pub fn judge(
        &self,
        pair: &FunctionPair,
        limits: Limits,
        solver: Option<&dyn Solver>,
        cancel: &Cancel,
    ) -> Result<Judgement, Cancelled> {
        let module = pair.target.module();
        let items = pair.source.closure().into_iter().chain(pair.target.closure());
        let mut stamps: Stamps = items.map(|item| (item, module.stamp(item))).collect();
        stamps.push((pair.target.item, module.interface()));
        let known = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = known()
            .get(&pair.target.name())
            .filter(|(old, _)| *old == stamps)
            .map(|(_, it)| it.clone());
        let verdict = match kept {
            Some(verdict) => Ok(verdict),
            None => pair.verdict(limits, solver, cancel)?,
        };
        if let Ok(verdict) = &verdict {
            known().insert(pair.target.name(), (stamps, verdict.clone()));
        }
        Ok(Judgement::new(pair, verdict))
    }

    /// Forgets all but these pairs.
    pub fn retain(&self, pairs: &[FunctionPair]) {
        let names: rustc_hash::FxHashSet<Name> =
            pairs.iter().map(|pair| pair.target.name()).collect();
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .retain(|name, _| names.contains(name));
    }
}
