//! Which module-level names some items need, directly or through others.

use rustc_hash::FxHashSet;

use crate::ir::{Module, Site};
use crate::source::{ItemKind, Name, Span, Symbol, Tokens};

/// The text of one definition: an item, or one node of a run of metadata.
pub fn span_of(module: &Module, site: Site) -> Span {
    let item = module.item(site.item);
    let start_of = |index: u32| item.definitions.get(index as usize).map(|it| it.span.start);
    let start = if site.index == 0 { 0 } else { start_of(site.index).unwrap_or(0) };
    let Some(next) = start_of(site.index + 1) else { return Span { start, end: item.code_length } };
    let text = module.snippet(site.item, Span { start, end: next });
    let length = Tokens::new(&text).code().last().map_or(0, |last| last.span.end);
    Span { start, end: start + length }
}

/// Each definition of the module, and each item that defines nothing.
pub fn definitions(module: &Module) -> impl Iterator<Item = (Site, Option<Symbol>)> {
    module.items().skip(1).flat_map(|item| {
        let defined = &module.item(item).definitions;
        (0..defined.len().max(1)).map(move |index| {
            // `@""` takes the next number, which only the module knows.
            let symbol = defined.get(index).map(|it| it.symbol);
            let symbol = symbol.filter(|&it| it != Symbol::Global(Name::new("")));
            (Site { item, index: index as u32 }, symbol)
        })
    })
}

/// The names in some text, where a local may be taken for a type.
pub fn names_in(text: &str) -> Vec<Symbol> {
    Tokens::new(text).filter_map(|token| token.symbol()).collect()
}

/// The names that a definition uses, but for those at some spans.
pub fn uses(module: &Module, site: Site, is_gone: impl Fn(Span) -> bool) -> Vec<Symbol> {
    let item = module.item(site.item);
    // Lowering does not read these.
    if matches!(item.kind, ItemKind::Type | ItemKind::Other) {
        return names_in(&module.text(site.item));
    }
    let references = &module.lowered(site.item).references;
    let first_after = |index: u32| match item.definitions.get(index as usize) {
        _ if index == 0 => 0,
        Some(next) => references.partition_point(|it| it.span.start < next.span.start),
        None => references.len(),
    };
    let own = references[first_after(site.index)..first_after(site.index + 1)].iter();
    own.filter(|it| !is_gone(it.span)).map(|it| it.symbol).collect()
}

/// The names in `pending`, and all that `uses_of` leads to from their definitions.
pub fn closure(
    module: &Module,
    mut pending: Vec<Symbol>,
    uses_of: impl Fn(Site) -> Vec<Symbol>,
) -> FxHashSet<Symbol> {
    let mut needed = FxHashSet::default();
    while let Some(symbol) = pending.pop() {
        if needed.insert(symbol) {
            pending.extend(module.sites(symbol).flat_map(&uses_of));
        }
    }
    needed
}
