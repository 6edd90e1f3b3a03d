//! A program under the debugger: it runs in short bursts, and requests are answered between them.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;
use std::sync::mpsc::TryRecvError;

use analysis::{
    Children, Condition, Console, Ending, Position, Program, Report, Run, Stream, Variable,
};
use anyhow::{Context, bail};
use ropey::Rope;
use serde_json::{Value, json};

use super::client::{Client, Request};

const STEPS_OF_A_BURST: u64 = 10_000;
const THREAD: u32 = 1;
/// The `sourceReference` of a disassembly.
const DISASSEMBLY: u32 = 1;

pub struct Target {
    pub path: String,
    pub text: Rope,
    /// Whether the text is a disassembly, which the editor has to ask for.
    pub is_bitcode: bool,
    pub input: String,
    pub stop_on_entry: bool,
    pub no_debug: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Paused,
    /// Until a breakpoint, or until no more than this many calls are under way.
    Running {
        until_depth: usize,
    },
    /// At undefined behaviour or the like. It can be inspected, and ends when it is resumed.
    Faulted,
    Ended,
}

pub struct Session<'a> {
    client: &'a Client,
    program: &'a Program,
    run: Run<'a>,
    target: Target,
    /// The numbers of the first line and the first column.
    first: [usize; 2],
    state: State,
    breakpoints: HashMap<Position, Vec<Option<Condition>>>,
    /// A `variablesReference` counts these from 1.
    references: Vec<Children>,
}

struct DebugConsole<'a> {
    client: &'a Client,
    input: Vec<u8>,
    /// The start of a character whose other bytes have not been written yet.
    decoders: [encoding_rs::Decoder; 2],
}

impl Console for DebugConsole<'_> {
    fn read(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.input)
    }

    fn write(&mut self, stream: Stream, bytes: &[u8]) {
        let (category, index) =
            if stream == Stream::Output { ("stdout", 0) } else { ("stderr", 1) };
        let mut text = String::with_capacity(3 * bytes.len() + 8);
        _ = self.decoders[index].decode_to_string(bytes, &mut text, false);
        self.client.output(category, &text);
    }
}

impl<'a> Session<'a> {
    pub fn new(
        client: &'a Client,
        program: &'a Program,
        target: Target,
        first: [usize; 2],
    ) -> Self {
        let decoders = [(); 2].map(|()| encoding_rs::UTF_8.new_decoder());
        let run =
            program.start(DebugConsole { client, input: target.input.clone().into(), decoders });
        let (breakpoints, references) = Default::default();
        Session {
            client,
            program,
            run,
            target,
            first,
            state: State::Paused,
            breakpoints,
            references,
        }
    }

    pub fn serve(mut self) {
        loop {
            let request = match self.state {
                State::Running { until_depth } => match self.client.poll() {
                    Err(TryRecvError::Empty) => {
                        self.burst(until_depth);
                        continue;
                    }
                    request => request.ok(),
                },
                _ => self.client.next(),
            };
            let Some(request) = request else { return };
            let answer = self.answer(&request);
            self.client.respond(&request, answer);
            let depth = self.run.depth();
            match &*request.command {
                "disconnect" => return,
                "configurationDone"
                    if self.target.stop_on_entry && depth > 0 && !self.target.no_debug =>
                {
                    self.pause("entry")
                }
                "configurationDone" if self.is_at_breakpoint() => self.pause("breakpoint"),
                "configurationDone" | "continue" => self.resume(0),
                "stepIn" => self.resume(usize::MAX),
                "next" => self.resume(depth),
                "stepOut" => self.resume(depth.saturating_sub(1)),
                "pause" if matches!(self.state, State::Running { .. }) => self.pause("pause"),
                _ => {}
            }
        }
    }

    fn resume(&mut self, until_depth: usize) {
        self.references.clear();
        match self.state {
            State::Faulted => self.end(),
            State::Ended => {}
            State::Paused | State::Running { .. } => self.state = State::Running { until_depth },
        }
    }

    fn pause(&mut self, reason: &str) {
        self.state = State::Paused;
        self.client.event(
            "stopped",
            json!({ "reason": reason, "threadId": THREAD, "allThreadsStopped": true }),
        );
    }

    fn burst(&mut self, until_depth: usize) {
        let is_free = until_depth == 0 && self.breakpoints.is_empty();
        for _ in 0..if is_free { 1 } else { STEPS_OF_A_BURST } {
            if !self.run.advance(if is_free { STEPS_OF_A_BURST } else { 1 }) {
                return self.stop();
            } else if self.is_at_breakpoint() {
                return self.pause("breakpoint");
            } else if self.run.depth() <= until_depth {
                return self.pause("step");
            }
        }
    }

    fn is_at_breakpoint(&self) -> bool {
        let here = self.run.position().and_then(|position| self.breakpoints.get(&position));
        let holds =
            |condition: &Option<Condition>| condition.as_ref().is_none_or(|it| self.run.holds(it));
        !self.target.no_debug && here.is_some_and(|conditions| conditions.iter().any(holds))
    }

    fn stop(&mut self) {
        let Some(report) = self.run.report() else { return self.end() };
        if let Ending::Exited(_) = report.ending {
            report
                .result
                .iter()
                .for_each(|result| self.client.output("console", &format!("{result}\n")));
            return self.end();
        }
        let innermost = self.run.depth().checked_sub(1).and_then(|index| self.run.frame(index));
        let place = innermost.map(|frame| {
            format!(" on line {}", self.target.text.byte_to_line(frame.range.start) + 1)
        });
        let text = format!(
            "{}{}: {}\n",
            title(&report),
            place.as_deref().unwrap_or(""),
            self.describe(&report)
        );
        self.client.output("stderr", &text);
        if self.target.no_debug || place.is_none() {
            return self.end();
        }
        self.state = State::Faulted;
        let stopped = json!({ "reason": "exception", "description": title(&report), "text": report.message, "threadId": THREAD, "allThreadsStopped": true });
        self.client.event("stopped", stopped);
    }

    fn end(&mut self) {
        self.state = State::Ended;
        let status = self.run.report().map(|report| report.ending.status());
        self.client.event("exited", json!({ "exitCode": status }));
        self.client.event("terminated", json!({}));
    }

    fn describe(&self, report: &Report) -> String {
        let mut text = report.message.clone();
        for related in report.diagnostic.iter().flat_map(|it| &it.related) {
            _ = write!(
                text,
                "\n  line {}: {}",
                self.target.text.byte_to_line(related.range.start) + 1,
                related.message
            );
        }
        text
    }

    fn answer(&mut self, request: &Request) -> anyhow::Result<Value> {
        let arguments = &request.arguments;
        let number = |key: &str| arguments[key].as_u64().map(|number| number as usize);
        // Frames count from the outermost, so a call keeps its number while others come and go.
        let frame = number("frameId").unwrap_or(self.run.depth()).saturating_sub(1);
        Ok(match &*request.command {
            "configurationDone"
            | "continue"
            | "next"
            | "stepIn"
            | "stepOut"
            | "pause"
            | "disconnect"
            | "setExceptionBreakpoints" => json!({}),
            "setBreakpoints" => self.set_breakpoints(arguments),
            "source" => json!({ "content": self.target.text.to_string() }),
            "threads" => json!({ "threads": [{ "id": THREAD, "name": "main" }] }),
            "stackTrace" => {
                let count = number("levels").filter(|levels| *levels > 0).unwrap_or(usize::MAX);
                let indices =
                    (0..self.run.depth()).rev().skip(number("startFrame").unwrap_or(0)).take(count);
                let frames: Vec<Value> =
                    indices.filter_map(|index| self.stack_frame(index)).collect();
                json!({ "stackFrames": frames, "totalFrames": self.run.depth() })
            }
            "scopes" => json!({ "scopes": [
                { "name": "Values", "variablesReference": self.refer(Some(Children::of_frame(frame))), "expensive": false },
                { "name": "Globals", "variablesReference": self.refer(Some(Children::GLOBALS)), "expensive": true },
            ] }),
            "variables" => {
                let index = number("variablesReference").and_then(|it| it.checked_sub(1));
                let parent = index
                    .and_then(|index| self.references.get(index))
                    .context("the program has moved on")?;
                let variables = self.run.children(parent).into_iter();
                json!({ "variables": variables.map(|it| self.variable(it, "value")).collect::<Vec<_>>() })
            }
            "evaluate" => {
                let text = arguments["expression"].as_str().unwrap_or_default().trim();
                let variable = self
                    .run
                    .variable(frame, text)
                    .with_context(|| format!("`{text}` has no value here"))?;
                self.variable(variable, "result")
            }
            "exceptionInfo" => {
                let report = self.run.report().context("the program has not stopped")?;
                json!({ "exceptionId": title(&report), "description": self.describe(&report), "breakMode": "always" })
            }
            command => bail!("`{command}` is not supported"),
        })
    }

    fn set_breakpoints(&mut self, arguments: &Value) -> Value {
        let path = arguments["source"]["path"].as_str().unwrap_or_default();
        let real = |path: &str| Path::new(path).canonicalize().unwrap_or_else(|_| path.into());
        let is_own = real(path) == real(&self.target.path)
            || arguments["source"]["sourceReference"] == DISASSEMBLY;
        if is_own {
            self.breakpoints.clear();
        }
        let mut set = |wanted: &Value| {
            if !is_own {
                return Err("this file is not the one that is running".to_owned());
            }
            let line =
                (wanted["line"].as_u64().unwrap_or(0) as usize).saturating_sub(self.first[0]);
            let (position, line) =
                self.program.breakpoint(line).ok_or("no instruction is on this line")?;
            let condition = wanted["condition"].as_str().filter(|text| !text.trim().is_empty());
            let condition = condition.map(str::parse).transpose()?;
            self.breakpoints.entry(position).or_default().push(condition);
            Ok(line + self.first[0])
        };
        let answers = arguments["breakpoints"].as_array().into_iter().flatten().map(|wanted| {
            match set(wanted) {
                Ok(line) => json!({ "verified": true, "line": line }),
                Err(message) => json!({ "verified": false, "message": message }),
            }
        });
        json!({ "breakpoints": answers.collect::<Vec<_>>() })
    }

    fn stack_frame(&self, index: usize) -> Option<Value> {
        let (frame, text) = (self.run.frame(index)?, &self.target.text);
        let line = text.byte_to_line(frame.range.start);
        let column = text.byte_slice(text.line_to_byte(line)..frame.range.start).len_utf16_cu();
        let name = frame
            .source
            .map_or(frame.function.clone(), |source| format!("{} ({source})", frame.function));
        let file = Path::new(&self.target.path).file_name()?.to_str()?;
        let source = if self.target.is_bitcode {
            json!({ "name": format!("{file}.ll"), "sourceReference": DISASSEMBLY })
        } else {
            json!({ "name": file, "path": self.target.path })
        };
        Some(
            json!({ "id": index + 1, "name": name, "source": source, "line": line + self.first[0], "column": column + self.first[1] }),
        )
    }

    fn refer(&mut self, children: Option<Children>) -> usize {
        let Some(children) = children else { return 0 };
        self.references.push(children);
        self.references.len()
    }

    /// The protocol has two keys for a value, by the request.
    fn variable(&mut self, variable: Variable, key: &str) -> Value {
        json!({ "name": variable.name, "type": variable.ty, key: variable.value, "variablesReference": self.refer(variable.children) })
    }
}

fn title(report: &Report) -> &'static str {
    match report.ending {
        Ending::Undefined => "Undefined behaviour",
        Ending::Unsupported => "Unsupported",
        Ending::Limit => "Limit reached",
        Ending::Aborted => "Aborted",
        Ending::Exited(_) => "Exited",
    }
}
