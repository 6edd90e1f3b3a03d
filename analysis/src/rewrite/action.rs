//! The list of actions.

use strum::{Display, EnumIter, EnumString};

use super::edits::Edits;
use super::manifest::{self, Run};
use super::request::{Offer, Refusal, Request};
use super::{
    add_attributes, canonicalize_loop, mark_parallel, merge_functions, outline, remove_dead,
    renumber, sequentialize, state_machine, upgrade, version_region,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter, EnumString)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Action {
    /// Moves similar regions, or a selection, into one new function.
    Outline,
    /// Folds decided branches, and deletes dead blocks, instructions and internal functions.
    RemoveDead,
    /// Writes the attributes that are proven.
    AddAttributes,
    /// Builds an OpenMP kernel's worker state machine.
    StateMachine,
    /// Copies a loop or region behind a guard.
    VersionRegion,
    /// Writes `llvm.loop.parallel_accesses` for an independent loop.
    MarkParallel,
    /// Rewrites a countable loop on one induction variable that runs from 0 by 1.
    CanonicalizeLoop,
    /// Turns PIR or Tapir into plain branches.
    Sequentialize,
    /// Repairs the numbering of `%0`, `%1`, and so on.
    Renumber,
    /// Rewrites the forms that the chosen release has removed or replaced.
    Upgrade,
    /// Keeps one body of functions that are the same, or that differ only in constants or callees.
    MergeFunctions,
}

impl Action {
    /// The ways in which the action applies at the request's place. This must be quick.
    pub(crate) fn offers(self, request: &Request<'_>) -> Vec<Offer> {
        match self {
            Action::Outline => outline::offers(request),
            Action::RemoveDead => remove_dead::offers(request),
            Action::AddAttributes => add_attributes::offers(request),
            Action::CanonicalizeLoop => canonicalize_loop::offers(request),
            Action::StateMachine => state_machine::offers(request),
            Action::VersionRegion => version_region::offers(request),
            Action::MarkParallel => mark_parallel::offers(request),
            Action::Sequentialize => sequentialize::offers(request),
            Action::Renumber => renumber::offers(request),
            Action::Upgrade => upgrade::offers(request),
            Action::MergeFunctions => merge_functions::offers(request),
        }
    }

    pub(crate) fn reads_analyses(self) -> bool {
        !matches!(
            self,
            Action::Outline | Action::MergeFunctions | Action::Renumber | Action::Upgrade
        )
    }

    /// Whether it is meant for code that has an error.
    pub(crate) fn repairs(self) -> bool {
        matches!(self, Action::Renumber | Action::Upgrade)
    }

    /// Whether it is a part of an Attributor run, which shares one fixpoint with the other parts.
    pub(crate) fn is_manifest(self) -> bool {
        matches!(self, Action::RemoveDead | Action::AddAttributes | Action::StateMachine)
    }
}

/// The edits of one action, or of several that make up one Attributor run.
pub fn edits(actions: &[Action], request: &Request<'_>) -> Result<Edits, Refusal> {
    match actions {
        [Action::CanonicalizeLoop] => canonicalize_loop::edits(request),
        [Action::Outline] => outline::edits(request),
        [Action::VersionRegion] => version_region::edits(request),
        [Action::MarkParallel] => mark_parallel::edits(request),
        [Action::Sequentialize] => sequentialize::edits(request),
        [Action::Renumber] => renumber::edits(request),
        [Action::Upgrade] => upgrade::edits(request),
        [Action::MergeFunctions] => merge_functions::edits(request),
        _ => {
            let run = Run {
                state_machine: actions.contains(&Action::StateMachine),
                add_attributes: actions.contains(&Action::AddAttributes),
                remove_dead: actions.contains(&Action::RemoveDead),
            };
            manifest::run(run, request)
        }
    }
}
