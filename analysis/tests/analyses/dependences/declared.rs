//! Loops and tasks that OpenMP, metadata or Tapir declare parallel, and the races in them.

use analysis::{Code, Snapshot};
use testkit::{Clang, Language, Level};

use super::{LEVELS, verdicts};
use crate::{diagnostics, hover};

fn races(text: &str) -> usize {
    diagnostics(&Snapshot::new(text)).iter().filter(|found| found.code == Code::DataRace).count()
}

#[test]
fn a_region_is_known_by_the_call_that_starts_it() {
    let Some(clang) = Clang::find() else { return };
    let source = "void f(int n, int *a) {
        #pragma omp parallel for
        for (int i = 0; i < n; i++) a[i] = a[i + 2] * 3; }";
    for (level, debug) in [(Level::O0, "-g0"), (Level::O0, "-g"), (Level::O1, "-g0")] {
        let text = clang.compile(Language::C, source, level, &["-fopenmp", debug]);
        let text =
            text.replace("omp_outlined", "body") + "declare void @other(ptr, i32, ptr, ...)\n";
        let snapshot = Snapshot::new(&text);
        let shown = hover(&snapshot, text.find("void @f.body(").unwrap() + 6);
        assert!(shown.contains("started by `@__kmpc_fork_call` in `@f`"), "{shown}");
        let call = text.find("call void (ptr, i32, ptr, ...) @__kmpc_fork_call").unwrap();
        assert!(hover(&snapshot, call).contains("each thread of a team runs `@f.body`"));

        let is_race = |found: &analysis::Diagnostic| found.code == Code::DataRace;
        assert!(diagnostics(&snapshot).iter().any(is_race), "{level:?} {debug}");
        let callee = call + text[call..].find('@').unwrap();
        let unforked = snapshot.edit(callee..callee + "@__kmpc_fork_call".len(), "@other");
        assert!(!diagnostics(&unforked).iter().any(is_race), "{level:?} {debug}");
    }
}

#[test]
fn a_declared_loop_is_warned_of_only_if_it_certainly_races() {
    let Some(clang) = Clang::find() else { return };
    let annotated = "clang loop vectorize(assume_safety)";
    for (pragma, level, verdict) in [
        ("omp parallel for", Level::O0, "explicit"),
        ("omp parallel for", Level::O1, "explicit"),
        ("omp parallel for schedule(dynamic)", Level::Sroa, "explicit"),
        ("omp parallel for schedule(static, 8)", Level::O1, "explicit"),
        (annotated, Level::O0, "annotated"),
    ] {
        let compile = |statement: &str| {
            let source = format!(
                "int a[999], b[999][9]; _Thread_local int own[999]; void lock(void);
                 void f(int n) {{\n#pragma {pragma}\n for (int i = 0; i < n; i++) {{ {statement} }} }}"
            );
            clang.compile(Language::C, &source, level, &["-fopenmp"])
        };
        let racy = compile("a[i] = a[i + 1] * 3;");
        assert!(verdicts(&racy).concat().contains(verdict), "{pragma} at {level:?}");
        assert_eq!(races(&racy), 1, "{pragma} at {level:?}");
        for sound in [
            "a[i] *= 3;",
            "lock(); a[i] = a[i + 1];",
            "if (b[i][0]) a[0] = i;",
            "b[0][i] = b[1][i] * 3;",
            "if (i < 1) a[0] = n;",
            "a[i + n] = a[i];",
            "if (n / 2 == 0) a[i] = a[i + 1];",
            "int x = n & 1, y = ~n & 1; if (x) a[i + 1] = 1; if (y) b[i][0] = a[i];",
            "for (int j = 0; j < n; j++) b[i][j] *= 3;",
        ] {
            assert_eq!(races(&compile(sound)), 0, "{pragma} at {level:?}: {sound}");
        }
        if verdict == "explicit" {
            assert_eq!(races(&compile("own[i] = own[i + 1] * 3;")), 0, "{pragma} at {level:?}");
            let nest = compile("for (int j = 0; j < i; j++) b[i][j] *= 3;");
            assert!(verdicts(&nest).concat().ends_with("explicit independent"), "{level:?}");
        }
    }
}

#[test]
fn what_a_thread_picks_for_itself_is_no_race() {
    let Some(clang) = Clang::find() else { return };
    for (me, count) in [
        ("omp_get_thread_num()", 0),
        ("omp_get_thread_num() ? 1 : 0", 0),
        ("own", 0),
        ("__atomic_fetch_add(&next, 1, 0)", 0),
        ("0; _Pragma(\"omp critical\") me = next++", 0),
        ("0; pick(&me)", 0),
        ("k", 3),
    ] {
        let statements =
            ["sums[me] += a[i] + i;", "if (me == 0) sums[0] += a[i];", "rows[me][0] += a[i];"];
        let function = |(name, statement)| {
            format!(
                "void f{name}(int n, int k, int *a) {{\n#pragma omp parallel\n{{ int me = {me};
                 #pragma omp for\nfor (int i = 0; i < n; i++) {statement} }} }}\n"
            )
        };
        let source = "int omp_get_thread_num(void), sums[99], rows[99][9], next;
            _Thread_local int own; void pick(int *);\n"
            .to_owned()
            + &statements.into_iter().enumerate().map(function).collect::<String>();
        for level in [Level::O0, Level::Sroa] {
            let text = clang.compile(Language::C, &source, level, &["-fopenmp"]);
            assert_eq!(races(&text), count, "{me} at {level:?}");
        }
    }
}

#[test]
fn work_sharing_loops_are_found_on_a_gpu() {
    let Some(clang) = Clang::find() else { return };
    // The host is compiled first, and would leave nothing of standard input for the device.
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/analyses/cases/gpu.c");
    let gpu = ["--offload-arch=gfx90a", "--offload-device-only", "-nogpulib", "-nogpuinc"];
    let flags = [&gpu[..], &["-fopenmp", "-include", file]].concat();
    for level in [Level::O0, Level::Sroa, Level::O1] {
        let found = verdicts(&clang.compile(Language::C, "", level, &flags));
        let explicit = found.concat().matches("explicit").count();
        let are_outermost = found.iter().all(|words| !words.contains(" explicit"));
        assert!(explicit == 3 && are_outermost, "{level:?}: {found:?}");
    }
}

#[test]
fn a_gpu_loop_races_as_it_would_on_the_host() {
    let Some(clang) = Clang::find() else { return };
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/analyses/cases/gpu_races.c");
    let nvidia = ["--offload-arch=sm_80", "--cuda-feature=+ptx78"];
    for (gpu, level) in itertools::iproduct!([&nvidia[..], &["--offload-arch=gfx90a"]], LEVELS) {
        let device =
            ["--offload-device-only", "-nogpulib", "-nogpuinc", "-fopenmp", "-include", file];
        let text = clang.compile(Language::C, "", level, &[gpu, &device].concat());
        let found =
            diagnostics(&Snapshot::new(&text)).into_iter().filter(|it| it.code == Code::DataRace);
        let function_of = |found: analysis::Diagnostic| {
            let header = text[..found.range.start]
                .rsplit("\ndefine ")
                .next()
                .unwrap()
                .lines()
                .next()
                .unwrap();
            ["racy_total", "racy_shift"].into_iter().find(|name| header.contains(name))
        };
        let racy: Vec<_> = found.map(function_of).collect();
        assert_eq!(racy, [Some("racy_total"), Some("racy_shift")], "{gpu:?} at {level:?}");
    }
}

#[test]
fn the_older_metadata_must_cover_every_access() {
    let text = "define void @f(ptr %p, ptr %q, i1 %more) {
entry:
  br label %loop
loop:
  %x = load i8, ptr %p, !llvm.mem.parallel_loop_access !0
  store i8 %x, ptr %q, !llvm.mem.parallel_loop_access !0
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}
!0 = distinct !{!0}";
    assert_eq!(verdicts(text), ["annotated"]);
    assert_ne!(
        verdicts(&text.replacen(", !llvm.mem.parallel_loop_access !0", "", 1)),
        ["annotated"]
    );
}

#[test]
fn tasks_that_write_one_place_race() {
    let example = include_str!("../../../../examples/parallel.ll");
    assert_eq!(races(example), 0);
    let on_stack = example.replacen("entry:", "entry:\n  %one = alloca i32", 1);
    assert_eq!(races(&on_stack.replace("%new, ptr %slot", "%new, ptr %one")), 1);
    assert_eq!(races(&example.replace("%new, ptr %slot", "%new, ptr %values")), 1);
}
