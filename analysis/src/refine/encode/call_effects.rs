//! What an unknown callee can reach, and what holds it to its attributes and to those of its caller.

use super::callee::{Attributes, Callee};
use super::encoder::Encoder;
use crate::ir::{Attr, Flags, MemoryEffects, MemoryLocation, ModRef};
use crate::refine::behaviour::Violation;
use crate::refine::history::Reach;
use crate::refine::objects::{Basis, ObjectKind, numbered, object_of};
use crate::refine::pair::Side;
use crate::refine::symbols::{Effect, Meaning};
use crate::refine::verdict::Blocker;
use crate::semantics::{Boolean, LibraryCall, Term};

const KINDS: [ModRef; 2] = [ModRef::READ, ModRef::WRITE];

/// What a callee may reach without being handed a pointer.
const LOCATIONS: [MemoryLocation; 3] =
    [MemoryLocation::Other, MemoryLocation::ErrnoMem, MemoryLocation::InaccessibleMem];

/// A pointer among the arguments.
pub struct Passed {
    pub index: usize,
    pub provenance: Term,
}

impl<'m> Encoder<'_, 'm> {
    /// The objects that a callee reads or writes, given which effects it has.
    pub fn reach(
        &mut self,
        passed: &[Passed],
        escaped: &[(Term, u16)],
        has: impl Fn(&mut Self, Effect) -> Term,
        kinds: ModRef,
    ) -> Reach {
        let has_any = |this: &mut Self, effect: &dyn Fn(ModRef) -> Effect| {
            Term::any(kinds.iter().map(|kind| has(this, effect(kind))).collect::<Vec<_>>())
        };
        let others = has_any(self, &|kind| Effect::Access(MemoryLocation::Other, kind));
        let errno = has_any(self, &|kind| Effect::Access(MemoryLocation::ErrnoMem, kind));
        let mut private = escaped.to_vec();
        let mut objects = Vec::new();
        for Passed { index, provenance } in passed {
            let object = object_of(provenance);
            let mut is_accessed = has_any(self, &|kind| Effect::Through(*index, kind));
            if kinds == ModRef::WRITE {
                is_accessed = is_accessed & !self.is_constant(&object);
            }
            private.extend(
                self.private_objects(&object)
                    .into_iter()
                    .filter(|(_, it)| self.escapes.held.iter().any(|held| held.holder == *it)),
            );
            objects.push((is_accessed, object));
        }
        let private = self.with_held_objects(private).into_iter();
        objects.extend(private.map(|(when, number)| (when & others.clone(), numbered(number))));
        objects.retain(|(when, _)| !when.is_false());
        Reach { public: others | errno, objects }
    }

    /// A callee frees only what it writes.
    pub fn freeable(&mut self, writes: &Reach, frees: Term) -> Reach {
        let objects =
            writes.objects.iter().map(|(when, it)| (when.clone() & frees.clone(), it.clone()));
        let reach =
            Reach { public: writes.public.clone() & frees.clone(), objects: objects.collect() };
        // LLVM takes `dereferenceable` on a parameter to hold for the whole call.
        let source = self.world.pair.source;
        let is_promised =
            (0..self.arguments.len()).any(|it| source.parameter(it).has(Attr::Dereferenceable));
        self.excuse_if(frees & is_promised.into(), Blocker::Attribute(Attr::Dereferenceable));
        reach
    }

    /// Holds what the callee does against the attributes of the call, and against those of the caller.
    pub fn check_effects(
        &mut self,
        callee: &Callee<'m>,
        passed: &[Passed],
        is_ordered: bool,
        does: impl Fn(&mut Self, Effect) -> Term,
    ) {
        let own = Attributes { function: self.subject().attributes(), ..Attributes::default() };
        let accesses = itertools::iproduct!(LOCATIONS, KINDS)
            .map(|(location, kind)| Effect::Access(location, kind));
        let others = [Effect::Frees, Effect::Synchronizes, Effect::Unwinds, Effect::Stays];
        let never_returns = callee.facts.function.has(Attr::NoReturn);
        for effect in accesses.chain(others) {
            let Some(attribute) = callee.promises.against(effect).or(own.against(effect)) else {
                continue;
            };
            // Under `memory`, freeing and synchronising are forbidden as the accesses that they need.
            if attribute == Attr::Memory && !matches!(effect, Effect::Access(..)) {
                continue;
            }
            let mut happens = does(self, effect);
            if effect == Effect::Stays && never_returns {
                happens = !does(self, Effect::Unwinds);
            }
            // What the callee touches may be only the caller's own objects.
            if callee.promises.against(effect).is_none()
                && attribute == Attr::Memory
                && !self.behaviour.shown.is_empty()
            {
                self.perhaps_fault_if(happens, Blocker::Attribute(attribute));
            } else {
                self.fault_if(happens, Violation::Attribute(attribute));
            }
        }
        if self.is_newly_promised(Attr::NoRecurse) {
            let recurses = does(self, Effect::Recurses);
            self.perhaps_fault_if(recurses, Blocker::Attribute(Attr::NoRecurse));
        }
        if !is_ordered {
            let misbehaves = does(self, Effect::HasUndefinedBehaviour);
            match self.side {
                Side::Source => self.fault_if(misbehaves, Violation::Callee),
                Side::Target => {
                    self.perhaps_fault_if(misbehaves, Blocker::Attribute(Attr::Speculatable))
                }
            }
        }
        for Passed { index, provenance } in passed {
            let through = KINDS.map(|kind| Effect::Through(*index, kind));
            for effect in through.into_iter().chain([Effect::Captures(*index)]) {
                let happens = does(self, effect);
                if let Some(attribute) = callee.promises.against(effect) {
                    self.fault_if(happens.clone(), Violation::Attribute(attribute));
                }
                match effect {
                    Effect::Through(_, kind) => self.check_permission(happens, provenance, kind),
                    _ => self.capture_provenance(happens, provenance),
                }
            }
            self.excuse_passing(
                provenance,
                callee.promises.against(Effect::Captures(*index)).is_none(),
            );
        }
    }

    /// Some read `captures(none)` as forbidding a pointer to be passed where it might be captured.
    fn excuse_passing(&mut self, provenance: &Term, may_be_captured: bool) {
        let source = self.world.pair.source;
        for index in 0..self.arguments.len() {
            if may_be_captured && source.parameter(index).captures().other.is_empty() {
                let is_passed = Basis::Parameter(index).is_that_of(provenance);
                self.excuse_if(is_passed, Blocker::Attribute(Attr::Captures));
            }
        }
    }

    /// Notes what an optimiser may know of a call, and what it promises, beyond what is modelled.
    pub fn weigh_knowledge(
        &mut self,
        callee: &Callee<'m>,
        passed: &[Passed],
        escaped: &[(Term, u16)],
    ) {
        let instruction = callee.site.instruction;
        let has_body = callee.site.callee.is_some_and(|function| function.body.is_some());
        self.behaviour.calls_definition |= callee.definition.is_some();
        if let Some(name) = callee.name {
            let is_trap = matches!(callee.site.intrinsic_name(), "trap" | "ubsantrap");
            let is_intrinsic = name.as_str().starts_with("llvm.") && !is_trap;
            let is_known = has_body || is_intrinsic || callee.library == Some(LibraryCall::Other);
            self.excuse_if(is_known.into(), Blocker::Callee(name));
        }
        if callee.promises.result.has(Attr::NoAlias) {
            self.excuse_if(true.into(), Blocker::Attribute(Attr::NoAlias));
        }
        let unmodelled = [Attr::NoAlias, Attr::DeadOnReturn, Attr::DeadOnUnwind, Attr::Initializes];
        for attribute in unmodelled
            .into_iter()
            .filter(|it| callee.promises.arguments.iter().any(|set| set.has(*it)))
        {
            self.excuse_if(true.into(), Blocker::Attribute(attribute));
        }
        // An optimiser may have seen that the callee cannot reach a variable.
        if let Some(&(_, name)) = self.world.internal.first() {
            let key = self.state.calls.clone();
            for location in [MemoryLocation::Other, MemoryLocation::ErrnoMem] {
                let writes = self
                    .world
                    .symbols
                    .flag(Meaning::Does(Effect::Access(location, ModRef::WRITE)), &[&key]);
                self.excuse_if(writes, Blocker::Global(name));
            }
        }
        let is_tail = instruction.flags.intersects(Flags::TAIL | Flags::MUSTTAIL);
        if is_tail && callee.facts.function.memory() != MemoryEffects::NONE && self.stack.len() == 1
        {
            let objects = &self.behaviour.objects;
            let passed = passed.iter().map(|it| (Term::from(true), object_of(&it.provenance)));
            let reached =
                passed.chain(escaped.iter().map(|(when, it)| (when.clone(), numbered(*it))));
            let on_stack =
                reached.map(|(when, it)| when & objects.has_kind(&it, ObjectKind::is_on_stack));
            let sees_stack = Term::any(on_stack);
            self.perhaps_fault_if(sees_stack, Blocker::TailCall);
        }
    }

    pub fn is_newly_promised(&self, attribute: Attr) -> bool {
        self.subject().attributes().has(attribute)
            && !self.world.pair.source.attributes().has(attribute)
    }
}
