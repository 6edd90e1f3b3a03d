//! `tail-call-alloca`: `tail` promises that the callee uses no `alloca` of its caller.

use super::inspection::Inspection;
use crate::diagnostic::{Code, Finding, Repair};
use crate::domains::Object;
use crate::ir::{Attr, Flags};
use crate::semantics::IntrinsicId;

pub fn check(here: &Inspection<'_, '_>) -> Option<Finding> {
    let call = here.instruction;
    let site = here.site?;
    if !call.flags.intersects(Flags::TAIL | Flags::MUSTTAIL) {
        return None;
    }
    let is_marker = site.intrinsic.is_some()
        && IntrinsicId::of(here.function.body, call) != Some(IntrinsicId::Transfer);
    if is_marker {
        return None;
    }
    let mut pointers = call.arguments().iter().enumerate().filter(|(_, it)| it.ty.is_pointer());
    pointers.find_map(|(index, argument)| {
        let [object @ Object::Alloca(_)] = *here.function.objects(argument.value) else { return None };
        let is_copied = site.argument_attributes(index).has(Attr::ByVal);
        if is_copied || here.context.argument_uses(&site, index).access.is_empty() {
            return None;
        }
        let word = if call.flags.contains(Flags::TAIL) { "tail" } else { "musttail" };
        let message = format!(
            "`{word}` promises that the callee uses no `alloca` of its caller, but this points into {}; an optimiser may drop the stores to it",
            here.name(object)
        );
        let mut finding = Finding::new(Code::TailCallAlloca, argument.span, message);
        here.relate_object(&mut finding, object);
        finding.repair(Repair::DropTail { call: call.span });
        Some(finding)
    })
}
