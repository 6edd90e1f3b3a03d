//! A diagnostic with its source lines, in the style of rustc.
//!
//! Only the lines that are shown are copied, and only the part of a long line around the place, so
//! the cost does not depend on the file.

use std::ops::Range;

use analysis::{Code, Diagnostic, Severity};
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use ropey::Rope;

use super::place::line_and_column;
use crate::lines;
use crate::render::harmless;

/// How many characters are kept before a place and from its start on, where a line is longer.
const BEFORE: usize = 60;
const AFTER: usize = 100;
/// A longer range is shown by its first line.
const MOST_LINES: usize = 12;
const MOST_RELATED: usize = 6;

pub fn render(file: &str, text: &Rope, diagnostic: &Diagnostic) -> String {
    let mut places = vec![(diagnostic.range.clone(), None)];
    let related = diagnostic.related.iter().take(MOST_RELATED);
    places.extend(related.map(|related| (related.range.clone(), Some(&*related.message))));

    // The library would work the column out from the excerpt, which may have been cut.
    let (line, column) = line_and_column(text, diagnostic.range.start);
    let mut group = heading(diagnostic.severity, diagnostic.code, &diagnostic.message)
        .element(Origin::path(harmless(file)).line(line).char_column(column));
    for (range, label) in places {
        group = group.element(snippet(text, range, label));
    }
    if let more @ 1.. = diagnostic.related.len().saturating_sub(MOST_RELATED) {
        group = group.element(Level::NOTE.message(format!("and {more} more")));
    }
    finish(group)
}

pub fn render_without_source(file: &str, code: Code, message: &str) -> String {
    finish(heading(Severity::Error, code, message).element(Origin::path(harmless(file))))
}

fn heading(severity: Severity, code: Code, message: &str) -> Group<'_> {
    let level = match severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Hint => Level::HELP.with_name("hint"),
    };
    Group::with_title(level.primary_title(harmless(message)).id(code.as_str()))
}

fn finish(group: Group) -> String {
    Renderer::styled().term_width(2 * (BEFORE + AFTER)).render(&[group]) + "\n"
}

fn snippet<'a>(
    text: &Rope,
    range: Range<usize>,
    label: Option<&'a str>,
) -> Snippet<'a, Annotation<'a>> {
    let [start, end] = [range.start, range.end].map(|offset| offset.min(text.len_bytes()));
    let first = text.byte_to_line(start);
    let last = text.byte_to_line(end.saturating_sub(1).max(start));
    let last = if last - first < MOST_LINES { last } else { first };

    let (mut source, mut span) = (String::new(), 0..0);
    for line in first..=last {
        let content = lines::content(text, line);
        let [low, high] = [content.start, content.end].map(|offset| text.byte_to_char(offset));
        let [from, to] = [start, end].map(|offset| text.byte_to_char(offset).clamp(low, high));
        let (left, right) = match high - low {
            length if length <= BEFORE + AFTER => (low, high),
            _ => (from.saturating_sub(BEFORE).max(low), (from + AFTER).min(high)),
        };
        let piece = |range: Range<usize>| harmless(&text.slice(range).to_string()).into_owned();
        source += if left > low { "..." } else { "" };
        source += &piece(left..from);
        if line == first {
            span.start = source.len();
        }
        source += &piece(from..to.min(right));
        span.end = source.len();
        source += &piece(to.min(right)..right);
        source += if right < high { "...\n" } else { "\n" };
    }
    let kind = if label.is_some() { AnnotationKind::Context } else { AnnotationKind::Primary };
    let annotation = kind.span(span).label(label.map(harmless));
    Snippet::source(source).line_start(first + 1).annotation(annotation)
}
