//! Messages to and from the editor. A thread reads them, so that a running program can be paused.

use std::cell::Cell;
use std::io;
use std::sync::mpsc::{self, Receiver, TryRecvError};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::lsp::{read_frame, write_frame};

#[derive(Deserialize)]
pub struct Request {
    seq: i64,
    pub command: String,
    #[serde(default)]
    pub arguments: Value,
}

pub struct Client {
    requests: Receiver<Request>,
    sent: Cell<i64>,
}

impl Client {
    pub fn connect() -> Client {
        let (sender, requests) = mpsc::channel();
        std::thread::spawn(move || {
            let mut input = io::stdin().lock();
            let bodies = std::iter::from_fn(|| read_frame(&mut input).ok().flatten());
            // What is no request has no number to answer to.
            bodies
                .filter_map(|body| serde_json::from_slice(&body).ok())
                .try_for_each(|it| sender.send(it).ok())
        });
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
        response["command"] = request.command.clone().into();
        self.send("response", response);
    }

    pub fn event(&self, event: &str, body: Value) {
        self.send("event", json!({ "event": event, "body": body }));
    }

    pub fn output(&self, category: &str, text: &str) {
        self.event("output", json!({ "category": category, "output": text }));
    }

    fn send(&self, kind: &str, mut message: Value) {
        self.sent.set(self.sent.get() + 1);
        message["seq"] = self.sent.get().into();
        message["type"] = kind.into();
        _ = write_frame(message.to_string().as_bytes());
    }
}
