//! The debug adapter, on standard input and output. It launches one program and then serves it.

mod client;
mod session;

use std::process::ExitCode;

use analysis::{Cancel, Launch, NotRunnable, Options, Program, Snapshot, Version};
use anyhow::{Context, anyhow, bail};
use serde::Deserialize;
use serde_json::json;

use self::client::Client;
use self::session::{Session, Target};
use crate::cli::{Reading, SourceFile, TOO_LARGE};
use crate::lsp::Refinement;
use crate::project::Projects;
use crate::tools::{LlvmTools, Z3};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LaunchArguments {
    program: String,
    /// What to run in place of the file's contents, such as an unsaved buffer.
    text: Option<String>,
    function: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    input: String,
    #[serde(default)]
    stop_on_entry: bool,
    #[serde(default)]
    no_debug: bool,
    max_steps: Option<u64>,
    llvm: Option<u32>,
    /// Whether `function`, a `@src…` or a `@tgt…`, runs on the counterexample of its pair.
    #[serde(default)]
    counterexample: bool,
    /// As the editor's settings have it.
    #[serde(default)]
    refinement: Refinement,
}

pub fn run() -> anyhow::Result<ExitCode> {
    let client = Client::connect();
    // An editor counts from 1 unless it says otherwise.
    let mut first = [1, 1];
    while let Some(request) = client.next() {
        match &*request.command {
            "initialize" => {
                first = ["linesStartAt1", "columnsStartAt1"]
                    .map(|key| usize::from(request.arguments[key] != false));
                let capabilities = json!({
                    "supportsConfigurationDoneRequest": true,
                    "supportsConditionalBreakpoints": true,
                    "supportsEvaluateForHovers": true,
                    "supportsExceptionInfoRequest": true,
                });
                client.respond(&request, Ok(capabilities));
            }
            "launch" => match launch(&request.arguments) {
                Ok((program, target)) => {
                    client.respond(&request, Ok(json!({})));
                    client.event("initialized", json!({}));
                    Session::new(&client, &program, target, first).serve();
                    break;
                }
                Err(error) => client.respond(&request, Err(error)),
            },
            "disconnect" => {
                client.respond(&request, Ok(json!({})));
                break;
            }
            _ => client.respond(&request, Err(anyhow!("no program has been launched"))),
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn replay(snapshot: &Snapshot, function: &str, settings: &Refinement) -> anyhow::Result<Program> {
    let function = function.trim_start_matches('@');
    let pair =
        snapshot.pairs().into_iter().find(|pair| pair.names().iter().any(|name| name == function));
    let pair =
        pair.with_context(|| format!("`@{function}` is not one of a pair of `@src…` and `@tgt…`"))?;
    let judgement =
        pair.judge(settings.limits(), Z3::as_solver(&settings.solver()), &Cancel::default()).ok();
    let program = judgement.and_then(|it| it.program(it.source == function));
    program.with_context(|| format!("no counterexample is known for `@{function}`"))
}

fn launch(arguments: &serde_json::Value) -> anyhow::Result<(Program, Target)> {
    let LaunchArguments {
        program: path,
        text,
        function,
        args,
        input,
        stop_on_entry,
        no_debug,
        max_steps,
        llvm,
        counterexample,
        refinement,
    } = LaunchArguments::deserialize(arguments).context("the launch configuration is wrong")?;
    let llvm = llvm
        .map(|number| number.to_string().parse::<Version>().map_err(|error| anyhow!("{error}")))
        .transpose()?;
    // As it stands, `-` would name standard input, on which the editor speaks.
    let file = std::path::absolute(&path).context("the launch configuration names no program")?;
    let (snapshot, is_bitcode) = match text {
        Some(text) if text.len() > analysis::MAX_FILE_SIZE => bail!(TOO_LARGE),
        Some(text) => {
            let llvm = llvm.or(Projects::default().of(&file)?.llvm);
            (Snapshot::with_options(&text, Options { llvm }), false)
        }
        None => {
            let source =
                SourceFile::read(&file, &Reading { llvm, tools: LlvmTools { folder: None } })?;
            (source.snapshot, source.is_bitcode)
        }
    };
    let arguments = function.is_none().then(|| path.clone()).into_iter().chain(args).collect();
    let most_steps = max_steps.unwrap_or(Launch::default().most_steps);
    let program = match counterexample {
        true => Ok(replay(&snapshot, function.as_deref().unwrap_or("tgt"), &refinement)?),
        false => snapshot.program(Launch { function, arguments, most_steps, is_traced: false }),
    };
    match program {
        Ok(program) => Ok((
            program,
            Target {
                path,
                text: snapshot.text().clone(),
                is_bitcode,
                input,
                stop_on_entry,
                no_debug,
            },
        )),
        Err(NotRunnable::Because(reason)) => bail!(reason),
        Err(NotRunnable::Errors(errors)) => {
            let line = snapshot.text().byte_to_line(errors[0].range.start) + 1;
            bail!("the file has errors, so it does not run. Line {line}: {}", errors[0].message)
        }
    }
}
