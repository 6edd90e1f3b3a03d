use analysis::{Snapshot, TextEdit};
use rayon::prelude::*;
use testkit::{Corpus, Llvm};

use crate::{edited, line};

fn format(text: &str) -> String {
    let snapshot = Snapshot::new(text);
    edited(&snapshot, snapshot.format(0..usize::MAX))
}

/// The first line that formatting would change.
fn first_change(text: &str) -> Option<String> {
    let snapshot = Snapshot::new(text);
    let TextEdit { range, text: wanted, .. } = snapshot.format(0..usize::MAX).into_iter().next()?;
    let line = text.lines().nth(line(&snapshot, range.start) - 1)?;
    Some(format!("{wanted:?} before {:.12}: {line:.300}", &text[range.end..]))
}

#[test]
fn lines_are_indented_and_spaced_and_comments_stay() {
    let messy = "  %T=type{i8,[2 x i8]}\r\ndefine  i8 @f( i8 %a ,ptr %p ) {  \r\n  top:\r\n ; note\r\n\
                 switch i8 %a,label %b [\r\ni8 1,label %b\r\n]\r\nb:     ; preds\r\n\
                 \t%x=phi i8 [1,%top],[1,%top]\r\nret i8 %x\r\n  }\r\n";
    let tidy = "%T = type { i8, [2 x i8] }\r\ndefine i8 @f(i8 %a, ptr %p) {\r\ntop:\r\n ; note\r\n  \
                switch i8 %a, label %b [\r\n    i8 1, label %b\r\n  ]\r\nb:     ; preds\r\n  \
                %x = phi i8 [ 1, %top ], [ 1, %top ]\r\n  ret i8 %x\r\n}\r\n";
    assert_eq!(format(messy), tidy);
    let broken = "define void @f() {\n      add i8 ,\n ret void\n}\n";
    assert_eq!(format(broken), broken);
}

#[test]
fn compiler_output_is_left_unchanged() {
    for name in ["c-O2g.ll", "cpp-Oz.ll", "kernel.ll"] {
        let Some(text) = testkit::input(name) else { return };
        assert_eq!(first_change(&text), None, "{name}");
    }
}

#[test]
fn formatting_is_idempotent_and_keeps_what_llvm_builds() {
    let (Some(corpus), Some(llvm)) = (Corpus::find(), Llvm::find()) else { return };
    let files: Vec<_> = corpus.valid_files().collect();
    let step = files.len().div_ceil(testkit::cases(60) as usize);
    let fault = |file: &testkit::CorpusFile| {
        let (text, name) = (file.text(), &file.name);
        let formatted = format(&text);
        let printed = llvm.opt(&text, &[]).ok()?;
        if formatted != text && llvm.opt(&formatted, &[]).as_ref() != Ok(&printed) {
            return Some(format!("{name}: the meaning changed"));
        }
        first_change(&formatted)
            .or_else(|| first_change(&printed))
            .map(|it| format!("{name}: {it}"))
    };
    let faults: Vec<String> = files.par_iter().step_by(step).filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
