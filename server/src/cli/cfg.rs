//! `cfg`: a function's graph as Graphviz text.

use std::path::PathBuf;
use std::process::ExitCode;

use analysis::Cancel;
use anyhow::Context;

use super::file::{Reading, SourceFile, name_of};
use super::{finished, output};
use crate::dot::{Drawing, View};

#[derive(clap::Args)]
pub struct Arguments {
    file: PathBuf,
    /// With or without `@`, or demangled, with or without its signature
    #[arg(long, value_name = "NAME")]
    function: String,
    /// Draw the dominator tree instead
    #[arg(long)]
    dominators: bool,
    /// Show only the blocks' names
    #[arg(long)]
    no_instructions: bool,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { file, function, dominators, no_instructions, reading } = arguments;
    let snapshot = SourceFile::read(file, reading)?.snapshot;
    let offset = super::function::find(&snapshot, &name_of(file), function)?;
    finished(snapshot.analyse(&Cancel::default()));
    let graph = finished(snapshot.graph(offset, &Cancel::default()));
    let graph = graph.with_context(|| format!("`{function}` cannot be read; `check` says why"))?;
    let view = View { dominators: *dominators, instructions: !no_instructions, max_blocks: None };
    output::print(Drawing::new(&graph, view).dot())?;
    Ok(ExitCode::SUCCESS)
}
