//! Steps, diffs and verdicts as lines of text.

use std::fmt::Write;

use analysis::{CountChange, FunctionDiff, Outcome, Row, Step, StepKind, StepVerdict};
use itertools::Itertools;

/// Such as `+2 -5`.
pub fn size(kind: StepKind, added: usize, removed: usize) -> String {
    let note = match kind {
        StepKind::Edited | StepKind::EditedLoop => "",
        StepKind::Created => ", new",
        StepKind::Deleted => ", gone",
    };
    format!("+{added} -{removed}{note}")
}

pub fn step_heading(step: &Step) -> String {
    let mut text = format!(
        "{} on @{}: {}",
        step.pass,
        step.function,
        size(step.kind, step.added, step.removed)
    );
    if !step.unseen.is_empty() {
        _ = write!(text, " (after {})", step.unseen.join(", "));
    }
    text
}

pub fn function_heading(function: &FunctionDiff) -> String {
    let name = function.demangled.clone().unwrap_or_else(|| format!("@{}", function.function));
    format!("{name}: {}", size(function.kind, function.added, function.removed))
}

/// What changed in its calls, checks and vector widths, a line for each.
pub fn function_summary(function: &FunctionDiff) -> Vec<String> {
    let counts = |changes: &[CountChange]| {
        changes.iter().map(|it| format!("{} {} → {}", it.name, it.old, it.new)).join(", ")
    };
    let mut lines = Vec::new();
    for (title, changes) in [("calls", &function.calls), ("checks", &function.checks)] {
        if !changes.is_empty() {
            lines.push(format!("{title}: {}", counts(changes)));
        }
    }
    let [old, new] = function
        .vector_widths
        .each_ref()
        .map(|it| if it.is_empty() { "none".into() } else { it.join(", ") });
    if old != new {
        lines.push(format!("vector widths: {old} → {new}"));
    }
    lines
}

/// The outcome with its assumptions or its reason.
pub fn verdict(verdict: &StepVerdict) -> String {
    let mut text = verdict.outcome.to_string();
    if let Some(judgement) = verdict.judgement.as_ref().filter(|it| !it.assuming.is_empty()) {
        _ = write!(text, ", assuming that {}", judgement.assuming.join(", and that "));
    }
    if !verdict.reason.is_empty() {
        _ = write!(text, ": {}", verdict.reason);
    }
    text
}

/// The inputs of a counterexample, and what each side computes from them.
pub fn counterexample(verdict: &StepVerdict) -> Vec<String> {
    let Some(judgement) = verdict.judgement.as_ref().filter(|it| it.outcome == Outcome::Wrong)
    else {
        return Vec::new();
    };
    let inputs =
        judgement.inputs.iter().map(|(name, value)| format!("%{name} = {value}")).collect_vec();
    let texts = |rows: &[Row]| rows.iter().map(|row| row.text.clone()).collect_vec();
    let sections = [
        ("inputs", inputs),
        ("source", texts(&judgement.source_values)),
        ("target", texts(&judgement.target_values)),
    ];
    let mut lines = Vec::new();
    for (title, section) in sections {
        for (index, line) in section.iter().enumerate() {
            lines.push(format!("  {:8}{line}", if index == 0 { title } else { "" }));
        }
    }
    lines
}
