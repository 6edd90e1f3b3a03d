//! Inlay hints and code lenses. Both wait for the analyses rather than start them.

use std::sync::Arc;

use analysis::{AnnotationKind, Code, OutlineEntry, OutlineKind, Severity};
use serde_json::json;
use tower_lsp_server::gen_lsp_types as lsp;
use tower_lsp_server::jsonrpc::Result;

use super::document::Document;
use super::session::Session;
use super::settings::{CodeLens, InlayHints};
use super::{editing, log_hints};
use crate::render::one_line;

/// Of a large log, no more than this many bytes are analysed for one request.
const MOST_ANALYSED: usize = 256 << 10;

pub async fn inlay_hints(
    session: &Arc<Session>,
    params: lsp::InlayHintParams,
) -> Result<Option<Vec<lsp::InlayHint>>> {
    let InlayHints { loops, attributes, ranges, source_lines } = session.settings().inlay_hints;
    let kinds = [
        (loops, AnnotationKind::Loop),
        (attributes, AnnotationKind::Attributes),
        (ranges, AnnotationKind::Range),
        (source_lines, AnnotationKind::SourceLine),
    ];
    let kinds: Vec<_> =
        kinds.into_iter().filter_map(|(is_on, kind)| is_on.then_some(kind)).collect();
    session.judged(&params.text_document.uri).await?;
    let prose = session.abilities().hover_prose;
    let query = move |document: &Document, cancel: &_| {
        let positions = document.positions();
        let range = positions.offsets(params.range);
        let mut annotations = Vec::new();
        if range.len() <= MOST_ANALYSED || !document.snapshot.is_large_log() {
            annotations = document.snapshot.annotations(range.clone(), &kinds, cancel)?;
        }
        let (mut all, unjudged) = log_hints::hints(document, range.clone(), prose, cancel)?;
        let verdicts = document.judged.judgements.iter().filter_map(|it| it.annotation());
        annotations.extend(verdicts.filter(|it| (range.start..=range.end).contains(&it.offset)));
        let hints = annotations.into_iter().map(|annotation| lsp::InlayHint {
            position: positions.position(annotation.offset),
            label: one_line(&annotation.text).into(),
            kind: None,
            text_edits: None,
            tooltip: Some(editing::content(document, annotation.detail, prose).into()),
            padding_left: Some(true),
            padding_right: None,
            data: None,
        });
        all.extend(hints);
        Ok(Some((all, document.clone(), unjudged)))
    };
    let Some((hints, document, unjudged)) = session.query(&params.text_document.uri, query).await?
    else {
        return Ok(None);
    };
    log_hints::judge_in_background(session, document, unjudged);
    Ok(Some(hints))
}

pub async fn lenses(
    session: &Session,
    params: lsp::CodeLensParams,
) -> Result<Option<Vec<lsp::CodeLens>>> {
    let CodeLens { similar_regions, cfg } = session.settings().code_lens;
    if similar_regions {
        session.analysed(&params.text_document.uri).await?;
    }
    let query = move |document: &Document, cancel: &_| {
        let mut lenses = Vec::new();
        if cfg {
            add_graph_lenses(document, &document.snapshot.outline(), &mut lenses);
        }
        if similar_regions && !document.snapshot.is_large_log() {
            let diagnostics = document.snapshot.diagnostics(Severity::Hint, cancel)?;
            let regions =
                diagnostics.iter().filter(|diagnostic| diagnostic.code == Code::SimilarRegion);
            lenses.extend(
                regions
                    .map(|it| lens(document, it.range.start, "Outline similar region", "outline")),
            );
        }
        Ok(Some(lenses))
    };
    session.query(&params.text_document.uri, query).await
}

fn add_graph_lenses(
    document: &Document,
    entries: &[OutlineEntry],
    lenses: &mut Vec<lsp::CodeLens>,
) {
    for entry in entries {
        match entry.kind {
            OutlineKind::Section => add_graph_lenses(document, &entry.children, lenses),
            OutlineKind::Function => {
                lenses.push(lens(document, entry.range.start, "Show CFG", "showCfg"))
            }
            _ => {}
        }
    }
}

fn lens(document: &Document, offset: usize, title: &str, command: &str) -> lsp::CodeLens {
    let range = document.positions().range(&(offset..offset));
    let command = lsp::Command {
        title: title.into(),
        tooltip: None,
        command: format!("ll-analyzer.{command}"),
        arguments: Some(vec![json!(document.uri), json!(range.start)]),
    };
    lsp::CodeLens { range, command: Some(command), data: None }
}
