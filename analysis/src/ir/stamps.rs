//! Which items get a new stamp after an edit, and so are verified and analysed again.
//!
//! An item reads what it names, and through that whatever the *interface* of it names: a function's
//! header, or all of a variable, a type, an attribute group or a metadata node. So a change spreads
//! against the references, and stops at the bodies of functions.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::module::Slot;
use super::{Lowered, Reference};
use crate::source::{Item, ItemKind, Revision, Symbol};

/// A sweep runs from the last item to the first, since LLVM prints a node before those that it names.
/// If a change is still spreading after this many, everything gets a new stamp.
const MOST_SWEEPS: usize = 8;

/// Whether any item may read one of this kind without naming it, as it reads the module's flags.
pub fn is_read_by_all(kind: ItemKind) -> bool {
    kind.opens_module() || matches!(kind, ItemKind::Target | ItemKind::NamedMetadata)
}

pub fn renew_all(slots: &mut [Slot]) {
    slots.iter_mut().for_each(|slot| slot.stamp = Revision::fresh());
}

/// A `blockaddress` reads the body of its function.
pub fn renew_block_users(slots: &mut [Slot], edited: &FxHashSet<Symbol>) {
    for slot in slots {
        let owners = slot.lowered.get().map_or(&[][..], |lowered| &lowered.block_owners);
        if owners.iter().any(|owner| edited.contains(&Symbol::Global(*owner))) {
            slot.stamp = Revision::fresh();
        }
    }
}

/// Renews each item that reads one of the symbols whose interface has changed.
pub fn renew_readers(slots: &mut [Slot], items: &[Arc<Item>], mut changed: FxHashSet<Symbol>) {
    for _ in 0..MOST_SWEEPS {
        let count = changed.len();
        for (slot, item) in slots.iter_mut().zip(items).rev() {
            if !spread(item, slot.lowered.get().map(Box::as_ref), &mut changed) {
                continue;
            }
            if item.kind == ItemKind::NamedMetadata {
                return renew_all(slots);
            }
            slot.stamp = Revision::fresh();
        }
        if changed.len() == count {
            return;
        }
    }
    renew_all(slots);
}

/// Returns whether an item names something that has changed. What it defines has then changed too,
/// if the name is in its interface.
fn spread(item: &Item, lowered: Option<&Lowered>, changed: &mut FxHashSet<Symbol>) -> bool {
    let Some(lowered) = lowered else {
        // It may name anything, and others may have read the version of it before this one.
        changed.extend(item.definitions.iter().map(|definition| definition.symbol));
        return true;
    };
    let mut is_reader = false;
    for reference in lowered.references.iter().rev() {
        if changed.contains(&reference.symbol) {
            is_reader = true;
            changed.extend(interface_holding(item, lowered, reference));
        }
    }
    is_reader
}

/// The symbol in whose interface a reference stands.
fn interface_holding(item: &Item, lowered: &Lowered, reference: &Reference) -> Option<Symbol> {
    let start = reference.span.start;
    if let Some(function) = lowered.entity.function()
        && function.body.is_some()
        && start >= function.header_span.end
    {
        return None;
    }
    let following = item.definitions.partition_point(|definition| definition.span.start <= start);
    Some(item.definitions.get(following.saturating_sub(1))?.symbol)
}
