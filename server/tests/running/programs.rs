//! Compiler output prints what it prints under `lli`.

use std::time::Duration;

use analysis::{Ending, Launch, Snapshot};
use testkit::{Clang, Csmith, Language, Level, Tool};

const C: &str = r#"
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
struct big { long a, b, c; };
struct bits { int a : 3, b : 7; };
static double sum(int n, ...) {
  va_list list; va_start(list, n);
  double total = va_arg(list, struct big).c;
  while (n--) total += va_arg(list, int) * va_arg(list, double);
  va_end(list); return total;
}
static int order(const void *a, const void *b) { return *(int *)a - *(int *)b; }
static void bye(void) { fputs("bye\n", stdout); }
int main(void) {
  int n, e; char word[16]; double x; struct bits bits;
  atexit(bye);
  if (scanf("%d %15s %lf", &n, word, &x) != 3) return 1;
  int *numbers = malloc(n * sizeof(int));
  for (int i = 0; i < n; i++) numbers[i] = rand() % 100;
  qsort(numbers, n, sizeof(int), order);
  for (int i = 0; i < n; i++) printf("%-3d|", numbers[i]);
  free(numbers);
  bits.b = n;
  printf("%d %8.3s %zu %#06x %+.2e %g\n", bits.b, strchr(word, 'l'), strlen(word), n, sin(x), pow(x, 40));
  printf("%f %f %f", sum(2, (struct big){1, 2, 3}, 2, x, n, 0.5), frexp(x, &e), ldexp(fmod(x, 2), n));
  printf(" %d %g\n", e, modf(x, &x));
  if (sscanf("5 %7", "%d%%%d", &n, &e) != 2) return 2;
  if (snprintf(word, sizeof word, "%#.0o", e - 7) != 1) return 3;
  double y;
  if (sscanf("-0x1.8p3 0x10", "%lf %lf", &x, &y) != 2 || x != -12 || y != 16) return 4;
}"#;

const CPP: &str = r#"
#include <algorithm>
#include <cstdio>
#include <vector>
struct Shape { virtual ~Shape() {} virtual int area() const = 0; };
struct Square : Shape { int side; Square(int side) : side(side) {} int area() const { return side * side; } };
std::vector<int> areas;
int main() {
  for (int i = 0; i < 20; i++) { Shape *shape = new Square(i * 7 % 11); areas.push_back(shape->area()); delete shape; }
  std::sort(areas.begin(), areas.end());
  for (int area : areas) std::printf("%d ", area);
}"#;

#[test]
fn c_and_cpp_print_what_they_print_under_lli() {
    let (Some(clang), Some(lli)) = (Clang::find(), Tool::find("lli-22")) else { return };
    let (input, file) = ("21 hello 2.75\n", tempfile::NamedTempFile::new().unwrap());
    for (language, source) in [(Language::C, C), (Language::Cpp, CPP)] {
        let texts = [Level::O0, Level::O2].map(|level| clang.compile(language, source, level, &[]));
        std::fs::write(&file, &texts[0]).unwrap();
        let expected =
            lli.run_within(&["-O0", file.path().to_str().unwrap()], input, Duration::from_secs(60));
        for text in texts {
            let (output, report) = super::run(&text, Launch::default(), input);
            assert_eq!(report.ending, Ending::Exited(0), "{report:?}");
            assert_eq!(output, expected.as_ref().unwrap().stdout);
            let program = Snapshot::new(&text).program(Launch::default()).unwrap();
            assert_eq!(program.broken_claims(), [""; 0]);
        }
    }
}

const VARIADIC: &str = r#"
#include <stdarg.h>
int printf(const char *, ...);
int vprintf(const char *, va_list);
struct pair { float a, b; };
struct small { char a; short b; };
struct big { long a, b, c; };
static void show(const char *format, ...) {
  va_list list, copy; va_start(list, format);
  struct pair pair = va_arg(list, struct pair);
  struct small small = va_arg(list, struct small);
  struct big big = va_arg(list, struct big);
  va_copy(copy, list);
  printf("%g %d %ld %d|", pair.b, small.b, big.c, va_arg(copy, int));
  vprintf(format, list);
  va_end(copy); va_end(list);
}
int main(void) {
  show("%d %g %s %lld", (struct pair){1, 2.5}, (struct small){3, 4}, (struct big){5, 6, 7}, 8, 9.5, "ten", 11LL);
}"#;

#[test]
fn variadic_functions_run_as_clang_lowers_them() {
    let Some(clang) = Clang::find() else { return };
    let targets = [
        "x86_64-linux-gnu",
        "aarch64-linux-gnu",
        "arm64-apple-macos",
        "aarch64_be-linux-gnu",
        "i686-linux-gnu",
    ];
    for target in targets {
        for level in [Level::O0, Level::O2] {
            let text = clang.compile(Language::C, VARIADIC, level, &["-target", target]);
            let (output, report) = super::run(&text, Launch::default(), "");
            assert_eq!(output, "2.5 4 7 8|8 9.5 ten 11", "{target} {level:?}: {report:?}");
        }
    }
}

const RUST: &str = r#"
#![no_std]
extern crate alloc;
use alloc::boxed::Box;
trait Shape { fn area(&self) -> u64; }
struct Square(u64);
impl Shape for Square { fn area(&self) -> u64 { self.0 * self.0 } }
#[no_mangle]
pub fn areas(count: u64) -> u64 {
    let mut areas = [0; 12];
    for (side, area) in (0..count).zip(&mut areas) {
        let shape: Box<dyn Shape> = Box::new(Square(side * 7 % 11));
        *area = shape.area();
    }
    areas.sort_unstable();
    areas.iter().rev().take(3).fold(0, |all, area| all * 1000 + area)
}"#;

#[test]
fn rustc_output_runs() {
    let Some(rustc) = Tool::find("rustc") else { return };
    for level in ["-Copt-level=0", "-Copt-level=3"] {
        let arguments = [
            "--edition=2021",
            "--crate-type=lib",
            "--emit=llvm-ir=-",
            "-Cdebug-assertions=off",
            level,
            "-",
        ];
        let text = rustc.run(&arguments, RUST).unwrap().stdout;
        let launch = Launch {
            function: Some("areas".into()),
            arguments: vec!["12".into()],
            ..Launch::default()
        };
        let report = super::run(&text, launch.clone(), "").1;
        assert_eq!(report.result.as_deref(), Some("i64 100081064"), "{level}: {report:?}");
        assert_eq!(Snapshot::new(&text).program(launch).unwrap().broken_claims(), [""; 0]);
    }
}

#[test]
fn csmith_programs_print_their_checksums_and_break_no_claim() {
    let Some(csmith) = Csmith::find() else { return };
    let mut failures = Vec::new();
    for level in [Level::O0, Level::Sroa, Level::O2] {
        for program in csmith.programs(level).take(testkit::cases(20) as usize) {
            let launch = |most_steps| Launch {
                arguments: vec!["a".into()],
                most_steps,
                ..Launch::default()
            };
            let (output, report) =
                super::run(&program.ir, launch(Launch::default().most_steps), "");
            if output != program.checksum {
                failures.push(format!("seed {} at {level:?}: {report:?}", program.seed));
            }
            let broken =
                Snapshot::new(&program.ir).program(launch(20_000)).unwrap().broken_claims();
            failures.extend(
                broken.iter().map(|it| format!("seed {} at {level:?}: {it}", program.seed)),
            );
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
