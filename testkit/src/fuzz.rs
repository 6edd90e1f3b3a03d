//! What the mutation tests share: random damage to a text, and a loop that keeps the inputs that fail.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;

/// Numbers at which arithmetic on sizes, counts and widths goes wrong.
const EDGES: [&str; 14] = [
    "0",
    "1",
    "-1",
    "7",
    "65",
    "255",
    "65536",
    "2147483647",
    "-2147483648",
    "4294967295",
    "4294967296",
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551616",
];

/// Characters of several bytes, and line ends of other kinds.
const ODD_CHARACTERS: [&str; 7] = ["é", "𝄞", "\r", "\r\n", "\t", "\0", "\u{2028}"];

/// Makes an input from each seed and tries it. An input is in `target/fuzz` while it is tried and
/// stays there if it fails, so a hang or an abort leaves its input too.
pub fn run(
    name: &str,
    quick: u64,
    generate: impl Fn(&mut Rng) -> String,
    exercise: impl Fn(&mut Rng, &str),
) {
    let folder = crate::cache("fuzz");
    let mut failures = Vec::new();
    for seed in 0..crate::cases(quick) {
        let mut rng = Rng::with_seed(seed);
        let input = generate(&mut rng);
        let path = folder.join(format!("{name}-{seed}"));
        std::fs::write(&path, &input).unwrap();
        if catch_unwind(AssertUnwindSafe(|| exercise(&mut rng, &input))).is_ok() {
            std::fs::remove_file(path).unwrap();
        } else {
            eprintln!("kept {}", path.display());
            failures.push(path);
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

pub fn pick<'a, T>(rng: &mut Rng, choices: &'a [T]) -> &'a T {
    &choices[rng.usize(..choices.len())]
}

/// The start of a character, or the end of the text.
pub fn offset(rng: &mut Rng, text: &str) -> usize {
    boundary(text, rng.usize(..=text.len()))
}

fn boundary(text: &str, offset: usize) -> usize {
    (0..=offset.min(text.len())).rfind(|&offset| text.is_char_boundary(offset)).unwrap()
}

/// The text with a few changes. `pieces` are fragments that mean something in its language.
pub fn mutated(rng: &mut Rng, text: &str, pieces: &[&str]) -> String {
    let mut text = text.to_owned();
    for _ in 0..rng.u8(1..5) {
        let (range, replacement) = mutation(rng, &text, pieces);
        text.replace_range(range, &replacement);
    }
    text
}

fn mutation(rng: &mut Rng, text: &str, pieces: &[&str]) -> (Range<usize>, String) {
    let line_at = |at: usize| {
        text[..at].rfind('\n').map_or(0, |end| end + 1)
            ..text[at..].find('\n').map_or(text.len(), |end| at + end + 1)
    };
    let run_after = |at: usize, is_part: fn(char) -> bool| {
        let start = at + text[at..].find(is_part).unwrap_or(0);
        start..start + text[start..].find(|next| !is_part(next)).unwrap_or(0)
    };
    let word_after = |at| run_after(at, char::is_alphanumeric);
    let (at, other) = (offset(rng, text), offset(rng, text));
    let piece = pick(rng, pieces).to_string();
    match rng.u8(..12) {
        0 => (line_at(at), String::new()),
        1 => (line_at(at).start..line_at(at).start, text[line_at(other)].to_owned()),
        2 => (at..boundary(text, at + rng.usize(..40)), String::new()),
        3 => (word_after(at), text[word_after(other)].to_owned()),
        4 | 5 => (run_after(at, |it| it.is_ascii_digit()), pick(rng, &EDGES).to_string()),
        6 => (at..at, pick(rng, &ODD_CHARACTERS).to_string()),
        7 => (at..at, piece.repeat(rng.usize(..50))),
        8 => (word_after(at), piece),
        9 => (line_at(at).start..line_at(at).start, piece),
        _ => (at..at, piece),
    }
}
