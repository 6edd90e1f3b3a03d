//! What makes one `FileCheck` command fail whatever its input is: a prefix with no directive, a
//! `-NEXT` that follows nothing, or a capture that it has not seen defined.

use std::ops::Range;

use itertools::Itertools;

use super::slip::Slip;
use crate::diagnostic::{Code, nearest};
use crate::lit::captures::Binding;
use crate::lit::checks::{Checks, Reader};
use crate::lit::directive::Kind;
use crate::lit::file_check::named_prefixes;
use crate::lit::pattern::Capture;

/// Looking for a likely name takes a pass over the directives.
const MOST_SUGGESTIONS: usize = 50;

pub fn slips(checks: &Checks) -> Vec<Slip> {
    let mut slips = Vec::new();
    let mut undefined = Vec::new();
    for reader in &checks.readers {
        slips.extend(missing_directives(checks, reader));
        slips.extend(nothing_before(checks, reader));
        undefined.extend(undefined_captures(checks, reader).map(|used| (used, reader)));
    }
    let undefined = undefined.into_iter().unique_by(|(used, _)| used.range.start).enumerate();
    for (index, (used, reader)) in undefined {
        slips.push(undefined_capture(checks, reader, used, index < MOST_SUGGESTIONS));
    }
    slips.into_iter().unique_by(|slip| (slip.code, slip.range.clone())).collect()
}

fn missing_directives(checks: &Checks, reader: &Reader) -> Vec<Slip> {
    let has_directive = |prefix: &&String| {
        checks.directives.iter().any(|it| it.prefix == **prefix && reader.reads(it))
    };
    let prefixes = &reader.options.prefixes;
    if reader.options.allows_unused_prefixes {
        return Vec::new();
    }
    let (base, line) = (reader.run_line.start, &checks.text[reader.run_line.clone()]);
    let slip = |prefix: &String| {
        let message = format!("no directive has the prefix `{prefix}`, so `FileCheck` fails");
        let Some(named) = named_prefixes(line).find(|range| line[range.clone()] == **prefix) else {
            let word =
                line.find("FileCheck").map_or(0.."RUN".len(), |at| at..at + "FileCheck".len());
            return Slip::new(
                Code::CheckMissingDirective,
                base + word.start..base + word.end,
                message,
            );
        };
        let range = base + named.start..base + named.end;
        let slip = Slip::new(Code::CheckMissingDirective, range.clone(), message);
        match with_comma(&checks.text, range) {
            Some(listed) => slip.fix(format!("Remove `{prefix}` from the list"), listed, ""),
            None => slip,
        }
    };
    prefixes.iter().filter(|prefix| !has_directive(prefix)).map(slip).collect()
}

fn with_comma(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    if text[..range.start].ends_with(',') {
        return Some(range.start - 1..range.end);
    }
    text[range.end..].starts_with(',').then(|| range.start..range.end + 1)
}

fn nothing_before(checks: &Checks, reader: &Reader) -> Option<Slip> {
    let mut read = checks.directives.iter().filter(|directive| reader.reads(directive));
    let first = read.find(|directive| !matches!(directive.kind, Kind::Not | Kind::Dag))?;
    if !matches!(first.kind, Kind::Next | Kind::Same | Kind::Empty) {
        return None;
    }
    let (word, prefix) = (&checks.text[first.word.clone()], &first.prefix);
    let message = format!("`{word}:` goes on from an earlier match, but there is none");
    let slip = Slip::new(Code::CheckNothingBefore, first.word.clone(), message);
    if first.kind == Kind::Empty {
        return Some(slip);
    }
    let suffix = first.word.start + prefix.len();
    Some(slip.fix(format!("Change to `{prefix}`"), suffix..suffix + first.kind.suffix().len(), ""))
}

/// The first use of each name.
fn undefined_captures<'a>(
    checks: &'a Checks,
    reader: &'a Reader,
) -> impl Iterator<Item = &'a Capture> {
    let bindings = checks.bindings(reader).into_iter();
    let undefined = bindings.filter(|(_, binding)| matches!(binding, Binding::Undefined));
    undefined.map(|(used, _)| used).unique_by(|used| &used.name)
}

fn undefined_capture(checks: &Checks, reader: &Reader, used: &Capture, suggests: bool) -> Slip {
    let name = &used.name;
    let mut message = format!("the capture `{name}` is not defined above");
    if checks.readers.len() > 1 {
        message += &format!(" with the prefixes `{}`", reader.options.prefixes.join(","));
    }
    let visible = if suggests { checks.visible_at(used.range.start) } else { Vec::new() };
    let likely = nearest(name, visible.iter().map(|capture| capture.name.as_str()));
    let slip = Slip::new(Code::CheckUndefinedCapture, used.range.clone(), message).suggest(likely);
    let (before, end) = (&checks.text[..used.range.start], used.range.end);
    let Some(before) = before.strip_suffix("[[") else { return slip };
    let expression = if before.ends_with(['%', '@', '#']) { ":.*" } else { ":%.*" };
    slip.fix(format!("Define it here, as `[[{name}{expression}]]`"), end..end, expression)
}
