//! The files in `cases/`, whose comments say what to expect of their own line:
//!
//! - `; says TEXT`: the line's hover holds the text, and `; omits TEXT`: it does not. With a name
//!   before the verb, as in `; %p says TEXT`, the hover is that of the name.
//! - `; proves AA` and `; never-proves AA`: the hover shows that AA as proven, or does not.
//! - `; doubts AA [REASON]`: it shows the AA as not proven, for that reason.
//! - `; hint CODE` or `; warning CODE`: such a diagnostic starts here. There may be no others.
//!
//! A line that is only such a comment belongs to the line above.

use analysis::Snapshot;

use crate::{diagnostics, hover};

fn check(text: &str) {
    check_as(22, text);
}

fn holds(hover: &str, verb: &str, words: &str) -> bool {
    let (doubts, proofs): (Vec<_>, Vec<_>) =
        hover.lines().partition(|it| it.starts_with("Not proven"));
    let is_proven = proofs.iter().any(|line| line.contains(words));
    let (name, reason) = words.split_once(' ').unwrap_or((words, ""));
    match verb {
        "says" => hover.contains(words),
        "omits" => !hover.contains(words),
        "proves" => is_proven,
        "never-proves" => !is_proven,
        _ => doubts.concat().split(". Nor: ").any(|it| it.contains(name) && it.contains(reason)),
    }
}

/// The file must be valid in that release.
fn check_as(release: u32, text: &str) {
    let snapshot = Snapshot::new(text);
    let file = snapshot.text();
    let mut failures = Vec::new();
    let mut expected = Vec::new();
    let mut code_line = 0;
    for (index, line) in text.lines().enumerate() {
        let (code, comments) = line.split_once("; ").unwrap_or((line, ""));
        if !code.trim().is_empty() {
            code_line = index;
        }
        let range = file.line_to_byte(code_line)..file.line_to_byte(code_line + 1);
        for comment in comments.split(" ; ") {
            let (name, claim) = comment
                .split_once(' ')
                .filter(|_| comment.starts_with('%'))
                .unwrap_or(("", comment));
            let offset = match name {
                "" => snapshot.subject(range.clone()),
                _ => range.start + text[range.clone()].find(name).unwrap(),
            };
            match claim.split_once(' ') {
                Some((verb @ ("says" | "omits" | "proves" | "never-proves" | "doubts"), words)) => {
                    let shown = hover(&snapshot, offset);
                    if !holds(&shown, verb, words) {
                        failures.push(format!(
                            "line {}: expected that it {claim}\n{shown}\n",
                            code_line + 1
                        ));
                    }
                }
                Some(("hint" | "warning", _)) => expected.push((code_line + 1, claim.to_owned())),
                _ => {}
            }
        }
    }
    for found in diagnostics(&snapshot) {
        let severity: &str = found.severity.into();
        let key = (
            file.byte_to_line(found.range.start) + 1,
            format!("{severity} {}", found.code.as_str()),
        );
        match expected.iter().position(|wanted| *wanted == key) {
            Some(index) => _ = expected.remove(index),
            None => {
                failures.push(format!("line {}: unexpected {}: {}", key.0, key.1, found.message))
            }
        }
    }
    failures.extend(expected.iter().map(|(line, wanted)| format!("line {line}: no {wanted}")));
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
    if let Some(llvm) = testkit::Release::find(release) {
        llvm.llvm_as(text).unwrap();
    }
}

pub const ALL: [&str; 10] = [
    include_str!("cases/functions.ll"),
    include_str!("cases/pointers.ll"),
    include_str!("cases/ranges.ll"),
    include_str!("cases/undefined.ll"),
    include_str!("cases/loops.ll"),
    include_str!("cases/loop_traps.ll"),
    include_str!("cases/meaning.ll"),
    include_str!("cases/fixpoint.ll"),
    include_str!("cases/places.ll"),
    include_str!("cases/sharing.ll"),
];

#[test]
fn function_attributes() {
    check(ALL[0]);
}

#[test]
fn pointers() {
    check(ALL[1]);
}

#[test]
fn ranges_and_dead_code() {
    check(ALL[2]);
}

#[test]
fn undefined_behavior() {
    check(ALL[3]);
}

#[test]
fn loops() {
    check(ALL[4]);
}

#[test]
fn loop_traps() {
    check(ALL[5]);
}

#[test]
fn llvm_23() {
    check_as(23, include_str!("cases/llvm_23.ll"));
}

#[test]
fn one_meaning() {
    check(ALL[6]);
}

#[test]
fn joint_fixpoint() {
    check(ALL[7]);
}

#[test]
fn facts_belong_to_a_place() {
    check(ALL[8]);
}

#[test]
fn sharing() {
    check(ALL[9]);
}

#[test]
fn loops_that_need_a_second_try() {
    check(include_str!("cases/second_try.ll"));
}

#[test]
fn vector_loops() {
    check(include_str!("cases/vector_loops.ll"));
}

#[test]
fn barriers() {
    check(include_str!("cases/barriers.ll"));
}

#[test]
fn bits_and_memory() {
    check(include_str!("cases/bits.ll"));
}
