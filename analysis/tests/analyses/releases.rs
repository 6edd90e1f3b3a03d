//! What an action makes of a compiler's output is accepted by that compiler's release.

use analysis::Action::{
    AddAttributes, CanonicalizeLoop, MarkParallel, Outline, RemoveDead, Renumber, VersionRegion,
};
use analysis::{Action, Cancel, Command, Extent, Snapshot};
use rustc_hash::FxHashSet;
use testkit::{Clang, Language, Release};

const SOURCES: [(Language, &str); 3] = [
    (Language::C, include_str!("cases/kernels.c")),
    (Language::C, include_str!("cases/pointers.c")),
    (Language::Cpp, include_str!("../validity/programs/features.cpp")),
];

const ACTIONS: [Action; 6] =
    [Outline, RemoveDead, AddAttributes, VersionRegion, MarkParallel, CanonicalizeLoop];

fn check(number: u32, actions: &[Action]) {
    let (Some(release), Some(clang)) = (Release::find(number), Clang::find_version(number)) else {
        return;
    };
    let Some(opt) = release.tool("opt") else { return };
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
            for &action in actions {
                let mut command = Command::new(vec![action], Extent::File);
                command.ignores_cost = true;
                let edits = snapshot.apply(&command, &Cancel::default());
                let edits = edits.unwrap_or_else(|why| panic!("{action}: {why}"));
                if !edits.is_empty() {
                    let result = snapshot.text_after(&edits);
                    release.llvm_as(&result).unwrap_or_else(|why| panic!("{action}: {why}"));
                    applied.insert(action);
                }
            }
        }
    }
    assert_eq!(applied, actions.iter().copied().collect());
}

#[test]
fn clang_14() {
    check(14, &[RemoveDead, AddAttributes, MarkParallel]);
}

#[test]
fn clang_19() {
    check(19, &ACTIONS);
}

#[test]
fn clang_23() {
    check(23, &ACTIONS);
}

#[test]
fn a_block_address_follows_its_block_to_a_new_number() {
    let text = "@to = global ptr blockaddress(@f, %7)
define ptr @f() {\n  br label %7\n7:\n  ret ptr blockaddress(@g, %7)\n}
define void @g() {\n  %1 = add i8 1, 1\n  br label %7\n7:\n  ret void\n}\n";
    let after = crate::apply(text, &[Renumber]).unwrap();
    assert!(after.contains("blockaddress(@f, %1)") && after.contains("blockaddress(@g, %2)"));
}
