//! `explain`: the hover at a place.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use analysis::Cancel;
use anyhow::Context;
use bstr::ByteSlice;
use clap::builder::{OsStringValueParser, TypedValueParser};

use super::file::{Reading, SourceFile};
use super::{finished, note, output, place};
use crate::passes::Record;
use crate::project::Projects;
use crate::render;

#[derive(clap::Args)]
pub struct Arguments {
    /// Without a column, what the line defines, or else its instruction
    #[arg(value_name = "FILE:LINE[:COLUMN]", value_parser = OsStringValueParser::new().try_map(parse_place), allow_hyphen_values = true)]
    place: Place,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone)]
struct Place {
    file: PathBuf,
    line: usize,
    column: Option<usize>,
}

/// A file's name need not be UTF-8.
fn parse_place(text: OsString) -> Result<Place, &'static str> {
    fn last_number(text: &[u8]) -> Option<(&[u8], usize)> {
        let (rest, number) = text.rsplit_once_str(":")?;
        Some((rest, number.to_str().ok()?.parse().ok()?))
    }
    let (rest, last) = last_number(text.as_encoded_bytes())
        .ok_or("a line number must follow the file, as in `a.ll:12`")?;
    Ok(match last_number(rest) {
        Some((file, line)) => Place { file: file.to_path_lossy().into(), line, column: Some(last) },
        None => Place { file: rest.to_path_lossy().into(), line: last, column: None },
    })
}

pub fn run(Arguments { place, reading }: &Arguments) -> anyhow::Result<ExitCode> {
    let project = Projects::default().of(&place.file)?;
    let snapshot = SourceFile::read_in(&place.file, &project, reading)?.snapshot;
    let text = snapshot.text();
    let offset = match place.column {
        Some(column) => place::offset(text, place.line, column)?,
        None => snapshot.subject(place::line_range(text, place.line)?),
    };
    // The hover of a large file leaves out what has not been worked out beforehand.
    finished(snapshot.analyse(&Cancel::default()));
    finished(snapshot.similar_groups(false, &Cancel::default()));
    let hover = finished(snapshot.hover(offset, &Cancel::default()));
    let mut hover = hover.with_context(|| {
        format!("there is nothing to explain at this place in line {}", place.line)
    })?;
    match Record::beside(&place.file) {
        Ok(Some(record)) => {
            hover.markup.section(snapshot.remarks_hover(offset, &record.remarks, &record.name))
        }
        Ok(None) => {}
        Err(error) => note(&format!("warning: {error:#}")),
    }
    project.source_map.apply_to_links(&mut hover.markup);
    output::print(render::plain(&hover.markup, text) + "\n")?;
    Ok(ExitCode::SUCCESS)
}
