//! Names of files and functions that need care.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use crate::apply::DEAD;
use crate::{command, folder_with, run};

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
fn function_lists_the_candidates() {
    let text = "define void @_ZN1a1fEi(i32) { ret void }\ndefine void @_ZN1a1fEd(double) { ret void }\n\
                define void @_ZN1a1gEv() { ret void }";
    assert!(run("cfg - --function a::g", text).stdout.starts_with("digraph \"a::g()\""));
    let several = run("cfg - --function f", text);
    let listed = "\n  line 1: a::f(int)  @_ZN1a1fEi\n  line 2: a::f(double)  @_ZN1a1fEd\n";
    assert!(several.status == 2 && several.stderr.ends_with(listed), "{}", several.stderr);
    assert!(run("cfg - --function nothing", text).stderr.contains("line 3: a::g()"));
}
