//! A program under the debugger: it runs in short bursts, and requests are answered between them.

use std::fmt::Write;
use std::sync::mpsc::TryRecvError;

use analysis::{Ending, Report, Run};
use anyhow::{bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::breakpoints::Breakpoints;
use super::client::{Category, Client};
use super::console::DebugConsole;
use super::inspection::{self, Inspection};
use super::launch::Launched;
use super::request::{Command, Request};

const STEPS_OF_A_BURST: u64 = 10_000;
const THREAD: i64 = 1;

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// Before `configurationDone`.
    Loaded,
    Paused,
    /// Until a breakpoint, or until no more than this many calls are under way.
    Running {
        until_depth: usize,
    },
    /// At undefined behaviour or the like. It can be inspected, and ends when it is resumed.
    Faulted,
    Ended,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Reason {
    Entry,
    Breakpoint,
    Step,
    Pause,
    Exception,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thread {
    thread_id: Option<i64>,
}

pub struct Session<'a> {
    client: &'a Client,
    launched: &'a Launched,
    run: Run<'a>,
    state: State,
    breakpoints: Breakpoints,
    inspection: Inspection,
}

impl<'a> Session<'a> {
    pub fn new(client: &'a Client, launched: &'a Launched) -> Self {
        Session {
            client,
            launched,
            run: launched.program.start(DebugConsole::new(client, &launched.manner.input)),
            state: State::Loaded,
            breakpoints: Breakpoints::default(),
            inspection: Inspection::new(launched.source.conventions.shows_types()),
        }
    }

    pub fn serve(mut self) {
        while let Some(request) = self.next_request() {
            match request.command() {
                Ok(Command::Disconnect) => return self.disconnect(&request),
                Ok(command) => {
                    let answer = self.answer(command, &request);
                    let is_accepted = answer.is_ok();
                    // The response goes before any event that the request causes.
                    self.client.respond(&request, answer);
                    if is_accepted {
                        self.obey(command);
                    }
                }
                Err(error) => self.client.respond(&request, Err(error)),
            }
        }
    }

    /// Meanwhile the program runs. `None` once the editor has left.
    fn next_request(&mut self) -> Option<Request> {
        while let State::Running { until_depth } = self.state {
            match self.client.poll() {
                Err(TryRecvError::Empty) => self.burst(until_depth),
                request => return request.ok(),
            }
        }
        self.client.next()
    }

    fn answer(&mut self, command: Command, request: &Request) -> anyhow::Result<Value> {
        if let Some(thread) = request.arguments::<Thread>()?.thread_id {
            ensure!(thread == THREAD, "there is no thread {thread}");
        }
        let Launched { program, source, .. } = self.launched;
        Ok(match command {
            Command::Initialize | Command::Launch => bail!("a program has been launched already"),
            Command::SetBreakpoints => self.breakpoints.set(request.arguments()?, program, source),
            Command::Source => source.content(&request.arguments()?)?,
            Command::Threads => json!({ "threads": [{ "id": THREAD, "name": "main" }] }),
            Command::ConfigurationDone
            | Command::SetExceptionBreakpoints
            | Command::Pause
            | Command::Disconnect => json!({}),
            Command::Continue => json!({ "allThreadsContinued": true }),
            // The rest need a program that stands still. The protocol has this word for the refusal.
            _ if matches!(self.state, State::Running { .. }) => bail!("notStopped"),
            Command::Next | Command::StepIn | Command::StepOut => json!({}),
            Command::StackTrace => {
                inspection::stack_trace(&request.arguments()?, &self.run, source)
            }
            Command::Scopes => self.inspection.scopes(&request.arguments()?, &self.run)?,
            Command::Variables => {
                self.inspection.variables(&request.arguments()?, &mut self.run)?
            }
            Command::Evaluate => self.inspection.evaluate(&request.arguments()?, &self.run)?,
            Command::ExceptionInfo => match self.run.report() {
                Some(report) if self.state == State::Faulted => {
                    let (title, description) = (title(&report), self.describe(&report));
                    json!({ "exceptionId": title, "description": description, "breakMode": "always" })
                }
                _ => bail!("the program has not stopped at a fault"),
            },
        })
    }

    fn obey(&mut self, command: Command) {
        let depth = self.run.depth();
        match command {
            Command::ConfigurationDone if self.state == State::Loaded => self.start(),
            Command::Continue => self.resume(0),
            Command::StepIn => self.resume(usize::MAX),
            Command::Next => self.resume(depth),
            Command::StepOut => self.resume(depth.saturating_sub(1)),
            Command::Pause if matches!(self.state, State::Running { .. }) => {
                self.pause(Reason::Pause)
            }
            _ => {}
        }
    }

    fn start(&mut self) {
        let manner = &self.launched.manner;
        if manner.stop_on_entry && !manner.no_debug && self.run.depth() > 0 {
            self.pause(Reason::Entry);
        } else if self.is_at_breakpoint() {
            self.pause(Reason::Breakpoint);
        } else {
            self.resume(0);
        }
    }

    fn resume(&mut self, until_depth: usize) {
        self.inspection.forget();
        match self.state {
            State::Faulted => self.end(),
            State::Ended => {}
            State::Loaded | State::Paused | State::Running { .. } => {
                self.state = State::Running { until_depth };
            }
        }
    }

    fn pause(&mut self, reason: Reason) {
        self.state = State::Paused;
        self.client.event("stopped", stopped(reason));
    }

    fn burst(&mut self, until_depth: usize) {
        if until_depth == 0 && self.breakpoints.is_empty() {
            if !self.run.advance(STEPS_OF_A_BURST) {
                self.stop();
            }
            return;
        }
        for _ in 0..STEPS_OF_A_BURST {
            if !self.run.advance(1) {
                return self.stop();
            } else if self.is_at_breakpoint() {
                return self.pause(Reason::Breakpoint);
            } else if self.run.depth() <= until_depth {
                return self.pause(Reason::Step);
            }
        }
    }

    fn is_at_breakpoint(&self) -> bool {
        !self.launched.manner.no_debug && self.breakpoints.stop(&self.run)
    }

    /// Says why the program cannot go on.
    fn stop(&mut self) {
        let Some(report) = self.run.report() else { return self.end() };
        if let Ending::Exited(_) = report.ending {
            if let Some(result) = &report.result {
                self.client.output(Category::Console, &format!("{result}\n"));
            }
            return self.end();
        }
        let innermost = self.run.depth().checked_sub(1).and_then(|index| self.run.frame(index));
        let line = innermost.map(|frame| self.launched.source.line_number(frame.range.start));
        let place = line.map(|line| format!(" on line {line}")).unwrap_or_default();
        let text = format!("{}{place}: {}\n", title(&report), self.describe(&report));
        self.client.output(Category::Stderr, &text);
        if self.launched.manner.no_debug || line.is_none() {
            return self.end();
        }
        self.state = State::Faulted;
        let mut event = stopped(Reason::Exception);
        event["description"] = title(&report).into();
        event["text"] = report.message.into();
        self.client.event("stopped", event);
    }

    fn end(&mut self) {
        self.state = State::Ended;
        if let Some(report) = self.run.report() {
            self.client.event("exited", json!({ "exitCode": report.ending.status() }));
        }
        self.client.event("terminated", json!({}));
    }

    fn disconnect(mut self, request: &Request) {
        if self.state != State::Ended {
            self.end();
        }
        self.client.respond(request, Ok(json!({})));
    }

    fn describe(&self, report: &Report) -> String {
        let mut text = report.message.clone();
        for related in report.diagnostic.iter().flat_map(|it| &it.related) {
            let line = self.launched.source.line_number(related.range.start);
            _ = write!(text, "\n  line {line}: {}", related.message);
        }
        text
    }
}

fn stopped(reason: Reason) -> Value {
    json!({ "reason": reason, "threadId": THREAD, "allThreadsStopped": true })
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
