//! `memcpy-overlap`: a copy between ranges that overlap without being the same.

use super::inspection::{Inspection, bytes};
use crate::diagnostic::{Code, Finding, Repair};
use crate::semantics::LibraryCall;

pub fn check(here: &Inspection<'_, '_>) -> Option<Finding> {
    let [(written, Some(to)), (_, Some(from))] = *here.accesses else { return None };
    let intrinsic = here.site?.intrinsic_name();
    let is_memcpy = intrinsic.starts_with("memcpy")
        || here.builtin.is_some_and(|it| it.function == LibraryCall::MemCpy);
    let (size, distance) = (written.size?, to.offset.abs_diff(from.offset));
    if !is_memcpy
        || to.object != from.object
        || !(1..size).contains(&distance)
        || !here.is_authored()
    {
        return None;
    }
    let message = format!(
        "this copies {} between addresses that are only {distance} apart, which `memcpy` leaves undefined; use `memmove`",
        bytes(size)
    );
    let mut finding = Finding::new(Code::MemcpyOverlap, here.instruction.operands[0].span, message);
    if intrinsic == "memcpy" {
        finding.repair(Repair::UseMemmove { call: here.instruction.span });
    }
    Some(finding)
}
