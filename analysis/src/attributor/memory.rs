//! `AAMemoryBehavior` and `AAMemoryLocation`: whether a function reads or writes memory that its
//! caller can see, and which. Together they are the `memory(...)` attribute.

use super::explanation::Blocker;
use super::{AbstractAttribute, Context, Deduction, Explanation, Position, Slot, Status};
use crate::domains::Object;
use crate::ir::{
    Attr, AttributeSet, AttributeValue, CallSite, Flags, InstId, Instruction, MemoryEffects,
    MemoryLocation, ModRef, Opcode, Operand,
};
use crate::semantics::Effects;

#[derive(Default)]
pub struct Memory {
    /// What the body does, limited by what is written on the function.
    pub effects: MemoryEffects,
    /// Whether it, or a body that it calls, makes an atomic access, be that ordered or not.
    pub has_atomic: bool,
    /// The first instruction that writes, and the first that goes beyond the arguments.
    writes_at: Option<InstId>,
    strays_at: Option<InstId>,
}

fn beyond_arguments(effects: MemoryEffects) -> MemoryEffects {
    effects.with(MemoryLocation::ArgMem, ModRef::empty())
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

impl AbstractAttribute for Memory {
    fn optimistic(_: &Context<'_>) -> Self {
        Memory::default()
    }

    fn update(context: &Context<'_>) -> Self {
        let function = context.function;
        let written = function.attributes().memory();
        let mut state = context
            .assumed::<Self>()
            .map_or_else(Memory::default, |(assumed, _)| Memory { ..*assumed });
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

    fn explain(&self, context: &Context<'_>, position: Position, rows: &mut Vec<Explanation>) {
        let function = context.function;
        let (effects, written, writes_at, strays_at) = match position {
            Position::Function => {
                (self.effects, function.attributes().memory(), self.writes_at, self.strays_at)
            }
            Position::Instruction(id) => match function.call_site(&function.body[id]) {
                Some(site) => (context.effects_of(&site), site.memory(), Some(id), Some(id)),
                None => return,
            },
            _ => return,
        };
        let proven = |name, text: String, is_written| match is_written {
            true => Explanation::new(name, Status::Written, text),
            false => context.proven::<Self>(name, text),
        };
        let blocked = |name, id, phrase, pick: fn(&Memory) -> Option<InstId>| {
            let row = Explanation { attribute: name, status: Status::NotProven, steps: Vec::new() };
            let next =
                |callee: &Context<'_>| Some(blame(callee, pick(callee.get::<Self>())?, phrase));
            context.trace(row, blame(context, id, phrase), "such a `memory` limit", next)
        };
        rows.extend(match (effects.access(), writes_at) {
            (ModRef::READ, _) => Some(proven(
                "AAMemoryBehavior",
                "only reads memory".into(),
                written.access() == ModRef::READ,
            )),
            (ModRef::WRITE, _) => Some(proven(
                "AAMemoryBehavior",
                "only writes memory".into(),
                written.access() == ModRef::WRITE,
            )),
            (access, _) if access.is_empty() => {
                let text = "touches no memory that its caller can see: `memory(none)`";
                return rows.push(proven("AAMemoryBehavior", text.into(), written == effects));
            }
            (_, id) => id.map(|id| {
                blocked("AAMemoryBehavior", id, "writes memory", |state| state.writes_at)
            }),
        });
        rows.extend(match effects.at(MemoryLocation::Other).is_all() {
            false => Some(proven("AAMemoryLocation", format!("`{effects}`"), written == effects)),
            true => strays_at.map(|id| {
                blocked("AAMemoryLocation", id, "accesses memory beyond its arguments", |state| {
                    state.strays_at
                })
            }),
        });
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

fn blame(context: &Context<'_>, id: InstId, phrase: &'static str) -> Blocker {
    match context.function.body[id].opcode {
        opcode if opcode.is_call() || opcode == Opcode::Broken => Blocker::call(context, id),
        _ => Blocker::new(context.function.body[id].opcode_span, phrase),
    }
}

impl<'a> Context<'a> {
    pub fn effects_of_call(&self, site: &CallSite<'a>) -> Effects<'a> {
        Effects::of_call(self.function.module, self.function.body, *site)
    }
}

impl Context<'_> {
    /// What a call may do to memory. `ArgMem` is that of the call's own arguments.
    pub fn effects_of(&self, site: &CallSite<'_>) -> MemoryEffects {
        let body = self.callee::<Memory>(site).filter(|_| !site.has_effectful_bundle());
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
