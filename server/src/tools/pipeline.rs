//! Runs the user's `opt` or `llc` on some text, with the arguments that they typed.

use std::path::Path;
use std::time::Duration;

use analysis::{Cancel, Version, shell_word};
use anyhow::Context;
use itertools::Itertools;
use serde::Deserialize;
use strum::Display;

use super::llvm::LlvmTools;
use super::program::{Limits, Program};

/// In bytes. An editor can hardly show more.
const MOST_OUTPUT: usize = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Deserialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Compiler {
    Opt,
    Llc,
}

pub struct Pipeline {
    compiler: Compiler,
    program: Program,
    arguments: Vec<String>,
}

pub struct Run {
    pub output: String,
    pub messages: String,
    /// How it ended, unless it succeeded.
    pub failure: Option<String>,
}

impl Pipeline {
    /// `typed` is flags as a shell would split them. For `opt`, anything else is the value of `-passes`.
    pub fn new(
        compiler: Compiler,
        typed: &str,
        tools: &LlvmTools,
        version: Version,
    ) -> anyhow::Result<Pipeline> {
        let typed = typed.trim();
        let mut arguments = match compiler {
            Compiler::Opt if !typed.starts_with('-') && !typed.is_empty() => {
                vec![format!("-passes={typed}")]
            }
            _ => shlex::split(typed).context("a quote in the arguments is not closed")?,
        };
        if compiler == Compiler::Opt && !arguments.iter().any(|it| it == "-S") {
            arguments.insert(0, "-S".into());
        }
        Ok(Pipeline {
            compiler,
            program: tools.find(&compiler.to_string(), Some(version))?,
            arguments,
        })
    }

    /// The same run, for a shell. Without a file it reads standard input.
    pub fn command(&self, more: &[&str], file: Option<&Path>) -> String {
        let (program, file) =
            (self.program.path.to_string_lossy(), file.map(Path::to_string_lossy));
        let own = self.arguments.iter().map(String::as_str);
        let words = [&*program].into_iter().chain(own).chain(more.iter().copied());
        words.chain(["-o", "-", file.as_deref().unwrap_or("-")]).map(shell_word).join(" ")
    }

    pub fn run(
        &self,
        more: &[&str],
        input: &str,
        time: Duration,
        cancel: &Cancel,
    ) -> anyhow::Result<Run> {
        let own = self.arguments.iter().map(String::as_str);
        let arguments = own.chain(more.iter().copied()).chain(["-o", "-", "-"]).collect_vec();
        let limits = Limits { time, output: MOST_OUTPUT, cancel };
        let finished = self.program.run(&arguments, input.as_bytes(), limits)?;
        let failure = match finished.status {
            Some(status) if status.success() => None,
            Some(status) if status.code().is_some() => {
                Some(format!("{} failed ({status})", self.compiler))
            }
            Some(status) => Some(format!("{} crashed ({status})", self.compiler)),
            None => Some(format!(
                "{} did not finish within {} seconds, and was stopped",
                self.compiler,
                time.as_secs()
            )),
        };
        let [output, messages] =
            [finished.stdout, finished.stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
        Ok(Run { output, messages, failure })
    }
}
