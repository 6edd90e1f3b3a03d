//! The verdicts on a document's pairs: found in the background, and shown as warnings, hints and actions.

use std::ops::Range;
use std::sync::Arc;

use analysis::{Cancel, Cancelled, CodeAction, FunctionPair, Judgement, Outcome};
use serde_json::json;
use tower_lsp_server::gen_lsp_types as lsp;

use super::document::Document;
use super::workers::Lane;
use crate::tools::Z3;

pub const DEBUG_KIND: &str = "quickfix.debug-counterexample";

pub async fn judge(document: &Document, pair: FunctionPair) -> Option<Judgement> {
    let query = move |document: &Document, cancel: &Cancel| {
        let settings = &document.settings.refinement;
        document.verdicts.judge(&pair, settings.limits(), Z3::as_solver(&settings.solver()), cancel)
    };
    document.run(Lane::Request, query).await.ok()
}

/// The wrong pairs whose warnings are on the lines of a range.
fn wrong_at<'a>(
    document: &'a Document,
    range: &Range<usize>,
) -> impl Iterator<Item = &'a Judgement> {
    let line = |offset: usize| document.snapshot.text().byte_to_line(offset);
    let lines = line(range.start)..=line(range.end);
    let judgements = document.judged.judgements.iter().map(Arc::as_ref);
    judgements.filter(move |it| {
        it.outcome == Outcome::Wrong && lines.contains(&line(it.pair().range().start))
    })
}

pub fn quick_fixes(
    document: &Document,
    range: &Range<usize>,
    cancel: &Cancel,
) -> Result<Vec<CodeAction>, Cancelled> {
    let limits = document.settings.refinement.limits();
    let fixes = wrong_at(document, range).map(|it| {
        it.quick_fix(limits, Z3::as_solver(&document.settings.refinement.solver()), cancel)
    });
    fixes.filter_map(Result::transpose).collect()
}

/// For our own extensions, which have the command.
pub fn debug_actions(document: &Document, range: &Range<usize>) -> Vec<lsp::CodeAction> {
    let action = |function: &String| {
        let title = format!("Debug @{function} on the counterexample");
        let command = lsp::Command {
            title: title.clone(),
            tooltip: None,
            command: "ll-analyzer.debugCounterexample".into(),
            arguments: Some(vec![json!(document.uri), json!(function)]),
        };
        let kind = Some(DEBUG_KIND.to_owned().into());
        lsp::CodeAction { title, kind, command: Some(command), ..Default::default() }
    };
    wrong_at(document, range).flat_map(|it| [action(&it.target), action(&it.source)]).collect()
}
