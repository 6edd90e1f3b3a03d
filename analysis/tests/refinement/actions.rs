//! The actions that keep behaviour are put to refinement.

use analysis::{Action, Cancel, Command, Extent, Outcome, Snapshot};
use rayon::prelude::*;
use testkit::Corpus;

use super::{Z3, changed_functions, judge};

const KEEP_BEHAVIOUR: [Action; 11] = [
    Action::Simplify,
    Action::AddFlags,
    Action::RemoveDead,
    Action::AddAttributes,
    Action::CanonicalizeLoop,
    Action::VersionRegion,
    Action::MarkParallel,
    Action::Outline,
    Action::MergeFunctions,
    Action::NameValues,
    Action::StripDebugInfo,
];

#[test]
fn no_action_is_wrong_and_most_are_proven() {
    let (Some(corpus), Some(z3)) = (Corpus::find(), Z3::find()) else { return };
    let files = corpus.files("values");
    let step = (files.len() / testkit::cases(8) as usize).max(1);
    let mut judged = Vec::new();
    for (file, action) in itertools::iproduct!(files.iter().step_by(step), KEEP_BEHAVIOUR) {
        let (old, command) = (file.text(), Command::new(vec![action], Extent::File));
        let snapshot = Snapshot::new(&old);
        let Ok(edits) = snapshot.apply(&command, &Cancel::default()) else { continue };
        let pairs = changed_functions(&old, &snapshot.text_after(&edits));
        judged.par_extend(pairs.par_iter().map(|pair| {
            let found = judge(pair, Some(&z3), 3);
            (found.outcome, format!("{action} {} @{}: {}", file.name, found.target, found.reason))
        }));
    }
    let with = |outcome| judged.iter().filter(move |it| it.0 == outcome).map(|it| it.1.as_str());
    let correct = with(Outcome::Correct).count();
    println!("{correct} of {} are correct", judged.len());
    assert_eq!(with(Outcome::Wrong).collect::<Vec<_>>(), [""; 0]);
    assert!(
        correct > 20 && 100 * correct >= 80 * judged.len(),
        "{:#?}",
        with(Outcome::Unknown).collect::<Vec<_>>()
    );
}
