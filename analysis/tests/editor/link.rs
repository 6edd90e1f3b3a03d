use analysis::{Severity, Snapshot, link_mismatches};

fn link(files: &[&str]) -> Vec<(usize, Severity, String)> {
    let interfaces = Vec::from_iter(files.iter().map(|text| Snapshot::new(text).link_interface()));
    let found = link_mismatches(&Vec::from_iter(&interfaces)).into_iter();
    found.map(|it| (it.file, it.diagnostic.severity, it.diagnostic.message)).collect()
}

const BODY: &str = "{ unreachable }";

#[test]
fn each_kind_of_mismatch_is_found_where_it_is_declared() {
    for (declared, defined, wanted) in [
        (
            "declare i32 @f(i64)",
            "define i32 @f(i32) BODY",
            "`i32 (i64)` here, but is defined as `i32 (i32)`",
        ),
        ("declare void @f()", "define i32 @f() BODY", "defined as `i32 ()`"),
        ("declare void @f(i8, ...)", "define void @f(i8) BODY", "defined as `void (i8)`"),
        ("declare i8 @f(...)", "define i32 @f(i32) BODY", "defined as `i32 (i32)`"),
        ("declare void @f()", "define fastcc void @f() BODY", "defined with `fastcc`"),
        (
            "declare void @f(i8 zeroext)",
            "define void @f(i8 signext) BODY",
            "`zeroext` on parameter 1",
        ),
        ("declare i8 @f()", "define signext i8 @f() BODY", "lacks `signext` on its result"),
        ("declare void @f(ptr byval(i32))", "define void @f(ptr byval(i64)) BODY", "of 4 bytes"),
        ("declare void @f()", "@f = global i8 0", "defined as a variable"),
        (
            "declare void @f(i8)",
            "define void @g() BODY\n@f = alias void (), ptr @g",
            "as `void ()`",
        ),
        ("@g = external global float", "@g = global i32 0", "defined as `i32`"),
        ("@g = external global [4 x i32]", "@g = global [3 x i32] poison", "16 bytes"),
        ("@g = external global [2 x i32]", "@g = global [3 x i32] poison", "8 bytes"),
        ("@g = external global i32", "@g = thread_local global i32 0", "lacks `thread_local`"),
        ("@g = external addrspace(1) global i32", "@g = global i32 0", "address space 1"),
        (
            "%S = type { i32, float }\n@g = external global %S",
            "%S = type { float, i32 }\n@g = global %S poison",
            "different fields",
        ),
        ("define weak i8 @f() BODY", "define i32 @f() BODY", "defined as `i32 ()`"),
        (
            "target datalayout = \"E-p:32:32\"",
            "target datalayout = \"e-p:32:32\"",
            "has `E` and lacks `e`",
        ),
    ] {
        let found = link(&[&defined.replace("BODY", BODY), &declared.replace("BODY", BODY)]);
        let is_wanted =
            matches!(&*found, [(1, Severity::Warning, message)] if message.contains(wanted));
        assert!(is_wanted, "{declared}: {found:?}");
    }
}

#[test]
fn other_spellings_of_the_same_thing_are_no_mismatch() {
    for (one, other) in [
        ("declare i32 @f(...)", "define i32 @f(i32) BODY"),
        ("declare void @f()\n@table = constant ptr @f", "define i32 @f(i32) BODY"),
        ("declare void @f(ptr nonnull)", "define void @f(ptr noundef) BODY"),
        ("declare void @f(i8)", "define internal void @f() BODY"),
        ("%A = type { i32 }\ndeclare %A @f()", "define { i32 } @f() BODY"),
        ("declare void @f(ptr sret([8 x i8]))", "define void @f(ptr sret({ i32, i32 })) BODY"),
        ("@g = external global [0 x i32]", "@g = global [3 x i32] poison"),
        ("@g = external global [4 x i32]", "@g = global <{ i32, [3 x i32] }> poison"),
        ("%S = type opaque\n@g = external global %S", "@g = global i64 0"),
        ("@g = external constant ptr", "@g = constant { ptr, ptr } poison"),
        ("@g = common global i8 0", "@g = common global i64 0"),
        ("; ll-analyzer: allow(link-mismatch)\ndeclare void @f(i8)", "define void @f() BODY"),
        ("target datalayout = \"e-i64:64-p:32:32\"", "target datalayout = \"e-p:32:32-i64:64\""),
    ] {
        assert_eq!(link(&[&one.replace("BODY", BODY), &other.replace("BODY", BODY)]), [], "{one}");
    }
}

#[test]
fn two_definitions_are_an_error_exactly_where_llvm_link_refuses_them() {
    let Some(linker) = testkit::Tool::find("llvm-link-22") else { return };
    let folder = tempfile::tempdir().unwrap();
    let linkages = ["", "weak", "linkonce_odr", "available_externally", "internal"];
    let mut texts = Vec::from(linkages.map(|it| format!("define {it} void @f() {BODY}")));
    texts.push(format!("$f = comdat any\ndefine void @f() comdat {BODY}"));
    let path = |index: usize| folder.path().join(format!("{index}.ll")).display().to_string();
    for (index, text) in texts.iter().enumerate() {
        std::fs::write(path(index), text).unwrap();
    }
    for (a, b) in itertools::iproduct!(0..texts.len(), 0..texts.len()) {
        let is_refused = linker.run(&["-S", &path(a), &path(b)], "").is_err();
        let found = link(&[&texts[a], &texts[b]]);
        assert_eq!(
            found.iter().any(|it| it.1 == Severity::Error),
            is_refused,
            "{} {}",
            texts[a],
            texts[b]
        );
    }
}
