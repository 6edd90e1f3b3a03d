//! `out-of-bounds`: an access at a constant offset that leaves its `alloca` or global.
//!
//! ```llvm
//!   %a = alloca i32
//!   store i64 0, ptr %a
//! ```

use super::subject::Subject;
use crate::diagnostic::{Code, Finding, Place};
use crate::ir::{BlockId, Detail, Instruction, Type, TypeKind, Value};
use crate::source::Symbol;

pub fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    if subject.module.has_exact_layout() {
        findings.extend(subject.body.instructions.values().filter_map(|it| overrun(subject, it)));
    }
}

fn overrun(subject: &Subject<'_>, access: &Instruction) -> Option<Finding> {
    let (body, (address, ty)) = (subject.body, access.address()?);
    let (base, offset) = constant_offset(subject, address.value)?;
    let (size, width) = (object_size(subject, base)?, subject.module.layout().store_size(ty)?);
    let is_inside = offset >= 0 && offset + i128::from(width) <= i128::from(size);
    if width == 0 || is_inside || !subject.flow.cfg.is_reachable(access.block) {
        return None;
    }
    // A slot that is only loaded and stored would not have survived an optimiser.
    let is_unoptimised = base.as_instruction().is_some_and(|it| !subject.slots.uses(it).is_complex);
    let always_runs = access.block == BlockId::ENTRY
        || subject.flow.post_dominators().post_dominates(access.block, BlockId::ENTRY);
    if !is_unoptimised && !always_runs {
        return None;
    }
    let name = body.spell(base);
    let message = format!(
        "this `{}` touches {} at offset {offset} of `{name}`, which has only {}",
        access.opcode,
        bytes(width),
        bytes(size)
    );
    let mut finding = Finding::new(Code::OutOfBounds, address.span, message);
    let place = match body.constant(base).and_then(|base| base.as_global()) {
        Some(global) => Place::Definition(Symbol::Global(global)),
        None => Place::Here(body.name_of(base)?.1),
    };
    finding.relate(place, format!("`{name}` is allocated here"));
    Some(finding)
}

/// The object that an address lies in, and the bytes from its start.
fn constant_offset(subject: &Subject<'_>, mut address: Value) -> Option<(Value, i128)> {
    const LONGEST_CHAIN: usize = 16;
    let (layout, mut offset) = (subject.module.layout(), 0i128);
    for _ in 0..LONGEST_CHAIN {
        let Some((step, Detail::GetElementPtr { element })) =
            subject.body.definition(address).map(|step| (step, &step.detail))
        else {
            return Some((address, offset));
        };
        let mut current = Type::array(0, *element);
        for index in step.operands.iter().skip(1) {
            let index = subject.body.constant(index.value)?.as_i64()?;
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

fn object_size(subject: &Subject<'_>, base: Value) -> Option<u64> {
    let layout = subject.module.layout();
    if let Some(slot) = subject.body.definition(base) {
        let Detail::Alloca { allocated, .. } = slot.detail else { return None };
        let number = slot
            .operands
            .first()
            .map_or(Some(1), |number| subject.body.constant(number.value)?.as_u64())?;
        return layout.size(allocated)?.checked_mul(number);
    }
    let variable = subject.module.definitive_variable(subject.body.constant(base)?.as_global()?)?;
    // Linkers join the globals of a section, and programs walk from one to the next.
    if variable.global.section.is_some() {
        return None;
    }
    layout.size(variable.global.value_type)
}

fn bytes(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}
