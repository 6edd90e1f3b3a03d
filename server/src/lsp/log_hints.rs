//! The inlay hints on a pass log's headers: the size of each step, and its verdict once that is known.

use std::ops::Range;
use std::sync::Arc;

use analysis::{Cancel, Cancelled, Markup, Outcome, Part, Step};
use itertools::Itertools;
use tower_lsp_server::gen_lsp_types as lsp;

use super::abilities::Prose;
use super::document::Document;
use super::editing;
use super::passes::{judge, outcome, report};
use super::session::Session;
use super::workers::Lane;
use crate::passes::size;

/// Of the steps that a request for hints covers, this many are judged unasked. Neovim asks for the whole file.
const MOST_JUDGED_FOR_HINTS: usize = 32;

/// The size and the verdict of the steps in a range, on their headers. Also gives the steps to judge next.
pub fn hints(
    document: &Document,
    range: Range<usize>,
    prose: Prose,
    cancel: &Cancel,
) -> Result<(Vec<lsp::InlayHint>, Vec<Step>), Cancelled> {
    const MOST_DESCRIBED: usize = 20;
    if !document.snapshot.is_log() {
        return Ok(Default::default());
    }
    let mut steps = document.snapshot.steps_in(range, cancel)?;
    let hint = |steps: &[Step]| {
        let lines = steps.iter().take(MOST_DESCRIBED).flat_map(|step| report(document, step));
        let detail =
            Markup { parts: vec![Part::Listing(lines.map(|line| format!("; {line}")).join("\n"))] };
        lsp::InlayHint {
            position: document.positions().position(steps[0].header.end),
            label: label(document, steps).into(),
            kind: None,
            text_edits: None,
            tooltip: Some(editing::content(document, detail, prose).into()),
            padding_left: Some(true),
            padding_right: None,
            data: None,
        }
    };
    let hints = steps.chunk_by(|a, b| a.header == b.header).map(hint).collect();
    steps.truncate(MOST_JUDGED_FOR_HINTS);
    steps.retain(|step| outcome(document, step).is_none());
    Ok((hints, steps))
}

/// The sum of the steps of one dump, with the worst of their verdicts.
fn label(document: &Document, steps: &[Step]) -> String {
    let (added, removed) =
        steps.iter().fold((0, 0), |(added, removed), it| (added + it.added, removed + it.removed));
    let outcomes = steps
        .iter()
        .map(|step| document.steps.known.get(&step.index).map(|it| it.outcome))
        .collect_vec();
    let verdict = if steps.iter().any(|step| step.error.is_some()) {
        ", invalid"
    } else if outcomes.contains(&Some(Outcome::Wrong)) {
        ", wrong"
    } else if outcomes.contains(&None) {
        ""
    } else if outcomes.contains(&Some(Outcome::Unknown)) {
        ", unknown"
    } else {
        ", correct"
    };
    match steps {
        [step] => format!("{}{verdict}", size(step.kind, added, removed)),
        _ => format!("+{added} -{removed} in {} functions{verdict}", steps.len()),
    }
}

/// Judges some steps one by one, and has the hints shown again after each. An edit ends it.
pub fn judge_in_background(session: &Arc<Session>, document: Document, steps: Vec<Step>) {
    if steps.is_empty() {
        return;
    }
    let (session, verdicts) = (session.clone(), document.steps.clone());
    let task = tokio::spawn(async move {
        let work = async {
            for step in steps {
                _ = document.run(Lane::Request, move |it, cancel| judge(it, &step, cancel)).await;
                session.refresh_annotations();
            }
        };
        tokio::select! {
            () = work => {}
            () = session.outdated(&document) => {}
        }
    });
    verdicts.replace_task(task.abort_handle());
}
