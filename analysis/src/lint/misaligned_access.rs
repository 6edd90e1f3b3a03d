//! `misaligned-access`: an `align` that the object and the offset into it do not give.
//!
//! ```llvm
//!   %a = alloca [4 x i8], align 1
//!   store i32 0, ptr %a, align 4
//! ```

use super::inspection::{Inspection, Pointee};
use crate::diagnostic::{Code, Finding, Repair};
use crate::domains::Object;
use crate::ir::{Attr, Detail, Opcode};

pub fn check(here: &Inspection<'_, '_>) -> Option<Finding> {
    here.accesses.iter().find_map(|(access, pointee)| {
        let Pointee { object, offset } = (*pointee)?;
        let stated = match here.site {
            Some(site) => site.argument_attributes(access.operand - 1).integer(Attr::Align)?,
            None => here.instruction.access()?.align()?,
        };
        let of_object = alignment(here, object)?;
        let of_offset = 1u64.checked_shl(offset.trailing_zeros()).unwrap_or(u64::MAX);
        let actual = of_object.min(of_offset);
        if stated <= actual || !here.is_authored() {
            return None;
        }
        let name = here.name(object);
        let cause = match offset {
            0 => format!("{name} is only aligned to {of_object}"),
            _ => format!("offset {offset} of {name} is only aligned to {actual}"),
        };
        let message = format!("this {} says `align {stated}`, but {cause}", here.what());
        let mut finding = Finding::new(Code::MisalignedAccess, access.pointer.span, message);
        here.relate_object(&mut finding, object);
        if let Object::Alloca(slot) = object
            && stated <= of_offset
        {
            finding.repair(Repair::SetAlign {
                at: here.subject.body[slot].span,
                opcode: Opcode::Alloca,
                align: stated,
            });
        }
        if here.instruction.access().is_some_and(|it| it.ordering.is_none()) {
            finding.repair(Repair::SetAlign {
                at: here.instruction.span,
                opcode: here.instruction.opcode,
                align: actual,
            });
        }
        Some(finding)
    })
}

/// Where none is written, the target chooses one.
fn alignment(here: &Inspection<'_, '_>, object: Object) -> Option<u64> {
    match object {
        Object::Alloca(id) => match here.function.body[id].detail {
            Detail::Alloca { align, .. } => align,
            _ => None,
        },
        Object::Global(name) => {
            Some(here.function.module.definitive_variable(name)?.global.align?.value)
        }
        _ => None,
    }
}
