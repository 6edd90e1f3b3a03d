//! `ll-analyzer.toml`, `.gitignore` and `--deny`.

use std::path::Path;

use crate::apply::DEAD;
use crate::{folder_with, json_lines, run, run_in};

const SAMPLE: &str = include_str!("samples/first-format.toml");
const BROKEN: &str = "@a = global ptr @b\n";
const NEEDS_21: &str = "declare void @f(ptr captures(none))\n";
pub const UNDEFINED: &str = "define void @f() {\n  store i8 0, ptr null\n  ret void\n}\n";

/// The status, and each diagnostic's file, severity and code.
fn check(folder: &Path, arguments: &str) -> (i32, Vec<String>) {
    let outcome = run_in(folder, &format!("check --format json {arguments}"), NEEDS_21.as_bytes());
    let describe = |it: &serde_json::Value| {
        ["file", "severity", "code"].map(|key| it[key].as_str().unwrap()).join(" ")
    };
    (outcome.status, json_lines(&outcome).iter().map(describe).collect())
}

#[test]
fn the_first_format_keeps_its_meaning_however_it_is_saved() {
    let looping = "declare void @g(ptr)\ndefine void @f() {\n  br label %l\nl:\n  %p = alloca i8\n  call void @g(ptr %p)\n  br i1 poison, label %l, label %x\nx:\n  ret void\n}\n";
    let looping = looping.replace("@f()", "@f(i1 %c)").replace("poison", "%c");
    let placed =
        "@g = global i8 0, !dbg !0\n!0 = !DIFile(filename: \"a.c\", directory: \"/ci/checkout\")\n";
    for saved in [SAMPLE.to_owned(), format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"))] {
        let folder = folder_with(&[
            ("ll-analyzer.toml", &saved),
            ("build/deep/a.ll", BROKEN),
            ("dead.ll", DEAD),
            ("loop.ll", &looping),
            ("new.ll", NEEDS_21),
            ("placed.txt", placed),
            ("sub/a.gen.ll", BROKEN),
            ("sub/null.ll", UNDEFINED),
        ]);
        let (status, found) = check(folder.path(), ".");
        let expected = [
            "./loop.ll info alloca-in-loop",
            "./new.ll error newer-syntax",
            "./sub/null.ll error undefined-behavior",
        ];
        assert_eq!((status, found), (1, expected.map(String::from).into()));
        assert_eq!(check(folder.path(), "--level error sub").0, 1);
        assert!(run_in(folder.path(), "explain placed.txt:2", b"").stdout.contains("/src/a.c"));
    }
}

#[test]
fn the_nearest_file_holds_and_a_flag_wins() {
    let folder = folder_with(&[
        ("old/ll-analyzer.toml", "llvm = 19\nexclude = ['./a.ll']"),
        ("old/a.ll", NEEDS_21),
        ("old/new/ll-analyzer.toml", ""),
        ("old/new/a.ll", NEEDS_21),
        ("other/a.ll", NEEDS_21),
    ]);
    let inside = folder.path().join("old");
    for (arguments, status) in [
        ("a.ll", 1),
        ("-", 1),
        (".", 0),
        ("--llvm 21 a.ll", 0),
        ("new/a.ll", 0),
        ("../other/a.ll", 0),
    ] {
        assert_eq!(check(&inside, arguments).0, status, "{arguments}");
    }
    let text = "define i8 @f(ptr %p) {\n  %v = load i8, ptr %p\n  ret i8 %v\n}\n";
    assert!(
        run_in(&inside, "apply add-attributes -", text.as_bytes()).stdout.contains("nocapture")
    );
}

#[test]
fn a_fault_is_reported_once_with_its_line() {
    for (text, wanted) in [
        (
            "llvm = 21\nllvm-bin = '/tmp'",
            ":2: unknown key `llvm-bin`, expected one of `llvm`, `exclude`",
        ),
        ("[diagnostics]\n\nlevel = {}", ":3: unknown key `level`"),
        (
            "[diagnostics.levels]\ndead-cod = 'off'",
            ":2: `dead-cod` is not a diagnostic code; did you mean `dead-code`?",
        ),
        ("[diagnostics.levels]\ndead-code = 'loud'", ":2: unknown level `loud`"),
        ("\nllvm = 13", ":2: an LLVM version is a number from 14 to 23"),
        ("llvm = '21'", ":1: invalid type: string \"21\", expected a number"),
        ("exclude = 'build'", "expected a list"),
        ("exclude = [\n'{a']", ":2: "),
        ("llvm = ", ":1: "),
        ("\"a\\n::error::x\" = 1", ":1: unknown key"),
    ] {
        let folder = folder_with(&[("ll-analyzer.toml", text), ("a.ll", ""), ("b.ll", "")]);
        for command in ["check .", "facts a.ll", "fmt a.ll"] {
            let outcome = run_in(folder.path(), command, b"");
            assert_eq!((outcome.status, outcome.stderr.lines().count()), (2, 1), "{text}");
            assert!(
                outcome.stderr.contains("ll-analyzer.toml:") && outcome.stderr.contains(wanted),
                "{}",
                outcome.stderr
            );
        }
    }
}

#[test]
fn a_walk_honours_gitignore_up_to_the_repository() {
    let folder = folder_with(&[
        (".gitignore", "*"),
        ("repository/.git/a.ll", BROKEN),
        ("repository/.gitignore", "out/\n*.tmp.ll"),
        ("repository/.hidden/a.ll", BROKEN),
        ("repository/out/a.ll", BROKEN),
        ("repository/tests/a.tmp.ll", BROKEN),
    ]);
    let repository = folder.path().join("repository");
    assert_eq!(check(&repository, ".").1, ["./.hidden/a.ll error undefined-name"]);
    assert_eq!(["tests", "out/a.ll"].map(|it| check(&repository, it).0), [0, 1]);
    let unpacked = folder_with(&[(".gitignore", "out"), ("out/a.ll", BROKEN)]);
    assert_eq!(check(unpacked.path(), ".").0, 0);
}

#[test]
fn what_is_denied_fails_and_is_shown() {
    for (arguments, text, status) in [
        ("", UNDEFINED, 0),
        (" --deny warnings", UNDEFINED, 1),
        (" --deny warnings --level error", UNDEFINED, 1),
        (" --deny warnings", DEAD, 0),
        (" --deny dead-code --level warning", DEAD, 1),
        (" --deny data-race,dead-code", DEAD, 1),
        (" --deny data-race", UNDEFINED, 0),
    ] {
        let outcome = run(&format!("check --format json -{arguments}"), text);
        let denied = json_lines(&outcome).iter().filter(|it| it["denied"] == true).count();
        assert_eq!((outcome.status, denied as i32), (status, status), "{arguments}");
    }
    let mistyped = run("check --deny dead-cod -", DEAD);
    assert!(mistyped.status == 2 && mistyped.stderr.contains("did you mean `dead-code`?"));
    let folder = folder_with(&[("ll-analyzer.toml", SAMPLE), ("a.ll", DEAD)]);
    assert_eq!(
        check(folder.path(), "--deny dead-code a.ll"),
        (1, vec!["a.ll hint dead-code".into()])
    );
}

#[test]
#[cfg(unix)]
fn the_hook_in_the_docs_checks_what_is_staged() {
    let Some(git) = testkit::Tool::find("git") else { return };
    let page = include_str!("../../../docs/projects.md");
    let hook = page.split("```sh\n").nth(1).unwrap().split("```").next().unwrap();
    let folder = folder_with(&[
        ("hook", hook),
        ("a b.ll", UNDEFINED),
        ("ll-analyzer.toml", "exclude = ['*.ll']"),
    ]);
    let here = folder.path().to_str().unwrap();
    let passes = || {
        let binaries = Path::new(env!("CARGO_BIN_EXE_ll-analyzer")).parent().unwrap();
        let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
        let mut shell = std::process::Command::new("sh");
        shell.arg("hook").current_dir(here).env("PATH", path).output().unwrap().status.success()
    };
    git.run(&["init", here], "").unwrap();
    assert!(passes());
    git.run(&["-C", here, "add", "a b.ll"], "").unwrap();
    std::fs::write(folder.path().join("a b.ll"), "").unwrap();
    assert!(!passes());
    git.run(&["-C", here, "add", "ll-analyzer.toml"], "").unwrap();
    assert!(passes());
}
