//! `disassemble`: the text that the other commands read for a bitcode file. The editors show it.

use std::path::PathBuf;
use std::process::ExitCode;

use super::file::{Reading, SourceFile};
use super::output;

#[derive(clap::Args)]
pub struct Arguments {
    file: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let snapshot = SourceFile::read(&arguments.file, &arguments.reading)?.snapshot;
    output::print_file_text(snapshot.text().to_string())?;
    Ok(ExitCode::SUCCESS)
}
