//! Our verdict on whole files against LLVM's. Run with `--nocapture` to see the figures.

mod compilers;
mod corpus;
mod mutations;
mod releases;

use analysis::{Cancel, Code, Diagnostic, Severity, Snapshot};

/// The errors and warnings of a text, each with its line.
fn check(text: &str) -> Vec<(usize, Diagnostic)> {
    let snapshot = Snapshot::new(text);
    let diagnostics = snapshot.diagnostics(Severity::Warning, &Cancel::default()).unwrap();
    diagnostics
        .into_iter()
        .map(|found| (snapshot.text().byte_to_line(found.range.start) + 1, found))
        .collect()
}

/// The diagnostics that say that LLVM 22 rejects the text.
fn rejections(text: &str) -> Vec<(usize, Diagnostic)> {
    let snapshot = Snapshot::new(text);
    let errors = snapshot.diagnostics(Severity::Error, &Cancel::default()).unwrap();
    match errors.is_empty() {
        true => {
            check(text).into_iter().filter(|(_, found)| found.code == Code::RemovedSyntax).collect()
        }
        false => errors
            .into_iter()
            .map(|found| (snapshot.text().byte_to_line(found.range.start) + 1, found))
            .collect(),
    }
}

fn assert_share(what: &str, part: usize, whole: usize, least_percent: usize, failures: &[String]) {
    println!("{what}: {part} of {whole}");
    assert!(
        whole > 0 && part * 100 >= whole * least_percent,
        "{what}: {part} of {whole}\n{}",
        failures.join("\n")
    );
}
