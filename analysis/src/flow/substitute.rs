//! Replaces instructions by other values, in a private copy of a body.

use rustc_hash::FxHashMap;

use crate::ir::{Body, InstId, Value};

/// A replacement may be replaced in turn, but none may lead back to itself. Every instruction keeps
/// its handle; one that is replaced only leaves its block's list.
pub fn substitute(body: &mut Body, replacements: &FxHashMap<InstId, Value>) {
    if replacements.is_empty() {
        return;
    }
    for operand in body.instructions.values_mut().flat_map(|user| &mut user.operands) {
        while let Some(next) = operand.value.as_instruction().and_then(|id| replacements.get(&id)) {
            operand.value = *next;
        }
    }
    for block in body.blocks.values_mut() {
        block.instructions.retain(|id| !replacements.contains_key(id));
    }
}
