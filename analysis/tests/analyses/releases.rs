//! What an action makes of a compiler's output is accepted by that compiler's release.

use analysis::Action::{
    AddAttributes, CanonicalizeLoop, MarkParallel, Outline, RemoveDead, Renumber, VersionRegion,
};
use analysis::{Action, Cancel, Command, Extent, Options, Snapshot, Version};
use rustc_hash::FxHashSet;
use testkit::{Clang, Language, Llvm, Release};

use crate::output;
use crate::upgrade::upgraded;

const SOURCES: [(Language, &str); 3] = [
    (Language::C, include_str!("cases/kernels.c")),
    (Language::C, include_str!("cases/pointers.c")),
    (Language::Cpp, include_str!("../validity/programs/features.cpp")),
];

const ACTIONS: [Action; 6] =
    [Outline, RemoveDead, AddAttributes, VersionRegion, MarkParallel, CanonicalizeLoop];

fn check(number: u32) {
    let (Some(release), Some(clang)) = (Release::find(number), Clang::find_version(number)) else {
        return;
    };
    let Some(opt) = release.tool("opt") else { return };
    // `lli` is of LLVM 22.
    let runner = Llvm::find().filter(|_| number <= 22);
    let mut applied = FxHashSet::default();
    for (language, source) in SOURCES {
        let compile = |flags: &[&str]| {
            let standard = if language == Language::C { "-std=gnu17" } else { "-std=c++20" };
            clang.compile(language, source, testkit::Level::O1, &[flags, &[standard]].concat())
        };
        let unoptimised = compile(&["-Xclang", "-disable-llvm-passes"]);
        let promoted = opt.run(&["-S", "-passes=sroa"], &unoptimised).unwrap().stdout;
        for text in [promoted, compile(&["-g"])] {
            let snapshot = Snapshot::new(&text);
            let is_program = text.contains("@main(");
            let expected =
                runner.as_ref().filter(|_| is_program).map(|llvm| output(llvm, &upgraded(&text)));
            for action in ACTIONS {
                let mut command = Command::new(vec![action], Extent::File);
                command.ignores_cost = true;
                let edits = snapshot.apply(&command, &Cancel::default());
                let edits = edits.unwrap_or_else(|why| panic!("{action}: {why}"));
                if !edits.is_empty() {
                    let result = snapshot.text_after(&edits);
                    release.llvm_as(&result).unwrap_or_else(|why| panic!("{action}: {why}"));
                    applied.insert(action);
                    if let Some((llvm, expected)) = runner.as_ref().zip(expected.as_ref()) {
                        assert_eq!(output(llvm, &upgraded(&result)), *expected, "{action}");
                    }
                }
            }
        }
    }
    assert_eq!(applied, ACTIONS.into_iter().collect());
}

#[test]
fn clang_14() {
    check(14);
}

#[test]
fn clang_19() {
    check(19);
}

#[test]
fn clang_23() {
    check(23);
}

#[test]
fn a_task_gets_the_stack_intrinsics_of_its_release() {
    let text = "define void @f(i64 %n) {\n  fork label %1, label %3\n\
        1:\n  %2 = alloca i32, i64 %n\n  halt label %3\n3:\n  join label %4\n4:\n  ret void\n}\n";
    for number in [14, 17, 19, 23] {
        let Some(release) = Release::find(number) else { continue };
        let snapshot = Snapshot::with_options(text, Options { llvm: Version::new(number) });
        let command = Command::new(vec![Action::Sequentialize], Extent::File);
        let result = snapshot.text_after(&snapshot.apply(&command, &Cancel::default()).unwrap());
        assert!(result.contains("@llvm.stackrestore"), "{result}");
        release.llvm_as(&result).unwrap();
    }
}

#[test]
fn a_block_address_follows_its_block_to_a_new_number() {
    let text = "@to = global ptr blockaddress(@f, %7)
define ptr @f() {\n  br label %7\n7:\n  ret ptr blockaddress(@g, %7)\n}
define void @g() {\n  %1 = add i8 1, 1\n  br label %7\n7:\n  ret void\n}\n";
    let after = crate::apply(text, &[Renumber]).unwrap();
    assert!(after.contains("blockaddress(@f, %1)") && after.contains("blockaddress(@g, %2)"));
}
