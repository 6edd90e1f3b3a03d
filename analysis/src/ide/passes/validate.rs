//! Whether a step kept the meaning of its function.

use super::steps::Step;
use crate::cancel::{Cancel, Cancelled};
use crate::ide::refinement::Member;
use crate::ide::{FunctionPair, Judgement, Outcome, Snapshot};
use crate::ir::Linkage;
use crate::lit::passes::{ChangeKind, Track};
use crate::refine::{Limits, Solver};
use crate::source::{Symbol, Tokens};

#[derive(Clone)]
#[non_exhaustive]
pub struct StepVerdict {
    pub outcome: Outcome,
    /// The first thing that differs, or why the verdict is unknown.
    pub reason: String,
    /// With the assumptions or the counterexample, if the step was put to `refine`.
    pub judgement: Option<Judgement>,
}

impl StepVerdict {
    pub fn unknown(reason: &str) -> StepVerdict {
        StepVerdict { outcome: Outcome::Unknown, reason: reason.to_owned(), judgement: None }
    }
}

impl From<Judgement> for StepVerdict {
    fn from(judgement: Judgement) -> StepVerdict {
        StepVerdict {
            outcome: judgement.outcome,
            reason: judgement.reason.clone(),
            judgement: Some(judgement),
        }
    }
}

impl Snapshot {
    pub fn validate(
        &self,
        step: &Step,
        limits: Limits,
        solver: Option<&dyn Solver>,
        cancel: &Cancel,
    ) -> Result<StepVerdict, Cancelled> {
        if let Some(error) = &step.error {
            let reason =
                format!("it makes the IR invalid, on line {}: {}", error.line, error.message);
            return Ok(StepVerdict { outcome: Outcome::Wrong, reason, judgement: None });
        }
        let (track, change) = self.change_of(step, cancel)?;
        let member = |appearance: usize| {
            let appearance = track.appearances[appearance];
            Some(Member { snapshot: self.only(appearance.dump), unit: 0, item: appearance.item? })
        };
        if let Some([Some(source), Some(target)]) = change.between.map(|it| it.map(member)) {
            return Ok(FunctionPair::new(source, target).judge(limits, solver, cancel)?.into());
        }
        Ok(match change.kind {
            ChangeKind::Deleted if self.is_discarded(track, change.appearance) => {
                StepVerdict { outcome: Outcome::Correct, reason: String::new(), judgement: None }
            }
            ChangeKind::Deleted => {
                StepVerdict::unknown("the function is gone, and something may still need it")
            }
            ChangeKind::Created => StepVerdict::unknown("the function is new"),
            ChangeKind::Edited | ChangeKind::EditedLoop => StepVerdict::unknown(
                "the dump holds only a loop; `-print-module-scope` prints all that a verdict needs",
            ),
        })
    }

    /// Whether no other module can need a function that was deleted, and its own no longer names it.
    fn is_discarded(&self, track: &Track, appearance: usize) -> bool {
        let [before, after] =
            [appearance - 1, appearance].map(|it| self.only(track.appearances[it].dump));
        let (before, after) = (before.units[0].module(), after.units[0].module());
        let is_discardable = before.function(track.name).is_some_and(|function| {
            let linkage = function.global.linkage;
            linkage.is_local()
                || matches!(
                    linkage,
                    Linkage::Linkonce | Linkage::LinkonceOdr | Linkage::AvailableExternally
                )
        });
        let names_it = |item| {
            Tokens::new(&after.text(item)).any(|it| it.symbol() == Some(Symbol::Global(track.name)))
        };
        is_discardable && !after.items().any(names_it)
    }
}
