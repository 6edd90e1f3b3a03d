use analysis::{Action, Cancel, Command, Extent, HighlightKind, Snapshot};

const TEXT: &str = "\
; RUN: opt -S %s | FileCheck %s --check-prefixes=CHECK,A
; RUN: opt -S %s | FileCheck %s --check-prefixes=CHECK,B
@table = global ptr blockaddress(@g, %next)
; CHECK: blockaddress(@g, %next)
define i8 @f(i8 %x) {
; A: one [[X:%.*]]
; B: two [[X:%.*]]
; CHECK: three [[X]] {{.*}} [[Y:%.*]]
  br label %next
next:
  ret i8 %x
}
define void @g() {
; a note
; CHECK: four [[X:%.*]]
; CHECK-NEXT: five [[X]]
  br label %next
next:
  ret void
}
";

fn after(text: &str) -> usize {
    TEXT.find(text).unwrap() + text.len()
}

#[test]
fn a_capture_is_followed_through_every_command_that_reads_it() {
    let snapshot = Snapshot::new(TEXT);
    assert_eq!(snapshot.definition(after("five [[")).unwrap().start, after("four [["));
    let found = snapshot.occurrences(after("one [["), 0..usize::MAX);
    let starts: Vec<_> = found.iter().map(|it| it.range.start).collect();
    assert_eq!(starts, [after("one [["), after("two [["), after("three [[")]);
    let renamed = snapshot.text_after(&snapshot.rename(after("three [["), "Z").unwrap());
    assert_eq!((renamed.matches("[[Z").count(), renamed.matches("[[X").count()), (3, 2));
    assert!(snapshot.rename(after("three [["), "Y").unwrap_err().contains("already"));
    assert!(snapshot.rename(after("three [["), "a.b").is_err());
    let offered = snapshot.completions(after("five [[")).unwrap().items;
    assert_eq!(offered.iter().map(|it| it.text.as_str()).collect::<Vec<_>>(), ["X", "Y"]);
}

#[test]
fn check_lines_are_coloured_and_fold() {
    let snapshot = Snapshot::new(TEXT);
    let line = after("two [[X:%.*]]\n")..after("[[Y:%.*]]");
    let kinds: Vec<_> = snapshot.highlights(line).iter().map(|it| it.kind).collect();
    use HighlightKind::{Capture, Directive, Expression};
    assert_eq!(kinds, [Directive, Capture, Expression, Capture, Expression]);
    assert!(snapshot.folds().iter().any(|it| it.range == (after("a note\n")..after("five [[X]]"))));
}

#[test]
fn a_block_is_renamed_in_the_blockaddress_of_a_check_line() {
    let snapshot = Snapshot::new(TEXT);
    let renamed = |offset| snapshot.text_after(&snapshot.rename(offset, "new").unwrap());
    assert!(renamed(TEXT.rfind("next:").unwrap()).contains("CHECK: blockaddress(@g, %new)"));
    assert!(renamed(TEXT.find("next:").unwrap()).contains("CHECK: blockaddress(@g, %next)"));
}

#[test]
fn an_action_says_which_checks_it_makes_stale() {
    let notice = |text: &str| {
        let snapshot = Snapshot::new(text);
        let command = Command::new(vec![Action::AddAttributes], Extent::File);
        snapshot.stale_checks(&snapshot.apply(&command, &Cancel::default()).unwrap())
    };
    let test = "; RUN: opt -S %s | FileCheck %s\ndefine void @f() {\n; CHECK: ret\n  ret void\n}\n\
                define void @unchecked() {\n  ret void\n}\n";
    assert_eq!(notice(test).unwrap(), "the check lines of `@f` may be stale now");
    assert_eq!(notice(&test.replace("; CHECK: ret\n", "")), None);
}
