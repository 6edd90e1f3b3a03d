//! `extract-function`: cuts the module down to one function and what it needs.
//!
//! The functions and aliases that it names become declarations, and variables keep their values. The
//! function itself becomes external, so that no pass drops it as unused. The comments and check lines
//! of what goes are deleted with it.

use rustc_hash::FxHashSet;

use super::editor::Editor;
use super::edits::Edits;
use super::needed::{closure, definitions, names_in, span_of, uses};
use super::reduce::check_use_lists;
use super::request::{Offer, Refusal, Request};
use crate::ir::{Entity, Form, Function, ItemId, Linkage, Module, Qualifier, Site};
use crate::source::{Edit, ItemKind, Name, Span, Symbol};

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    let Some((_, span)) = request.place() else { return Vec::new() };
    let Some((_, function)) = function_at(request) else { return Vec::new() };
    if !function.header_span.meets(span) {
        return Vec::new();
    }
    let title = format!("Keep only `@{}` and what it needs", function.global.name);
    vec![Offer::new(title, request.scope)]
}

fn function_at<'a>(request: &Request<'a>) -> Option<(ItemId, &'a Function)> {
    let (item, _) = request.place()?;
    let function = request.module().entity(item).function().filter(|it| it.body.is_some())?;
    (!request.verified.is_broken(item)).then_some((item, function))
}

pub fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let (item, function) = function_at(request)
        .ok_or_else(|| Refusal::because("there is no function with a body there"))?;
    let module = request.module();
    check_use_lists(module)?;
    let mut editor = Editor::new(module);
    let Kept { needed, bodies } = kept(&editor, item);
    let is_kept = |site: Site, symbol: Option<Symbol>| {
        let kind = module.item(site.item).kind;
        match symbol {
            Some(symbol) => needed.contains(&symbol),
            None => kind != ItemKind::Other,
        }
    };
    let mut gone = Vec::new();
    for (site, symbol) in definitions(module) {
        if !is_kept(site, symbol) {
            gone.push((site.item, span_of(module, site)));
        } else if let Some(text) = declaration(&editor, site.item, &bodies) {
            editor.edit_text(site.item, Edit::replace(span_of(module, site), text));
        }
    }
    editor.delete_with_comments(gone);
    let is_droppable = matches!(
        function.global.linkage,
        Linkage::Private
            | Linkage::Internal
            | Linkage::Linkonce
            | Linkage::LinkonceOdr
            | Linkage::AvailableExternally
    );
    if is_droppable && let Some(word) = function.global.qualifier(Qualifier::Linkage) {
        editor.edit_text(item, Edit::delete(Span { end: word.end + 1, ..word }));
    }
    Ok(editor.finish())
}

struct Kept {
    needed: FxHashSet<Symbol>,
    /// The function, and those whose blocks have their address taken by something that stays.
    bodies: FxHashSet<ItemId>,
}

fn kept(editor: &Editor<'_>, function: ItemId) -> Kept {
    let module = editor.module();
    let named = |name: &str| Symbol::NamedMetadata(Name::new(name));
    let mut roots = vec![named("llvm.module.flags"), named("llvm.ident")];
    roots.extend(module.item(function).symbol());
    let can_skip_numbers = Form::SkippedGlobalNumber.releases().contains(editor.dialect().version);
    for (site, symbol) in definitions(module) {
        match symbol {
            Some(number @ Symbol::Global(Name::Number(_))) if !can_skip_numbers => {
                roots.push(number)
            }
            None if module.item(site.item).kind != ItemKind::Other => {
                roots.extend(uses(module, site, |_| false))
            }
            _ => {}
        }
    }
    let mut bodies = FxHashSet::from_iter([function]);
    loop {
        let uses_of = |site: Site| match declaration(editor, site.item, &bodies) {
            Some(text) => names_in(&text),
            None => uses(module, site, |_| false),
        };
        let needed = closure(module, roots.clone(), uses_of);
        let whole = needed.iter().filter_map(|&symbol| module.find(symbol)).map(|site| site.item);
        let whole = whole
            .filter(|item| module.item(*item).kind != ItemKind::Function || bodies.contains(item));
        let owners = whole.flat_map(|item| &module.lowered(item).block_owners);
        let owners = owners.filter_map(|&name| module.find(Symbol::Global(name))).map(|it| it.item);
        let owners: Vec<ItemId> = owners.filter(|item| !bodies.contains(item)).collect();
        if !owners.is_empty() {
            bodies.extend(owners);
        } else if !roots.contains(&named("llvm.dbg.cu")) && has_compile_unit(module, &needed) {
            roots.push(named("llvm.dbg.cu"));
        } else {
            return Kept { needed, bodies };
        }
    }
}

pub(super) fn has_compile_unit(module: &Module, symbols: &FxHashSet<Symbol>) -> bool {
    symbols.iter().any(|symbol| match symbol {
        Symbol::Metadata(number) => {
            module.metadata(*number).is_some_and(|it| it.kind_name() == "DICompileUnit")
        }
        _ => false,
    })
}

/// What stands in for an item that does not stay as it is.
fn declaration(editor: &Editor<'_>, item: ItemId, bodies: &FxHashSet<ItemId>) -> Option<String> {
    match editor.module().entity(item) {
        Entity::Function(function) if function.body.is_none() || bodies.contains(&item) => None,
        _ => editor.declaration_of(item),
    }
}
