//! Valid programs with odd operands: a run ends the same whether or not a debugger steps through it.

use std::cell::Cell;

use analysis::{Cancel, Children, Console, Ending, Launch, Program, Run, Severity};
use analysis::{Snapshot, Stream};
use fastrand::Rng;
use testkit::fuzz::{self, pick};

use super::{own_files, public_files, swap_token};
use crate::cases;

const LIBRARY_CALLS: &str = r#"@format = constant [32 x i8] c"%5d %-8.3s %#lx %*c %10.2f %%n\0A\00"
@scan = constant [12 x i8] c"%3d %7s %lf\00"
@text = global [12 x i8] c" -129.5e3xy\00"

define i32 @order(ptr %a, ptr %b) {
  %order = call i32 @memcmp(ptr %a, ptr %b, i64 2)
  ret i32 %order
}

define i32 @main() {
  %slot = alloca [8 x i64], i32 2, align 8
  %p = call ptr @calloc(i64 4, i64 16)
  %q = call ptr @realloc(ptr %p, i64 128)
  %r = call ptr @aligned_alloc(i64 16, i64 32)
  call void @llvm.memset.p0.i64(ptr %r, i8 65, i64 32, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %q, ptr @text, i64 12, i1 false)
  call ptr @strncpy(ptr %slot, ptr %q, i64 20)
  call void @qsort(ptr %q, i64 5, i64 2, ptr @order)
  %n = call i64 @strtol(ptr @text, ptr %slot, i32 10)
  %d = call double @strtod(ptr @text, ptr null)
  %e = call double @ldexp(double %d, i32 3)
  call i32 (ptr, ...) @printf(ptr @format, i32 1, ptr @text, i64 %n, i32 4, i32 66, double %e)
  call i32 (ptr, i64, ptr, ...) @snprintf(ptr %r, i64 9, ptr @format, i32 1, ptr @text, i64 %n, i32 4, i32 66, double %e)
  call i32 (ptr, ...) @scanf(ptr @scan, ptr %slot, ptr %r, ptr %q)
  call ptr @memchr(ptr %r, i32 0, i64 32)
  call void @free(ptr %q)
  ret i32 0
}

declare ptr @calloc(i64, i64)
declare ptr @realloc(ptr, i64)
declare ptr @aligned_alloc(i64, i64)
declare void @free(ptr)
declare i32 @memcmp(ptr, ptr, i64)
declare ptr @memchr(ptr, i32, i64)
declare ptr @strncpy(ptr, ptr, i64)
declare void @qsort(ptr, i64, i64, ptr)
declare i64 @strtol(ptr, ptr, i32)
declare double @strtod(ptr, ptr)
declare double @ldexp(double, i32)
declare i32 @printf(ptr, ...)
declare i32 @snprintf(ptr, i64, ptr, ...)
declare i32 @scanf(ptr, ...)
"#;

const PIECES: [&str; 8] =
    ["undef", "poison", "null", "zeroinitializer", " volatile", " nuw", " inbounds", "%"];

/// It has one line of input, and counts the bytes of output.
struct Counter<'a> {
    input: Vec<u8>,
    written: &'a Cell<usize>,
}

impl Console for Counter<'_> {
    fn read(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.input)
    }

    fn write(&mut self, _: Stream, bytes: &[u8]) {
        self.written.set(self.written.get() + bytes.len());
    }
}

/// Keeps those of some mutations that leave the text valid.
fn mutated_and_valid(rng: &mut Rng, text: &str) -> String {
    let mut valid = text.to_owned();
    for _ in 0..8 {
        let mut tried = valid.clone();
        if rng.bool() {
            swap_token(rng, &mut tried);
        } else {
            tried = fuzz::mutated(rng, &valid, &PIECES);
        }
        let errors = Snapshot::new(&tried).diagnostics(Severity::Error, &Cancel::default());
        if errors.unwrap().is_empty() {
            valid = tried;
        }
    }
    valid
}

/// The launch of the function that a `define` line starts.
fn launch(rng: &mut Rng, header: &str) -> Option<Launch> {
    let (name, parameters) = header.split_once('@')?.1.split_once('(')?;
    let argument = |parameter: &str| {
        let choices: &[&str] = match parameter.trim_start().as_bytes() {
            [b'p', ..] => &["null", "[4 x i64] [i64 1, i64 0, i64 -1, i64 undef]"],
            [b'i', ..] => &["0", "1", "-1", "poison", "undef"],
            _ => &["zeroinitializer", "undef"],
        };
        pick(rng, choices).to_string()
    };
    let parameters = parameters.rsplit_once(')')?.0.split_terminator(',');
    let arguments = parameters.map(argument).collect();
    Some(Launch { function: Some(name.into()), arguments, most_steps: 2000, is_traced: false })
}

fn look_around(run: &mut Run<'_>) {
    let mut level = vec![Children::GLOBALS, Children::of_frame(run.depth().saturating_sub(1))];
    for _ in 0..3 {
        let variables = level.iter().take(8).flat_map(|parent| run.children(parent));
        level = variables.filter_map(|variable| variable.children).collect();
    }
}

/// How a run ends. It is paused and inspected after each of some numbers of steps.
fn outcome(program: &Program, pauses: &[u64]) -> (Ending, Option<String>, usize) {
    let written = Cell::new(0);
    let mut run = program.start(Counter { input: b"12 word 0.5\n".into(), written: &written });
    for &steps in pauses {
        run.advance(steps);
        look_around(&mut run);
    }
    while run.advance(u64::MAX) {}
    look_around(&mut run);
    let report = run.report().unwrap();
    (report.ending, report.result, written.get())
}

#[test]
fn mutated_programs_break_nothing() {
    let mut samples = public_files(&["llvm", "values", "pairs"], 4000);
    samples.extend(cases::ALL.map(String::from));
    samples.extend(["examples", "analysis/tests/refinement/cases"].map(own_files).concat());
    let generate = |rng: &mut Rng| {
        let sample = if rng.u8(..4) == 0 { LIBRARY_CALLS } else { pick(rng, &samples) };
        mutated_and_valid(rng, sample)
    };
    let runs = Cell::new(0);
    fuzz::run("program", 200, generate, |rng, text| {
        let snapshot = Snapshot::new(text);
        let headers = text.lines().filter(|line| line.starts_with("define"));
        for header in rng.choose_multiple(headers, 4) {
            let Some(launch) = launch(rng, header) else { continue };
            let Ok(program) = snapshot.program(launch.clone()) else { continue };
            let pauses = [1, rng.u64(1..10), rng.u64(1..100)];
            assert_eq!(outcome(&program, &pauses), outcome(&program, &[]), "{launch:?}");
            runs.set(runs.get() + 1);
        }
    });
    assert!(runs.get() * 2 >= testkit::cases(200), "only {} programs ran", runs.get());
}
