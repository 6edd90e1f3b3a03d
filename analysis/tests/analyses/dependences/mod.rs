//! The verdicts on the plain loops of clang's output, and their reasons.

mod declared;
mod random_nests;

use analysis::{Code, Snapshot};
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

#[test]
fn kernels_get_their_true_verdicts() {
    let Some(clang) = Clang::find() else { return };
    let source = include_str!("../cases/kernels.c");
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
fn only_independent_loops_get_a_hint() {
    let Some(clang) = Clang::find() else { return };
    let text = clang.c(include_str!("../cases/kernels.c"), Level::Sroa);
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
