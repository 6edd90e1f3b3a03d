//! What each token is, for colouring: the lexer finds the tokens, and their item says what a
//! name stands for.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use strum::EnumIter;

use super::Snapshot;
use super::docs::is_primitive_type;
use super::target::{body_of, window};
use crate::ir::{ItemId, Module};
use crate::source::{ItemKind, Name, Span, Symbol, Token, TokenKind, Tokens};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Highlight {
    /// Always on one line.
    pub range: Range<usize>,
    pub kind: HighlightKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter)]
#[non_exhaustive]
pub enum HighlightKind {
    Opcode,
    /// Any other word: a flag, a predicate, an attribute, a linkage.
    Modifier,
    Type,
    Function,
    Global,
    Argument,
    Value,
    Block,
    Metadata,
    AttributeGroup,
    Field,
    Number,
    /// The word of a check line, such as `CHECK-NEXT`.
    Directive,
    Capture,
    /// A regular expression in a check line.
    Expression,
}

impl Snapshot {
    /// The names, words and numbers that meet `range`, in text order.
    pub fn highlights(&self, range: Range<usize>) -> Vec<Highlight> {
        let mut highlights = Vec::new();
        for module in self.modules() {
            for item in module.items().filter(|&item| !module.item(item).kind.opens_module()) {
                let own = module.range_of(item);
                if own.start < range.end && range.start < own.end {
                    let from = range.start.saturating_sub(own.start);
                    let wanted = Span::new(from, range.end.min(own.end) - own.start);
                    highlight_item(module, item, wanted, &mut highlights);
                }
            }
        }
        for directive in self.checks().map_or(&[][..], |it| it.directives_in(range.clone())) {
            let pattern = &directive.pattern;
            let captures = pattern.captures.iter().map(|it| (&it.range, HighlightKind::Capture));
            let expressions = pattern.expressions.iter().map(|it| (it, HighlightKind::Expression));
            let word = (&directive.word, HighlightKind::Directive);
            for (part, kind) in captures.chain(expressions).chain([word]) {
                if part.start < range.end && range.start < part.end {
                    highlights.push(Highlight { range: part.clone(), kind });
                }
            }
        }
        // A directive may stand in code, as a label does.
        highlights.sort_by_key(|highlight| highlight.range.start);
        highlights.dedup_by(|next, first| next.range.start < first.range.end);
        highlights
    }
}

fn highlight_item(module: &Module, item: ItemId, wanted: Span, highlights: &mut Vec<Highlight>) {
    let names = Names::new(module, item);
    let span = window(module, item, wanted.start).cover(window(module, item, wanted.end));
    let (base, text) = (module.range_of(item).start, module.snippet(item, span));
    for token in Tokens::new(&text) {
        let start = span.start + token.span.start;
        let end = span.start + token.span.end - u32::from(token.kind == TokenKind::Label);
        if start >= wanted.end {
            break;
        }
        if end > wanted.start
            && !token.text.contains(['\n', '\r'])
            && let Some(kind) = names.classify(token, start)
        {
            highlights.push(Highlight { range: Span { start, end }.in_file(base), kind });
        }
    }
}

struct Names<'a> {
    module: &'a Module,
    /// Empty outside a body, where `%name` is a type or a declaration's parameter.
    locals: FxHashMap<Name, HighlightKind>,
    type_starts: FxHashSet<u32>,
    label_starts: FxHashSet<u32>,
}

impl<'a> Names<'a> {
    fn new(module: &'a Module, item: ItemId) -> Names<'a> {
        let mut names = Names {
            module,
            locals: FxHashMap::default(),
            type_starts: FxHashSet::default(),
            label_starts: FxHashSet::default(),
        };
        let Some(body) = body_of(module, item) else { return names };
        let arguments = body.arguments.values().map(|it| (it.name, HighlightKind::Argument));
        let blocks = body.blocks.values().map(|it| (it.name, HighlightKind::Block));
        let results = body.instructions.values().filter_map(|result| result.name);
        names.locals =
            blocks.chain(arguments).chain(results.map(|it| (it, HighlightKind::Value))).collect();
        names.label_starts = body.blocks.values().map(|block| block.name_span.start).collect();
        let references = module.lowered(item).references.iter();
        let types = references.filter(|reference| matches!(reference.symbol, Symbol::Type(_)));
        names.type_starts = types.map(|reference| reference.span.start).collect();
        names
    }

    fn classify(&self, token: Token, start: u32) -> Option<HighlightKind> {
        let defining_item = || Some(self.module.item(self.module.find(token.symbol()?)?.item).kind);
        Some(match token.kind {
            TokenKind::Local if self.type_starts.contains(&start) => HighlightKind::Type,
            TokenKind::Local => match self.locals.get(&token.name()) {
                Some(kind) => *kind,
                None if defining_item().is_some() => HighlightKind::Type,
                None => HighlightKind::Value,
            },
            TokenKind::Global => match defining_item() {
                Some(ItemKind::Variable) => HighlightKind::Global,
                _ => HighlightKind::Function,
            },
            TokenKind::Comdat => HighlightKind::Global,
            TokenKind::Label if self.label_starts.contains(&start) => HighlightKind::Block,
            TokenKind::Label => HighlightKind::Field,
            TokenKind::Metadata | TokenKind::Summary => HighlightKind::Metadata,
            TokenKind::Hash if token.symbol().is_some() => HighlightKind::AttributeGroup,
            TokenKind::Hash => HighlightKind::Metadata,
            TokenKind::Word => classify_word(token)?,
            _ => return None,
        })
    }
}

fn classify_word(word: Token) -> Option<HighlightKind> {
    Some(match word.text {
        "x" | "..." => return None,
        "define" | "declare" | "attributes" | "type" | "global" | "constant" | "alias"
        | "ifunc" | "target" | "source_filename" | "module" => HighlightKind::Opcode,
        "true" | "false" | "null" | "undef" | "poison" | "zeroinitializer" | "none" => {
            HighlightKind::Number
        }
        text if text.starts_with(|first: char| first.is_ascii_digit() || first == '-') => {
            HighlightKind::Number
        }
        text if is_primitive_type(text) => HighlightKind::Type,
        _ if word.opens_instruction() => HighlightKind::Opcode,
        _ => HighlightKind::Modifier,
    })
}
