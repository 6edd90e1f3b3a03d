//! The two kinds of reason that all attributes share: what was assumed for a proof, and the chain of
//! calls that leads to what blocks one.

use std::any::Any;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::attributor::{Blocker, Cause, Context, LoopVerdicts};
use crate::ide::wording::{Explanation, Status, Step};
use crate::ir::{Attr, InstId, Intrinsic};
use crate::loops::Termination;
use crate::semantics::Synchronization;
use crate::source::{Name, Span};

/// The row for something that the AA `A` has proven, for the reason given.
pub fn proven<A: Any>(
    context: &Context<'_>,
    attribute: &'static str,
    reason: impl Into<String>,
) -> Explanation {
    const MOST_NAMED: usize = 3;
    if !context.was_assumed::<A>() {
        return Explanation::new(attribute, Status::Known, reason);
    }
    let named =
        context.cycle_partners().take(MOST_NAMED).map(|name| format!("`@{name}`")).join(", ");
    let partners = match context.cycle_partners().count() {
        0 => "its own recursive calls".to_owned(),
        1..=MOST_NAMED => named,
        count => format!("{named} and {} more", count - MOST_NAMED),
    };
    Explanation::new(attribute, Status::Holds, reason)
        .then(format!("; assumed of {partners}, and confirmed at the fixpoint"))
}

/// What the blockers of one attribute are worded with.
pub struct Trace {
    pub attribute: &'static str,
    /// What a value that is returned "may not be".
    pub adjective: &'static str,
}

impl Trace {
    /// The row that names a blocker, and follows it through calls while `next` finds one in the callee.
    pub fn follow<'a>(
        &self,
        context: &Context<'a>,
        first: Blocker,
        mut next: impl FnMut(&Context<'a>) -> Option<Blocker>,
    ) -> Explanation {
        let mut steps: Vec<Step> = Vec::new();
        let mut passed = FxHashSet::from_iter([context.name()]);
        let (mut blocker, mut callee_context) = (first, None);
        let ending = loop {
            let here: &Context<'a> = callee_context.as_ref().unwrap_or(context);
            let lead = if steps.is_empty() { "" } else { ", which " };
            let (span, phrase) = self.phrase(here, blocker);
            steps.push(Step {
                text: format!("{lead}{phrase}"),
                place: Some((here.function.item, span)),
            });
            let Blocker::At(call, Cause::Call) = blocker else { break None };
            let Some(name) = named_callee(here, call) else { break None };
            if !passed.insert(name) {
                break Some(", which is recursive".to_owned());
            }
            let Some(callee) = context.of(name).filter(Context::is_exact) else {
                break Some(why_opaque(context, name).to_owned());
            };
            let Some(found) = next(&callee) else { break None };
            (blocker, callee_context) = (found, Some(callee));
        };
        shorten(&mut steps);
        steps.extend(ending.map(|text| Step { text, place: None }));
        Explanation { attribute: self.attribute, status: Status::NotProven, steps }
    }

    /// Where a blocker is, and a phrase for it that starts with a verb.
    fn phrase(&self, context: &Context<'_>, blocker: Blocker) -> (Span, String) {
        let function = context.function;
        match blocker {
            Blocker::At(id, cause) => {
                (function.body[id].opcode_span, self.action(context, id, cause))
            }
            Blocker::Recursion => (function.header.global.name_span, "is recursive".to_owned()),
            Blocker::Cycle(header) => {
                let mut verdicts = context.get::<LoopVerdicts>().all(function);
                let verdict =
                    verdicts.find(|(start, _)| *start == header).map(|(_, verdict)| verdict);
                let is_irreducible = verdict.is_some_and(|it| it.is_irreducible);
                let is_endless =
                    verdict.is_some_and(|it| it.termination == Termination::AlwaysEndless);
                let what = if is_irreducible { "an irreducible cycle at" } else { "a loop" };
                let by_callees = || {
                    let mut judged = context.judge_loops(|it| it == header);
                    judged.any(|it| it.verdict().termination == Termination::NeverEndless)
                };
                let fate = if is_endless {
                    "that never ends"
                } else if by_callees() {
                    "that ends only by what its callees' bodies do"
                } else {
                    "that is not proven to end"
                };
                let block = &function.body[header];
                (block.name_span, format!("has {what} `%{}` {fate}", block.name))
            }
        }
    }

    fn action(&self, context: &Context<'_>, id: InstId, cause: Cause) -> String {
        let body = context.function.body;
        let phrase = match cause {
            Cause::Call | Cause::Synchronizes(Synchronization::Callee) => return call(context, id),
            Cause::ReturnsWeakValue => {
                let value = body.spell(body[id].operand(0));
                return format!("returns `{value}`, which may not be {}", self.adjective);
            }
            Cause::CallsItself => "calls itself",
            Cause::Returns => "may reach a `ret`",
            Cause::PartialHandler => "has a handler that does not catch every exception",
            Cause::PassesExceptionOn => "passes an exception on",
            Cause::Synchronizes(Synchronization::Volatile) => "makes a volatile access",
            Cause::Synchronizes(Synchronization::Fence) => "has a fence",
            Cause::Synchronizes(Synchronization::OrderedAtomic) => "makes an ordered atomic access",
            Cause::Synchronizes(Synchronization::Task) => "starts or ends a parallel task",
            Cause::VolatileWrite => "makes a volatile store, which may never complete",
            Cause::ReturnsTwice => "makes a call that may return again and again",
            Cause::WritesMemory => "writes memory",
            Cause::GoesBeyondArguments => "accesses memory beyond its arguments",
            Cause::ComparesIt => "compares it",
            Cause::StoresIt => "stores it in memory",
            Cause::LetsItEscape => "lets it out of sight",
            Cause::WritesThroughIt => "writes through it",
            Cause::ShowsItsAddress => "shows its address in a volatile access",
            Cause::PassesItInBundle => "passes it in an operand bundle",
        };
        phrase.to_owned()
    }
}

fn why_opaque(context: &Context<'_>, name: Name) -> &'static str {
    let module = context.function.module;
    match module.function(name).filter(|callee| callee.body.is_some()) {
        None if Intrinsic::is_reserved(name.as_str()) => ", an intrinsic that does not promise it",
        None => ", which is only declared, and does not promise it",
        Some(callee) if module.is_replaceable(callee) => ", whose body the linker may replace",
        Some(callee) if module.attributes(&callee.attributes).has(Attr::NoIpa) => {
            ", which is `noipa`"
        }
        Some(_) => ", whose body has an error or is opaque",
    }
}

/// The function or intrinsic that an instruction calls, if it calls it with its own type.
fn named_callee(context: &Context<'_>, id: InstId) -> Option<Name> {
    let function = context.function;
    let site = function.call_site(&function.body[id])?;
    if site.callee.is_none() && site.intrinsic.is_none() {
        return None;
    }
    function.body.callee(site.instruction)
}

fn call(context: &Context<'_>, id: InstId) -> String {
    let body = context.function.body;
    if let Some(name) = named_callee(context, id) {
        return format!("calls `@{name}`");
    }
    if let Some(name) = body.callee(&body[id]) {
        return format!("calls `@{name}`, which is no function of that type here");
    }
    let phrase = if body[id].call().is_none() {
        "has a line with an error"
    } else if body.constant(body[id].operand(0)).is_some() {
        "runs inline assembly or calls a computed address"
    } else {
        "calls through a pointer"
    };
    phrase.to_owned()
}

/// Leaves out the middle of a long chain.
fn shorten(steps: &mut Vec<Step>) {
    const LONGEST_SHOWN: usize = 12;
    let hidden = steps.len().saturating_sub(LONGEST_SHOWN);
    if hidden > 1 {
        let gap = Step { text: format!(" and, {hidden} calls on"), place: None };
        steps.splice(LONGEST_SHOWN / 2..LONGEST_SHOWN / 2 + hidden, [gap]);
    }
}
