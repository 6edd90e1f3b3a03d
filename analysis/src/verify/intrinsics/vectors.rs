//! Intrinsics on vectors and matrices, whose lengths and constant operands must agree.

use super::IntrinsicCall;
use crate::ir::{Attr, AttributeValue, Type};
use crate::verify::calls::WrittenCall;
use crate::verify::function::FunctionContext;
use crate::verify::rule::{Check, ensure};

pub(super) fn check(call: &IntrinsicCall) -> Check {
    let result = call.result;
    match call.name {
        "get.active.lane.mask" => call
            .require(result.is_vector() && result.scalar() == Type::I1, "returns a vector of `i1`"),
        "experimental.get.vector.length" => call.argument(
            1,
            call.integer(1).is_none_or(|lanes| (1..1 << 31).contains(&lanes)),
            "above zero",
        ),
        "stepvector" => call.require(
            result.scalar().integer_bits() >= Some(8),
            "returns a vector of integers of at least 8 bits",
        ),
        "vector.insert" => part(call, result, call.ty(1), 2),
        "vector.extract" => part(call, call.ty(0), result, 1),
        "vector.splice.left" => call
            .fx
            .cx
            .dropped_in_23(call.at_most(2, fewest_lanes(call.fx, result).saturating_sub(1))),
        "vector.splice.right" => {
            call.fx.cx.dropped_in_23(call.at_most(2, fewest_lanes(call.fx, result)))
        }
        "experimental.vp.splice" => {
            let (lanes, offset) = (
                fewest_lanes(call.fx, result) as i64,
                call.constant(2).and_then(|offset| offset.as_i64()),
            );
            call.argument(
                2,
                offset.is_none_or(|offset| (-lanes..lanes).contains(&offset)),
                &format!("from -{lanes} to {}", lanes - 1),
            )
        }
        "vector.partial.reduce.add" | "vector.partial.reduce.fadd" => {
            let divides = lanes(call.ty(1)).checked_rem(lanes(result)) == Some(0);
            call.argument(1, divides, "a whole number of times as long as the accumulator")
        }
        "experimental.vector.match" => {
            call.argument(0, call.ty(0).scalar().is_integer(), "a vector of integers")?;
            let is_needle = !call.ty(1).is_scalable() && call.ty(1).scalar() == call.ty(0).scalar();
            call.argument(1, is_needle, "a fixed vector with the first one's element type")
        }
        "matrix.multiply" => {
            call.argument(
                0,
                call.ty(0).scalar() == result.scalar(),
                "of the result's element type",
            )?;
            call.argument(
                1,
                call.ty(1).scalar() == result.scalar(),
                "of the result's element type",
            )?;
            matrix(call, call.ty(0), 2, 3)
                .and(matrix(call, call.ty(1), 3, 4))
                .and(matrix(call, result, 2, 4))
        }
        "matrix.transpose" => matrix(call, result, 1, 2),
        "matrix.column.major.load" => matrix(call, result, 3, 4).and(stride(call, 1, 3)),
        "matrix.column.major.store" => matrix(call, call.ty(0), 4, 5).and(stride(call, 2, 4)),
        _ => Ok(()),
    }
}

fn lanes(ty: Type) -> u64 {
    ty.vector_shape().map_or(0, |(length, _)| length.into())
}

/// The lanes that a vector is sure to have, given the function's `vscale_range`.
fn fewest_lanes(fx: &FunctionContext, vector: Type) -> u64 {
    let attributes = fx.cx.attributes(&fx.function.attributes);
    let scale = match attributes.get(Attr::VScaleRange) {
        Some(AttributeValue::Pair(least, _)) => *least,
        _ if attributes.is_complete() => 1,
        _ => 1 << 16,
    };
    (lanes(vector) * u64::from(scale)).min(u32::MAX.into())
}

fn part(call: &IntrinsicCall, whole: Type, part: Type, index: usize) -> Check {
    call.require(whole.scalar() == part.scalar(), "needs two vectors of one element type")?;
    let Some(start) = call.integer(index) else { return Ok(()) };
    call.argument(
        index,
        start.checked_rem(lanes(part)) == Some(0),
        &format!("a multiple of {}, the subvector's length", lanes(part)),
    )?;
    let fits = whole.is_scalable() != part.is_scalable()
        || start.saturating_add(lanes(part)) <= lanes(whole);
    call.argument(index, fits, &format!("small enough for `{part}` to end inside `{whole}`"))
}

/// `rows` and `columns` are the indices of the arguments that give the shape of `ty`.
fn matrix(call: &IntrinsicCall, ty: Type, rows: usize, columns: usize) -> Check {
    call.require(
        ty.scalar().is_integer() || ty.scalar().is_float(),
        "works on integers or floating-point values",
    )?;
    let (Some(rows), Some(columns)) = (call.integer(rows), call.integer(columns)) else {
        return Ok(());
    };
    call.require(
        rows * columns == lanes(ty),
        &format!("is told that `{ty}` holds a {rows} by {columns} matrix, which it does not"),
    )
}

fn stride(call: &IntrinsicCall, index: usize, rows: usize) -> Check {
    let Some(stride) = call.integer(index) else { return Ok(()) };
    call.argument(index, call.ty(index).integer_bits() <= Some(64), "at most 64 bits wide")?;
    call.argument(
        index,
        call.integer(rows).is_none_or(|rows| stride >= rows),
        "at least the number of rows",
    )
}

/// The old `llvm.vector.splice`, whose offset has a sign for its direction.
pub(super) fn old_splice(fx: &FunctionContext, site: &WrittenCall) -> Check {
    let [_, _, offset] = site.arguments() else { return Ok(()) };
    let lanes = fewest_lanes(fx, site.ty.result) as i64;
    let fits = fx
        .constant(offset)
        .and_then(|offset| offset.as_i64())
        .is_some_and(|offset| (-lanes..lanes).contains(&offset));
    let is_unknown = fx.is_unknown(offset.value) || !site.ty.result.is_known();
    ensure!(
        fits || is_unknown,
        InvalidIntrinsic,
        offset.span,
        "the offset must be a constant from -{lanes} to {}",
        lanes - 1
    );
    Ok(())
}
