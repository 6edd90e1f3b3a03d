use analysis::Snapshot;
use testkit::{Llvm, Tool};

use crate::{edited, fixture};

fn rename(text: &str, name: &str) -> Result<String, String> {
    let (snapshot, offset) = fixture(text);
    let renamed = edited(&snapshot, snapshot.rename(offset, name)?);
    if let Some(llvm) = Llvm::find() {
        llvm.llvm_as(&renamed).unwrap_or_else(|error| panic!("{error}\n{renamed}"));
    }
    Ok(renamed)
}

#[test]
fn a_name_is_quoted_where_it_must_be_and_a_clash_is_refused() {
    let text = "define i8 @f(i8 %a$0) {\nb:\n  ret i8 %a\n}";
    assert_eq!(
        rename(text, "a \"b").unwrap(),
        "define i8 @f(i8 %\"a \\22b\") {\nb:\n  ret i8 %\"a \\22b\"\n}"
    );
    assert_eq!(rename(text, "%c"), rename(text, "\"c\""));
    assert_eq!(rename(text, "b").unwrap_err(), "This function already has a `%b`");
    assert!(rename(text, "").is_err() && rename(text, "7").is_err());
    assert!(rename("@a$0 = global i8 0\n@b = global i8 0", "b").is_err());
    assert!(rename("declare void @llvm.trap$0()", "b").is_err());
    assert!(rename("declare void @f$0()", "llvm.trap").is_err());
    assert!(rename("!0$0 = !{}", "name").is_err());
    assert_eq!(rename("!a = !{!0}\n!0$0 = !{}", "5").unwrap(), "!a = !{!5}\n!5 = !{}");
}

#[test]
fn a_number_that_is_too_large_can_be_given_a_name() {
    let text = "define i8 @f(i8 %99999999999$0) {\nb:\n  ret i8 %99999999999\n}";
    assert_eq!(rename(text, "n").unwrap(), "define i8 @f(i8 %n) {\nb:\n  ret i8 %n\n}");
}

#[test]
fn naming_a_number_moves_the_later_ones_down() {
    let text = "define i8 @f(i8) {\n  br label %2\n2: ; preds = %1\n  %3 = phi i8 [ %0, %1$0 ]\n  ret i8 %3\n}";
    let expected = "define i8 @f(i8) {\nentry:\n  br label %1\n1: ; preds = %entry\n  %2 = phi i8 [ %0, %entry ]\n  ret i8 %2\n}";
    assert_eq!(rename(text, "entry").unwrap(), expected);
    let parameter = rename("define i8 @f(i8) {\n  add i8 %0$0, 1\n  ret i8 %2\n}", "n");
    assert_eq!(parameter.unwrap(), "define i8 @f(i8 %n) {\n  add i8 %n, 1\n  ret i8 %1\n}");
    let after_gap =
        rename("define i8 @f() {\n  %5$0 = add i8 1, 1\n  add i8 %5, 1\n  ret i8 %6\n}", "n");
    assert_eq!(
        after_gap.unwrap(),
        "define i8 @f() {\n  %n = add i8 1, 1\n  %5 = add i8 %n, 1\n  ret i8 %5\n}"
    );
}

#[test]
fn a_bare_comdat_keeps_its_meaning() {
    assert_eq!(
        rename("$g = comdat any\n@g$0 = global i8 0, comdat", "h").unwrap(),
        "$g = comdat any\n@h = global i8 0, comdat($g)"
    );
    assert_eq!(
        rename("$g$0 = comdat any\n@g = global i8 0, comdat", "h").unwrap(),
        "$h = comdat any\n@g = global i8 0, comdat($h)"
    );
}

const LIT_TEST: &str = "; RUN: opt -S %s | FileCheck %s
; CHECK-LABEL: @add(i8 %s)
; CHECK: body:
; CHECK-NEXT: %s.1 = add i8 %s, 1
define i8 @add(i8 %s) {
body:
  %s.1 = add i8 %s, 1
  ret i8 %s.1
}
define i8 @g(i8 %s) {
; CHECK-LABEL: @g(
; CHECK: %1 = call i8 @add(i8 %s)
; CHECK: %2 = add i8 %1, %s
  %1 = call i8 @add(i8 %s)
  %2 = add i8 %1, %s
  ret i8 %2
}
define i8 @h(i8 %s) {
body:
  ret i8 %s
}
; CHECK-LABEL: define i8 @h(
; CHECK: body:
; CHECK: ret i8 %s
";

#[test]
fn a_lit_test_still_passes_after_any_rename() {
    let (Some(llvm), Some(file_check)) = (Llvm::find(), Tool::find("FileCheck-22")) else { return };
    let snapshot = Snapshot::new(LIT_TEST);
    let names =
        (0..LIT_TEST.len()).filter(|&at| snapshot.renamable(at).is_ok_and(|it| it.start == at));
    let checks = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("renamed.ll");
    let mut count = 0;
    for offset in names.filter(|&at| snapshot.definition(at).is_some_and(|it| it.contains(&at))) {
        let renamed = edited(&snapshot, snapshot.rename(offset, "new").unwrap());
        assert!(renamed.starts_with("; RUN: opt -S %s | FileCheck %s\n"));
        std::fs::write(&checks, &renamed).unwrap();
        let output = llvm.opt(&renamed, &[]).unwrap();
        file_check
            .run(&[checks.to_str().unwrap()], &output)
            .unwrap_or_else(|error| panic!("{error}\n{renamed}"));
        count += 1;
    }
    assert_eq!(count, 11);
}
