//! The internal variables that nothing writes, which keep their initializers as constants do.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use crate::ir::{Body, Constant, ConstantKind, Entity, Instruction, ModRef, Module, Opcode, Value};
use crate::semantics::{Effects, IntrinsicId, PointerAccess};
use crate::source::Name;
use crate::verify::Verified;

/// An address that is more `getelementptr`s than this from its variable is lost from sight.
const LONGEST_CHAIN: usize = 16;

/// The first question reads the whole module, so this belongs to one version of it.
#[derive(Default)]
pub struct UnwrittenGlobals(OnceLock<FxHashSet<Name>>);

impl UnwrittenGlobals {
    pub fn contains(&self, verified: &Verified, name: Name) -> bool {
        let module = &verified.module;
        let find = || {
            let is_whole = !module.is_dump()
                && !verified.is_fragment()
                && !module.items().any(|item| verified.is_broken(item));
            if is_whole { unwritten_variables(module) } else { FxHashSet::default() }
        };
        is_candidate(module, name) && self.0.get_or_init(find).contains(&name)
    }
}

/// The module must be whole and valid.
pub fn unwritten_variables(module: &Module) -> FxHashSet<Name> {
    let globals = module.items().filter_map(|item| Some(module.entity(item).global()?.name));
    let mut names: FxHashSet<Name> = globals.filter(|&it| is_candidate(module, it)).collect();
    for item in module.items() {
        let entity = module.entity(item);
        if matches!(entity, Entity::Metadata(_)) {
            continue;
        }
        let mut is_used_in_body = false;
        for reference in &module.lowered(item).references {
            let Some(name) = reference.symbol.as_global() else { continue };
            match entity.function() {
                Some(function) if !function.header_span.contains(reference.span) => {
                    is_used_in_body |= names.contains(&name);
                }
                _ => _ = names.remove(&name),
            }
        }
        if is_used_in_body && let Some(body) = entity.body() {
            body.instructions.values().for_each(|it| drop_written(module, body, it, &mut names));
        }
    }
    names
}

/// A linker script or assembly may reach a variable through its section or its comdat.
fn is_candidate(module: &Module, name: Name) -> bool {
    module.definitive_variable(name).is_some_and(|variable| {
        let global = &variable.global;
        global.linkage.is_local() && global.section.is_none() && global.comdat.is_none()
    })
}

/// Takes out of `names` each variable that an instruction may write, or let go of.
fn drop_written(module: &Module, body: &Body, user: &Instruction, names: &mut FxHashSet<Name>) {
    for (index, operand) in user.operands.iter().enumerate() {
        let Some((constant, steps)) = constant_behind(body, operand.value) else { continue };
        let goes_on = user.opcode == Opcode::GetElementPtr && index == 0 && steps < LONGEST_CHAIN;
        if is_plain_address(constant) && (goes_on || only_reads(module, body, user, index)) {
            continue;
        }
        for name in constant.descendants().filter_map(Constant::as_global) {
            names.remove(&name);
        }
    }
}

/// The constant at the end of a chain of `getelementptr`s, and the length of that chain.
fn constant_behind(body: &Body, mut value: Value) -> Option<(&Constant, usize)> {
    for steps in 0..=LONGEST_CHAIN {
        match body.definition(value) {
            Some(gep) if gep.opcode == Opcode::GetElementPtr => value = gep.operand(0),
            _ => return Some((body.constant(value)?, steps)),
        }
    }
    None
}

fn is_plain_address(constant: &Constant) -> bool {
    match &constant.kind {
        ConstantKind::Expression(gep) if gep.opcode == Opcode::GetElementPtr => {
            let Some((base, indices)) = gep.operands.split_first() else { return false };
            is_plain_address(base) && indices.iter().all(|index| index.as_unsigned().is_some())
        }
        kind => matches!(kind, ConstantKind::Global(_)),
    }
}

fn only_reads(module: &Module, body: &Body, user: &Instruction, operand: usize) -> bool {
    if user.opcode != Opcode::Load && IntrinsicId::of(body, user) != Some(IntrinsicId::Transfer) {
        return false;
    }
    let effects = Effects::of(module, body, user);
    let is_read = |it: &PointerAccess<'_>| it.operand == operand && it.access == ModRef::READ;
    !effects.is_volatile() && effects.accesses().iter().any(is_read)
}
