//! `checks`, and the hover on a run-time check.

use crate::{json_lines, run};

const SEARCH: &str = "define void @f(i4 noundef %len, i1 noundef %first) {
entry:
  %empty = icmp eq i4 %len, 0
  br i1 %empty, label %exit, label %loop
loop:
  %lo = phi i4 [ 0, %entry ], [ %lo.next, %step ]
  %hi = phi i4 [ %len, %entry ], [ %hi.next, %step ]
  %gap = sub i4 %hi, %lo
  %half = lshr i4 %gap, 1
  %mid = add i4 %half, %lo
  %fits = icmp ult i4 %mid, %len
  br i1 %fits, label %step, label %fail
step:
  %above = add i4 %mid, 1
  %hi.next = select i1 %first, i4 %hi, i4 %mid
  %lo.next = select i1 %first, i4 %above, i4 %lo
  %more = icmp ult i4 %lo.next, %hi.next
  br i1 %more, label %loop, label %exit
fail:
  call void @llvm.trap()
  unreachable
exit:
  ret void
}
declare void @llvm.trap()
";

fn only_check(text: &str) -> (String, String) {
    let rows = json_lines(&run("checks --format json -", text));
    let [row] = &rows[..] else { panic!("{rows:?}") };
    ["verdict", "reason"].map(|key| row[key].as_str().unwrap().to_owned()).into()
}

#[test]
fn a_binary_search_stays_in_bounds_and_its_slips_may_not() {
    let (verdict, reason) = only_check(SEARCH);
    assert_eq!(verdict, "cannot-fail");
    assert!(reason.contains("each iteration starts with") && reason.contains("`%lo < %hi`"));
    for (right, slip) in [
        ("ult i4 %lo.next", "ule i4 %lo.next"),
        ("eq i4 %len, 0", "eq i4 %len, 1"),
        ("lshr i4 %gap, 1", "lshr i4 %gap, 0"),
        ("[ %len, %entry ]", "[ 9, %entry ]"),
        ("add i4 %half, %lo", "add i4 %half, %hi"),
    ] {
        assert_ne!(only_check(&SEARCH.replace(right, slip)).0, "cannot-fail", "{slip}");
    }
}

#[test]
fn a_table_lookup_says_when_it_fails() {
    let with = |index: &str| {
        only_check(&format!(
            "define void @f(ptr %p) {{\n  %b = load i8, ptr %p\n  %i = {index}\n  \
             %ok = icmp ult i8 %i, -56\n  br i1 %ok, label %on, label %fail\non:\n  ret void\n\
             fail:\n  call void @abort()\n  unreachable\n}}\ndeclare void @abort()\n"
        ))
    };
    let open =
        "it fails if `%i` is 200 or more, which nothing here rules out; `%i` is read from memory";
    assert_eq!(with("load i8, ptr %p"), ("may-fail".into(), open.into()));
    assert_eq!(with("urem i8 %b, 200").0, "cannot-fail");
    assert_eq!(with("urem i8 %b, 201").0, "may-fail");
    assert_eq!(with("or i8 %b, 200").0, "always-fails");
}

#[test]
fn a_branch_to_anything_else_is_no_check() {
    assert_eq!(run("checks -", &SEARCH.replace("llvm.trap", "finish")).stdout, "");
}

#[test]
fn the_hover_has_the_verdict_and_a_loop_names_its_check() {
    for line in [11, 12] {
        assert!(run(&format!("explain -:{line}"), SEARCH).stdout.contains("cannot-fail: always"));
    }
    let names_it = |text: &str| run("explain -:5", text).stdout.contains("the check of %fits");
    let slip = SEARCH.replace("[ %len, %entry ]", "[ 9, %entry ]");
    assert!(!names_it(SEARCH) && names_it(&slip));
    let check = |text: &str| json_lines(&run("loops --format json -", text))[0]["check"].clone();
    assert!(check(SEARCH).is_null() && check(&slip).as_str().unwrap().contains("`%fits`"));
}

#[test]
fn an_error_that_may_hide_a_row_is_named() {
    for command in ["checks -", "loops -"] {
        let broken = run(command, &SEARCH.replacen("label %exit", "label %gone", 1));
        assert!(broken.stderr.contains(":4 has an error, so the list may be incomplete"));
        assert_eq!(run(command, SEARCH).stderr, "");
    }
}
