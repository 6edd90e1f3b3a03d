//! What the solver promises, whatever the AAs.

use std::fmt::Write;
use std::sync::Arc;

use super::{ALL, Attributor, Solver};
use crate::cancel::Cancel;
use crate::ir::Module;
use crate::source::Source;
use crate::verify::Verified;

fn verified(source: &Arc<Source>) -> Verified {
    Verified::new(Module::all(source, None).remove(0), None)
}

/// Reading an AA that has not been solved panics.
#[test]
fn each_aa_names_all_that_it_reads() {
    let texts = [
        include_str!("../../tests/analyses/cases/functions.ll"),
        include_str!("../../tests/analyses/cases/pointers.ll"),
        include_str!("../../tests/analyses/cases/loop_traps.ll"),
    ];
    for text in texts {
        let (verified, cancel) = (verified(&Arc::new(Source::new(text))), Cancel::default());
        let together = Attributor::new(&verified, None, &cancel).unwrap();
        for kind in ALL {
            let mut solver = Solver::new(&verified, None, &cancel).unwrap();
            (kind.solve)(&mut solver).unwrap();
            let alone = Attributor { unwritten: Default::default(), solution: solver.finish() };
            for (item, _) in together.revisions() {
                let manifest = |attributor: &Attributor| {
                    let mut deductions = Vec::new();
                    (kind.manifest)(&attributor.of(&verified, item)?, &mut deductions);
                    Some(deductions)
                };
                assert_eq!(manifest(&alone), manifest(&together));
            }
        }
    }
}

/// How many functions are explored anew after replacing some text.
fn explored_again(text: &str, old: &str, new: &str) -> usize {
    let (source, cancel) = (Arc::new(Source::new(text)), Cancel::default());
    let before = verified(&source);
    let first = Attributor::new(&before, None, &cancel).unwrap();
    let at = text.find(old).unwrap();
    let edited = Arc::new(source.edit(at..at + old.len(), new));
    let (module, _) =
        Module::update_all(std::slice::from_ref(&before.module), &edited, None).remove(0);
    let after = Verified::new(module, Some(&before));
    let second = Attributor::new(&after, Some(&first), &cancel).unwrap();
    let pairs = second.solution.histories.iter().zip(&first.solution.histories);
    pairs.filter(|(new, old)| new.adds_to(old)).count()
}

/// A binary tree of 1,023 internal functions, each of which passes its argument on.
fn tree() -> String {
    let mut text =
        "@g = global i32 0\ndefine i32 @main() {\n  %r = call i32 @f1(i32 5)\n  ret i32 %r\n}\n"
            .to_owned();
    for n in 1..1024 {
        writeln!(text, "define internal i32 @f{n}(i32 %x) {{\n  store i32 {n}, ptr @g").unwrap();
        if n < 512 {
            writeln!(text, "  %a = call i32 @f{}(i32 %x)", 2 * n).unwrap();
            writeln!(text, "  %b = call i32 @f{}(i32 %x)", 2 * n + 1).unwrap();
            text += "  %r = add i32 %a, %b\n  ret i32 %r\n}\n";
        } else {
            writeln!(text, "  %r = add i32 %x, {n}\n  ret i32 %r\n}}").unwrap();
        }
    }
    text
}

#[test]
fn an_edit_solves_again_only_the_functions_whose_inputs_it_changes() {
    let text = tree();
    assert_eq!(explored_again(&text, "store i32 700,", "store i32 7,"), 1);
    // The leaf's result changes those of its nine ancestors, and that of `@main`.
    assert_eq!(explored_again(&text, "add i32 %x, 700", "add i32 %x, 7"), 11);
    assert_eq!(explored_again(&text, "@f1(i32 5)", "@f1(i32 6)"), 1024);
}
