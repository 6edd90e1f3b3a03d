//! Warnings for IR that LLVM accepts but that is almost surely a mistake, one to a file.
//!
//! Optimised code often holds such things on paths that are never taken, and compilers read
//! uninitialised memory on purpose. Each rule is narrowed until their output is silent.

mod abi_mismatch;
mod after_terminator;
mod alloca_in_loop;
mod call_mismatch;
mod derived;
mod divergent_barrier;
mod format_mismatch;
mod infinite_recursion;
mod inspection;
mod invalid_address;
mod invalid_free;
mod memcpy_overlap;
mod misaligned_access;
mod noalias_overlap;
mod out_of_bounds;
mod poison_result;
mod returned_alloca;
mod stack_slots;
mod subject;
mod tail_call_alloca;
mod undefined_behavior;
mod uninitialized_load;
mod use_after_free;
mod use_after_lifetime;

use self::inspection::Inspection;
use self::subject::Subject;
pub use self::undefined_behavior::check as undefined_behavior;
use crate::attributor::{Context, Exploration};
use crate::cancel::{Cancel, Cancelled};
use crate::diagnostic::Finding;
use crate::ir::ItemId;
use crate::verify::Verified;

/// How many of the latest findings a new one is compared with, so that it is not reported twice.
const RECENT_FINDINGS: usize = 8;

/// The lints that read a body as it is written.
const ON_WRITTEN_BODY: &[fn(&Subject<'_>, &mut Vec<Finding>)] =
    &[after_terminator::check, call_mismatch::check, alloca_in_loop::check];

/// The lints that look at each instruction that can run, with its operands as the SSA view has them.
const ON_INSTRUCTION: &[fn(&Inspection<'_, '_>) -> Option<Finding>] = &[
    abi_mismatch::check,
    divergent_barrier::check,
    format_mismatch::check,
    invalid_address::check,
    invalid_free::check,
    memcpy_overlap::check,
    misaligned_access::check,
    noalias_overlap::check,
    out_of_bounds::check,
    poison_result::check,
    returned_alloca::check,
    tail_call_alloca::check,
    use_after_free::check,
    use_after_lifetime::check,
];

/// The warnings about one function. There are no `facts` if its body is opaque to the analyses.
pub fn check<'a>(
    verified: &'a Verified,
    item: ItemId,
    facts: Option<&Context<'a>>,
    cancel: &Cancel,
) -> Result<Vec<Finding>, Cancelled> {
    let mut findings = facts.map(undefined_behavior).unwrap_or_default();
    let Some(subject) = Subject::new(verified, item) else { return Ok(findings) };
    ON_WRITTEN_BODY.iter().for_each(|lint| lint(&subject, &mut findings));
    uninitialized_load::check(&subject, facts, &mut findings);
    let Some(context) = facts else { return Ok(findings) };
    findings.extend(infinite_recursion::check(context));
    // The written instructions, since the SSA view has dropped the accesses to promoted variables.
    let exploration = context.get::<Exploration>();
    for id in
        subject.body.instructions.keys().filter(|&id| exploration.can_run(context.function, id))
    {
        cancel.check()?;
        let here = Inspection::new(&subject, context, id);
        for finding in ON_INSTRUCTION.iter().filter_map(|lint| lint(&here)) {
            // Each of two `free`s finds the use that follows both.
            let mut recent = findings.iter().rev().take(RECENT_FINDINGS);
            if !recent.any(|it| (it.code, it.span) == (finding.code, finding.span)) {
                findings.push(finding);
            }
        }
    }
    Ok(findings)
}
