//! `strip-debug-info`: deletes the records, locations and nodes of one function, or of the file.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::editor::Editor;
use super::edits::Edits;
use super::extract_function::has_compile_unit;
use super::needed::{closure, definitions, span_of, uses};
use super::reduce::check_use_lists;
use super::request::{Offer, Refusal, Request, Scope};
use crate::ir::{Attachment, Body, Instruction, ItemId, Metadata, Module, Site};
use crate::source::{Edit, ItemKind, Name, Span, Symbol};

/// The spans of each item whose references are gone, in text order.
type Gone = FxHashMap<ItemId, Vec<Span>>;

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some((item, span)) = request.place() else { return Vec::new() };
    let Some(function) = request.module().entity(item).function() else { return Vec::new() };
    let global = &function.global;
    if global.attachment("dbg").is_none()
        || !function.header_span.meets(span)
        || request.verified.is_broken(item)
    {
        return Vec::new();
    }
    vec![
        Offer::new(format!("Strip the debug info of `@{}`", global.name), request.scope),
        Offer::new("Strip all debug info in this file", Scope::Module),
    ]
}

pub fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let module = request.module();
    request.check_module_is_valid()?;
    check_use_lists(module)?;
    let (mut editor, mut gone, mut loops) = (Editor::new(module), Gone::default(), Vec::new());
    for item in request.items() {
        request.cancel.check()?;
        let Some(global) = module.entity(item).global() else { continue };
        for attachment in global.attachments.iter().filter(|it| is_debug_info(it)) {
            delete_from_list(&mut editor, item, attachment.span, &mut gone);
        }
        if let Some(body) = module.entity(item).body() {
            strip_body(&mut editor, item, body, gone.entry(item).or_default());
            loops.extend(body.instructions.values().filter_map(|it| it.attachment("llvm.loop")));
        }
    }
    strip_loops(&mut editor, loops.iter().map(|it| &it.value).collect(), &mut gone);
    gone.values_mut().for_each(|spans| spans.sort());
    let orphans = orphans(module, &gone, request.place().is_none());
    editor.delete_definitions(orphans.into_iter().map(|site| (site.item, span_of(module, site))));
    Ok(editor.finish())
}

fn is_debug_info(attachment: &Attachment) -> bool {
    matches!(attachment.kind.as_str(), "dbg" | "DIAssignID" | "heapallocsite")
}

fn is_debug_intrinsic(name: Name) -> bool {
    name.as_str().starts_with("llvm.dbg.")
}

/// Deletes an attachment or an operand, with the comma or the space before it.
fn delete_from_list(editor: &mut Editor<'_>, item: ItemId, span: Span, gone: &mut Gone) {
    let before = editor.module().snippet(item, Span { start: 0, end: span.start });
    let start = before.trim_end().trim_end_matches(',').len() as u32;
    editor.edit_text(item, Edit::delete(Span { start, ..span }));
    gone.entry(item).or_default().push(span);
}

fn strip_body(editor: &mut Editor<'_>, item: ItemId, body: &Body, gone: &mut Vec<Span>) {
    let Some(mut function) = editor.open(item) else { return };
    for (index, record) in body.records.iter().enumerate() {
        function.delete_record(index);
        gone.push(record.span);
    }
    let is_record =
        |instruction: &Instruction| body.callee(instruction).is_some_and(is_debug_intrinsic);
    for (id, instruction) in &body.instructions {
        if is_record(instruction) {
            function.delete(id);
            gone.push(instruction.span);
        } else {
            function.detach(id, is_debug_info);
            gone.extend(
                instruction.attachments.iter().filter(|it| is_debug_info(it)).map(|it| it.span),
            );
        }
    }
    editor.commit(function);
}

/// A loop's node lists its locations among its properties, and so may the nodes of its follow-ups.
fn strip_loops<'a>(editor: &mut Editor<'a>, mut pending: Vec<&'a Metadata>, gone: &mut Gone) {
    let (module, mut seen) = (editor.module(), FxHashSet::default());
    while let Some(metadata) = pending.pop() {
        let Metadata::Reference(number) = *metadata else { continue };
        let (Some(node), Some(site)) =
            (module.metadata(number), module.find(Symbol::Metadata(number)))
        else {
            continue;
        };
        if node.kind.is_some() || !seen.insert(number) {
            continue;
        }
        for field in node.fields.iter().skip(1) {
            if module.node(&field.value).is_some_and(|it| it.kind_name() == "DILocation") {
                delete_from_list(editor, site.item, field.span, gone);
            } else {
                pending.push(&field.value);
            }
        }
    }
}

/// The definitions that only the deleted text needed and, for a whole file, all other debug info.
fn orphans(module: &Module, gone: &Gone, is_whole: bool) -> Vec<Site> {
    let units = Symbol::NamedMetadata(Name::new("llvm.dbg.cu"));
    let is_optional = |site: Site, symbol: Option<Symbol>| match symbol {
        Some(Symbol::Metadata(_)) => true,
        Some(Symbol::Global(name)) => {
            is_whole
                && is_debug_intrinsic(name)
                && module.item(site.item).kind == ItemKind::Declaration
        }
        _ => is_whole && symbol == Some(units),
    };
    let used_before = |site: Site| uses(module, site, |_| false);
    let used_after = |site: Site| {
        let spans = gone.get(&site.item).map_or(&[][..], Vec::as_slice);
        let is_gone = |span: Span| {
            spans
                .get(spans.partition_point(|it| it.end < span.end))
                .is_some_and(|it| it.contains(span))
        };
        uses(module, site, is_gone)
    };
    let (optional, fixed): (Vec<_>, Vec<_>) =
        definitions(module).partition(|&(site, it)| is_optional(site, it));
    let roots = fixed.iter().flat_map(|&(site, _)| used_before(site)).chain([units]);
    let before = closure(module, roots.collect(), used_before);
    // A node that nothing needed is no orphan of this edit, and keeps what it names.
    let is_debug_node = |number| module.metadata(number).is_some_and(|node| node.kind.is_some());
    let stays = |symbol: &Symbol| match *symbol {
        Symbol::Metadata(number) if is_whole && is_debug_node(number) => false,
        Symbol::Metadata(_) => !before.contains(symbol),
        _ => false,
    };
    let mut roots = fixed.iter().flat_map(|&(site, _)| used_after(site)).collect_vec();
    roots.extend(optional.iter().filter_map(|&(_, symbol)| symbol).filter(stays));
    let mut after = closure(module, roots.clone(), used_after);
    if !after.contains(&units) && has_compile_unit(module, &after) {
        roots.push(units);
        after = closure(module, roots, used_after);
    }
    let orphans =
        optional.into_iter().filter(|(_, symbol)| symbol.is_some_and(|it| !after.contains(&it)));
    orphans.map(|(site, _)| site).collect()
}
