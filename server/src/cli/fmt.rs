//! `fmt`: indents and spaces files as LLVM prints them.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;

use super::file::{self, Reading, SourceFile};
use super::paths::{self, Input};
use super::{complain, counted, note, output, patch};

#[derive(clap::Args)]
pub struct Arguments {
    /// Change nothing: print a diff, and fail if there is one
    #[arg(long)]
    check: bool,
    /// Files, folders (their `*.ll`), or `-` to print standard input formatted
    #[arg(required = true, value_name = "PATH", value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let (mut changed, mut unchanged, mut failed) = (0, 0, 0);
    for input in paths::inputs(&arguments.paths)? {
        match input.and_then(|input| format(&input, arguments)) {
            Ok(true) => changed += 1,
            Ok(false) => unchanged += 1,
            Err(error) => {
                complain(&error);
                failed += 1;
            }
        }
    }
    if changed + unchanged > 0 && !arguments.paths.iter().all(|path| file::is_stdin(path)) {
        let verb = if arguments.check { "would change" } else { "changed" };
        note(&format!("Formatting {verb} {changed} of {}", counted(changed + unchanged, "file")));
    }
    Ok(ExitCode::from(if failed > 0 { 2 } else { u8::from(arguments.check && changed > 0) }))
}

/// Returns whether the file was not formatted before.
fn format(input: &Input, arguments: &Arguments) -> anyhow::Result<bool> {
    let name = file::name_of(&input.path);
    let source = SourceFile::read_in(&input.path, &input.project, &arguments.reading)?;
    ensure!(!source.is_bitcode, "{name} is bitcode, which has no formatting");
    let snapshot = &source.snapshot;
    // A Lex scanner has the same extension, and its blanks matter.
    let edits = if snapshot.is_ir() { snapshot.format(0..usize::MAX) } else { Vec::new() };
    let is_printed = file::is_stdin(&input.path) && !arguments.check;
    if edits.is_empty() && !is_printed {
        return Ok(false);
    }
    ensure!(
        !source.is_lossy,
        "{name} holds bytes that are not valid text, which could not be written back"
    );
    ensure!(is_printed || !source.is_coloured, "{name} holds colour codes, which would be lost");
    let result = snapshot.text_after(&edits);
    if arguments.check {
        output::print_file_text(patch::unified(&input.path, &source, &result))?;
    } else if is_printed {
        output::print_file_text(source.encode(&result))?;
    } else {
        source.write(&input.path, &result)?;
    }
    Ok(!edits.is_empty())
}
