//! `alloca-in-loop`: an `alloca` that takes more stack on every trip.

use super::subject::Subject;
use crate::diagnostic::{Code, Finding, Repair};
use crate::ir::{BlockId, Flags, Instruction, Opcode};

pub fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    let body = subject.body;
    // One with a count is C's `alloca()` or a variable-length array, and is meant.
    let is_suspect = |alloca: &&Instruction| {
        alloca.opcode == Opcode::Alloca
            && alloca.block != BlockId::ENTRY
            && alloca.operands.is_empty()
            && !alloca.flags.contains(Flags::INALLOCA)
    };
    let suspects: Vec<&Instruction> = body.instructions.values().filter(is_suspect).collect();
    if suspects.is_empty() || body.instructions.values().any(may_free_stack) {
        return;
    }
    let loops = subject.flow.loops();
    for alloca in suspects {
        let Some(around) = loops.innermost(alloca.block) else { continue };
        let message = format!(
            "each trip round the loop `%{}` takes more stack, which is only freed on return; move this `alloca` to the entry block",
            body[loops.header(around)].name
        );
        let mut finding = Finding::new(Code::AllocaInLoop, alloca.opcode_span, message);
        finding.repair(Repair::MoveToEntry { alloca: alloca.span });
        findings.push(finding);
    }
}

/// A parallel task has a frame of its own.
fn may_free_stack(instruction: &Instruction) -> bool {
    let intrinsic = instruction.call().and_then(|call| call.intrinsic);
    instruction.opcode.is_parallel() || intrinsic.is_some_and(|it| it.base_name() == "stackrestore")
}
