//! Whether an instruction may read or write a location: LLVM's mod/ref question.

use smallvec::SmallVec;

use super::analysis::{AliasAnalysis, Escapes, Location};
use crate::domains::{Object, ValueFacts};
use crate::flow::SsaFunction;
use crate::ir::{Attr, CallSite, InstId, MemoryEffects, MemoryLocation, ModRef};
use crate::semantics::{IntrinsicId, PointerAccess};
use crate::source::Name;

/// What is known of calls from the bodies of their callees, and of variables from all their users.
pub trait MemoryFacts: Escapes + ValueFacts {
    fn effects_of_callee(&self, site: &CallSite<'_>) -> MemoryEffects;

    fn access_through(&self, site: &CallSite<'_>, argument: usize) -> ModRef;

    fn may_unwind(&self, site: &CallSite<'_>) -> bool;

    fn is_never_written(&self, variable: Name) -> bool;
}

/// All that an instruction may do to memory.
#[derive(Default)]
pub struct Footprint {
    /// Through its operands.
    pub accesses: SmallVec<[(Location, ModRef); 1]>,
    /// To whatever a callee or another thread can reach by itself.
    reachable: ModRef,
    /// To any memory at all.
    everything: ModRef,
    errno: ModRef,
}

impl Footprint {
    pub fn of(function: SsaFunction<'_>, facts: &dyn MemoryFacts, id: InstId) -> Footprint {
        let instruction = &function.body[id];
        let effects = function.effects(instruction);
        let mut footprint = Footprint::default();
        let mut add = |at: &PointerAccess<'_>, access: ModRef| {
            if !access.is_empty() {
                let (writes, pointer) = (access.contains(ModRef::WRITE), Some(at.pointer.value));
                let location = Location::new(function, id, writes, pointer, at.size);
                footprint.accesses.push((location, access));
            }
        };
        let Some(site) = effects.call_site() else {
            effects.accesses().iter().for_each(|at| add(at, at.access));
            let other = effects.memory().at(MemoryLocation::Other);
            if instruction.access().is_some() {
                return Footprint { reachable: other, ..footprint };
            }
            return Footprint { everything: other, ..footprint };
        };
        if effects.may_return_twice() {
            return Footprint { everything: ModRef::all(), ..footprint };
        }
        if let Some(accesses) = function.builtin(instruction).and_then(|it| it.accesses())
            && !site.has_effectful_bundle()
        {
            accesses.iter().for_each(|at| add(at, at.access));
            return Footprint { errno: ModRef::WRITE, ..footprint };
        }
        let intrinsic = IntrinsicId::of(function.body, instruction);
        if matches!(intrinsic, Some(IntrinsicId::Assume | IntrinsicId::NoAliasScopeDecl)) {
            return footprint;
        }
        let memory = facts.effects_of_callee(site);
        for at in effects.accesses() {
            let argument = at.operand - 1;
            if site.argument_attributes(argument).has(Attr::ByVal) {
                add(&at, ModRef::READ);
            } else {
                let allowed =
                    memory.at(MemoryLocation::ArgMem) & facts.access_through(site, argument);
                add(&at, at.access & allowed);
            }
        }
        // An intrinsic such as `llvm.stackrestore` may reach objects whose address it was never given.
        let other = memory.at(MemoryLocation::Other);
        let everything = if site.intrinsic.is_some() { other } else { ModRef::empty() };
        Footprint {
            reachable: other,
            everything,
            errno: memory.at(MemoryLocation::ErrnoMem),
            ..footprint
        }
    }

    /// What it may do to a location other than through its operands.
    pub fn beyond_operands(&self, aliases: &AliasAnalysis<'_>, location: &Location) -> ModRef {
        if (self.reachable | self.errno).is_empty() || aliases.is_private(location) {
            return self.everything;
        }
        let may_be_errno = |object: &Object| match *object {
            Object::Alloca(_) | Object::Allocation(_) => false,
            Object::Global(name) => aliases.function.module.definitive_variable(name).is_none(),
            Object::Argument(_) | Object::Null | Object::Undefined | Object::Unknown(_) => true,
        };
        let errno =
            if location.objects.iter().any(may_be_errno) { self.errno } else { ModRef::empty() };
        self.everything | self.reachable | errno
    }
}
