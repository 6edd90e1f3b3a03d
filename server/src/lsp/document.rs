//! One version of an open document.
//!
//! The warnings and hints of the last finished analysis travel with the text through each edit, so
//! that they stay on screen until the next analysis replaces them.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use analysis::{Code, Diagnostic, Judgement, Severity, Snapshot, Verdicts};
use itertools::Itertools;
use tower_lsp_server::gen_lsp_types as lsp;
use url::Url;

use super::changes::{self, Change, TooLarge};
use super::log_state::{RecordCache, StepVerdicts};
use super::positions::{Encoding, Positions};
use super::settings::Settings;
use crate::project::{Level, Project};

/// A few changes, as from several cursors, are an edit each, which keeps the results for the text
/// between them. More become one edit, because each edit takes a pass over the file's items.
const MOST_SEPARATE_CHANGES: usize = 8;

#[derive(Clone)]
pub struct Document {
    /// As the client spelt it.
    pub uri: Url,
    pub version: i32,
    pub snapshot: Snapshot,
    pub encoding: Encoding,
    pub project: Arc<Project>,
    /// The user's settings, filled in from the project's.
    pub settings: Arc<Settings>,
    /// Where the last edit was. When diagnostics are capped, those nearest to it are kept.
    pub focus: usize,
    pub findings: Arc<Findings>,
    /// Whether `findings` are of this very version.
    pub is_analysed: bool,
    pub judged: Judged,
    pub verdicts: Arc<Verdicts>,
    pub steps: Arc<StepVerdicts>,
    pub record: Arc<RecordCache>,
}

/// What is known of the pairs of one version.
#[derive(Clone, Default)]
pub struct Judged {
    pub judgements: Vec<Arc<Judgement>>,
    pub is_complete: bool,
}

#[derive(Default)]
pub struct Findings {
    /// The warnings and hints that are published.
    pub shown: Vec<Diagnostic>,
    /// All dead code, in order and apart.
    pub dead: Vec<Range<usize>>,
}

/// The file that a document is, or that it is the disassembly of.
pub fn path_of(uri: &Url) -> Option<PathBuf> {
    match uri.scheme() {
        "file" => uri.to_file_path().ok(),
        "ll-analyzer-bitcode" => {
            Url::parse(&format!("file://{}", uri.path())).ok()?.to_file_path().ok()
        }
        _ => None,
    }
}

impl Document {
    pub fn new(
        item: lsp::TextDocumentItem,
        encoding: Encoding,
        user: &Settings,
        project: Arc<Project>,
    ) -> Document {
        let settings = Arc::new(user.within(&project));
        Document {
            uri: item.uri,
            version: item.version,
            snapshot: Snapshot::with_options(&item.text, settings.options()),
            encoding,
            project,
            settings,
            focus: 0,
            findings: Arc::default(),
            is_analysed: false,
            judged: Judged::default(),
            verdicts: Arc::default(),
            steps: Arc::default(),
            record: Arc::default(),
        }
    }

    /// Has the document analysed again if its settings are new, and says whether they are.
    pub fn reconfigure(&mut self, user: &Settings) -> bool {
        let settings = user.within(&self.project);
        if settings == *self.settings {
            return false;
        }
        let options = settings.options();
        self.settings = Arc::new(settings);
        self.is_analysed = false;
        (self.judged, self.verdicts, self.steps) = Default::default();
        if options != self.snapshot.options() {
            self.snapshot = Snapshot::with_options(&self.snapshot.text().to_string(), options);
            self.findings = Arc::default();
        }
        true
    }

    pub fn positions(&self) -> Positions<'_> {
        Positions { text: self.snapshot.text(), encoding: self.encoding }
    }

    pub fn location(&self, range: &Range<usize>) -> lsp::Location {
        lsp::Location { uri: self.uri.clone(), range: self.positions().range(range) }
    }

    /// Applies the changes of one notification, each to the result of the one before.
    pub fn change(&mut self, changes: &[Change]) -> Result<(), TooLarge> {
        let at_once = if changes.len() <= MOST_SEPARATE_CHANGES { 1 } else { changes.len() };
        (self.judged, self.steps) = Default::default();
        for changes in changes.chunks(at_once) {
            let edit = changes::combine(self.positions(), changes)?;
            self.snapshot = self.snapshot.edit(edit.range.clone(), &edit.text);
            self.findings = Arc::new(self.findings.moved(&edit.range, edit.text.len()));
            self.focus = edit.range.start;
        }
        Ok(())
    }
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
    fn moved(&self, edited: &Range<usize>, length: usize) -> Findings {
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
            new.related
                .retain_mut(|related| moved(&related.range).map(|it| related.range = it).is_some());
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
