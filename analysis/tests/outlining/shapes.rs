//! Regions of each shape of control flow. Each case is a program, and must print the same after.

use testkit::Llvm;

use crate::{assert_same_output, callee, outline, outline_selection};

/// Calls `@f` and `@g` with small numbers.
const MAIN: &str = r#"
@format = constant [7 x i8] c"%d %d\0A\00"
declare i32 @printf(ptr, ...)
define i32 @main() "nooutline" {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %f = call i32 @f(i32 %i, i32 7)
  %g = call i32 @g(i32 %i, i32 9)
  call i32 (ptr, ...) @printf(ptr @format, i32 %f, i32 %g)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 12
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}
"#;

/// Outlines the two bodies, checks that they behave as before, and returns the result.
fn run(f: &str, g: &str) -> Option<String> {
    let llvm = Llvm::find()?;
    let text = format!(
        "define i32 @f(i32 %x, i32 %y) {{\n{f}\n}}\n\ndefine i32 @g(i32 %x, i32 %y) {{\n{g}\n}}\n{MAIN}"
    );
    let result = outline(&text);
    assert_eq!(result.matches("@outlined(").count(), 3, "{result}");
    assert_same_output(&llvm, &text, &result);
    Some(result)
}

#[test]
fn two_regions_feed_one_exit_phi() {
    let f = "entry:
  %odd = trunc i32 %x to i1
  br i1 %odd, label %left, label %right
left:
  %a = mul i32 %x, 3
  %b = icmp ult i32 %a, 10
  br i1 %b, label %join, label %left.more
left.more:
  %c = xor i32 %a, 6
  br label %join
right:
  %d = mul i32 %x, 3
  %e = icmp ugt i32 10, %d
  br i1 %e, label %join, label %right.more
right.more:
  %h = xor i32 6, %d
  br label %join
join:
  %fixed = phi i32 [ 5, %left ], [ 5, %left.more ], [ 4, %right ], [ 4, %right.more ]
  %mixed = phi i32 [ %y, %left ], [ %c, %left.more ], [ %h, %right.more ], [ 4, %right ]
  %other = phi i32 [ %a, %left ], [ 1, %left.more ], [ 1, %right ], [ %d, %right.more ]
  %sum = shl i32 %mixed, %fixed
  %all = sub i32 %sum, %other
  ret i32 %all";
    let Some(result) = run(f, "ret i32 0") else { return };
    assert!(result.contains("%fixed = phi i32 [ 5, %left ], [ 4, %right ]\n"), "{result}");
    assert_eq!(callee(&result).matches(" = phi ").count(), 3, "{result}");
}

#[test]
fn a_whole_loop_moves_with_its_header() {
    let body = |guard: &str, step: u32, last: &str| {
        format!(
            "  {guard}
2:
  %3 = phi i32 [ %y, %0 ], [ %5, %2 ]
  %4 = phi i32 [ 0, %0 ], [ %6, %2 ]
  %5 = mul i32 %3, {step}
  %6 = add i32 %4, 1
  %7 = icmp ult i32 %6, %x
  br i1 %7, label %2, label %8
8:
  %9 = phi i32 [ 0, %0 ], [ %5, %2 ]
  {last} i32 %9, 3
  ret i32 %10"
        )
    };
    let f = body("%1 = icmp eq i32 %x, 0\n  br i1 %1, label %8, label %2", 3, "udiv");
    let g = body("switch i32 %x, label %2 [ i32 1, label %8 ]", 5, "sub");
    let Some(result) = run(&f, &g) else { return };
    assert_eq!(callee(&result).matches(" = phi ").count(), 2, "{result}");
}

#[test]
fn several_exits_with_different_outputs() {
    let body = |late: &str, last: &str| {
        format!(
            "entry:
  %a = mul i32 %x, %y
  %b = and i32 %a, 3
  switch i32 %b, label %on [ i32 0, label %early
                             i32 1, label %late
                             i32 2, label %late ]
early:
  ret i32 %b
on:
  %c = add i32 %a, 100
  %d = {last}
  ret i32 %d
late:
  %e = {late}
  ret i32 %e"
        )
    };
    let (f, g) = (body("shl i32 %a, 2", "sub i32 %c, 1"), body("or i32 %b, 8", "udiv i32 %c, 3"));
    let Some(result) = run(&f, &g) else { return };
    assert!(result.contains("switch i32 %exit"), "{result}");
}

#[test]
fn a_selection_reads_as_a_person_would_write_it() {
    let marked = "define i32 @f(i32 %x) {
entry:
  $0%twice = add i32 %x, %x ; doubled
  ; CHECK: mul
  %square = mul i32 %twice, %twice$1
  ret i32 %square
}
";
    let expected = "define i32 @f(i32 %x) {
entry:
  ; CHECK: mul
  %square = tail call i32 @outlined(i32 %x)
  ret i32 %square
}

define internal i32 @outlined(i32 %x) unnamed_addr minsize optsize nounwind {
entry:
  %twice = add i32 %x, %x ; doubled
  %square = mul i32 %twice, %twice
  ret i32 %square
}
";
    assert_eq!(outline_selection(marked).unwrap(), expected);
}

#[test]
fn a_hundred_thousand_identical_instructions() {
    let stores = "  store volatile i32 0, ptr %p\n".repeat(100_000);
    let result = outline(&format!("define void @f(ptr %p) {{\n{stores}  ret void\n}}\n"));
    assert!(result.lines().count() < 2_000, "{} lines", result.lines().count());
}
