//! Edits to the attributes in a function's header, and to attribute groups.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::lines;
use crate::attributor::Slot;
use crate::ir::{Attribute, AttributeKind, Entity, Function, ItemId, Module};
use crate::source::{Edit, ItemKind, Span, Symbol};

/// Adds some words to one slot of a header.
pub(super) fn add(text: &str, header: &Function, slot: Slot, words: &str) -> Edit {
    let offset = match slot {
        Slot::Result => return Edit::insert(header.global.type_span.start, format!("{words} ")),
        Slot::Argument(index) => {
            let parameter = &header.parameters[index];
            parameter.attributes.last().map_or(parameter.type_span, |last| last.span).end
        }
        Slot::Function => {
            let group =
                header.attributes.iter().find(|it| matches!(it.kind, AttributeKind::Group(_)));
            group.map_or(header.attributes_end, |group| lines::with_space(text, group.span).start)
        }
    };
    Edit::insert(offset, format!(" {words}"))
}

/// Deletes one word of a list, with the space before it.
pub(super) fn delete(module: &Module, item: ItemId, word: &Attribute) -> Edit {
    let before = module.range_of(item).start + word.span.start as usize - 1;
    let space = u32::from(module.source().text().byte(before) == b' ');
    Edit::delete(Span { start: word.span.start - space, ..word.span })
}

/// Copies of attribute groups that lack some attributes. A group may have other users, so a
/// function that must lose an attribute moves to such a copy.
pub(super) struct NewGroups {
    /// By their attributes' text.
    numbers: FxHashMap<String, u32>,
    first_free: u32,
}

impl NewGroups {
    pub fn new(module: &Module) -> NewGroups {
        let number = |symbol| match symbol {
            Symbol::AttributeGroup(number) => Some(number),
            _ => None,
        };
        let defined =
            module.items_of(ItemKind::AttributeGroup).filter_map(|id| module.item(id).symbol());
        let used = module.items().flat_map(|id| &module.lowered(id).references).map(|it| it.symbol);
        let last = defined.chain(used).filter_map(number).max();
        let first_free = last.map_or(0, |last| last.saturating_add(1));
        NewGroups { numbers: FxHashMap::default(), first_free }
    }

    /// The edit that takes the unwanted attributes out of one word of a list, if it has any.
    pub fn remove(
        &mut self,
        module: &Module,
        user: ItemId,
        word: &Attribute,
        is_unwanted: &dyn Fn(&Attribute) -> bool,
    ) -> Option<Edit> {
        let deletion = || delete(module, user, word);
        let AttributeKind::Group(number) = word.kind else {
            return is_unwanted(word).then(deletion);
        };
        let item = module.find(Symbol::AttributeGroup(number))?.item;
        let Entity::AttributeGroup { attributes } = module.entity(item) else { return None };
        if !attributes.iter().any(is_unwanted) {
            return None;
        }
        let kept = attributes.iter().filter(|old| !is_unwanted(old));
        let words = kept.map(|old| module.snippet(item, old.span)).join(" ");
        if words.is_empty() {
            return Some(deletion());
        }
        let next = self.first_free.saturating_add(self.numbers.len() as u32);
        Some(Edit::replace(word.span, format!("#{}", self.numbers.entry(words).or_insert(next))))
    }

    /// Each definition after a line end.
    pub fn definitions(&self) -> String {
        let groups = self.numbers.iter().sorted_by_key(|(_, number)| **number);
        groups.map(|(words, number)| format!("\nattributes #{number} = {{ {words} }}")).collect()
    }
}
