//! `out-of-bounds`: an access at a constant offset that leaves its object.
//!
//! ```llvm
//!   %a = alloca i32
//!   store i64 0, ptr %a
//! ```

use super::inspection::{Inspection, Pointee, bytes};
use crate::diagnostic::{Code, Finding};
use crate::domains::Object;

pub fn check(here: &Inspection<'_, '_>) -> Option<Finding> {
    here.accesses.iter().find_map(|(access, pointee)| {
        let (Pointee { object, offset }, width) = ((*pointee)?, access.size?);
        let size = here.function.object_size(object)?;
        if u64::try_from(offset).is_ok_and(|start| start.saturating_add(width) <= size) {
            return None;
        }
        // A slot that is only loaded and stored would not have survived an optimiser.
        let is_simple = matches!(object, Object::Alloca(id) if !here.subject.slots.is_complex(id));
        if !is_simple && !here.is_authored() {
            return None;
        }
        let message = format!(
            "this {} touches {} at offset {offset} of {}, which has only {}",
            here.what(),
            bytes(width),
            here.name(object),
            bytes(size)
        );
        let mut finding = Finding::new(Code::OutOfBounds, access.pointer.span, message);
        here.relate_object(&mut finding, object);
        Some(finding)
    })
}
