//! The summaries of poison, the intrinsics' rows, and what LLVM 22 does not fold.

use itertools::Itertools;
use strum::IntoEnumIterator;

use super::cases::SUITES;
use super::harness::{LAYOUT, Seeded, cases_of, lower, show, text_of};
use super::terms;
use crate::ir::{AttributeSet, FloatKind, Intrinsic, ModRef, RmwOperation, Type};
use crate::semantics::intrinsic::ROWS;
use crate::semantics::*;

#[test]
fn the_summaries_of_poison_agree_with_the_evaluator() {
    for case in SUITES.iter().flat_map(|(_, module)| cases_of(module)) {
        let operands = case.operands();
        let Some(result) = case.run_on(&operands, &mut Seeded::default()) else { continue };
        let has_poison = |value: &Datum<Word>| value.scalars().iter().any(|scalar| scalar.poison);
        let is_poison = |value: &Datum<Word>| value.scalars().iter().all(|scalar| scalar.poison);
        for index in operands.iter().positions(is_poison) {
            let is_passed_on = case.operation().operator.passes_poison_on(index);
            assert!(!is_passed_on || is_poison(&result), "{}", case.spell());
        }
        if has_poison(&result) && !operands.iter().any(has_poison) {
            assert!(can_create_poison(case.body, case.instruction), "{}", case.spell());
        }
    }
}

#[test]
fn the_rows_agree_with_llvms_table() {
    for (name, rows) in &ROWS.iter().chunk_by(|row| row.0) {
        let (_, id, roles) = rows.into_iter().next().unwrap();
        let Some(intrinsic) = Intrinsic::find(&format!("llvm.{name}")) else {
            assert!(matches!(id, IntrinsicId::Tapir(_)) || name == "dbg.addr", "{name}");
            continue;
        };
        assert_eq!(intrinsic.base_name(), name);
        let memory = AttributeSet::from(intrinsic.function_attributes()).memory().access();
        assert!(memory.is_empty() || !matches!(id, IntrinsicId::Pure(_)), "{name}");
        for index in 0..8 {
            let role = roles.get(index).copied().unwrap_or(Role::Value);
            let is_literal = matches!(role, Role::Literal | Role::Volatile);
            assert_eq!(intrinsic.is_immarg(index), is_literal, "{name} {index}");
            let allowed =
                AttributeSet::from(intrinsic.parameter_attributes(index)).memory().access();
            assert!(role != Role::Read || (allowed & memory).contains(ModRef::READ), "{name}");
            assert!(role != Role::Written || (allowed & memory).contains(ModRef::WRITE), "{name}");
        }
    }
}

/// Every result that some choice gives, in hexadecimal.
fn results(attributes: &str, ty: &str, instruction: &str) -> String {
    let module = lower(&text_of(LAYOUT, attributes, &[(instruction.to_owned(), ty.to_owned())]));
    let case = cases_of(&module)[0];
    terms::check(&case, 1);
    let run = |seed| show(case.run(&mut Seeded { seed, ..Seeded::default() }).as_ref());
    (0..200).map(run).sorted().dedup().join(" | ")
}

#[test]
fn only_the_results_that_the_language_allows_can_be_chosen() {
    let flushing = "denormal_fpenv(preservesign|ieee)";
    let rows = [
        ("", "half", "fadd half 0xH7C01, 1.0", "7c01 | 7e00 | 7e01 | fc01 | fe00 | fe01"),
        ("", "half", "fdiv half 0.0, 0.0", "7e00 | fe00"),
        ("", "half", "fneg half 0xH7C01", "fc01"),
        ("", "half", "call half @llvm.canonicalize(half 0xH7C01)", "7e00 | 7e01 | fe00 | fe01"),
        ("", "half", "call half @llvm.minimumnum(half 0xH7C01, half 1.0)", "3c00"),
        ("", "half", "call half @llvm.minimumnum(half 0.0, half -0.0)", "8000"),
        ("", "half", "call half @llvm.minnum(half 0xH7E00, half 1.0)", "3c00"),
        ("", "half", "sitofp i8 0 to half", "0"),
        ("", "half", "sitofp nsz i8 0 to half", "0 | 8000"),
        ("", "half", "fmul half 0xH8002, 0.5", "8001"),
        (flushing, "half", "fmul half 0xH8002, 0.5", "8000 | 8001"),
        ("denormal_fpenv(ieee|positivezero)", "half", "fmul half 0xH8002, 0.5", "0"),
        ("", "i2", "freeze i2 poison", "0 | 1 | 2 | 3"),
        ("", "i8", "sdiv i8 poison, -1", "UB"),
        ("", "i8", "sdiv i8 poison, 2", "poison"),
        ("", "i8", "udiv i8 1, poison", "UB"),
        ("", "i8", "select i1 false, i8 poison, i8 7", "7"),
        ("", "fp128", "call fp128 @llvm.sqrt(fp128 2.0)", "3fff6a09e667f3bcc908b2fb1366ea95"),
        ("", "x86_fp80", "call x86_fp80 @llvm.sqrt(x86_fp80 2.0)", "3fffb504f333f9de6484"),
        ("", "i8", "call i8 @llvm.clmul(i8 5, i8 6)", "1e"),
        ("", "i8", "call i8 @llvm.expect(i8 5, i8 6)", "5"),
        ("", "i32", "call i32 @llvm.lround(half -2.5)", "fffffffd"),
        ("", "i64", "call i64 @llvm.llround(half 2.5)", "3"),
        (
            "",
            "<2 x i8>",
            "call <2 x i8> @llvm.vector.insert(<2 x i8> <i8 1, i8 2>, <1 x i8> <i8 7>, i64 1)",
            "1 7",
        ),
        ("", "i8", "call i8 @llvm.vscale()", "2"),
        ("", "<vscale x 2 x i8>", "call <vscale x 2 x i8> @llvm.stepvector()", "0 1 2 3"),
        ("", "b4", "bitcast <2 x i2> <i2 1, i2 poison> to b4", "1 0 poison poison"),
        (
            "",
            "<2 x i4>",
            "bitcast b8 bitcast (<2 x i4> <i4 5, i4 poison> to b8) to <2 x i4>",
            "5 poison",
        ),
        ("", "i8", "bitcast b8 bitcast (<2 x i4> <i4 5, i4 poison> to b8) to i8", "poison"),
    ];
    for (attributes, ty, instruction, expected) in rows {
        assert_eq!(results(attributes, ty, instruction), expected, "{instruction}");
    }
}

#[test]
fn a_reduction_of_floats_takes_in_its_start_and_every_lane() {
    let rows = [
        ("fadd", "half 4.0, ", "4200"),
        ("fmul", "half 4.0, ", "c800"),
        ("fmax", "", "3c00"),
        ("fmin", "", "c000"),
        ("fmaximum", "", "3c00"),
        ("fminimum", "", "c000"),
    ];
    for (name, start, expected) in rows {
        let call = format!(
            "call half @llvm.vector.reduce.{name}({start}<2 x half> <half 1.0, half -2.0>)"
        );
        assert_eq!(results("", "half", &call), expected, "{call}");
    }
}

#[test]
fn bytes_keep_a_pointers_object_only_while_they_stay_in_order() {
    let bytes = "bitcast (ptr inttoptr (i64 20 to ptr) to <8 x b8>)";
    let object_after = |mask: &str| {
        let moved =
            format!("shufflevector (<8 x b8> {bytes}, <8 x b8> poison, <8 x i32> <{mask}>)");
        let line = (format!("bitcast <8 x b8> {moved} to ptr"), "ptr".to_owned());
        let module = lower(&text_of(LAYOUT, "", &[line]));
        let case = cases_of(&module)[0];
        terms::check(&case, 0);
        let pointer = case.run(&mut Seeded::default()).unwrap().as_scalar().unwrap().clone();
        (pointer.bits.to_u128().unwrap(), pointer.object().to_u128().unwrap())
    };
    assert_eq!(object_after("i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7"), (20, 1));
    assert_eq!(object_after("i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 7, i32 6"), (20, 0));
}

#[test]
fn atomic_updates_store_what_the_language_says() {
    let update = |operation: RmwOperation, old: u32, operand: u32| {
        let ty =
            if operation.is_float() { Type::float(FloatKind::Half) } else { Type::integer(16) };
        let [old, operand] =
            [old, operand].map(|bits| Datum::from(Scalar::new(Word::new(16, bits))));
        let mut machine = Seeded::default();
        let mut evaluator = Evaluator::new(Setting::default(), &mut machine);
        show(evaluator.read_modify_write(operation, ty, &old, &operand).ok().as_ref())
    };
    // As floats, 0x3c00 is 1 and 0xc000 is -2.
    let all = |old, operand| RmwOperation::iter().map(|it| update(it, old, operand)).join(" ");
    let expected = "c000 fc00 7c00 0 ffff fc00 fc00 3c00 c000 c000 3c00 3c01 3bff 3c00 0 \
                    bc00 4200 3c00 c000 3c00 c000 3c00 c000";
    assert_eq!(all(0x3c00, 0xc000), expected);
    let wrapping = [RmwOperation::UincWrap, RmwOperation::UdecWrap, RmwOperation::UsubCond];
    assert_eq!(wrapping.map(|operation| update(operation, 7, 5)), ["0", "5", "2"]);
    let with_nan = [RmwOperation::Fminimum, RmwOperation::FMinimumNum];
    assert_eq!(with_nan.map(|operation| update(operation, 0x7c01, 0x3c00)), ["7e00", "3c00"]);
}

#[test]
fn nothing_is_computed_past_the_widest_integer_or_of_a_huge_aggregate() {
    let mut machine = Seeded::default();
    let mut evaluator = Evaluator::new(Setting::default(), &mut machine);
    assert!(evaluator.poison(Type::integer(MAX_WIDTH)).is_ok());
    let huge = Type::array(60_000, Type::array(60_000, Type::I8));
    for ty in [Type::integer(MAX_WIDTH + 1), huge] {
        assert!(matches!(evaluator.poison(ty), Err(Unsupported::Type(_))));
    }
}
