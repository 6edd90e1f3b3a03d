//! Small pairs. The line before each `@tgt` gives its verdict, and after a colon some words of the reason
//! or of an assumption. `exactly` means that nothing is assumed.

use analysis::{Action, Cancel, Change, Code, Command, Extent, Outcome, Severity, Snapshot};
use rayon::prelude::*;
use testkit::Tool;

use super::{Z3, judge, limits};

#[test]
fn each_pair_gets_its_verdict() {
    let Some(z3) = Z3::find() else { return };
    let folder = testkit::root().join("analysis/tests/refinement/cases");
    let mut failures = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let text = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        let snapshot = Snapshot::new(&text);
        assert_eq!(snapshot.diagnostics(Severity::Error, &Cancel::default()).unwrap(), []);
        assert_eq!(snapshot.pairs().len(), text.matches("; expect ").count());
        failures.par_extend(snapshot.pairs().par_iter().filter_map(|pair| {
            let expected = text[..pair.range().start].rsplit("; expect ").next()?.lines().next()?;
            let (verdict, words) = expected.split_once(": ").unwrap_or((expected, ""));
            let found = judge(pair, Some(&z3), 20);
            let details = format!("{} {}", found.reason, found.assuming.join("; "));
            let fits = if words == "exactly" {
                found.assuming.is_empty()
            } else {
                details.contains(words)
            };
            let is_right = fits && found.outcome.to_string() == verdict;
            (!is_right).then(|| format!("@{}: {} {details}", found.target, found.outcome))
        }));
    }
    assert_eq!(failures, [""; 0]);
}

const FLAGS: &str = "\
define i32 @src(i32 noundef %x) {
  %a = add nsw i32 %x, 1
  %b = shl i32 %a, 1
  ret i32 %b
}

define i32 @tgt(i32 noundef %x) {
  %a = add nsw i32 %x, 1   ; kept
  %unused = add nuw i32 %x, 2
  %b = mul nuw i32 %a, 2
  ret i32 %b
}
";

#[test]
fn the_quick_fix_drops_the_fewest_flags() {
    let Some(z3) = Z3::find() else { return };
    let snapshot = Snapshot::new(FLAGS);
    let wrong = judge(&snapshot.pairs()[0], Some(&z3), 60);
    assert_eq!(wrong.diagnostic().unwrap().code, Code::NotRefined);
    let fix = wrong.quick_fix(limits(60), Some(&z3), &Cancel::default()).unwrap().unwrap();
    assert_eq!(fix.title, "Drop `nuw` from `%b`");
    let Change::Edits(edits) = fix.change else { panic!() };
    assert_eq!(snapshot.text_after(&edits), FLAGS.replace("mul nuw", "mul"));

    let beyond_flags = Snapshot::new(&FLAGS.replace("%a, 2", "%a, 3"));
    let wrong = judge(&beyond_flags.pairs()[0], Some(&z3), 60);
    assert_eq!(wrong.quick_fix(limits(60), Some(&z3), &Cancel::default()).unwrap(), None);
}

#[test]
fn without_a_solver_small_spaces_are_proven_and_large_ones_are_searched() {
    let verdict = |text: &str| judge(&Snapshot::new(text).pairs()[0], None, 60);
    assert_eq!(verdict(FLAGS).outcome, Outcome::Wrong);
    let hard = FLAGS.replace("mul nuw i32 %a, 2", "add i32 %a, %a");
    assert!(verdict(&hard).reason.contains("apt install z3"));
    assert_eq!(verdict(&hard.replace("i32", "i8")).outcome, Outcome::Correct);
}

#[test]
fn a_pair_gets_no_hint_of_dead_code() {
    let codes = |text: &str| {
        let diagnostics = Snapshot::new(text).diagnostics(Severity::Hint, &Cancel::default());
        diagnostics.unwrap().into_iter().map(|it| it.code).collect::<Vec<_>>()
    };
    assert_eq!(codes(FLAGS), []);
    assert_eq!(codes(&FLAGS.replace("@src", "@other")), [Code::DeadCode]);
}

#[test]
fn a_copy_of_a_function_with_debug_info_is_a_correct_pair() {
    let Some(clang) = Tool::find("clang-22") else { return };
    let source = "static int f(int n) { int s = 0; while (n--) s += n; return s; }\n\
                  inline int g(int x) { return f(x); }\nint h() { return g(1); }";
    let text =
        clang.run_cached(&["-xc++", "-g", "-S", "-emit-llvm", "-o", "-", "-"], source).unwrap();
    let mut snapshot = Snapshot::new(&text);
    for (name, ending) in [("@_ZL1fi(i32 noundef %0)", ""), ("@_Z1gi(i32 noundef %0)", "2")] {
        let at = snapshot.text().to_string().find(name).unwrap();
        let command = Command::new(vec![Action::CopyAsPair], Extent::At(at..at));
        snapshot = Snapshot::new(
            &snapshot.text_after(&snapshot.apply(&command, &Cancel::default()).unwrap()),
        );
        let pair = snapshot.pairs().into_iter().find(|it| it.names()[1] == format!("tgt{ending}"));
        assert_eq!(judge(&pair.unwrap(), None, 60).outcome, Outcome::Correct);
    }
    if let Some(llvm) = testkit::Llvm::find() {
        llvm.llvm_as(&snapshot.text().to_string()).unwrap();
    }
}

#[test]
fn a_copy_leaves_the_comdat_of_its_function() {
    let text = "$c = comdat any\ndefine linkonce_odr void @f() comdat($c) {\n  ret void\n}\n";
    let (snapshot, at) = (Snapshot::new(text), text.find("@f").unwrap());
    let command = Command::new(vec![Action::CopyAsPair], Extent::At(at..at));
    let after = snapshot.text_after(&snapshot.apply(&command, &Cancel::default()).unwrap());
    assert!(after.contains("define void @tgt() {"), "{after}");
}

#[test]
fn an_argument_that_is_returned_as_another_type_makes_no_counterexample() {
    let Some(z3) = Z3::find() else { return };
    let verdict = |attribute: &str| {
        let call = "%r = call <2 x i8> @f(<1 x i16> %x)";
        let text = format!(
            "declare <2 x i8> @f(<1 x i16> {attribute})\n\
             define <2 x i8> @src(<1 x i16> %x) {{\n  {call}\n  ret <2 x i8> %r\n}}\n\
             define <2 x i8> @tgt(<1 x i16> %x) {{\n  {call}\n  \
             %c = bitcast <1 x i16> %x to <2 x i8>\n  ret <2 x i8> %c\n}}\n"
        );
        judge(&Snapshot::new(&text).pairs()[0], Some(&z3), 60).outcome.to_string()
    };
    assert_eq!([verdict("returned"), verdict("")], ["unknown", "wrong"]);
}

#[test]
fn two_modules_may_differ_in_what_only_they_know() {
    let Some(z3) = Z3::find() else { return };
    let verdicts = |old: &str, new: &str| {
        let pairs = Snapshot::new(old).pairs_with(&Snapshot::new(new));
        pairs.iter().map(|pair| judge(pair, Some(&z3), 60).outcome.to_string()).collect::<Vec<_>>()
    };
    let old = "define internal i8 @g(i8 %x) {\n  %y = add i8 %x, 1\n  ret i8 %y\n}\n\
               define i8 @f() {\n  %r = call i8 @g(i8 4)\n  ret i8 %r\n}\n";
    assert_eq!(verdicts(old, &old.replace("ret i8 %y", "ret i8 5")), ["unknown", "correct"]);
    assert_eq!(verdicts(old, &old.replace("ret i8 %y", "ret i8 6")), ["wrong", "correct"]);
    assert_eq!(verdicts(old, &old.replace("ret i8 %r", "ret i8 5")), ["correct", "correct"]);
    assert_eq!(verdicts(old, &old.replace("ret i8 %r", "ret i8 6")), ["correct", "wrong"]);

    let old = "@c = constant i8 1\ndefine i8 @f() {\n  %v = load i8, ptr @c\n  ret i8 %v\n}\n";
    assert_eq!(verdicts(old, &old.replace("constant i8 1", "constant i8 2")), ["unknown"]);
    let old = old.replace("constant", "internal global");
    assert_eq!(verdicts(&old, "define i8 @f() {\n  ret i8 1\n}\n"), ["unknown"]);
}
