//! Pass logs, comparisons and live pipelines: their requests, and the remarks in a hover.
//! `docs/passes.md` describes them.

use analysis::{
    Cancel, Cancelled, FunctionHistory, Markup, Part, Piece, Sighting, Snapshot, Step, StepVerdict,
    Text,
};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::gen_lsp_types as lsp;
use tower_lsp_server::jsonrpc::Result as Response;

use super::document::Document;
use super::session::Session;
use super::uri::path_of;
use crate::passes::{self, Pane};
use crate::render::one_line;
use crate::tools::Z3;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HistoryParams {
    pub text_document: lsp::TextDocumentIdentifier,
    position: Option<lsp::Position>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StepParams {
    pub text_document: lsp::TextDocumentIdentifier,
    step: usize,
    #[serde(default)]
    pub validate: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CompareParams {
    pub text_document: lsp::TextDocumentIdentifier,
    /// The text of the other build.
    old: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PipelineParams {
    pub text_document: lsp::TextDocumentIdentifier,
    #[serde(flatten)]
    request: passes::Request,
}

/// A large log's history is worked out when it is opened, so a request waits for that rather than repeat it.
pub async fn wait_for_history(session: &Session, uri: &lsp::Uri) -> Response<()> {
    match session.document(uri) {
        Some(document) if document.snapshot.is_large_log() => session.analysed(uri).await,
        _ => Ok(()),
    }
}

fn start(document: &Document, offset: usize) -> lsp::Position {
    document.positions().position(offset)
}

/// The verdict if it is known. A step that makes the IR invalid needs no solver to be told.
pub fn outcome(document: &Document, step: &Step) -> Option<String> {
    match step.error {
        Some(_) => Some("invalid".to_owned()),
        None => document.steps.known.get(&step.index).map(|it| it.outcome.to_string()),
    }
}

fn describe(document: &Document, step: &Step) -> Value {
    json!({
        "step": step.index,
        "pass": one_line(&step.pass),
        "size": passes::size(step.kind, step.added, step.removed),
        "after": step.unseen.iter().map(|it| one_line(it)).collect_vec(),
        "position": start(document, step.range.start),
        "verdict": outcome(document, step),
    })
}

fn describe_history(document: &Document, history: &FunctionHistory) -> Value {
    json!({
        "function": one_line(history.demangled.as_ref().unwrap_or(&history.function)),
        "position": start(document, history.first.start),
        "steps": history.steps.iter().map(|step| describe(document, step)).collect_vec(),
    })
}

pub fn history(
    document: &Document,
    params: &HistoryParams,
    cancel: &Cancel,
) -> Result<Option<Value>, Cancelled> {
    let Some(position) = params.position else {
        let histories = document.snapshot.histories(cancel)?;
        return Ok(Some(histories.iter().map(|it| describe_history(document, it)).collect()));
    };
    let offset = document.positions().offset(position);
    let Some(history) = document.snapshot.history_at(offset, cancel)? else {
        return Ok(Some(json!([])));
    };
    let header = document.snapshot.header_at(offset).start;
    let earlier =
        history.steps.iter().rfind(|step| step.header.start < header).map(|step| step.range.start);
    let first = (history.first.start < header).then_some(history.first.start);
    let next = history.steps.iter().find(|step| step.header.start > header);
    let mut answer = describe_history(document, &history);
    answer["current"] = json!(
        history.steps.iter().rfind(|step| step.header.start <= header).map(|step| step.index)
    );
    answer["previous"] = json!(earlier.or(first).map(|offset| start(document, offset)));
    answer["next"] = json!(next.map(|step| start(document, step.range.start)));
    Ok(Some(json!([answer])))
}

pub fn judge(document: &Document, step: &Step, cancel: &Cancel) -> Result<(), Cancelled> {
    if !document.steps.known.contains_key(&step.index) {
        let (limits, solver) =
            (document.settings.refinement.limits(), document.settings.refinement.solver());
        let verdict = document.snapshot.validate(step, limits, Z3::as_solver(&solver), cancel)?;
        document.steps.known.insert(step.index, verdict);
    }
    Ok(())
}

/// The lines that say what is known of a step.
pub fn report(document: &Document, step: &Step) -> Vec<String> {
    let mut lines = vec![passes::step_heading(step)];
    let verdict: Option<StepVerdict> = document.steps.known.get(&step.index).map(|it| it.clone());
    match (verdict, &step.error) {
        (Some(verdict), _) => lines.extend(
            [passes::verdict(&verdict)].into_iter().chain(passes::counterexample(&verdict)),
        ),
        (None, Some(error)) => lines
            .push(format!("It makes the IR invalid, on line {}: {}", error.line, error.message)),
        (None, None) => {}
    }
    lines.iter().map(|line| one_line(line)).collect()
}

pub fn step(
    document: &Document,
    params: &StepParams,
    cancel: &Cancel,
) -> Result<Option<Value>, Cancelled> {
    let Some(step) = document.snapshot.step(params.step, cancel)? else { return Ok(None) };
    if params.validate {
        judge(document, &step, cancel)?;
    }
    let diff = document.snapshot.diff_of(&step, cancel)?;
    let mut answer = describe(document, &step);
    answer["report"] = json!(report(document, &step));
    answer["old"] = json!(diff.before());
    answer["new"] = json!(diff.after());
    Ok(Some(answer))
}

pub fn provenance(
    document: &Document,
    position: lsp::Position,
    cancel: &Cancel,
) -> Result<Option<Value>, Cancelled> {
    let provenance = document.snapshot.provenance(document.positions().offset(position), cancel)?;
    let sighting = |it: &Sighting| json!({ "step": it.step.as_ref().map(|step| describe(document, step)), "position": start(document, it.offset) });
    Ok(provenance.map(|it| {
        let removed = it.removed.as_ref().map(|step| {
            json!({ "step": describe(document, step), "position": start(document, step.range.start) })
        });
        json!({ "introduced": sighting(&it.introduced), "changed": it.changed.as_ref().map(sighting), "removed": removed })
    }))
}

/// The functions that differ, each side under a summary of all of them. The error is for the user.
pub fn compare(
    document: &Document,
    params: &CompareParams,
    cancel: &Cancel,
) -> Result<Result<Value, String>, Cancelled> {
    let old = Snapshot::with_options(&params.old, document.snapshot.options());
    if [&old, &document.snapshot].iter().any(|file| !file.is_ir() || !file.is_one_module()) {
        return Ok(Err("Each of the two files has to be one module of textual IR".into()));
    }
    let functions = document.snapshot.differences_from(&old, cancel)?;
    let mut summary = if functions.is_empty() {
        "; No function differs in structure.\n".to_owned()
    } else {
        String::new()
    };
    for function in &functions {
        summary += &format!("; {}\n", one_line(&passes::function_heading(function)));
        summary.extend(
            passes::function_summary(function)
                .iter()
                .map(|line| format!(";   {}\n", one_line(line))),
        );
    }
    let before: String = functions.iter().map(|it| format!("\n{}", it.diff.before())).collect();
    let after: String = functions.iter().map(|it| format!("\n{}", it.diff.after())).collect();
    Ok(Ok(json!({ "old": summary.clone() + &before, "new": summary + &after })))
}

pub fn pipeline(
    document: &Document,
    params: &PipelineParams,
    cancel: &Cancel,
) -> Result<Option<Pane>, Cancelled> {
    let (limits, solver) =
        (document.settings.refinement.limits(), document.settings.refinement.solver());
    let file = path_of(&document.uri);
    Pane::new(
        &params.request,
        &document.snapshot,
        file.as_deref(),
        (limits, Z3::as_solver(&solver)),
        cancel,
    )
    .map(Some)
}

/// What the remarks of the user's build add to the hover at an offset.
pub fn remarks(document: &Document, offset: usize) -> Markup {
    let read = path_of(&document.uri).and_then(|file| document.record.beside(&file));
    match read.as_deref() {
        Some(Ok(Some(record))) => {
            document.snapshot.remarks_hover(offset, &record.remarks, &record.name)
        }
        Some(Err(error)) => Markup {
            parts: vec![Part::Paragraph(Text { pieces: vec![Piece::Plain(format!("{error:#}"))] })],
        },
        _ => Markup::default(),
    }
}
