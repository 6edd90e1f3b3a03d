//! The debug adapter, on standard input and output. It launches one program and then serves it.

mod breakpoints;
mod client;
mod console;
mod conventions;
mod inspection;
mod launch;
mod request;
mod session;
mod source;

use std::process::ExitCode;

use anyhow::{anyhow, bail};
use serde_json::{Value, json};

use self::client::Client;
use self::conventions::Conventions;
use self::launch::Launched;
use self::request::{Command, Request};
use self::session::Session;

pub fn run() -> ExitCode {
    crate::log_to_standard_error();
    let client = Client::connect();
    if let Some(launched) = wait_for_launch(&client) {
        // A breakpoint can be placed only in a program that is loaded.
        client.event("initialized", json!({}));
        Session::new(&client, &launched).serve();
    }
    ExitCode::SUCCESS
}

/// `None` if the editor leaves first.
fn wait_for_launch(client: &Client) -> Option<Launched> {
    let mut conventions = None;
    loop {
        let request = client.next()?;
        let outcome = match request.command() {
            Ok(Command::Initialize) => initialize(&request, &mut conventions),
            Ok(Command::Launch) => {
                let conventions = conventions.unwrap_or_default();
                match request.arguments().and_then(|it| launch::launch(it, conventions)) {
                    Ok(launched) => {
                        client.respond(&request, Ok(json!({})));
                        return Some(launched);
                    }
                    Err(error) => Err(error),
                }
            }
            Ok(Command::Disconnect) => {
                client.respond(&request, Ok(json!({})));
                return None;
            }
            Ok(_) => Err(anyhow!("no program has been launched")),
            Err(error) => Err(error),
        };
        client.respond(&request, outcome);
    }
}

fn initialize(request: &Request, conventions: &mut Option<Conventions>) -> anyhow::Result<Value> {
    if conventions.is_some() {
        bail!("`initialize` may be sent only once");
    }
    *conventions = Some(request.arguments()?);
    Ok(json!({
        "supportsConfigurationDoneRequest": true,
        "supportsConditionalBreakpoints": true,
        "supportsEvaluateForHovers": true,
        "supportsExceptionInfoRequest": true,
        "supportsDelayedStackTraceLoading": true,
    }))
}
