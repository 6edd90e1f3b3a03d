//! The state of a connection: the open documents, the settings and the worker threads.
//!
//! Only the protocol's thread changes it, and never across an `await`. A query works on its own
//! copy of a document, which is cheap.

use std::sync::{Arc, OnceLock};

use analysis::{Cancel, Cancelled, Code, Diagnostic, MAX_FILE_SIZE, Snapshot};
use dashmap::DashMap;
use itertools::Itertools;
use serde_json::Value;
use tokio::sync::watch;
use tower_lsp_server::Client;
use tower_lsp_server::gen_lsp_types::{self as lsp, Uri};
use tower_lsp_server::jsonrpc::{Error, Result};

use super::abilities::Abilities;
use super::document::Document;
use super::index::Index;
use super::outbox::Outbox;
use super::settings::Settings;
use super::uri::{Identity, path_of};
use super::workers::{IdlePools, Lane, Workers};
use crate::project::{Project, Projects};

pub type Diagnose = fn(&Snapshot, &Cancel) -> std::result::Result<Vec<Diagnostic>, Cancelled>;

pub struct Session {
    pub client: Client,
    pub outbox: Outbox,
    pub idle_pools: IdlePools,
    pub index: Arc<Index>,
    /// Gives all diagnostics, `similar-region` included.
    pub diagnose_fully: Diagnose,
    pub abilities: OnceLock<Abilities>,
    /// What `initializationOptions` has set.
    pub initial_settings: OnceLock<Value>,
    settings: watch::Sender<Arc<Settings>>,
    documents: DashMap<Identity, watch::Sender<Document>>,
    /// For queries that concern no one document.
    workers: Workers,
}

pub fn project_of(uri: &Uri, projects: &mut Projects) -> anyhow::Result<Arc<Project>> {
    path_of(uri).map_or_else(|| Ok(Arc::default()), |path| projects.of(&path))
}

impl Session {
    pub fn new(
        client: Client,
        outbox: Outbox,
        index: Arc<Index>,
        diagnose_fully: Diagnose,
    ) -> Session {
        let idle_pools = IdlePools::default();
        Session {
            client,
            outbox,
            workers: Workers::new(&idle_pools),
            idle_pools,
            index,
            diagnose_fully,
            abilities: OnceLock::new(),
            initial_settings: OnceLock::new(),
            settings: watch::Sender::default(),
            documents: DashMap::new(),
        }
    }

    pub fn abilities(&self) -> &Abilities {
        self.abilities.get_or_init(Abilities::default)
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.settings.borrow().clone()
    }

    pub fn document(&self, uri: &Uri) -> Option<Document> {
        Some(self.documents.get(&Identity::of(uri))?.borrow().clone())
    }

    /// In the order of their URIs.
    pub fn documents(&self) -> Vec<Document> {
        let documents = self.documents.iter().map(|entry| entry.borrow().clone());
        documents.sorted_by(|a, b| a.uri.0.cmp(&b.uri.0)).collect()
    }

    /// Gives the document's versions as they come, unless it is too large.
    pub fn open(&self, item: lsp::TextDocumentItem) -> Option<watch::Receiver<Document>> {
        if item.text.len() > MAX_FILE_SIZE {
            self.refuse(item.uri);
            return None;
        }
        // `watch_projects` reports a faulty file.
        let project = project_of(&item.uri, &mut Projects::default()).unwrap_or_default();
        if let Some(path) = path_of(&item.uri) {
            self.index.include(path);
        }
        let (identity, workers) = (Identity::of(&item.uri), Workers::new(&self.idle_pools));
        let encoding = self.abilities().encoding;
        let (sender, versions) =
            watch::channel(Document::new(item, encoding, &self.settings(), project, workers));
        self.documents.insert(identity, sender);
        Some(versions)
    }

    pub fn change(&self, params: lsp::DidChangeTextDocumentParams) {
        let uri = params.text_document.text_document_identifier.uri;
        let Some(mut document) = self.document(&uri) else { return };
        if document.change(&params.content_changes).is_err() {
            return self.refuse(uri);
        }
        (document.version, document.is_analysed) = (params.text_document.version, false);
        if let Some(sender) = self.documents.get(&Identity::of(&uri)) {
            sender.send_replace(document);
        }
    }

    pub fn close(&self, uri: &Uri) {
        if let Some((_, sender)) = self.documents.remove(&Identity::of(uri)) {
            self.publish(sender.borrow().uri.clone(), None, Vec::new());
        }
    }

    /// Drops a document that is too large, and says so.
    fn refuse(&self, uri: Uri) {
        self.documents.remove(&Identity::of(&uri));
        let limit = lsp::Diagnostic {
            severity: Some(lsp::DiagnosticSeverity::Error),
            code: Some(Code::Limit.as_str().to_owned().into()),
            message: crate::cli::TOO_LARGE.to_owned().into(),
            ..lsp::Diagnostic::default()
        };
        self.publish(uri, None, vec![limit]);
    }

    pub fn publish(&self, uri: Uri, version: Option<i32>, diagnostics: Vec<lsp::Diagnostic>) {
        let params = lsp::PublishDiagnosticsParams { uri, version, diagnostics };
        self.outbox.notify::<lsp::PublishDiagnosticsNotification>(params);
    }

    /// Records how far a document's current version has been analysed. Only the end wakes anyone.
    pub fn keep_findings(&self, analysed: &Document) {
        if let Some(sender) = self.documents.get(&Identity::of(&analysed.uri)) {
            sender.send_if_modified(|document| {
                if document.version != analysed.version {
                    return false;
                }
                document.findings = analysed.findings.clone();
                document.is_analysed = analysed.is_analysed;
                document.judged = analysed.judged.clone();
                analysed.is_analysed
            });
        }
    }

    /// Takes new settings, and has everything that depends on them shown again.
    pub fn set_settings(&self, settings: Settings) {
        if settings == *self.settings() {
            return;
        }
        for fault in settings.unknown_codes() {
            self.warn(format!("In the setting ll-analyzer.diagnostics.levels, {fault}"));
        }
        for sender in &self.documents {
            sender.send_if_modified(|document| document.reconfigure(&settings));
        }
        self.settings.send_replace(Arc::new(settings));
        self.refresh_annotations();
    }

    /// Returns whether that changes the document's settings.
    pub fn set_project(&self, uri: &Uri, project: Arc<Project>) -> bool {
        let Some(sender) = self.documents.get(&Identity::of(uri)) else { return false };
        sender.send_if_modified(|document| {
            document.project = project;
            document.reconfigure(&self.settings())
        })
    }

    pub fn warn(&self, message: String) {
        // VS Code makes a link of `[a](b)` in a message, and this one may quote a file.
        let (client, message) = (self.client.clone(), message.replace("](", "] ("));
        tokio::spawn(async move { client.show_message(lsp::MessageType::Warning, message).await });
    }

    /// Says that a message was ignored, after which an open document may differ from the editor's.
    pub fn warn_of_lost_change(&self, what: &str) {
        tracing::warn!("ignored {what}");
        if !self.documents.is_empty() {
            self.warn(format!(
                "ll-analyzer ignored {what}. If a file's results look wrong, close it and open it again."
            ));
        }
    }

    pub fn refresh_annotations(&self) {
        let client = self.client.clone();
        let Abilities { refreshes_hints, refreshes_lenses, .. } = *self.abilities();
        let has_documents = !self.documents.is_empty();
        tokio::spawn(async move {
            if has_documents && refreshes_hints {
                _ = client.inlay_hint_refresh().await;
            }
            if has_documents && refreshes_lenses {
                _ = client.code_lens_refresh().await;
            }
        });
    }

    /// Answers from the document as it is now, or with `None` if it is not open.
    pub async fn query<T: Send + 'static>(
        &self,
        uri: &Uri,
        query: impl FnOnce(&Document, &Cancel) -> std::result::Result<Option<T>, Cancelled>
        + Send
        + 'static,
    ) -> Result<Option<T>> {
        let Some(document) = self.document(uri) else { return Ok(None) };
        document.run(Lane::Request, query).await
    }

    /// The same for a query that reads the analyses at a position, which all such queries share.
    pub async fn query_analyses<T: Send + 'static>(
        &self,
        uri: &Uri,
        position: lsp::Position,
        query: impl FnOnce(&Document, &Cancel) -> std::result::Result<Option<T>, Cancelled>
        + Send
        + 'static,
    ) -> Result<Option<T>> {
        let Some(document) = self.document(uri) else { return Ok(None) };
        let offset = document.positions().offset(position);
        if let Some(module) = document.snapshot.module_analysed_for(offset) {
            document.prepare(module).await;
        }
        document.run(Lane::Request, query).await
    }

    /// Answers from all open documents, as they are now.
    pub async fn query_all<T: Send + 'static>(
        &self,
        query: impl FnOnce(Vec<Document>, &Cancel) -> std::result::Result<T, Cancelled> + Send + 'static,
    ) -> Result<T> {
        let open = self.documents();
        let size = open.iter().map(|document| document.snapshot.text().len_bytes()).sum();
        self.workers.run(Lane::Request, size, move |cancel| query(open, cancel)).await
    }

    /// Waits for the analyses of the current version, for a request that editors send on every
    /// keystroke and that would otherwise start them each time. An edit ends the wait with an error.
    pub async fn analysed(&self, uri: &Uri) -> Result<()> {
        self.wait_until(uri, |document| document.is_analysed).await
    }

    /// The same, and also for the verdicts on its pairs.
    pub async fn judged(&self, uri: &Uri) -> Result<()> {
        self.wait_until(uri, |document| document.judged.is_complete).await
    }

    /// Waits until a document has been edited or closed.
    pub async fn outdated(&self, document: &Document) {
        _ = self.wait_until(&document.uri, |now| now.version != document.version).await;
    }

    async fn wait_until(&self, uri: &Uri, is_ready: impl Fn(&Document) -> bool) -> Result<()> {
        let Some(mut versions) =
            self.documents.get(&Identity::of(uri)).map(|sender| sender.subscribe())
        else {
            return Ok(());
        };
        let version = versions.borrow().version;
        let settled = versions.wait_for(|now| is_ready(now) || now.version != version).await;
        match settled {
            Ok(now) if now.version == version => Ok(()),
            _ => Err(Error::content_modified()),
        }
    }
}
