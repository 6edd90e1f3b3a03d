//! The integer intrinsics of SSE, AVX2 and AVX-512 that have a meaning here, by their mnemonics.

use super::theory::{BinaryOp, Checked, Sign};
use crate::ir::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum X86Intrinsic {
    /// Each lane by the same count: an integer, or the low 64 bits of a vector.
    Shift(BinaryOp),
    /// Each lane by its own count.
    ShiftEach(BinaryOp),
    /// `pshufb`.
    ShuffleBytes,
    /// `psign`.
    ApplySign,
    /// `phadd` and `phsub`.
    Horizontal { operation: Checked, saturates: bool },
    /// `pmaddwd` has signed lanes in its first operand, and `pmaddubsw` unsigned ones.
    MultiplyAdd(Sign),
    /// `pavg`.
    Average,
    /// `pmulhw` and `pmulhuw`.
    MultiplyHigh(Sign),
    /// `pmulhrsw`.
    MultiplyRounding,
    /// `packss` and `packus`.
    Pack(Sign),
    /// `psadbw`.
    SumOfDifferences,
    /// `pblendvb`.
    Blend,
}

impl X86Intrinsic {
    /// `name` has no `llvm.`, and `ty` is the intrinsic's function type.
    pub(super) fn named(name: &str, ty: Type) -> Option<X86Intrinsic> {
        use X86Intrinsic::*;
        let (extension, name) = name.strip_prefix("x86.")?.split_once('.')?;
        // The forms for MMX registers have one lane of 64 bits, whatever they work on.
        let (lanes, _) = ty.as_function()?.result.vector_shape()?;
        if lanes == 1 || !matches!(extension, "sse2" | "ssse3" | "sse41" | "avx2" | "avx512") {
            return None;
        }
        let (mnemonic, suffix) = name.split_once('.').unwrap_or((name, ""));
        let saturates = suffix.starts_with("sw");
        Some(match mnemonic {
            "psll" | "pslli" => Shift(BinaryOp::Shl),
            "psrl" | "psrli" => Shift(BinaryOp::LShr),
            "psra" | "psrai" => Shift(BinaryOp::AShr),
            "psllv" => ShiftEach(BinaryOp::Shl),
            "psrlv" => ShiftEach(BinaryOp::LShr),
            "psrav" => ShiftEach(BinaryOp::AShr),
            "pshuf" => ShuffleBytes,
            "psign" => ApplySign,
            "phadd" => Horizontal { operation: Checked::Add, saturates },
            "phsub" => Horizontal { operation: Checked::Sub, saturates },
            "pmadd" if suffix.starts_with("ub") => MultiplyAdd(Sign::Unsigned),
            "pmaddubs" => MultiplyAdd(Sign::Unsigned),
            "pmadd" | "pmaddw" => MultiplyAdd(Sign::Signed),
            "pavg" => Average,
            "pmulh" => MultiplyHigh(Sign::Signed),
            "pmulhu" => MultiplyHigh(Sign::Unsigned),
            "pmul" if suffix.starts_with("hr") => MultiplyRounding,
            "packssdw" | "packsswb" => Pack(Sign::Signed),
            "packusdw" | "packuswb" => Pack(Sign::Unsigned),
            "psad" => SumOfDifferences,
            "pblendvb" => Blend,
            _ => return None,
        })
    }
}
