//! What the joint fixpoint gives on inputs that are too long to write out.

use analysis::{Action, FunctionFacts};
use itertools::Itertools;

use crate::{apply, facts};

/// `@main` runs `code`, and then branches on whether `%r` is `expected`.
fn is_decided(functions: &str, code: &str, expected: usize) -> bool {
    let text = format!(
        "define i32 @main() {{\n{code}  %is = icmp eq i32 %r, {expected}\n  br i1 %is, label %yes, label %no\n\
         yes:\n  ret i32 0\nno:\n  ret i32 1\n}}\n{functions}"
    );
    facts(&text)[0].blocks.iter().map(|block| block.is_dead).eq([false, false, true])
}

#[test]
fn a_constant_passes_through_calls_in_sequence() {
    for count in [50, 500] {
        let function = |n| {
            format!(
                "define internal i32 @f{n}(i32 %x) {{\n  %r = add i32 %x, 1\n  ret i32 %r\n}}\n"
            )
        };
        let calls =
            (0..count).map(|n| format!("  %v{} = call i32 @f{n}(i32 %v{n})\n", n + 1)).join("");
        let code = format!("  %v0 = add i32 0, 0\n{calls}  %r = add i32 %v{count}, 0\n");
        assert!(is_decided(&(0..count).map(function).join(""), &code, count));
    }
}

#[test]
fn a_constant_passes_through_nested_calls() {
    let function = |n| {
        let result = if n == 999 {
            "add i32 %y, 0".to_owned()
        } else {
            format!("call i32 @f{}(i32 %y)", n + 1)
        };
        format!(
            "define internal i32 @f{n}(i32 %x) {{\n  %y = add i32 %x, 1\n  %r = {result}\n  ret i32 %r\n}}\n"
        )
    };
    assert!(is_decided(&(0..1000).map(function).join(""), "  %r = call i32 @f0(i32 0)\n", 1000));
}

#[test]
fn a_sanitized_function_gets_no_noundef() {
    let with = |attribute| {
        let text = format!("define i32 @f() {attribute} {{\n  ret i32 0\n}}\n");
        apply(&text, &[Action::AddAttributes]).unwrap().contains("noundef")
    };
    assert!(with("sanitize_address") && !with("sanitize_memory"));
}

/// The worklist goes by text order wherever the graph leaves it a choice.
#[test]
fn neither_the_order_of_the_functions_nor_the_threads_change_a_fact() {
    let Some(text) = testkit::input("c-sroa.ll") else { return };
    let by_name = |text: &str, threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let summary = |function: FunctionFacts| {
            let dead = function.blocks.iter().map(|block| block.is_dead).collect_vec();
            let trips = function.loops.iter().map(|it| it.max_trips.clone()).collect_vec();
            (function.name, function.attributes, dead, trips)
        };
        pool.install(|| facts(text)).into_iter().map(summary).sorted().collect_vec()
    };
    let (mut functions, mut rest) = (Vec::new(), String::new());
    for piece in text.split_inclusive("\n}\n") {
        let start = piece.find("\ndefine ").unwrap_or(piece.len());
        rest += &piece[..start];
        functions.push(&piece[start..]);
    }
    let reversed = rest + &functions.into_iter().rev().join("");
    assert!(by_name(&text, 1) == by_name(&reversed, 4));
}
