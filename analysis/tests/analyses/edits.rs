//! Kinds of bad edit, each tried on every action that could make it.

use analysis::Action::{
    AddAttributes, CanonicalizeLoop, MarkParallel, Outline, RemoveDead, Sequentialize,
    StateMachine, Upgrade, VersionRegion,
};
use analysis::{Cancel, Command, Extent, Snapshot};
use testkit::Llvm;

use crate::{apply, output};

const LAYOUT: &str = "target datalayout = \"e-i64:64\"\n";

/// `@run` calls `@step` for each `%i`, and that ends the program at `last`.
fn counting(start: i64, test: &str, bound: i64, step: u32, last: i64) -> String {
    format!(
        "declare void @exit(i32)
define void @step(i32 %i) {{
  %is_last = icmp eq i32 %i, {last}
  br i1 %is_last, label %out, label %back
out:
  call void @exit(i32 42)
  unreachable
back:
  ret void
}}
define void @run(i32 %start, i32 %bound) {{
entry:
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %body ]
  %more = icmp {test} i32 %i, %bound
  br i1 %more, label %body, label %done
body:
  call void @step(i32 %i)
  %next = add nuw nsw i32 %i, {step}
  br label %loop
done:
  ret void
}}
define i32 @main() {{
  call void @run(i32 {start}, i32 {bound})
  ret i32 0
}}
"
    )
}

#[test]
fn a_canonical_loop_runs_for_as_long_as_the_old_one_was_defined() {
    let Some(llvm) = Llvm::find() else { return };
    let (least, greatest) = (i32::MIN.into(), i32::MAX.into());
    for (text, status) in [
        (counting(least, "sle", greatest, 1, least + 48).replace("nuw ", ""), 42),
        (counting(0, "ule", -1, 1, 48), 42),
        (counting(0, "sle", 47, 1, 48), 0),
        (counting(0, "ne", 7, 2, 48), 42),
        (counting(0, "ne", 8, 2, 48), 0),
    ] {
        let after = apply(&text, &[CanonicalizeLoop]).unwrap();
        assert_eq!(output(&llvm, &after).1, Some(status), "{after}");
    }
    assert!(
        apply(&counting(0, "sle", 9, 1, 9), &[CanonicalizeLoop]).unwrap().contains("%iv = phi")
    );
}

#[test]
fn a_poison_step_that_is_never_added_does_no_harm() {
    let Some(llvm) = Llvm::find() else { return };
    let text = "define i32 @f(i32 %n, i32 %s) {
entry:
  %step = shl i32 1, %s
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %body ]
  %j = phi i32 [ 7, %entry ], [ %j.next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %i.next = add i32 %i, 1
  %j.next = add i32 %j, %step
  br label %loop
done:
  ret i32 %j
}
define i32 @main() {
  %r = call i32 @f(i32 0, i32 40)
  ret i32 %r
}";
    let after = apply(text, &[CanonicalizeLoop]).unwrap();
    assert_eq!(after.matches(" = phi ").count(), 1);
    let folded = llvm.opt(&after, &["-O2"]).unwrap();
    assert!(folded[folded.find("@main").unwrap()..].contains("ret i32 7"), "{folded}");
}

const RECORDS: &str = "%T = type { i32, i64 }
@a = global [3 x %T] [%T { i32 1, i64 0 }, %T { i32 2, i64 0 }, %T { i32 3, i64 0 }]
define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 3, %entry ], [ %n, %loop ]
  %p = phi ptr [ @a, %entry ], [ %q, %loop ]
  %s = phi i32 [ 0, %entry ], [ %t, %loop ]
  %v = load i32, ptr %p
  %t = add i32 %s, %v
  %q = getelementptr %T, ptr %p, i64 1
  %n = sub i32 %i, 1
  %c = icmp ne i32 %n, 0
  br i1 %c, label %loop, label %done
done:
  ret i32 %t
}
";

const SCALE: &str = "define void @scale(ptr %to, ptr %from) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %from, i64 %i
  %v = load i32, ptr %p, !llvm.access.group !0
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  store i32 %v, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %done, !llvm.loop !1
done:
  ret void
}
!0 = distinct !{}
!1 = distinct !{!1, !2}
!2 = !{!\"llvm.loop.parallel_accesses\", !0}
";

#[test]
fn no_size_of_a_default_layout_is_written() {
    let after = apply(RECORDS, &[CanonicalizeLoop]).unwrap();
    assert!(after.contains("%p = getelementptr %T, ptr @a, i64 %iv.cast"), "{after}");
    if let Some(llvm) = Llvm::find() {
        assert_eq!(output(&llvm, &after).1, Some(6));
    }

    let end = "icmp ne ptr %q, %end";
    let to_end = RECORDS
        .replace("icmp ne i32 %n, 0", end)
        .replace("entry:", "entry:\n  %end = getelementptr %T, ptr @a, i64 3");
    let wide = SCALE.replace("inbounds i32", "inbounds { i32, i64 }");
    let loads =
        "define void @f(ptr %p) {\n  %v = load ptr, ptr %p\n  store i8 0, ptr %v\n  ret void\n}\n";
    for (text, action, word) in [
        (&*to_end, CanonicalizeLoop, "%iv"),
        (&*wide, VersionRegion, "version.guard"),
        (loads, AddAttributes, "dereferenceable"),
    ] {
        assert!(!apply(text, &[action]).unwrap().contains(word), "{action}");
        assert!(apply(&format!("{LAYOUT}{text}"), &[action]).unwrap().contains(word), "{action}");
    }
    // An `i32` has four bytes everywhere.
    assert!(apply(SCALE, &[VersionRegion]).unwrap().contains("version.guard"));
}

#[test]
fn a_loop_gets_one_list_of_parallel_accesses() {
    let Some(llvm) = Llvm::find() else { return };
    let apart = SCALE.replace("ptr %to, ptr %from", "ptr noalias %to, ptr noalias %from");
    for (text, action) in [(&*apart, MarkParallel), (SCALE, VersionRegion)] {
        let after = apply(text, &[action]).unwrap();
        assert!(llvm.print(&after, "loops").unwrap().contains("Parallel Loop"), "{after}");
    }
}

#[test]
fn every_action_keeps_each_check_line_once() {
    let code = "define i32 @f(ptr %to, ptr %from, i32 %x) {
entry:
  switch i8 1, label %never [
    i8 1, label %start
  ]
never:
  %dead = select i1 icmp eq (ptr @f, ptr null), i32 1, i32 2
  ret i32 %dead
start:
  br label %loop
loop:
  %i = phi i64 [ 1, %start ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %from, i64 %i
  %v = load i32, ptr %p
  %q = getelementptr inbounds i32, ptr %to, i64 %i
  store i32 %v, ptr %q
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 100
  br i1 %more, label %loop, label %done
done:
  %a = mul i32 %x, 3
  %b = xor i32 %a, 5
  %c = mul i32 %b, 3
  %d = xor i32 %c, 5
  ret i32 %d
}
define void @tasks() {
entry:
  %region = call token @llvm.syncregion.start()
  detach within %region, label %task, label %rest
task:
  %own = alloca i8
  reattach within %region, label %rest
rest:
  sync within %region, label %done
done:
  ret void
}
declare token @llvm.syncregion.start()";
    let lines = code
        .lines()
        .enumerate()
        .map(|(at, line)| format!("{line} ; x86: a{at}.\n; see x86-NEXT: b{at}.\n"));
    let old = "; RUN: opt -S %s | FileCheck %s --check-prefix=x86\n".to_owned()
        + &lines.collect::<String>();
    let check_lines = |text: &str| -> Vec<String> {
        text.lines().filter_map(|line| Some(line[line.find("x86")?..].to_owned())).collect()
    };
    let mut text = old.clone();
    for action in [Upgrade, RemoveDead, Outline, VersionRegion, CanonicalizeLoop, Sequentialize] {
        let (snapshot, mut command) =
            (Snapshot::new(&text), Command::new(vec![action], Extent::File));
        command.ignores_cost = true;
        let after = snapshot.text_after(&snapshot.apply(&command, &Cancel::default()).unwrap());
        assert_ne!(after, text, "{action}");
        assert_eq!(check_lines(&after), check_lines(&old), "{action}:\n{after}");
        if action == Upgrade {
            text = after;
        }
    }
}

#[test]
fn nothing_of_tapir_is_left() {
    let text = "declare token @llvm.syncregion.start()
declare void @llvm.taskframe.load.guard.p0(ptr)
declare ptr @llvm.task.frameaddress(i32)
declare i32 @llvm.tapir.loop.grainsize.i32(i32)
define strand_noalias ptr @view(ptr %p) #1 {
  ret ptr %p
}
define i32 @main() stealable #0 {
entry:
  %x = alloca i32
  %region = call token @llvm.syncregion.start()
  %grain = call i32 @llvm.tapir.loop.grainsize.i32(i32 8)
  detach within %region, label %task, label %rest
task:
  %frame = call ptr @llvm.task.frameaddress(i32 0)
  %own = call strand_noalias ptr @view(ptr %x) #1
  store i32 8, ptr %own
  reattach within %region, label %rest
rest:
  sync within %region, label %done
done:
  call void @llvm.taskframe.load.guard.p0(ptr %x)
  %v = load i32, ptr %x
  %sum = add i32 %v, %grain
  ret i32 %sum
}
attributes #0 = { nounwind sanitize_cilk }
attributes #1 = { injective strand_pure }
";
    let after = apply(text, &[Sequentialize]).unwrap();
    assert_eq!(after.matches("@llvm.").count(), 1, "{after}");
    assert!(after.contains("%frame = call ptr @llvm.frameaddress.p0(i32 0)"), "{after}");
    let Some(llvm) = Llvm::find() else { return };
    assert_eq!(output(&llvm, &after).1, Some(9));
}

#[test]
fn the_clean_up_spares_the_blocks_that_a_manifest_added() {
    let text =
        include_str!("cases/worker.ll").replace("define i32 @__kmpc", "define weak i32 @__kmpc");
    let text = text
        .replace("define void @__kmpc", "define weak void @__kmpc")
        .replace("define i1 @__kmpc", "define weak i1 @__kmpc");
    let text = text.replace("\ndone:\n  %from", "\nnever:\n  unreachable\n\ndone:\n  %from");
    let labels =
        |text: &str| text.lines().filter(|it| it.starts_with("worker_state_machine.")).count();
    let (built, cleaned) = (
        apply(&text, &[StateMachine]).unwrap(),
        apply(&text, &[StateMachine, RemoveDead]).unwrap(),
    );
    assert!(built.contains("never:") && !cleaned.contains("never:"), "{cleaned}");
    assert!(labels(&built) > 5 && labels(&cleaned) == labels(&built), "{cleaned}");
    let Some(llvm) = Llvm::find() else { return };
    assert_eq!(output(&llvm, &cleaned), output(&llvm, &built));
}
