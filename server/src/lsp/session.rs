//! The state of a connection: the open documents, the settings and the worker threads.
//!
//! Only the protocol's thread changes it, and never across an `await`. A query works on its own
//! copy of a document, which is cheap.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use analysis::{Cancel, Cancelled, Code, MAX_FILE_SIZE};
use dashmap::DashMap;
use itertools::Itertools;
use serde_json::Value;
use tokio::sync::watch;
use tower_lsp_server::Client;
use tower_lsp_server::gen_lsp_types as lsp;
use tower_lsp_server::jsonrpc::{Error, Result};
use url::Url;

use super::document::{Document, path_of};
use super::index::Index;
use super::publish;
use super::settings::{Abilities, Settings};
use super::transport::Outbox;
use super::workers::{Lane, Workers};
use crate::project::{Project, Projects};

/// How often `ll-analyzer.toml` is looked at. Not every editor can watch a file, and none watches
/// above its workspace.
const PROJECT_INTERVAL: Duration = Duration::from_secs(1);

pub struct Session {
    pub client: Client,
    pub outbox: Outbox,
    pub workers: Workers,
    pub index: Arc<Index>,
    pub abilities: OnceLock<Abilities>,
    settings: watch::Sender<Arc<Settings>>,
    documents: DashMap<String, watch::Sender<Document>>,
}

/// Editors spell one file's URI in several ways.
fn key(uri: &Url) -> String {
    let path = (uri.scheme() == "file").then(|| uri.to_file_path().ok()).flatten();
    path.and_then(|path| path.into_os_string().into_string().ok())
        .unwrap_or_else(|| uri.to_string())
}

fn project_of(uri: &Url, projects: &mut Projects) -> anyhow::Result<Arc<Project>> {
    path_of(uri).map_or_else(|| Ok(Arc::default()), |path| projects.of(&path))
}

impl Session {
    pub fn new(client: Client, outbox: Outbox, workers: Workers, index: Arc<Index>) -> Session {
        let (abilities, settings, documents) = Default::default();
        Session { client, outbox, workers, index, abilities, settings, documents }
    }

    pub fn abilities(&self) -> &Abilities {
        self.abilities.get_or_init(Abilities::default)
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.settings.borrow().clone()
    }

    pub fn document(&self, uri: &Url) -> Option<Document> {
        Some(self.documents.get(&key(uri))?.borrow().clone())
    }

    /// In the order of their URIs.
    pub fn documents(&self) -> Vec<Document> {
        let documents = self.documents.iter().map(|entry| entry.borrow().clone());
        documents.sorted_by(|a, b| a.uri.cmp(&b.uri)).collect()
    }

    pub fn open(self: &Arc<Self>, item: lsp::TextDocumentItem) {
        if item.text.len() > MAX_FILE_SIZE {
            return self.refuse(item.uri);
        }
        // `watch_projects` reports a faulty file.
        let project = project_of(&item.uri, &mut Projects::default()).unwrap_or_default();
        if let Some(path) = path_of(&item.uri) {
            self.index.include(path);
        }
        let document = Document::new(item, self.abilities().encoding, &self.settings(), project);
        let key = key(&document.uri);
        let (sender, versions) = watch::channel(document);
        self.documents.insert(key, sender);
        tokio::spawn(publish::run(self.clone(), versions));
    }

    pub fn change(&self, params: lsp::DidChangeTextDocumentParams) {
        let uri = params.text_document.text_document_identifier.uri;
        let Some(mut document) = self.document(&uri) else { return };
        if document.change(&params.content_changes).is_err() {
            return self.refuse(uri);
        }
        (document.version, document.is_analysed) = (params.text_document.version, false);
        if let Some(sender) = self.documents.get(&key(&uri)) {
            sender.send_replace(document);
        }
    }

    pub fn close(&self, uri: &Url) {
        if let Some((_, sender)) = self.documents.remove(&key(uri)) {
            self.publish(sender.borrow().uri.clone(), None, Vec::new());
        }
    }

    /// Drops a document that is too large, and says so.
    fn refuse(&self, uri: Url) {
        self.documents.remove(&key(&uri));
        let limit = lsp::Diagnostic {
            severity: Some(lsp::DiagnosticSeverity::Error),
            code: Some(Code::Limit.as_str().to_owned().into()),
            message: crate::cli::TOO_LARGE.to_owned().into(),
            ..lsp::Diagnostic::default()
        };
        self.publish(uri, None, vec![limit]);
    }

    pub fn publish(&self, uri: Url, version: Option<i32>, diagnostics: Vec<lsp::Diagnostic>) {
        let params = lsp::PublishDiagnosticsParams { uri, version, diagnostics };
        self.outbox.notify::<lsp::PublishDiagnosticsNotification>(params);
    }

    /// Records how far a document's current version has been analysed. Only the end wakes anyone.
    pub fn keep_findings(&self, analysed: &Document) {
        if let Some(sender) = self.documents.get(&key(&analysed.uri)) {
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
    pub fn configure(&self, value: &Value) {
        let settings = match Settings::parse(value) {
            Ok(settings) if settings == *self.settings() => return,
            Ok(settings) => settings,
            Err(error) => {
                return self
                    .warn(format!("ll-analyzer keeps its settings: in the new ones, {error}"));
            }
        };
        for fault in settings.unknown_codes() {
            self.warn(format!("In the setting ll-analyzer.diagnostics.levels, {fault}"));
        }
        for sender in &self.documents {
            sender.send_if_modified(|document| document.reconfigure(&settings));
        }
        self.settings.send_replace(Arc::new(settings));
        self.refresh_annotations();
    }

    /// Keeps each open document's project current. A fault is reported once, and the last good
    /// settings stay until it is repaired.
    pub async fn watch_projects(self: Arc<Self>) {
        let mut reported = BTreeSet::new();
        loop {
            tokio::time::sleep(PROJECT_INTERVAL).await;
            let uris = self.documents.iter().map(|entry| entry.borrow().uri.clone()).collect_vec();
            let read = move |_: &Cancel| {
                let mut projects = Projects::default();
                Ok(uris.into_iter().map(|uri| (project_of(&uri, &mut projects), uri)).collect_vec())
            };
            let (mut faults, mut has_changed) = (BTreeSet::new(), false);
            for (project, uri) in self.workers.run(Lane::Request, read).await.unwrap_or_default() {
                match project {
                    Ok(project) => has_changed |= self.set_project(&uri, project),
                    Err(fault) => _ = faults.insert(format!("{fault:#}")),
                }
            }
            for fault in faults.difference(&reported) {
                self.warn(format!("ll-analyzer cannot use its settings file: {fault}"));
            }
            reported = faults;
            if has_changed {
                self.refresh_annotations();
            }
        }
    }

    /// Returns whether that changes the document's settings.
    fn set_project(&self, uri: &Url, project: Arc<Project>) -> bool {
        let Some(sender) = self.documents.get(&key(uri)) else { return false };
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
        uri: &Url,
        query: impl FnOnce(&Document, &Cancel) -> std::result::Result<Option<T>, Cancelled>
        + Send
        + 'static,
    ) -> Result<Option<T>> {
        let Some(document) = self.document(uri) else { return Ok(None) };
        self.workers.run(Lane::Request, move |cancel| query(&document, cancel)).await
    }

    /// Waits for the analyses of the current version, for a request that editors send on every
    /// keystroke and that would otherwise start them each time. An edit ends the wait with an error.
    pub async fn analysed(&self, uri: &Url) -> Result<()> {
        self.wait_until(uri, |document| document.is_analysed).await
    }

    /// The same, and also for the verdicts on its pairs.
    pub async fn judged(&self, uri: &Url) -> Result<()> {
        self.wait_until(uri, |document| document.judged.is_complete).await
    }

    /// Waits until a document has been edited or closed.
    pub async fn outdated(&self, document: &Document) {
        _ = self.wait_until(&document.uri, |now| now.version != document.version).await;
    }

    async fn wait_until(&self, uri: &Url, is_ready: impl Fn(&Document) -> bool) -> Result<()> {
        let Some(mut versions) = self.documents.get(&key(uri)).map(|sender| sender.subscribe())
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
