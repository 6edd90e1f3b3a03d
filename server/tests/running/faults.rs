//! Each kind of undefined behaviour beside the nearest program that has none, and the limits.

use analysis::{Ending, Launch, Snapshot};

const PRELUDE: &str = r#"@c = constant i8 1
@g = global i8 1
@f = constant [3 x i8] c"%f\00"
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @_ZdlPv(ptr)
declare i32 @printf(ptr, ...)
declare ptr @fopen(ptr, ptr)
declare i32 @system(ptr)
define ptr @local() { %a = alloca i8 ret ptr %a }
define void @takes(i8 noundef %x) { ret void }
define void @writes(ptr %p) { store i8 0, ptr %p ret void }
"#;

fn program(body: &str) -> String {
    format!("{PRELUDE}define void @main() {{\n{}\nret void\n}}\n", body.replace("; ", "\n"))
}

/// `«bad¦good»` marks what differs. The last line that is not a label is the faulty one.
const CASES: &[(&str, &str)] = &[
    ("udiv i8 1, «0¦1»", "division by zero"),
    ("sdiv i8 «-128¦-127», -1", "division overflows"),
    ("%x = or i8 undef, «0¦1»; udiv i8 1, %x", "the divisor is `undef`"),
    (
        "%x = add «nsw¦nuw» i8 127, 1; switch i8 %x, label %b []; b:",
        "`nsw` does not hold, given 127, 1",
    ),
    ("%x = shl i8 1, «8¦7»; call void @takes(i8 %x)", "the shift is by the width"),
    (
        "%a = alloca i8; %x = load i8, ptr %a; %y = or i8 %x, 1; store i8 %y, ptr %a; %z = load i8, ptr %a; %m = and i8 %z, «2¦1»; switch i8 %m, label %b []; b:",
        "uninitialised",
    ),
    ("%a = alloca i32; load «i64¦i32», ptr %a, align 4", "out of bounds"),
    (
        "%a = alloca i32; %p = getelementptr «inbounds¦» i8, ptr %a, i64 5; %q = getelementptr i8, ptr %p, i64 -5; load i8, ptr %q",
        "`inbounds` does not hold",
    ),
    ("%a = alloca i64, align «4¦8»; store i64 0, ptr %a, align 8", "not aligned to 8"),
    ("load i8, ptr «null¦@g»", "null pointer"),
    ("store i8 0, ptr «@c¦@g»", "to the constant `@c`"),
    (
        "%p = call ptr @malloc(i64 1); call void @free(ptr «%p¦null»); store i8 0, ptr %p",
        "after free",
    ),
    (
        "%p = call ptr @malloc(i64 1); call void @free(ptr «%p¦null»); call void @free(ptr %p)",
        "double free",
    ),
    (
        "%p = call ptr @malloc(i64 1); call void «@_ZdlPv¦@free»(ptr %p)",
        "that `new` did not return",
    ),
    ("%p = call ptr @local(); load i8, ptr «%p¦@g»", "outside the lifetime"),
    (
        "%a = alloca i8; call void @llvm.lifetime.«end¦start».p0(ptr %a); store i8 0, ptr %a",
        "outside the lifetime",
    ),
    (
        "%a = alloca i64; %b = getelementptr i8, ptr %a, i64 «3¦4»; call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %b, i64 4, i1 0)",
        "overlap",
    ),
    ("br i1 «true¦false», label %a, label %b; a:; unreachable; b:", "`unreachable`"),
    ("call void @llvm.assume(i1 «false¦true»)", "assumption is false"),
    ("call void @takes(i8 range(i8 0, «5¦6») 5)", "`range` does not hold"),
    ("call void @free(ptr «nonnull¦» noundef null)", "`nonnull` does not hold"),
    ("call void @writes(ptr dereferenceable(«2¦1») @g)", "`dereferenceable(2)`"),
    ("load i8, ptr @g, !range !{i8 «2¦1», i8 4}, !noundef !{}", "the loaded value"),
    ("call void @takes(«i16¦i8» 0)", "whose type is"),
    ("call «fastcc¦» void @takes(i8 0)", "calling convention"),
    ("call void «@g¦@takes»(i8 0)", "not a function"),
    ("call void @llvm.assume(i1 1) [\"nonnull\"(ptr «null¦@g»)]", "`nonnull` is false"),
    ("call void @llvm.assume(i1 1) [\"noundef\"(i8 «undef¦0»)]", "the assumption is `undef`"),
    (
        "%a = alloca i64, align 8; call void @llvm.assume(i1 1) [\"align\"(ptr %a, i64 «16¦8»)]",
        "`align` is false",
    ),
    (
        "%a = alloca i64, align 8; call void @llvm.assume(i1 1) [\"align\"(ptr %a, i64 8, i32 «4¦-8»)]",
        "`align` is false",
    ),
    ("call void @llvm.assume(i1 1) [\"align\"(ptr «@g¦null», i64 3)]", "`align` is false"),
    (
        "call void @llvm.assume(i1 1) [\"dereferenceable\"(ptr @g, i64 «2¦1»)]",
        "`dereferenceable(2)`",
    ),
    (
        "call void @llvm.assume(i1 1) [\"separate_storage\"(ptr @g, ptr «@g¦@c»)]",
        "`separate_storage` is false",
    ),
    ("call void @takes(i8 0) «noreturn¦»", "`noreturn`"),
    ("call i32 (ptr, ...) @printf(ptr @f, «float¦double» 1.0)", "reads a `double`"),
];

#[test]
fn each_fault_is_reported_on_its_line_and_its_neighbour_is_not() {
    for (case, expected) in CASES {
        let [bad, good] = super::variants(case).map(|body| program(&body));
        let found = super::run(&bad, Launch::default(), "").1.diagnostic.expect(case);
        assert!(format!("{found:?}").contains(expected), "{case}: {found:?}");
        assert!(
            ["\nret void\n}\n", "\nb:\nret void\n}\n"].contains(&&bad[found.range.end..]),
            "{case}"
        );
        let report = super::run(&good, Launch::default(), "").1;
        assert_eq!(report.ending, Ending::Exited(0), "{case}: {}", report.message);
    }
}

#[test]
fn a_call_writes_only_what_its_memory_attribute_allows() {
    let callees = "@h = global i8 0
        define void @global(ptr %p) { %a = alloca i8 store i8 0, ptr %a store i8 0, ptr @g ret void }
        define void @passes(ptr %p) { call void @writes(ptr %p) memory(argmem: write) ret void }
        define void @twice(ptr %p, ptr %q) {
          call void @writes(ptr %p) memory(argmem: write) store i8 0, ptr %q store i8 0, ptr %p ret void
        }
        define void @after(ptr %p) { call void @global(ptr @g) memory(argmem: write) ret void }\n";
    let (only_reads, only_arguments) = ("may only read", "only through its arguments");
    let cases = [
        ("call void @writes(ptr @g) memory(«read¦write»)", only_reads),
        ("call void @global(ptr «@h¦@g») memory(argmem: write)", only_arguments),
        ("call void @global(ptr @h) memory(«read¦write», argmem: write)", only_arguments),
        ("call void @passes(ptr @g) memory(argmem: «read¦write»)", only_reads),
        ("call void @after(ptr «@h¦@g») memory(argmem: write)", only_arguments),
        (
            "call void @twice(ptr @g, ptr @h) memory(argmem: write); call void @global(ptr «@h¦@g») memory(argmem: write)",
            only_arguments,
        ),
    ];
    for (case, expected) in cases {
        let [bad, good] = super::variants(case).map(|body| {
            let text = program(&format!("{body}; store i8 0, ptr @h")) + callees;
            super::run(&text, Launch::default(), "").1
        });
        assert!(bad.message.contains(expected), "{case}: {bad:?}");
        assert_eq!(good.ending, Ending::Exited(0), "{case}: {}", good.message);
    }
}

#[test]
fn a_run_ends_at_its_limits_and_reaches_nothing_outside() {
    let cases = [
        ("br label %a; a:; br label %a; b:", Ending::Limit, "300000 steps"),
        ("call void @main()", Ending::Limit, "100000 deep"),
        ("call ptr @malloc(i64 -1)", Ending::Limit, "1024 MiB"),
        ("alloca i64, i64 4000000000", Ending::Limit, "1024 MiB"),
        ("call ptr @fopen(ptr @f, ptr @f)", Ending::Unsupported, "`@fopen`"),
        ("call i32 @system(ptr @f)", Ending::Unsupported, "`@system`"),
    ];
    for (body, ending, expected) in cases {
        let report =
            super::run(&program(body), Launch { most_steps: 300_000, ..Launch::default() }, "").1;
        assert!(report.ending == ending && report.message.contains(expected), "{body}: {report:?}");
    }
    assert!(Snapshot::new(&program("udiv i8 1, %missing")).program(Launch::default()).is_err());
}

#[test]
fn a_function_runs_on_constants() {
    let text = include_str!("../../../examples/bug.ll");
    let launch = |list: &str| Launch {
        function: Some("sum".into()),
        arguments: vec![list.into()],
        ..Launch::default()
    };
    assert_eq!(
        super::run(text, launch("[2 x i32] [i32 5, i32 6], 1"), "").1.result.unwrap(),
        "i32 11"
    );
    assert!(Snapshot::new(text).program(launch("null, 1.5")).is_err());
}
