//! The verdicts on plain, annotated and OpenMP loops, on clang's output and against enumeration.

use std::collections::HashMap;
use std::ops::Range;

use analysis::{Code, Parallelism, Snapshot};
use fastrand::Rng;
use testkit::{Clang, Language, Level};

use crate::{diagnostics, facts, hover};

const LEVELS: [Level; 3] = [Level::O0, Level::Sroa, Level::O1];

/// For each function, the verdicts of its loops, outermost first.
pub fn verdicts(text: &str) -> Vec<String> {
    let of_function = |mut function: analysis::FunctionFacts| {
        function.loops.sort_by_key(|found| found.depth);
        let words = function.loops.iter().map(|found| found.parallelism.to_string());
        words.collect::<Vec<_>>().join(" ")
    };
    facts(text).into_iter().map(of_function).collect()
}

/// What hover says of the parallelism of a function's loops.
fn explanations(text: &str, function: &str) -> String {
    let snapshot = Snapshot::new(text);
    let start = text.find(&format!("@{function}(")).unwrap();
    let body = &text[start..start + text[start..].find("\n}").unwrap()];
    let labels = body.match_indices("\n\n").map(|(at, _)| hover(&snapshot, start + at + 2));
    let all = labels.collect::<Vec<_>>().join("\n");
    all.lines().filter(|line| line.starts_with("Parallelism")).collect::<Vec<_>>().join("\n")
}

fn races(text: &str) -> usize {
    diagnostics(&Snapshot::new(text)).iter().filter(|found| found.code == Code::DataRace).count()
}

#[test]
fn kernels_get_their_true_verdicts() {
    let Some(clang) = Clang::find() else { return };
    let source = include_str!("cases/kernels.c");
    let mut failures = Vec::new();
    for level in LEVELS {
        let text = clang.c(source, level);
        let kernels = source.lines().filter_map(|line| line.split_once(" { // "));
        for ((header, expected), found) in kernels.zip(verdicts(&text)) {
            let name = header.split([' ', '(']).nth(1).unwrap();
            if found != expected {
                failures.push(format!("{name} at {level:?}:\n{}", explanations(&text, name)));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_dependence_needs_a_run_in_which_it_happens() {
    let Some(clang) = Clang::find() else { return };
    // With the first number no iteration of the last loop needs another, and with the second one does.
    let cases = [
        ("for (int i = 0; i < #; i += 2) for (int j = 1; j < i; j++) a[0] += 1;", 4, 5),
        ("for (int i = 0; i < #; i += 2) for (int j = 1; j < i; j++) k = k * 3 + a[j];", 4, 5),
        ("int e = k + # < n ? k + # : n; for (int i = k; i < e; i++) a[i + 4] = a[i];", 4, 5),
        (
            "for (int t = 0; t < n; t += #) { int e = t + # < n ? t + # : n;
               for (int i = t; i < e; i++) a[i + 4] = a[i]; }",
            4,
            5,
        ),
        ("if (n / # == 0) for (int i = 0; i < n; i++) a[i + 1] = a[i];", 2, 3),
        ("for (int i = n & -#; i < n; i++) a[i + 3] = a[i];", 4, 8),
        (
            "int x = k & 1, y = (k + #) & 1;
             for (int i = 0; i < n; i++) { if (x) a[2 * i + 2] = 1; if (y) a[2 * i + 1] = a[2 * i]; }",
            1,
            2,
        ),
        ("static int s[#]; for (int i = 0; i < n; i++) s[i + 8] = s[i];", 16, 17),
        ("int e[2]; e[0] = #; for (int i = 0; i < e[0]; i++) a[i + 1] = a[i];", 1, 2),
    ];
    let function = |(index, (code, few, enough)): (usize, &(&str, i32, i32))| {
        [few, enough].map(|number| {
            let code = code.replace('#', &number.to_string());
            format!("int f{index}_{number}(int *restrict a, int n, int k) {{ {code} return k; }}\n")
        })
    };
    let functions: Vec<String> = cases.iter().enumerate().flat_map(function).collect();
    for level in [Level::O0, Level::Sroa] {
        let found = verdicts(&clang.c(&functions.concat(), level));
        let is_dependent = |index: usize| found[index].rsplit(' ').next() == Some("dependent");
        let is_wrong = |&index: &usize| is_dependent(index) != (index % 2 == 1);
        let wrong: Vec<_> =
            (0..functions.len()).filter(is_wrong).map(|it| &functions[it]).collect();
        assert!(wrong.is_empty(), "{level:?}: {wrong:#?}");
    }
}

#[test]
fn alias_scopes_count_unless_they_start_inside_the_loop() {
    let declaration = "call void @llvm.experimental.noalias.scope.decl(metadata !0)";
    for (before, inside, excluded, verdict) in [
        (declaration, "", "!0", "independent"),
        ("", declaration, "!0", "unknown"),
        (declaration, "", "!3", "unknown"),
    ] {
        let text = format!(
            "define void @f(ptr %a, ptr %b) {{
entry:
  {before}
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  {inside}
  %from = getelementptr inbounds i8, ptr %b, i64 %i
  %to = getelementptr inbounds i8, ptr %a, i64 %i
  %byte = load i8, ptr %from, !noalias {excluded}
  store i8 %byte, ptr %to, !alias.scope !0
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 99
  br i1 %more, label %loop, label %done
done:
  ret void
}}
!0 = !{{!1}}
!1 = distinct !{{!1, !2}}
!2 = distinct !{{!2}}
!3 = !{{!4}}
!4 = distinct !{{!4, !2}}"
        );
        assert_eq!(verdicts(&text), [verdict], "{text}");
    }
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
fn only_independent_loops_get_a_hint() {
    let Some(clang) = Clang::find() else { return };
    let text = clang.c(include_str!("cases/kernels.c"), Level::Sroa);
    let found = diagnostics(&Snapshot::new(&text));
    let hints = found.iter().filter(|found| found.code == Code::ParallelLoop).count();
    assert_eq!(hints, verdicts(&text).concat().matches("independent").count());
}

#[test]
fn hover_gives_the_reason() {
    let Some(clang) = Clang::find() else { return };
    let source = "
        void far(int n, int *a) { for (int i = 0; i < n; i++) a[i + 4] = a[i]; }
        void near(int n, int *a, int *b) { for (int i = 0; i < n; i++) a[i + 4] = a[i] + b[i]; }
        void two(int n, int *a, int *b) { for (int i = 0; i < n; i++) a[i] = b[i]; }
        void typed(int n, int *a, float *b) { for (int i = 0; i < n; i++) a[i] = b[i]; }
        void bytes(int n, int *a, char *b) { for (int i = 0; i < n; i++) a[i] = b[i]; }
        float sum(int n, float *a) { float s = 0; for (int i = 0; i < n; i++) s += a[i]; return s; }
        int horner(int n, int *a) { int s = 0; for (int i = 0; i < n; i++) s = s * 3 + a[i]; return s; }
        void own(int n, int *a) {
          for (int i = 0; i < n; i++) { int t[2]; t[0] = t[1] = i; a[i] = t[a[i] & 1]; } }
        void kept(int n, int *a) {
          int t[2]; for (int i = 0; i < n; i++) { t[0] = i; a[i] = t[a[i] & 1]; } }
        static int twice(int *p) { return *p * 2; }
        void pure(int n, int *restrict a, int *b) { for (int i = 0; i < n; i++) a[i] = twice(b + i); }
        void peeks(int n, int *a) { for (int i = 0; i < n; i++) a[i] = twice(a + i + 1); }
        int *escaped;
        void hidden(int *restrict a, int **b) { for (int i = 0; i < 9; i++) a[i] = *b[i]; }
        void shown(int *restrict a, int **b) { escaped = a; for (int i = 0; i < 9; i++) a[i] = *b[i]; }";
    let text = clang.c(source, Level::Sroa);
    for (function, words, is_said) in [
        ("far", "4 iterations later; none is nearer, so a width of up to 4 is safe", true),
        ("near", "4 iterations later", true),
        ("near", "is safe", false),
        ("two", "go through `%1` and `%2`, which may overlap", true),
        ("typed", "independent", true),
        ("bytes", "may overlap", true),
        ("sum", "needs `reassoc`", true),
        ("horner", "carries a value", true),
        ("own", "given its own", true),
        ("kept", "1 iteration later", true),
        ("pure", "independent", true),
        ("peeks", "the call of `@twice`", true),
        ("hidden", "independent", true),
        ("shown", "may overlap", true),
    ] {
        let shown = explanations(&text, function);
        assert_eq!(shown.contains(words), is_said, "{function}: {shown}");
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
fn a_loop_that_does_more_may_still_be_dependent() {
    let Some(clang) = Clang::find() else { return };
    let cases = [
        ("for (; list; list = list->next) use(list);", "dependent"),
        ("for (int i = 0; i < n; i++) { use(0); list->count++; }", "dependent"),
        ("for (int i = 0; i < n; i++) if (use(0)) list->count++;", "unknown"),
        ("for (int i = 0; i < n; i++) { use(0); a[i] = 1; }", "unknown"),
        ("for (int i = 0; i < n; i++) __atomic_fetch_add(a, 1, 0);", "dependent"),
        ("for (int i = 0; i < n; i++) *(volatile int *)a;", "unknown"),
        ("for (int i = n; a[i - 1] > 7; i--) a[i] = a[i - 1];", "dependent"),
        ("for (int i = 0; i < n; i++) twice(a + i);", "independent"),
        ("for (int i = 0; i < n; i++) pass_on(a + i);", "dependent"),
        ("for (int i = 0; i < n; i++) by_table(a + i);", "independent"),
        ("for (int i = 0; i < n; i++) replaceable(a + i);", "unknown"),
        ("int s = 0; for (int i = 0; i < n; i++) s = plus(s, a[i]); *a = s;", "reduction"),
    ];
    let callees = "struct L { struct L *next; int count; }; int use(void *);
        void twice(int *p) { *p *= 2; } void pass_on(int *p) { twice(p); p[1] = *p; }
        void by_table(int *p) { int t[2]; t[0] = t[1] = *p; *p = t[*p & 1]; }
        __attribute__((weak)) void replaceable(int *p) { *p = 0; } int plus(int a, int b) { return a + b; }";
    let function =
        |(index, (code, _))| format!("void f{index}(int n, int *a, struct L *list) {{ {code} }}\n");
    let source =
        callees.to_owned() + &cases.into_iter().enumerate().map(function).collect::<String>();
    for level in [Level::O0, Level::Sroa] {
        let found = verdicts(&clang.c(&source, level));
        let found: Vec<_> =
            cases.iter().zip(&found[5..]).map(|(case, it)| (case.0, it.as_str())).collect();
        assert_eq!(found, cases, "{level:?}");
    }
}

#[test]
fn hover_says_how_wide_a_loop_can_be_vectorised() {
    let Some(clang) = Clang::find() else { return };
    let cases = [
        (
            "a[i] *= 3;",
            "legal: it can be vectorised at any width; 4 lanes of `i32` fill a register of 128",
        ),
        ("a[i] = a[i + 1];", "legal: it can be vectorised at any width"),
        ("a[i + 1] = a[i];", "blocked: the `store`"),
        ("a[i + 7] = a[i];", "legal: it can be vectorised at a width of up to 4"),
        ("a[i + 8] = a[i];", "legal: it can be vectorised at a width of up to 8"),
        ("a[i] = b[i];", "behind a run-time check"),
        ("a[i * k] = i;", "which may be zero"),
        ("s += a[i];", "needs `reassoc`"),
        ("k = k * 3 + a[i];", "carries a value"),
        ("a[i] = pure(i);", "has to be inlined first"),
        ("if (a[i]) break;", "not left by one test"),
    ];
    let function = |(index, (code, _))| {
        format!(
            "float f{index}(int n, int k, int *a, int *b, float s) {{ for (int i = 0; i < n; i++) {{ {code} }} return s + k; }}\n"
        )
    };
    let functions: String = cases.into_iter().enumerate().map(function).collect();
    let source = "__attribute__((const)) int pure(int);\n".to_owned() + &functions;
    let text = clang.compile(Language::C, &source, Level::Sroa, &["--target=x86_64-linux-gnu"]);
    let reports = Snapshot::new(&text).loop_reports(&analysis::Cancel::default()).unwrap();
    assert_eq!(reports.len(), cases.len());
    for ((code, words), report) in cases.into_iter().zip(reports) {
        let said = report.vectorization.unwrap();
        assert!(said.contains(words), "{code}: {said}");
    }
}

#[test]
fn a_temporary_that_is_overwritten_first_is_private() {
    let Some(clang) = Clang::find() else { return };
    for (start, end, verdict) in [
        ("t = a[i];", "0", "independent"),
        ("t.x = a[i].x;", "0", "dependent"),
        ("if (a[i].x) t = a[i];", "0", "dependent"),
        ("t = a[i];", "t.x", "dependent"),
    ] {
        let source = format!(
            "struct P {{ int x, y; }}; int f(int n, struct P *a) {{ struct P t;
             for (int i = 0; i < n; i++) {{ {start} t.y++; a[i] = t; }} return {end}; }}"
        );
        assert_eq!(verdicts(&clang.c(&source, Level::O0)), [verdict], "{source}");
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
    let example = include_str!("../../../examples/parallel.ll");
    assert_eq!(races(example), 0);
    let on_stack = example.replacen("entry:", "entry:\n  %one = alloca i32", 1);
    assert_eq!(races(&on_stack.replace("%new, ptr %slot", "%new, ptr %one")), 1);
    assert_eq!(races(&example.replace("%new, ptr %slot", "%new, ptr %values")), 1);
}

/// `a[…] = a[…] + 1` under two loops, and perhaps a condition. `n` and `m` are parameters.
struct Nest {
    ty: &'static str,
    outer: (i64, Bound, i64),
    inner: (Bound, Bound),
    condition: Option<i64>,
    /// The factors of 1, `i`, `j`, `n`, `i * m` and `j * n`.
    subscripts: [[i64; 6]; 2],
    wraps: bool,
}

/// Ways to write one nest that leave its accesses as they are.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    Plain,
    /// Callees do the loading and storing.
    Callees,
    /// The subscripts use a variable that is one iteration behind `j`.
    Lagging,
    /// The inner loop moves a pointer up to another, where the subscripts allow that.
    Pointers,
    /// It also calls an unknown function, which may say to stop.
    Interrupted,
}

#[derive(Clone, Copy)]
enum Bound {
    Number(i64),
    Named(&'static str),
}

impl Bound {
    fn spell(self) -> String {
        match self {
            Bound::Number(number) => number.to_string(),
            Bound::Named(name) => name.to_owned(),
        }
    }

    fn value(self, i: i64, n: i64, m: i64) -> i64 {
        match self {
            Bound::Number(number) => number,
            Bound::Named("i") => i,
            Bound::Named("n") => n,
            Bound::Named(_) => m,
        }
    }
}

impl Nest {
    fn random(seed: u64) -> Nest {
        use Bound::{Named, Number};
        let rng = &mut Rng::with_seed(seed);
        let factors: [&[i64]; 6] = [
            &[0, 0, 1, -1, 2, 7],
            &[0, 1, 1, -1, 2, 4, 64],
            &[0, 1, 1, -1, 2, 5],
            &[0, 0, 0, 1],
            &[0, 0, 1],
            &[0, 0, 0, 1],
        ];
        let write = factors.map(|choices| *rng.choice(choices).unwrap());
        let mut read = write;
        for _ in 0..rng.usize(0..3) {
            let index = rng.usize(0..6);
            read[index] = *rng.choice(factors[index]).unwrap();
        }
        let (few, some) = (Number(rng.i64(2..7)), Number(rng.i64(2..6)));
        Nest {
            ty: rng.choice(["int", "long"]).unwrap(),
            outer: (rng.i64(-1..2), rng.choice([few, Named("n")]).unwrap(), rng.i64(1..3)),
            inner: (
                rng.choice([Number(0), Number(0), Number(1), Named("i")]).unwrap(),
                rng.choice([some, Named("m"), Named("n"), Named("i")]).unwrap(),
            ),
            condition: (rng.u8(0..5) == 0).then(|| rng.i64(0..3)),
            subscripts: [write, read],
            wraps: rng.u8(0..8) == 0,
        }
    }

    fn source(&self, name: usize, style: Style) -> String {
        let (ty, (first, end, step)) = (self.ty, self.outer);
        let (low, high) = (self.inner.0.spell(), self.inner.1.spell());
        let moves_with_j = self.subscripts.iter().all(|factors| (factors[2], factors[5]) == (1, 0));
        let has_pointer =
            style == Style::Pointers && moves_with_j && !self.wraps && self.condition.is_none();
        let (inner, array, column) = match style {
            Style::Lagging => {
                (format!("{ty} j = {low}, k = j - 1; j < {high}; k = j++"), "a", "(k + 1)")
            }
            _ if has_pointer => (format!("int *p = a + {low}; p < a + {high}; p++"), "p", "0"),
            _ => (format!("{ty} j = {low}; j < {high}; j++"), "a", "j"),
        };
        let [write, read] = self.subscripts.map(|[one, i, j, n, im, jn]| {
            let cast = if self.wraps { "(unsigned char)" } else { "" };
            format!(
                "{array}[{cast}({one} + {i} * i + {j} * {column} + {n} * n + {im} * i * m + {jn} * {column} * n)]"
            )
        });
        let statement = match style {
            Style::Callees => format!("set(&{write}, get(&{read}) + 1);"),
            Style::Interrupted => format!("{{ {write} = {read} + 1; if (stops()) return; }}"),
            _ => format!("{write} = {read} + 1;"),
        };
        let condition = self.condition.map(|at| format!("if (i + j != {at})")).unwrap_or_default();
        format!(
            "void f{name}(int *a, {ty} n, {ty} m) {{ for ({ty} i = {first}; i < {}; i += {step}) \
             for ({inner}) {condition} {statement} }}\n",
            end.spell()
        )
    }

    /// Whether the outer and the inner loop carry a dependence, for some small `m`, and an `n`
    /// that is small or among `more`.
    fn dependences(&self, more: Range<i64>) -> [bool; 2] {
        let mut found = [false; 2];
        let sizes = || (-1..12).chain([20, 141]);
        for (n, m) in sizes().chain(more).flat_map(|n| sizes().map(move |m| (n, m))) {
            let mut touched = HashMap::<i64, Vec<(i64, i64, bool)>>::new();
            for i in (self.outer.0..self.outer.1.value(0, n, m)).step_by(self.outer.2 as usize) {
                let inner = self.inner.0.value(i, n, m)..self.inner.1.value(i, n, m);
                for j in inner.filter(|j| Some(i + j) != self.condition) {
                    for (factors, writes) in self.subscripts.iter().zip([true, false]) {
                        let terms = factors.iter().zip([1, i, j, n, i * m, j * n]);
                        let index: i64 = terms.map(|(factor, term)| factor * term).sum();
                        let others = touched
                            .entry(if self.wraps { index & 255 } else { index })
                            .or_default();
                        for other in others.iter().filter(|other| writes || other.2) {
                            found[0] |= other.0 != i;
                            found[1] |= other.0 == i && other.1 != j;
                        }
                        others.push((i, j, writes));
                    }
                }
                if found == [true; 2] {
                    return found;
                }
            }
        }
        found
    }
}

#[test]
fn no_verdict_contradicts_enumeration() {
    let Some(clang) = Clang::find() else { return };
    let nests: Vec<Nest> = (0..testkit::cases(300)).map(Nest::random).collect();
    let truths: Vec<[bool; 2]> = nests.iter().map(|nest| nest.dependences(0..0)).collect();
    let source = |style| {
        let count = if style == Style::Plain { nests.len() } else { nests.len() / 3 };
        let functions =
            nests.iter().take(count).enumerate().map(|(name, nest)| nest.source(name, style));
        "int stops(void), get(int *); void set(int *, int);\n".to_owned()
            + &functions.collect::<String>()
            + "int get(int *p) { return *p; } void set(int *p, int x) { *p = x; }"
    };
    let mut failures = Vec::new();
    // With the least percentages of free and of dependent loops that must be decided. Most of the
    // rest depend on the value of a stride, or on flags that the optimiser dropped.
    for (style, level, percentages) in [
        (Style::Plain, Level::O0, [79, 35]),
        (Style::Plain, Level::Sroa, [79, 35]),
        (Style::Plain, Level::O1, [42, 20]),
        (Style::Callees, Level::Sroa, [79, 35]),
        (Style::Lagging, Level::Sroa, [79, 35]),
        (Style::Pointers, Level::Sroa, [79, 25]),
        (Style::Interrupted, Level::Sroa, [0, 5]),
    ] {
        // For the loops without and with a dependence: how many there are, and how many were decided.
        let mut counts = [[0; 2]; 2];
        // A store that is moved out of its loop would take the dependence with it.
        let flags = ["-mllvm", "-disable-licm-promotion", "-fno-discard-value-names"];
        let text = clang.compile(Language::C, &source(style), level, &flags);
        for (function, body) in facts(&text).iter().zip(text.split("\ndefine ").skip(1)) {
            let Ok(name) = function.name[1..].parse::<usize>() else { continue };
            let depths: Vec<u32> = function.loops.iter().map(|found| found.depth).collect();
            // So does one that is forwarded: what the next iteration loaded becomes a counter.
            if depths != [1, 2] && depths != [2, 1] || body.contains("%store_forwarded") {
                continue;
            }
            for found in &function.loops {
                let depth = found.depth as usize - 1;
                let claim = match found.parallelism {
                    Parallelism::Independent | Parallelism::Reduction => Some(false),
                    Parallelism::Dependent => Some(true),
                    _ => None,
                };
                // The optimiser adds dependences: it carries a loaded value on to the next iteration.
                let is_comparable = level != Level::O1 || claim == Some(false);
                let needs_large_n = is_comparable && claim == Some(true) && !truths[name][depth];
                let truth = match needs_large_n {
                    true => nests[name].dependences(12..141)[depth],
                    false => truths[name][depth],
                };
                counts[usize::from(truth)][0] += 1;
                counts[usize::from(truth)][1] += usize::from(claim.is_some());
                if is_comparable && claim == Some(!truth) {
                    let (depth, text) = (found.depth, nests[name].source(name, style));
                    failures
                        .push(format!("{level:?}, depth {depth}, {}: {text}", found.parallelism));
                }
            }
        }
        println!(
            "{style:?} at {level:?}: [loops, decided] free {:?}, dependent {:?}",
            counts[0], counts[1]
        );
        assert!(failures.is_empty(), "{}", failures.concat());
        for ([all, decided], least) in counts.into_iter().zip(percentages) {
            assert!(decided * 100 >= all * least, "{style:?} at {level:?}: {counts:?}");
        }
    }
}
