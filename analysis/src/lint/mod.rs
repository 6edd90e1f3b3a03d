//! Warnings for IR that LLVM accepts but that is almost surely a mistake, one to a file.
//!
//! Optimised code often holds such things on paths that are never taken, and compilers read
//! uninitialised memory on purpose. Each rule is narrowed until their output is silent.

mod after_terminator;
mod alloca_in_loop;
mod call_mismatch;
mod out_of_bounds;
mod stack_slots;
mod subject;
mod undefined_behavior;
mod uninitialized_load;

use self::subject::Subject;
pub use self::undefined_behavior::check as undefined_behavior;
use crate::attributor::Context;
use crate::diagnostic::Finding;
use crate::ir::ItemId;
use crate::verify::Verified;

/// The lints that read a body as it is written.
const ON_WRITTEN_BODY: &[fn(&Subject<'_>, &mut Vec<Finding>)] = &[
    after_terminator::check,
    call_mismatch::check,
    alloca_in_loop::check,
    out_of_bounds::check,
    uninitialized_load::check,
];

/// The warnings about one function. There are no `facts` if its body is opaque to the analyses.
pub fn check(verified: &Verified, item: ItemId, facts: Option<&Context<'_>>) -> Vec<Finding> {
    let mut findings = facts.map(undefined_behavior).unwrap_or_default();
    if let Some(subject) = Subject::new(verified, item) {
        ON_WRITTEN_BODY.iter().for_each(|lint| lint(&subject, &mut findings));
    }
    findings
}
