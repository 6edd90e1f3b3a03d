//! A small editor that talks to the real debug adapter.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

pub struct Adapter {
    child: Child,
    output: BufReader<ChildStdout>,
    /// Its standard error.
    log: File,
    sent: u64,
    received: u64,
}

impl Adapter {
    pub fn start() -> Adapter {
        Adapter::initialized_with(json!({}))
    }

    pub fn initialized_with(arguments: Value) -> Adapter {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ll-analyzer"));
        let log = tempfile::tempfile().unwrap();
        command.stderr(log.try_clone().unwrap());
        let mut child =
            command.arg("dap").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let mut adapter = Adapter { child, output, log, sent: 0, received: 0 };
        adapter.ask("initialize", arguments);
        adapter
    }

    pub fn launch(text: &str) -> Adapter {
        let mut adapter = Adapter::start();
        adapter.ask("launch", json!({ "program": "unsaved.ll", "text": text }));
        adapter
    }

    pub fn receive(&mut self) -> Value {
        let mut header = String::new();
        (0..2).for_each(|_| _ = self.output.read_line(&mut header).unwrap());
        assert!(!header.is_empty(), "the adapter has ended");
        let mut body = vec![0; header.trim().rsplit(' ').next().unwrap().parse().unwrap()];
        self.output.read_exact(&mut body).unwrap();
        let message: Value = serde_json::from_slice(&body).unwrap();
        self.received += 1;
        assert_eq!(message["seq"], self.received);
        message
    }

    pub fn wait(&mut self, key: &str, wanted: &str) -> Value {
        loop {
            let message = self.receive();
            assert!(message["success"] != false && message["event"] != "terminated", "{message}");
            if message[key] == wanted {
                return message["body"].clone();
            }
        }
    }

    pub fn send_text(&mut self, body: &str) {
        let frame = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.child.stdin.as_ref().unwrap().write_all(frame.as_bytes()).unwrap();
    }

    pub fn send(&mut self, command: &str, arguments: Value) {
        self.sent += 1;
        let request = json!({ "seq": self.sent, "type": "request", "command": command, "arguments": arguments });
        self.send_text(&request.to_string());
    }

    /// The next response, which has to be to this request.
    pub fn response(&mut self, command: &str, arguments: Value) -> Value {
        self.send(command, arguments);
        loop {
            let message = self.receive();
            if message["type"] == "response" {
                assert_eq!(message["request_seq"], self.sent, "{message}");
                assert_eq!(message["command"], command);
                return message;
            }
        }
    }

    /// Why a request fails.
    pub fn refusal(&mut self, command: &str, arguments: Value) -> String {
        let response = self.response(command, arguments);
        assert_eq!(response["success"], false, "{response}");
        response["message"].as_str().unwrap().to_owned()
    }

    pub fn status(&mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }

    pub fn ask(&mut self, command: &str, arguments: Value) -> Value {
        self.send(command, arguments);
        self.wait("command", command)
    }

    /// Why and on which line it stops after a command.
    pub fn go(&mut self, command: &str) -> String {
        self.ask(command, json!({ "threadId": 1 }));
        let reason = self.wait("event", "stopped")["reason"].clone();
        format!(
            "{} {}",
            reason.as_str().unwrap(),
            self.ask("stackTrace", json!({}))["stackFrames"][0]["line"]
        )
    }
}

impl Drop for Adapter {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
        // The harness shows this only for a test that fails.
        _ = self.log.rewind();
        eprint!("{}", io::read_to_string(&self.log).unwrap_or_default());
    }
}
