//! Outlining, judged by LLVM: results must be valid, and programs must print what they printed.

mod editor;
mod existing;
mod legality;
mod merging;
mod programs;
mod shapes;
mod sizes;
mod targets;

use std::time::Duration;

use analysis::{Action, Cancel, Command, Extent, Refusal, Snapshot};
use testkit::Llvm;

fn apply(text: &str, extent: Extent) -> Result<String, Refusal> {
    let snapshot = Snapshot::new(text);
    let mut command = Command::new(vec![Action::Outline], extent);
    command.ignores_cost = true;
    Ok(snapshot.text_after(&snapshot.apply(&command, &Cancel::default())?))
}

/// The text after `apply outline --no-cost`.
fn outline(text: &str) -> String {
    apply(text, Extent::File).unwrap()
}

/// Outlines what stands between `$0` and `$1`.
fn outline_selection(marked: &str) -> Result<String, Refusal> {
    let selection = marked.find("$0").unwrap()..marked.find("$1").unwrap() - 2;
    apply(&marked.replace("$0", "").replace("$1", ""), Extent::Selection(selection))
}

/// The text of the first new function.
fn callee(text: &str) -> &str {
    let is_new = |line: &&str| line.starts_with("define internal") && line.contains("@outlined(");
    let header = text.lines().find(is_new).unwrap_or_else(|| panic!("nothing outlined:\n{text}"));
    let rest = &text[text.find(header).unwrap()..];
    &rest[..rest.find("\n}").unwrap()]
}

fn assert_same_output(llvm: &Llvm, before: &str, after: &str) {
    let [old, new] = [before, after].map(|text| llvm.lli(text, Duration::from_secs(120)).unwrap());
    assert!(!old.stdout.is_empty(), "{}", old.stderr);
    assert_eq!((new.status, &new.stdout), (old.status, &old.stdout), "{}\n{after}", new.stderr);
}
