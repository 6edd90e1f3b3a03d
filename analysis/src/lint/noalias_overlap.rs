//! `noalias-overlap`: a call passes one address twice, once as `noalias`, to a callee that writes there.

use super::inspection::Inspection;
use crate::attributor::NoCapture;
use crate::diagnostic::{Code, Finding, Place};
use crate::domains::Object;
use crate::ir::{Attr, ModRef};

pub fn check(here: &Inspection<'_, '_>) -> Option<Finding> {
    let arguments = here.instruction.arguments();
    let site = here.site.filter(|site| site.intrinsic.is_none())?;
    for (index, argument) in arguments.iter().enumerate().filter(|(_, it)| it.ty.is_pointer()) {
        let repeats =
            arguments.iter().enumerate().filter(|it| it.0 != index && it.1.value == argument.value);
        for (other, repeated) in repeats {
            let attributes = [index, other].map(|index| site.argument_attributes(index));
            if !attributes[0].has(Attr::NoAlias) || attributes.iter().any(|it| it.passes_by_value())
            {
                continue;
            }
            let accesses =
                [index, other].map(|index| here.context.argument_uses(&site, index).access);
            // A constant that is no object is how a front end passes an empty slice.
            let has_object =
                !matches!(here.function.object(argument.value), Object::Null | Object::Undefined)
                    && (argument.value.is_local()
                        || here.function.global_and_offset(argument.value).is_some());
            let is_result = attributes.iter().any(|it| it.has(Attr::Sret));
            let is_written = (accesses[0] | accesses[1]).contains(ModRef::WRITE)
                && (is_result
                    || site.callee.is_some_and(|it| it.body.is_none())
                    || here.context.callee::<NoCapture>(&site).is_some());
            if !has_object
                || !is_written
                || accesses.iter().any(ModRef::is_empty)
                || !here.is_authored()
            {
                continue;
            }
            let message = format!(
                "argument {} is `noalias`, but argument {} is the same pointer, and the callee may write through one and use the other",
                index + 1,
                other + 1
            );
            let mut finding = Finding::new(Code::NoaliasOverlap, argument.span, message);
            finding.relate(Place::Here(repeated.span), "passed again here");
            return Some(finding);
        }
    }
    None
}
