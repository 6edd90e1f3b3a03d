//! `AAMemoryBehavior` and `AAMemoryLocation`: whether a function reads or writes memory that its
//! caller can see, and which. Together they are the `memory(...)` attribute.

use super::context::Context;
use super::deduction::{Deduction, Slot};
use super::no_capture::{NoCapture, implied_access};
use super::solver::{AbstractAttribute, Kind};
use crate::domains::Object;
use crate::ir::{
    Attr, AttributeValue, CallSite, Flags, InstId, Instruction, MemoryEffects, MemoryLocation,
    ModRef, Operand,
};

#[derive(Clone, Copy, Default)]
pub struct Memory {
    /// What the body does, limited by what is written on the function.
    pub effects: MemoryEffects,
    /// Whether it, or a body that it calls, makes an atomic access, be that ordered or not.
    pub has_atomic: bool,
    /// The first instruction that writes, and the first that goes beyond the arguments.
    pub writes_at: Option<InstId>,
    pub strays_at: Option<InstId>,
}

fn beyond_arguments(effects: MemoryEffects) -> MemoryEffects {
    effects.with(MemoryLocation::ArgMem, ModRef::empty())
}

impl AbstractAttribute for Memory {
    const READS: &'static [Kind] = &[Kind::of::<NoCapture>()];

    fn optimistic(_: &Context<'_>) -> Self {
        Memory::default()
    }

    fn update(context: &Context<'_>) -> Self {
        let function = context.function;
        let written = function.attributes().memory();
        let mut state = context.assumed::<Self>().copied().unwrap_or_default();
        for index in 0..function.header.parameters.len() {
            let access = implied_access(&function.parameter_attributes(index));
            state.effects =
                state.effects | MemoryEffects::only(MemoryLocation::ArgMem, access) & written;
        }
        for (id, _) in context.live_instructions() {
            let effects = context.visible_effects(id) & written;
            state.writes_at =
                state.writes_at.or(effects.access().contains(ModRef::WRITE).then_some(id));
            state.strays_at = state
                .strays_at
                .or((beyond_arguments(effects) != MemoryEffects::NONE).then_some(id));
            state.effects = state.effects | effects;
            if state.effects == written {
                break;
            }
        }
        state.has_atomic |= context.live_instructions().any(|(_, found)| context.is_atomic(found));
        state
    }

    fn differs_for_callers(&self, other: &Self) -> bool {
        (self.effects, self.has_atomic) != (other.effects, other.has_atomic)
    }

    fn manifest(&self, _: &Context<'_>, deductions: &mut Vec<Deduction>) {
        if self.effects != MemoryEffects::ANY {
            deductions.push(Deduction {
                slot: Slot::Function,
                attribute: Attr::Memory,
                value: AttributeValue::Memory(self.effects),
            });
        }
    }
}

impl Context<'_> {
    /// What a call may do to memory. `ArgMem` is that of the call's own arguments.
    pub fn effects_of(&self, site: &CallSite<'_>) -> MemoryEffects {
        let body = if site.has_effectful_bundle() { None } else { self.callee::<Memory>(site) };
        self.effects_of_call(site).memory()
            & body.map_or(MemoryEffects::ANY, |callee| callee.effects)
    }

    /// Whether an instruction, or the body that it calls, makes an atomic access.
    pub(super) fn is_atomic(&self, instruction: &Instruction) -> bool {
        let effects = self.function.effects(instruction);
        let callee = effects.call_site().and_then(|site| self.callee::<Memory>(site));
        effects.ordering().is_some() || callee.is_some_and(|callee| callee.has_atomic)
    }

    /// What an instruction does to the memory that the function's caller can see.
    fn visible_effects(&self, id: InstId) -> MemoryEffects {
        let effects = self.function.effects(&self.function.body[id]);
        if let Some(site) = effects.call_site() {
            return self.visible_effects_of_call(site);
        }
        let mut visible = effects.memory();
        if visible != MemoryEffects::ANY {
            visible = beyond_arguments(visible);
            for access in effects.accesses() {
                visible = visible | self.effects_through(access.pointer, access.access);
            }
        }
        visible
    }

    fn visible_effects_of_call(&self, site: &CallSite<'_>) -> MemoryEffects {
        let of_callee = self.effects_of(site);
        // Memory that the callee reaches by itself may be this function's arguments, captured earlier.
        let mut effects = beyond_arguments(of_callee)
            | MemoryEffects::only(MemoryLocation::ArgMem, of_callee.at(MemoryLocation::Other));
        for (index, argument) in site
            .instruction
            .arguments()
            .iter()
            .enumerate()
            .filter(|(_, argument)| argument.ty.scalar().is_pointer())
        {
            let mut access = of_callee.at(MemoryLocation::ArgMem);
            if site.argument_attributes(index).has(Attr::ByVal) {
                access = ModRef::READ;
            } else if !access.is_empty() {
                access &= self.argument_uses(site, index).access;
            }
            effects = effects | self.effects_through(argument, access);
        }
        // It passes on this function's variable arguments, among which there may be pointers.
        if site.instruction.flags.contains(Flags::MUSTTAIL) && self.function.header.variadic {
            let access = of_callee.at(MemoryLocation::ArgMem);
            effects = effects | MemoryEffects::only(MemoryLocation::ArgMem, access);
        }
        effects
    }

    fn effects_through(&self, pointer: &Operand, access: ModRef) -> MemoryEffects {
        if access.is_empty() {
            return MemoryEffects::NONE;
        }
        let at = |location| MemoryEffects::only(location, access);
        let elsewhere = at(MemoryLocation::Other) | at(MemoryLocation::ErrnoMem);
        let is_constant =
            |name| self.function.module.variable(name).is_some_and(|variable| variable.is_constant);
        let objects = self.function.objects(pointer.value).into_iter();
        objects.fold(MemoryEffects::NONE, |all, object| {
            all | match object {
                Object::Alloca(_) => MemoryEffects::NONE,
                Object::Global(name) if is_constant(name) && access == ModRef::READ => {
                    MemoryEffects::NONE
                }
                Object::Argument(_) => at(MemoryLocation::ArgMem),
                Object::Global(_) | Object::Allocation(_) => elsewhere,
                Object::Null | Object::Undefined | Object::Unknown(_) => {
                    elsewhere | at(MemoryLocation::ArgMem)
                }
            }
        })
    }
}
