//! `delete-body`: turns a definition into a declaration.

use super::draft::check_use_lists;
use super::site::{Site, offer};
use crate::ir::Entity;
use crate::rewrite::editor::Editor;
use crate::rewrite::edits::Edits;
use crate::rewrite::request::{Offer, Refusal, Request};
use crate::source::Symbol;

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    match Site::of(request) {
        Ok(site) if site.is_in_header() && site.body().is_ok() => {
            offer(request, format!("Turn `@{}` into a declaration", site.name()))
        }
        _ => Vec::new(),
    }
}

pub fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let (module, site) = (request.module(), Site::of(request)?);
    site.body()?;
    check_use_lists(module)?;
    for lowered in module.items().filter(|&item| item != site.item).map(|it| module.lowered(it)) {
        let names_it =
            || lowered.references.iter().any(|it| it.symbol == Symbol::Global(site.name()));
        if lowered.block_owners.contains(&site.name()) {
            return Err(Refusal::because("a `blockaddress` names one of its blocks"));
        }
        if matches!(lowered.entity, Entity::Alias(_)) && names_it() {
            return Err(Refusal::because("an alias or ifunc needs its definition"));
        }
    }
    let mut editor = Editor::new(module);
    editor.make_declaration(site.item);
    Ok(editor.finish())
}
