//! What AAs tell the layers above: states with their reasons, and attributes to write.

use itertools::Itertools;

use super::call_graph::is_replaceable;
use super::{AbstractAttribute, Context};
use crate::ir::{Attr, AttributeKind, AttributeValue, BlockId, InstId, ItemId, Value};
use crate::source::{Name, Span};

/// What a hover asks about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// The function and its result.
    Function,
    Block(BlockId),
    /// A value as it is written, at its definition or as an operand of `user`.
    Value {
        value: Value,
        user: Option<InstId>,
    },
    /// An instruction as a whole. For a call, this is the call site.
    Instruction(InstId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The file says so.
    Written,
    Known,
    /// Assumed in a cycle of calls, and confirmed at the fixpoint.
    Holds,
    NotProven,
}

/// One AA's state at a position.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explanation {
    pub attribute: &'static str,
    pub status: Status,
    /// One sentence, in parts that may each point at a place.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// Backticks enclose code.
    pub text: String,
    pub place: Option<(ItemId, Span)>,
}

impl Explanation {
    pub fn new(attribute: &'static str, status: Status, text: impl Into<String>) -> Explanation {
        Explanation { attribute, status, steps: vec![Step { text: text.into(), place: None }] }
    }

    #[must_use]
    pub fn then(mut self, text: impl Into<String>) -> Explanation {
        self.steps.push(Step { text: text.into(), place: None });
        self
    }

    /// Points the last part at a place in the context's function.
    #[must_use]
    pub fn at(mut self, context: &Context<'_>, span: Span) -> Explanation {
        if let Some(last) = self.steps.last_mut() {
            last.place = Some((context.function.item, span));
        }
        self
    }
}

/// Where an attribute stands in a function's header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Result,
    Argument(usize),
    Function,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Deduction {
    pub slot: Slot,
    pub attribute: Attr,
    pub value: AttributeValue,
}

impl Deduction {
    pub fn flag(slot: Slot, attribute: Attr) -> Deduction {
        Deduction { slot, attribute, value: AttributeValue::None }
    }

    pub fn spelling(&self) -> String {
        AttributeKind::Keyword(self.attribute, self.value.clone()).to_string()
    }
}

/// The instruction or block that keeps something from being proven.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blocker {
    pub span: Span,
    pub cause: Cause,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A phrase that starts with a verb, such as "makes a volatile store".
    Does(std::borrow::Cow<'static, str>),
    /// It calls a function of which the same is not proven.
    Calls(Name),
}

impl Blocker {
    pub fn new(span: Span, phrase: impl Into<std::borrow::Cow<'static, str>>) -> Blocker {
        Blocker { span, cause: Cause::Does(phrase.into()) }
    }

    /// Blames an instruction that is a call, or a line with an error.
    pub fn call(context: &Context<'_>, id: InstId) -> Blocker {
        let body = context.function.body;
        let call = &body[id];
        let span = call.opcode_span;
        let named = context
            .function
            .call_site(call)
            .filter(|site| site.callee.is_some() || site.intrinsic.is_some());
        match (body.callee(call), named) {
            (Some(name), Some(_)) => Blocker { span, cause: Cause::Calls(name) },
            (Some(name), None) => Blocker::new(
                span,
                format!("calls `@{name}`, which is no function of that type here"),
            ),
            _ if call.call().is_none() => Blocker::new(span, "has a line with an error"),
            _ if body.constant(call.operand(0)).is_some() => {
                Blocker::new(span, "runs inline assembly or calls a computed address")
            }
            _ => Blocker::new(span, "calls through a pointer"),
        }
    }
}

impl<'a> Context<'a> {
    /// The row for something that is proven, for the reason given.
    pub(super) fn proven<A: AbstractAttribute>(
        &self,
        attribute: &'static str,
        reason: impl Into<String>,
    ) -> Explanation {
        if !self.was_assumed::<A>() {
            return Explanation::new(attribute, Status::Known, reason);
        }
        const MOST_NAMED: usize = 3;
        let graph = &self.attributor.graph;
        let others = || graph.component(self.id).iter().filter(|&&other| other != self.id);
        let mut partners =
            others().take(MOST_NAMED).map(|&other| format!("`@{}`", graph[other].name)).join(", ");
        match others().count() {
            0 => partners = "its own recursive calls".to_owned(),
            1..=MOST_NAMED => {}
            count => partners += &format!(" and {} more", count - MOST_NAMED),
        }
        Explanation::new(attribute, Status::Holds, reason)
            .then(format!("; assumed of {partners}, and confirmed at the fixpoint"))
    }

    /// Adds a blocker to a row, and follows it through calls for as long as `next` finds another.
    /// `wanted` is the attribute that a declaration at the end of the chain lacks.
    pub(super) fn trace(
        &self,
        mut row: Explanation,
        first: Blocker,
        wanted: &str,
        mut next: impl FnMut(&Context<'a>) -> Option<Blocker>,
    ) -> Explanation {
        const LONGEST_SHOWN: usize = 12;
        let (mut blocker, mut item) = (first, self.function.item);
        let mut passed = rustc_hash::FxHashSet::from_iter([self.name()]);
        let start = row.steps.len();
        let ending = loop {
            let lead = if row.steps.len() == start { "" } else { ", which " };
            let (text, callee) = match &blocker.cause {
                Cause::Does(phrase) => (format!("{lead}{phrase}"), None),
                Cause::Calls(name) => (format!("{lead}calls `@{name}`"), Some(*name)),
            };
            row.steps.push(Step { text, place: Some((item, blocker.span)) });
            let Some(name) = callee else { break None };
            if !passed.insert(name) {
                break Some(", which is recursive".to_owned());
            }
            let Some(callee) = self.of(name).filter(Context::is_exact) else {
                break Some(self.why_opaque(name, wanted));
            };
            let Some(found) = next(&callee) else { break None };
            (blocker, item) = (found, callee.function.item);
        };
        if let Some(hidden) =
            (row.steps.len() - start).checked_sub(LONGEST_SHOWN).filter(|hidden| *hidden > 1)
        {
            let middle = start + LONGEST_SHOWN / 2;
            row.steps.splice(
                middle..middle + hidden,
                [Step { text: format!(" and, {hidden} calls on"), place: None }],
            );
        }
        ending.into_iter().fold(row, Explanation::then)
    }

    fn why_opaque(&self, name: Name, wanted: &str) -> String {
        let module = self.function.module;
        match module.function(name).filter(|callee| callee.body.is_some()) {
            None if crate::ir::Intrinsic::is_reserved(name.as_str()) => {
                format!(", an intrinsic without {wanted}")
            }
            None => format!(", which is only declared, without {wanted}"),
            Some(callee) if is_replaceable(module, callee) => {
                ", whose body the linker may replace".to_owned()
            }
            Some(_) => ", whose body has an error or is opaque".to_owned(),
        }
    }
}
