//! Modules through every layer, for each release: no action may break a valid one.

use analysis::{
    Action, Cancel, Change, Code, Command, Extent, Options, Severity, Snapshot, Version,
};
use fastrand::Rng;
use strum::IntoEnumIterator;
use testkit::fuzz::{self, pick};

use super::{own_files, public_files, swap_token};
use crate::incremental::random_edit;
use crate::{cases, diagnostics, hover};

fn exercise(rng: &mut Rng, text: &str, options: Options) {
    let (snapshot, cancel) = (Snapshot::with_options(text, options), Cancel::default());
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

fn mutated(rng: &mut Rng, samples: &[String]) -> String {
    let mut text = pick(rng, samples).clone();
    for _ in 0..rng.u8(1..4) {
        if rng.bool() {
            swap_token(rng, &mut text);
        } else if !text.is_empty() {
            let (range, replacement) = random_edit(rng, &text);
            text.replace_range(range, &replacement);
        }
    }
    text
}

fn samples() -> Vec<String> {
    let own = [
        include_str!("../../../../examples/tour.ll"),
        include_str!("../../../../examples/parallel.ll"),
    ];
    let own = cases::ALL.iter().chain(&own).map(|text| text.to_string());
    own.chain(public_files(&["llvm", "pir", "tapir"], 30_000)).collect()
}

#[test]
fn mutated_files_break_nothing() {
    let samples = samples();
    let try_one = |rng: &mut Rng, text: &str| exercise(rng, text, Options::default());
    fuzz::run("module", 500, |rng| mutated(rng, &samples), try_one);
}

#[test]
fn mutated_files_break_nothing_in_a_chosen_release() {
    let mut samples = samples();
    samples.extend(own_files("analysis/tests/cases"));
    samples.retain(|text| text.is_ascii() && text.len() < 8000);
    let versions: Vec<Version> = Version::all().collect();
    let generate =
        |rng: &mut Rng| format!("; {}\n{}", pick(rng, &versions), mutated(rng, &samples));
    fuzz::run("release", 150, generate, |rng, text| {
        exercise(rng, text, Options { llvm: Some(text[2..4].parse().unwrap()) });
    });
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
