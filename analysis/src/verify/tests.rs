//! Runs the cases in `tests/cases`, and puts each to `llvm-as` too.
//!
//! A file holds several modules, each after a `; ---` line. A line that must get a diagnostic ends
//! in `; code: start of the message`, and no other line may get one. With `[fix]` after the code,
//! the first quick fix must leave a module that has no diagnostic and that LLVM accepts.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use testkit::Llvm;

use super::Verified;
use crate::attributor::Attributor;
use crate::cancel::Cancel;
use crate::diagnostic::{Code, Finding};
use crate::ir::Module;
use crate::source::Source;

/// Each finding with the offset of its item.
fn findings(text: &str) -> Vec<(usize, Finding)> {
    let module = Module::all(&Arc::new(Source::new(text)), None).pop().unwrap();
    let verified = Verified::new(module, None);
    let mut findings = verified.findings(&Cancel::default()).unwrap();
    let attributor = text
        .contains("; With facts.")
        .then(|| Attributor::new(&verified, None, &Cancel::default()).unwrap());
    for item in verified.module.items() {
        let facts = attributor.as_ref().and_then(|it| it.of(&verified, item));
        findings.extend(
            crate::lint::check(&verified, item, facts.as_ref(), &Cancel::default())
                .unwrap()
                .into_iter()
                .map(|found| (item, found)),
        );
    }
    let placed =
        findings.into_iter().map(|(id, finding)| (verified.module.range_of(id).start, finding));
    placed.sorted_by_key(|(base, finding)| base + finding.span.start as usize).collect()
}

/// The text after the first quick fix that an editor is offered for a finding.
fn fixed(text: &str, base: usize, finding: &Finding) -> String {
    let (snapshot, range) = (crate::Snapshot::new(text), finding.span.in_file(base));
    let offered = snapshot.code_actions(range.clone(), &Cancel::default()).unwrap();
    let fix = offered.iter().find(|it| it.fixes.as_ref().is_some_and(|it| it.range == range));
    match fix.map(|fix| &fix.change) {
        Some(crate::Change::Edits(edits)) => snapshot.text_after(edits),
        other => panic!("{other:?} in\n{text}"),
    }
}

fn run_case(text: &str, llvm: Option<&Llvm>) {
    let expected = text
        .lines()
        .enumerate()
        .filter_map(|(line, code)| Some((line, code.split_once("  ; ")?.1.split_once(": ")?)));
    let found = findings(text);
    assert_eq!(expected.clone().count(), found.len(), "{found:#?} in\n{text}");
    for ((line, (label, message)), (base, finding)) in expected.zip(&found) {
        let actual_line = text[..base + finding.span.start as usize].matches('\n').count();
        assert_eq!(
            (line, label.trim_end_matches(" [fix]")),
            (actual_line, finding.code.as_str()),
            "in\n{text}"
        );
        assert!(finding.message.starts_with(message), "{} in\n{text}", finding.message);
        if label.ends_with("[fix]") {
            let repaired = fixed(text, *base, finding);
            assert_eq!(findings(&repaired), [], "in\n{repaired}");
            assert_eq!(
                llvm.map_or(Ok(()), |llvm| llvm.llvm_as(&repaired)),
                Ok(()),
                "in\n{repaired}"
            );
        }
    }
    if let Some(verdict) = llvm.map(|llvm| llvm.llvm_as(text)) {
        let is_rejected = found.iter().any(|(_, finding)| {
            finding.is_error() || matches!(finding.code, Code::RemovedSyntax | Code::NewerSyntax)
        });
        assert_eq!(verdict.is_err(), is_rejected, "LLVM says {verdict:?} of\n{text}");
    }
}

#[test]
fn cases() {
    let llvm = Llvm::find();
    let files = std::fs::read_dir(testkit::root().join("analysis/tests/cases")).unwrap();
    let texts: Vec<String> =
        files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let cases: Vec<&str> = texts.iter().flat_map(|text| text.split("; ---\n").skip(1)).collect();
    assert!(cases.len() > texts.len());
    cases.par_iter().for_each(|case| run_case(case, llvm.as_ref()));
}

#[test]
fn a_check_that_reads_another_body_follows_edits_to_it() {
    let text = "define void @parent() {\n  %a = alloca i8\n  call void (...) @llvm.localescape(ptr %a)\n  ret void\n}\n\
                define void @child() {\n  call ptr @llvm.localrecover(ptr @parent, ptr null, i32 0)\n  ret void\n}\n";
    let errors = |snapshot: &crate::Snapshot| {
        snapshot.diagnostics(crate::Severity::Error, &Cancel::default()).unwrap().len()
    };
    let before = crate::Snapshot::new(text);
    assert_eq!(errors(&before), 0);
    let argument = text.find("ptr %a").unwrap();
    assert_eq!(errors(&before.edit(argument..argument + "ptr %a".len(), "")), 1);
}
