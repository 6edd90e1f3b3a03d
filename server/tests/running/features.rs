//! Parts of the language that ordinary C for x86-64 does not reach.

use analysis::{Launch, Snapshot};

/// What `@f` returns, or else why it stops.
fn result_of(text: &str) -> String {
    let launch = Launch { function: Some("f".into()), ..Launch::default() };
    let report = super::run(&format!("{}\n", text.replace("; ", "\n")), launch, "").1;
    report.result.unwrap_or(report.message)
}

#[test]
fn atomics_act_as_on_one_thread() {
    let text = "@g = global i32 5
        define i32 @f() {
          %five = atomicrmw add ptr @g, i32 2 seq_cst
          %failed = cmpxchg ptr @g, i32 %five, i32 100 acq_rel monotonic
          %seven = extractvalue { i32, i1 } %failed, 0
          fence acquire
          %passed = cmpxchg weak ptr @g, i32 %seven, i32 30 seq_cst seq_cst
          %one = extractvalue { i32, i1 } %passed, 1
          %wide = zext i1 %one to i32
          atomicrmw or ptr @g, i32 %wide monotonic
          %last = load atomic i32, ptr @g acquire, align 4
          ret i32 %last
        }";
    assert_eq!(result_of(text), "i32 31");
}

#[test]
fn an_alias_names_a_function_or_part_of_a_variable() {
    let text = "@outer = alias i32, ptr @second
        @second = alias i32, getelementptr (i32, ptr @pair, i64 1)
        @pair = global [2 x i32] [i32 1, i32 2]
        @other = alias i32 (), ptr @get
        define i32 @get() { %v = load i32, ptr @outer ret i32 %v }
        define i32 @f() { %v = call i32 @other() ret i32 %v }";
    assert_eq!(result_of(text), "i32 2");
}

#[test]
fn constructors_run_by_rising_priority_and_destructors_by_falling() {
    let list = |name, [first, second]: [char; 2]| {
        let entry = "{ i32, ptr, ptr }";
        format!(
            "@llvm.global_{name} = appending global [2 x {entry}] \
             [{entry} {{ i32 2, ptr @{first}, ptr null }}, {entry} {{ i32 1, ptr @{second}, ptr null }}]\n"
        )
    };
    let mut text = list("ctors", ['b', 'a']) + &list("dtors", ['c', 'd']);
    for name in ["a", "b", "c", "d", "main"] {
        let letter = name.as_bytes()[0];
        text += &format!("define void @{name}() {{ call i32 @putchar(i32 {letter}) ret void }}\n");
    }
    assert_eq!(super::run(&(text + "declare i32 @putchar(i32)"), Launch::default(), "").0, "abmcd");
}

#[test]
fn masked_intrinsics_touch_only_their_lanes() {
    let text = |last| {
        format!(
            "@g = global [2 x i32] [i32 1, i32 2]
            define <3 x i32> @f() {{
              call void @llvm.masked.store.v3i32.p0(<3 x i32> splat (i32 7), ptr align 4 @g, <3 x i1> <i1 0, i1 1, i1 0>)
              %row = call <3 x i32> @llvm.masked.load.v3i32.p0(ptr align 4 @g, <3 x i1> <i1 1, i1 1, i1 {last}>, <3 x i32> splat (i32 9))
              %p = getelementptr i32, ptr @g, <3 x i64> <i64 1, i64 5, i64 0>
              call void @llvm.masked.scatter.v3i32.v3p0(<3 x i32> %row, <3 x ptr> align 4 %p, <3 x i1> <i1 0, i1 0, i1 1>)
              %r = call <3 x i32> @llvm.masked.gather.v3i32.v3p0(<3 x ptr> align 4 %p, <3 x i1> <i1 1, i1 0, i1 1>, <3 x i32> splat (i32 3))
              ret <3 x i32> %r
            }}"
        )
    };
    assert_eq!(result_of(&text(0)), "<3 x i32> <7, 3, 9>");
    assert!(result_of(&text(1)).contains("out of bounds"));
}

#[test]
fn bytes_are_in_the_order_of_the_layout() {
    // The three widths take the quick way and the general one.
    let text = "@g = global i64 u0x0102030405060708
        define i32 @f() {
          store i16 u0x0A0B, ptr @g
          %third = getelementptr i8, ptr @g, i64 2
          store i24 u0x0C0D0E, ptr %third, align 1
          %v = load i32, ptr @g
          ret i32 %v
        }";
    for (layout, expected) in [("E", 0x0A0B0C0D), ("e", 0x0D0E0A0B)] {
        let result = result_of(&format!("target datalayout = \"{layout}\"\n{text}"));
        assert_eq!(result, format!("i32 {expected}"));
    }
}

#[test]
fn variadic_functions_run_with_no_triple() {
    for list in ["ptr", "{ i32, i32, ptr, ptr }"] {
        let text = format!(
            "define i64 @second(i32 %n, ...) {{
              %list = alloca {list}
              call void @llvm.va_start.p0(ptr %list)
              %a = va_arg ptr %list, double
              %b = va_arg ptr %list, i64
              call void @llvm.va_end.p0(ptr %list)
              ret i64 %b
            }}
            define i64 @f() {{ %r = call i64 (i32, ...) @second(i32 0, double 1.0, i64 42) ret i64 %r }}"
        );
        assert_eq!(result_of(&text), "i64 42");
    }
}

/// A run that is left after each instruction is how the debugger steps.
#[test]
fn single_steps_reach_the_same_end() {
    let text = include_str!("../../../examples/bug.ll");
    let program = Snapshot::new(text).program(Launch::default()).unwrap();
    let output = Default::default();
    let mut run = program.start(super::Recorder(Vec::new(), &output));
    let mut steps = 0;
    while run.advance(1) {
        steps += 1;
    }
    // The call, the first branch, four trips of six, and three instructions of the fifth.
    assert_eq!(steps, 2 + 4 * 6 + 3);
    assert_eq!(run.report().unwrap().message, super::run(text, Launch::default(), "").1.message);
}
