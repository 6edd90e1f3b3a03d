//! PIR and Tapir: malformed regions, and each rule of a parallel loop.

use analysis::{Code, Parallelism, Severity, Snapshot};
use testkit::Corpus;

use crate::{diagnostics, facts, hover};

/// A parallel loop with room for more code before the fork, and in the continuation.
fn forking_loop(before: &str, continuation: &str) -> String {
    format!(
        "define void @f(ptr %p, i1 %c) {{
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  {before}
  fork label %task, label %continue
task:
  %slot = getelementptr inbounds i64, ptr %p, i64 %i
  store i64 %i, ptr %slot
  halt label %continue
continue:
  {continuation}
  br label %latch
latch:
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 8
  br i1 %more, label %loop, label %wait
wait:
  join label %done
done:
  ret void
}}"
    )
}

fn verdict(text: &str) -> (Parallelism, String) {
    let found = diagnostics(&Snapshot::new(text));
    assert!(found.iter().all(|found| found.severity == Severity::Hint), "{found:?}");
    let hint = found.into_iter().find(|found| found.code == Code::ParallelLoop).unwrap();
    (facts(text)[0].loops[0].parallelism, hint.message)
}

#[test]
fn each_rule_of_a_parallel_loop_can_be_broken_alone() {
    let cycle = "br label %spin\nspin:\n  br i1 %c, label %spin, label %on\non:";
    assert_eq!(verdict(&forking_loop("", "")).0, Parallelism::Explicit);
    assert_eq!(verdict(&forking_loop(cycle, "")).0, Parallelism::Explicit);
    for (text, fault) in [
        (
            forking_loop("", "join label %on\non:")
                .replace("  join label %done", "  br label %done"),
            "the `join` in it",
        ),
        (forking_loop("store i8 0, ptr %p", ""), "the `store` before the fork"),
        (forking_loop("", "store i8 0, ptr %p"), "the `store` in its continuation"),
        (forking_loop("", cycle), "holds an inner loop"),
    ] {
        let (parallelism, message) = verdict(&text);
        assert!(parallelism != Parallelism::Explicit && message.contains(fault), "{message}");
    }
}

#[test]
fn a_fork_shows_its_tasks_and_a_label_its_region() {
    let text = forking_loop("", "");
    let shown = |label| hover(&Snapshot::new(&text), text.find(label).unwrap());
    assert!(shown("task:").contains("this block runs in the region opened in `%loop`"));
    let tasks = "the task runs `%task`, up to `halt` (line 11); the continuation runs `%continue`";
    assert!(shown("fork label").contains(tasks), "{}", shown("fork label"));
    assert!(shown("fork label").contains("up to `join` (line 20)"));
    assert!(!shown("done:").contains("In parallel"));
}

#[test]
fn the_loops_that_fork_are_explicit_and_the_one_around_them_is_not() {
    let Some(corpus) = Corpus::find() else { return };
    let functions = facts(&corpus.file("pir/parallel_loops.ll").text());
    let loops = functions.iter().flat_map(|function| {
        function.loops.iter().map(move |found| (&*function.blocks[found.header].name, found))
    });
    let (forking, others): (Vec<_>, Vec<_>) = loops.partition(|(header, _)| *header == "do.body");
    assert_eq!((forking.len(), others.len()), (5, 1));
    assert!(forking.iter().all(|(_, found)| found.parallelism == Parallelism::Explicit));
    assert_ne!(others[0].1.parallelism, Parallelism::Explicit);
}

#[test]
fn only_malformed_regions_are_errors() {
    let Some(corpus) = Corpus::find() else { return };
    let reasons = [
        ("basic_broken_1", "this `halt` can be reached without the `fork`"),
        ("basic_broken_2", "this `join` can be reached without the `fork`"),
        ("basic_broken_3", "leaves the function"),
        ("basic_broken_4", "is in two tasks"),
        ("basic_broken_5", "leaves the function"),
        ("invalid_fork", "expected `,`"),
    ];
    for file in corpus.files("pir").into_iter().chain(corpus.files("tapir")) {
        let found = diagnostics(&Snapshot::new(&file.text())).into_iter();
        // The Tapir files are from LLVM 8, and have other faults by the rules of 22.
        let counts = |code| file.name.starts_with("pir") || code == Code::ParallelRegion;
        let errors: Vec<String> = found
            .filter(|found| found.severity == Severity::Error && counts(found.code))
            .map(|found| found.message)
            .collect();
        match reasons.iter().find(|(name, _)| file.name.contains(name)) {
            Some((_, reason)) => assert!(
                errors.iter().any(|error| error.contains(reason)),
                "{}: {errors:?}",
                file.name
            ),
            None => assert!(errors.is_empty(), "{}: {errors:?}", file.name),
        }
    }
}
