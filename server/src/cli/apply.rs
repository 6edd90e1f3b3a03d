//! `apply`: rewrites a file with some actions.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use analysis::{Action, Cancel, Command, Extent};
use anyhow::ensure;
use strum::IntoEnumIterator;

use super::file::{self, Reading, SourceFile};
use super::{counted, note, output, place};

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
    /// Apply only at this line, not everywhere
    #[arg(long, value_name = "LINE")]
    at: Option<usize>,
    /// Outline even where that saves nothing
    #[arg(long)]
    no_cost: bool,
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
    let source = SourceFile::read(&arguments.file, arguments.reading)?;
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

    let line = arguments.at.map(|line| place::line_range(snapshot.text(), line)).transpose()?;
    let mut command =
        Command::new(arguments.actions.clone(), line.map_or(Extent::File, Extent::At));
    command.ignores_cost = arguments.no_cost;
    let edits = match snapshot.apply(&command, &Cancel::default()) {
        Ok(edits) => edits,
        Err(refusal) => return refuse(&refusal),
    };
    let result = snapshot.text_after(&edits);
    if edits.is_empty() {
        note(&format!("{name}: nothing to do"));
    }
    if arguments.diff {
        output::print(diff(&name, &snapshot.text().to_string(), &result))?;
    } else if !arguments.write {
        output::print(source.encode(&result))?;
    } else if !edits.is_empty() {
        source.write(&arguments.file, &result)?;
        note(&format!("{name}: made {}", counted(edits.len(), "edit")));
    }
    Ok(ExitCode::SUCCESS)
}

fn diff(name: &str, old: &str, new: &str) -> String {
    // Past the time limit the diff is still right, only longer.
    let diff = similar::TextDiff::configure().timeout(Duration::from_secs(5)).diff_lines(old, new);
    diff.unified_diff().header(name, name).to_string()
}
