//! Type-based alias analysis, by `!tbaa` tags in the struct-path format.

use itertools::Itertools;

use crate::ir::{Instruction, Metadata, Module, Node};

/// A tree of types that is deeper than this is not read.
const DEEPEST: usize = 32;

/// An access of a scalar type, at an offset into a base type.
struct Tag<'m> {
    base: &'m Node,
    offset: u64,
    /// The names from the accessed type up to its root.
    lineage: Vec<&'m str>,
}

/// Whether the tags are in one tree, and the accessed types are unrelated or are different members.
pub fn have_unrelated_types(module: &Module, a: &Instruction, b: &Instruction) -> bool {
    let tag_of = |access| {
        // The tag of a call does not say which of its accesses it is about.
        Instruction::address(access)?;
        Tag::read(module, &access.attachment("tbaa")?.value)
    };
    let (Some(a), Some(b)) = (tag_of(a), tag_of(b)) else { return false };
    let (Some(type_of_a), Some(type_of_b)) = (a.lineage.first(), b.lineage.first()) else {
        return false;
    };
    if a.lineage.last() != b.lineage.last() {
        return false;
    }
    if type_of_a != type_of_b {
        return !a.lineage.contains(type_of_b) && !b.lineage.contains(type_of_a);
    }
    a.passes_through(module, &b) == Some(false) && b.passes_through(module, &a) == Some(false)
}

fn name(ty: &Node) -> Option<&str> {
    ty.operands().next()?.as_str()
}

impl<'m> Tag<'m> {
    fn read(module: &'m Module, tag: &'m Metadata) -> Option<Tag<'m>> {
        let (base, accessed, offset) = module.node(tag)?.operands().next_tuple()?;
        let (mut lineage, mut next) = (Vec::new(), Some(accessed));
        while let Some(reference) = next {
            if lineage.len() == DEEPEST {
                return None;
            }
            let ty = module.node(reference)?;
            lineage.push(name(ty)?);
            next = ty.operands().nth(1);
        }
        Some(Tag { base: module.node(base)?, offset: offset.as_u64()?, lineage })
    }

    /// Whether the way from the base down to the accessed member leads through the other's base, at
    /// the other's offset. Types of one name count as one.
    fn passes_through(&self, module: &'m Module, other: &Tag<'_>) -> Option<bool> {
        let (mut ty, mut offset) = (self.base, self.offset);
        for _ in 0..DEEPEST {
            if name(ty)? == name(other.base)? && offset == other.offset {
                return Some(true);
            }
            if Some(&name(ty)?) == self.lineage.first() {
                return Some(false);
            }
            let members = ty.operands().skip(1).tuples::<(_, _)>();
            let placed = members.filter_map(|(member, start)| Some((member, start.as_u64()?)));
            let (member, start) = placed.filter(|(_, start)| *start <= offset).last()?;
            (ty, offset) = (module.node(member)?, offset - start);
        }
        None
    }
}
