//! What a completion request gives.

use std::ops::Range;

use crate::ide::Markup;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Completions {
    /// What has been typed of the word, which each item replaces.
    pub range: Range<usize>,
    /// The likeliest first.
    pub items: Vec<Completion>,
    /// Whether typing on may bring items that are not in the list.
    pub is_partial: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Completion {
    pub text: String,
    /// What to match the typed word against, where that is not `text`.
    pub filter: Option<String>,
    pub kind: CompletionKind,
    pub detail: Option<String>,
    pub documentation: Option<Markup>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CompletionKind {
    Value,
    Block,
    Function,
    Constant,
    Type,
    Keyword,
    Attribute,
    Field,
}
