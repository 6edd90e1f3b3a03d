//! The command line. Results go to standard output, and messages to standard error.

mod apply;
mod cfg;
mod check;
mod checks;
mod diff;
mod disassemble;
mod explain;
mod facts;
mod file;
mod fmt;
mod function;
mod in_order;
mod listing;
mod log;
mod loops;
mod measure;
mod output;
mod patch;
mod paths;
mod place;
mod proving;
mod refine;
mod replace;
mod run;
mod similar;
mod test;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::str::FromStr;

use analysis::Cancelled;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{CommandFactory, Parser};

pub use self::file::{Reading, SourceFile, TOO_LARGE};
use crate::render::harmless;

const EXAMPLES: &str = "\
Examples:
  ll-analyzer check tests/                     Errors, warnings and hints for a folder
  clang -S -emit-llvm -o - a.c | ll-analyzer check -
  ll-analyzer check --llvm 19 a.ll             What LLVM 19 would reject
  ll-analyzer check --link --deny warnings .   Also against each other, and fail on a warning
  ll-analyzer explain a.ll:12                  What can be proven about line 12, and why
  ll-analyzer similar a.ll                     Regions that are worth outlining
  ll-analyzer apply outline a.ll --diff        Preview the outlining
  ll-analyzer apply remove-dead a.ll --write   Delete dead code in place
  ll-analyzer refine before.ll after.ll        Whether a pass kept the meaning of each function
  ll-analyzer log passes.log --validate        Which pass of a log broke a function
  ll-analyzer cfg a.ll --function main | dot -Tsvg > main.svg

Exit status: 0 success, 1 errors found or action refused, 2 could not run.";

/// A language server and command-line tool for textual LLVM IR.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
struct Arguments {
    /// Run the language server. This is the default unless standard input is a terminal
    #[arg(long)]
    stdio: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Report errors, warnings and hints
    Check(check::Arguments),
    /// Indent and space files as LLVM prints them
    Fmt(fmt::Arguments),
    /// Show the hover at a place: what is known there, and why
    Explain(explain::Arguments),
    /// Print what is known of each function, as JSON lines
    Facts(facts::Arguments),
    /// List each loop: whether it ends, its trips and its parallelism, and why
    Loops(listing::Arguments),
    /// List each run-time check: whether it can fail, and why
    Checks(listing::Arguments),
    /// List the groups of similar regions, best saving first
    Similar(similar::Arguments),
    /// Print a function's control-flow graph as Graphviz text
    Cfg(cfg::Arguments),
    /// Rewrite a file with one action or more
    Apply(apply::Arguments),
    /// Print a bitcode file as the text whose lines the other commands name
    Disassemble(disassemble::Arguments),
    /// Run a program or one function, and stop at undefined behaviour
    Run(run::Arguments),
    /// Run the `RUN:` lines of tests, or write their check lines anew
    Test(test::Arguments),
    /// Say whether each `@tgt` may replace its `@src`, with a counterexample if not
    Refine(refine::Arguments),
    /// List the steps of a pass log that changed a function, and find the one that is wrong
    Log(log::Arguments),
    /// Show the functions of two builds that differ in structure
    Diff(diff::Arguments),
    /// Be the debug adapter of an editor, on standard input and output
    Dap,
    /// Print a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    /// One object on each line
    Json,
}

pub fn run() -> ExitCode {
    let arguments = Arguments::parse();
    let outcome = match &arguments.command {
        Some(Command::Check(arguments)) => check::run(arguments),
        Some(Command::Fmt(arguments)) => fmt::run(arguments),
        Some(Command::Explain(arguments)) => explain::run(arguments),
        Some(Command::Facts(arguments)) => facts::run(arguments),
        Some(Command::Loops(arguments)) => loops::run(arguments),
        Some(Command::Checks(arguments)) => checks::run(arguments),
        Some(Command::Similar(arguments)) => similar::run(arguments),
        Some(Command::Cfg(arguments)) => cfg::run(arguments),
        Some(Command::Apply(arguments)) => apply::run(arguments),
        Some(Command::Disassemble(arguments)) => disassemble::run(arguments),
        Some(Command::Run(arguments)) => run::run(arguments),
        Some(Command::Test(arguments)) => test::run(arguments),
        Some(Command::Refine(arguments)) => refine::run(arguments),
        Some(Command::Log(arguments)) => log::run(arguments),
        Some(Command::Diff(arguments)) => diff::run(arguments),
        Some(Command::Dap) => Ok(crate::dap::run()),
        Some(Command::Completions { shell }) => print_completions(*shell),
        None if arguments.stdio || !io::stdin().is_terminal() => crate::lsp::run(),
        None => print_help(),
    };
    outcome.unwrap_or_else(|error| {
        complain(&error);
        ExitCode::from(2)
    })
}

fn print_help() -> anyhow::Result<ExitCode> {
    match Arguments::command().print_help() {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(ExitCode::SUCCESS),
    }
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "ll-analyzer", &mut script);
    output::print(script)?;
    Ok(ExitCode::SUCCESS)
}

/// Reads one of `words` into a type of `analysis`, which does not know clap.
fn one_of<T>(words: Vec<String>) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err: std::error::Error + Send + Sync> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(words).try_map(|word| word.parse::<T>())
}

/// The result of a query that nothing could cancel.
fn finished<T>(result: Result<T, Cancelled>) -> T {
    result.expect("the command line cancels nothing")
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn note(message: &str) {
    _ = writeln!(io::stderr(), "{}", harmless(message));
}

fn complain(error: &anyhow::Error) {
    note(&format!("error: {error:#}"));
}
