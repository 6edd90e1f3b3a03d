//! One version of an open document.

use std::ops::Range;
use std::sync::Arc;

use analysis::{Cancel, Cancelled, Judgement, Snapshot, Verdicts};
use tower_lsp_server::gen_lsp_types as lsp;
use tower_lsp_server::jsonrpc::Result as Response;

use super::changes::{self, Change, TooLarge};
use super::findings::Findings;
use super::log_state::{RecordCache, StepVerdicts};
use super::positions::{Encoding, Positions};
use super::preparation::{Preparation, Preparations};
use super::settings::Settings;
use super::workers::{Lane, Workers};
use crate::project::Project;

/// A few changes, as from several cursors, are an edit each, which keeps the results for the text
/// between them. More become one edit, because each edit takes a pass over the file's items.
const MOST_SEPARATE_CHANGES: usize = 8;

#[derive(Clone)]
pub struct Document {
    /// As the client spelt it.
    pub uri: lsp::Uri,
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
    workers: Workers,
    preparations: Arc<Preparations>,
}

/// What is known of the pairs of one version.
#[derive(Clone, Default)]
pub struct Judged {
    pub judgements: Vec<Arc<Judgement>>,
    pub is_complete: bool,
}

impl Document {
    pub fn new(
        item: lsp::TextDocumentItem,
        encoding: Encoding,
        user: &Settings,
        project: Arc<Project>,
        workers: Workers,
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
            workers,
            preparations: Arc::default(),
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
            (self.findings, self.preparations) = Default::default();
        }
        true
    }

    /// Runs a query on a copy of this version.
    pub async fn run<T: Send + 'static>(
        &self,
        lane: Lane,
        query: impl FnOnce(&Document, &Cancel) -> Result<T, Cancelled> + Send + 'static,
    ) -> Response<T> {
        // A query that does not stop must not keep the version's analyses from being cancelled.
        let copy = Document { preparations: Arc::default(), ..self.clone() };
        let size = self.snapshot.text().len_bytes();
        self.workers.run(lane, size, move |cancel| query(&copy, cancel)).await
    }

    /// Waits for the analyses of a module. If they fail, the query that needs them reports it.
    pub fn prepare(&self, module: usize) -> Preparation {
        let (workers, snapshot) = (self.workers.clone(), self.snapshot.clone());
        self.preparations.of(module, async move {
            let size = snapshot.text().len_bytes();
            let query = move |cancel: &Cancel| snapshot.prepare_module(module, cancel);
            _ = workers.run(Lane::Analyses, size, query).await;
        })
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
        (self.judged, self.steps, self.preparations) = Default::default();
        for changes in changes.chunks(at_once) {
            let edit = changes::combine(self.positions(), changes)?;
            self.snapshot = self.snapshot.edit(edit.range.clone(), &edit.text);
            self.findings = Arc::new(self.findings.moved(&edit.range, edit.text.len()));
            self.focus = edit.range.start;
        }
        Ok(())
    }
}
