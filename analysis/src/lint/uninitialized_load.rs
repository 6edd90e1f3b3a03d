//! `uninitialized-load`: a `load` from an `alloca` that nothing has written.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::subject::Subject;
use crate::diagnostic::{Code, Finding, Place};
use crate::ir::{BlockId, Body, Detail, Flags, Opcode, Type, Value};

pub fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    let body = subject.body;
    let computed_with = LazyCell::new(|| operands_of_computations(body));
    for (id, load) in body.instructions.iter().filter(|(_, it)| it.opcode == Opcode::Load) {
        let Some(slot) = subject.slots.owner(load.operand(0)) else { continue };
        let Detail::Alloca { allocated, .. } = body[slot].detail else { continue };
        let first_write = subject.slots.uses(slot).first_write;
        let may_be_written = first_write
            .is_some_and(|write| write < id || load.block != BlockId::ENTRY)
            || body[slot].flags.contains(Flags::SWIFTERROR);
        if may_be_written || !subject.flow.cfg.is_reachable(load.block) {
            continue;
        }
        // Copying uninitialised bytes or an empty struct is harmless; computing with them is not.
        let is_variable = !load.ty.is_aggregate() && allocated.scalar() == load.ty.scalar();
        let is_bytes = allocated.member(0) == Some(Type::I8);
        if !is_variable && (is_bytes || !computed_with.contains(&id.into())) {
            continue;
        }
        let (name, when) =
            (body.spell(slot.into()), if first_write.is_some() { "yet " } else { "" });
        let message =
            format!("nothing has {when}written `{name}`, so this `load` gives an undefined value");
        let mut finding = Finding::new(Code::UninitializedLoad, load.operands[0].span, message);
        finding.relate(Place::Here(body[slot].anchor()), "an `alloca` starts uninitialised");
        findings.push(finding);
    }
}

fn operands_of_computations(body: &Body) -> FxHashSet<Value> {
    let computations = body.instructions.values().filter(|user| {
        user.opcode.is_binary()
            || matches!(user.opcode, Opcode::ICmp | Opcode::FCmp | Opcode::Br | Opcode::Switch)
    });
    computations.flat_map(|user| &user.operands).map(|operand| operand.value).collect()
}
