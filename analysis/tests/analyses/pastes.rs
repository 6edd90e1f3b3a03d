//! Text that was damaged on its way here gets one message, and a repair where that is certain.

use analysis::{Cancel, Change, Severity, Snapshot};
use testkit::{Clang, Language, Level, Llvm, Tool};

use crate::files::errors;

const GOOD: &str = "\
@name = constant [3 x i8] c\"\u{A0}!\" ; \u{200B}

define i8 @inc(i8 %x) {
  br label %1
1:
  %y = add i8 %x, -1
  ret i8 %y
}
";

/// The text after the quick fix of its one error, whose message holds `cause`.
#[track_caller]
fn repaired(text: &str, cause: &str) -> Option<String> {
    let (snapshot, cancel) = (Snapshot::new(text), Cancel::default());
    let found = snapshot.diagnostics(Severity::Hint, &cancel).unwrap();
    assert!(matches!(&*found, [only] if only.message.contains(cause)), "{found:#?} in\n{text}");
    let action = snapshot.code_actions(found[0].range.clone(), &cancel).unwrap().pop()?;
    assert_eq!(action.fixes.as_ref(), Some(&found[0]));
    let Change::Edits(edits) = action.change else { panic!("{action:?}") };
    Some(snapshot.text_after(&edits))
}

fn prefixed(prefix: impl Fn(usize) -> String) -> String {
    GOOD.lines().zip(1..).map(|(line, number)| format!("{}{line}\n", prefix(number))).collect()
}

#[test]
fn invisible_characters_are_named_and_stay_in_strings_and_comments() {
    assert_eq!(errors(GOOD), []);
    for (damaged, cause) in [
        (GOOD.replace("\n  ", "\n\u{A0}\u{A0}"), "no-break space (U+00A0)"),
        (GOOD.replace("add ", "add\u{2009}"), "U+2009"),
        (GOOD.replace("@inc", "@\u{200B}inc"), "zero-width space (U+200B)"),
        (GOOD.replace("define", "def\u{AD}ine"), "soft hyphen"),
        (GOOD.replace("define", "\u{FEFF}define"), "byte-order mark"),
    ] {
        assert_eq!(repaired(&damaged, cause).as_deref(), Some(GOOD));
    }
}

#[test]
fn a_prefix_on_every_line_is_one_error() {
    for (damaged, cause) in [
        (prefixed(|number| format!("{number}  ")), "line number"),
        (prefixed(|number| format!("{:>6}\t", number + 95)), "line number"),
        (prefixed(|number| format!("{number}: ")), "line number"),
        (prefixed(|number| format!("{number:>3} | ")), "line number"),
        (prefixed(|_| "+".into()), "diff mark"),
        (prefixed(|_| "-".into()), "diff mark"),
        (prefixed(|_| "> ".into()), "quote mark"),
        (prefixed(|_| "> > ".into()), "quote mark"),
    ] {
        assert_eq!(repaired(&damaged, cause).as_deref(), Some(GOOD), "{damaged}");
    }
}

#[test]
fn a_diff_is_repaired_only_if_it_has_one_side() {
    let diff = "@@ -1,3 +1,4 @@\n define void @f() {\n+  fence seq_cst\n   ret void\n }\n";
    let after = "define void @f() {\n  fence seq_cst\n  ret void\n}\n";
    assert_eq!(repaired(diff, "diff mark").as_deref(), Some(after));
    assert_eq!(repaired(&diff.replace("+  f", "-  fence acquire\n+  f"), "keep either"), None);
}

#[test]
fn numbered_blocks_and_negative_numbers_are_no_prefixes() {
    for text in [
        "define void @f() {\n0: br label %1\n1: br label %2 oops\n2: ret void\n}\n",
        "define void @f() {\n  %x = add i8 1\n-1\n  ret void\n}\n",
    ] {
        let found = errors(text);
        assert!(!found.is_empty() && found.iter().all(|it| !it.2.contains("prefix")), "{found:?}");
    }
}

#[test]
fn colour_codes_have_a_quick_fix() {
    let coloured = GOOD.replace("define", "\x1b[1;34mdefine\x1b[0m").replace("ret", "\x1b[Kret");
    assert_eq!(repaired(&coloured, "colour codes").as_deref(), Some(GOOD));
}

#[test]
fn demangled_names_are_quoted_unless_two_have_become_one() {
    let text = "define i32 @twice(int)(i32 %x) {\n  \
        %r = call i32 @util::scale(int, long)(i32 %x, i64 2)\n  ret i32 %r\n}\n\
        declare i32 @util::scale(int, long)(i32, i64)\n";
    let quoted = text
        .replace("twice(int)", "\"twice(int)\"")
        .replace("util::scale(int, long)", "\"util::scale(int, long)\"");
    assert_eq!(repaired(text, "demangled"), Some(quoted));
    assert_eq!(repaired(&"declare void @A::A()(ptr)\n".repeat(2), "one name"), None);
}

#[test]
fn what_a_demangler_makes_of_clang_output_is_repaired() {
    let (Some(clang), Some(llvm), Some(demangler)) =
        (Clang::find(), Llvm::find(), Tool::find("llvm-cxxfilt-22"))
    else {
        return;
    };
    let source = "namespace n { struct S { int v; virtual int get() const; S &operator<<(long); };
        int S::get() const { return v; } int count; }
        namespace { int hidden(void (*f)(int)) { f(1); return 2; } }
        template <class T> unsigned long sum(T a, T b) { return a + b; }
        int use(n::S &s, void (*f)(int)) { s << 1; return sum(s.get(), n::count) + hidden(f); }";
    let text = clang.compile(Language::Cpp, source, Level::O0, &[]);
    let demangled = demangler.run(&[], &text).unwrap().stdout;
    let after = repaired(&demangled, "demangled").unwrap();
    assert_eq!(llvm.llvm_as(&after), Ok(()), "{after}");
}
