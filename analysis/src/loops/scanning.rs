//! Proofs from an access that moves through an object by a fixed step, as in `while (*p) p++`.
//!
//! An access must stay in the object that its pointer is based on, whatever flags the arithmetic has.
//! No object fills half of the address space, so no step can jump the gap and come round again.

use dashu_int::IBig;
use dashu_int::ops::Abs;
use itertools::Itertools;

use super::evidence::{Proof, Verdict};
use super::live_loop::LiveLoop;
use crate::domains::Object;
use crate::evolution::Expression;
use crate::ir::{InstId, Opcode, Value};

/// How many of the blocks that every iteration runs are searched, from the latch back.
const MOST_BLOCKS: usize = 64;

pub fn prove(subject: &LiveLoop<'_>) -> Option<Verdict> {
    let (body, tree) = (subject.function.body, &subject.function.flow.dominators);
    let (latch, _) = subject.latches.first()?;
    let chain = tree.ancestors(*latch).take_while_inclusive(|&block| block != subject.header);
    let certain = chain
        .take(MOST_BLOCKS)
        .filter(|&block| subject.latches.iter().all(|(latch, _)| tree.dominates(block, *latch)));
    let mut instructions = certain.flat_map(|block| &body[block].instructions).copied();
    let access = instructions.find(|&id| leaves_its_object(subject, id))?;
    Some(Verdict { decided_at: Some(access), ..Verdict::ends(Proof::Scan(access)) })
}

fn leaves_its_object(subject: &LiveLoop<'_>, access: InstId) -> bool {
    let function = subject.function;
    let Some((pointer, ty)) = function.effects(&function.body[access]).dereferenced() else {
        return false;
    };
    let has_bytes = function.module.layout().store_size(ty).is_some_and(|size| size > 0);
    if !has_bytes || !function.is_null_invalid(pointer.ty) || subject.is_invariant(pointer.value) {
        return false;
    }
    let objects = function.objects(pointer.value);
    if !objects.iter().all(|&object| is_fixed(subject, object)) {
        return false;
    }
    let recurrences = subject.recurrences();
    if let Some(address) = recurrences.of(pointer.value, subject.id) {
        return !recurrences.range_of(&address.step, subject.entry()).contains(&IBig::ZERO);
    }
    let [object] = *objects else { return false };
    let (Some(size), Some(index)) =
        (function.object_size(object), NarrowIndex::of(subject, pointer.value))
    else {
        return false;
    };
    let elements = IBig::from(size) / index.stride + 1;
    elements + index.step <= IBig::ONE << index.width as usize
}

/// Whether an object is the same in every iteration. A pointer that was made from an integer may
/// reach any object.
fn is_fixed(subject: &LiveLoop<'_>, object: Object) -> bool {
    match object {
        Object::Argument(_) | Object::Global(_) => true,
        Object::Alloca(id) | Object::Allocation(id) => subject.is_invariant(id.into()),
        Object::Unknown(pointer) => {
            let definition = subject.function.body.definition(pointer);
            subject.is_invariant(pointer)
                && definition.is_some_and(|it| it.opcode != Opcode::IntToPtr)
        }
        Object::Null | Object::Undefined => false,
    }
}

/// A counter that is narrower than an address, and may wrap round within a large object.
struct NarrowIndex {
    width: u32,
    /// How far it moves in each iteration, and the bytes for each unit. Both are above zero.
    step: IBig,
    stride: IBig,
}

impl NarrowIndex {
    fn of(subject: &LiveLoop<'_>, pointer: Value) -> Option<NarrowIndex> {
        let (function, evolution) = (subject.function, subject.evolution());
        let (element, _) = function.base_and_offset(pointer);
        let Expression::Offset { base, indices, .. } =
            evolution.expression(element.as_instruction()?)?
        else {
            return None;
        };
        let [(index, stride)] = *indices else { return None };
        let counter = match index.as_instruction().and_then(|id| evolution.expression(id)) {
            Some(Expression::Extend(narrow, _)) => narrow,
            _ => index,
        };
        let step = subject.recurrences().of(counter, subject.id)?.step;
        let (width, step, stride) = (step.width, step.as_number()?.abs(), IBig::from(stride).abs());
        let half_space =
            IBig::ONE << (evolution.width_of(function.body.type_of(pointer))? as usize - 1);
        let span = &stride << width as usize;
        if !subject.is_invariant(base) || step.is_zero() || stride.is_zero() || span > half_space {
            return None;
        }
        Some(NarrowIndex { width, step, stride })
    }
}
