//! Public pairs with their authors' verdicts, and what `opt` makes of public tests.

use analysis::{Outcome, Snapshot};
use rayon::prelude::*;
use testkit::{Corpus, Llvm};

use super::{Z3, changed_functions, judge};

/// These are labelled correct, and are wrong. The first two test only how Alive2 prints. The third drops
/// a store to the heap. In the last two a callee writes to an `alloca`, which Alive2 does not model.
const MISLABELLED: [&str; 5] = [
    "params/quiet-incorrect.",
    "attrs/init-bb.",
    "bugs/pr11390.",
    "bugs/pr1014.",
    "calls/nocapture.",
];

#[test]
fn no_verdict_contradicts_a_label() {
    let (Some(corpus), Some(z3)) = (Corpus::find(), Z3::find()) else { return };
    let labels = corpus.file("pairs/labels.tsv").text();
    let labels: Vec<_> = labels.lines().skip(1).filter_map(|line| line.split_once('\t')).collect();
    let step = (labels.len() / testkit::cases(110) as usize).max(1);
    let agreements = labels.par_iter().step_by(step).map(|&(name, label)| {
        let pairs = Snapshot::new(&corpus.file(&format!("pairs/{name}")).text()).pairs();
        let found: Vec<_> = pairs.iter().map(|pair| judge(pair, Some(&z3), 3)).collect();
        let is_wrong = found.iter().any(|it| it.outcome == Outcome::Wrong);
        let is_correct = !found.is_empty() && found.iter().all(|it| it.outcome == Outcome::Correct);
        if label == "correct" {
            assert!(!is_wrong || MISLABELLED.iter().any(|it| name.starts_with(it)), "{name}");
            return is_correct;
        }
        assert!(!is_correct || found.iter().any(|it| !it.assuming.is_empty()), "{name}");
        is_wrong
    });
    let agreements: Vec<bool> = agreements.collect();
    let agreed = agreements.iter().filter(|agrees| **agrees).count();
    assert!(100 * agreed >= 85 * agreements.len(), "{agreed} of {}", agreements.len());
}

#[test]
fn what_opt_makes_of_a_function_is_not_wrong() {
    let (Some(corpus), Some(z3), Some(llvm)) = (Corpus::find(), Z3::find(), Llvm::find()) else {
        return;
    };
    let names = [
        "InstSimplify/add.ll",
        "InstSimplify/icmp.ll",
        "EarlyCSE/basic.ll",
        "CorrelatedValuePropagation/and.ll",
    ];
    let files = corpus
        .files("values")
        .into_iter()
        .filter(|it| names.iter().any(|name| it.name.ends_with(name)));
    let mut outcomes = Vec::new();
    for file in files {
        let old = llvm.opt(&file.text(), &[]).unwrap();
        for passes in ["-passes=instcombine<no-verify-fixpoint>", "-O2"] {
            let pairs = changed_functions(&old, &llvm.opt(&old, &[passes]).unwrap());
            outcomes.par_extend(pairs.par_iter().map(|pair| {
                let found = judge(pair, Some(&z3), 3);
                assert_ne!(
                    found.outcome,
                    Outcome::Wrong,
                    "{} @{}: {}",
                    file.name,
                    found.target,
                    found.reason
                );
                found.outcome
            }));
        }
    }
    let correct = outcomes.iter().filter(|it| **it == Outcome::Correct).count();
    assert!(
        correct > 20 && 100 * correct >= 85 * outcomes.len(),
        "{correct} of {}",
        outcomes.len()
    );
}
