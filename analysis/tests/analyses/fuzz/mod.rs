//! Mutated input through each thing that reads it. Nothing may panic, and each file says what else
//! must hold. `LL_ANALYZER_CASES` makes a run as long as is wanted.

mod directives;
mod interpreter;
mod logs;
mod modules;
mod solver;

use std::ops::Range;

use testkit::Corpus;

/// The corpus's small files in some folders, if there is a corpus.
fn public_files(folders: &[&str], most_bytes: usize) -> Vec<String> {
    let Some(corpus) = Corpus::find() else { return Vec::new() };
    let texts = folders.iter().flat_map(|folder| corpus.files(folder)).map(|file| file.text());
    texts.filter(|text| text.is_ascii() && (200..most_bytes).contains(&text.len())).collect()
}

/// The `.ll` files in a folder of the checkout, in the order of their names.
fn own_files(folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(testkit::root().join(folder)).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "ll"));
    paths.sort();
    paths.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect()
}

/// Puts one token in the place of another of the same sort, which often leaves the file valid.
fn swap_token(rng: &mut fastrand::Rng, text: &mut String) {
    let is_code = |line: &&str| !line.trim_start().starts_with(';');
    let tokens: Vec<&str> = text
        .lines()
        .filter(is_code)
        .flat_map(|line| line.split([' ', ',', '(', ')']))
        .filter(|token| !token.is_empty())
        .collect();
    let Some(old) = rng.choice(&tokens) else { return };
    let sort = |token: &str| {
        token.bytes().next().map(|first| {
            if first.is_ascii_digit() {
                b'0'
            } else if first.is_ascii_lowercase() && first != b'i' {
                b'a'
            } else {
                first
            }
        })
    };
    let alike: Vec<&str> = tokens
        .iter()
        .copied()
        .filter(|token| sort(token) == sort(old))
        .chain(["0", "-1", "undef", "poison", "null", "i1", "i200"])
        .collect();
    let start = old.as_ptr() as usize - text.as_ptr() as usize;
    let (range, new) = (start..start + old.len(), alike[rng.usize(..alike.len())].to_owned());
    text.replace_range(range, &new);
}

#[track_caller]
fn assert_within(text: &str, range: &Range<usize>) {
    assert!(text.get(range.clone()).is_some(), "{range:?} is not a part of the text");
}
