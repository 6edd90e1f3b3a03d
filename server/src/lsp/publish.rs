//! The task that publishes one document's diagnostics for as long as it is open.
//!
//! Errors go out at once, with the earlier hints. The analyses start when typing pauses. The next
//! edit drops whatever is under way, so publications are in the order of the versions.

use std::sync::Arc;
use std::time::Duration;

use analysis::{Code, Diagnostic, Severity, Snapshot};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tower_lsp_server::gen_lsp_types as lsp;
use tower_lsp_server::jsonrpc::Result;

use super::document::{Document, Judged};
use super::findings::{Findings, MOST_PROBLEMS, nearest};
use super::session::{Diagnose, Session};
use super::workers::Lane;
use super::{diagnostic, memory, progress, refinement};

const TYPING_PAUSE: Duration = Duration::from_millis(120);
/// In a larger file, the other hints do not wait for the search for similar regions.
const LARGEST_QUICK_SEARCH: usize = 1 << 20;

/// Tells our extensions whether a version has been analysed.
#[derive(Serialize, Deserialize)]
struct Status {
    uri: lsp::Uri,
    version: i32,
    state: State,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Analyzing,
    Ready,
    Failed,
}

impl lsp::Notification for Status {
    type Params = Status;
    const METHOD: lsp::LspNotificationMethod<'static> =
        lsp::LspNotificationMethod::new("ll-analyzer/status");
    const MESSAGE_DIRECTION: lsp::MessageDirection = lsp::MessageDirection::ServerToClient;
}

pub async fn run(session: Arc<Session>, mut versions: watch::Receiver<Document>) {
    let mut pause = Duration::ZERO;
    loop {
        let document = versions.borrow_and_update().clone();
        let work = async {
            if !document.is_analysed {
                publish(&session, document, pause).await;
            } else if !document.judged.is_complete {
                judge_next_pair(&session, document).await;
            }
            std::future::pending().await
        };
        tokio::select! {
            biased;
            changed = versions.changed() => if changed.is_err() { break },
            () = work => {}
        }
        pause = TYPING_PAUSE;
    }
    drop(versions);
    memory::release_after_closing(&session.idle_pools).await;
}

async fn diagnose(document: &Document, lane: Lane, query: Diagnose) -> Result<Vec<Diagnostic>> {
    document.run(lane, move |document, cancel| query(&document.snapshot, cancel)).await
}

async fn errors(document: &Document) -> Vec<Diagnostic> {
    let query: Diagnose = |snapshot, cancel| snapshot.diagnostics(Severity::Error, cancel);
    diagnose(document, Lane::Errors, query).await.unwrap_or_default()
}

/// A large log is not analysed as a whole.
async fn publish_large_log(session: &Session, mut document: Document) {
    send_status(session, &document, State::Analyzing);
    let errors = diagnose(&document, Lane::Errors, Snapshot::errors_of_steps).await;
    let state = if errors.is_ok() { State::Ready } else { State::Failed };
    send_findings(session, &mut document, &errors.unwrap_or_default());
    send_status(session, &document, state);
    (document.is_analysed, document.judged.is_complete) = (true, true);
    session.keep_findings(&document);
}

async fn publish(session: &Session, mut document: Document, pause: Duration) {
    let _progress = progress::show(session, &document);
    if document.snapshot.is_large_log() {
        return publish_large_log(session, document).await;
    }
    let mut known = errors(&document).await;
    send(session, &document, &known);
    send_status(session, &document, State::Analyzing);

    tokio::time::sleep(pause).await;
    // Several modules are analysed in parallel below, rather than one by one here.
    if document.snapshot.is_one_module() {
        document.prepare(0).await;
    }
    let without_search = Snapshot::incremental_diagnostics;
    if document.snapshot.text().len_bytes() > LARGEST_QUICK_SEARCH
        && let Ok(found) = diagnose(&document, Lane::Analyses, without_search).await
    {
        let similar = document.findings.shown.iter().filter(|it| it.code == Code::SimilarRegion);
        known = found.into_iter().chain(similar.cloned()).collect();
        send_findings(session, &mut document, &known);
        session.keep_findings(&document);
    }
    let (all, state) = match diagnose(&document, Lane::Analyses, session.diagnose_fully).await {
        Ok(all) => (Ok(all), State::Ready),
        // A bug in the search must not take the other hints with it.
        Err(_) => (diagnose(&document, Lane::Analyses, without_search).await, State::Failed),
    };
    let mut all = all.unwrap_or(known);
    document.judged.is_complete = document.snapshot.pairs().is_empty();
    if !document.judged.is_complete {
        all.extend(
            document.findings.shown.iter().filter(|it| it.code == Code::NotRefined).cloned(),
        );
    }
    send_findings(session, &mut document, &all);
    if document.judged.is_complete {
        send_status(session, &document, state);
    }
    document.is_analysed = true;
    session.keep_findings(&document);
}

/// Judges the pair that is nearest to the last edit among those that are left. Keeping the result makes
/// a new state of the document, and so starts on the next.
async fn judge_next_pair(session: &Session, mut document: Document) {
    let mut pairs = document.snapshot.pairs();
    document.verdicts.retain(&pairs);
    pairs.sort_by_key(|pair| pair.range().start.abs_diff(document.focus));
    let (count, next) = (pairs.len(), document.judged.judgements.len());
    let judgement = match pairs.into_iter().nth(next) {
        Some(pair) => refinement::judge(&document, pair).await,
        None => None,
    };
    document.judged.is_complete = judgement.is_none() || next + 1 == count;
    document.judged.judgements.extend(judgement.map(Arc::new));

    let Judged { judgements, is_complete } = &document.judged;
    let is_outdated = |old: &Diagnostic| {
        old.code == Code::NotRefined
            && (*is_complete || judgements.iter().any(|it| it.pair().range() == old.range))
    };
    let kept = document.findings.shown.iter().filter(|old| !is_outdated(old)).cloned();
    let mut shown: Vec<Diagnostic> =
        kept.chain(judgements.iter().filter_map(|it| it.diagnostic())).collect();
    shown.sort_by_key(|diagnostic| diagnostic.range.start);
    if shown != document.findings.shown {
        document.findings = Arc::new(Findings { shown, dead: document.findings.dead.clone() });
        send(session, &document, &errors(&document).await);
    }
    if document.judged.is_complete {
        send_status(session, &document, State::Ready);
    }
    session.keep_findings(&document);
}

/// Takes the warnings and hints among `diagnostics` as the document's, and publishes them all.
fn send_findings(session: &Session, document: &mut Document, diagnostics: &[Diagnostic]) {
    let findings = Arc::new(Findings::new(diagnostics, &document.settings, document.focus));
    let earlier = std::mem::replace(&mut document.findings, findings);
    send(session, document, diagnostics);
    if earlier.dead != document.findings.dead && session.abilities().refreshes_tokens {
        let client = session.client.clone();
        tokio::spawn(async move { client.semantic_tokens_refresh().await });
    }
}

/// Publishes the errors among `diagnostics`, and the document's warnings and hints.
fn send(session: &Session, document: &Document, diagnostics: &[Diagnostic]) {
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    let shown =
        nearest(errors.collect(), document.focus, MOST_PROBLEMS).chain(&document.findings.shown);
    let shown =
        shown.filter_map(|it| diagnostic::convert(document, it, session.abilities())).collect();
    session.publish(document.uri.clone(), Some(document.version), shown);
}

fn send_status(session: &Session, document: &Document, state: State) {
    if session.abilities().has_extension {
        let status = Status { uri: document.uri.clone(), version: document.version, state };
        session.outbox.notify::<Status>(status);
    }
}
