//! What is left unsaid: findings that an `allow` comment silences, and those that a `lit` test has
//! on purpose.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::Diagnostic;
use crate::diagnostic::{Code, Finding, Severity};
use crate::ir::ItemId;
use crate::source::{ItemKind, Marks, Source, TokenKind, Tokens};

/// Tones down the analyses' findings in a file with `RUN:` lines.
pub(super) fn for_lit_test(findings: &mut Vec<(ItemId, Finding)>) {
    let mut undefined = FxHashSet::default();
    findings.retain(|(item, finding)| {
        finding.code != Code::UndefinedBehavior || undefined.insert(*item)
    });
    for (_, finding) in findings.iter_mut().filter(|(_, finding)| finding.code == Code::EndlessLoop)
    {
        finding.severity = Severity::Hint;
    }
}

/// Drops the diagnostics that a `; ll-analyzer: allow(code, …)` comment covers.
pub(super) fn drop_allowed(source: &Source, diagnostics: &mut Vec<Diagnostic>) {
    let allowed = allowances(source);
    let is_allowed = |found: &Diagnostic| {
        allowed
            .iter()
            .any(|(code, range)| *code == found.code && range.contains(&found.range.start))
    };
    diagnostics.retain(|found| !is_allowed(found));
}

/// Each allowed code, with the bytes that it is allowed in.
pub(super) fn allowances(source: &Source) -> Vec<(Code, Range<usize>)> {
    let mut allowed = Vec::new();
    let file = source.text();
    for (index, item) in source
        .items()
        .iter()
        .enumerate()
        .filter(|(_, item)| item.marks.contains(Marks::ALLOW_COMMENT))
    {
        let (start, text) = (source.range(index).start, source.slice(source.range(index)));
        let mut tokens = Tokens::new(&text);
        while let Some(comment) = tokens.find(|token| token.kind == TokenKind::Comment) {
            let words =
                comment.text.trim_start_matches([';', ' ', '\t']).strip_prefix("ll-analyzer:");
            let Some((codes, _)) =
                words.and_then(|words| words.trim_start().strip_prefix("allow(")?.split_once(')'))
            else {
                continue;
            };
            // A comment of its own covers the next line with code, and one after code its own line.
            let next_code =
                tokens.clone().code().next().map_or(text.len(), |token| token.span.start as usize);
            let line = file.byte_to_line(
                start + if comment.starts_line { next_code } else { comment.span.start as usize },
            );
            let range = match item.kind {
                ItemKind::Preamble => 0..usize::MAX,
                _ => file.line_to_byte(line)..file.line_to_byte(line + 1),
            };
            allowed.extend(
                codes
                    .split(',')
                    .filter_map(|code| Some((code.trim().parse().ok()?, range.clone()))),
            );
        }
    }
    allowed
}
