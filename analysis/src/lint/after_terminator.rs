//! `after-terminator`: instructions that follow a terminator start a block of their own.
//!
//! ```llvm
//!   ret void
//!   store i32 0, ptr %p
//!   ret void
//! ```

use super::subject::Subject;
use crate::diagnostic::{Code, Finding};
use crate::ir::BlockId;

pub fn check(subject: &Subject<'_>, findings: &mut Vec<Finding>) {
    for (id, block) in subject.body.blocks.iter() {
        let has_label = id == BlockId::ENTRY || !block.name_span.is_empty();
        if has_label || !subject.flow.cfg.predecessors(id).is_empty() {
            continue;
        }
        let Some((_, first)) = subject.body.instructions_of(id).next() else { continue };
        let message = format!(
            "this follows a terminator, so it starts the unnamed block `%{}`, which nothing branches to",
            block.name
        );
        findings.push(Finding::new(Code::AfterTerminator, first.span, message));
    }
}
