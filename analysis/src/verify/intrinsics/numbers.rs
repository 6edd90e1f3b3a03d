//! Arithmetic intrinsics, the constrained and vector-predicated ones included.

use super::IntrinsicCall;
use crate::ir::Opcode;
use crate::verify::casts;
use crate::verify::rule::Check;

const ROUNDING: [&str; 6] = [
    "round.tonearest",
    "round.tonearestaway",
    "round.downward",
    "round.upward",
    "round.towardzero",
    "round.dynamic",
];
const EXCEPTIONS: [&str; 3] = ["fpexcept.ignore", "fpexcept.maytrap", "fpexcept.strict"];
const FLOAT_PREDICATES: [&str; 14] = [
    "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule",
    "une",
];
const INTEGER_PREDICATES: [&str; 10] =
    ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];

pub(super) fn check(call: &IntrinsicCall) -> Check {
    let bits = |ty: crate::ir::Type| u64::from(ty.scalar().integer_bits().unwrap_or(0));
    if let Some(operation) = call.name.strip_prefix("experimental.constrained.") {
        return constrained(call, operation);
    }
    match call.name {
        "bswap" => call.require(bits(call.result) % 16 == 0, "needs an even number of bytes"),
        "scmp" | "ucmp" => {
            call.require(
                bits(call.result) >= 2,
                "needs a result of at least 2 bits, to hold -1, 0 and 1",
            )?;
            same_lanes(call)
        }
        "lrint" | "llrint" | "lround" | "llround" | "vp.lrint" | "vp.llrint" => {
            conversion(call, Opcode::FpToSi)
        }
        "smul.fix" | "smul.fix.sat" | "sdiv.fix" | "sdiv.fix.sat" => {
            call.at_most(2, bits(call.result).saturating_sub(1))
        }
        "umul.fix" | "umul.fix.sat" | "udiv.fix" | "udiv.fix.sat" => {
            call.at_most(2, bits(call.result))
        }
        "is.fpclass" | "vp.is.fpclass" => call.at_most(1, 0x3ff),
        "fptrunc.round" => call.keyword(1, &ROUNDING[..5]),
        "vp.fcmp" => call.keyword(2, &FLOAT_PREDICATES),
        "vp.icmp" => call.keyword(2, &INTEGER_PREDICATES),
        name => {
            match name.strip_prefix("vp.").and_then(|operation| operation.parse::<Opcode>().ok()) {
                Some(opcode) if opcode.is_cast() => conversion(call, opcode),
                _ => Ok(()),
            }
        }
    }
}

fn same_lanes(call: &IntrinsicCall) -> Check {
    call.require(
        call.ty(0).vector_shape() == call.result.vector_shape(),
        "needs a result with as many lanes as its operand",
    )
}

/// An intrinsic whose types are those of a cast.
fn conversion(call: &IntrinsicCall, opcode: Opcode) -> Check {
    let (from, to) = (call.ty(0), call.result);
    match casts::broken_rule(call.fx.cx.exact_layout(), opcode, from, to) {
        Some(rule) => call.require(false, &format!("cannot turn `{from}` into `{to}`: {rule}")),
        None => Ok(()),
    }
}

fn constrained(call: &IntrinsicCall, operation: &str) -> Check {
    match (operation, operation.parse::<Opcode>()) {
        ("fcmp" | "fcmps", _) => call.keyword(2, &FLOAT_PREDICATES)?,
        ("lrint" | "llrint" | "lround" | "llround", _) => {
            call.require(
                !call.ty(0).is_vector() && !call.result.is_vector(),
                "does not work on vectors",
            )?;
        }
        (_, Ok(opcode)) if opcode.is_cast() && opcode != Opcode::Trunc => conversion(call, opcode)?,
        _ => {}
    }
    let last = call.arguments.len() - 1;
    call.keyword(last, &EXCEPTIONS)?;
    let takes_rounding = !operation.starts_with("fcmp") && call.metadata(last - 1).is_some();
    if takes_rounding { call.keyword(last - 1, &ROUNDING) } else { Ok(()) }
}
