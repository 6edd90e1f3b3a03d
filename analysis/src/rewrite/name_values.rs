//! `name-values`: gives each numbered argument, block and result a name, so that lines can be added
//! and deleted by hand.
//!
//! ```text
//!   %3 = add i32 %0, 1    ->    %add = add i32 %arg, 1
//! ```

use rustc_hash::FxHashMap;

use super::editor::Editor;
use super::edits::Edits;
use super::reduce::check_use_lists;
use super::renumber::block_addresses;
use super::request::{Offer, Refusal, Request, Scope};
use crate::ir::{BlockId, Body, Opcode};
use crate::source::{Edit, Name};

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some((item, span)) = request.place() else { return Vec::new() };
    let Some(function) = request.module().entity(item).function() else { return Vec::new() };
    let has_numbers = function.body.as_ref().is_some_and(has_numbers);
    if !has_numbers || !function.header_span.meets(span) || request.verified.is_broken(item) {
        return Vec::new();
    }
    vec![
        Offer::new(
            format!("Name the numbered values of `@{}`", function.global.name),
            request.scope,
        ),
        Offer::new("Name all numbered values in this file", Scope::Module),
    ]
}

fn is_number(name: Name) -> bool {
    matches!(name, Name::Number(_))
}

/// An entry block without a label does not count.
fn has_numbers(body: &Body) -> bool {
    let blocks = body.blocks.iter().filter(|(id, block)| {
        *id != BlockId::ENTRY || !block.name_span.is_empty() || body.blocks.len() > 1
    });
    let arguments = body.arguments.values().map(|argument| argument.name);
    let results = body.instructions.values().filter_map(|instruction| instruction.name);
    blocks.map(|(_, block)| block.name).chain(arguments).chain(results).any(is_number)
}

pub fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let module = request.module();
    check_use_lists(module)?;
    let mut editor = Editor::new(module);
    let mut labels = FxHashMap::default();
    for item in request.items().into_iter().filter(|&item| !request.verified.is_broken(item)) {
        request.cancel.check()?;
        let Some(header) = module.entity(item).function() else { continue };
        let Some(body) = header.body.as_ref().filter(|body| has_numbers(body)) else { continue };
        let Some(mut function) = editor.open(item) else { continue };
        for (id, _) in body.arguments.iter().filter(|(_, it)| is_number(it.name)) {
            function.rename_parameter(id, "arg");
        }
        for (id, block) in body.blocks.iter().filter(|(_, it)| is_number(it.name)) {
            function.rename_block(id, if id == BlockId::ENTRY { "entry" } else { "bb" });
            labels.insert((header.global.name, block.name), function.name_of(id));
        }
        for (id, result) in
            body.instructions.iter().filter(|(_, it)| it.name.is_some_and(is_number))
        {
            match result.opcode {
                Opcode::GetElementPtr => function.rename(id, "gep"),
                opcode => function.rename(id, &opcode.to_string()),
            }
        }
        editor.commit(function);
    }
    for item in module.items().filter(|&item| !module.lowered(item).block_owners.is_empty()) {
        for (owner, block) in block_addresses(&module.text(item)) {
            if let Some(name) = labels.get(&(owner, block.name())) {
                editor.edit_text(item, Edit::replace(block.span, format!("%{name}")));
            }
        }
    }
    Ok(editor.finish())
}
