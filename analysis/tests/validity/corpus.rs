//! LLVM's own tests.

use analysis::{Code, Severity};
use testkit::{Corpus, Tool, Verdict};

use crate::{assert_share, check, rejections};

/// Words in LLVM's complaint, in lower case, and the codes that mean the same. The first match counts.
const REASONS: &[(&str, &[Code])] = {
    use Code::*;
    &[
        ("no longer supported", &[RemovedSyntax, InvalidMetadata]),
        ("dominate|reference their own value", &[NotDominated]),
        ("redefinition|already used", &[DuplicateName]),
        ("undefined|unknown intrinsic", &[UndefinedName]),
        (
            "uselistorder|no uses|number of indexes",
            &[InvalidUseListOrder, UndefinedName, InvalidConstant],
        ),
        (
            "defined with type|cast opcode|doesn't match|disagree in type|with wrong type",
            &[TypeMismatch],
        ),
        ("atomicrmw|cmpxchg", &[InvalidAtomic, TypeMismatch]),
        ("phi nodes", &[InvalidPhi]),
        ("constraint", &[InvalidInlineAsm, Syntax]),
        ("unwind destination|personality|cleanuppad", &[InvalidExceptionHandling]),
        ("tail|calling convention|operand bundles", &[InvalidCall]),
        (
            "linkage|comdat|ifunc|dso_|intrinsic global|llvm.used|third field",
            &[InvalidGlobal, Syntax],
        ),
        (
            "isn't an intrinsic|unsized|invalid type|vector element type|array element type|scalable|indirect call",
            &[InvalidType, InvalidCall, InvalidConstant, InvalidAttribute, TypeMismatch, Syntax],
        ),
        ("getelementptr|indices for", &[InvalidInstruction, InvalidConstant, TypeMismatch, Syntax]),
        (
            "immarg|intrinsic|gc.statepoint|gc relocate",
            &[InvalidIntrinsic, InvalidAttribute, InvalidMetadata, RemovedSyntax],
        ),
        (
            "field|metadata|module flag|dwarf|subrange|distinct|array type",
            &[InvalidMetadata, InvalidConstant, Syntax, RemovedSyntax],
        ),
        ("attribute|parameters!", &[InvalidAttribute]),
        (
            "expected",
            &[Syntax, InvalidAttribute, InvalidMetadata, InvalidType, InvalidCall, RemovedSyntax],
        ),
    ]
};

/// The codes that would give LLVM's reason, if its words are in the table.
fn codes_for(message: &str) -> Option<&'static [Code]> {
    let message = message.to_lowercase();
    REASONS
        .iter()
        .find(|(words, _)| words.split('|').any(|word| message.contains(word)))
        .map(|row| row.1)
}

#[test]
fn no_valid_file_has_an_error() {
    let Some(corpus) = Corpus::find() else { return };
    let (mut count, mut failures) = (0, Vec::new());
    for file in corpus.valid_files() {
        count += 1;
        let first = rejections(&file.text()).into_iter().next();
        failures
            .extend(first.map(|(line, found)| format!("{}:{line}: {}", file.name, found.message)));
    }
    assert_share("valid files without an error", count - failures.len(), count, 100, &failures);
}

#[test]
fn rejected_files_are_flagged_for_the_same_reason_on_the_same_line() {
    let Some(corpus) = Corpus::find() else { return };
    let (mut rejected, mut with_reason, mut with_line) = (0, 0, 0);
    let (mut missed, mut other_reason, mut other_line) = (Vec::new(), Vec::new(), Vec::new());
    for (file, verdict) in corpus.verdicts() {
        let (line, message) = match verdict {
            Verdict::Parser { line, message } => (line, message),
            Verdict::Verifier { message } => (None, message),
            Verdict::Valid | Verdict::Aborts => continue,
        };
        let mut found = check(&file.text());
        found.retain(|(_, found)| {
            found.severity == Severity::Error || found.code == Code::RemovedSyntax
        });
        let codes: Vec<Code> = found.iter().map(|(_, found)| found.code).collect();
        let describe = || format!("{}: {message}: {codes:?}", file.name);
        rejected += 1;
        missed.extend(found.is_empty().then(describe));
        if let Some(expected) = codes_for(&message) {
            with_reason += 1;
            other_reason.extend((!codes.iter().any(|code| expected.contains(code))).then(describe));
        }
        if let Some(line) = line {
            with_line += 1;
            other_line.extend(found.iter().all(|(ours, _)| *ours != line as usize).then(describe));
        }
    }
    assert_share("rejected files flagged", rejected - missed.len(), rejected, 95, &missed);
    assert_share(
        "of LLVM's kind",
        with_reason - other_reason.len(),
        with_reason,
        95,
        &other_reason,
    );
    assert_share("on LLVM's line", with_line - other_line.len(), with_line, 90, &other_line);
}

#[test]
fn debug_info_is_called_invalid_only_where_llvm_drops_it() {
    let (Some(corpus), Some(llvm_as)) = (Corpus::find(), Tool::find("llvm-as-22")) else { return };
    let (mut dropped, mut missed) = (0, Vec::new());
    for file in corpus.valid_files().filter(|file| file.text().contains("!DI")) {
        let text = file.text();
        let warning = llvm_as.run(&["-disable-output"], &text).unwrap().stderr;
        let ours = check(&text).into_iter().find(|(_, found)| found.code == Code::InvalidDebugInfo);
        assert!(ours.is_none() || warning.contains("ignoring"), "{}: {ours:?}", file.name);
        if warning.contains("ignoring invalid debug info") {
            dropped += 1;
            missed.extend(
                ours.is_none()
                    .then(|| format!("{}: {}", file.name, warning.lines().next().unwrap())),
            );
        }
    }
    assert_share("invalid debug info flagged", dropped - missed.len(), dropped, 90, &missed);
}
