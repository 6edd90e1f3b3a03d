//! The request `launch`: from its arguments to a program. `docs/running.md` describes them.

use std::path::Path;

use analysis::{Cancel, Launch, NotRunnable, Options, Program, Snapshot, Version};
use anyhow::{Context, anyhow, bail};
use serde::Deserialize;

use super::conventions::Conventions;
use super::source::Source;
use crate::cli::{Reading, SourceFile, TOO_LARGE};
use crate::lsp::Refinement;
use crate::project::Projects;
use crate::tools::{LlvmTools, Z3};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Arguments {
    program: String,
    /// What to run in place of the file's contents, such as an unsaved buffer.
    text: Option<String>,
    function: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    max_steps: Option<u64>,
    llvm: Option<u32>,
    /// Whether `function`, a `@src…` or a `@tgt…`, runs on the counterexample of its pair.
    #[serde(default)]
    counterexample: bool,
    /// As the editor's settings have it.
    #[serde(default)]
    refinement: Refinement,
    #[serde(flatten)]
    manner: Manner,
}

/// How a program runs once it is loaded.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Manner {
    pub input: String,
    pub stop_on_entry: bool,
    pub no_debug: bool,
}

pub struct Launched {
    pub program: Program,
    pub source: Source,
    pub manner: Manner,
}

pub fn launch(arguments: Arguments, conventions: Conventions) -> anyhow::Result<Launched> {
    // As it stands, `-` would name standard input, on which the editor speaks.
    let file = std::path::absolute(&arguments.program)
        .context("the launch configuration names no program")?;
    let (snapshot, is_bitcode) = read(&arguments, &file)?;
    let program = if arguments.counterexample {
        replay(&arguments, &snapshot)?
    } else {
        load(&arguments, &snapshot)?
    };
    let text = snapshot.text().clone();
    let source = Source { path: arguments.program, text, is_bitcode, conventions };
    Ok(Launched { program, source, manner: arguments.manner })
}

/// Also says whether the text is the disassembly of bitcode.
fn read(arguments: &Arguments, file: &Path) -> anyhow::Result<(Snapshot, bool)> {
    let llvm = arguments.llvm.map(|number| number.to_string().parse::<Version>());
    let llvm = llvm.transpose().map_err(|error| anyhow!(error))?;
    match &arguments.text {
        Some(text) if text.len() > analysis::MAX_FILE_SIZE => bail!(TOO_LARGE),
        Some(text) => {
            let llvm = llvm.or(Projects::default().of(file)?.llvm);
            Ok((Snapshot::with_options(text, Options { llvm }), false))
        }
        None => {
            let source = SourceFile::read(file, &Reading { llvm, tools: LlvmTools::default() })?;
            Ok((source.snapshot, source.is_bitcode))
        }
    }
}

fn load(arguments: &Arguments, snapshot: &Snapshot) -> anyhow::Result<Program> {
    let program_name = arguments.function.is_none().then(|| arguments.program.clone());
    let launch = Launch {
        function: arguments.function.clone(),
        arguments: program_name.into_iter().chain(arguments.args.clone()).collect(),
        most_steps: arguments.max_steps.unwrap_or(Launch::default().most_steps),
        is_traced: false,
    };
    match snapshot.program(launch) {
        Ok(program) => Ok(program),
        Err(NotRunnable::Because(reason)) => bail!(reason),
        Err(NotRunnable::Errors(errors)) => {
            let line = snapshot.text().byte_to_line(errors[0].range.start) + 1;
            bail!("the file has errors, so it does not run. Line {line}: {}", errors[0].message)
        }
    }
}

fn replay(arguments: &Arguments, snapshot: &Snapshot) -> anyhow::Result<Program> {
    let function = arguments.function.as_deref().unwrap_or("tgt").trim_start_matches('@');
    let settings = &arguments.refinement;
    let pair =
        snapshot.pairs().into_iter().find(|pair| pair.names().iter().any(|name| name == function));
    let pair =
        pair.with_context(|| format!("`@{function}` is not one of a pair of `@src…` and `@tgt…`"))?;
    let judgement =
        pair.judge(settings.limits(), Z3::as_solver(&settings.solver()), &Cancel::default()).ok();
    let program = judgement.and_then(|it| it.program(it.source == function));
    program.with_context(|| format!("no counterexample is known for `@{function}`"))
}
