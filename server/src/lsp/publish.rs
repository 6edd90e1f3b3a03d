//! The task that publishes one document's diagnostics for as long as it is open.
//!
//! Errors go out at once, with the earlier hints. The analyses start when typing pauses. The next
//! edit drops whatever is under way, so publications are in the order of the versions.

use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;

use analysis::{Cancel, Cancelled, Code, Diagnostic, Severity, Snapshot};
use serde_json::{Value, json};
use tokio::sync::{oneshot, watch};
use tower_lsp_server::Client;
use tower_lsp_server::gen_lsp_types as lsp;

use super::document::{Document, Findings, Judged, MOST_PROBLEMS, nearest};
use super::refinement;
use super::session::Session;
use super::settings::Settings;
use super::workers::Lane;
use crate::project::Level;
use crate::render::harmless;

const TYPING_PAUSE: Duration = Duration::from_millis(120);
/// In a larger file, the other hints do not wait for the search for similar regions.
const LARGEST_QUICK_SEARCH: usize = 1 << 20;
/// Time for cancelled queries to let go of a closed document.
const WINDING_DOWN: Duration = Duration::from_secs(1);
/// Shorter work shows no progress.
const LONG_WORK: Duration = Duration::from_millis(500);

type Diagnosed = Result<Vec<Diagnostic>, Cancelled>;

/// Tells our extensions whether a version has been analysed.
enum Status {}

impl lsp::Notification for Status {
    type Params = Value;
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
    tokio::time::sleep(WINDING_DOWN).await;
    session.workers.release_memory();
}

async fn publish(session: &Session, mut document: Document, pause: Duration) {
    let settings = document.settings.clone();
    let _progress = show_progress(session, &document);
    let snapshot = document.snapshot.clone();
    let diagnose = |lane, query: fn(&Snapshot, &Cancel) -> Diagnosed| {
        let snapshot = snapshot.clone();
        session.workers.run(lane, move |cancel| query(&snapshot, cancel))
    };
    if snapshot.is_large_log() {
        send_status(session, &document, "analyzing");
        let errors = diagnose(Lane::Errors, Snapshot::errors_of_steps).await;
        let state = if errors.is_ok() { "ready" } else { "failed" };
        send_findings(session, &mut document, &errors.unwrap_or_default(), &settings);
        send_status(session, &document, state);
        document.judged.is_complete = true;
        return session.keep_findings(&Document { is_analysed: true, ..document });
    }
    let errors = diagnose(Lane::Errors, |it, cancel| it.diagnostics(Severity::Error, cancel)).await;
    let mut known = errors.unwrap_or_default();
    send(session, &document, &known, &settings);
    send_status(session, &document, "analyzing");

    tokio::time::sleep(pause).await;
    if snapshot.text().len_bytes() > LARGEST_QUICK_SEARCH
        && let Ok(found) = diagnose(Lane::Analyses, Snapshot::incremental_diagnostics).await
    {
        let similar = document.findings.shown.iter().filter(|it| it.code == Code::SimilarRegion);
        known = found.into_iter().chain(similar.cloned()).collect();
        send_findings(session, &mut document, &known, &settings);
        session.keep_findings(&document);
    }
    let all = diagnose(Lane::Analyses, |it, cancel| it.diagnostics(Severity::Hint, cancel)).await;
    let state = if all.is_ok() { "ready" } else { "failed" };
    let all = match all {
        // A bug in the search must not take the other hints with it.
        Err(_) => diagnose(Lane::Analyses, Snapshot::incremental_diagnostics).await,
        found => found,
    };
    let mut all = all.unwrap_or(known);
    document.judged.is_complete = snapshot.pairs().is_empty();
    if !document.judged.is_complete {
        all.extend(
            document.findings.shown.iter().filter(|it| it.code == Code::NotRefined).cloned(),
        );
    }
    send_findings(session, &mut document, &all, &settings);
    if document.judged.is_complete {
        send_status(session, &document, state);
    }
    session.keep_findings(&Document { is_analysed: true, ..document });
}

/// Judges the pair that is nearest to the last edit among those that are left. Keeping the result makes
/// a new state of the document, and so starts on the next.
async fn judge_next_pair(session: &Session, mut document: Document) {
    let mut pairs = document.snapshot.pairs();
    document.verdicts.retain(&pairs);
    pairs.sort_by_key(|pair| pair.range().start.abs_diff(document.focus));
    let (count, next) = (pairs.len(), document.judged.judgements.len());
    let judgement = match pairs.into_iter().nth(next) {
        Some(pair) => refinement::judge(&session.workers, &document, pair).await,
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
        let snapshot = document.snapshot.clone();
        let errors = session
            .workers
            .run(Lane::Errors, move |cancel| snapshot.diagnostics(Severity::Error, cancel));
        send(session, &document, &errors.await.unwrap_or_default(), &document.settings);
    }
    if document.judged.is_complete {
        send_status(session, &document, "ready");
    }
    session.keep_findings(&document);
}

/// Takes the warnings and hints among `diagnostics` as the document's, and publishes them all.
fn send_findings(
    session: &Session,
    document: &mut Document,
    diagnostics: &[Diagnostic],
    settings: &Settings,
) {
    let findings = Arc::new(Findings::new(diagnostics, settings, document.focus));
    let earlier = std::mem::replace(&mut document.findings, findings);
    send(session, document, diagnostics, settings);
    if earlier.dead != document.findings.dead && session.abilities().refreshes_tokens {
        let client = session.client.clone();
        tokio::spawn(async move { client.semantic_tokens_refresh().await });
    }
}

/// Publishes the errors among `diagnostics`, and the document's warnings and hints.
fn send(session: &Session, document: &Document, diagnostics: &[Diagnostic], settings: &Settings) {
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
    let shown =
        nearest(errors.collect(), document.focus, MOST_PROBLEMS).chain(&document.findings.shown);
    let shown = shown.filter_map(|diagnostic| convert(document, diagnostic, settings)).collect();
    session.publish(document.uri.clone(), Some(document.version), shown);
}

fn send_status(session: &Session, document: &Document, state: &str) {
    if session.abilities().has_extension {
        let status = json!({ "uri": document.uri, "version": document.version, "state": state });
        session.outbox.notify::<Status>(status);
    }
}

pub fn convert(
    document: &Document,
    diagnostic: &Diagnostic,
    settings: &Settings,
) -> Option<lsp::Diagnostic> {
    const MOST_RELATED: usize = 20;
    let severity = match settings.level(diagnostic) {
        Level::Error => lsp::DiagnosticSeverity::Error,
        Level::Warning => lsp::DiagnosticSeverity::Warning,
        Level::Info => lsp::DiagnosticSeverity::Information,
        Level::Hint => lsp::DiagnosticSeverity::Hint,
        Level::Off => return None,
    };
    let related = diagnostic.related.iter().take(MOST_RELATED).map(|related| {
        let (location, message) =
            (document.location(&related.range), harmless(&related.message).into_owned());
        lsp::DiagnosticRelatedInformation { location, message }
    });
    Some(lsp::Diagnostic {
        range: document.positions().range(&diagnostic.range),
        severity: Some(severity),
        code: Some(diagnostic.code.as_str().to_owned().into()),
        source: Some("ll-analyzer".into()),
        message: harmless(&diagnostic.message).into_owned().into(),
        tags: (diagnostic.code == Code::DeadCode).then(|| vec![lsp::DiagnosticTag::Unnecessary]),
        related_information: (!diagnostic.related.is_empty()).then(|| related.collect()),
        ..lsp::Diagnostic::default()
    })
}

/// Shows progress from when the work has become long until the result is dropped.
fn show_progress(session: &Session, document: &Document) -> oneshot::Sender<()> {
    let (working, done) = oneshot::channel();
    if session.abilities().shows_progress {
        let path = document.uri.to_file_path().unwrap_or_default();
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        tokio::spawn(report_progress(session.client.clone(), name, done));
    }
    working
}

async fn report_progress(client: Client, name: String, mut done: oneshot::Receiver<()>) {
    static NEXT_TOKEN: AtomicI32 = AtomicI32::new(0);
    if tokio::time::timeout(LONG_WORK, &mut done).await.is_ok() {
        return;
    }
    let token = lsp::ProgressToken::Int(NEXT_TOKEN.fetch_add(1, Ordering::Relaxed));
    if client.create_work_done_progress(token.clone()).await.is_ok() {
        let progress = client.progress(token, "Analyzing").with_message(name).begin().await;
        _ = done.await;
        progress.finish().await;
    }
}
