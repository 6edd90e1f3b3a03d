//! Files that are not one whole, finished module: logs, fragments, tests, and work in progress.

use analysis::{Code, Severity, Snapshot};
use testkit::{Clang, Level, Tool, input};

use crate::{diagnostics, facts, hover};

const TOUR: &str = include_str!("../../../examples/tour.ll");

pub fn errors(text: &str) -> Vec<(usize, Code, String)> {
    let snapshot = Snapshot::new(text);
    let errors =
        diagnostics(&snapshot).into_iter().filter(|found| found.severity == Severity::Error);
    errors
        .map(|found| {
            (snapshot.text().byte_to_line(found.range.start) + 1, found.code, found.message)
        })
        .collect()
}

fn codes(text: &str) -> Vec<(Code, Severity)> {
    diagnostics(&Snapshot::new(text)).iter().map(|found| (found.code, found.severity)).collect()
}

#[test]
fn a_line_gives_at_most_one_error_at_every_stage_of_being_typed() {
    let at = TOUR.find("  %later =").unwrap();
    let line_number = TOUR[..at].lines().count() + 1;
    for line in [
        "%sum = add nsw i8 %ticks, 1",
        "call i32 (ptr, ...) @printf(ptr @format, i8 %ticks)",
        "store i8 %ticks, ptr @format, align 1",
    ] {
        for typed in (1..line.len()).map(|length| &line[..length]) {
            let text = format!("{}  {typed}\n{}", &TOUR[..at], &TOUR[at..]);
            let found = errors(&text);
            assert!(
                found.len() <= 1 && found.iter().all(|error| error.0 == line_number),
                "{typed}: {found:?}"
            );
            assert!(facts(&text)[0].blocks[1].is_dead, "{typed}");
        }
    }
}

#[test]
fn each_broken_line_says_what_it_lacks() {
    let lines = [
        ("%a = add i32 %x", "expected `,` after `%x`"),
        ("%b = add i32 %x %x", "expected `,`, found `%x`"),
        ("stor i32 0, ptr null", "did you mean `store`?"),
        ("%c = zext i32 %x i64", "expected `to`, found `i64`"),
        ("%d = call i32 @f(i32 %x", "expected `,` or `)` after `%x`"),
        ("%e = select i1 tru, i32 1, i32 2", "did you mean `true`?"),
        ("%f = add i32 <badref>, 1", "never inserted into a function"),
    ];
    let body = lines.map(|(line, _)| line).join("\n  ");
    let found = errors(&format!("define i32 @f(i32 %x) {{\n  {body}\n  ret i32 0\n}}"));
    assert_eq!(found.len(), lines.len(), "{found:#?}");
    for (index, ((line, _, message), (_, wanted))) in found.iter().zip(lines).enumerate() {
        assert!(*line == index + 2 && message.contains(wanted), "{message}");
    }
}

#[test]
fn an_unclosed_brace_leaves_the_other_functions_working() {
    let text = TOUR.replacen("  ret void\n}", "  ret void", 1);
    assert_eq!(errors(&text).len(), 1);
    assert_eq!(facts(&text).len(), facts(TOUR).len());
    assert!(facts(&text)[0].attributes.contains(&"willreturn".to_owned()));
    assert!(codes("").is_empty());
}

#[test]
fn text_after_a_closing_brace_leaves_the_function_working() {
    for stray in ["```", "EOF", "1 + 1", ")", "$ clang a.c", "```\nWhy is that?"] {
        let text = format!("define i32 @same(i32 %x) {{\n  ret i32 %x\n}}\n{stray}\n");
        let found = errors(&text);
        assert!(!found.is_empty() && found.iter().all(|error| error.0 > 3), "{stray}: {found:?}");
        assert!(facts(&text)[0].attributes.contains(&"willreturn".to_owned()), "{stray}");
    }
}

#[test]
fn different_names_differ_in_the_facts() {
    let labels = ["1", r#""1""#, r#""\221\22""#, r#""a b""#, r#""\FE""#, r#""\FF""#];
    let blocks: String = labels.map(|it| format!("  br label %{it}\n{it}:\n")).concat();
    let found = facts(&format!("define void @f() {{\n{blocks}  ret void\n}}\n"));
    let names: Vec<&str> = found[0].blocks.iter().map(|block| &*block.name).collect();
    assert_eq!(names, ["0", "1", r#""1""#, r#""\221\22""#, "a b", r#""\FE""#, r#""\FF""#]);
}

#[test]
fn nothing_is_proven_from_a_broken_line() {
    let text = "define void @broken(ptr %p) {\n  stor i8 0, ptr %p\n  ret void\n}\n\
                define void @caller(ptr %p) {\n  call void @broken(ptr %p)\n  ret void\n}\n";
    assert_eq!(errors(text).len(), 1);
    assert!(facts(text).iter().all(|function| function.attributes.is_empty()));
}

#[test]
fn pass_logs_have_no_errors_and_an_outline_of_their_dumps() {
    let (Some(clang), Some(opt), Some(llc)) =
        (Clang::find(), Tool::find("opt-22"), Tool::find("llc-22"))
    else {
        return;
    };
    let source = "int g(int); static int h(int *a, int n) { int s = 0; for (int i = 0; i < n; i++) s += g(a[i]); return s; }
                  int f(int *a) { return h(a, 100); }";
    let module = clang.c(source, Level::Sroa);
    for (tool, option) in
        [(&opt, "-print-after-all"), (&opt, "-print-changed"), (&llc, "-print-after-all")]
    {
        let log = tool.run(&["-O2", option, "-o", "/dev/null"], &module).unwrap().stderr;
        assert_eq!(errors(&log), [], "{option}");
        assert!(
            Snapshot::new(&log).outline().iter().any(|entry| entry.name.contains("LoopSimplify")
                || entry.name.contains("loop-simplify")
                || entry.name.contains("InstCombine")),
            "{option}"
        );
    }
    let diffs =
        "*** IR Dump After X on f ***\n define void @f() {\n-  br label %a\n+  ret void\n }\n";
    assert_eq!(codes(diffs), [(Code::NotIr, Severity::Error)]);
}

#[test]
fn a_pasted_function_gives_one_error_and_still_has_hovers() {
    let Some(module) = input("c-O2g.ll") else { return };
    let start = module.find("\ndefine ").unwrap();
    let function = &module[start..start + module[start..].find("\n}\n").unwrap() + 3];
    assert!(matches!(*errors(function), [(_, Code::UndefinedName, _)]), "{:?}", errors(function));
    assert!(hover(&Snapshot::new(function), function.find('@').unwrap()).contains("AAWillReturn"));
}

#[test]
fn a_missing_attribute_group_might_make_null_valid() {
    assert_eq!(codes("define void @f() #0 {\n  store i8 0, ptr null\n  ret void\n}"), []);
}

#[test]
fn a_lit_test_is_quieter() {
    let body = "define void @f(i8 %x) {\n  %unused = add i8 %x, 1\n  store i8 0, ptr null\n  store i8 1, ptr null\n  ret void\n}";
    let undefined = (Code::UndefinedBehavior, Severity::Warning);
    assert_eq!(codes(body), [(Code::DeadCode, Severity::Hint), undefined, undefined]);
    assert_eq!(codes(&format!("; RUN: opt %s\n{body}")), [undefined]);
    assert_eq!(codes(&format!("; ll-analyzer: allow(dead-code, undefined-behavior)\n{body}")), []);
}

#[test]
fn the_parts_of_a_split_file_stand_alone() {
    let text = "; RUN: split-file %s %t\n;--- a.ll\n@g = global i8 0\n;--- notes.txt\nnot IR {\n;--- b.ll\n@g = global ptr @h\n";
    assert!(matches!(*errors(text), [(7, Code::UndefinedName, _)]), "{:?}", errors(text));
}

#[test]
fn a_lex_scanner_gets_one_message() {
    assert_eq!(
        codes("%{\n#include <stdio.h>\n%}\n%%\n[0-9]+ return NUMBER;\n%%\n"),
        [(Code::NotIr, Severity::Error)]
    );
}

#[test]
fn coloured_output_gets_one_message_but_a_string_may_hold_an_escape() {
    let coloured = "\x1b[1;34mdefine\x1b[0m void @f() {\n  \x1b[32mret\x1b[0m void\n}\n";
    assert_eq!(codes(coloured), [(Code::NotIr, Severity::Error)]);
    assert_eq!(codes("@s = constant [2 x i8] c\"\x1b[\" ; \x1b[0m\n"), []);
}

#[test]
fn an_item_is_read_up_to_its_hundredth_syntax_error() {
    let broken = "  store i32 1 ptr null\n".repeat(5000);
    let found = codes(&format!("define void @f() {{\n{broken}  ret void\n}}\n@g = global i8 %x\n"));
    assert_eq!(found[..100], [(Code::Syntax, Severity::Error); 100]);
    assert_eq!(found[100].0, Code::Limit);
    assert_eq!(found.len(), 102, "the next item is still checked");
}

#[test]
fn a_nul_byte_may_stand_in_a_string_but_not_in_a_name() {
    assert_eq!(codes("@s = constant [1 x i8] c\"\0\""), []);
    assert_eq!(codes("@\"\0\" = constant i8 0"), [(Code::Syntax, Severity::Error)]);
}

#[test]
fn a_loop_around_a_large_switch_keeps_its_ranges() {
    let cases: String = (0..2000).map(|case| format!("i32 {case}, label %b{case}\n")).collect();
    let blocks: String = (0..2000).map(|case| format!("b{case}:\n  br label %next\n")).collect();
    let text = format!(
        "define void @run(ptr %p) {{\n  br label %next\nnext:\n  %code = load volatile i32, ptr %p\n  \
         switch i32 %code, label %end [\n{cases}]\n{blocks}end:\n  %low = and i32 %code, 7\n  \
         store i32 %low, ptr %p\n  ret void\n}}\n"
    );
    let shown = hover(&Snapshot::new(&text), text.find("%low").unwrap());
    assert!(shown.contains("is in [0, 8)"), "{shown}");
}

#[test]
fn a_file_as_people_save_it_gives_the_same_results() {
    let untidy = [
        TOUR.replace('\n', "\r\n"),
        format!("\u{feff}{TOUR}"),
        TOUR.replace("  ", "\t"),
        TOUR.trim_end().to_owned(),
        TOUR.replace("\nloop:", "\n    loop:"),
    ];
    for text in untidy {
        assert_eq!(codes(&text), codes(TOUR));
    }
}
