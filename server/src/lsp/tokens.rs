//! Semantic tokens.

use std::ops::Range;

use analysis::HighlightKind;
use strum::IntoEnumIterator;
use tower_lsp_server::gen_lsp_types as lsp;

use super::document::Document;

/// A larger file gets tokens only for the ranges that the client asks for.
pub const LARGEST_WHOLE: usize = 2 << 20;

pub fn legend() -> lsp::SemanticTokensLegend {
    let name = |kind| match kind {
        HighlightKind::Opcode => "keyword",
        HighlightKind::Modifier => "modifier",
        HighlightKind::Type => "type",
        HighlightKind::Function => "function",
        HighlightKind::Global => "enumMember",
        HighlightKind::Argument => "parameter",
        HighlightKind::Block => "label",
        HighlightKind::Metadata => "macro",
        HighlightKind::AttributeGroup => "decorator",
        HighlightKind::Field => "property",
        HighlightKind::Number => "number",
        HighlightKind::Directive => "directive",
        HighlightKind::Capture => "typeParameter",
        HighlightKind::Expression => "regexp",
        _ => "variable",
    };
    lsp::SemanticTokensLegend {
        token_types: HighlightKind::iter().map(|kind| name(kind).to_owned()).collect(),
        token_modifiers: vec!["dead".to_owned()],
    }
}

pub fn tokens(document: &Document, range: Range<usize>) -> lsp::SemanticTokens {
    let dead = &document.findings.dead;
    let mut previous = lsp::Position::default();
    let token = |highlight: analysis::Highlight| {
        let lsp::Range { start, end } = document.positions().range(&highlight.range);
        let around = dead.get(dead.partition_point(|dead| dead.end <= highlight.range.start));
        let is_dead = around.is_some_and(|dead| dead.start <= highlight.range.start);
        let last = std::mem::replace(&mut previous, start);
        lsp::SemanticToken {
            delta_line: start.line - last.line,
            delta_start: start.character - if start.line == last.line { last.character } else { 0 },
            length: end.character - start.character,
            token_type: highlight.kind as u32,
            token_modifiers_bitset: u32::from(is_dead),
        }
    };
    let data = document.snapshot.highlights(range).into_iter().map(token).collect();
    lsp::SemanticTokens { result_id: None, data }
}
