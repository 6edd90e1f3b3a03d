//! `nocapture`, and the words that `memory` has replaced.

use crate::ir::{
    Attr, Attribute, AttributeKind, AttributeSet, AttributeValue, Captures, Entity, ItemId, print,
};
use crate::rewrite::editor::Editor;

pub fn upgrade(editor: &mut Editor<'_>, item: ItemId) {
    let entity = editor.module().entity(item);
    if let Entity::AttributeGroup { attributes } = entity {
        of_function(editor, item, attributes);
    }
    if let Some(header) = entity.function() {
        of_function(editor, item, &header.attributes);
        header.parameters.iter().for_each(|it| of_argument(editor, item, &it.attributes));
    }
    let instructions = entity.body().into_iter().flat_map(|body| body.instructions.values());
    for call in instructions.filter_map(|instruction| instruction.call()) {
        of_function(editor, item, &call.attributes);
        call.argument_attributes.iter().for_each(|list| of_argument(editor, item, list));
    }
}

/// As LLVM does, this reads each list by itself.
fn of_function(editor: &mut Editor<'_>, item: ItemId, list: &[Attribute]) {
    let is_old = |word: &Attribute| word.limits_memory() && word.keyword() != Some(Attr::Memory);
    if !Attr::Memory.releases().contains(editor.dialect().version) || !list.iter().any(is_old) {
        return;
    }
    let effects = AttributeValue::Memory(AttributeSet::from(list).memory());
    let Some(effects) = print::weakened(Attr::Memory, &effects, editor.dialect().version) else {
        return;
    };
    let mut words = list.iter().filter(|word| is_old(word) || word.keyword() == Some(Attr::Memory));
    if let Some(first) = words.next() {
        editor.replace_attribute(item, first, &AttributeKind::Keyword(Attr::Memory, effects));
    }
    words.for_each(|word| editor.delete_attribute(item, word));
}

fn of_argument(editor: &mut Editor<'_>, item: ItemId, list: &[Attribute]) {
    let new = AttributeKind::Keyword(Attr::Captures, AttributeValue::Captures(Captures::NONE));
    for old in list.iter().filter(|word| word.keyword() == Some(Attr::NoCapture)) {
        if print::attribute(&new, editor.dialect().version) != old.kind.to_string() {
            editor.replace_attribute(item, old, &new);
        }
    }
}
