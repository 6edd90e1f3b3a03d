//! Names of files and functions that need care.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::process::{Command, Stdio};

use testkit::Tool;

use crate::apply::{CLEAN, DEAD};
use crate::{command, folder_with, run};

#[test]
fn patch_applies_a_diff_without_fuzz() {
    let Some(patch) = Tool::find("patch") else { return };
    for name in ["a b.ll", "tab\t\"é\".ll", "two\nlines.ll"] {
        let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        for save in [&windows as &dyn Fn(&str) -> String, &|text| format!("\u{feff}{text}")] {
            let folder = folder_with(&[(name, &save(DEAD))]);
            let diff =
                command(folder.path(), "apply remove-dead --diff").arg(name).output().unwrap();
            let mut child = Command::new(patch.path())
                .args(["-p0", "--fuzz=0", "--batch", "--binary", "--quiet"])
                .current_dir(&folder)
                .stdin(Stdio::piped())
                .spawn()
                .unwrap();
            child.stdin.take().unwrap().write_all(&diff.stdout).unwrap();
            assert!(child.wait().unwrap().success(), "{name}");
            assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), save(CLEAN));
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn explain_takes_a_name_that_is_not_utf8() {
    let folder = folder_with(&[]);
    fs::write(folder.path().join(OsStr::from_bytes(b"caf\xe9.ll")), DEAD).unwrap();
    let output =
        command(folder.path(), "explain").arg(OsStr::from_bytes(b"caf\xe9.ll:2")).output().unwrap();
    assert!(output.stdout.starts_with(b"%x is i8"), "{output:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_gets_no_control_characters_from_a_diff_and_a_pipe_gets_them_all() {
    let text = DEAD.replace('é', "\u{1b}]0;title\u{7} \u{202e}");
    assert!(
        run("apply remove-dead - --diff", &text).stdout.contains("\u{1b}]0;title\u{7} \u{202e}")
    );
    let Some(script) = Tool::find("script") else { return };
    let folder = folder_with(&[("a.ll", &text)]);
    let line = format!(
        "'{}' apply remove-dead '{}/a.ll' --diff",
        env!("CARGO_BIN_EXE_ll-analyzer"),
        folder.path().display()
    );
    let shown = script.run(&["-qec", &line, "/dev/null"], "").unwrap().stdout;
    assert!(shown.contains("\u{fffd}]0;title\u{fffd} \u{fffd}"), "{shown}");
}

#[test]
fn function_lists_the_candidates() {
    let text = "define void @_ZN1a1fEi(i32) { ret void }\ndefine void @_ZN1a1fEd(double) { ret void }\n\
                define void @_ZN1a1gEv() { ret void }";
    assert!(run("cfg - --function a::g", text).stdout.starts_with("digraph \"a::g()\""));
    let several = run("cfg - --function f", text);
    let listed = "\n  line 1: a::f(int)  @_ZN1a1fEi\n  line 2: a::f(double)  @_ZN1a1fEd\n";
    assert!(several.status == 2 && several.stderr.ends_with(listed), "{}", several.stderr);
    assert!(run("cfg - --function nothing", text).stderr.contains("line 3: a::g()"));
}
