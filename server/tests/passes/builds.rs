//! `diff`, and the remarks of a build.

use serde_json::json;
use testkit::Tool;

use super::{Compilers, Outcome, program, run, run_in};

fn diff(old: &str, new: &str, flags: &str) -> Outcome {
    run(format!("diff old.ll new.ll {flags}").trim(), &[("old.ll", old), ("new.ll", new)])
}

const FUNCTION: &str = "define i8 @f(ptr %p, i8 %x) #0 {
  %a = load i8, ptr %p, !range !0
  %b = mul i8 %a, 2
  %c = sub i8 %b, %x
  ret i8 %c
}
attributes #0 = { nounwind }
!0 = !{i8 0, i8 9}
";

#[test]
fn names_and_numbers_are_no_change_but_all_else_is() {
    let renamed =
        FUNCTION.replace("%a", "%1").replace("%x", "%y").replace("#0", "#4").replace("!0", "!7");
    assert_eq!(diff(FUNCTION, &renamed, "").status, 0);
    for (old, new, count) in [
        ("mul i8 %a, 2", "shl i8 %a, 1", 1),
        ("%b, %x", "%x, %b", 1),
        ("%b, %x", "%a, %x", 1),
        ("sub", "sub nsw", 1),
        ("i8 9", "i8 8", 1),
        ("nounwind", "cold", 0),
    ] {
        let outcome = diff(&renamed, &FUNCTION.replace(old, new), "--format json");
        let row = &outcome.rows()[0];
        assert_eq!(
            (outcome.status, &row["added"], &row["removed"]),
            (1, &json!(count), &json!(count)),
            "{new}"
        );
    }
    let text = diff(&renamed, &FUNCTION.replace("i8 9", "i8 8"), "--function f").stdout;
    assert!(text.contains("-  %a = load i8, ptr %p, !range !7  ; !{i8 0, i8 9}\n"), "{text}");
    assert_eq!(diff(FUNCTION, FUNCTION, "--function g").status, 2);
}

#[test]
fn debug_info_and_value_names_are_no_change_and_vectors_lead() {
    let Some(compilers) = Compilers::find(22) else { return };
    let source = [program("sum"), program("classify"), program("stack")].concat();
    let plain = compilers.compile(&source, "-O2");
    let same = diff(&plain, &compilers.compile(&source, "-O2 -g -fno-discard-value-names"), "");
    assert_eq!((same.status, &*same.stdout), (0, ""));
    let text = diff(&compilers.compile(&source, "-O1"), &plain, "--function sum_of_squares").stdout;
    assert!(text.lines().take(3).any(|line| line == "  vector widths: none → 4"), "{text}");
}

#[test]
fn rusts_functions_are_paired_without_their_hashes() {
    let Some(rustc) = Tool::find("rustc") else { return };
    let build = |metadata: &str, body: &str| {
        let source = format!(
            "pub fn get(a: &[u8], i: usize) -> u8 {{ a[i] }}\n\
             #[inline(never)] pub fn pick(a: &[u8], i: usize) -> u8 {{ {body} }}\n\
             #[inline(never)] pub fn call(a: &[u8]) -> u8 {{ get(a, 3) + get(a, a[0] as usize) }}"
        );
        let flags =
            ["-O", "--crate-type=lib", "--crate-name=a", "--emit=llvm-ir=-", "-C", metadata, "-"];
        rustc.run(&flags, &source).unwrap().stdout
    };
    let old = build("metadata=one", "a[i]");
    assert_eq!(diff(&old, &build("metadata=two", "a[i]"), "").stdout, "");
    let rows =
        diff(&old, &build("metadata=two", "a.get(i).map_or(0, |it| *it)"), "--format json").rows();
    assert_eq!(rows.len(), 1, "{rows:?}");
    assert_eq!(
        rows[0]["checks"],
        json!([{ "name": "core::panicking::panic_bounds_check", "old": 1, "new": 0 }])
    );
}

#[test]
fn the_remarks_of_a_build_explain_a_call_and_a_loop() {
    let Some(compilers) = Compilers::find(22) else { return };
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    std::fs::write(path("a.c"), [program("visit"), program("sum")].concat()).unwrap();
    let flags = [
        "-O2",
        "-fsave-optimization-record",
        "-S",
        "-emit-llvm",
        &path("a.c"),
        "-o",
        &path("a.ll"),
    ];
    compilers.clang.run(&flags, "").unwrap();
    let text = std::fs::read_to_string(path("a.ll")).unwrap();
    let lines: Vec<&str> = text.lines().collect();
    let explain = |line: usize| run_in(folder.path(), &format!("explain a.ll:{}", line + 1));
    let find = |words: &str| lines.iter().position(|line| line.contains(words)).unwrap();
    let header_above =
        |line: usize| lines[..line].iter().rposition(|it| it.contains("; preds")).unwrap();

    let call = find("call i32 @visit");
    assert!(explain(call).stdout.contains(
        "visit will not be inlined into visit_all because its definition is unavailable"
    ));
    let scalar = explain(header_above(call)).stdout;
    assert!(
        scalar.contains("call instruction cannot be vectorized")
            && !scalar.contains("inlined into"),
        "{scalar}"
    );
    assert!(
        explain(header_above(find("load <4 x i32>")))
            .stdout
            .contains("vectorized loop (vectorization width: 4")
    );
    assert!(!explain(find("ret i32")).stdout.contains("Remarks"));

    let loops = run_in(folder.path(), "loops a.ll").stdout;
    let with_remark = |remark: &str| {
        let mut rows = loops.split("\n@").filter(|row| row.contains(remark));
        rows.next().unwrap().trim_start_matches('@').split(',').next().unwrap()
    };
    assert_eq!(with_remark("call instruction cannot be vectorized"), "visit_all");
    assert_eq!(with_remark("vectorized loop (vectorization width: 4"), "sum_of_squares");
    assert!(loops.contains("a.c:"), "{loops}");

    std::fs::write(path("a.opt.yaml"), "--- !Missed\nPass: [").unwrap();
    let damaged = explain(call);
    assert!(
        damaged.status == 0 && damaged.stderr.contains("cannot read the remarks in a.opt.yaml")
    );
}
