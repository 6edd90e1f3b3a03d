use expect_test::expect;
use testkit::{Clang, Language, Level};

use crate::{folder_with, json_lines, run_in};

#[test]
fn a_mismatch_shows_both_files() {
    let folder = folder_with(&[
        ("a.ll", "declare i32 @f(i64)\n"),
        ("b.ll", "\ndefine i32 @f(i32 %x) {\n  ret i32 %x\n}\n"),
    ]);
    let check = |arguments: &str| run_in(folder.path(), &format!("check {arguments}"), b"");
    expect![[r#"
        warning[link-mismatch]: `@f` is `i32 (i64)` here, but is defined as `i32 (i32)`
         --> a.ll:1:13
          |
        1 | declare i32 @f(i64)
          |             ^^
          |
         ::: b.ll:2:12
          |
        2 | define i32 @f(i32 %x) {
          |            -- `@f` is defined here

    "#]]
    .assert_eq(&check("--link a.ll b.ll").stdout);
    let related = &json_lines(&check("--link --format json a.ll b.ll"))[0]["related"][0];
    assert!(related["file"] == "b.ll" && related["line"] == 2);
    assert!(check("--link --format short a.ll b.ll").stdout.ends_with("(see b.ll:2:12)\n"));
    for (arguments, status) in [
        ("--deny warnings .", 0),
        ("--link .", 0),
        ("--link --deny link-mismatch .", 1),
        ("--link b.ll .", 0),
    ] {
        assert_eq!(check(arguments).status, status, "{arguments}");
    }
}

const HEADER: &str = "struct big { long a[5]; }; struct hidden; union u { char c; long l; };
    struct flexible { int n; int rest[]; }; extern struct flexible flexible;
    extern int table[], sparse[100]; extern union u u, us[2]; extern _Thread_local int mine;
    extern struct hidden hidden; struct big copy(struct big); _Bool test(char, unsigned short);
    int old(); int print(const char *, ...);";
const DEFINITIONS: &str = "struct hidden { int x; } hidden; struct flexible flexible = { 2, { 1, 2 } };
    int table[] = { 1, 2 }, sparse[100] = { 1 }; union u u = { 1 }, us[2] = { { 1 }, { .l = 2 } };
    _Thread_local int mine; struct big copy(struct big b) { return b; } int old(int x) { return x; }
    _Bool test(char c, unsigned short s) { return c < s; } int print(const char *f, ...) { return 0; }";
const USES: &str = "int main(void) { struct big b = { 0 }; copy(b);
    return print(\"\", table, sparse, &u, us, &mine, &hidden, &flexible, test(1, 2), old(3)); }";

#[test]
fn c_files_agree_until_a_header_goes_stale() {
    let Some(clang) = Clang::find() else { return };
    let compile = |header: &str, code: &str, target: &str| {
        clang.compile(Language::C, &format!("{header}\n{code}"), Level::O1, &["-target", target])
    };
    let mismatches = |definitions: &str, uses: &str| {
        let folder = folder_with(&[("a.ll", definitions), ("b.ll", uses)]);
        let found = json_lines(&run_in(folder.path(), "check --link --format json .", b""));
        found.iter().filter(|it| it["code"] == "link-mismatch").count()
    };
    let host = "x86_64-linux-gnu";
    for target in [host, "arm64-apple-macos14", "i686-windows-msvc", "riscv32", "wasm32"] {
        assert_eq!(
            mismatches(&compile(HEADER, DEFINITIONS, target), &compile(HEADER, USES, target)),
            0,
            "{target}"
        );
    }
    let definitions = compile(HEADER, DEFINITIONS, host);
    for (right, wrong) in [
        ("a[5]", "a[6]"),
        ("sparse[100]", "sparse[101]"),
        ("_Thread_local ", ""),
        ("unsigned short", "short"),
        ("int old", "long old"),
        ("int print", "__attribute__((ms_abi)) int print"),
        ("extern int table[],", "int table[2] = { 0 }; extern int"),
    ] {
        assert_eq!(
            mismatches(&definitions, &compile(&HEADER.replace(right, wrong), USES, host)),
            1,
            "{wrong}"
        );
    }
}
