//! The examples in the manual get the verdicts that stand above them.

use analysis::{Cancel, Severity, Snapshot};

/// Each example under a heading with its verdict, put into the function that comes first there.
fn examples(page: &str, heading: &str) -> Vec<(String, Snapshot)> {
    let section = page.split_once(heading).unwrap().1.split("\n## ").next().unwrap();
    let mut blocks = section.split("```llvm\n").skip(1).map(|it| it.split_once("```").unwrap().0);
    let frame = blocks.next().unwrap();
    let example = |block: &str| {
        let (verdict, _) = block.strip_prefix("; ")?.split_once(':')?;
        let snapshot = Snapshot::new(&frame.replace("; the example", block));
        assert_eq!(snapshot.diagnostics(Severity::Error, &Cancel::default()).unwrap(), []);
        Some((verdict.to_owned(), snapshot))
    };
    blocks.filter_map(example).collect()
}

fn assert_verdicts(examples: &[(String, Snapshot)], count: usize, judge: fn(&Snapshot) -> String) {
    assert_eq!(examples.len(), count);
    for (verdict, snapshot) in examples {
        assert_eq!(&judge(snapshot), verdict);
    }
}

#[test]
fn the_examples_of_termination_are_true() {
    let examples = examples(include_str!("../../../docs/analyses.md"), "## Loops");
    assert_verdicts(&examples, 3, |it| {
        it.facts(&Cancel::default()).unwrap()[0].loops[0].termination.to_string()
    });
}

#[test]
fn the_examples_of_parallel_loops_are_true() {
    let examples = examples(include_str!("../../../docs/parallel.md"), "## Verdicts");
    assert_verdicts(&examples, 4, |it| {
        it.facts(&Cancel::default()).unwrap()[0].loops[0].parallelism.to_string()
    });
}

#[test]
fn the_examples_of_run_time_checks_are_true() {
    let examples = examples(include_str!("../../../docs/analyses.md"), "## Run-time checks");
    assert_verdicts(&examples, 3, |it| {
        it.check_reports(&Cancel::default()).unwrap()[0].verdict.to_string()
    });
}
