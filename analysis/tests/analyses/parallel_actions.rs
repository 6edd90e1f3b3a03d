//! `mark-parallel`, `sequentialize`, `version-region` and `state-machine`, checked by LLVM 22.

use std::time::Duration;

use analysis::Action::{
    CanonicalizeLoop, MarkParallel, RemoveDead, Sequentialize, StateMachine, VersionRegion,
};
use analysis::{Action, Cancel, Code, Command, Extent, Severity, Snapshot};
use fastrand::Rng;
use testkit::{Clang, Corpus, Csmith, Language, Level, Llvm};

use crate::dependences::verdicts;
use crate::{apply, diagnostics, hover};

const EXAMPLE: &str = include_str!("../../../examples/parallel.ll");

fn apply_at(text: &str, action: Action, offset: usize) -> Result<String, String> {
    let snapshot = Snapshot::new(text);
    let edits =
        snapshot.apply(&Command::new(vec![action], Extent::At(offset..offset)), &Cancel::default());
    Ok(snapshot.text_after(&edits.map_err(|refusal| refusal.to_string())?))
}

fn run(llvm: &Llvm, text: &str) -> String {
    let output = llvm.lli(text, Duration::from_secs(60)).unwrap();
    assert_eq!(output.status, Some(0), "{}", output.stderr);
    output.stdout
}

#[test]
fn llvm_sees_marked_loops_as_parallel() {
    let (Some(llvm), Some(clang)) = (Llvm::find(), Clang::find()) else { return };
    let source = include_str!("cases/kernels.c");
    let text = clang.c(source, Level::Sroa);
    let after = apply(&text, &[MarkParallel]).unwrap();
    let expected = verdicts(&text).join("\n").replace("independent", "annotated");
    assert_eq!(verdicts(&after).join("\n"), expected);
    let seen = llvm.print(&after, "loops").unwrap().matches("Parallel Loop").count();
    assert_eq!(seen, expected.matches("annotated").count());

    let in_memory = clang.c(source, Level::O0);
    assert_eq!(apply(&in_memory, &[MarkParallel]).unwrap(), in_memory);
    let refusal = apply_at(&in_memory, MarkParallel, in_memory.find("fadd").unwrap()).unwrap_err();
    assert!(refusal.contains("share the memory"), "{refusal}");

    let temporary = "struct P { int x[2]; }; void f(int n, struct P *a) {
        for (int i = 0; i < n; i++) { struct P t = a[i]; t.x[i & 1]++; a[i] = t; } }";
    let text = llvm.opt(&clang.c(temporary, Level::O0), &["-passes=mem2reg"]).unwrap();
    assert_eq!(verdicts(&text), ["independent"]);
    assert_eq!(apply(&text, &[MarkParallel]).unwrap(), text);
}

#[test]
fn a_sequential_loop_is_annotated_only_if_its_iterations_share_nothing() {
    let Some(llvm) = Llvm::find() else { return };
    let load = "%old = load i32, ptr %slot, align 4";
    for (task, is_annotated, line) in [
        (load.to_owned(), true, "br label %task"),
        (
            load.replace("load", "load atomic").replace(", align", " monotonic, align"),
            false,
            "br label %continue",
        ),
        (
            format!("%0 = alloca i32\n  store i32 0, ptr %0\n  {load}"),
            false,
            "entry:\n  %task.local = alloca",
        ),
        (
            format!("%own = alloca i32, i64 %i\n  {load}"),
            false,
            "stackrestore.p0(ptr %task.stack)\n  br",
        ),
    ] {
        let after = apply(&EXAMPLE.replace(load, &task), &[Sequentialize]).unwrap();
        llvm.llvm_as(&after).unwrap();
        assert!(after.contains(line), "{after}");
        assert_eq!(verdicts(&after)[0] == "annotated", is_annotated, "{after}");
    }
}

#[test]
fn llvm_accepts_sequential_pir_and_tapir() {
    let (Some(llvm), Some(corpus)) = (Llvm::find(), Corpus::find()) else { return };
    let mut accepted = 0;
    for file in corpus.files("pir").into_iter().chain(corpus.files("tapir")) {
        let text = file.text();
        // Some are malformed on purpose, and some have other syntax that LLVM has dropped.
        let found = diagnostics(&Snapshot::new(&text));
        if found.iter().any(|it| it.severity == Severity::Error || it.code == Code::RemovedSyntax) {
            continue;
        }
        let after = apply(&text, &[Sequentialize]);
        let outcome = after.and_then(|after| llvm.llvm_as(&after).map_err(|why| why.to_string()));
        outcome.unwrap_or_else(|why| panic!("{}: {why}", file.name));
        accepted += 1;
    }
    println!("{accepted} files were sequentialized");
    assert!(accepted >= 5);
}

#[test]
fn a_rethrow_becomes_a_branch() {
    let Some(llvm) = Llvm::find() else { return };
    let text = "
declare token @llvm.syncregion.start()
declare void @llvm.detached.rethrow.i32(token, i32)
declare void @work()
define void @f() personality ptr null {
entry:
  %region = call token @llvm.syncregion.start()
  detach within %region, label %task, label %rest unwind label %caught
task:
  invoke void @work() to label %end unwind label %thrown
end:
  reattach within %region, label %rest
thrown:
  %inner = landingpad i32 cleanup
  invoke void @llvm.detached.rethrow.i32(token %region, i32 %inner) to label %never unwind label %caught
never:
  unreachable
rest:
  sync within %region, label %done
done:
  ret void
caught:
  %outer = landingpad i32 cleanup
  resume i32 %outer
}
";
    let after = apply(text, &[Sequentialize]).unwrap();
    llvm.llvm_as(&after).unwrap();
    assert!(after.contains("%outer = phi i32 [ %inner, %thrown ]"), "{after}");
}

#[test]
fn an_exception_leaves_a_task_and_its_frame_for_a_shared_pad() {
    let Some(llvm) = Llvm::find() else { return };
    let text = include_str!("cases/task_frame.ll");
    let shown = hover(&Snapshot::new(text), text.find("detach within").unwrap());
    assert!(shown.contains("in the frame `%frame`"), "{shown}");
    let after = apply(text, &[Sequentialize]).unwrap();
    assert!(!after.contains("call token") && !after.contains("token %"), "{after}");
    assert!(after.contains("entry:\n  %argument = alloca i32"), "{after}");
    assert_eq!(after.matches("call void @llvm.stackrestore").count(), 2, "{after}");
    assert_eq!(run(&llvm, &after), "0 1 2 ");
}

#[test]
fn a_parallel_loop_gets_one_induction_variable() {
    let Some(llvm) = Llvm::find() else { return };
    let pir = include_str!("cases/three_counters.ll");
    let tapir = pir
        .replace("entry:", "entry:\n  %tasks = call token @llvm.syncregion.start()")
        .replace("  fork ", "  detach within %tasks, ")
        .replace("  halt ", "  reattach within %tasks, ")
        .replace("  join ", "  sync within %tasks, ")
        + "declare token @llvm.syncregion.start()\n";
    for text in [pir.to_owned(), pir.replace("%i, 2", "%i, 3"), tapir] {
        let after = apply(&text, &[CanonicalizeLoop]).unwrap();
        assert_eq!(after.matches(" = phi ").count(), 1, "{after}");
        assert_eq!(verdicts(&after)[0], "explicit");
        let output = |text: &str| run(&llvm, &apply(text, &[Sequentialize]).unwrap());
        assert_eq!(output(&after), output(&text));
    }
}

#[test]
fn a_copy_has_the_debug_records_and_its_own_alias_scopes() {
    let (Some(llvm), Some(clang)) = (Llvm::find(), Clang::find()) else { return };
    let source = "
        static void step(int *restrict to, int *from) { int old = *from; *to += old; }
        void f(int n, int *a, int *b) { for (int i = 0; i < n; i++) step(a + i, b + i); }";
    let text = clang.compile(Language::C, source, Level::O1, &["-g"]);
    let after = apply_at(&text, VersionRegion, text.find("store i32").unwrap()).unwrap();
    llvm.llvm_as(&after).unwrap();
    let block_of = |at: usize| {
        let start = after[..at].rfind("\n\n").unwrap();
        &after[start..at + after[at..].find("\n\n").unwrap()]
    };
    let [copy, original] =
        [after.find("store i32"), after.rfind("store i32")].map(|at| block_of(at.unwrap()));
    let records = |block: &str| block.matches("#dbg_value(").count();
    assert!(records(copy) == records(original) && copy.contains("#dbg_value(i32 %copy."), "{copy}");
    let list = |block: &str, lead: &str| {
        block.split_once(lead).unwrap().1.split([',', ')', '\n']).next().unwrap().to_owned()
    };
    for lead in ["scope.decl(metadata ", "!alias.scope ", "!noalias "] {
        assert_eq!(list(copy, lead), list(copy, "!alias.scope "));
        assert_ne!(list(copy, lead), list(original, lead));
    }

    let scoped =
        format!("store i8 0, ptr %1, !noalias {}\n  ret void", list(original, "!noalias "));
    let shared = text.replace("ret void", &scoped);
    let after = apply_at(&shared, VersionRegion, shared.find("store i32").unwrap()).unwrap();
    let scope = format!("!alias.scope {}", list(original, "!noalias "));
    assert_eq!(after.matches(&scope).count(), 2 * shared.matches(&scope).count());
}

#[test]
fn the_parallel_copy_runs_only_for_disjoint_pointers() {
    let (Some(llvm), Some(clang)) = (Llvm::find(), Clang::find()) else { return };
    assert_eq!(
        verdicts(&apply(EXAMPLE, &[VersionRegion]).unwrap())[1].matches("annotated").count(),
        1
    );
    let source = "
        int printf(const char *, ...);
        void copied(void) { printf(\"copy \"); }
        __attribute__((noinline)) void f(int n, unsigned *a, unsigned *b) {
          for (int i = 0; i < n; i++) a[n - 1 - i] = b[2 * i] * 3; }
        unsigned memory[64];
        volatile int length = 4;
        int main(void) {
          for (int shift = -5; shift <= 8; shift++) {
            unsigned hash = 0;
            for (volatile int i = 0; i < 64; i++) memory[i] = i;
            f(length, memory + 20 + shift, memory + 20);
            for (volatile int i = 0; i < 64; i++) hash = hash * 31 + memory[i];
            printf(\"%d %u\\n\", shift, hash);
          }
        }";
    for (level, debug) in [(Level::Sroa, "-g0"), (Level::O1, "-g0"), (Level::O1, "-g")] {
        let text = clang.compile(Language::C, source, level, &[debug]);
        let after = apply(&text, &[VersionRegion]).unwrap();
        assert_eq!(run(&llvm, &after), run(&llvm, &text));
        assert!(
            diagnostics(&Snapshot::new(&after))
                .iter()
                .all(|found| found.severity == Severity::Hint)
        );
        let guard = after.lines().find(|line| line.starts_with("  br i1 %version.")).unwrap();
        let condition = guard.split([' ', ',']).nth(4).unwrap();
        let probe = format!(
            "  %probe = select i1 {condition}, ptr @copied, ptr @idle\n  call void %probe()\n{guard}"
        );
        let probed = after.replace(guard, &probe) + "define void @idle() {\n  ret void\n}\n";
        let output = run(&llvm, &probed);
        let shifts: Vec<_> = output
            .lines()
            .filter_map(|line| line.strip_prefix("copy ")?.split(' ').next())
            .collect();
        assert_eq!(shifts, ["-5", "-4", "7", "8"], "{level:?}");
    }
}

#[test]
fn what_cannot_be_copied_is_refused() {
    for (attribute, refusal) in [("noduplicate", true), ("convergent", true), ("cold", false)] {
        let text = EXAMPLE.replace("  store i32 %value,", "  call void @g()\n  store i32 %value,")
            + &format!("declare void @g() {attribute}\n");
        let result = apply_at(&text, VersionRegion, text.find("call void @g").unwrap());
        assert_eq!(
            result.as_ref().is_err_and(|why| why.contains(attribute)),
            refusal,
            "{result:?}"
        );
        assert!(refusal || result.unwrap().contains("br i1 true, label %loop.copy, label %loop"));
    }
    let refusal = apply_at(EXAMPLE, VersionRegion, EXAMPLE.find("%old =").unwrap()).unwrap_err();
    assert!(refusal.contains("task"), "{refusal}");
}

/// With debug assertions, each edit also compares the derived dominator tree with a fresh one.
#[test]
fn versioned_regions_keep_csmith_checksums() {
    let Some(csmith) = Csmith::find() else { return };
    let levels = [Level::Sroa, Level::O2, Level::O2Debug];
    let programs = (1..).filter_map(|seed| csmith.program(seed, levels[seed as usize % 3]));
    let (mut versioned, mut refused) = (0, 0);
    for program in programs.take(testkit::cases(10) as usize) {
        let mut rng = Rng::with_seed(program.seed);
        let mut text = program.ir.clone();
        for _ in 0..4 {
            let branches: Vec<usize> =
                text.match_indices("\n  br ").map(|(at, _)| at + 3).collect();
            let Some(offset) = rng.choice(branches) else { break };
            match apply_at(&text, VersionRegion, offset) {
                Ok(after) => (text, versioned) = (after, versioned + 1),
                Err(why) if why.contains("`alloca`") || why.contains("unreachable") => refused += 1,
                Err(why) => panic!("seed {}: {why}", program.seed),
            }
        }
        csmith.assert_same_checksum(&program, &text);
    }
    println!("{versioned} regions were versioned, and {refused} refused");
    assert!(versioned > 0);
}

#[test]
fn the_clean_up_keeps_the_machine_of_a_real_kernel() {
    let (Some(llvm), Some(text)) = (Llvm::find(), testkit::input("kernel.ll")) else { return };
    let blocks =
        |text: &str| text.lines().filter(|line| line.starts_with("worker_state_machine.")).count();
    let wrappers = |text: &str| {
        let calls = text
            .lines()
            .filter_map(|line| line.trim().strip_prefix("call void @")?.split_once("_wrapper("));
        calls.map(|(name, _)| name.to_owned()).collect::<std::collections::BTreeSet<_>>()
    };
    let after = apply(&text, &[StateMachine, RemoveDead]).unwrap();
    llvm.llvm_as(&after).unwrap();
    assert_eq!(blocks(&after), 8);
    assert!(!after.contains("call void %worker.work_fn"));
    assert_eq!(apply(&after, &[StateMachine]).unwrap(), after);

    let definition = "define weak i32 @__kmpc_target_init(ptr, ptr) {\n  ret i32 0\n}";
    let with_runtime = text.replace("declare i32 @__kmpc_target_init(ptr, ptr)", definition);
    let theirs =
        llvm.opt(&with_runtime, &["-passes=openmp-opt", "-openmp-opt-disable-spmdization"]);
    assert_eq!(wrappers(&after), wrappers(&theirs.unwrap()));
    assert_eq!(wrappers(&after).len(), 2);
}

#[test]
fn a_machine_runs_the_work_that_it_is_handed() {
    let Some(llvm) = Llvm::find() else { return };
    let text = include_str!("cases/worker.ll");
    let shown = hover(&Snapshot::new(text), text.find("@kernel(").unwrap() + 1);
    assert!(shown.contains("reaches `@first`, `@second`, and perhaps an unknown one"), "{shown}");
    let after = apply(text, &[StateMachine]).unwrap();
    assert!(after.contains("call void @first(") && after.contains("call void %worker.work_fn("));
    assert!(after.contains("{ i8 0, i8 1, i8 1 }"));
    assert_eq!(run(&llvm, &after), "|2e||1e||||3e||");

    assert!(apply(text, &[StateMachine, RemoveDead]).unwrap_err().contains("linked in"));

    let spmd = text.replace("{ i8 1, i8 1, i8 1 }", "{ i8 1, i8 1, i8 2 }");
    assert_eq!(apply(&spmd, &[StateMachine]).unwrap(), spmd);
}

#[test]
fn compiler_output_stays_valid() {
    let (Some(llvm), Some(text)) = (Llvm::find(), testkit::input("c-O2.ll")) else { return };
    let after = apply(&text, &[MarkParallel]).unwrap();
    assert!(after != text);
    llvm.llvm_as(&after).unwrap();
}
