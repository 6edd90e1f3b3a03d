//! The hint, the quick fix and the hover.

use analysis::{Cancel, Change, Code, Diagnostic, Severity, Snapshot};
use testkit::Llvm;

use crate::assert_same_output;

const TOUR: &str = include_str!("../../../examples/tour.ll");

fn hints(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let all = snapshot.diagnostics(Severity::Hint, &Cancel::default()).unwrap();
    all.into_iter().filter(|diagnostic| diagnostic.code == Code::SimilarRegion).collect()
}

#[test]
fn the_tour_gets_a_hint_with_a_quick_fix() {
    let (snapshot, cancel) = (Snapshot::new(TOUR), Cancel::default());
    let hints = hints(&snapshot);
    assert_eq!(hints.iter().map(|hint| hint.related.len()).collect::<Vec<_>>(), [2, 2, 2]);

    let cursor = TOUR.rfind("%stirred =").unwrap();
    let hover = format!("{:?}", snapshot.hover(cursor, &cancel).unwrap());
    assert!(hover.contains("define internal i32 @outlined(") && hover.contains("461845907"));
    let actions = snapshot.code_actions(cursor..cursor, &cancel).unwrap();
    let fix = actions.iter().find(|it| it.title.starts_with("Outline similar region")).unwrap();
    assert_eq!(fix.fixes.as_ref(), hints.last());
    let Change::Command(command) = &fix.change else { panic!("{fix:?}") };
    let result = snapshot.text_after(&snapshot.apply(command, &cancel).unwrap());
    assert_eq!(result.matches("call i32 @outlined(").count(), 3);
    let Some(llvm) = Llvm::find() else { return };
    assert_same_output(&llvm, TOUR, &result);
}

#[test]
fn no_hint_in_a_test_or_where_nothing_is_saved() {
    assert_eq!(hints(&Snapshot::new(&format!("; RUN: opt %s\n{TOUR}"))), []);
    let function = |name| {
        format!(
            "define i8 @{name}(i8 %x) {{\n%a = add i8 %x, 1\n%b = mul i8 %a, %a\nret i8 %b\n}}\n"
        )
    };
    let snapshot = Snapshot::new(&(function("f") + &function("g")));
    assert_eq!(hints(&snapshot), []);
    assert_eq!(snapshot.similar_groups(true, &Cancel::default()).unwrap().len(), 1);
}

#[test]
fn a_frequent_short_run_gives_way_where_a_long_one_saves_more() {
    let stores = |values: std::ops::Range<u32>, ty: &str| -> String {
        values.map(|value| format!("store volatile {ty} {}, ptr %p\n", 1000 + value)).collect()
    };
    let short = stores(0..6, "i32");
    let long = format!("{}{short}{}", stores(10..16, "i64"), stores(20..26, "i16"));
    let function = |index| {
        let code = if index < 3 { &long } else { &short };
        format!(
            "define void @f{index}(ptr %p) {{\n%a = alloca i8\n{code}%b = alloca i8\nret void\n}}\n"
        )
    };
    let snapshot = Snapshot::new(&(0..30).map(function).collect::<String>());
    let groups = snapshot.similar_groups(false, &Cancel::default()).unwrap();
    let sizes: Vec<_> = groups.iter().map(|it| (it.instructions, it.regions.len())).collect();
    assert_eq!(sizes, [(6, 27), (18, 3)]);
}

#[test]
fn groups_after_an_edit_are_those_of_a_fresh_analysis() {
    let groups = |snapshot: &Snapshot| snapshot.similar_groups(true, &Cancel::default()).unwrap();
    let snapshot = Snapshot::new(TOUR);
    let at = TOUR.rfind("mul i32 %mixed").unwrap();
    let before = groups(&snapshot);
    let edited = snapshot.edit(at..at + 3, "sub");
    assert_ne!(groups(&edited), before);
    assert_eq!(groups(&edited), groups(&Snapshot::new(&edited.text().to_string())));
}

#[test]
fn the_search_can_be_cancelled() {
    let cancel = Cancel::default();
    cancel.cancel();
    assert!(Snapshot::new(TOUR).similar_groups(false, &cancel).is_err());
}
