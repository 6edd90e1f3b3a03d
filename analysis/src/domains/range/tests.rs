//! Every transfer function on every range of a small width, against `semantics`.

use std::fmt;

use dashu_int::IBig;
use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;
use strum::IntoEnumIterator;

use super::*;
use crate::ir::{Constant, Flags, IntPredicate, Opcode, Type};
use crate::semantics::{
    BinaryOp, BitVector, Cast, Checked, Extremum, Folded, IntegerIntrinsic, Is, Operation,
    Operator, Pure, Setting, Sign, Word, fold,
};

/// Each range of one width, with its unsigned values.
fn ranges(width: u32) -> Vec<(Range, Vec<i64>)> {
    let size = 1i64 << width;
    let proper = iproduct!(0..size, 1..size).map(|(start, count)| {
        let values = (start..start + count).map(|value| value % size).collect();
        (Range::half_open(width, start, start + count), values)
    });
    proper
        .chain([(Range::empty(width), vec![]), (Range::full(width), (0..size).collect())])
        .collect()
}

fn for_each_pair(check: impl Fn(u32, &Range, &[i64], &Range, &[i64])) {
    for width in widths() {
        let all = ranges(width);
        for ((a, xs), (b, ys)) in iproduct!(&all, &all) {
            check(width, a, xs, b, ys);
        }
    }
}

fn as_signed(value: i64, width: u32) -> i64 {
    value << (64 - width) >> (64 - width)
}

/// How many values the smallest range around `values` holds.
fn least_count(width: u32, values: &[i64]) -> IBig {
    let from = |start: &i64| values.iter().map(|v| (v - start).rem_euclid(1 << width) + 1).max();
    values.iter().filter_map(from).min().unwrap_or(0).into()
}

#[track_caller]
fn assert_covers(result: &Range, values: &[i64], is_tight: bool, case: impl fmt::Debug) {
    assert!(values.iter().all(|&value| result.contains(&value.into())), "{case:?}: {result:?}");
    assert!(
        !is_tight || *result.count() == least_count(result.width(), values),
        "{case:?}: {result:?}"
    );
}

fn operation(
    operator: Operator<'static>,
    flags: Flags,
    operands: &[u32],
    result: u32,
) -> Operation<'static> {
    let operands = operands.iter().copied().map(Type::integer).collect();
    Operation { operator, flags, result: Type::integer(result), operands }
}

/// The scalars of the result for each list of operands, unless it is poison or undefined.
fn results_of(operation: &Operation<'_>) -> FxHashMap<Vec<i64>, Vec<i64>> {
    let widths = operation.operands.iter().map(|ty| ty.integer_bits().unwrap()).collect_vec();
    let lists = widths.iter().map(|width| 0..1i64 << width).multi_cartesian_product();
    let result = |values: Vec<i64>| {
        let typed = operation.operands.iter().zip(&values);
        let constants = typed.map(|(&ty, &value)| Constant::integer(ty, value)).collect_vec();
        let Folded::Value(Is(result)) =
            fold(Setting::default(), operation, &constants.iter().collect_vec()).unwrap()
        else {
            return None;
        };
        let scalars = result.scalars().into_iter();
        let numbers = scalars.map(|it| (!it.poison).then(|| it.bits.to_u128().unwrap() as i64));
        Some((values, numbers.collect::<Option<_>>()?))
    };
    lists.filter_map(result).collect()
}

/// Tries every list of ranges. The result must be the smallest that is right for constants, and
/// always if `is_tight`.
fn check(operation: Operation<'_>, is_tight: bool) {
    let table = results_of(&operation);
    let all = operation.operands.iter().map(|ty| ranges(ty.integer_bits().unwrap())).collect_vec();
    for operands in all.iter().map(|ranges| ranges.iter()).multi_cartesian_product() {
        // The operand that a `select` does not choose may be poison, and has then no value to list.
        if operation.operator == Operator::Select && operands[1..].iter().any(|it| it.1.is_empty())
        {
            continue;
        }
        let are_constants = operands.iter().all(|(_, values)| values.len() == 1);
        let Some(result) = transfer(&operation, &|index| Some(operands[index].0.clone())) else {
            assert!(!is_tight && !are_constants, "{operation:?} {operands:?}");
            continue;
        };
        let lists =
            operands.iter().map(|(_, values)| values.iter().copied()).multi_cartesian_product();
        let results = lists.filter_map(|list| Some(table.get(&list)?[0])).unique().collect_vec();
        // These ranges are right, but do not show that the result is poison.
        let is_loose = results.is_empty() && operation.flags == Flags::SAMESIGN;
        let is_tight = (is_tight || are_constants) && !is_loose;
        assert_covers(&result, &results, is_tight, (&operation, &operands));
    }
}

/// Width 4 takes twenty times as long as the others together.
fn widths() -> std::ops::RangeInclusive<u32> {
    1..=if testkit::cases(1) > 1 { 4 } else { 3 }
}

fn flag_sets(opcode: Opcode) -> Vec<Flags> {
    opcode.flags().iter().collect_vec().into_iter().powerset().map(Flags::from_iter).collect()
}

fn intrinsic(intrinsic: IntegerIntrinsic, operands: &[u32], result: u32) -> Operation<'static> {
    operation(Operator::Intrinsic(Pure::Integer(intrinsic)), Flags::empty(), operands, result)
}

#[test]
fn binary_operations() {
    for (opcode, width) in iproduct!(Opcode::iter(), widths()) {
        let Some(binary) = BinaryOp::of(opcode) else { continue };
        for flags in flag_sets(opcode) {
            let is_tight = matches!(opcode, Opcode::Add | Opcode::Sub) && flags.iter().count() < 2;
            check(operation(Operator::Integer(binary), flags, &[width; 2], width), is_tight);
        }
    }
}

#[test]
fn selections() {
    check(operation(Operator::Select, Flags::empty(), &[1, 2, 2], 2), true);
    check(operation(Operator::Intrinsic(Pure::Identity), Flags::empty(), &[3], 3), true);
    let freeze = operation(Operator::Freeze, Flags::empty(), &[3], 3);
    assert_eq!(transfer(&freeze, &|_| Some(Range::constant(3, 1))), Some(Range::full(3)));
}

#[test]
fn set_operations() {
    for_each_pair(|width, a, xs, b, ys| {
        let common = xs.iter().copied().filter(|x| ys.contains(x)).collect_vec();
        let rest = (0..1 << width).filter(|x| !xs.contains(x)).collect_vec();
        assert_covers(&a.union(b), &[xs, ys].concat(), true, (a, b));
        assert_covers(&a.intersection(b), &common, true, (a, b));
        assert_covers(&a.complement(), &rest, true, a);
        assert_covers(&a.widen(b), &[xs, ys].concat(), false, (a, b));
        assert_eq!(a.contains_range(b), common.len() == ys.len());
    });
}

#[test]
fn widening_ends_in_three_steps() {
    let all = ranges(4);
    let mut changed = vec![Range::empty(4)];
    for _ in 0..3 {
        let steps = iproduct!(&changed, &all).map(|(old, (next, _))| (old, old.widen(next)));
        changed = steps.filter(|(old, new)| *old != new).map(|(_, new)| new).unique().collect();
    }
    changed.retain(|range| !range.is_full());
    assert_eq!(changed, []);
}

#[test]
fn comparisons() {
    for (predicate, width) in iproduct!(IntPredicate::iter(), widths()) {
        let compare = |flags| operation(Operator::ICmp(predicate), flags, &[width; 2], 1);
        check(compare(Flags::empty()), true);
        check(compare(Flags::SAMESIGN), false);
        let table = results_of(&compare(Flags::empty()));
        for (bound, ys) in ranges(width) {
            let allowed =
                (0..1 << width).filter(|&x| ys.iter().any(|&y| table[&vec![x, y]] == [1]));
            assert_covers(
                &Range::satisfying(predicate, &bound),
                &allowed.collect_vec(),
                true,
                &bound,
            );
        }
    }
}

#[test]
fn intrinsics_of_several_operands() {
    use IntegerIntrinsic::{AddSat, Clmul, Compare, Fshl, Fshr, ShlSat, SubSat};
    for (sign, width) in iproduct!(Sign::BOTH, widths()) {
        let extrema = [Extremum::Min, Extremum::Max].map(|it| IntegerIntrinsic::Extremum(it, sign));
        for tight in extrema.into_iter().chain([AddSat(sign), SubSat(sign)]) {
            check(intrinsic(tight, &[width; 2], width), true);
        }
        check(intrinsic(ShlSat(sign), &[width; 2], width), false);
        check(intrinsic(Compare(sign), &[width; 2], 2), false);
    }
    check(intrinsic(Clmul, &[3; 2], 3), false);
    check(intrinsic(Fshl, &[2; 3], 2), false);
    check(intrinsic(Fshr, &[2; 3], 2), false);
}

#[test]
fn overflow() {
    for (checked, sign) in iproduct!([Checked::Add, Checked::Sub, Checked::Mul], Sign::BOTH) {
        for_each_pair(|width, a, xs, b, ys| {
            let overflows =
                |(&x, &y)| Word::new(width, x).overflows(checked, sign, &Word::new(width, y));
            let outcomes: Vec<bool> = iproduct!(xs, ys).map(overflows).unique().collect();
            match a.overflows(checked, sign, b) {
                Some(claimed) => assert!(!outcomes.contains(&!claimed), "{checked:?} {a:?} {b:?}"),
                None => assert!(xs.len() * ys.len() > 1),
            }
        });
    }
}

#[test]
fn bounds_casts_and_unary_intrinsics() {
    use IntegerIntrinsic::{Abs, BitReverse, Ctlz, Ctpop, Cttz};
    for width in 1..=5 {
        for (a, xs) in ranges(width) {
            let read = |x: i64| as_signed(x, width);
            assert_eq!(a.unsigned_min(), xs.iter().min().map(|&x| x.into()));
            assert_eq!(a.unsigned_max(), xs.iter().max().map(|&x| x.into()));
            assert_eq!(a.signed_min(), xs.iter().map(|&x| read(x).into()).min());
            assert_eq!(a.signed_max(), xs.iter().map(|&x| read(x).into()).max());
        }
        let cast =
            |cast, flags, to| check(operation(Operator::Cast(cast), flags, &[width], to), true);
        cast(Cast::Extend(Sign::Signed), Flags::empty(), width + 1);
        for flags in flag_sets(Opcode::ZExt) {
            cast(Cast::Extend(Sign::Unsigned), flags, width + 1);
        }
        for (narrow, flags) in iproduct!(1..width, flag_sets(Opcode::Trunc)) {
            cast(Cast::Trunc, flags, narrow);
        }
        check(intrinsic(Ctpop, &[width], width), true);
        check(intrinsic(BitReverse, &[width], width), false);
        for with_flag in [Abs, Ctlz, Cttz] {
            check(intrinsic(with_flag, &[width, 1], width), false);
        }
    }
}

#[test]
fn common_cases_are_precise_at_any_width() {
    use BinaryOp::*;
    for width in [32, 64, 200] {
        let any = Range::full(width);
        let of = |min: i64, max: i64| Range::between(width, min, max);
        let plain = |a: &Range, opcode, b: Range| a.binary(opcode, Flags::empty(), &b).to_string();
        assert_eq!(plain(&any, And, of(255, 255)), "[0, 256)");
        assert_eq!(plain(&any, URem, of(10, 10)), "[0, 10)");
        assert_eq!(plain(&any, SRem, of(4, 4)), "[-3, 4)");
        assert_eq!(plain(&any, Or, of(1, 1)), "not 0");
        assert_eq!(plain(&any, Add, of(1, 1)), "any");
        assert_eq!(plain(&any, UDiv, of(0, 0)), "empty");
        assert_eq!(plain(&any, AShr, Range::constant(width, width - 1)), "[-1, 1)");
        assert_eq!(plain(&of(0, 9), Xor, of(-1, -1)), "[-10, 0)");
        assert_eq!(plain(&of(0, 15), Or, of(64, 64)), "[64, 80)");
        assert_eq!(plain(&of(1, 1), Shl, of(0, 6)), "[1, 65)");
        assert_eq!(plain(&of(-2, 3), Mul, of(-4, 5)), "[-12, 16)");
        assert_eq!(plain(&of(2, 2), Sub, of(7, 7)), "-5");
    }
    assert_eq!(Range::between(8, 0, 199).to_string(), "[0, 200)");
    assert_eq!(Range::half_open(8, 20, 10).to_string(), "not [10, 20)");
    assert_eq!(Range::constant(1, 1).to_string(), "true");
}
