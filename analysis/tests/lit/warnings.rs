use analysis::{Cancel, Change, Code, Snapshot};
use testkit::{Corpus, Tool};

use crate::check_warnings;

const RUN: &str = "; RUN: opt -S %s | FileCheck %s";
const CODE: &str = "define void @first() {\n  ret void\n}\n";

fn test_with(options: &str, checks: &str) -> String {
    format!("{RUN}{options}\n{checks}\n{CODE}")
}

#[test]
fn each_slip_is_one_warning_that_its_fix_removes() {
    use Code::*;
    for (options, checks, code, repaired) in [
        ("", "; CHECK: a\n; CHECK-NXET: b", CheckMisspelling, "; CHECK-NEXT: b"),
        ("", "; CHECK: a\n; CHEKC: b", CheckMisspelling, "; CHECK: b"),
        ("", "; CHECK: a\n; CHECK_DAG: b", CheckMisspelling, "; CHECK-DAG: b"),
        ("", "; CHECK: a\n; CHECK NOT: b", CheckMisspelling, "; CHECK-NOT: b"),
        ("", "; CHECK: a\n; CHECK: NEXT: b", CheckMisspelling, "; CHECK-NEXT: b"),
        ("", "; CHECK: a\n; CHECK-NEXT ret void", CheckMissingColon, "; CHECK-NEXT: ret"),
        ("", "; CHECK: a\n; CHECK : b", CheckMissingColon, "; CHECK: b"),
        ("", "; CHECK: a\n; AVX-NEXT: b\n; AVX: c", CheckUnusedPrefix, "; CHECK: c"),
        (" --check-prefixes=CHECK,AVX", "; CHECK: a", CheckMissingDirective, "=CHECK\n"),
        ("", "; CHECK: [[VALUE:%.*]]\n; CHECK: [[VALEU]]", CheckUndefinedCapture, ": [[VALUE]]"),
        (
            " -enable-var-scope",
            "; CHECK: [[A:a]]\n; CHECK-LABEL: @first(\n; CHECK: [[A]]",
            CheckUndefinedCapture,
            "[[A:%.*]]",
        ),
        ("", "; CHECK: {{*}}", CheckInvalidPattern, "{{.*}}"),
        ("", "; CHECK: a {{.*} b", CheckInvalidPattern, "{{.*}} b"),
        ("", "; CHECK: [[2 x i8] c]]", CheckInvalidPattern, ""),
        ("", "; CHECK-NOT: a\n; CHECK-SAME: b", CheckNothingBefore, "; CHECK: b"),
        ("", "; CHECK-LABEL: @frist(", CheckUnknownFunction, "@first(\n"),
    ] {
        let snapshot = Snapshot::new(&test_with(options, checks));
        let found = check_warnings(&snapshot);
        assert_eq!(found.iter().map(|it| it.code).collect::<Vec<_>>(), [code], "{checks}");
        let actions = snapshot.code_actions(found[0].range.clone(), &Cancel::default()).unwrap();
        let Change::Edits(edits) = &actions[0].change else { panic!("{checks}") };
        let text = snapshot.text_after(edits);
        assert!(text.contains(repaired), "{text}");
        assert_eq!(check_warnings(&Snapshot::new(&text)), [], "{text}");
    }
}

#[test]
fn what_is_no_slip_gets_no_warning() {
    for (options, checks) in [
        (
            "",
            "; CHECK: a\n; CHECK that this is folded.\n; NOTE: b\n; PR123: c\n; Check: it is gone",
        ),
        ("", "; CHECK: a\n; FIXME-CHECK: b\n; COM: CHECK-NXET: c\n; CHECK{LITERAL}: [[ {{"),
        ("", "; CHECK-NOT: [[A]]\n; CHECK: [[A:a]] [[A]] [[#N:]]\n; CHECK: [[#%x,max(N,1)+@LINE]]"),
        (" -DA=1 -D#N=2", "; CHECK: [[A]] [[#N]] [[[A]]] [[@LINE-1]]"),
        (" --check-prefixes=CHECK,B --allow-unused-prefixes", "; CHECK: a"),
        (" --implicit-check-not=a", ""),
        (" %if x %{--check-prefix=A%} %else %{--check-prefix=B%}", "; A: a\n; B: b"),
        (" %options", "; OTHER-NEXT: [[A]]"),
        ("", "; CHECK-LABEL: @first.resume(\n; CHECK-LABEL: @fir\n; CHECK-LABEL: entry:"),
        ("\n; RUN: split-file %s %t && FileCheck %t/b.txt", "; CHECK: a\n;--- b.txt\n; CHECK: b"),
    ] {
        assert_eq!(check_warnings(&Snapshot::new(&test_with(options, checks))), [], "{checks}");
    }
    assert_eq!(check_warnings(&Snapshot::new("; CHECK-NXET: no RUN line\n")), []);
}

#[test]
fn a_pattern_is_invalid_only_if_file_check_rejects_it() {
    let Some(file_check) = Tool::find("FileCheck-22") else { return };
    let pieces = [
        "a",
        "z",
        "-",
        "[",
        "]",
        "(",
        ")",
        "|",
        "*",
        "+",
        "^",
        "$",
        "{2}",
        "{3,1}",
        "\\.",
        "[:digit:]",
        "[^",
        ".",
    ];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.ll");
    let (mut rejected, mut missed) = (0, 0);
    for seed in 0..testkit::cases(150) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let expression: String = (0..rng.usize(..5)).map(|_| rng.choice(pieces).unwrap()).collect();
        let pattern = if rng.bool() {
            format!("{{{{{expression}}}}}")
        } else {
            format!("[[A:{expression}]]")
        };
        let text = test_with("", &format!("; CHECK: x{pattern}"));
        std::fs::write(&path, &text).unwrap();
        let complaint = file_check.run(&[path.to_str().unwrap()], "input\n").unwrap_err();
        let is_rejected = !complaint.contains("expected string not found");
        let is_flagged = !check_warnings(&Snapshot::new(&text)).is_empty();
        assert!(is_rejected || !is_flagged, "{pattern}");
        rejected += u32::from(is_rejected);
        missed += u32::from(is_rejected && !is_flagged);
    }
    println!("FileCheck rejects {rejected} patterns, of which {missed} get no warning");
    assert!(rejected > 0 && missed * 50 <= rejected);
}

/// Each of these was read, and its line checks nothing or makes `FileCheck` fail.
#[test]
fn the_corpus_has_only_the_known_slips() {
    let Some(corpus) = Corpus::find() else { return };
    let files = ["llvm", "values", "pir", "tapir"].map(|folder| corpus.files(folder)).concat();
    let count =
        |file: &testkit::CorpusFile| Snapshot::new(&file.text()).check_line_diagnostics().len();
    assert_eq!(files.iter().map(count).sum::<usize>(), 38);
}
