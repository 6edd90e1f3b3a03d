//! `refine`, and solvers that misbehave.

use serde_json::json;

use super::{folder_with, json_lines, run, run_in};

const HARD: &str = "\
define i32 @src(i32 noundef %x) {
  %r = mul i32 %x, 3
  ret i32 %r
}
define i32 @tgt(i32 noundef %x) {
  %d = add i32 %x, %x
  %r = add i32 %d, %x
  ret i32 %r
}
";

#[test]
fn a_counterexample_shows_the_inputs_and_both_sides() {
    let outcome = run("refine examples/pair.ll", "");
    let expected = expect_test::expect![[r#"
        examples/pair.ll:10: @tgt: wrong: the target returns `i32 poison`, but the source returns `i32 99`
          inputs  %x = i32 -1
          source  %a = i32 99
                  %b = i32 98
                  %c = i32 99
                  returns i32 99
          target  %c = i32 poison
                  returns i32 poison
    "#]];
    expected.assert_eq(&outcome.stdout);
    assert_eq!(outcome.status, 1);
    let found = json_lines(&run("refine examples/pair.ll --format json", "")).remove(0);
    assert_eq!(
        (&found["verdict"], &found["line"], &found["inputs"]),
        (&json!("wrong"), &json!(10), &json!({ "x": "i32 -1" }))
    );
}

#[test]
fn two_files_are_compared_function_by_function() {
    let (old, new) = ("define i8 @f() {\n  ret i8 undef\n}\n", "define i8 @f() {\n  ret i8 1\n}\n");
    let folder =
        folder_with(&[("old.ll", old), ("new.ll", new), ("broken.ll", &new.replace('1', "%x"))]);
    let refine = |arguments: &str| run_in(folder.path(), &format!("refine {arguments}"), b"");
    assert_eq!(refine("old.ll new.ll").stdout, "new.ll:1: @f: correct\n");
    assert_eq!([refine("old.ll new.ll").status, refine("new.ll old.ll").status], [0, 1]);
    assert!(refine("old.ll broken.ll").stdout.contains("unknown: `@f` has an error"));
    for unusable in ["old.ll", "old.ll new.ll --timeout 0", "old.ll new.ll --solver nowhere"] {
        assert_eq!(refine(unusable).status, 2, "{unusable}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_solver_that_misbehaves_gives_unknown_and_is_ended() {
    use std::os::unix::fs::PermissionsExt;
    let cases = [
        ("sleep 600 & echo $! > \"$0.pid\"; wait", "time ran out"),
        ("kill -SEGV $$", "the solver failed"),
        ("echo 'sat ((v0 #x0'; echo banana pie", "the solver failed"),
        ("echo '(error)'; echo unsat", "the solver failed"),
        ("echo sat", "neither a proof nor a counterexample"),
        ("yes", "wrote more than"),
    ];
    for (script, reason) in cases {
        let folder = folder_with(&[("solver", &format!("#!/bin/sh\n{script}\n"))]);
        std::fs::set_permissions(folder.path().join("solver"), PermissionsExt::from_mode(0o755))
            .unwrap();
        let outcome =
            run_in(folder.path(), "refine - --solver ./solver --timeout 3", HARD.as_bytes());
        assert!(
            outcome.stdout.contains("unknown") && outcome.stdout.contains(reason),
            "{script}: {}",
            outcome.stdout
        );
        if let Ok(pid) = std::fs::read_to_string(folder.path().join("solver.pid")) {
            let state =
                std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())).unwrap_or_default();
            assert!(state.is_empty() || state.contains(") Z"), "{state}");
        }
    }
}
