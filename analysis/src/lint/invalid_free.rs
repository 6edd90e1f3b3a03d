//! `invalid-free`: a `free` or `delete` of what its allocator did not return.

use super::inspection::{Inspection, Pointee};
use crate::diagnostic::{Code, Finding};
use crate::domains::Object;
use crate::semantics::Family;

pub fn check(here: &Inspection<'_, '_>) -> Option<Finding> {
    let (freed, family) = here.builtin?.frees()?;
    let Pointee { object, offset } = Pointee::of(here.function, freed.value)?;
    let name = here.name(object);
    let message = match object {
        Object::Alloca(_) => format!("this frees {name}, which is on the stack"),
        Object::Global(_) => format!("this frees {name}, which is a global"),
        Object::Allocation(id) => {
            let allocator = here.function.builtin(&here.function.body[id])?;
            let own = allocator.allocates()?;
            if own == Family::Other || family == Family::Other {
                return None;
            }
            if offset != 0 {
                format!("this frees offset {offset} of {name}, and not its start")
            } else if own != family {
                format!(
                    "{name} comes from `@{}`, so {} cannot free it",
                    allocator.name,
                    here.what()
                )
            } else {
                return None;
            }
        }
        _ => return None,
    };
    // A small buffer is freed only if it has moved to the heap, which an optimiser may not see.
    if !here.is_authored() {
        return None;
    }
    let mut finding = Finding::new(Code::InvalidFree, freed.span, message);
    here.relate_object(&mut finding, object);
    Some(finding)
}
