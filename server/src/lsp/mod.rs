//! The language server.
//!
//! `transport` reads messages in order on one thread. `handlers` applies edits there, and sends
//! each query to `workers` with its own copy of the document. `publish` pushes diagnostics.

mod actions;
mod annotations;
mod changes;
mod document;
mod editing;
mod graph;
mod handlers;
mod index;
mod log_state;
mod navigation;
mod passes;
mod positions;
mod publish;
mod refinement;
mod session;
mod settings;
mod source;
mod tokens;
mod transport;
mod workers;
mod workspace;

pub use self::settings::Refinement;

use std::process::ExitCode;
use std::sync::Arc;

use tower_lsp_server::LspService;

use self::handlers::Server;
use self::index::Index;
use self::session::Session;
use self::transport::Outbox;
pub use self::transport::{read_frame, write_frame};
use self::workers::Workers;

pub fn run() -> anyhow::Result<ExitCode> {
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_max_level(tracing::Level::WARN)
        .init();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .max_blocking_threads(32)
        .thread_stack_size(crate::threads::STACK_SIZE)
        .build()?;
    let workers = Workers::new()?;
    let index = Index::start()?;
    let (outbox, writer) = Outbox::open();
    let (service, socket) = LspService::build(|client| {
        Server(Arc::new(Session::new(client, outbox.clone(), workers, index)))
    })
    .custom_method("ll-analyzer/cfg", Server::graph)
    .custom_method("ll-analyzer/source", Server::source)
    .custom_method("ll-analyzer/instructions", Server::instructions)
    .custom_method("ll-analyzer/history", Server::history)
    .custom_method("ll-analyzer/step", Server::step)
    .custom_method("ll-analyzer/provenance", Server::provenance)
    .custom_method("ll-analyzer/extractDump", Server::extract_dump)
    .custom_method("ll-analyzer/compare", Server::compare)
    .custom_method("ll-analyzer/pipeline", Server::pipeline)
    .finish();
    let was_shut_down = runtime.block_on(transport::serve(service, socket, &outbox));
    outbox.close();
    _ = writer.join();
    runtime.shutdown_background();
    Ok(if was_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
