//! Type-based alias analysis, by the accessed types of `!tbaa` tags.

use crate::ir::{Instruction, Metadata, Module};

/// A tree of types that is deeper than this is not read.
const DEEPEST: usize = 32;

/// Whether the accessed types are in one tree, and neither is an ancestor of the other.
pub fn have_unrelated_types(module: &Module, a: &Instruction, b: &Instruction) -> bool {
    let lineage_of = |access| {
        // The tag of a call does not say which of its accesses it is about.
        Instruction::address(access)?;
        lineage(module, &access.attachment("tbaa")?.value)
    };
    let (Some(a), Some(b)) = (lineage_of(a), lineage_of(b)) else { return false };
    let (Some(type_of_a), Some(type_of_b)) = (a.first(), b.first()) else { return false };
    a.last() == b.last() && !a.contains(type_of_b) && !b.contains(type_of_a)
}

/// The names from a tag's accessed type up to its root.
fn lineage<'m>(module: &'m Module, tag: &'m Metadata) -> Option<Vec<&'m str>> {
    let tag = module.node(tag)?;
    let is_struct_path = tag.fields.len() >= 3 && module.node(tag.operands().next()?).is_some();
    if !is_struct_path {
        return None;
    }
    let (mut names, mut next) = (Vec::new(), tag.operands().nth(1));
    while let Some(reference) = next {
        if names.len() == DEEPEST {
            return None;
        }
        let ty = module.node(reference)?;
        names.push(ty.operands().next()?.as_str()?);
        next = ty.operands().nth(1);
    }
    Some(names)
}
