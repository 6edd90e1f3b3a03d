use std::fs;

use crate::{folder_with, run, run_in};

const UNTIDY: &str = "define i8 @f( i8 %a ){\n%x=add i8 %a ,1\n\tret i8 %x ;  kept\n}\n";
const TIDY: &str = "define i8 @f(i8 %a) {\n  %x = add i8 %a, 1\n  ret i8 %x ;  kept\n}\n";

#[test]
fn standard_input_is_printed() {
    for text in [UNTIDY, TIDY] {
        let outcome = run("fmt -", text);
        assert_eq!((outcome.status, &*outcome.stdout, &*outcome.stderr), (0, TIDY, ""));
    }
}

#[test]
fn files_are_checked_or_rewritten_as_they_were_saved() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let scanner = "%{\n  #include <a.h>  \n%}\n%%\n  [a-z]+   ;  \n%%\n";
    let folder = folder_with(&[("a.ll", &windows(UNTIDY)), ("b.ll", TIDY), ("lex.ll", scanner)]);
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    let checked = run_in(folder.path(), "fmt --check .", b"");
    assert!(checked.status == 1 && checked.stdout.contains("\n+  %x = add i8 %a, 1\r\n"));
    assert_eq!(read("a.ll"), windows(UNTIDY));
    assert_eq!(run_in(folder.path(), "fmt .", b"").stderr, "Formatting changed 1 of 3 files\n");
    assert_eq!(["a.ll", "lex.ll"].map(read), [&*windows(TIDY), scanner]);
    assert_eq!(run_in(folder.path(), "fmt --check .", b"").status, 0);
}

#[test]
fn a_file_that_would_lose_bytes_is_left_and_stops_nothing() {
    let folder = folder_with(&[("b.ll", UNTIDY)]);
    let latin1 = [UNTIDY.as_bytes(), b"; \xe9\n"].concat();
    fs::write(folder.path().join("a.ll"), &latin1).unwrap();
    assert_eq!(run_in(folder.path(), "fmt .", b"").status, 2);
    assert_eq!(
        ["a.ll", "b.ll"].map(|it| fs::read(folder.path().join(it)).unwrap()),
        [latin1, TIDY.into()]
    );
}
