//! After any edits, a snapshot says exactly what a fresh analysis of its text says.

use std::ops::Range;

use analysis::{Cancel, Snapshot};

use crate::{cases, diagnostics, hover};

const SNIPPETS: [&str; 22] = [
    "\n",
    "}",
    "{",
    "\"",
    "; ",
    "/*",
    "*/",
    "%",
    "@",
    " ",
    "0",
    "internal ",
    "weak ",
    " nounwind",
    "nsw ",
    "\ndefine void @added() {\n",
    "\n  call void @unknown()\n",
    "\n  unreachable\n",
    "\n%T = type { i32 }\n",
    "\ntarget datalayout = \"p:32:32\"\n",
    "\n!0 = !{}\n",
    "\n; *** IR Dump After X ***\n",
];

/// An edit of the kinds that people make, or a slip.
pub fn random_edit(rng: &mut fastrand::Rng, text: &str) -> (Range<usize>, String) {
    let at = rng.usize(..text.len());
    let line_at = |at: usize| {
        text[..at].rfind('\n').map_or(0, |end| end + 1)
            ..text[at..].find('\n').map_or(text.len(), |end| at + end + 1)
    };
    let word_at = |at: usize, is_part: fn(char) -> bool| {
        let start = at + text[at..].find(is_part).unwrap_or(0);
        start..start + text[start..].find(|next| !is_part(next)).unwrap_or(0)
    };
    let global_at = |at: usize| {
        word_at(at + text[at..].find('@').unwrap_or(0), |c| c.is_alphanumeric() || c == '_')
    };
    let other = rng.usize(..text.len());
    match rng.u8(..8) {
        0 => (line_at(at), String::new()),
        1 => (line_at(at).start..line_at(at).start, text[line_at(other)].to_owned()),
        2 | 3 => (global_at(at), text[global_at(other)].to_owned()),
        4 => (
            word_at(at + text[at..].find(", ").unwrap_or(0), |c| c.is_ascii_digit()),
            rng.u8(..9).to_string(),
        ),
        5 => (at..(at + rng.usize(..40)).min(text.len()), String::new()),
        6 => {
            let after_define = text[at..].find("define ").map_or(at, |found| at + found + 7);
            (after_define..after_define, ["internal ", "weak "][rng.usize(..2)].to_owned())
        }
        _ => (at..at, SNIPPETS[rng.usize(..SNIPPETS.len())].to_owned()),
    }
}

/// The hovers of all function names and parameters, which between them show every AA.
fn hovers(snapshot: &Snapshot, text: &str) -> Vec<String> {
    let headers = text
        .match_indices("\ndefine ")
        .map(|(start, _)| (start + 1, text[start + 1..].lines().next().unwrap()));
    let names = headers.flat_map(|(start, line)| {
        line.match_indices(['@', '%']).map(move |(column, _)| start + column)
    });
    names.map(|offset| hover(snapshot, offset)).collect()
}

#[test]
fn edits_give_what_a_fresh_analysis_gives() {
    let cancel = Cancel::default();
    let samples = [&cases::ALL[..], &[include_str!("../../../examples/tour.ll")]].concat();
    for seed in 0..testkit::cases(40) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut text = samples[seed as usize % samples.len()].to_owned();
        let mut snapshot = Snapshot::new(&text);
        let mut undo: Vec<(Range<usize>, String)> = Vec::new();
        for step in 0..16 {
            let (range, replacement) = undo.pop_if(|_| rng.u8(..3) == 0).unwrap_or_else(|| {
                let (range, replacement) = random_edit(&mut rng, &text);
                undo.push((
                    range.start..range.start + replacement.len(),
                    text[range.clone()].to_owned(),
                ));
                (range, replacement)
            });
            text.replace_range(range.clone(), &replacement);
            snapshot = snapshot.edit(range, &replacement);
            // Some versions are never looked at, as when the user types quickly.
            if rng.u8(..4) > 0 {
                let fresh = Snapshot::new(&text);
                assert_eq!(
                    diagnostics(&snapshot),
                    diagnostics(&fresh),
                    "seed {seed}, step {step}:\n{text}"
                );
                assert_eq!(
                    snapshot.facts(&cancel),
                    fresh.facts(&cancel),
                    "seed {seed}, step {step}:\n{text}"
                );
                assert_eq!(
                    hovers(&snapshot, &text),
                    hovers(&fresh, &text),
                    "seed {seed}, step {step}:\n{text}"
                );
            }
        }
    }
}
