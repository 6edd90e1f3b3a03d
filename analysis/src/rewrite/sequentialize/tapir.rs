//! What becomes of Tapir's terminators and intrinsics without tasks.

use crate::ir::{BlockId, Body, Instruction, Opcode};
use crate::semantics::Tapir;

/// Whether a call hands an exception out of a task or a task frame.
pub fn is_rethrow(body: &Body, call: &Instruction) -> bool {
    matches!(Tapir::of(body, call), Some(Tapir::DetachedRethrow | Tapir::FrameResume))
}

/// Where a terminator leads, if it becomes a plain branch.
pub fn kept_target(body: &Body, terminator: &Instruction) -> Option<BlockId> {
    let index = match terminator.opcode {
        Opcode::Invoke if is_rethrow(body, terminator) => 1,
        Opcode::Invoke if Tapir::of(body, terminator) == Some(Tapir::SyncUnwind) => 0,
        opcode if opcode.is_parallel() => 0,
        _ => return None,
    };
    terminator.successors().nth(index)
}
