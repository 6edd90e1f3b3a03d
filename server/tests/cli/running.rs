//! `run`.

use testkit::{Clang, Language, Level};

use super::run;

fn main_of(body: &str) -> String {
    let declarations = "declare void @abort()\ndeclare void @exit(i32)\ndeclare void @other()\ndeclare ptr @malloc(i64)";
    format!("{declarations}\ndefine i32 @main(i32 %count) {{\n{}\n}}\n", body.replace("; ", "\n"))
}

#[test]
fn the_status_says_how_the_run_ended() {
    let cases = [
        ("ret i32 %count", 3, ""),
        ("call void @exit(i32 7); unreachable", 7, ""),
        ("ret i32 %missing", 2, "has errors, so it does not run"),
        ("br label %a; a:; br label %a", 124, "not ended after 1000 steps"),
        ("%x = udiv i32 1, 0; ret i32 %x", 125, "division by zero"),
        ("call void @other(); ret i32 0", 126, "`@other` is neither defined"),
        ("call void @abort(); unreachable", 134, "called `@abort`"),
    ];
    for (body, status, message) in cases {
        let outcome = run("run - --max-steps 1000 -- a b", &main_of(body));
        assert_eq!((outcome.status, &*outcome.stdout), (status, ""), "{body}");
        assert!(outcome.stderr.contains(message), "{body}: {}", outcome.stderr);
        assert_eq!(outcome.stderr.is_empty(), message.is_empty());
    }
}

#[test]
fn a_function_runs_on_its_arguments_and_can_be_traced() {
    let outcome = run("run examples/bug.ll --function sum --trace -- @numbers 3", "");
    assert_eq!((outcome.status, &*outcome.stdout), (0, "i32 10\n"));
    let sums: Vec<_> = outcome.stderr.lines().filter(|line| line.contains("%new =")).collect();
    assert_eq!(
        sums,
        [1, 3, 6, 10].map(|sum| format!("   21  %new = add i32 %total, %number  ; {sum}"))
    );

    for (arguments, message) in [
        ("--function sum -- 1", "the number of arguments is 1"),
        ("--function sum -- null x", "`x` is not a constant of type `i64`"),
        ("--function printf", "does not define `@printf`"),
    ] {
        let outcome = run(&format!("run examples/bug.ll {arguments}"), "");
        assert!(outcome.status == 2 && outcome.stderr.contains(message), "{}", outcome.stderr);
    }
}

#[test]
fn the_stack_has_the_source_lines() {
    let Some(clang) = Clang::find() else { return };
    let source =
        "int divide(int by) {\n  return 1 / by;\n}\nint main(void) {\n  return divide(0);\n}\n";
    let text = clang.compile(Language::C, source, Level::O0, &["-g"]);
    let outcome = run("run -", &text);
    let stack: Vec<_> = outcome.stderr.lines().filter(|line| line.starts_with("  in ")).collect();
    let [inner, outer] = stack[..] else { panic!("{}", outcome.stderr) };
    assert!(inner.contains("@divide") && inner.ends_with(":2:12)"), "{inner}");
    assert!(outer.contains("@main") && outer.ends_with(":5:10)"), "{outer}");

    let json = run("run - --format json", &text).stderr;
    let report: serde_json::Value = serde_json::from_str(json.lines().last().unwrap()).unwrap();
    assert_eq!(report["status"], 125);
    assert!(report["stack"][1]["source"].as_str().unwrap().ends_with(":5:10"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_limits_are_reached_under_a_cap_on_memory() {
    let Some(prlimit) = testkit::Tool::find("prlimit") else { return };
    let cases = [
        ("br label %a; a:; br label %a", "1000000 steps"),
        ("%r = call i32 @main(i32 0); ret i32 %r", "100000 deep"),
        ("call ptr @malloc(i64 1099511627776); ret i32 0", "1024 MiB"),
        ("br label %a; a:; call ptr @malloc(i64 100000000); br label %a", "1024 MiB"),
        ("alloca [1000000 x i8]; %r = call i32 @main(i32 0); ret i32 %r", "1024 MiB"),
    ];
    for (body, message) in cases {
        let steps = if message.ends_with("steps") { "1000000" } else { "1000000000" };
        let binary = env!("CARGO_BIN_EXE_ll-analyzer");
        let arguments = ["--data=2147483648", binary, "run", "-", "--max-steps", steps];
        let limit = std::time::Duration::from_secs(120);
        let output = prlimit.run_within(&arguments, &main_of(body), limit).expect(body);
        assert!(
            output.status == Some(124) && output.stderr.contains(message),
            "{body}: {output:?}"
        );
    }
}

#[test]
fn a_program_opens_no_file_and_starts_no_process() {
    let calls = [
        ("fopen", "ptr @name, ptr @mode"),
        ("open", "ptr @name, i32 65, i32 420"),
        ("creat", "ptr @name, i32 420"),
        ("system", "ptr @command"),
        ("popen", "ptr @command, ptr @mode"),
        ("execlp", "ptr @touch, ptr @touch, ptr @name, ptr null"),
        ("fork", ""),
    ];
    let strings = r#"@name = constant [5 x i8] c"made\00"
        @mode = constant [2 x i8] c"w\00"
        @touch = constant [6 x i8] c"touch\00"
        @command = constant [11 x i8] c"touch made\00""#;
    let folder = super::folder_with(&[]);
    for (callee, arguments) in calls {
        let main = main_of(&format!("call i32 (...) @{callee}({arguments}); ret i32 0"));
        let text = format!("{strings}\ndeclare i32 @{callee}(...)\n{main}");
        let outcome = super::run_in(folder.path(), "run -", text.as_bytes());
        assert!(outcome.status == 126 && outcome.stderr.contains(callee), "{}", outcome.stderr);
    }
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}
