//! Takes out the attributes that only Tapir's LLVM reads.

use std::sync::Arc;

use crate::ir::{
    Attr, Attribute, AttributeKind, Attributes, Detail, Entity, InstId, ItemId, Module,
};
use crate::rewrite::editor::{Editor, FunctionEditor};
use crate::source::Symbol;

fn is_tapir(attribute: &Attribute) -> bool {
    attribute.keyword().is_some_and(Attr::is_tapir)
}

/// Whether a word of a list goes: a Tapir attribute, or a group that holds nothing else.
pub fn is_dropped(module: &Module, word: &Attribute) -> bool {
    match word.kind {
        AttributeKind::Group(number) => {
            module.definition(Symbol::AttributeGroup(number)).is_some_and(is_dropped_group)
        }
        _ => is_tapir(word),
    }
}

fn is_dropped_group(entity: &Entity) -> bool {
    matches!(entity, Entity::AttributeGroup { attributes } if attributes.iter().all(is_tapir))
}

/// For one function, whose groups stay as they are for their other users.
pub fn strip_header(editor: &mut Editor<'_>, item: ItemId) {
    let Some(header) = editor.module().entity(item).function() else { return };
    editor.remove_attributes(item, &header.result_attributes, &is_tapir);
    editor.remove_attributes(item, &header.attributes, &is_tapir);
}

/// For every header and group. Stock LLVM rejects a group even if nothing uses it.
pub fn strip_module(editor: &mut Editor<'_>) {
    let module = editor.module();
    for item in module.items() {
        let lists: [&[Attribute]; 2] = match module.entity(item) {
            entity if is_dropped_group(entity) => {
                editor.delete_item(item);
                continue;
            }
            Entity::AttributeGroup { attributes } => [attributes, &[]],
            Entity::Function(header) => [&header.result_attributes, &header.attributes],
            _ => continue,
        };
        for word in lists.into_iter().flatten().filter(|word| is_dropped(module, word)) {
            editor.delete_attribute(item, word);
        }
    }
}

pub fn strip_call(module: &Module, function: &mut FunctionEditor<'_>, id: InstId) {
    let strip = |list: &mut Attributes| {
        *list = list.iter().filter(|word| !is_dropped(module, word)).cloned().collect();
    };
    function.update(id, |instruction| {
        if let Detail::Call(call) = &mut instruction.detail {
            let call = Arc::make_mut(call);
            strip(&mut call.result_attributes);
            strip(&mut call.attributes);
        }
    });
}
