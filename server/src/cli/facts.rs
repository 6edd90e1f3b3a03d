//! `facts`: one line of JSON for each defined function.

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use analysis::{Cancel, FunctionFacts};
use ropey::Rope;
use serde::Serialize;

use super::file::{Reading, SourceFile};
use super::finished;
use super::output::{self, Output};

#[derive(clap::Args)]
pub struct Arguments {
    file: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Serialize)]
struct Function<'a> {
    function: &'a str,
    line: usize,
    dead: bool,
    replaceable: bool,
    attributes: &'a [String],
    blocks: Vec<Block<'a>>,
    loops: Vec<Loop<'a>>,
}

#[derive(Serialize)]
struct Block<'a> {
    name: &'a str,
    line: usize,
    idom: Option<&'a str>,
    ipdom: Option<&'a str>,
    dead: bool,
    live_in: Option<&'a [String]>,
    live_out: Option<&'a [String]>,
}

#[derive(Serialize)]
struct Loop<'a> {
    header: &'a str,
    line: usize,
    depth: u32,
    termination: String,
    max_trips: Option<&'a str>,
    parallel: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    irreducible: bool,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let snapshot = SourceFile::read(&arguments.file, &arguments.reading)?.snapshot;
    let mut stdout = BufWriter::new(Output::new());
    for facts in finished(snapshot.facts(&Cancel::default())) {
        writeln!(stdout, "{}", output::json(&describe(snapshot.text(), &facts))?)?;
    }
    stdout.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn describe<'a>(text: &Rope, facts: &'a FunctionFacts) -> Function<'a> {
    let line = |offset| text.byte_to_line(offset) + 1;
    let blocks = facts.blocks.iter().map(|block| Block {
        name: &block.name,
        line: line(block.range.start),
        idom: block.idom.as_deref(),
        ipdom: block.ipdom.as_deref(),
        dead: block.is_dead,
        live_in: block.live_in.as_deref(),
        live_out: block.live_out.as_deref(),
    });
    let loops = facts.loops.iter().map(|found| Loop {
        header: &facts.blocks[found.header].name,
        line: line(facts.blocks[found.header].range.start),
        depth: found.depth,
        termination: found.termination.to_string(),
        max_trips: found.max_trips.as_deref(),
        parallel: found.parallelism.to_string(),
        irreducible: found.is_irreducible,
    });
    Function {
        function: &facts.name,
        line: line(facts.range.start),
        dead: facts.is_dead,
        replaceable: facts.is_replaceable,
        attributes: &facts.attributes,
        blocks: blocks.collect(),
        loops: loops.collect(),
    }
}
