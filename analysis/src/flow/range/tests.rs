//! Every operation on every range of a small width, against plain machine arithmetic.

use strum::IntoEnumIterator;

use super::*;
use crate::ir::{IntPredicate, Opcode};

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
    // Width 4 takes twenty times as long as the others together.
    let widest = if testkit::cases(1) > 1 { 4 } else { 3 };
    for width in 1..=widest {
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
    assert!(!is_tight || result.count == least_count(result.width, values), "{case:?}: {result:?}");
}

/// `None` for poison and undefined behaviour.
fn evaluate(opcode: Opcode, flags: Flags, width: u32, x: i64, y: i64) -> Option<i64> {
    use Opcode::*;
    let (sx, sy) = (as_signed(x, width), as_signed(y, width));
    let fits_signed = |value| as_signed(value, width) == value;
    let wrapping = |unsigned: i64, signed: i64| {
        let is_poison = flags.contains(Flags::NUW) && unsigned >> width != 0
            || flags.contains(Flags::NSW) && !fits_signed(signed);
        (!is_poison).then_some(unsigned)
    };
    let exact = |result, lost: i64| (!flags.contains(Flags::EXACT) || lost == 0).then_some(result);
    match opcode {
        UDiv | URem | SDiv | SRem if y == 0 => None,
        SDiv | SRem if !fits_signed(sx / sy) => None,
        Shl | LShr | AShr if y >= width.into() => None,
        Or if flags.contains(Flags::DISJOINT) && x & y != 0 => None,
        Add => wrapping(x + y, sx + sy),
        Sub => wrapping(x - y, sx - sy),
        Mul => wrapping(x * y, sx * sy),
        Shl => wrapping(x << y, sx << y),
        UDiv => exact(x / y, x % y),
        SDiv => exact(sx / sy, sx % sy),
        LShr => exact(x >> y, x % (1 << y)),
        AShr => exact(sx >> y, x % (1 << y)),
        URem => Some(x % y),
        SRem => Some(sx % sy),
        And => Some(x & y),
        Or => Some(x | y),
        Xor => Some(x ^ y),
        _ => unreachable!(),
    }
}

fn flag_sets(opcode: Opcode) -> impl Iterator<Item = Flags> {
    opcode.flags().iter().collect_vec().into_iter().powerset().map(Flags::from_iter)
}

#[test]
fn binary_operations() {
    for opcode in Opcode::iter().filter(|opcode| opcode.is_integer_binary()) {
        for flags in flag_sets(opcode) {
            for_each_pair(|width, a, xs, b, ys| {
                let results =
                    iproduct!(xs, ys).map(|(&x, &y)| evaluate(opcode, flags, width, x, y));
                let is_tight = xs.len() * ys.len() <= 1
                    || matches!(opcode, Opcode::Add | Opcode::Sub) && flags.iter().count() < 2;
                let results = results.flatten().collect_vec();
                assert_covers(
                    &a.binary(opcode, flags, b),
                    &results,
                    is_tight,
                    (opcode, flags, a, b),
                );
            });
        }
    }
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
    use IntPredicate::*;
    for predicate in IntPredicate::iter() {
        for_each_pair(|width, a, xs, b, ys| {
            let read = |value| if predicate.is_signed() { as_signed(value, width) } else { value };
            let holds = |x: i64, y: i64| match predicate {
                Eq => x == y,
                Ne => x != y,
                Ult | Slt => read(x) < read(y),
                Ule | Sle => read(x) <= read(y),
                Ugt | Sgt => read(x) > read(y),
                Uge | Sge => read(x) >= read(y),
            };
            let outcome = iproduct!(xs, ys).map(|(&x, &y)| holds(x, y)).all_equal_value().ok();
            assert_eq!(a.compare(predicate, b), outcome, "{a:?} {predicate} {b:?}");
            let allowed = (0..1 << width).filter(|&x| ys.iter().any(|&y| holds(x, y)));
            assert_covers(&Range::satisfying(predicate, b), &allowed.collect_vec(), true, b);
        });
    }
}

#[test]
fn binary_intrinsics() {
    for_each_pair(|width, a, xs, b, ys| {
        let check = |result: Range, is_signed: bool, combine: fn(i64, i64) -> i64| {
            let read = |value| if is_signed { as_signed(value, width) } else { value };
            let min = if is_signed { -1 << (width - 1) } else { 0 };
            let results = iproduct!(xs, ys).map(|(&x, &y)| combine(read(x), read(y)));
            let results = results.map(|result| result.clamp(min, min + (1 << width) - 1));
            assert_covers(&result, &results.collect_vec(), true, (a, b));
        };
        check(a.umin(b), false, i64::min);
        check(a.umax(b), false, i64::max);
        check(a.smin(b), true, i64::min);
        check(a.smax(b), true, i64::max);
        check(a.uadd_sat(b), false, |x, y| x + y);
        check(a.usub_sat(b), false, |x, y| x - y);
        check(a.sadd_sat(b), true, |x, y| x + y);
        check(a.ssub_sat(b), true, |x, y| x - y);
    });
}

#[test]
fn bounds_casts_and_unary_intrinsics() {
    for (a, xs) in (1..=5).flat_map(ranges) {
        let width = a.width;
        let read = |x: i64| as_signed(x, width);
        assert_eq!(a.unsigned_min(), xs.iter().min().map(|&x| x.into()));
        assert_eq!(a.unsigned_max(), xs.iter().max().map(|&x| x.into()));
        assert_eq!(a.signed_min(), xs.iter().map(|&x| read(x).into()).min());
        assert_eq!(a.signed_max(), xs.iter().map(|&x| read(x).into()).max());

        let check = |result: Range, is_tight: bool, each: &dyn Fn(i64) -> Option<i64>| {
            let results = xs.iter().filter_map(|&x| each(x)).collect_vec();
            assert_covers(&result, &results, is_tight || xs.len() == 1, &a);
        };
        check(a.sext(width + 1), true, &|x| Some(read(x)));
        check(a.zext(width + 1, Flags::empty()), true, &Some);
        check(a.zext(width + 1, Flags::NNEG), true, &|x| (read(x) >= 0).then_some(x));
        for (narrow, flags) in iproduct!(1..width, flag_sets(Opcode::Trunc).collect_vec()) {
            check(a.trunc(narrow, flags), true, &|x| {
                let is_poison = flags.contains(Flags::NUW) && x >> narrow != 0
                    || flags.contains(Flags::NSW) && as_signed(x, narrow) != read(x);
                (!is_poison).then_some(x)
            });
        }
        check(a.ctpop(), true, &|x| Some(x.count_ones().into()));
        for poison in [false, true] {
            let unless = |is_special: bool, value: i64| (!poison || !is_special).then_some(value);
            check(a.abs(poison), true, &|x| unless(x == 1 << (width - 1), read(x).abs()));
            check(a.ctlz(poison), true, &|x| {
                unless(x == 0, (x.leading_zeros() + width - 64).into())
            });
            check(a.cttz(poison), false, &|x| unless(x == 0, x.trailing_zeros().min(width).into()));
        }
    }
}

#[test]
fn common_cases_are_precise_at_any_width() {
    use Opcode::*;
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
