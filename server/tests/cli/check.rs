use std::fs;

use expect_test::expect;
use serde_json::json;

use crate::{command, json_lines, run, run_in};

const UNDEFINED: &str = "@\"é\" = global ptr @b\n";

#[test]
fn an_error_comes_with_its_lines() {
    let text = "define i8 @f(i8 %a) {\n  %x = zext i8 %a to i32\n  ret i8 %x ; \u{1b}[2J\n}\n";
    let outcome = run("check --level error -", text);
    expect![[r#"
        error[type-mismatch]: `%x` is `i32`, but `ret` uses it as `i8`
         --> <stdin>:3:10
          |
        2 |   %x = zext i8 %a to i32
          |   -- `%x` is defined as `i32` here
        3 |   ret i8 %x ; �[2J
          |          ^^

    "#]]
    .assert_eq(&outcome.stdout);
    assert_eq!((outcome.status, &*outcome.stderr), (1, "Checked 1 file: 1 error\n"));
}

#[test]
fn a_long_line_is_cut_but_keeps_its_column() {
    let members = "ptr null, ".repeat(5000);
    let outcome =
        run("check -", &format!("@a = global [10002 x ptr] [{members}ptr @b, {members}ptr null]"));
    assert!(
        outcome.stdout.contains("<stdin>:1:50032\n") && outcome.stdout.len() < 500,
        "{}",
        outcome.stdout
    );
}

#[test]
fn json_counts_characters_in_every_encoding() {
    let utf16 =
        "\u{feff}".encode_utf16().chain(UNDEFINED.encode_utf16()).flat_map(u16::to_le_bytes);
    let latin1 = [UNDEFINED.as_bytes(), b"; caf\xe9"].concat();
    for bytes in
        [UNDEFINED.into(), format!("\u{feff}{UNDEFINED}").into_bytes(), utf16.collect(), latin1]
    {
        let mut lines = json_lines(&run_in(testkit::root(), "check --format json -", &bytes));
        assert!(lines[0].as_object_mut().unwrap().remove("message").is_some());
        let expected = json!({
            "file": "<stdin>", "line": 1, "column": 19, "end_line": 1, "end_column": 21,
            "severity": "error", "code": "undefined-name",
        });
        assert_eq!(lines, [expected]);
    }
}

#[test]
fn a_folder_is_reported_in_order_and_a_bad_file_stops_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let names: Vec<String> = (10..60).map(|number| format!("./{number}.ll")).collect();
    for name in names.iter().map(String::as_str).chain(["ignored.txt"]) {
        fs::write(folder.path().join(name), UNDEFINED).unwrap();
    }
    let outcome = run_in(folder.path(), "check --format json missing.ll .", b"");
    assert_eq!(
        json_lines(&outcome).iter().map(|it| it["file"].as_str().unwrap()).collect::<Vec<_>>(),
        names
    );
    assert_eq!((outcome.status, outcome.stderr.lines().count()), (2, 1));
    assert!(outcome.stderr.starts_with("error: cannot read missing.ll: "));
}

#[test]
fn damaged_bitcode_and_a_huge_file_get_one_error_each() {
    let Some(_) = testkit::Tool::find("llvm-dis-22") else { return };
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.ll"), b"BC\xC0\xDE\x35\x14\0\0").unwrap();
    fs::File::create(folder.path().join("b.ll")).unwrap().set_len((1 << 30) + 1).unwrap();
    fs::write(folder.path().join("empty.ll"), "").unwrap();
    let outcome = run_in(folder.path(), "check --format json .", b"");
    assert_eq!(
        json_lines(&outcome).iter().map(|it| &it["code"]).collect::<Vec<_>>(),
        ["not-ir", "limit"]
    );
    assert_eq!(outcome.status, 1);
}

#[test]
#[cfg(target_os = "linux")]
fn input_past_a_limit_is_refused_under_a_cap_on_memory_and_time() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: String| fs::write(folder.path().join(name), text).unwrap();
    write("arrays.ll", format!("@g = external global {}i8", "[1 x ".repeat(1_000_000)));
    write("pointers.ll", format!("@g = external global i8{}", "*".repeat(5_000_000)));
    fs::File::create(folder.path().join("huge.ll")).unwrap().set_len(8 << 30).unwrap();
    let script = r#"ulimit -v 1000000 && ulimit -t 5 && exec "$0" check --format json ."#;
    let output = std::process::Command::new("sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_ll-analyzer")])
        .env("RAYON_NUM_THREADS", "2")
        .current_dir(&folder)
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    assert_eq!(String::from_utf8_lossy(&output.stdout).matches(r#""code":"limit""#).count(), 3);
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.ll"), UNDEFINED).unwrap();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = command(folder.path(), "check .").stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(1), &[][..]));
}

#[test]
fn a_closed_pipe_never_changes_the_status() {
    let folder = tempfile::tempdir().unwrap();
    let hint = "define void @f() {\n  %x = add i8 1, 2\n  ret void\n}\n";
    fs::write(folder.path().join("hint.ll"), hint).unwrap();
    fs::write(folder.path().join("bad.ll"), UNDEFINED).unwrap();
    for (arguments, status) in [
        ("check hint.ll", 0),
        ("check hint.ll bad.ll", 1),
        ("check --format json hint.ll hint.ll bad.ll", 1),
        ("check hint.ll missing.ll", 2),
        ("facts hint.ll", 0),
        ("explain hint.ll:2", 0),
        ("cfg hint.ll --function f", 0),
        ("apply remove-dead hint.ll", 0),
        ("completions bash", 0),
    ] {
        let open = run_in(folder.path(), arguments, b"");
        assert!(open.status == status && !open.stdout.is_empty(), "{arguments}");
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let closed = command(folder.path(), arguments).stdout(writer).output().unwrap();
        assert_eq!(closed.status.code(), Some(status), "{arguments}");
    }
}

#[test]
fn a_log_with_colour_codes_is_read_as_a_terminal_shows_it() {
    let plain = "; *** IR Dump After A on f ***\ndefine i8 @f() {\n  ret i8 %x\n}\n".repeat(2);
    let mut coloured = plain.clone();
    for word in ["; *** IR Dump", "define", "ret", "%x"] {
        coloured = coloured.replace(word, &format!("\x1b[1;34m\x1b[K{word}\x1b(B\x1b[m"));
    }
    let found = json_lines(&run("check --format json -", &coloured));
    assert_eq!(found.iter().map(|it| &it["line"]).collect::<Vec<_>>(), [3, 7]);
    for arguments in ["check --format json -", "check -", "facts -"] {
        assert_eq!(run(arguments, &coloured).stdout, run(arguments, &plain).stdout);
    }
    assert_eq!(run("apply renumber - --diff", &coloured).status, 1);
}

#[test]
fn every_command_takes_a_release() {
    let text = "define i8 @f(ptr %p) {\n  %v = load i8, ptr %p\n  %w = or disjoint i8 %v, 1\n  ret i8 %w\n}\n";
    for (release, status) in [(13, 2), (17, 1), (18, 0), (23, 0), (24, 2)] {
        assert_eq!(run(&format!("check --llvm {release} -"), text).status, status, "{release}");
    }
    for command in ["facts -", "explain -:2", "similar -", "cfg - --function f"] {
        assert_eq!(run(&format!("{command} --llvm 19"), text).status, 0, "{command}");
    }
    assert!(run("apply add-attributes - --llvm 19", text).stdout.contains("nocapture"));
    assert!(run("apply add-attributes -", text).stdout.contains("captures(none)"));
}
