//! Mutated files through every layer: nothing may panic, and no action may break a valid module.
//! `LL_ANALYZER_CASES` makes the run as long as is wanted.

use std::panic::{AssertUnwindSafe, catch_unwind};

use analysis::{Action, Cancel, Change, Code, Command, Extent, Severity, Snapshot};
use strum::IntoEnumIterator;
use testkit::Corpus;

use crate::incremental::random_edit;
use crate::{cases, diagnostics, hover};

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

fn exercise(rng: &mut fastrand::Rng, text: &str) {
    let (snapshot, cancel) = (Snapshot::new(text), Cancel::default());
    let is_valid = diagnostics(&snapshot)
        .iter()
        .all(|found| found.severity != Severity::Error && found.code != Code::RemovedSyntax);
    snapshot.facts(&cancel).unwrap();
    snapshot.format(0..text.len());
    snapshot.highlights(0..text.len());
    let apply = |mut command: Command| {
        command.ignores_cost = true;
        if let Err(refusal) = snapshot.apply(&command, &cancel) {
            let is_invalid = refusal.to_string().contains("would not be valid");
            assert!(!is_valid || !is_invalid, "{command:?}: {refusal}");
        }
    };
    for _ in 0..20 {
        let offset = rng.usize(..=text.len());
        let name = offset + text[offset..].find(['%', '@']).unwrap_or(0);
        hover(&snapshot, name);
        snapshot.completions(offset);
        _ = snapshot.rename(name, "renamed");
        let selection = offset..(offset + rng.usize(..2) * 200).min(text.len());
        let offered = snapshot.code_actions(selection, &cancel).unwrap();
        if let Some(Change::Command(command)) = rng.choice(offered).map(|action| action.change) {
            apply(command);
        }
    }
    Action::iter().for_each(|action| apply(Command::new(vec![action], Extent::File)));
}

#[test]
fn mutated_files_break_nothing() {
    let own =
        [include_str!("../../../examples/tour.ll"), include_str!("../../../examples/parallel.ll")];
    let mut samples: Vec<String> =
        cases::ALL.iter().chain(&own).map(|text| text.to_string()).collect();
    let public = Corpus::find()
        .map(|corpus| ["llvm", "pir", "tapir"].map(|folder| corpus.files(folder)).concat())
        .unwrap_or_default();
    samples.extend(
        public
            .iter()
            .map(|file| file.text())
            .filter(|text| text.is_ascii() && (200..30_000).contains(&text.len())),
    );
    let mut failures = Vec::new();
    for seed in 0..testkit::cases(500) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut text = samples[rng.usize(..samples.len())].clone();
        for _ in 0..rng.u8(1..4) {
            if rng.bool() {
                swap_token(&mut rng, &mut text);
            } else if !text.is_empty() {
                let (range, replacement) = random_edit(&mut rng, &text);
                text.replace_range(range, &replacement);
            }
        }
        if catch_unwind(AssertUnwindSafe(|| exercise(&mut rng, &text))).is_err() {
            let path = format!("{}/fuzz-{seed}.ll", env!("CARGO_TARGET_TMPDIR"));
            std::fs::write(&path, &text).unwrap();
            eprintln!("saved {path}");
            failures.push(path);
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn nesting_past_the_limit_is_one_error() {
    let nested = |open: &str, middle: &str, close: &str, depth: usize| {
        format!("{}{middle}{}", open.repeat(depth), close.repeat(depth))
    };
    let chain = |depth: usize| {
        (0..depth)
            .map(|level| format!("%t{level} = type {{ %t{} }}\n", level + 1))
            .collect::<String>()
            + &format!("%t{depth} = type {{ i8 }}")
    };
    let shapes = |depth| {
        [
            format!("@g = external global {}", nested("[1 x ", "i8", "]", depth)),
            format!("!0 = {}", nested("!{", "", "}", depth)),
            format!("@g = external global i8{}", "*".repeat(depth)),
            chain(depth),
        ]
    };
    let codes = |text: String| {
        let check = move || {
            diagnostics(&Snapshot::new(&text)).iter().map(|found| found.code).collect::<Vec<_>>()
        };
        rayon::ThreadPoolBuilder::new().stack_size(64 << 20).build().unwrap().install(check)
    };
    shapes(990).into_iter().for_each(|text| assert_eq!(codes(text), []));
    shapes(1500).into_iter().for_each(|text| assert_eq!(codes(text), [Code::Limit]));
}
