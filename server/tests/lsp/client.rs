//! A small client that talks to the real binary.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

pub const URI: &str = "file:///work/a.ll";

pub const DEAD: &str = "define i8 @f(i8 %a) {\n  %x = add i8 %a, 1\n  ret i8 %a\n}\n";

pub struct Client {
    child: Child,
    stdin: Option<ChildStdin>,
    messages: Receiver<Value>,
    /// Received, but not asked for yet.
    pub backlog: VecDeque<Value>,
    pub capabilities: Value,
    /// What `workspace/configuration` answers.
    pub settings: Value,
    last_id: u64,
    /// Frames that will go out in one write.
    batch: Option<Vec<u8>>,
}

fn read_message(input: &mut impl BufRead) -> Option<Value> {
    let mut header = String::new();
    while !header.ends_with("\r\n\r\n") {
        input.read_line(&mut header).ok().filter(|&count| count > 0)?;
    }
    let length = header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap();
    Some(serde_json::from_reader(input.take(length)).unwrap())
}

pub fn position(line: usize, character: usize) -> Value {
    json!({ "line": line, "character": character })
}

pub fn range(line: usize, start: usize, end: usize) -> Value {
    json!({ "start": position(line, start), "end": position(line, end) })
}

pub fn at(line: usize, character: usize) -> Value {
    json!({ "textDocument": { "uri": URI }, "position": position(line, character) })
}

pub fn codes(diagnostics: &[Value]) -> Vec<&str> {
    diagnostics.iter().map(|diagnostic| diagnostic["code"].as_str().unwrap()).collect()
}

impl Client {
    pub fn start() -> Client {
        Client::with(json!({}))
    }

    /// `capabilities` are added to those for code actions as literals and for `ll-analyzer/status`.
    pub fn with(capabilities: Value) -> Client {
        Client::launch(capabilities, None)
    }

    /// The folder is also the home of rustup.
    pub fn in_workspace(folder: &Path) -> Client {
        Client::launch(json!({}), Some(folder))
    }

    fn launch(mut capabilities: Value, folder: Option<&Path>) -> Client {
        let kinds = json!({ "codeActionKind": { "valueSet": ["quickfix", "refactor"] } });
        capabilities["textDocument"]["codeAction"]["codeActionLiteralSupport"] = kinds;
        let root = folder.map(|folder| url::Url::from_file_path(folder).unwrap().to_string());
        Client::spawn(json!({ "rootUri": root, "capabilities": capabilities }), folder)
    }

    /// With these parameters of `initialize`, and no other capability than that for `ll-analyzer/status`.
    pub fn initialized_with(params: Value) -> Client {
        Client::spawn(params, None)
    }

    fn spawn(mut params: Value, rustup_home: Option<&Path>) -> Client {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ll-analyzer"));
        command.envs(rustup_home.map(|folder| ("RUSTUP_HOME", folder)));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| read_message(&mut stdout)).try_for_each(|it| sender.send(it))
        });
        let (stdin, backlog) = (child.stdin.take(), VecDeque::new());
        let mut client = Client {
            child,
            stdin,
            messages,
            backlog,
            capabilities: json!({}),
            settings: json!({}),
            last_id: 0,
            batch: None,
        };
        params["capabilities"]["experimental"] = json!({ "llAnalyzer": true });
        client.capabilities = client.request("initialize", params)["capabilities"].take();
        client.notify("initialized", json!({}));
        client
    }

    pub fn send_bytes(&mut self, body: &[u8]) {
        let header = format!("Content-Length: {}\r\n\r\n", body.len());
        self.write(&[header.as_bytes(), body].concat());
    }

    pub fn write(&mut self, bytes: &[u8]) {
        match &mut self.batch {
            Some(batch) => batch.extend(bytes),
            None => self.stdin.as_mut().unwrap().write_all(bytes).unwrap(),
        }
    }

    /// Sends some messages so that they arrive together.
    pub fn together<T>(&mut self, send: impl FnOnce(&mut Client) -> T) -> T {
        self.batch = Some(Vec::new());
        let result = send(self);
        let batch = self.batch.take().unwrap();
        self.write(&batch);
        result
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.send_bytes(message.to_string().as_bytes());
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    pub fn ask(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({ "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    pub fn response(&mut self, id: u64) -> Value {
        self.wait(|message| message["id"] == id)
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.ask(method, params.clone());
        let mut response = self.response(id);
        assert!(response.get("error").is_none(), "{method} {params}: {response}");
        response["result"].take()
    }

    /// The first message that is wanted. Meanwhile the server's own requests are answered, and
    /// the edits that it asks for join the backlog.
    pub fn wait(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(index) = self.backlog.iter().position(&wanted) {
            return self.backlog.remove(index).unwrap();
        }
        loop {
            let message = self.messages.recv_timeout(Duration::from_secs(120)).expect("a message");
            if message.get("method").is_some() && message.get("id").is_some() {
                let result = match message["method"].as_str() {
                    Some("workspace/configuration") => json!([self.settings]),
                    Some("workspace/applyEdit") => {
                        self.backlog.push_back(json!({ "applied": message["params"]["edit"] }));
                        json!({ "applied": true })
                    }
                    _ => Value::Null,
                };
                self.send(json!({ "id": message["id"], "result": result }));
            } else if wanted(&message) {
                return message;
            } else {
                self.backlog.push_back(message);
            }
        }
    }

    pub fn open(&mut self, uri: &str, text: &str) {
        let document = json!({ "uri": uri, "languageId": "llvm", "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    /// A null range stands for the whole text.
    pub fn change(&mut self, version: usize, range: Value, text: &str) {
        let change = if range.is_null() {
            json!({ "text": text })
        } else {
            json!({ "range": range, "text": text })
        };
        let document = json!({ "uri": URI, "version": version });
        self.notify(
            "textDocument/didChange",
            json!({ "textDocument": document, "contentChanges": [change] }),
        );
    }

    /// Each publication for a version, up to the one with the analyses' results.
    pub fn publications(&mut self, version: usize) -> Vec<Vec<Value>> {
        let mut publications = Vec::new();
        loop {
            let params =
                self.wait(|message| message["params"]["version"] == version)["params"].take();
            match (params["diagnostics"].as_array(), params["state"].as_str()) {
                (Some(diagnostics), _) => publications.push(diagnostics.clone()),
                (_, Some("analyzing")) => {}
                (_, state) => {
                    return Some(publications)
                        .filter(|_| state == Some("ready"))
                        .expect("no panic");
                }
            }
        }
    }

    pub fn diagnostics(&mut self, version: usize) -> Vec<Value> {
        self.publications(version).pop().unwrap()
    }

    /// Closes the server's input if asked to, and waits for its exit status.
    pub fn status(&mut self, hang_up: bool) -> Option<i32> {
        self.stdin.take_if(|_| hang_up);
        self.child.wait().unwrap().code()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
