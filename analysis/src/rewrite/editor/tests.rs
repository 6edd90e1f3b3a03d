//! What the editor does by itself for any action.

use std::sync::Arc;

use expect_test::{Expect, expect};

use super::{Editor, FunctionEditor, New};
use crate::ir::{BlockId, InstId, Module, Opcode, Type};
use crate::source::{ItemKind, Name, Source};

/// Changes the first function of `text`. Handles count from zero in text order.
#[track_caller]
fn check(text: &str, change: impl FnOnce(&mut FunctionEditor<'_>), expected: Expect) {
    let module = Module::all(&Arc::new(Source::new(text)), None).remove(0);
    let mut editor = Editor::new(&module);
    let mut function = editor.open(module.items_of(ItemKind::Function).next().unwrap()).unwrap();
    change(&mut function);
    editor.commit(function);
    let mut result = text.to_owned();
    for edit in editor.finish().finish(module.source().text()).into_iter().rev() {
        result.replace_range(edit.range, &edit.text);
    }
    expected.assert_eq(&result);
    if let Some(llvm) = testkit::Llvm::find() {
        llvm.llvm_as(&result).unwrap();
    }
}

fn instruction(index: u32) -> InstId {
    InstId::from_u32(index)
}

fn block(index: u32) -> BlockId {
    BlockId::from_u32(index)
}

const DIAMOND: &str = "\
define i32 @f(i32 %x, i1 %c) {
entry:
	%a = add   nsw i32 %x, 1 ; one more
	br i1 %c, label %left, label %join

left:            ; preds = %entry
	; why
	%b = mul i32 %a, %a
	br label %join

join:            ; preds = %left, %entry
	%r = phi i32 [%a,%entry], [%b,%left]
	ret i32 %r
}
";

#[test]
fn a_change_keeps_the_spacing_around_it() {
    let change = |function: &mut FunctionEditor<'_>| {
        let (a, two) = (instruction(0), function.integer(Type::I32, 2));
        let doubled =
            function.insert(function.after(a), "a", New::Binary(Opcode::Shl, a.into(), two));
        function.replace_uses_where(a.into(), doubled, |used| used.block == block(1));
        function.set_operand(a, 1, two);
    };
    check(
        DIAMOND,
        change,
        expect![[r#"
        define i32 @f(i32 %x, i1 %c) {
        entry:
        	%a = add   nsw i32 %x, 2 ; one more
        	%a.1 = shl i32 %a, 2
        	br i1 %c, label %left, label %join

        left:            ; preds = %entry
        	; why
        	%b = mul i32 %a.1, %a.1
        	br label %join

        join:            ; preds = %left, %entry
        	%r = phi i32 [%a,%entry], [%b,%left]
        	ret i32 %r
        }
    "#]],
    );
}

#[test]
fn phis_and_preds_comments_follow_the_edges() {
    let split = |function: &mut FunctionEditor<'_>| {
        let rest = function.split_block(function.before(instruction(1)), Name::new("rest"));
        function.emit(function.end_of(block(0)), New::Jump(rest));
        assert!(function.is_registered(rest) && function.is_registered(block(0)));
        assert!(!function.is_registered(block(1)));
    };
    check(
        DIAMOND,
        split,
        expect![[r#"
        define i32 @f(i32 %x, i1 %c) {
        entry:
        	%a = add   nsw i32 %x, 1 ; one more
        	br label %rest

        rest:
        	br i1 %c, label %left, label %join

        left:            ; preds = %rest
        	; why
        	%b = mul i32 %a, %a
        	br label %join

        join:            ; preds = %left, %rest
        	%r = phi i32 [%a,%rest], [%b,%left]
        	ret i32 %r
        }
    "#]],
    );
    let fold = |function: &mut FunctionEditor<'_>| {
        function.replace(instruction(1), New::Jump(block(2)));
        function.delete_block(block(1));
    };
    check(
        DIAMOND,
        fold,
        expect![[r#"
        define i32 @f(i32 %x, i1 %c) {
        entry:
        	%a = add   nsw i32 %x, 1 ; one more
        	br label %join

        join:            ; preds = %entry
        	%r = phi i32 [%a,%entry]
        	ret i32 %r
        }
    "#]],
    );
}

#[test]
fn numbers_stay_in_order_and_keep_their_meaning() {
    let text = "\
define i32 @f(i32) {
  add i32 %0, 1
  add i32 %0, 2
  br label %4
  %5 = add i32 %0, 3 ; moves
  %6 = add i32 %3, %5
  ret i32 %6
}
";
    let change = |function: &mut FunctionEditor<'_>| {
        function.delete(instruction(0));
        function.move_to(instruction(3), function.start_of(block(0)));
    };
    check(
        text,
        change,
        expect![[r#"
        define i32 @f(i32) {
          %moved.5 = add i32 %0, 3 ; moves
          %3 = add i32 %0, 2
          br label %4
          %6 = add i32 %3, %moved.5
          ret i32 %6
        }
    "#]],
    );
}

#[test]
fn code_that_shares_a_line_is_edited_too() {
    let change = |function: &mut FunctionEditor<'_>| {
        let frozen = function.insert(
            function.before(instruction(1)),
            "b",
            New::Freeze(instruction(0).into()),
        );
        function.set_operand(instruction(1), 0, frozen);
    };
    check(
        "define i8 @f() { %a = add i8 1, 2 ret i8 %a }\n",
        change,
        expect![[r#"
        define i8 @f() { %a = add i8 1, 2
          %b = freeze i8 %a
         ret i8 %b }
    "#]],
    );
}
