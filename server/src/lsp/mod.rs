//! The language server.
//!
//! `transport` reads messages in order on one thread. `handlers` applies edits there, and sends
//! each query to `workers` with its own copy of the document. `publish` pushes diagnostics.

mod abilities;
mod actions;
mod annotations;
mod capabilities;
mod changes;
mod configuration;
mod diagnostic;
mod document;
mod editing;
mod extensions;
mod findings;
mod graph;
mod handlers;
mod index;
mod log_hints;
mod log_state;
mod memory;
mod navigation;
mod outbox;
#[cfg(unix)]
mod parent;
mod passes;
mod positions;
mod preparation;
mod progress;
mod publish;
mod refinement;
mod session;
mod settings;
mod source;
mod tokens;
mod transport;
mod uri;
mod workers;
mod workspace;

use std::io::{self, Read, Write};
use std::process::ExitCode;
use std::sync::Arc;

use analysis::Severity;
use tower_lsp_server::LspService;

use self::handlers::Server;
use self::index::Index;
use self::outbox::Outbox;
use self::session::{Diagnose, Session};
pub use self::settings::Refinement;

pub fn run() -> anyhow::Result<ExitCode> {
    crate::log_to_standard_error();
    memory::tune_allocator();
    serve(io::stdin(), io::stdout(), |snapshot, cancel| {
        snapshot.diagnostics(Severity::Hint, cancel)
    })
}

fn serve(
    input: impl Read + Send + 'static,
    output: impl Write + Send + 'static,
    diagnose_fully: Diagnose,
) -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .thread_stack_size(crate::threads::STACK_SIZE)
        .build()?;
    let index = Index::start()?;
    let (outbox, writer) = Outbox::open(output);
    let service = LspService::build(|client| {
        Server(Arc::new(Session::new(client, outbox.clone(), index, diagnose_fully)))
    });
    let (service, socket) = extensions::add_requests(service).finish();
    let was_shut_down = runtime.block_on(transport::serve(service, socket, input));
    outbox.close();
    _ = writer.join();
    runtime.shutdown_background();
    Ok(if was_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;

    use serde_json::{Value, json};

    use super::*;
    use crate::framing::{read_frames, write_frame};

    /// No file is known to make the search fail, so this server is given one that does.
    #[test]
    fn a_failed_search_for_similar_regions_leaves_the_other_hints() {
        let ((input, mut to_server), (from_server, output)) =
            (io::pipe().unwrap(), io::pipe().unwrap());
        let server = std::thread::spawn(|| serve(input, output, |_, _| panic!("on purpose")));
        let text = "define i8 @f(i8 %a) {\n  %x = add i8 %a, 1\n  ret i8 %a\n}\n";
        let document = json!({ "uri": "a:b", "languageId": "llvm", "version": 1, "text": text });
        let client = json!({ "processId": null, "capabilities": { "experimental": { "llAnalyzer": true } } });
        for message in [
            json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client }),
            json!({ "jsonrpc": "2.0", "method": "textDocument/didOpen", "params": { "textDocument": document } }),
        ] {
            write_frame(&mut to_server, message.to_string().as_bytes()).unwrap();
        }
        let mut received = Vec::new();
        let receive = |body: &[u8]| {
            let params = serde_json::from_slice::<Value>(body).unwrap()["params"].take();
            let is_last = params["state"].as_str().is_some_and(|state| state != "analyzing");
            received.push(params);
            if is_last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        read_frames(from_server, receive).unwrap();
        let [.., published, status] = &received[..] else { panic!("{received:?}") };
        assert_eq!(published["diagnostics"][0]["code"], "dead-code");
        assert_eq!(status["state"], "failed");
        drop(to_server);
        server.join().unwrap().unwrap();
    }
}
