//! Messages to and from the editor. A thread reads them, so that a running program can be paused.

use std::cell::Cell;
use std::io;
use std::ops::ControlFlow;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};

use serde::Deserialize;
use serde_json::{Value, json};

use super::request::Request;
use crate::framing::{read_frames, write_frame};

/// The adapter asks the editor nothing, so no response is expected.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Message {
    Request(Request),
}

pub struct Client {
    requests: Receiver<Request>,
    sent: Cell<i64>,
}

fn read_requests(requests: &Sender<Request>) {
    let forward = |body: &[u8]| {
        match serde_json::from_slice(body) {
            Ok(Message::Request(request)) => _ = requests.send(request),
            // What is no request has no number to answer to.
            Err(error) => tracing::warn!("ignored a message that is no request: {error}"),
        }
        ControlFlow::Continue(())
    };
    if let Err(error) = read_frames(io::stdin(), forward) {
        tracing::error!("{error:#}");
    }
}

impl Client {
    pub fn connect() -> Client {
        let (sender, requests) = mpsc::channel();
        std::thread::spawn(move || read_requests(&sender));
        Client { requests, sent: Cell::new(0) }
    }

    /// Waits for a request. `None` once the editor has left.
    pub fn next(&self) -> Option<Request> {
        self.requests.recv().ok()
    }

    pub fn poll(&self) -> Result<Request, TryRecvError> {
        self.requests.try_recv()
    }

    pub fn respond(&self, request: &Request, outcome: anyhow::Result<Value>) {
        let mut response = match outcome {
            Ok(body) => json!({ "success": true, "body": body }),
            Err(error) => json!({ "success": false, "message": format!("{error:#}"), "body": {} }),
        };
        response["request_seq"] = request.seq.into();
        response["command"] = request.name.clone().into();
        self.send("response", response);
    }

    pub fn event(&self, event: &str, body: Value) {
        self.send("event", json!({ "event": event, "body": body }));
    }

    pub fn output(&self, category: Category, text: &str) {
        self.event("output", json!({ "category": category, "output": text }));
    }

    fn send(&self, kind: &str, mut message: Value) {
        self.sent.set(self.sent.get() + 1);
        message["seq"] = self.sent.get().into();
        message["type"] = kind.into();
        _ = write_frame(io::stdout().lock(), message.to_string().as_bytes());
    }
}

/// Where the editor shows some output.
#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    Console,
    Stdout,
    Stderr,
}
