//! Reads a module's `target` lines and type definitions, which every other item is lowered with.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lower_type_definition;
use crate::ir::triple::implied_layout;
use crate::ir::{DataLayout, Environment};
use crate::source::{Item, ItemKind, Marks, Name, Symbol, TokenKind, Tokens, Version, unquote};
use crate::syntax::{self, Kind, Node};

struct TypeDefinition<'a> {
    text: Cow<'a, str>,
    nodes: Vec<Node>,
}

impl Environment {
    /// Takes a module's type definitions and `target` lines, each with its text.
    pub fn new<'a>(
        items: impl Iterator<Item = (&'a Item, Cow<'a, str>)>,
        chosen: Option<Version>,
    ) -> Environment {
        let mut environment = Environment { chosen, ..Environment::default() };
        let mut definitions = FxHashMap::default();
        let mut names = Vec::new();
        for (item, text) in items {
            match (item.kind, item.symbol()) {
                (ItemKind::Target, _) => environment.read_target(&text),
                (_, Some(Symbol::Type(name))) if !item.marks.contains(Marks::TOO_DEEP) => {
                    let nodes = syntax::parse(&text).nodes;
                    if nodes.first().is_some_and(|first| first.kind == Kind::TypeDefinition) {
                        definitions.entry(name).or_insert(TypeDefinition { text, nodes });
                        names.push(name);
                    }
                }
                _ => {}
            }
        }
        if let (None, Some(triple)) = (&environment.layout_text, &environment.triple) {
            let text = implied_layout(triple, chosen.unwrap_or(Version::DEFAULT));
            environment.implied_layout = text.and_then(|text| DataLayout::parse(&text).ok());
        }
        environment.resolve(&names, &definitions);
        environment
    }

    fn read_target(&mut self, text: &str) {
        let mut tokens = Tokens::new(text).code();
        let property = tokens.nth(1).map(|token| token.text);
        let string = tokens.find(|token| token.kind == TokenKind::String);
        match (property, string.map(|token| unquote(token.text))) {
            (Some("triple"), Some(triple)) => self.triple = Some(triple.into()),
            (Some("datalayout"), Some(text)) => {
                if let Ok(layout) = DataLayout::parse(text) {
                    (self.layout, self.layout_text) = (layout, Some(text.into()));
                }
            }
            _ => {}
        }
    }

    /// Lowers each type after those that it holds, by a depth-first walk.
    fn resolve(&mut self, names: &[Name], definitions: &FxHashMap<Name, TypeDefinition<'_>>) {
        let mut entered = FxHashSet::default();
        let mut pending: Vec<(Name, bool)> =
            names.iter().rev().map(|name| (*name, false)).collect();
        while let Some((name, parts_are_done)) = pending.pop() {
            let Some(definition) = definitions.get(&name) else { continue };
            if parts_are_done {
                let statement = &definition.nodes[..=definition.nodes[0].descendants as usize];
                let ty = lower_type_definition(&definition.text, statement, self);
                self.types.insert(name, ty);
            } else if entered.insert(name) {
                pending.push((name, true));
                pending.extend(definition.held_types().map(|part| (part, false)));
            } else if !self.types.contains_key(&name) {
                self.recursive.insert(name);
            }
        }
    }
}

impl TypeDefinition<'_> {
    /// The named types that it holds by value.
    fn held_types(&self) -> impl Iterator<Item = Name> {
        let mut pointer_end = 0;
        self.nodes.iter().filter_map(move |node| {
            if node.kind == Kind::PointerType {
                pointer_end = pointer_end.max(node.span.end);
            }
            let is_held = node.kind == Kind::TypeName && node.span.start >= pointer_end;
            is_held.then(|| Name::parse(&self.text[node.span.range()][1..]))
        })
    }
}
