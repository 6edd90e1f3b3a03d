//! The answers that change the text, or help to type it.

use analysis::{CompletionKind, Markup, TextEdit};
use tower_lsp_server::gen_lsp_types as lsp;
use tower_lsp_server::jsonrpc::{Error, ErrorCode};

use super::abilities::{Abilities, Kinds, Prose};
use super::document::Document;
use super::uri::path_of;
use crate::render;

/// The protocol's `RequestFailed`. Editors show its message.
pub fn refusal(message: String) -> Error {
    Error { code: ErrorCode::ServerError(-32803), message: message.into(), data: None }
}

/// Where the client allows it the edit names the version, so that a stale one cannot apply.
pub fn workspace_edit(
    document: &Document,
    edits: Vec<TextEdit>,
    versioned: bool,
) -> lsp::WorkspaceEdit {
    let (uri, edits) = (document.uri.clone(), document.positions().edits(edits));
    if !versioned {
        return lsp::WorkspaceEdit { changes: Some([(uri, edits)].into()), ..Default::default() };
    }
    let text_document = lsp::OptionalVersionedTextDocumentIdentifier {
        version: Some(document.version),
        text_document_identifier: lsp::TextDocumentIdentifier { uri },
    };
    let edits = edits.into_iter().map(lsp::Edit::TextEdit).collect();
    let change =
        lsp::DocumentChange::TextDocumentEdit(lsp::TextDocumentEdit { text_document, edits });
    lsp::WorkspaceEdit { document_changes: Some(vec![change]), ..Default::default() }
}

pub fn content(document: &Document, mut markup: Markup, prose: Prose) -> lsp::MarkupContent {
    document.settings.source_map.apply_to_links(&mut markup);
    let text = document.snapshot.text();
    if prose != Prose::Plain {
        let path = path_of(&document.uri).unwrap_or_default();
        let origin = render::Origin { text, uri: document.uri.as_ref(), path: &path };
        let value = render::markdown(&markup, origin, prose == Prose::MarkdownWithTables);
        lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value }
    } else {
        lsp::MarkupContent { kind: lsp::MarkupKind::PlainText, value: render::plain(&markup, text) }
    }
}

/// A client that lists no format for documentation knows only strings.
fn documentation(document: &Document, markup: Markup, prose: Prose) -> lsp::Documentation {
    let content = content(document, markup, prose);
    if prose == Prose::Plain { lsp::Documentation::String(content.value) } else { content.into() }
}

pub fn completions(
    document: &Document,
    offset: usize,
    client: &Abilities,
) -> Option<lsp::CompletionList> {
    let completions = document.snapshot.completions(offset)?;
    let range = document.positions().range(&completions.range);
    let items = completions.items.into_iter().enumerate().map(|(rank, item)| {
        let documentation =
            item.documentation.map(|it| documentation(document, it, client.completion_prose));
        lsp::CompletionItem {
            kind: Some(completion_kind(item.kind, client.completion_kinds)),
            detail: item.detail,
            documentation,
            sort_text: Some(format!("{rank:04}")),
            filter_text: item.filter,
            text_edit: Some(lsp::TextEdit { range, new_text: item.text.clone() }.into()),
            label: item.text,
            ..Default::default()
        }
    });
    let is_incomplete = completions.is_partial;
    Some(lsp::CompletionList { is_incomplete, items: items.collect(), ..Default::default() })
}

fn completion_kind(kind: CompletionKind, known: Kinds) -> lsp::CompletionItemKind {
    use lsp::CompletionItemKind as Kind;
    match kind {
        CompletionKind::Value => Kind::Variable,
        CompletionKind::Block => Kind::Reference,
        CompletionKind::Function => Kind::Function,
        CompletionKind::Constant => known.choose(Kind::Constant, Kind::Value),
        CompletionKind::Type => known.choose(Kind::Struct, Kind::Class),
        CompletionKind::Keyword => Kind::Keyword,
        CompletionKind::Attribute => Kind::Property,
        CompletionKind::Field => Kind::Field,
        _ => Kind::Text,
    }
}

pub fn signature_help(
    document: &Document,
    offset: usize,
    client: &Abilities,
) -> Option<lsp::SignatureHelp> {
    let signature = document.snapshot.signature(offset)?;
    // These offsets count UTF-16 units, whatever positions count.
    let units = |offset: usize| signature.text[..offset].encode_utf16().count() as u32;
    let parameters = signature.parameters.iter().map(|range| lsp::ParameterInformation {
        label: if client.parameter_offsets {
            lsp::ParameterInformationLabel::Tuple((units(range.start), units(range.end)))
        } else {
            lsp::ParameterInformationLabel::String(signature.text[range.clone()].to_owned())
        },
        documentation: None,
    });
    let information = lsp::SignatureInformation {
        parameters: Some(parameters.collect()),
        documentation: signature.summary.map(lsp::Documentation::String),
        label: signature.text,
        active_parameter: None,
    };
    Some(lsp::SignatureHelp {
        signatures: vec![information],
        active_signature: Some(0),
        active_parameter: Some(lsp::ActiveParameter::Int(signature.active as u32)),
    })
}
