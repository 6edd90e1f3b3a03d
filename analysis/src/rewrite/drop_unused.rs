//! `drop-unused`: deletes the declarations, types, comdats, attribute groups and metadata nodes that no
//! definition needs.

use super::editor::Editor;
use super::edits::Edits;
use super::needed::{closure, definitions, span_of, uses};
use super::request::{Offer, Refusal, Request, Scope};
use crate::ir::{Entity, Form, Module, Site};
use crate::source::{ItemKind, Name, Symbol};

pub fn offers(request: &Request<'_>) -> Vec<Offer> {
    use ItemKind::{AttributeGroup, Declaration, Function, Metadata, Type};
    let Some((item, span)) = request.place() else { return Vec::new() };
    let module = request.module();
    let is_offered = match module.item(item).kind {
        Declaration | AttributeGroup | Metadata | Type => {
            span.start <= module.item(item).code_length
        }
        Function => module.entity(item).function().is_some_and(|it| it.header_span.meets(span)),
        _ => false,
    };
    if !is_offered {
        return Vec::new();
    }
    vec![Offer::new("Drop unused declarations, attributes and metadata", Scope::Module)]
}

pub fn edits(request: &Request<'_>) -> Result<Edits, Refusal> {
    let module = request.module();
    request.check_module_is_valid()?;
    let mut editor = Editor::new(module);
    let can_skip_numbers = Form::SkippedGlobalNumber.releases().contains(editor.dialect().version);
    let is_optional = |site: Site, symbol: Option<Symbol>| match symbol {
        Some(Symbol::Global(Name::Number(_))) if !can_skip_numbers => false,
        Some(_) => only_serves_others(module, site),
        None => false,
    };
    let uses_of = |site| uses(module, site, |_| false);
    let roots = definitions(module).filter(|&(site, symbol)| !is_optional(site, symbol));
    let needed = closure(module, roots.flat_map(|(site, _)| uses_of(site)).collect(), uses_of);
    let unused = definitions(module).filter(|&(site, symbol)| {
        is_optional(site, symbol) && symbol.is_some_and(|it| !needed.contains(&it))
    });
    editor.delete_definitions(unused.map(|(site, _)| (site.item, span_of(module, site))));
    Ok(editor.finish())
}

fn only_serves_others(module: &Module, site: Site) -> bool {
    use ItemKind::{AttributeGroup, Comdat, Declaration, Metadata, Type};
    match module.entity(site.item) {
        Entity::Variable(variable) => variable.initializer.is_none(),
        _ => matches!(
            module.item(site.item).kind,
            Declaration | AttributeGroup | Metadata | Type | Comdat
        ),
    }
}
