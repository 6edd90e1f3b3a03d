//! `AANoCapture`, and `AAMemoryBehavior` of an argument: what happens to a pointer, found by
//! following it through every live use.

use rustc_hash::FxHashSet;

use super::blocker::{Blocker, Cause};
use super::context::Context;
use super::deduction::{Deduction, Slot};
use super::exploration::Exploration;
use super::solver::AbstractAttribute;
use crate::ir::{
    Attr, AttributeSet, AttributeValue, CallSite, Captured, Captures, ConstantKind, InstId,
    MemoryLocation, ModRef, Opcode, Value,
};
use crate::semantics::IntrinsicId;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PointerUses {
    pub captures: Captures,
    /// What is done to memory through the pointer, or through a copy that was captured.
    pub access: ModRef,
    pub captured_at: Option<Blocker>,
    pub written_at: Option<Blocker>,
}

impl PointerUses {
    /// What a parameter's attributes promise.
    pub fn written(attributes: &AttributeSet<'_>) -> PointerUses {
        PointerUses {
            captures: attributes.captures(),
            access: attributes.memory().access(),
            ..PointerUses::default()
        }
    }

    fn limit_to(&mut self, other: &PointerUses) {
        self.captures = self.captures & other.captures;
        self.access &= other.access;
    }

    fn capture(&mut self, parts: Captured, blocker: Blocker) {
        let through_copies = match parts {
            _ if parts.contains(Captured::PROVENANCE) => ModRef::all(),
            _ if parts.contains(Captured::READ_PROVENANCE) => ModRef::READ,
            _ => ModRef::empty(),
        };
        if !self.captures.other.contains(parts) {
            self.captures.other |= parts;
            self.captures.result |= parts;
            self.captured_at = Some(blocker);
            self.touch(through_copies, blocker);
        }
    }

    fn touch(&mut self, access: ModRef, blocker: Blocker) {
        if access.contains(ModRef::WRITE) {
            self.written_at.get_or_insert(blocker);
        }
        self.access |= access;
    }
}

/// What a parameter's attributes let the caller or the optimiser do there, whatever the body does.
pub(super) fn implied_access(attributes: &AttributeSet<'_>) -> ModRef {
    if attributes.has(Attr::InAlloca) || attributes.has(Attr::Preallocated) {
        ModRef::all()
    } else if attributes.has(Attr::Writable) {
        ModRef::WRITE
    } else {
        ModRef::empty()
    }
}

/// The uses of each argument that is a pointer.
pub struct NoCapture {
    pub arguments: Box<[Option<PointerUses>]>,
}

impl AbstractAttribute for NoCapture {
    fn optimistic(context: &Context<'_>) -> Self {
        let arguments = context.function.body.arguments.values();
        NoCapture {
            arguments: arguments
                .map(|argument| argument.ty.is_pointer().then(PointerUses::default))
                .collect(),
        }
    }

    fn update(context: &Context<'_>) -> Self {
        let arguments = context.function.body.arguments.iter();
        NoCapture {
            arguments: arguments
                .map(|(id, argument)| argument.ty.is_pointer().then(|| context.uses_of(id.into())))
                .collect(),
        }
    }

    fn differs_for_callers(&self, other: &Self) -> bool {
        let facts =
            |uses: &Option<PointerUses>| uses.as_ref().map(|uses| (uses.captures, uses.access));
        !self.arguments.iter().map(facts).eq(other.arguments.iter().map(facts))
    }

    fn manifest(&self, context: &Context<'_>, deductions: &mut Vec<Deduction>) {
        for (index, uses) in self.arguments.iter().enumerate() {
            let Some(mut uses) = uses.clone() else { continue };
            let attributes = context.function.parameter_attributes(index);
            uses.limit_to(&PointerUses::written(&attributes));
            let slot = Slot::Argument(index);
            if uses.captures != Captures::ALL {
                deductions.push(Deduction {
                    slot,
                    attribute: Attr::Captures,
                    value: AttributeValue::Captures(uses.captures),
                });
            }
            let is_written_anyway =
                attributes.has(Attr::Initializes) || !implied_access(&attributes).is_empty();
            if !is_written_anyway && let Some(word) = access_attribute(uses.access) {
                deductions.push(Deduction::flag(slot, word));
            }
        }
    }
}

pub fn access_attribute(access: ModRef) -> Option<Attr> {
    [
        (ModRef::empty(), Attr::ReadNone),
        (ModRef::READ, Attr::ReadOnly),
        (ModRef::WRITE, Attr::WriteOnly),
    ]
    .into_iter()
    .find_map(|(known, word)| (known == access).then_some(word))
}

impl Context<'_> {
    /// What a call does with the pointer that is its argument `index`.
    pub fn argument_uses(&self, site: &CallSite<'_>, index: usize) -> PointerUses {
        let attributes = site.argument_attributes(index);
        if attributes.has(Attr::ByVal) {
            return PointerUses { access: ModRef::READ, ..PointerUses::default() };
        }
        let mut uses = PointerUses::written(&attributes);
        if let Some(proven) =
            self.callee::<NoCapture>(site).and_then(|callee| callee.arguments.get(index)?.as_ref())
        {
            uses.limit_to(proven);
        }
        if site.has_effectful_bundle() {
            uses.access = ModRef::all();
        }
        let effects = site.memory();
        if uses.captures.other.is_empty() {
            uses.access &= effects.at(MemoryLocation::ArgMem);
        }
        uses.access &= effects.access();
        uses.access |= implied_access(&attributes);
        uses
    }

    /// Follows a pointer, and all that is derived from it, through the live code.
    pub fn uses_of(&self, pointer: Value) -> PointerUses {
        let exploration = self.get::<Exploration>();
        let mut uses = PointerUses::default();
        let mut derived = FxHashSet::from_iter([pointer]);
        let mut pending = vec![pointer];
        while let Some(value) = pending.pop() {
            let mut users = self.function.users(value).to_vec();
            users.dedup();
            for user in users.into_iter().filter(|&user| exploration.can_run(self.function, user)) {
                let operands = self.function.body[user].operands.iter().enumerate();
                for (index, _) in operands.filter(|(_, operand)| operand.value == value) {
                    if self.note_use(&mut uses, user, index, value == pointer)
                        && derived.insert(user.into())
                    {
                        pending.push(user.into());
                    }
                }
            }
        }
        uses
    }

    /// Records one use. Returns whether the user's result carries the pointer on.
    fn note_use(
        &self,
        uses: &mut PointerUses,
        id: InstId,
        index: usize,
        is_original: bool,
    ) -> bool {
        let user = &self.function.body[id];
        let does = |cause| Blocker::At(id, cause);
        let effects = self.function.effects(user);
        let access = match (user.opcode, index) {
            (
                Opcode::GetElementPtr
                | Opcode::BitCast
                | Opcode::AddrSpaceCast
                | Opcode::Phi
                | Opcode::Select
                | Opcode::Freeze,
                _,
            ) => return true,
            (Opcode::Load, _) | (Opcode::Store, 1) | (Opcode::CmpXchg | Opcode::AtomicRmw, 0) => {
                effects.accesses().iter().map(|access| access.access).collect()
            }
            (Opcode::VaArg, 0) => ModRef::all(),
            (Opcode::Ret, _) => {
                uses.captures.result = Captured::all();
                return false;
            }
            (Opcode::ICmp, _) => {
                let other = self.function.body.constant(user.operand(1 - index));
                let tests_null = is_original
                    && user.predicate().is_some_and(|predicate| predicate.is_equality())
                    && other.is_some_and(|other| other.kind == ConstantKind::Null);
                uses.capture(
                    if tests_null { Captured::ADDRESS_IS_NULL } else { Captured::ADDRESS },
                    does(Cause::ComparesIt),
                );
                return false;
            }
            _ if user.opcode.is_call() => return self.note_call(uses, id, index, is_original),
            (opcode, _) => {
                let cause =
                    if opcode == Opcode::Store { Cause::StoresIt } else { Cause::LetsItEscape };
                uses.capture(Captured::all(), does(cause));
                return false;
            }
        };
        uses.touch(access, does(Cause::WritesThroughIt));
        if effects.is_volatile() {
            uses.capture(Captured::ADDRESS, does(Cause::ShowsItsAddress));
        }
        false
    }

    fn note_call(
        &self,
        uses: &mut PointerUses,
        id: InstId,
        operand: usize,
        is_original: bool,
    ) -> bool {
        let call = &self.function.body[id];
        let Some(site) = self.function.call_site(call) else { return false };
        let blame = Blocker::call(id);
        if operand == 0 {
            uses.touch(ModRef::READ, blame);
            return false;
        } else if operand > call.arguments().len() {
            if IntrinsicId::of(self.function.body, call) != Some(IntrinsicId::Assume) {
                uses.capture(Captured::all(), Blocker::At(id, Cause::PassesItInBundle));
            }
            return false;
        }
        let passed = self.argument_uses(&site, operand - 1);
        let mut captured = passed.captures.other;
        // Whether a derived pointer is null says something of the original's address.
        if !is_original && captured.intersects(Captured::ADDRESS)
            || self.effects_of_call(&site).is_volatile()
        {
            captured |= Captured::ADDRESS;
        }
        uses.capture(captured, blame);
        uses.touch(passed.access, blame);
        let is_returned = !passed.captures.other.contains(passed.captures.result)
            || site.argument_attributes(operand - 1).has(Attr::Returned);
        is_returned || !passed.captures.result.is_empty() && call.ty.is_pointer()
    }
}
