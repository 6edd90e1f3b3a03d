//! The shape of every AA that says of a function "nothing in it does X": its state is the first
//! live instruction that may, if there is one.

use std::marker::PhantomData;

use super::explanation::Blocker;
use super::{
    AbstractAttribute, Context, Deduction, Explanation, Exploration, Position, Slot, Status,
};
use crate::ir::{Attr, CallSite, InstId, Opcode};

pub trait FunctionProperty: Send + Sync + Sized + 'static {
    const NAME: &'static str;
    const ATTRIBUTE: Attr;
    /// The reason that is given when nothing blocks it.
    const PROVEN: &'static str;
    /// Whether it may be assumed of recursive calls. Termination, for one, may not.
    const IS_INDUCTIVE: bool = true;
    /// Whether the exploration finds it out, so that the assumptions behind it are the exploration's.
    const IS_EXPLORED: bool = false;

    fn blocker(context: &Context<'_>) -> Option<Blocker>;

    /// Whether a call has the property for some reason other than the attribute or the body.
    fn is_implied(_context: &Context<'_>, _site: &CallSite<'_>) -> bool {
        false
    }
}

pub struct Holds<P> {
    pub(super) blocker: Option<Blocker>,
    property: PhantomData<P>,
}

impl<P: FunctionProperty> Holds<P> {
    fn new(blocker: Option<Blocker>) -> Self {
        Holds { blocker, property: PhantomData }
    }
}

impl Context<'_> {
    /// Whether the function has the property, written or proven.
    pub fn has<P: FunctionProperty>(&self) -> bool {
        self.function.attributes().has(P::ATTRIBUTE) || self.get::<Holds<P>>().blocker.is_none()
    }

    /// Whether a call has the property.
    pub fn call_has<P: FunctionProperty>(&self, site: &CallSite<'_>) -> bool {
        site.attributes().has(P::ATTRIBUTE)
            || self.callee::<Holds<P>>(site).is_some_and(|callee| callee.blocker.is_none())
            || P::is_implied(self, site)
    }

    /// Blames an instruction if it is a call that lacks the property, or has an error.
    pub(super) fn call_blocker<P: FunctionProperty>(&self, id: InstId) -> Option<Blocker> {
        let instruction = &self.function.body[id];
        let lacks = match self.function.call_site(instruction) {
            Some(site) => !self.call_has::<P>(&site),
            None => instruction.opcode == Opcode::Broken,
        };
        lacks.then(|| Blocker::call(self, id))
    }
}

impl<P: FunctionProperty> AbstractAttribute for Holds<P> {
    fn optimistic(context: &Context<'_>) -> Self {
        let recursion = || Blocker::new(context.function.header.global.name_span, "is recursive");
        Holds::new((!P::IS_INDUCTIVE).then(recursion))
    }

    fn update(context: &Context<'_>) -> Self {
        // The first blocker is the real cause. A later update might blame a call that only fails
        // because this function does.
        let first = context.assumed::<Self>().and_then(|(assumed, _)| assumed.blocker.clone());
        Holds::new(first.filter(|_| P::IS_INDUCTIVE).or_else(|| P::blocker(context)))
    }

    fn differs_for_callers(&self, other: &Self) -> bool {
        self.blocker.is_some() != other.blocker.is_some()
    }

    fn differs_for_callees(&self, other: &Self) -> bool {
        self.differs_for_callers(other)
    }

    fn explain(&self, context: &Context<'_>, position: Position, rows: &mut Vec<Explanation>) {
        let written = || Explanation::new(P::NAME, Status::Written, format!("`{}`", P::ATTRIBUTE));
        let not_proven = |blocker| {
            let row =
                Explanation { attribute: P::NAME, status: Status::NotProven, steps: Vec::new() };
            context.trace(row, blocker, &format!("`{}`", P::ATTRIBUTE), |callee| {
                callee.get::<Self>().blocker.clone()
            })
        };
        match position {
            Position::Function => rows.push(match &self.blocker {
                _ if context.function.attributes().has(P::ATTRIBUTE) => written(),
                Some(blocker) => not_proven(blocker.clone()),
                None if P::IS_EXPLORED => context.proven::<Exploration>(P::NAME, P::PROVEN),
                None if P::IS_INDUCTIVE => context.proven::<Self>(P::NAME, P::PROVEN),
                None => Explanation::new(P::NAME, Status::Known, P::PROVEN),
            }),
            Position::Instruction(id) => {
                let Some(site) = context.function.call_site(&context.function.body[id]) else {
                    return;
                };
                rows.push(match context.call_blocker::<P>(id) {
                    _ if site.attributes().has(P::ATTRIBUTE) => written(),
                    Some(blocker) => not_proven(blocker),
                    None => Explanation::new(
                        P::NAME,
                        Status::Known,
                        format!("of the callee: {}", P::PROVEN),
                    ),
                });
            }
            _ => {}
        }
    }

    fn manifest(&self, _: &Context<'_>, deductions: &mut Vec<Deduction>) {
        if self.blocker.is_none() {
            deductions.push(Deduction::flag(Slot::Function, P::ATTRIBUTE));
        }
    }
}
