//! Which metadata nodes LLVM looks at, and which are left once it has dropped the debug info.
//!
//! This walks all metadata, so it is only asked for when some node has a fault.

use rustc_hash::FxHashSet;

use crate::ir::{Attachment, Entity, Metadata, Module, Node};

/// How a node is reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::verify) enum Reach {
    /// Only through debug info, which LLVM drops when it is malformed.
    Droppable,
    /// Through something that stays, so a fault in it is an error.
    Kept,
}

#[derive(Default)]
pub(in crate::verify) struct Reachability {
    kept: FxHashSet<u32>,
    droppable: FxHashSet<u32>,
}

impl Reach {
    pub fn of_attachment(attachment: &Attachment) -> Reach {
        match attachment.kind.as_str() {
            "dbg" | "llvm.loop" | "DIAssignID" | "heapallocsite" => Reach::Droppable,
            _ => Reach::Kept,
        }
    }
}

/// The metadata that an item uses directly.
pub(in crate::verify) fn roots<'m>(entity: &'m Entity, mut visit: impl FnMut(&'m Metadata, Reach)) {
    if let Entity::NamedMetadata { name, operands } = entity {
        let is_debug = name.as_str().starts_with("llvm.dbg.") || name.as_str() == "llvm.gcov";
        operands.iter().for_each(|operand| {
            visit(&operand.value, if is_debug { Reach::Droppable } else { Reach::Kept })
        });
    }
    for attachment in entity.global().into_iter().flat_map(|global| &global.attachments) {
        // LLVM does not look into what else a variable carries.
        let is_variable = matches!(entity, Entity::Variable(_));
        visit(
            &attachment.value,
            if is_variable { Reach::Droppable } else { Reach::of_attachment(attachment) },
        );
    }
    let Some(body) = entity.body() else { return };
    body.records
        .iter()
        .flat_map(|record| &record.operands)
        .for_each(|operand| visit(&operand.value, Reach::Droppable));
    for instruction in body.instructions.values() {
        instruction
            .attachments
            .iter()
            .for_each(|attachment| visit(&attachment.value, Reach::of_attachment(attachment)));
        if body.metadata.is_empty() {
            continue;
        }
        for argument in instruction.arguments() {
            let crate::ir::Value::Metadata(index) = argument.value else { continue };
            let is_debug =
                body.callee(instruction).is_some_and(|name| name.as_str().starts_with("llvm.dbg."));
            visit(
                &body.metadata[index as usize],
                if is_debug { Reach::Droppable } else { Reach::Kept },
            );
        }
    }
}

impl Reachability {
    pub fn new(module: &Module) -> Reachability {
        let (mut kept, mut droppable) = (Vec::new(), Vec::new());
        for item in module.items() {
            roots(module.entity(item), |root, reach| {
                if reach == Reach::Kept { kept.push(root) } else { droppable.push(root) }
            });
        }
        Reachability { kept: closure(module, kept), droppable: closure(module, droppable) }
    }

    pub fn of(&self, number: u32) -> Option<Reach> {
        if self.kept.contains(&number) {
            Some(Reach::Kept)
        } else if self.droppable.contains(&number) {
            Some(Reach::Droppable)
        } else {
            None
        }
    }
}

fn closure<'m>(module: &'m Module, mut pending: Vec<&'m Metadata>) -> FxHashSet<u32> {
    let mut reached = FxHashSet::default();
    while let Some(value) = pending.pop() {
        match value {
            Metadata::Reference(number) if !reached.insert(*number) => {}
            Metadata::List(operands) => {
                pending.extend(operands.iter().map(|operand| &operand.value))
            }
            _ => pending.extend(module.node(value).into_iter().flat_map(Node::operands)),
        }
    }
    reached
}
