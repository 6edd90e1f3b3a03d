//! A diagnostic with its source lines, in the style of rustc.
//!
//! Only the lines that are shown are copied, and only the part of a long line around the place, so
//! the cost does not depend on the file.

use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use itertools::Itertools;
use ropey::Rope;

use super::findings::{File, Finding};
use crate::cli::file::name_of;
use crate::cli::place::line_and_column;
use crate::render::harmless;
use crate::{lines, project};

/// How many characters are kept before a place and from its start on, where a line is longer.
const BEFORE: usize = 60;
const AFTER: usize = 100;
/// A longer range is shown by its first line.
const MOST_LINES: usize = 12;
const MOST_RELATED: usize = 6;
/// A related place this many lines away is still in the same excerpt.
const NEAR: usize = 100;

/// A range to underline. Only related places have a label.
type Place<'a> = (Range<usize>, Option<&'a str>);

pub fn renderer(has_colour: bool) -> Renderer {
    let renderer = if has_colour { Renderer::styled() } else { Renderer::plain() };
    renderer.term_width(2 * (BEFORE + AFTER))
}

pub fn render(renderer: &Renderer, source: &File, finding: &Finding) -> String {
    let (file, text) = (name_of(&source.path), &source.text);
    if text.len_bytes() == 0 {
        return finish(renderer, heading(finding).element(Origin::path(file)));
    }
    let primary: Place = (shown_part(text, &finding.range), None);
    let related = finding.related.iter().take(MOST_RELATED);
    let elsewhere = related.clone().filter_map(|related| {
        let other = related.file.as_ref()?;
        let place = (shown_part(&other.text, &related.range), Some(&*related.message));
        Some(excerpt(&other.text, &[place]).0.path(name_of(&other.path)))
    });
    let related = related.filter(|related| related.file.is_none());
    let related = related.map(|it| (shown_part(text, &it.range), Some(&*it.message)));
    let (mut near, far): (Vec<Place>, Vec<Place>) =
        related.partition(|(range, _)| share_excerpt(text, &primary.0, range));
    near.insert(0, primary);

    let (line, column) = line_and_column(text, finding.range.start);
    let (snippet, cut_column) = excerpt(text, &near);
    let mut group = heading(finding)
        .element(snippet.path(file.clone()))
        .elements(far.chunks(1).map(|place| excerpt(text, place).0.path(file.clone())))
        .elements(elsewhere);
    if let more @ 1.. = finding.related.len().saturating_sub(MOST_RELATED) {
        group = group.element(Level::NOTE.message(format!("and {more} more")));
    }
    // The library works the column out from the excerpt, which may have been cut.
    let place = |column| format!("{file}:{line}:{column}");
    finish(renderer, group).replacen(&place(cut_column), &place(column), 1)
}

fn heading(finding: &Finding) -> Group<'_> {
    let level = match finding.verdict.level {
        project::Level::Error => Level::ERROR,
        project::Level::Warning => Level::WARNING,
        project::Level::Info => Level::INFO,
        project::Level::Hint | project::Level::Off => Level::HELP.with_name("hint"),
    };
    Group::with_title(level.primary_title(harmless(&finding.message)).id(finding.code.as_str()))
}

fn finish(renderer: &Renderer, group: Group) -> String {
    renderer.render(&[group]) + "\n"
}

/// The range without a final line end, or its first line if it has too many.
fn shown_part(text: &Rope, range: &Range<usize>) -> Range<usize> {
    let [start, end] = [range.start, range.end].map(|offset| offset.min(text.len_bytes()));
    let first = text.byte_to_line(start);
    let last = text.byte_to_line(end.saturating_sub(1).max(start));
    let last = if last - first < MOST_LINES { last } else { first };
    start..end.min(lines::content(text, last).end).max(start)
}

fn share_excerpt(text: &Rope, a: &Range<usize>, b: &Range<usize>) -> bool {
    let [line_a, line_b] = [a, b].map(|range| text.byte_to_line(range.start));
    match line_a.abs_diff(line_b) {
        0 => {
            a.start.abs_diff(b.start) < BEFORE
                || lines::content(text, line_a).len() <= BEFORE + AFTER
        }
        distance => distance <= NEAR,
    }
}

/// The lines from the first place to the last, and the column of `places[0]` in them.
fn excerpt<'a>(text: &Rope, places: &[Place<'a>]) -> (Snippet<'a, Annotation<'a>>, usize) {
    let ends: Vec<usize> = places.iter().flat_map(|(range, _)| [range.start, range.end]).collect();
    let lines: Vec<usize> = ends.iter().map(|&end| text.byte_to_line(end)).collect();
    let (first, last) = lines.iter().copied().minmax().into_option().unwrap_or_default();

    let (mut source, mut moved, mut column) = (String::new(), ends.clone(), 1);
    for line in first..=last {
        let content = lines::content(text, line);
        let [low, high] = [content.start, content.end].map(|offset| text.byte_to_char(offset));
        let here = || (0..ends.len()).filter(|&index| lines[index] == line);
        let anchor = here().next().map_or(low, |index| text.byte_to_char(ends[index]).min(high));
        let (left, right) = match high - low {
            length if length <= BEFORE + AFTER => (low, high),
            _ => (anchor.saturating_sub(BEFORE).max(low), (anchor + AFTER).min(high)),
        };
        let up_to = |end: usize| {
            let kept = text.slice(left..end.clamp(left, right)).to_string();
            format!("{}{}", if left > low { "..." } else { "" }, harmless(&kept))
        };
        for index in here() {
            let before = up_to(text.byte_to_char(ends[index]));
            moved[index] = source.len() + before.len();
            column = if index == 0 { before.chars().count() + 1 } else { column };
        }
        source += &up_to(right);
        source += if right < high { "...\n" } else { "\n" };
    }
    let annotations = places.iter().zip(moved.chunks(2)).map(|((_, label), span)| {
        let kind = if label.is_some() { AnnotationKind::Context } else { AnnotationKind::Primary };
        kind.span(span[0]..span[1]).label(label.map(harmless))
    });
    (Snippet::source(source).line_start(first + 1).annotations(annotations), column)
}
