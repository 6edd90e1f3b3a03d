//! The checking mode finds each kind of false claim.

use analysis::{Launch, Snapshot};

const PRELUDE: &str = "@g = global i32 5
@array = global [16 x i32] zeroinitializer
@kept = global ptr null
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @exit(i32)
define void @idle(ptr %p) { ret void }
define void @rest(i32 %n) { ret void }
";

/// In `«claimed¦run»`, the analyses see the first and the interpreter runs the second.
const CASES: &[(&str, &str)] = &[
    (
        "define void @main() {; %v = load i32, ptr @g; %x = and i32 %v, «3¦7»; store i32 %x, ptr @g; ret void }",
        "out of its range",
    ),
    (
        "define void @main() {; br i1 «false¦true», label %a, label %b; a:; br label %b; b:; ret void }",
        "a dead edge is taken",
    ),
    (
        "define internal void @f(i32 %n) { ret void }; define void @main() {; call void «@rest¦@f»(i32 0); ret void }",
        "a dead function runs",
    ),
    (
        "define void @main() {; e:; br label %l; l:; %i = phi i32 [0, %e], [%n, %l]; %n = add i32 %i, 1; %c = icmp ult i32 %n, «4¦5»; br i1 %c, label %l, label %x; x:; ret void }",
        "passes its trip count",
    ),
    (
        "define void @main() {; br label %l; l:; br i1 «true¦false», label %l, label %x; x:; ret void }",
        "an endless loop ends",
    ),
    (
        "define void @main() {; br label %l; l:; br i1 «true¦false», label %l, label %x; x:; ret void }",
        "a `noreturn` function returns",
    ),
    (
        "define void @main() {; e:; br label %l; l:; %i = phi i64 [0, %e], [%n, %l]; %n = add i64 %i, 1; %p = getelementptr i32, ptr @array, i64 %i; %q = getelementptr i32, ptr @array, i64 «%i¦%n»; %v = load i32, ptr %p; store i32 %v, ptr %q; %c = icmp ult i64 %n, 8; br i1 %c, label %l, label %x; x:; ret void }",
        "depend on each other",
    ),
    (
        "define i32 @main() {; e:; br label %l; l:; %i = phi i64 [0, %e], [%n, %l]; %s = phi i32 [0, %e], [%t, %l]; %n = add i64 %i, 1; %p = getelementptr i32, ptr @array, i64 «%i¦0»; %v = load i32, ptr %p; store i32 1, ptr %p; %t = add i32 %s, %v; %c = icmp ult i64 %n, 8; br i1 %c, label %l, label %x; x:; ret i32 %t }",
        "depend on each other",
    ),
    (
        "define void @f(i32 %n) {; %c = icmp eq i32 %n, 1; br i1 %c, label %a, label %b; a:; call void «@rest¦@f»(i32 0); br label %b; b:; ret void }; define void @main() { call void @f(i32 1) ret void }",
        "`norecurse`",
    ),
    (
        "define internal void @f(ptr %p) { store ptr %p, ptr @kept ret void }; define void @main() { call void @f(ptr «@g¦null») ret void }",
        "an argument breaks",
    ),
    (
        "define i64 @f(ptr %p) { %v = load i64, ptr «%p¦@array», align 1 ret i64 %v }; define i64 @main() { %v = call i64 @f(ptr «@array¦@g») ret i64 %v }",
        "an argument breaks",
    ),
    (
        "define ptr @f() { ret ptr «@g¦null» }; define void @main() { %p = call ptr @f() store ptr %p, ptr @kept ret void }",
        "a result breaks",
    ),
    (
        "define i32 @f(i32 %a, i32 %b) { ret i32 «%a¦%b» }; define i32 @main() { %r = call i32 @f(i32 1, i32 2) ret i32 %r }",
        "`returned`",
    ),
    (
        "define void @f(ptr %p) { call void «@idle¦@free»(ptr %p) ret void }; define void @main() { %p = call ptr @malloc(i64 1) call void @f(ptr %p) ret void }",
        "`nofree`",
    ),
    (
        "define void @main() { store «i32 0, ptr @g¦atomic i32 0, ptr @g release», align 4 ret void }",
        "`nosync`",
    ),
    (
        "define i32 @main() {; %v = load i32, ptr @g; %x = or i32 %v, «2¦1»; ret i32 %x }",
        "known bits",
    ),
    (
        "define i32 @main() {; store i32 «1¦2», ptr @g; %v = load i32, ptr @g; ret i32 %v }",
        "a value",
    ),
    (
        "define i32 @main() {; %v = load i32, ptr @g; %a = and i32 %v, «-2¦-1»; %x = lshr i32 %a, 1; ret i32 %x }",
        "a proven flag",
    ),
    (
        "define i32 @main() {; store i32 1, ptr @g; store i32 2, ptr «@g¦@array»; %v = load i32, ptr @g; ret i32 %v }",
        "a dead store",
    ),
    (
        "declare void @llvm.trap(); define void @main() {; %v = load volatile i32, ptr @g; %x = shl i32 %v, «1¦0»; %y = and i32 %x, 1; %c = icmp eq i32 %y, 0; br i1 %c, label %a, label %b; a:; ret void; b:; call void @llvm.trap(); unreachable }",
        "a run-time check",
    ),
    ("define void @main() { call void «@rest¦@exit»(i32 0) ret void }", "`willreturn`"),
    (
        "define i32 @main() { %a = alloca i32 store i32 0, ptr %a %v = load i32, ptr «%a¦@g» ret i32 %v }",
        "breaks `memory`",
    ),
    (
        "define void @f(ptr %p) { store i32 0, ptr «%p¦@g» ret void }; define void @main() { call void @f(ptr @array) ret void }",
        "breaks `memory`",
    ),
    (
        "define void @f(ptr %p, ptr %q) { store i32 0, ptr «%q¦%p» ret void }; define void @main() { %a = alloca i32 call void @f(ptr %a, ptr @g) ret void }",
        "`readnone`",
    ),
    (
        "define void @f(ptr %p) { store ptr «null¦%p», ptr @kept ret void }; define void @main() { %a = alloca i32 call void @f(ptr %a) ret void }",
        "stored against its `captures`",
    ),
    (
        "define ptr @f(ptr %p) { ret ptr «null¦%p» }; define void @main() { %a = alloca i32 call ptr @f(ptr %a) ret void }",
        "returned against its `captures`",
    ),
];

#[test]
fn a_false_claim_is_found_and_a_true_one_is_not() {
    let mut failures = Vec::new();
    for (case, expected) in CASES {
        let [claimed, run] = super::variants(case).map(|text| {
            let launch = Launch { most_steps: 1000, ..Launch::default() };
            Snapshot::new(&format!("{PRELUDE}{text}\n")).program(launch).expect(case)
        });
        let found = run.broken_claims_about(&claimed);
        let wrongly_found = [claimed.all_broken_claims(), run.all_broken_claims()].concat();
        if !found.iter().any(|it| it.contains(expected)) || !wrongly_found.is_empty() {
            failures.push(format!("{case}: {found:?}, {wrongly_found:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
