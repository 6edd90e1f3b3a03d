//! `<math.h>`. A function that LLVM has as an intrinsic means what the intrinsic does.

use super::shim::{Call, Shim, from_f64};
use super::sort::Reply;
use crate::execute::stop::{Result, Use};
use crate::execute::value::Held;
use crate::execute::world::defined;
use crate::ir::{Flags, Type};
use crate::semantics::{
    FloatBinary, FloatPair, IntrinsicId, Operation, Operator, Pure, Unsupported,
};

const LIKE_INTRINSICS: &str = "sqrt sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log \
    log2 log10 pow fabs copysign fma floor ceil trunc round roundeven rint nearbyint lround llround \
    lrint llrint ldexp frexp modf";

#[derive(Clone, Copy)]
enum Function {
    Like(Operator<'static>),
    OfHost(fn(f64) -> f64),
    Hypot,
}

fn of_double(name: &str) -> Option<Function> {
    let intrinsic = match name {
        "fmod" => return Some(Function::Like(Operator::Float(FloatBinary::Rem))),
        "hypot" => return Some(Function::Hypot),
        "cbrt" => return Some(Function::OfHost(f64::cbrt)),
        "expm1" => return Some(Function::OfHost(f64::exp_m1)),
        "log1p" => return Some(Function::OfHost(f64::ln_1p)),
        "asinh" => return Some(Function::OfHost(f64::asinh)),
        "acosh" => return Some(Function::OfHost(f64::acosh)),
        "atanh" => return Some(Function::OfHost(f64::atanh)),
        "fmin" => "minnum",
        "fmax" => "maxnum",
        "scalbn" => "ldexp",
        _ => LIKE_INTRINSICS.split(' ').find(|known| *known == name)?,
    };
    let IntrinsicId::Pure(pure) = IntrinsicId::named(&format!("llvm.{intrinsic}"))? else {
        return None;
    };
    Some(Function::Like(Operator::Intrinsic(pure)))
}

/// The function, be the name that for `double`, `float` or `long double`.
fn named(name: &str) -> Option<Function> {
    of_double(name).or_else(|| of_double(name.strip_suffix(['f', 'l'])?))
}

pub(super) fn find(name: &str) -> Option<Shim> {
    if matches!(name, "abs" | "labs" | "llabs") {
        return Some(|call| call.give(call.signed(0)?.wrapping_abs()));
    }
    named(name)?;
    Some(|call| match named(call.name).ok_or(Unsupported::Malformed)? {
        Function::Like(operator) => evaluate(call, operator).map(Reply::Return),
        Function::OfHost(function) => {
            from_f64(function(call.float(0)?), call.result).map(Reply::Return)
        }
        Function::Hypot => call.give_float(call.float(0)?.hypot(call.float(1)?)),
    })
}

fn evaluate(call: &mut Call<'_, '_>, operator: Operator<'static>) -> Result<Held> {
    call.float(0)?;
    (0..).zip(call.arguments).try_for_each(|(index, it)| defined(it, Use::Argument(index)))?;
    let ty = call.types[0];
    // No verifier has compared a declaration of the library with the real thing.
    let gives_integer = call.name.starts_with("lr") || call.name.starts_with("llr");
    let takes_other =
        ["ldexp", "scalbn", "frexp", "modf"].iter().any(|it| call.name.starts_with(it));
    if call.result != ty && !(gives_integer && call.result.is_integer())
        || call.types[1..].iter().any(|other| (*other == ty) == takes_other)
    {
        return Err(Unsupported::Malformed.into());
    }
    let (flags, operands) = (Flags::empty(), call.types.into());
    let Operator::Intrinsic(Pure::FloatPair(pair)) = operator else {
        return call.world.evaluate(
            &Operation { operator, flags, result: call.result, operands },
            call.arguments,
        );
    };
    // C's function stores the second result through a pointer.
    let second = if pair == FloatPair::Frexp { Type::I32 } else { ty };
    let operation =
        Operation { operator, flags, result: Type::tuple([ty, second]), operands: [ty][..].into() };
    let both = call.world.evaluate(&operation, &call.arguments[..1])?;
    let [returned, stored] = [0, 1].map(|index| Held::from(both.datum().members()[index].clone()));
    call.world.store(call.pointer(1)?, second, 1, &stored)?;
    Ok(returned)
}
