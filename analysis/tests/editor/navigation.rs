use analysis::{HighlightKind, OutlineEntry, Snapshot};
use itertools::Itertools;

use crate::{fixture, line, slice};

const MODULE: &str = r#"%x = type { i32 }
$c = comdat any
@t = global ptr blockaddress(@f, %next), comdat($c)
define i32 @f(i32 %x) #0 {
entry:
  %p = alloca %x
  br label %next, !note !0
next:                    ; preds = %entry
  %"42" = call i32 @f(i32 %x)
  %y = add i32 %"42", %x
  ret i32 %y
}
define void @_Z1gi(i32 %x) {
next:
  call i32 @f(i32 %x
  ret void
}
attributes #0 = { nounwind }
!0 = !{!0}
"#;

/// The lines of the occurrences of the name that ends `before`. A definition has a star.
fn occurrences(before: &str) -> String {
    let offset = MODULE.find(before).unwrap() + before.len();
    let snapshot = Snapshot::new(MODULE);
    let found = snapshot.occurrences(offset, 0..usize::MAX);
    let definition =
        found.iter().find(|found| found.is_definition).map(|found| found.range.clone());
    assert_eq!(snapshot.definition(offset), definition);
    let star = |is_definition| if is_definition { "*" } else { "" };
    found
        .iter()
        .map(|it| format!("{}{}", line(&snapshot, it.range.start), star(it.is_definition)))
        .join(" ")
}

#[test]
fn each_kind_of_name_leads_to_its_own_occurrences() {
    assert_eq!(occurrences("alloca %x"), "1* 6");
    assert_eq!(occurrences("\"42\", %x"), "4* 9 10");
    assert_eq!(occurrences("add i32 %\"42\""), "9* 10");
    assert_eq!(occurrences("(@f, %next"), "3 7 8*");
    assert_eq!(occurrences("preds = %entry"), "5* 8");
    assert_eq!(occurrences("comdat($c"), "2* 3");
    assert_eq!(occurrences(") #0"), "4 18*");
    assert_eq!(occurrences("!note !0"), "7 19* 19");
}

#[test]
fn a_broken_line_is_still_navigated() {
    assert_eq!(occurrences("define i32 @f"), "3 4* 9 15");
    assert_eq!(occurrences("  call i32 @f(i32 %x"), "13* 15");
}

fn outline(entries: &[OutlineEntry]) -> String {
    let entry = |entry: &OutlineEntry| match &*entry.children {
        [] => entry.name.clone(),
        children => format!("{} [{}]", entry.name, outline(children)),
    };
    entries.iter().map(entry).join(", ")
}

#[test]
fn the_outline_is_demangled_and_can_be_searched() {
    let snapshot = Snapshot::new(MODULE);
    assert_eq!(outline(&snapshot.outline()), "%x, @t, @f [entry, next], g(int) [next], #0");
    let search = |query| snapshot.symbols().filter(|it| it.matches(query).is_some()).collect_vec();
    assert_eq!([outline(&search("Gint")), outline(&search("_Z1g"))], ["g(int)", "g(int)"]);
}

#[test]
fn a_log_is_outlined_by_pass() {
    let log = "; *** IR Dump After SROAPass on f ***\ndefine void @f() {\n  ret void\n}\n\
               *** IR Dump After LICMPass on loop ***\n\nloop:\n  br label %loop\n";
    let expected = "After SROAPass on f [@f], After LICMPass on loop [loop]";
    assert_eq!(outline(&Snapshot::new(log).outline()), expected);
}

#[test]
fn only_a_visible_definition_answers_another_file() {
    let (user, offset) = fixture("declare void @f$0()");
    let name = user.link_name(offset).unwrap();
    let defines = |text| {
        let snapshot = Snapshot::new(text);
        let is_defined = snapshot.linked_definition(name).is_some();
        assert_eq!(snapshot.link_names().contains(&(name, true)), is_defined, "{text}");
        is_defined
    };
    assert!(defines("@f = global i8 0") && defines("define external void @f() { ret void }"));
    assert!(!defines("@f = external global i8") && !defines("@f = private global i8 0"));
    assert!(defines("define void @f() { ret void }"));
    assert!(!defines("define internal void @f() { ret void }"));
    assert!(!defines("declare void @f()"));
}

#[test]
fn calls_are_direct_ones() {
    let (snapshot, offset) = fixture(
        "declare void @g(ptr)\ndefine void @f$0() {\n call void @g(ptr @f)\n call void @g(ptr null)\n ret void\n}\n\
         define void @h() {\n call void @f()\n ret void\n}",
    );
    let show = |calls: Vec<analysis::Calls>| {
        calls.iter().map(|it| format!("{} {}", it.function.name, it.sites.len())).join(", ")
    };
    assert_eq!(show(snapshot.callers(offset)), "@h 1");
    assert_eq!(show(snapshot.callees(offset)), "@g 2");
}

#[test]
fn folds_and_selections_follow_the_nesting() {
    let (snapshot, offset) =
        fixture("; a\n; b\ndefine void @f() {\nb:\n  call void @f(i8 $01)\n  ret void\n}\n");
    let folds = snapshot
        .folds()
        .into_iter()
        .map(|it| (line(&snapshot, it.range.start), line(&snapshot, it.range.end)));
    assert_eq!(folds.collect_vec(), [(1, 2), (3, 7), (4, 6)]);
    let selections =
        snapshot.selections(offset).iter().map(|it| slice(&snapshot, it)).collect_vec();
    assert_eq!(
        selections[..4],
        ["1", "(i8 1)", "call void @f(i8 1)", "b:\n  call void @f(i8 1)\n  ret void"]
    );
}

#[test]
fn a_name_is_coloured_by_what_it_stands_for() {
    use HighlightKind::*;
    let snapshot = Snapshot::new(MODULE);
    let range = MODULE.find("%p =").unwrap()..MODULE.find(", !note").unwrap();
    let kinds = snapshot.highlights(range).iter().map(|it| it.kind).collect_vec();
    assert_eq!(kinds, [Value, Opcode, Type, Opcode, Type, Block]);
}
