//! `--measure`, `--min-saving` and `--at`, with the real `llc`.

use testkit::{Clang, Language, Level, Tool};

use crate::{json_lines, run};

fn drivers() -> Option<String> {
    let source = include_str!("../../../analysis/tests/outlining/cases/drivers.c");
    let flags = ["--target=thumbv7em-none-eabi", "-mcpu=cortex-m4", "-Oz", "-ffreestanding", "-g"];
    Some(Clang::find()?.compile(Language::C, source, Level::O1, &flags))
}

fn new_functions(arguments: &str, text: &str) -> usize {
    let outcome = run(&format!("apply outline - {arguments}"), text);
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    outcome
        .stdout
        .lines()
        .filter(|line| line.starts_with("define") && line.contains("@outlined"))
        .count()
}

#[test]
fn measuring_keeps_only_what_shrinks() {
    let (Some(text), Some(_)) = (drivers(), Tool::find("llc-22")) else { return };
    let all = json_lines(&run("similar - --no-cost --format json", &text));
    let kept = json_lines(&run("similar - --no-cost --measure --format json", &text));
    assert!(!kept.is_empty() && kept.len() < all.len());
    assert!(
        kept.iter().all(|group| group["measured"] == true && group["saving"].as_i64() > Some(0))
    );
    assert_eq!(new_functions("--no-cost --measure", &text), kept.len());
}

#[test]
fn groups_are_chosen_by_saving_or_by_line() {
    let Some(text) = drivers() else { return };
    let groups = json_lines(&run("similar - --format json", &text));
    assert!(groups.len() > 2 && groups[0]["target"] == "Thumb-2");
    assert!(groups[0]["regions"][0]["source"].as_str().unwrap().contains("<stdin>:"));
    assert_eq!(new_functions(&format!("--min-saving {}", groups[0]["saving"]), &text), 1);
    let [first, second] = [0, 1].map(|index| &groups[index]["regions"][0]["line"]);
    assert_eq!(new_functions(&format!("--at {first} --at {second}"), &text), 2);
}

#[test]
fn a_missing_or_failing_llc_is_named() {
    let missing = run("similar examples/tour.ll --measure --llvm-bin examples", "");
    assert_eq!((missing.status, &*missing.stderr), (2, "error: there is no `llc` in examples\n"));
    let Some(_) = Tool::find("llc-22") else { return };
    let failed = run("apply outline - --measure", "target triple = \"nonesuch\"\n");
    assert!(failed.status == 2 && failed.stdout.is_empty() && failed.stderr.contains("nonesuch"));
}
