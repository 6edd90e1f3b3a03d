//! `returned-alloca`: a function returns the address of its own stack.

use super::inspection::Inspection;
use crate::diagnostic::{Code, Finding};
use crate::domains::Object;
use crate::ir::{Attr, Opcode};

pub fn check(here: &Inspection<'_, '_>) -> Option<Finding> {
    if here.instruction.opcode != Opcode::Ret {
        return None;
    }
    let result = here.instruction.operands.first().filter(|result| result.ty.is_pointer())?;
    let is_in_frame = |object: &Object| match object {
        Object::Argument(id) => {
            here.function.parameter_attributes(id.as_u32() as usize).has(Attr::ByVal)
        }
        _ => matches!(object, Object::Alloca(_)),
    };
    // A buffer on the stack or else the heap is often copied before it would be returned.
    let mut objects = here.function.objects(result.value);
    objects.retain(|object| !matches!(object, Object::Null | Object::Undefined));
    let first = *objects.first()?;
    if !objects.iter().all(is_in_frame) {
        return None;
    }
    let message = format!(
        "this returns a pointer into {}, which is gone once `@{}` returns; allocate it on the heap, or in the caller",
        here.name(first),
        here.context.name()
    );
    let mut finding = Finding::new(Code::ReturnedAlloca, result.span, message);
    here.relate_object(&mut finding, first);
    Some(finding)
}
