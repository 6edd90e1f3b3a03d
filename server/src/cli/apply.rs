//! `apply`: rewrites a file with some actions.

use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

use analysis::{Action, Cancel, Command, Extent, Refusal, Snapshot, TextEdit};
use anyhow::ensure;
use strum::IntoEnumIterator;

use super::file::{self, Reading, SourceFile};
use super::measure::{Measured, Sizing, measure, outlining};
use super::{counted, finished, note, output, patch, place};

#[derive(clap::Args)]
pub struct Arguments {
    /// Separated by commas, and applied in order
    #[arg(
        required = true,
        action = clap::ArgAction::Set,
        num_args = 1,
        value_name = "ACTION",
        value_delimiter = ',',
        value_parser = super::one_of::<Action>(Action::iter().map(|it| it.to_string()).collect())
    )]
    actions: Vec<Action>,
    file: PathBuf,
    /// Apply only at this line, not everywhere. It may be given several times
    #[arg(long, value_name = "LINE")]
    at: Vec<usize>,
    #[command(flatten)]
    sizing: Sizing,
    /// Print a unified diff, not the whole file
    #[arg(long, conflicts_with = "write")]
    diff: bool,
    /// Replace the file
    #[arg(long)]
    write: bool,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let name = file::name_of(&arguments.file);
    ensure!(!(arguments.write && file::is_stdin(&arguments.file)), "`--write` needs a file");
    if let Some(action) = arguments.actions.iter().find(|action| action.needs_place()) {
        ensure!(!arguments.at.is_empty(), "`{action}` needs `--at LINE`");
    }
    let source = SourceFile::read(&arguments.file, &arguments.reading)?;
    let snapshot = &source.snapshot;
    let refuse = |reason: &dyn std::fmt::Display| {
        note(&format!("{name}: not applied: {reason}"));
        Ok(ExitCode::FAILURE)
    };
    if source.is_lossy {
        return refuse(&"it holds bytes that are not valid text, which could not be written back");
    }
    if source.is_coloured && (arguments.write || arguments.diff) {
        return refuse(&"it holds colour codes, which would be lost; print the result instead");
    }
    if source.is_bitcode && (arguments.write || arguments.diff) {
        return refuse(&"it is bitcode; print the result instead, and give that to `llvm-as`");
    }

    let lines = arguments.at.iter().map(|&line| place::line_range(snapshot.text(), line));
    let lines: Vec<Range<usize>> = lines.collect::<anyhow::Result<_>>()?;
    let edits = if arguments.sizing.measure {
        ensure!(arguments.actions == [Action::Outline], "`--measure` goes with `outline` alone");
        measured_outlining(&name, snapshot, &lines, arguments)?
    } else {
        let extent = if lines.is_empty() { Extent::File } else { Extent::Each(lines) };
        let mut command = Command::new(arguments.actions.clone(), extent);
        (command.ignores_cost, command.min_saving) =
            (arguments.sizing.no_cost, arguments.sizing.min_saving);
        snapshot.apply(&command, &Cancel::default())
    };
    let edits = match edits {
        Ok(edits) => edits,
        Err(refusal) => return refuse(&refusal),
    };
    let result = snapshot.text_after(&edits);
    if edits.is_empty() {
        note(&format!("{name}: nothing to do"));
    }
    if arguments.diff {
        output::print_file_text(patch::unified(&arguments.file, &source, &result))?;
    } else if !arguments.write {
        output::print_file_text(source.encode(&result))?;
    } else if !edits.is_empty() {
        source.write(&arguments.file, &result)?;
        note(&format!("{name}: made {}", counted(edits.len(), "edit")));
    }
    if let Some(notice) = snapshot.stale_checks(&edits) {
        note(&format!("{name}: {notice}; `ll-analyzer test --update` writes them anew"));
    }
    Ok(ExitCode::SUCCESS)
}

/// Outlines the groups that really shrink the code, among all or among those at some lines.
fn measured_outlining(
    name: &str,
    snapshot: &Snapshot,
    lines: &[Range<usize>],
    Arguments { sizing, reading, .. }: &Arguments,
) -> anyhow::Result<Result<Vec<TextEdit>, Refusal>> {
    let cancel = Cancel::default();
    let mut groups = finished(snapshot.similar_groups(sizing.no_cost, &cancel));
    let is_asked = |range: &Range<usize>| {
        lines.iter().any(|line| line.start <= range.end && range.start < line.end)
    };
    groups.retain(|group| {
        lines.is_empty() || group.regions.iter().any(|region| is_asked(&region.range))
    });
    let Measured { groups, before, after } = measure(snapshot, groups, sizing, &reading.tools)?;
    if groups.is_empty() && !lines.is_empty() {
        return Ok(Err(Refusal::Because(
            "the code there is in no group of similar regions that shrinks the file".into(),
        )));
    }
    if groups.is_empty() {
        return Ok(Ok(Vec::new()));
    }
    note(&format!(
        "{name}: outlining {} takes the code from {before} to {after} bytes",
        counted(groups.len(), "group")
    ));
    Ok(snapshot.apply(&outlining(&groups, sizing), &cancel))
}
