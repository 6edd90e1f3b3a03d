//! The warnings and hints of the last finished analysis. They travel with the text through each edit,
//! so that they stay on screen until the next analysis replaces them.

use std::ops::Range;

use analysis::{Code, Diagnostic, Severity};
use itertools::Itertools;

use super::settings::Settings;
use crate::project::Level;

#[derive(Default)]
pub struct Findings {
    /// The warnings and hints that are published.
    pub shown: Vec<Diagnostic>,
    /// All dead code, in order and apart.
    pub dead: Vec<Range<usize>>,
}

impl Findings {
    pub fn new(diagnostics: &[Diagnostic], settings: &Settings, focus: usize) -> Findings {
        let is_shown = |diagnostic: &&Diagnostic| {
            diagnostic.severity != Severity::Error && settings.level(diagnostic) != Level::Off
        };
        let wanted = diagnostics.iter().filter(is_shown);
        let dead = wanted.clone().filter(|diagnostic| diagnostic.code == Code::DeadCode);
        let dead = dead.map(|diagnostic| diagnostic.range.clone()).coalesce(|a, b| {
            if b.start <= a.end { Ok(a.start..a.end.max(b.end)) } else { Err((a, b)) }
        });
        let (hints, graver): (Vec<_>, _) = wanted.partition(|it| settings.level(it) == Level::Hint);
        let hints = nearest(hints, focus, settings.diagnostics.max_hints);
        let shown = nearest(graver, focus, MOST_PROBLEMS).chain(hints).cloned().collect();
        Findings { shown, dead: dead.collect() }
    }

    /// The findings after an edit. One whose edge the edit touched is dropped.
    pub fn moved(&self, edited: &Range<usize>, length: usize) -> Findings {
        let shifted = |offset: usize| offset + length - edited.len();
        let moved = |range: &Range<usize>| match range {
            _ if range.end <= edited.start => Some(range.clone()),
            _ if edited.end <= range.start => Some(shifted(range.start)..shifted(range.end)),
            _ if range.start < edited.start && edited.end < range.end => {
                Some(range.start..shifted(range.end))
            }
            _ => None,
        };
        let shown = self.shown.iter().filter_map(|old| {
            let mut new = old.clone();
            new.range = moved(&old.range)?;
            new.related.retain_mut(|related| {
                let Some(range) = moved(&related.range) else { return false };
                related.range = range;
                true
            });
            Some(new)
        });
        Findings { shown: shown.collect(), dead: self.dead.iter().filter_map(moved).collect() }
    }
}

/// The most errors, and the most warnings, in one publication.
pub const MOST_PROBLEMS: usize = 1000;

/// The `most` diagnostics nearest to `focus`, in text order.
pub fn nearest(
    diagnostics: Vec<&Diagnostic>,
    focus: usize,
    most: usize,
) -> impl Iterator<Item = &Diagnostic> {
    let most = most.min(diagnostics.len());
    let kept = diagnostics.into_iter().k_smallest_by_key(most, |it| it.range.start.abs_diff(focus));
    kept.sorted_by_key(|diagnostic| diagnostic.range.start)
}
