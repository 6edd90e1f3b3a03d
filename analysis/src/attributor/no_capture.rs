//! `AANoCapture`, and `AAMemoryBehavior` of an argument: what happens to a pointer, found by
//! following it through every live use.

use rustc_hash::FxHashSet;

use super::explanation::Blocker;
use super::memory::implied_access;
use super::{
    AbstractAttribute, Context, Deduction, Explanation, Exploration, Position, Slot, Status,
};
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
    captured_at: Option<Blocker>,
    written_at: Option<Blocker>,
}

impl PointerUses {
    /// What a parameter's attributes promise.
    fn written(attributes: &AttributeSet<'_>) -> PointerUses {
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

    fn capture(&mut self, parts: Captured, blocker: impl FnOnce() -> Blocker) {
        let through_copies = match parts {
            _ if parts.contains(Captured::PROVENANCE) => ModRef::all(),
            _ if parts.contains(Captured::READ_PROVENANCE) => ModRef::READ,
            _ => ModRef::empty(),
        };
        if !self.captures.other.contains(parts) {
            self.captures.other |= parts;
            self.captures.result |= parts;
            let blocker = self.captured_at.insert(blocker()).clone();
            self.touch(through_copies, || blocker);
        }
    }

    fn touch(&mut self, access: ModRef, blocker: impl FnOnce() -> Blocker) {
        if access.contains(ModRef::WRITE) {
            self.written_at.get_or_insert_with(blocker);
        }
        self.access |= access;
    }
}

/// The uses of each argument that is a pointer.
pub struct NoCapture {
    arguments: Box<[Option<PointerUses>]>,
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

    fn explain(&self, context: &Context<'_>, position: Position, rows: &mut Vec<Explanation>) {
        let Position::Value { value, .. } = position else { return };
        let value = context.function.resolve(value);
        let (uses, written) = match value {
            Value::Argument(id) if context.function.body.arguments[id].ty.is_pointer() => (
                context.uses_of(value),
                PointerUses::written(&context.function.parameter_attributes(id.as_u32() as usize)),
            ),
            Value::Instruction(id)
                if context.function.body[id].opcode == Opcode::Alloca
                    && context.function.contains(id) =>
            {
                (context.uses_of(value), PointerUses::written(&AttributeSet::default()))
            }
            _ => return,
        };
        let blocked =
            |name, blocker: &Blocker, wanted, pick: fn(&PointerUses) -> Option<Blocker>| {
                let row = Explanation::new(name, Status::NotProven, "the function ");
                let mut chain = ArgumentChain { call: context.argument_position(value, blocker) };
                context.trace(row, blocker.clone(), wanted, |callee| chain.follow(callee, pick))
            };
        rows.push(match &uses.captured_at {
            _ if written.captures == Captures::NONE => {
                Explanation::new("AANoCapture", Status::Written, "`captures(none)`")
            }
            None if uses.captures == Captures::NONE => {
                context.proven::<Self>("AANoCapture", "no copy of the pointer is kept")
            }
            None => context.proven::<Self>("AANoCapture", "it is kept only by being returned"),
            Some(blocker) => {
                blocked("AANoCapture", blocker, "`captures(none)`", |uses| uses.captured_at.clone())
            }
        });
        if matches!(value, Value::Argument(_)) {
            const NAME: &str = "AAMemoryBehavior";
            rows.push(match (access_attribute(uses.access & written.access), &uses.written_at) {
                (Some(word), _) if uses.access.contains(written.access) => {
                    Explanation::new(NAME, Status::Written, format!("`{word}`"))
                }
                (Some(word), _) => {
                    context.proven::<Self>(NAME, format!("`{word}`, by all its uses"))
                }
                (None, Some(blocker)) => {
                    blocked(NAME, blocker, "`readonly`", |uses| uses.written_at.clone())
                }
                (None, None) => return,
            });
        }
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
            if let Some(word) = access_attribute(uses.access).filter(|_| !is_written_anyway) {
                deductions.push(Deduction::flag(slot, word));
            }
        }
    }
}

fn access_attribute(access: ModRef) -> Option<Attr> {
    [
        (ModRef::empty(), Attr::ReadNone),
        (ModRef::READ, Attr::ReadOnly),
        (ModRef::WRITE, Attr::WriteOnly),
    ]
    .into_iter()
    .find_map(|(known, word)| (known == access).then_some(word))
}

/// Follows one pointer from call to call, for an explanation.
struct ArgumentChain {
    /// Which argument it is in the call that is followed next.
    call: Option<usize>,
}

impl ArgumentChain {
    fn follow(
        &mut self,
        callee: &Context<'_>,
        pick: fn(&PointerUses) -> Option<Blocker>,
    ) -> Option<Blocker> {
        let index = self.call?;
        let blocker = pick(callee.get::<NoCapture>().arguments.get(index)?.as_ref()?)?;
        self.call = callee.argument_position(
            Value::Argument(crate::ir::ArgumentId::from_u32(index as u32)),
            &blocker,
        );
        Some(blocker)
    }
}

impl Context<'_> {
    /// Which argument of the blamed call is based on `pointer`.
    fn argument_position(&self, pointer: Value, blocker: &Blocker) -> Option<usize> {
        let (_, call) =
            self.live_instructions().find(|(_, call)| call.opcode_span == blocker.span)?;
        let origin = self.function.objects(pointer);
        call.arguments().iter().position(|argument| {
            self.function.objects(argument.value).iter().any(|object| origin.contains(object))
        })
    }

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
        let does = |phrase: &'static str| move || Blocker::new(user.opcode_span, phrase);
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
                    does("compares it"),
                );
                return false;
            }
            _ if user.opcode.is_call() => return self.note_call(uses, id, index, is_original),
            (opcode, _) => {
                let phrase = if opcode == Opcode::Store {
                    "stores it in memory"
                } else {
                    "lets it out of sight"
                };
                uses.capture(Captured::all(), does(phrase));
                return false;
            }
        };
        uses.touch(access, does("writes through it"));
        if effects.is_volatile() {
            uses.capture(Captured::ADDRESS, does("shows its address in a volatile access"));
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
        let blame = || Blocker::call(self, id);
        if operand == 0 {
            uses.touch(ModRef::READ, blame);
            return false;
        } else if operand > call.arguments().len() {
            if IntrinsicId::of(self.function.body, call) != Some(IntrinsicId::Assume) {
                uses.capture(Captured::all(), || {
                    Blocker::new(call.opcode_span, "passes it in an operand bundle")
                });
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
