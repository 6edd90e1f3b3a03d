//! The constrained floating-point intrinsics, as the plain operations that they are in the default
//! environment. Exception flags are not modelled, and nor is a rounding mode other than to the nearest.

use smallvec::SmallVec;

use crate::ir::{Body, Instruction, Type, Value};
use crate::semantics::{Cast, FloatBinary, IntrinsicId, Operation, Operator, Sign};

const DIRECTED_ROUNDING: [&str; 4] =
    ["round.downward", "round.upward", "round.towardzero", "round.tonearestaway"];

/// Its operands are the first arguments of the call.
pub fn plain_operation<'a>(body: &Body, call: &Instruction) -> Option<Operation<'a>> {
    let name = call.call()?.intrinsic?.base_name().strip_prefix("experimental.constrained.")?;
    let word = |value| match value {
        Value::Metadata(index) => body.metadata.get(index as usize)?.as_str(),
        _ => None,
    };
    let words: Vec<&str> = call.arguments().iter().filter_map(|it| word(it.value)).collect();
    if words.iter().any(|word| DIRECTED_ROUNDING.contains(word)) {
        return None;
    }
    let operator = match name {
        "fadd" => Operator::Float(FloatBinary::Add),
        "fsub" => Operator::Float(FloatBinary::Sub),
        "fmul" => Operator::Float(FloatBinary::Mul),
        "fdiv" => Operator::Float(FloatBinary::Div),
        "frem" => Operator::Float(FloatBinary::Rem),
        "fcmp" | "fcmps" => Operator::FCmp(words.first()?.parse().ok()?),
        "fpext" | "fptrunc" => Operator::Cast(Cast::FloatToFloat),
        "fptosi" => Operator::Cast(Cast::FloatToInteger(Sign::Signed)),
        "fptoui" => Operator::Cast(Cast::FloatToInteger(Sign::Unsigned)),
        "sitofp" => Operator::Cast(Cast::IntegerToFloat(Sign::Signed)),
        "uitofp" => Operator::Cast(Cast::IntegerToFloat(Sign::Unsigned)),
        _ => match IntrinsicId::named(&format!("llvm.{name}"))? {
            IntrinsicId::Pure(intrinsic) => Operator::Intrinsic(intrinsic),
            _ => return None,
        },
    };
    let types = call.arguments().iter().map(|argument| argument.ty);
    let operands: SmallVec<[Type; 4]> = types.filter(|ty| *ty != Type::METADATA).collect();
    Some(Operation { operator, flags: call.flags, result: call.ty, operands })
}
