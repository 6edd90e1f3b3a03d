//! The actions. Each says where it applies, and returns minimal text edits.
//!
//! An action never touches a function that has an error, `renumber` aside. It need not check its
//! own result: `ide` parses and verifies that before any edit is handed out.

mod add_attributes;
mod canonicalize_loop;
mod copy;
mod edits;
mod loop_metadata;
mod manifest;
mod mark_parallel;
mod outline;
mod remove_dead;
mod renumber;
mod sequentialize;
mod state_machine;
mod version_region;

use strum::{Display, EnumIter, EnumString};

pub use edits::{Edits, TextEdit};
pub use outline::Destination;
pub use renumber::close_gaps;

use crate::attributor::{Attributor, Context};
use crate::cancel::{Cancel, Cancelled};
use crate::diagnostic::Code;
use crate::ir::{ItemId, Module};
use crate::similarity::Similarity;
use crate::source::Span;
use crate::verify::Verified;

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
        }
    }

    pub(crate) fn reads_analyses(self) -> bool {
        !matches!(self, Action::Outline | Action::Renumber)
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
        _ => manifest::run(actions, request),
    }
}

/// Where an action is to be applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Wherever it applies.
    Module,
    /// To the function, loop or region at a cursor or line.
    At(ItemId, Span),
    /// To exactly the instructions that are selected.
    Selection(ItemId, Span),
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub verified: &'a Verified,
    /// `None` for actions that read no analysis.
    pub attributor: Option<&'a Attributor>,
    pub similarity: &'a Similarity,
    pub scope: Scope,
    /// Whether to outline even where that saves nothing.
    pub ignores_cost: bool,
    pub cancel: &'a Cancel,
}

impl<'a> Request<'a> {
    pub fn module(&self) -> &'a Module {
        &self.verified.module
    }

    pub fn place(&self) -> Option<(ItemId, Span)> {
        match self.scope {
            Scope::Module => None,
            Scope::At(item, span) | Scope::Selection(item, span) => Some((item, span)),
        }
    }

    /// The items in scope.
    pub fn items(&self) -> Vec<ItemId> {
        self.place().map_or_else(|| self.module().items().collect(), |(item, _)| vec![item])
    }

    /// The functions in scope that may be rewritten.
    pub fn functions(&self) -> impl Iterator<Item = Context<'a>> + use<'a> {
        let Request { verified, attributor, .. } = *self;
        let is_sound = move |&item: &ItemId| !verified.is_broken(item);
        self.items()
            .into_iter()
            .filter(is_sound)
            .filter_map(move |item| attributor?.of(verified, item))
    }
}

/// An entry in an editor's menu.
pub struct Offer {
    pub title: String,
    pub scope: Scope,
    /// The diagnostic that it is a quick fix for.
    pub fixes: Option<Code>,
    pub is_preferred: bool,
    /// Why it cannot be applied, if it is shown only to say so.
    pub refusal: Option<String>,
}

impl Offer {
    pub fn new(title: impl Into<String>, scope: Scope) -> Offer {
        Offer { title: title.into(), scope, fixes: None, is_preferred: false, refusal: None }
    }
}

/// Why an action gave no edits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// It does not apply there, or would not be safe.
    Because(String),
    Cancelled,
}

impl From<Cancelled> for Refusal {
    fn from(_: Cancelled) -> Refusal {
        Refusal::Cancelled
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Refusal::Because(reason) => f.write_str(reason),
            Refusal::Cancelled => f.write_str("cancelled"),
        }
    }
}

impl std::error::Error for Refusal {}
