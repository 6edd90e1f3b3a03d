use serde_json::json;

use crate::Folder;

const FAILING: &str = "\
; RUN: opt -S -passes=instsimplify %s | FileCheck %s
define i32 @f(i32 %x) {
; CHECK-LABEL: @f(
; CHECK-NEXT:    ret i32 0
  %y = add i32 %x, 0
  ret i32 %y
}
";

#[test]
fn a_failure_lands_on_its_directive_beside_the_output() {
    let Some(folder) = Folder::new() else { return };
    folder.write("a.ll", FAILING);
    let parts = "; RUN: split-file %s %t\n; RUN: opt -S -passes=instsimplify %t/p.ll | FileCheck %t/p.ll\n;--- p.ll\n";
    folder.write("b.ll", parts.to_owned() + FAILING.split_once('\n').unwrap().1);
    let (status, reports) = folder.test(&["a.ll", "b.ll"]);
    assert_eq!(status, 1);
    for (report, line) in reports.iter().zip([4, 6]) {
        let failure = &report["failures"][0];
        let found =
            json!([failure["line"], failure["column"], failure["expected"], failure["actual"]]);
        assert_eq!(found, json!([line, 18, "ret i32 0", "ret i32 %x"]), "{report}");
    }
}

#[test]
fn each_outcome_has_its_cause() {
    let Some(folder) = Folder::new() else { return };
    for (text, outcome, status, words) in [
        ("; RUN: mkdir %t && cd %t\n; RUN: touch x && test -f %t/x", "passed", 0, ""),
        ("; RUN: true\n; RUN: false | true", "failed", 1, "\"line\":2"),
        ("; RUN: false; true\n; RUN: not opt -no-such-flag", "passed", 0, ""),
        ("; RUN: true \\", "failed", 1, "backslash"),
        ("; RUN: sleep 100", "failed", 1, "within 3 seconds"),
        ("; XFAIL: *\n; RUN: false", "expected-failure", 0, ""),
        ("; XFAIL: *\n; RUN: true", "unexpected-pass", 1, ""),
        ("; XFAIL: system-windows\n; RUN: false", "failed", 1, ""),
        ("; REQUIRES: plugins, system-windows\n; RUN: false", "unsupported", 0, "system-windows"),
        ("; REQUIRES: x86-registered-target\n; RUN: true", "passed", 0, ""),
        ("; REQUIRES: plugins\n; RUN: false", "skipped", 0, "`plugins`"),
        ("; RUN: %python x", "skipped", 0, "`%python`"),
        ("; RUN: not no-such-tool", "skipped", 0, "`no-such-tool`"),
    ] {
        folder.write("a.ll", format!("{text}\n"));
        let (found, reports) = folder.test(&["--timeout", "3", "a.ll"]);
        assert_eq!((reports[0]["outcome"].as_str().unwrap(), found), (outcome, status), "{text}");
        assert!(reports[0].to_string().contains(words), "{}", reports[0]);
    }
}

#[test]
fn a_path_stays_one_word() {
    let Some(folder) = Folder::new() else { return };
    let name = "it's a \"$name\"; (1).ll";
    folder.write(name, "; RUN: test -f %s && test -f \"%s\" && test -f '%s' && touch %t\n");
    assert_eq!(folder.test(&[name]).1[0]["outcome"], "passed");
}

#[test]
fn only_test_runs_a_run_line() {
    let Some(folder) = Folder::new() else { return };
    let made = folder.path().join("made");
    folder.write("a.ll", format!("; RUN: touch {}\n{FAILING}", made.display()));
    for arguments in
        ["check a.ll", "fmt a.ll", "explain a.ll:6", "explain a.ll:3", "apply add-attributes a.ll"]
    {
        assert_ne!(
            folder.command(&arguments.split(' ').collect::<Vec<_>>()).status.code(),
            Some(2)
        );
        assert!(!made.exists(), "{arguments}");
    }
    folder.test(&["a.ll"]);
    assert!(made.exists());
}
