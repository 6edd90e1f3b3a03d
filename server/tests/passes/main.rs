//! `log`, `diff` and remarks, on what real compilers write.

mod builds;
mod history;
mod validation;

use std::path::Path;

use serde_json::Value;
use testkit::{Release, Tool};

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Outcome {
    fn rows(&self) -> Vec<Value> {
        assert!(self.status < 2, "{}", self.stderr);
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// `LL_ANALYZER_BINARY` names an optimised build, for a measurement.
fn run_in(folder: &Path, arguments: &str) -> Outcome {
    let binary =
        std::env::var("LL_ANALYZER_BINARY").unwrap_or(env!("CARGO_BIN_EXE_ll-analyzer").into());
    let output = std::process::Command::new(binary)
        .args(arguments.split(' '))
        .current_dir(folder)
        .output()
        .unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    Outcome { status: output.status.code().unwrap(), stdout, stderr }
}

fn run(arguments: &str, files: &[(&str, &str)]) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    run_in(folder.path(), arguments)
}

fn log(flags: &str, text: &str) -> Outcome {
    run(format!("log a.log {flags}").trim(), &[("a.log", text)])
}

struct Compilers {
    clang: Tool,
    opt: Tool,
}

impl Compilers {
    fn find(release: u32) -> Option<Compilers> {
        let release = Release::find(release)?;
        Some(Compilers { clang: release.tool("clang")?, opt: release.tool("opt")? })
    }

    fn compile(&self, source: &str, flags: &str) -> String {
        let flags = format!("{flags} -w -S -emit-llvm -o - -xc -");
        self.clang.run_cached(&flags.split(' ').collect::<Vec<_>>(), source).unwrap()
    }

    fn log(&self, source: &str, flags: &str) -> String {
        let module = self.compile(source, "-O2 -Xclang -disable-llvm-passes");
        let flags = format!("-O2 -disable-output {flags}");
        self.opt.run(&flags.split(' ').collect::<Vec<_>>(), &module).unwrap().stderr
    }
}

/// Each with its name.
fn programs() -> Vec<(&'static str, &'static str)> {
    include_str!("programs.c")
        .split("\n//--- ")
        .skip(1)
        .map(|it| it.split_once('\n').unwrap())
        .collect()
}

fn program(name: &str) -> &'static str {
    programs().into_iter().find(|it| it.0 == name).unwrap().1
}
