//! The editor's sign that a document is being analysed.

use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;

use tokio::sync::oneshot;
use tower_lsp_server::Client;
use tower_lsp_server::gen_lsp_types as lsp;

use super::document::Document;
use super::session::Session;
use super::uri::path_of;

/// Shorter work shows no progress.
const LONG_WORK: Duration = Duration::from_millis(500);

/// Shows progress from when the work has become long until the result is dropped.
pub fn show(session: &Session, document: &Document) -> oneshot::Sender<()> {
    let (working, done) = oneshot::channel();
    if session.abilities().shows_progress {
        let path = path_of(&document.uri).unwrap_or_default();
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        tokio::spawn(report(session.client.clone(), name, done));
    }
    working
}

async fn report(client: Client, name: String, mut done: oneshot::Receiver<()>) {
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
