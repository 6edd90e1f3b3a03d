//! `similar`: the groups of similar regions, best saving first.

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use analysis::{Cancel, SimilarGroup};
use ropey::Rope;
use serde::Serialize;

use super::file::{self, Reading, SourceFile};
use super::output::Output;
use super::{Format, counted, finished, note};
use crate::render::harmless;

#[derive(clap::Args)]
pub struct Arguments {
    file: PathBuf,
    /// List also the groups that would save nothing
    #[arg(long)]
    no_cost: bool,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Serialize)]
struct Group<'a> {
    instructions: usize,
    saving: i64,
    regions: Vec<Region<'a>>,
}

#[derive(Serialize)]
struct Region<'a> {
    function: &'a str,
    line: usize,
    end_line: usize,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let name = file::name_of(&arguments.file);
    let snapshot = SourceFile::read(&arguments.file, arguments.reading)?.snapshot;
    let groups = finished(snapshot.similar_groups(arguments.no_cost, &Cancel::default()));
    let mut stdout = BufWriter::new(Output::new());
    for group in groups.iter().map(|group| describe(snapshot.text(), group)) {
        match arguments.format {
            Format::Json => writeln!(stdout, "{}", serde_json::to_string(&group)?)?,
            Format::Text => print(&mut stdout, &name, &group)?,
        }
    }
    stdout.flush()?;
    if arguments.format == Format::Text {
        let saving: i64 = groups.iter().map(|group| group.saving).sum();
        note(&match groups.len() {
            0 if arguments.no_cost => format!("{name}: no similar regions"),
            0 => format!("{name}: no similar regions that would save space"),
            count => format!("{name}: {}; outlining {}", counted(count, "group"), effect(saving)),
        });
    }
    Ok(ExitCode::SUCCESS)
}

fn describe<'a>(text: &Rope, group: &'a SimilarGroup) -> Group<'a> {
    let regions = group.regions.iter().map(|region| Region {
        function: &region.function,
        line: text.byte_to_line(region.range.start) + 1,
        end_line: text.byte_to_line(region.range.end) + 1,
    });
    Group { instructions: group.instructions, saving: group.saving, regions: regions.collect() }
}

fn print(out: &mut impl Write, file: &str, group: &Group<'_>) -> std::io::Result<()> {
    let Group { instructions, saving, regions } = group;
    let count = regions.len();
    writeln!(out, "{count} regions of {instructions} instructions; outlining {}", effect(*saving))?;
    for Region { function, line, end_line } in regions {
        writeln!(out, "{}", harmless(&format!("  {file}:{line}-{end_line} in @{function}")))?;
    }
    writeln!(out)
}

fn effect(saving: i64) -> String {
    let verb = if saving > 0 { "saves" } else { "adds" };
    format!("{verb} about {}", counted(saving.unsigned_abs() as usize, "byte"))
}
