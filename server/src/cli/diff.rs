//! `diff`: the functions of two builds that differ in structure.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use analysis::{Cancel, CountChange, FunctionDiff, Severity, Snapshot, StepKind};
use anyhow::{bail, ensure};
use itertools::Itertools;
use serde_json::json;

use super::file::{Reading, SourceFile, is_stdin, name_of};
use super::{Format, finished, function, note, output};
use crate::passes;
use crate::render::{harmless, one_line};

#[derive(clap::Args)]
pub struct Arguments {
    /// `-` is standard input, for either file
    old: PathBuf,
    new: PathBuf,
    /// Only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    ensure!(
        !is_stdin(&arguments.old) || !is_stdin(&arguments.new),
        "only one of the files can be standard input"
    );
    let (old, new) =
        (read(&arguments.old, &arguments.reading)?, read(&arguments.new, &arguments.reading)?);
    let mut functions = finished(new.differences_from(&old, &Cancel::default()));
    if let Some(wanted) = &arguments.function {
        let find = |file: &Snapshot, path: &Path| {
            function::find(file, &name_of(path), wanted).map(|offset| file.function_name_at(offset))
        };
        match (find(&new, &arguments.new), old.functions_named(wanted).is_ok()) {
            (Ok(name), _) => functions.retain(|it| Some(&it.function) == name.as_ref()),
            (Err(_), true) if new.functions_named(wanted).is_err() => {
                let name = find(&old, &arguments.old)?;
                functions.retain(|it| it.old_function == name);
            }
            (Err(error), _) => return Err(error),
        }
    }
    match arguments.format {
        Format::Text => output::print(harmless(&text(&functions)).as_bytes())?,
        Format::Json => {
            let lines: Vec<String> =
                functions.iter().map(|it| output::json(&json(it))).try_collect()?;
            output::print(lines.into_iter().map(|line| line + "\n").collect::<String>())?;
        }
    }
    Ok(if functions.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn read(path: &Path, reading: &Reading) -> anyhow::Result<Snapshot> {
    let (name, file) = (name_of(path), SourceFile::read(path, reading)?.snapshot);
    ensure!(
        file.is_one_module(),
        "{name} holds several modules; `ll-analyzer log --diff` shows the steps of a pass log"
    );
    if let Some(error) = finished(file.diagnostics(Severity::Error, &Cancel::default())).first() {
        let place = format!("{name}:{}", file.text().byte_to_line(error.range.start) + 1);
        if !file.is_ir() || file.symbols().next().is_none() {
            bail!("{place}: {}", error.message);
        }
        note(&format!(
            "warning: {place} has an error, and is compared as it is written: {}",
            error.message
        ));
    }
    Ok(file)
}

/// What changed in every function, and then the diffs.
fn text(functions: &[FunctionDiff]) -> String {
    let mut text = String::new();
    for function in functions {
        text += &format!("{}\n", one_line(&passes::function_heading(function)));
        text.extend(
            passes::function_summary(function).iter().map(|line| format!("  {}\n", one_line(line))),
        );
    }
    for function in functions {
        text += &format!(
            "\n=== {}\n{}",
            one_line(&passes::function_heading(function)),
            function.diff.unified()
        );
    }
    text
}

fn json(function: &FunctionDiff) -> serde_json::Value {
    let counts = |changes: &[CountChange]| {
        changes
            .iter()
            .map(|it| json!({ "name": it.name, "old": it.old, "new": it.new }))
            .collect_vec()
    };
    let [old, new] = &function.vector_widths;
    json!({
        "function": function.function,
        "added": function.added,
        "removed": function.removed,
        "status": match function.kind {
            StepKind::Created => "new",
            StepKind::Deleted => "gone",
            StepKind::Edited | StepKind::EditedLoop => "changed",
        },
        "old_function": function.old_function,
        "calls": counts(&function.calls),
        "checks": counts(&function.checks),
        "vector_widths": { "old": old, "new": new },
    })
}
