//! `similar`: the groups of similar regions, best saving first.

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use analysis::{Cancel, SimilarGroup};
use ropey::Rope;
use serde::Serialize;

use super::file::{self, Reading, SourceFile};
use super::measure::{Sizing, measure};
use super::output::{self, Output};
use super::{Format, counted, finished, note};
use crate::render::harmless;

#[derive(clap::Args)]
pub struct Arguments {
    file: PathBuf,
    #[command(flatten)]
    sizing: Sizing,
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
    target: &'a str,
    measured: bool,
}

#[derive(Serialize)]
struct Region<'a> {
    function: &'a str,
    line: usize,
    end_line: usize,
    demangled: Option<&'a str>,
    source: Option<String>,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<ExitCode> {
    let name = file::name_of(&arguments.file);
    let snapshot = SourceFile::read(&arguments.file, &arguments.reading)?.snapshot;
    let sizing = &arguments.sizing;
    let mut groups = finished(snapshot.similar_groups(sizing.no_cost, &Cancel::default()));
    let mut sizes = None;
    if sizing.measure {
        let measured = measure(&snapshot, groups, sizing, &arguments.reading.tools)?;
        (groups, sizes) = (measured.groups, Some((measured.before, measured.after)));
    }
    groups.retain(|group| sizing.min_saving.is_none_or(|least| group.saving >= least));
    let mut stdout = BufWriter::new(Output::new());
    for group in groups.iter().map(|group| describe(snapshot.text(), group, sizing.measure)) {
        match arguments.format {
            Format::Json => writeln!(stdout, "{}", output::json(&group)?)?,
            Format::Text => print(&mut stdout, &name, &group)?,
        }
    }
    stdout.flush()?;
    if arguments.format == Format::Text {
        let count = counted(groups.len(), "group");
        note(&match (groups.first(), sizes) {
            (None, None) if sizing.no_cost => format!("{name}: no similar regions"),
            (None, _) => format!("{name}: no similar regions that would save space"),
            (Some(_), Some((before, after))) => {
                format!("{name}: {count}; outlining takes the code from {before} to {after} bytes")
            }
            (Some(first), None) => {
                let saving = groups.iter().map(|group| group.saving).sum();
                format!("{name}: {count}; outlining {}", effect(saving, false, &first.target))
            }
        });
    }
    Ok(ExitCode::SUCCESS)
}

fn describe<'a>(text: &Rope, group: &'a SimilarGroup, measured: bool) -> Group<'a> {
    let regions = group.regions.iter().map(|region| Region {
        function: &region.function,
        line: text.byte_to_line(region.range.start) + 1,
        end_line: text.byte_to_line(region.range.end) + 1,
        demangled: region.demangled.as_deref(),
        source: region.source.as_ref().map(|(path, line)| format!("{}:{line}", path.display())),
    });
    Group {
        instructions: group.instructions,
        saving: group.saving,
        regions: regions.collect(),
        target: &group.target,
        measured,
    }
}

fn print(out: &mut impl Write, file: &str, group: &Group<'_>) -> std::io::Result<()> {
    let (count, effect) = (group.regions.len(), effect(group.saving, group.measured, group.target));
    writeln!(out, "{count} regions of {} instructions; outlining {effect}", group.instructions)?;
    for Region { function, line, end_line, demangled, source } in &group.regions {
        let function = demangled.map_or_else(|| format!("@{function}"), str::to_owned);
        let source = source.as_ref().map(|place| format!(", from {place}")).unwrap_or_default();
        writeln!(
            out,
            "{}",
            harmless(&format!("  {file}:{line}-{end_line} in {function}{source}"))
        )?;
    }
    writeln!(out)
}

fn effect(saving: i64, is_measured: bool, target: &str) -> String {
    let verb = if saving > 0 { "saves" } else { "adds" };
    let bytes = counted(saving.unsigned_abs() as usize, "byte");
    if is_measured {
        format!("{verb} {bytes}, as measured")
    } else {
        format!("{verb} about {bytes} on {target}")
    }
}
