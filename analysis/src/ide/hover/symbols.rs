//! The hover of a global, type, comdat, attribute group or metadata node: its definition, with
//! what that refers to expanded.

use itertools::Itertools;

use super::excerpt::{quote, shorten};
use super::types;
use crate::ide::demangle::demangle;
use crate::ide::docs::Topic;
use crate::ide::signature::full_name;
use crate::ide::target::Cursor;
use crate::ide::{Markup, Text, debug_info};
use crate::ir::{AttributeKind, Entity, Intrinsic, Module, Site};
use crate::source::{Name, Span, Symbol};

/// How many of the nodes that a metadata node refers to are quoted with it.
const MOST_NODES: usize = 6;

pub(super) fn describe(cursor: &Cursor, symbol: Symbol) -> Option<Markup> {
    let module = cursor.module();
    let mut markup = Markup::default();
    if let Some(site) = module.find(symbol) {
        let is_here = site.item == cursor.item && extent(module, site).contains(cursor.span);
        let mut sites = if is_here { Vec::new() } else { vec![site] };
        sites.extend(expansions(module, site));
        if !sites.is_empty() {
            markup.listing(
                sites.iter().map(|&it| quote(module, it.item, extent(module, it))).join("\n"),
            );
        }
    }
    let details = match symbol {
        Symbol::Global(name) => describe_global(module, name, markup.is_empty()),
        Symbol::Type(name) if module.find(symbol).is_some() => {
            types::describe(module, module.environment().named_type(name))
        }
        Symbol::AttributeGroup(_) => describe_group(module, symbol),
        Symbol::Metadata(number) => debug_info::describe_node(module, module.metadata(number)?),
        _ => Markup::default(),
    };
    markup.parts.extend(details.parts);
    Some(markup)
}

/// The text of a definition, without a function's body.
fn extent(module: &Module, site: Site) -> Span {
    let item = module.item(site.item);
    match module.entity(site.item) {
        Entity::Function(function) => function.header_span,
        Entity::Metadata(nodes) => {
            let name = item.definitions[site.index as usize].span;
            let node = nodes.get(site.index as usize).and_then(Option::as_ref);
            node.map_or(name, |node| name.cover(node.span))
        }
        _ => Span { start: 0, end: item.code_length },
    }
}

/// The other metadata nodes that a node names.
fn expansions(module: &Module, site: Site) -> Vec<Site> {
    if !matches!(module.entity(site.item), Entity::Metadata(_) | Entity::NamedMetadata { .. }) {
        return Vec::new();
    }
    let extent = extent(module, site);
    let references = module.lowered(site.item).references.iter();
    let inside = references
        .filter(|it| extent.contains(it.span) && matches!(it.symbol, Symbol::Metadata(_)));
    let sites = inside.map(|reference| reference.symbol).unique().filter_map(|it| module.find(it));
    sites.filter(|other| *other != site).take(MOST_NODES).collect()
}

/// `is_here` says that the definition is not quoted, so that the hover needs a heading.
fn describe_global(module: &Module, name: Name, is_here: bool) -> Markup {
    let mut markup = Markup::default();
    if let Some(demangled) = demangle(name) {
        markup.paragraph(Text::new().code(demangled));
    } else if is_here && let Some(function) = module.function(name) {
        let kind = if function.body.is_some() { "function" } else { "declaration" };
        let name = Text::new().code(shorten(&Symbol::Global(name).to_string()));
        markup.paragraph(name.plain(format!(" {} {kind}", function.global.linkage)));
    }
    if let Some(intrinsic) = Intrinsic::find(name.as_str()) {
        match Topic::Intrinsic.find(&full_name(intrinsic)) {
            Some(doc) => markup.parts.extend(doc.markup().parts),
            None => markup.paragraph(Text::new().plain("Intrinsic ").code(intrinsic.describe())),
        }
    } else if let Some(function) = module.function(name) {
        let is_grouped =
            function.attributes.iter().any(|it| matches!(it.kind, AttributeKind::Group(_)));
        let attributes = module.attributes(&function.attributes);
        let mut keywords = attributes.iter().filter(|it| it.keyword().is_some()).map(|it| &it.kind);
        let keywords = keywords.join(" ");
        if is_grouped && !keywords.is_empty() {
            markup.paragraph(Text::new().plain("Attributes: ").code(shorten(&keywords)));
        }
    } else if let Some(variable) = module.variable(name) {
        markup.paragraph(
            Text::new().plain("Holds ").then(types::heading(module, variable.global.value_type)),
        );
    }
    let subprogram =
        module.global(name).and_then(|global| module.node(&global.attachment("dbg")?.value));
    markup
        .parts
        .extend(subprogram.into_iter().flat_map(|it| debug_info::describe_node(module, it).parts));
    markup
}

fn describe_group(module: &Module, symbol: Symbol) -> Markup {
    let mut markup = Markup::default();
    for entity in module.definitions(symbol) {
        let Entity::AttributeGroup { attributes, .. } = entity else { continue };
        for attribute in attributes {
            let doc = attribute.keyword().and_then(|word| Topic::Attribute.find(word.into()));
            let name = Text::new().code(shorten(&attribute.kind.to_string()));
            markup.row([name].into_iter().chain(doc.map(|doc| doc.text.into())));
        }
    }
    markup
}
