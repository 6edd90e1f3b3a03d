//! The loop that takes each message to its handler.
//!
//! It stands in for the library's own loop, to promise three things that that one does not. A
//! handler runs up to its first `await` before the next message is read, so edits and requests keep
//! their order. A malformed message or a panic costs one error response. The end of input ends the server.

use std::io::Read;
use std::ops::ControlFlow;
use std::panic::AssertUnwindSafe;
use std::task::Poll;

use futures::{FutureExt, SinkExt, StreamExt};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc;
use tower_lsp_server::jsonrpc::{Error, Id, Request, Response};
use tower_lsp_server::{ClientSocket, LspService};
use tower_service::Service;

use super::changes;
use super::handlers::Server;
use crate::framing::read_frames;

enum Incoming {
    Call(Request),
    Reply(Response),
    /// JSON that is neither, with its `id` if it has one.
    Invalid(Id),
    NotJson(serde_json::Error),
}

/// Serves until `exit` or the end of input. Returns whether `shutdown` came first.
pub async fn serve(
    mut service: LspService<Server>,
    socket: ClientSocket,
    input: impl Read + Send + 'static,
) -> bool {
    let session = service.inner().0.clone();
    let mut inbox = read_in_background(input);
    let (calls_to_client, mut replies) = socket.split();
    let outbox = session.outbox.clone();
    tokio::spawn(calls_to_client.map(move |call| outbox.send(&call)).collect::<()>());

    let mut is_shut_down = false;
    while let Some(message) = inbox.recv().await {
        match message {
            Incoming::Call(call) => {
                if let Err(fault) = changes::check_ranges(&call) {
                    session
                        .warn_of_lost_change(&format!("a change with an invalid range ({fault})"));
                    continue;
                }
                let is_exit = call.method() == "exit";
                is_shut_down |= call.method() == "shutdown";
                let mut answer = Box::pin(answer(&mut service, call));
                if futures::poll!(&mut answer) == Poll::Pending {
                    tokio::spawn(answer);
                }
                if is_exit {
                    break;
                }
            }
            Incoming::Reply(reply) => _ = replies.send(reply).await,
            Incoming::Invalid(id) => {
                session.outbox.send(&Response::from_error(id, Error::invalid_request()));
            }
            Incoming::NotJson(fault) => {
                session.outbox.send(&Response::from_error(Id::Null, Error::parse_error()));
                session.warn_of_lost_change(&format!("a message that is not JSON ({fault})"));
            }
        }
    }
    // `exit` has cancelled the requests that were still running; let them say so.
    tokio::task::yield_now().await;
    is_shut_down
}

fn read_in_background(input: impl Read + Send + 'static) -> mpsc::UnboundedReceiver<Incoming> {
    let (sender, inbox) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        let forward = |body: &[u8]| match sender.send(decode(body)) {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        };
        if let Err(error) = read_frames(input, forward) {
            tracing::error!("{error:#}");
        }
    });
    inbox
}

fn decode(body: &[u8]) -> Incoming {
    let message: Value = match serde_json::from_slice(body) {
        Ok(message) => message,
        Err(fault) => return Incoming::NotJson(fault),
    };
    let id = Id::deserialize(&message["id"]).unwrap_or(Id::Null);
    if message.get("method").is_some() {
        serde_json::from_value(message).map_or(Incoming::Invalid(id), Incoming::Call)
    } else if message.get("result").or(message.get("error")).is_some() {
        // Its `id` is one of ours, so the answer must not carry it.
        serde_json::from_value(message).map_or(Incoming::Invalid(Id::Null), Incoming::Reply)
    } else {
        Incoming::Invalid(id)
    }
}

fn answer(service: &mut LspService<Server>, call: Request) -> impl Future<Output = ()> + use<> {
    let (id, outbox) = (call.id().cloned(), service.inner().0.outbox.clone());
    let unanswered = if call.method().starts_with("$/") {
        Error::method_not_found
    } else {
        Error::invalid_request
    };
    let handler = AssertUnwindSafe(service.call(call)).catch_unwind();
    async move {
        let outcome = handler.await;
        let Some(id) = id else { return };
        outbox.send(&match outcome {
            Ok(Ok(Some(response))) => response,
            // The library leaves an unknown `$/` request unanswered, and `exit` if it has an `id`.
            Ok(_) => Response::from_error(id, unanswered()),
            Err(_panic) => Response::from_error(id, Error::internal_error()),
        });
    }
}
