//! Messages in and out over standard input and output.
//!
//! This stands in for the library's own loop, to promise three things that it does not. A handler
//! runs up to its first `await` before the next message is read, so edits and requests keep their
//! order. A malformed message or a panic costs one error response. The end of input ends the server.

use std::io::{self, BufRead, Read, Write};
use std::panic::AssertUnwindSafe;
use std::task::Poll;
use std::thread::JoinHandle;

use futures::{FutureExt, SinkExt, StreamExt};
use serde::Serialize;
use serde_json::Value;
use tokio::sync::mpsc;
use tower_lsp_server::gen_lsp_types::Notification;
use tower_lsp_server::jsonrpc::{Error, Id, Request, Response};
use tower_lsp_server::{ClientSocket, LanguageServer, LspService};
use tower_service::Service;

enum Incoming {
    Call(Request),
    Reply(Response),
    /// What to answer to something that is neither.
    Malformed(Response),
}

/// The way out to the client. It carries a message's body, or `None` to stop writing.
#[derive(Clone)]
pub struct Outbox(std::sync::mpsc::Sender<Option<Vec<u8>>>);

impl Outbox {
    /// Also gives the thread that writes.
    pub fn open() -> (Outbox, JoinHandle<io::Result<()>>) {
        let (sender, bodies) = std::sync::mpsc::channel::<Option<Vec<u8>>>();
        let write =
            move || bodies.into_iter().map_while(|it| it).try_for_each(|it| write_frame(&it));
        (Outbox(sender), std::thread::spawn(write))
    }

    fn send(&self, message: &impl Serialize) {
        _ = self.0.send(Some(serde_json::to_vec(message).expect("a message is plain JSON")));
    }

    /// The library would first build a tree of JSON values, which is most of a keystroke's time.
    pub fn notify<N: Notification>(&self, params: N::Params) {
        #[derive(Serialize)]
        struct Message<'a, P> {
            jsonrpc: &'a str,
            method: &'a str,
            params: P,
        }
        self.send(&Message { jsonrpc: "2.0", method: N::METHOD.as_str(), params });
    }

    pub fn close(self) {
        _ = self.0.send(None);
    }
}

/// Serves until `exit` or the end of input. Returns whether `shutdown` came first.
pub async fn serve<S: LanguageServer>(
    mut service: LspService<S>,
    socket: ClientSocket,
    outbox: &Outbox,
) -> bool {
    let (sender, mut inbox) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        let mut stdin = io::stdin().lock();
        while let Ok(Some(body)) = read_frame(&mut stdin)
            && sender.send(decode(body)).is_ok()
        {}
    });
    let (calls_to_client, mut replies) = socket.split();
    let forward = outbox.clone();
    tokio::spawn(calls_to_client.map(move |call| forward.send(&call)).collect::<()>());

    let mut is_shut_down = false;
    while let Some(message) = inbox.recv().await {
        match message {
            Incoming::Call(call) => {
                let is_exit = call.method() == "exit";
                is_shut_down |= call.method() == "shutdown";
                let mut answer = Box::pin(answer(&mut service, call, outbox.clone()));
                if futures::poll!(&mut answer) == Poll::Pending {
                    tokio::spawn(answer);
                }
                if is_exit {
                    break;
                }
            }
            Incoming::Reply(reply) => _ = replies.send(reply).await,
            Incoming::Malformed(response) => outbox.send(&response),
        }
    }
    // `exit` has cancelled the requests that were still running; let them say so.
    tokio::task::yield_now().await;
    is_shut_down
}

fn answer<S: LanguageServer>(
    service: &mut LspService<S>,
    call: Request,
    outbox: Outbox,
) -> impl Future<Output = ()> + use<S> {
    let id = call.id().cloned();
    let handler = AssertUnwindSafe(service.call(call)).catch_unwind();
    async move {
        let response = handler.await.ok().and_then(|outcome| outcome.ok().flatten());
        if let Some(id) = id {
            outbox.send(
                &response.unwrap_or_else(|| Response::from_error(id, Error::internal_error())),
            );
        }
    }
}

/// The next message's body. Whatever stands before its `Content-Length` header is skipped.
pub fn read_frame(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut length: Option<u64> = None;
    loop {
        let mut line = Vec::new();
        if input.read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
        let line = String::from_utf8_lossy(&line).to_ascii_lowercase();
        if let Some((_, value)) = line.rsplit_once("content-length:") {
            length = value.trim().parse().ok();
        } else if let Some(length) = length.filter(|_| line.trim().is_empty()) {
            let mut body = Vec::new();
            input.take(length).read_to_end(&mut body)?;
            return Ok(Some(body));
        }
    }
}

pub fn write_frame(body: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    write!(stdout, "Content-Length: {}\r\n\r\n", body.len())?;
    stdout.write_all(body)?;
    stdout.flush()
}

fn decode(body: Vec<u8>) -> Incoming {
    let parsed = serde_json::from_slice::<Value>(&body)
        .or_else(|_| serde_json::from_str(&mend_surrogates(&String::from_utf8_lossy(&body))));
    drop(body);
    let message = match parsed {
        Ok(message) => message,
        Err(error) => {
            tracing::warn!("a message is not JSON: {error}");
            return Incoming::Malformed(Response::from_error(Id::Null, Error::parse_error()));
        }
    };
    let id = serde_json::from_value(message["id"].clone()).unwrap_or(Id::Null);
    let incoming = if message.get("result").or(message.get("error")).is_some() {
        serde_json::from_value(message).map(Incoming::Reply).map_err(|_| Id::Null)
    } else {
        serde_json::from_value(message).map(Incoming::Call).map_err(|_| id)
    };
    incoming.unwrap_or_else(|id| {
        Incoming::Malformed(Response::from_error(id, Error::invalid_request()))
    })
}

/// Replaces each escape of half a surrogate pair, which JavaScript editors send for a broken
/// character. The replacement is one UTF-16 unit too, so positions still agree.
fn mend_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(backslash) = rest.find('\\') {
        mended += &rest[..backslash];
        rest = &rest[backslash..];
        let (length, replacement) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (12, None),
            (Some(0xD800..=0xDFFF), _) => (6, Some("\\uFFFD")),
            _ => (if rest.starts_with("\\\\") { 2 } else { 1 }, None),
        };
        mended += replacement.unwrap_or(&rest[..length]);
        rest = &rest[length..];
    }
    mended + rest
}
