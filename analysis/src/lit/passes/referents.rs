//! What a module-level name stands for, as a hash that does not depend on how things are numbered.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use crate::ir::Module;
use crate::source::{ItemKind, Name, Span, Symbol, TokenKind, Tokens};

/// What is nested more deeply is not compared.
const DEEPEST: u32 = 200;

/// Which names two versions of a function can be expected to share.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    /// Globals and types keep their names, as they do from pass to pass.
    OneBuild,
    /// Rust's hashes, and the names of types and of private constants, are the build's own.
    TwoBuilds,
}

/// A name without the hashes that rustc gives each build.
pub fn stable_name(name: Name) -> String {
    let symbol = name.as_str().trim_start_matches("\\01");
    let is_rust = symbol.starts_with("_R") || symbol.starts_with("_ZN") && symbol.contains("17h");
    match rustc_demangle::try_demangle(symbol) {
        Ok(rust) if is_rust => format!("{rust:#}"),
        _ => name.plain(),
    }
}

/// The text after the `=` of a symbol's definition.
pub fn text_of(module: &Module, symbol: Symbol) -> Option<Cow<'_, str>> {
    let site = module.find(symbol)?;
    let item = module.item(site.item);
    if matches!(item.kind, ItemKind::Function | ItemKind::Declaration) {
        return None;
    }
    let index = site.index as usize;
    let end = item.definitions.get(index + 1).map_or(item.code_length, |next| next.span.start);
    let start = item.definitions[index].span.end;
    let text = module.snippet(site.item, Span { start, end });
    let equals = Tokens::new(&text).code().next().filter(|token| token.is(b'='))?;
    Some(module.snippet(site.item, Span { start: start + equals.span.end, end }))
}

/// The names that one function uses.
pub struct Referents<'m> {
    module: &'m Module,
    naming: Naming,
    known: FxHashMap<Symbol, Option<u64>>,
    distinct_nodes: u64,
    depth: u32,
}

impl<'m> Referents<'m> {
    pub fn new(module: &'m Module, naming: Naming) -> Referents<'m> {
        Referents { module, naming, known: FxHashMap::default(), distinct_nodes: 0, depth: 0 }
    }

    /// Whether a global or a type is told by its contents and not by its name.
    pub fn is_anonymous(&self, symbol: Symbol) -> bool {
        if self.naming == Naming::OneBuild {
            return false;
        }
        if self.known.contains_key(&symbol) {
            return true;
        }
        let Some(text) = text_of(self.module, symbol) else { return false };
        let words = Tokens::new(&text).code().take(3).map(|token| token.text);
        matches!(symbol, Symbol::Type(_)) || words.eq(["private", "unnamed_addr", "constant"])
    }

    pub fn hash_name(&self, name: Name, hasher: &mut FxHasher) {
        match self.naming {
            Naming::OneBuild => name.hash(hasher),
            Naming::TwoBuilds => stable_name(name).hash(hasher),
        }
    }

    /// `None` if the module lacks a part of it, as the dump of one function does.
    pub fn contents(&mut self, symbol: Symbol) -> Option<u64> {
        if let Some(known) = self.known.get(&symbol) {
            return *known;
        }
        if self.depth == DEEPEST {
            return Some(0);
        }
        // This is what a cycle finds.
        self.known.insert(symbol, Some(0));
        self.depth += 1;
        let contents = self.read(symbol);
        self.depth -= 1;
        self.known.insert(symbol, contents);
        contents
    }

    fn read(&mut self, symbol: Symbol) -> Option<u64> {
        let text = text_of(self.module, symbol)?;
        let mut hasher = FxHasher::default();
        let is_distinct = text.trim_start().starts_with("distinct");
        let mut tokens = Tokens::new(&text).code();
        while let Some(token) = tokens.next() {
            match (token.kind, token.symbol()) {
                (TokenKind::Punctuation(b','), _) => {}
                // The name of an alias scope is only a comment.
                (TokenKind::String, _) if is_distinct => {}
                (TokenKind::Metadata, _) if token.text == "!dbg" => _ = tokens.next(),
                (_, Some(node @ Symbol::Metadata(_))) if self.is_debug_info(node) => {}
                (_, Some(node @ Symbol::Metadata(_))) => self.contents(node)?.hash(&mut hasher),
                (_, Some(named)) if self.is_anonymous(named) => {
                    self.contents(named)?.hash(&mut hasher)
                }
                (_, Some(Symbol::Global(name))) => self.hash_name(name, &mut hasher),
                _ => token.text.hash(&mut hasher),
            }
        }
        Some(hasher.finish())
    }

    /// As `contents`, but two alias scopes or access groups that are spelt alike differ, by the order in
    /// which the function comes to them.
    pub fn identity(&mut self, node: Symbol) -> Option<u64> {
        let text = text_of(self.module, node)?;
        let members = Tokens::new(&text).code().filter_map(|token| token.symbol());
        let nodes = members.filter(|it| matches!(it, Symbol::Metadata(_))).chain([node]);
        for member in nodes {
            let is_new = !self.known.contains_key(&member);
            if is_new && text_of(self.module, member)?.trim_start().starts_with("distinct") {
                self.distinct_nodes += 1;
                self.known.insert(member, Some(self.distinct_nodes));
            }
        }
        self.contents(node)
    }

    fn is_debug_info(&self, node: Symbol) -> bool {
        let Some(text) = text_of(self.module, node) else { return false };
        text.trim_start().trim_start_matches("distinct").trim_start().starts_with("!DI")
    }
}
