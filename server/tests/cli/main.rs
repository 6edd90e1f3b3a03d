//! The command line, through the real binary.

mod analyses;
mod apply;
mod bitcode;
mod check;
mod checks;
mod fmt;
mod formats;
mod fuzz;
mod link;
mod measure;
#[cfg(unix)]
mod names;
mod project;
mod refine;
mod running;
#[cfg(unix)]
mod write;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ll-analyzer"));
    command.args(arguments.split(' ')).current_dir(folder).env_remove("CLICOLOR_FORCE");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn run_in(folder: &Path, arguments: &str, input: &[u8]) -> Outcome {
    let mut child = command(folder, arguments).spawn().unwrap();
    _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    Outcome { status: output.status.code().unwrap(), stdout, stderr }
}

/// Runs in the checkout.
fn run(arguments: &str, input: &str) -> Outcome {
    run_in(testkit::root(), arguments, input.as_bytes())
}

/// A temporary folder with some files.
fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

fn json_lines(outcome: &Outcome) -> Vec<serde_json::Value> {
    outcome.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn help_version_and_completions_are_there() {
    assert!(run("--help", "").stdout.contains("Examples:"));
    assert_eq!(
        run("--version", "").stdout.trim(),
        concat!("ll-analyzer ", env!("CARGO_PKG_VERSION"))
    );
    assert!(run("completions bash", "").stdout.contains("--level"));
    assert_eq!(run("check --level loud -", "").status, 2);
}

#[test]
fn explain_takes_a_line_with_or_without_a_column() {
    let text = "define i8 @f(i8 %\"é\") {\n  %x = add nsw i8 %\"é\", -1\n  ret i8 %x\n}\n";
    assert!(run("explain -:2", text).stdout.starts_with("%x is i8"));
    assert!(run("explain -:2:25", text).stdout.starts_with("i8 -1 is 0xff"));
    let past_the_end = run("explain -:5", text);
    assert_eq!(
        (past_the_end.status, &*past_the_end.stderr),
        (2, "error: there is no line 5: the file has 4\n")
    );
}
