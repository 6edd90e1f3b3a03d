//! Check lines and reductions, against `FileCheck`, `llvm-as` and the corpus.
//! Run with `--nocapture` to see the figures.

mod captures;
mod planted;
mod reductions;
mod warnings;

use analysis::{Cancel, Diagnostic, Severity, Snapshot};

fn check_warnings(snapshot: &Snapshot) -> Vec<Diagnostic> {
    let mut found = snapshot.diagnostics(Severity::Warning, &Cancel::default()).unwrap();
    found.retain(|it| it.code.as_str().starts_with("check-"));
    found
}
