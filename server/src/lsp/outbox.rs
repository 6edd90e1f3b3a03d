//! The way out to the client. A thread of its own writes, so a slow reader holds up no handler.

use std::io::{self, Write};
use std::sync::mpsc::{self, Sender};
use std::thread::JoinHandle;

use serde::Serialize;
use tower_lsp_server::gen_lsp_types::Notification;

use crate::framing::write_frame;

/// It carries a message's body, or `None` to stop writing.
#[derive(Clone)]
pub struct Outbox(Sender<Option<Vec<u8>>>);

impl Outbox {
    /// Also gives the thread that writes.
    pub fn open(mut output: impl Write + Send + 'static) -> (Outbox, JoinHandle<io::Result<()>>) {
        let (sender, bodies) = mpsc::channel::<Option<Vec<u8>>>();
        let write = move || {
            while let Ok(Some(body)) = bodies.recv() {
                write_frame(&mut output, &body)?;
            }
            Ok(())
        };
        (Outbox(sender), std::thread::spawn(write))
    }

    pub fn send(&self, message: &impl Serialize) {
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
