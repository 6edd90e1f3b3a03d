//! The shape of every AA that says of a function "nothing in it does X": its state is the first
//! live instruction that may, if there is one.

use std::marker::PhantomData;

use super::blocker::Blocker;
use super::context::{Context, Direction};
use super::deduction::{Deduction, Slot};
use super::solver::{AbstractAttribute, Kind};
use crate::ir::{Attr, CallSite, InstId, Opcode};

pub trait FunctionProperty: Send + Sync + Sized + 'static {
    const ATTRIBUTE: Attr;
    /// Whether it may be assumed of recursive calls. Termination, for one, may not.
    const IS_INDUCTIVE: bool = true;
    const PASSES: &'static [Direction] = &[Direction::BottomUp];
    const READS: &'static [Kind] = &[];

    fn blocker(context: &Context<'_>) -> Option<Blocker>;

    /// Whether a call has the property for some reason other than the attribute or the body.
    fn is_implied(_context: &Context<'_>, _site: &CallSite<'_>) -> bool {
        false
    }
}

pub struct Holds<P> {
    pub blocker: Option<Blocker>,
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
    pub fn call_blocker<P: FunctionProperty>(&self, id: InstId) -> Option<Blocker> {
        let instruction = &self.function.body[id];
        let lacks = match self.function.call_site(instruction) {
            Some(site) => !self.call_has::<P>(&site),
            None => instruction.opcode == Opcode::Broken,
        };
        lacks.then(|| Blocker::call(id))
    }
}

impl<P: FunctionProperty> AbstractAttribute for Holds<P> {
    const PASSES: &'static [Direction] = P::PASSES;
    const READS: &'static [Kind] = P::READS;

    fn optimistic(_: &Context<'_>) -> Self {
        Holds::new(if P::IS_INDUCTIVE { None } else { Some(Blocker::Recursion) })
    }

    fn update(context: &Context<'_>) -> Self {
        // The first blocker is the real cause. A later update might blame a call that only fails
        // because this function does.
        if P::IS_INDUCTIVE
            && let Some(first) = context.assumed::<Self>().and_then(|it| it.blocker)
        {
            return Holds::new(Some(first));
        }
        Holds::new(P::blocker(context))
    }

    fn differs_for_callers(&self, other: &Self) -> bool {
        self.blocker.is_some() != other.blocker.is_some()
    }

    fn differs_for_callees(&self, other: &Self) -> bool {
        self.differs_for_callers(other)
    }

    fn manifest(&self, _: &Context<'_>, deductions: &mut Vec<Deduction>) {
        if self.blocker.is_none() {
            deductions.push(Deduction::flag(Slot::Function, P::ATTRIBUTE));
        }
    }
}
