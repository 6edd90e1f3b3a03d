//! What an action is asked, and how it answers when it gives no edits.

use crate::attributor::{Attributor, Context};
use crate::cancel::{Cancel, Cancelled};
use crate::diagnostic::Code;
use crate::flow::LoopId;
use crate::ir::{BlockId, ItemId, Module};
use crate::similarity::Similarity;
use crate::source::Span;
use crate::verify::Verified;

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

/// What has to be saved for code to be shared.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// Whether to share code even where that saves nothing.
    pub is_ignored: bool,
    pub min_saving: Option<i64>,
}

impl Cost {
    pub fn admits(self, saving: i64) -> bool {
        (self.is_ignored || saving > 0) && self.min_saving.is_none_or(|least| saving >= least)
    }
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub verified: &'a Verified,
    /// `None` for actions that read no analysis.
    pub attributor: Option<&'a Attributor>,
    pub similarity: &'a Similarity,
    pub scope: Scope,
    /// More places, for an action that takes several in one edit.
    pub further_places: &'a [(ItemId, Span)],
    pub cost: Cost,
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

    /// For an action that has to know every use of a name.
    pub fn check_module_is_valid(&self) -> Result<(), Refusal> {
        self.verified.check_all(self.cancel)?;
        if self.module().items().any(|item| self.verified.is_broken(item)) {
            return Err(Refusal::because("the file has an error; repair that first"));
        }
        Ok(())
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

    /// The function at the request's place, and that place.
    pub fn cursor(&self) -> Option<(Context<'a>, Span)> {
        let (_, span) = self.place()?;
        Some((self.functions().next()?, span))
    }
}

pub fn block_at(context: &Context<'_>, place: Span) -> Option<BlockId> {
    let body = context.function.written;
    body.blocks.keys().find(|&block| body[block].span.meets(place))
}

/// The innermost loop at a place.
pub fn loop_at(context: &Context<'_>, place: Span) -> Option<LoopId> {
    context.function.flow.loops().innermost(block_at(context, place)?)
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

impl Refusal {
    pub(crate) fn because(reason: impl Into<String>) -> Refusal {
        Refusal::Because(reason.into())
    }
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
