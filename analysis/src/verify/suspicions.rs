//! Warnings for IR that LLVM accepts but that is almost surely a front end's mistake.
//!
//! Optimised code often holds such things on paths that are never taken, and compilers read
//! uninitialised memory on purpose. Each rule is narrowed until their output is silent.

use rustc_hash::FxHashMap;

use super::calls::WrittenCall;
use super::function::FunctionContext;
use super::rule::{Check, count, fail, fault};
use crate::diagnostic::{Code, Finding, Place, Repair};
use crate::ir::{
    BlockId, Detail, Entity, Flags, InstId, Instruction, Opcode, Type, TypeKind, Value,
};
use crate::source::Symbol;

/// Runs on a function that has no error.
pub(super) fn check(fx: &FunctionContext, findings: &mut Vec<Finding>) {
    let slots = Slots::new(fx);
    let mut report = |check: Check| findings.extend(check.err().map(|finding| *finding));
    for block in fx.body.blocks.keys() {
        report(after_terminator(fx, block));
    }
    for (id, instruction) in fx.body.instructions.iter() {
        match instruction.opcode {
            Opcode::Call | Opcode::Invoke => {
                report(WrittenCall::new(fx, id).map_or(Ok(()), |site| call_type(&site)))
            }
            Opcode::Alloca => report(growing_stack(fx, instruction)),
            Opcode::Load => {
                report(bounds(fx, &slots, instruction).and_then(|()| unwritten(fx, &slots, id)))
            }
            Opcode::Store | Opcode::CmpXchg | Opcode::AtomicRmw => {
                report(bounds(fx, &slots, instruction))
            }
            _ => {}
        }
    }
}

fn after_terminator(fx: &FunctionContext, block: BlockId) -> Check {
    let first = fx.body.instructions_of(block).next().map(|(_, first)| first);
    match first.filter(|_| fx.follows_terminator(block) && fx.cfg().predecessors(block).is_empty())
    {
        Some(first) => fail!(
            AfterTerminator,
            first.span,
            "this follows a terminator, so it starts the unnamed block `%{}`, which nothing branches to",
            fx.body[block].name
        ),
        None => Ok(()),
    }
}

fn call_type(site: &WrittenCall) -> Check {
    let Some(callee) = site.callee.filter(|_| !site.is_reserved()) else { return Ok(()) };
    let (name, declared, called) = (callee.global.name, callee.global.value_type, site.call.ty);
    // C calls a function without a prototype through `...`, and Objective-C casts its dispatchers.
    let same_arguments = callee
        .parameters
        .iter()
        .map(|parameter| parameter.ty)
        .eq(site.arguments().iter().map(|argument| argument.ty));
    let is_idiom = (callee.variadic && callee.parameters.is_empty())
        || (same_arguments && site.ty.variadic && site.ty.result == callee.result)
        || name.as_str().starts_with("objc_msgSend");
    let mut finding = if declared.differs_from(called) && !is_idiom {
        let message = format!(
            "`@{name}` is `{declared}`, but it is called as `{called}`; LLVM accepts this, and the behaviour is undefined"
        );
        let mut finding = fault(Code::CallMismatch, site.callee_span(), message);
        let fixed = callee.parameters.iter().map(|parameter| parameter.ty);
        let is_prefix = fixed.eq(site
            .arguments()
            .iter()
            .take(callee.parameters.len())
            .map(|argument| argument.ty));
        if callee.variadic && is_prefix && site.ty.result == callee.result {
            finding.message = format!(
                "`@{name}` is variadic, so its call must spell out the type `{declared}`, or the arguments may be passed wrongly"
            );
            finding.repair(Repair::CallAsDeclared { call: site.instruction.span });
        }
        finding
    } else {
        return Ok(());
    };
    finding.relate(Place::Definition(Symbol::Global(name)), format!("`@{name}` is declared here"));
    Err(finding)
}

fn growing_stack(fx: &FunctionContext, alloca: &Instruction) -> Check {
    // One with a count is C's `alloca()` or a variable-length array, and is meant.
    if alloca.block == BlockId::ENTRY
        || !alloca.operands.is_empty()
        || alloca.flags.contains(Flags::INALLOCA)
    {
        return Ok(());
    }
    let Some(around) = fx.loops().innermost(alloca.block).filter(|_| !fx.may_free_stack()) else {
        return Ok(());
    };
    fail!(
        AllocaInLoop,
        alloca.opcode_span,
        "each trip round the loop `%{}` takes more stack, which is only freed on return; move this `alloca` to the entry block",
        fx.body[fx.loops().header(around)].name
    )
}

/// What is done with each `alloca`, through any addresses that are derived from it.
struct Slots {
    owners: FxHashMap<InstId, InstId>,
    uses: FxHashMap<InstId, SlotUses>,
}

#[derive(Default)]
struct SlotUses {
    /// The first instruction, in text order, that writes it or lets its address go.
    first_write: Option<InstId>,
    /// Whether anything but a plain load or store uses it, so that it may outlive optimisation.
    is_complex: bool,
    has_markers: bool,
}

impl Slots {
    fn new(fx: &FunctionContext) -> Slots {
        let mut slots = Slots { owners: FxHashMap::default(), uses: FxHashMap::default() };
        for (id, instruction) in fx.body.instructions.iter() {
            let owner = match instruction.opcode {
                Opcode::Alloca => Some(id),
                Opcode::GetElementPtr => slots.owner(instruction.operand(0)),
                _ => None,
            };
            slots.owners.extend(owner.map(|owner| (id, owner)));
        }
        for (id, user) in fx.body.instructions.iter().filter(|_| !slots.owners.is_empty()) {
            for (index, operand) in user.operands.iter().enumerate() {
                let Some(owner) =
                    operand.value.as_instruction().and_then(|address| slots.owners.get(&address))
                else {
                    continue;
                };
                let uses = slots.uses.entry(*owner).or_default();
                let is_marker = fx
                    .body
                    .callee(user)
                    .is_some_and(|name| name.as_str().starts_with("llvm.lifetime."));
                let only_reads = (user.opcode == Opcode::Load && !user.is_volatile())
                    || slots.owners.contains_key(&id);
                uses.first_write = uses.first_write.or((!only_reads && !is_marker).then_some(id));
                uses.is_complex |=
                    !matches!((user.opcode, index), (Opcode::Load, _) | (Opcode::Store, 1))
                        && !slots.owners.contains_key(&id);
                uses.has_markers |= is_marker;
            }
        }
        slots
    }

    fn owner(&self, address: Value) -> Option<InstId> {
        self.owners.get(&address.as_instruction()?).copied()
    }
}

fn unwritten(fx: &FunctionContext, slots: &Slots, id: InstId) -> Check {
    let load = &fx.body[id];
    let Some(slot) = slots.owner(load.operand(0)) else { return Ok(()) };
    let first_write = slots.uses.get(&slot).and_then(|uses| uses.first_write);
    if first_write.is_some_and(|write| write < id || load.block != BlockId::ENTRY)
        || !fx.cfg().is_reachable(load.block)
    {
        return Ok(());
    }
    // Copying uninitialised bytes or an empty struct is harmless; computing with them is not.
    let is_variable = !load.ty.is_aggregate()
        && matches!(fx.body[slot].detail, Detail::Alloca { allocated, .. } if allocated.scalar() == load.ty.scalar());
    let is_bytes = matches!(fx.body[slot].detail, Detail::Alloca { allocated, .. } if allocated.member(0) == Some(Type::I8));
    let computes = |user: &InstId| {
        let opcode = fx.body[*user].opcode;
        opcode.is_binary()
            || matches!(opcode, Opcode::ICmp | Opcode::FCmp | Opcode::Br | Opcode::Switch)
    };
    let users = fx.users(id.into());
    if fx.body[slot].flags.contains(Flags::SWIFTERROR)
        || !(is_variable || (!is_bytes && users.iter().any(computes)))
    {
        return Ok(());
    }
    let name = fx.body.spell(slot.into());
    let when = if first_write.is_some() { "yet " } else { "" };
    let message =
        format!("nothing has {when}written `{name}`, so this `load` gives an undefined value");
    let mut finding = fault(Code::UninitializedLoad, load.operands[0].span, message);
    finding.relate(Place::Here(fx.body[slot].anchor()), "an `alloca` starts uninitialised");
    Err(finding)
}

fn bounds(fx: &FunctionContext, slots: &Slots, access: &Instruction) -> Check {
    let Some((address, ty)) = access.address().filter(|_| fx.cx.module.has_exact_layout()) else {
        return Ok(());
    };
    let Some((base, offset)) = constant_offset(fx, address.value) else { return Ok(()) };
    let (Some(size), Some(width)) = (object_size(fx, base), fx.cx.module.layout().store_size(ty))
    else {
        return Ok(());
    };
    if width == 0 || (offset >= 0 && offset + i128::from(width) <= i128::from(size)) {
        return Ok(());
    }
    // A slot that is only loaded and stored would not have survived an optimiser.
    let is_unoptimised = base
        .as_instruction()
        .and_then(|slot| slots.uses.get(&slot))
        .is_some_and(|uses| !uses.is_complex && !uses.has_markers);
    if !fx.cfg().is_reachable(access.block) || !(is_unoptimised || fx.always_runs(access.block)) {
        return Ok(());
    }
    let name = fx.body.spell(base);
    let message = format!(
        "this `{}` touches {} at offset {offset} of `{name}`, which has only {}",
        access.opcode,
        count(width as usize, "byte"),
        count(size as usize, "byte")
    );
    let mut finding = fault(Code::OutOfBounds, address.span, message);
    let place = match fx.body.constant(base).and_then(|base| base.as_global()) {
        Some(global) => Some(Place::Definition(Symbol::Global(global))),
        None => fx.body.name_of(base).map(|(_, span)| Place::Here(span)),
    };
    finding.related.extend(place.map(|place| (place, format!("`{name}` is allocated here"))));
    Err(finding)
}

/// The object that an address lies in, and the bytes from its start.
fn constant_offset(fx: &FunctionContext, mut address: Value) -> Option<(Value, i128)> {
    const LONGEST_CHAIN: usize = 16;
    let (layout, mut offset) = (fx.cx.module.layout(), 0i128);
    for _ in 0..LONGEST_CHAIN {
        let Some((step, Detail::GetElementPtr { element })) =
            fx.body.definition(address).map(|step| (step, &step.detail))
        else {
            return Some((address, offset));
        };
        let mut current = Type::array(0, *element);
        for index in step.operands.iter().skip(1) {
            let index = fx.constant(index)?.as_i64()?;
            let bytes;
            (bytes, current) = match current.kind() {
                TypeKind::Array { element, .. } => {
                    (i128::from(index) * i128::from(layout.size(*element)?), *element)
                }
                _ => (
                    i128::from(*layout.of_struct(current)?.offsets.get(index as usize)?),
                    current.member(index as u64)?,
                ),
            };
            offset = offset.checked_add(bytes)?;
        }
        // An offset wraps at the width of the indices of its address space.
        let spare = 128u32.saturating_sub(layout.pointer(step.ty.address_space()?).index_bits);
        offset = offset << spare >> spare;
        address = step.operand(0);
    }
    None
}

fn object_size(fx: &FunctionContext, base: Value) -> Option<u64> {
    let layout = fx.cx.module.layout();
    if let Some(slot) = fx.body.definition(base) {
        let Detail::Alloca { allocated, .. } = slot.detail else { return None };
        let number = slot.operands.first().map_or(Some(1), |number| fx.integer(number))?;
        return layout.size(allocated)?.checked_mul(number);
    }
    match fx.cx.global(fx.body.constant(base)?.as_global()?)? {
        // Linkers join the globals of a section, and programs walk from one to the next.
        Entity::Variable(variable)
            if variable.initializer.is_some() && variable.global.section.is_none() =>
        {
            layout
                .size(variable.global.value_type)
                .filter(|_| !variable.global.linkage.is_interposable())
        }
        _ => None,
    }
}
