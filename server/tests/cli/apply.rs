use std::fs;

use crate::{run, run_in};

pub const DEAD: &str = "define i8 @f(i8 %a) {\n  %x = add i8 %a, 1\n  ret i8 %a ; é\n}\n";
pub const CLEAN: &str = "define i8 @f(i8 %a) {\n  ret i8 %a ; é\n}\n";

#[test]
fn the_result_is_the_file_or_a_diff() {
    assert_eq!(run("apply remove-dead -", DEAD).stdout, CLEAN);
    assert!(
        run("apply remove-dead - --at 2 --diff", DEAD).stdout.contains("\n-  %x = add i8 %a, 1\n")
    );
    assert!(run("apply remove-dead,add-attributes -", DEAD).stdout.contains("nounwind"));
}

#[test]
fn the_status_says_whether_the_action_applied() {
    let nowhere = run("apply remove-dead -", CLEAN);
    assert_eq!((nowhere.status, &*nowhere.stdout), (0, CLEAN));
    let not_there = run("apply remove-dead - --at 2", CLEAN);
    assert_eq!((not_there.status, &*not_there.stdout), (1, ""));
    assert!(not_there.stderr.starts_with("<stdin>: not applied: "));
    for wrong in [
        "apply tidy -",
        "apply remove-dead - --at 9",
        "apply remove-dead - --write",
        "apply renumber none.ll",
    ] {
        assert_eq!(run(wrong, DEAD).status, 2, "{wrong}");
    }
}

#[test]
fn writing_keeps_the_encoding_or_refuses() {
    let utf8 = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
    let utf16 =
        |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = [DEAD.as_bytes(), b"; \xe9"].concat();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.ll");
    for (before, after, status) in
        [(utf8(DEAD), utf8(CLEAN), 0), (utf16(DEAD), utf16(CLEAN), 0), (latin1.clone(), latin1, 1)]
    {
        fs::write(&file, before).unwrap();
        assert_eq!(run_in(folder.path(), "apply remove-dead a.ll --write", b"").status, status);
        assert_eq!(fs::read(&file).unwrap(), after);
    }
}
