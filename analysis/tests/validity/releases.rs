//! Our verdict under a chosen release against that release's `llvm-as`.

use std::ops::RangeInclusive;

use analysis::{Cancel, Code, Diagnostic, Options, Severity, Snapshot, Version};
use rayon::prelude::*;
use testkit::{Corpus, Release};

use crate::assert_share;

fn diagnostics(text: &str, release: Option<u32>, level: Severity) -> Vec<Diagnostic> {
    let options = Options { llvm: release.map(|number| Version::new(number).unwrap()) };
    Snapshot::with_options(text, options).diagnostics(level, &Cancel::default()).unwrap()
}

pub fn first_error(text: &str, release: Option<u32>) -> Option<String> {
    let error = diagnostics(text, release, Severity::Error).into_iter().next()?;
    let line = text.get(..error.range.start).unwrap_or_default().matches('\n').count();
    let code: String = text.lines().nth(line).unwrap_or_default().chars().take(120).collect();
    Some(format!("{} in `{code}`", error.message))
}

/// Each module of `releases.ll`, after a line such as `; --- 18-22` with the releases that read it.
fn cases() -> impl Iterator<Item = (RangeInclusive<u32>, &'static str)> {
    include_str!("releases.ll").split("; --- ").skip(1).map(|case| {
        let (readers, text) = case.split_once('\n').unwrap();
        let (first, last) = readers.split_once('-').unwrap();
        (first.parse().unwrap()..=last.parse().unwrap(), text)
    })
}

#[test]
fn a_form_is_an_error_outside_the_releases_that_read_it() {
    let mut failures = Vec::new();
    for number in 14..=23 {
        let release = Release::find(number);
        for (readers, text) in cases() {
            let error = first_error(text, Some(number));
            let theirs = release.as_ref().map(|release| release.llvm_as(text));
            let is_read = readers.contains(&number);
            if error.is_none() != is_read || theirs.as_ref().is_some_and(|it| it.is_ok() != is_read)
            {
                failures.push(format!("{number}: we say {error:?}, LLVM {theirs:?} of {text}"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn with_no_release_chosen_a_form_of_22_or_23_is_no_error() {
    for (readers, text) in cases().filter(|(readers, _)| *readers.end() >= 22) {
        assert_eq!(first_error(text, None), None, "{text}");
        let hints = diagnostics(text, None, Severity::Hint);
        let hints = hints.iter().filter(|found| found.code == Code::NewerSyntax).count();
        assert_eq!(hints, usize::from(*readers.start() == 23), "{text}");
    }
}

#[test]
fn a_file_gets_one_hint_of_newer_syntax_and_none_if_llvm_23_wrote_it() {
    let hints = |text: &str| diagnostics(text, None, Severity::Hint).len();
    let module = "@a = global float f0x3DCCCCCD\n@b = global b8 0\n";
    assert_eq!(hints(module), 1);
    assert_eq!(
        hints(&format!("; RUN: split-file %s %t\n;--- a.ll\n{module};--- b.ll\n{module}")),
        1
    );
    let ident = "!llvm.ident = !{!0}\n!0 = !{!\"clang version 23.1.0\"}\n";
    assert_eq!(hints(&format!("{module}{ident}")), 0);
}

/// LLVM's own tests, each with its name.
fn originals() -> Option<Vec<(String, String)>> {
    let files = Corpus::find()?.files("llvm").into_iter();
    Some(files.map(|file| (file.name.clone(), file.text())).collect())
}

/// The corpus as `opt` 23 prints it.
fn reprints() -> Option<Vec<(String, String)>> {
    let opt = Release::find(23)?.tool("opt")?;
    let reprint =
        |(name, text): (String, String)| Some((name, opt.run_cached(&["-S"], &text).ok()?));
    Some(originals()?.into_par_iter().filter_map(reprint).collect())
}

fn assert_agreement(what: &str, files: &[(String, String)], number: u32, least_percent: usize) {
    let Some(release) = Release::find(number) else { return };
    let disagreement = |(name, text): &(String, String)| match (
        first_error(text, Some(number)),
        release.llvm_as(text),
    ) {
        (Some(error), Ok(())) => Some(format!("false error in {name}: {error}")),
        (None, Err(message)) => {
            let message = message.lines().take(2).collect::<Vec<_>>().join(" ");
            Some(format!("missed in {name}: {message}"))
        }
        _ => None,
    };
    let failures: Vec<String> = files.par_iter().filter_map(disagreement).collect();
    failures.iter().for_each(|failure| println!("{number}: {failure}"));
    let what = format!("{what} with the verdict of llvm-as {number}");
    assert_share(&what, files.len() - failures.len(), files.len(), least_percent, &[]);
}

fn corpus_agrees_with(number: u32, least_percent: usize) {
    let Some(files) = originals() else { return };
    assert_agreement("corpus files", &files, number, least_percent);
}

#[test]
fn corpus_14() {
    corpus_agrees_with(14, 99);
}

#[test]
fn corpus_16() {
    corpus_agrees_with(16, 99);
}

#[test]
fn corpus_19() {
    corpus_agrees_with(19, 99);
}

#[test]
fn corpus_22() {
    corpus_agrees_with(22, 99);
}

#[test]
fn corpus_23() {
    corpus_agrees_with(23, 99);
}

#[test]
fn reprints_by_23_have_no_error() {
    let (Some(mut files), Some(release)) = (reprints(), Release::find(23)) else { return };
    // `opt` can leave a module invalid by dropping its debug info.
    files.retain(|(_, text)| release.llvm_as(text).is_ok());
    let error =
        |(name, text): &(String, String)| Some(format!("{name}: {}", first_error(text, None)?));
    let failures: Vec<String> = files.par_iter().filter_map(error).collect();
    assert_share(
        "reprints with no error",
        files.len() - failures.len(),
        files.len(),
        100,
        &failures,
    );
}

#[test]
fn reprints_by_23_get_each_verdict() {
    let Some(files) = reprints() else { return };
    for (number, least_percent) in [(23, 99), (22, 99), (19, 99), (16, 99), (14, 98)] {
        assert_agreement("reprints", &files, number, least_percent);
    }
}

#[test]
fn no_release_reads_a_malformed_name_of_an_address_space() {
    for layout in ["p1(global:64:64", "p1():64:64", "p1(A):64:64", "a:0:0"] {
        let text = format!("target datalayout = \"e-{layout}\"");
        assert!(first_error(&text, None).is_some(), "{text}");
        assert!(Release::find(22).is_none_or(|release| release.llvm_as(&text).is_err()), "{text}");
    }
}

#[test]
fn tapir_is_read_under_any_release() {
    let text = "declare token @llvm.syncregion.start()
        define void @f() stealable sanitize_cilk {
          %region = call token @llvm.syncregion.start()
          detach within %region, label %task, label %rest
        task:
          reattach within %region, label %rest
        rest:
          sync within %region, label %done
        done:
          ret void
        }";
    for release in [None, Some(14), Some(19), Some(23)] {
        assert_eq!(first_error(text, release), None);
    }
}
