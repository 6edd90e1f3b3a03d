//! Floating-point literals: the bits that each spelling means, and which releases read it.
//!
//! The bits are those of a `bitcast` to an integer. For `ppc_fp128` the low 64 hold the larger double.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::{FloatKind, Form};

/// The conversion of a longer literal takes quadratic time, and no format has that many digits.
const LONGEST_LITERAL: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatLiteral {
    pub bits: u128,
    /// What makes it a literal that only some releases read.
    pub form: Option<Form>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatLiteralError {
    /// It gives the bits of a format of this width.
    Width(usize),
    /// It gives the bits of a `double` that the format cannot hold.
    Inexact,
    Overflow,
    Underflow,
    TooLong,
}

type Reading = Result<FloatLiteral, FloatLiteralError>;

impl FloatLiteral {
    /// `text` is a `float` token of the grammar.
    pub fn parse(text: &str, kind: FloatKind) -> Reading {
        if text.len() > LONGEST_LITERAL {
            return Err(FloatLiteralError::TooLong);
        }
        if let Some(digits) = text.strip_prefix("f0x") {
            return exact_bits(digits, kind);
        }
        match text.strip_prefix("0x") {
            Some(digits) if !digits.contains('.') => legacy_bits(digits, kind),
            _ if text.contains(['x', 'n']) => {
                Ok(FloatLiteral { bits: rounded(text, kind)?, form: Some(Form::FloatSpelling) })
            }
            _ => decimal(text, kind),
        }
    }

    /// The number for a reader, such as `0.1`, `-inf` or `NaN`.
    pub fn in_decimal(bits: u128, kind: FloatKind) -> String {
        match kind {
            FloatKind::Half => Half::from_bits(bits).to_string(),
            FloatKind::Bfloat => BFloat::from_bits(bits).to_string(),
            FloatKind::Float => format!("{:?}", f32::from_bits(bits as u32)),
            FloatKind::Double => format!("{:?}", f64::from_bits(bits as u64)),
            FloatKind::X86Fp80 => X87DoubleExtended::from_bits(bits).to_string(),
            FloatKind::Fp128 => Quad::from_bits(bits).to_string(),
            FloatKind::PpcFp128 => DoubleDouble::from_bits(bits).to_string(),
        }
    }

    /// A spelling of these bits that every release reads.
    pub fn portable(bits: u128, kind: FloatKind) -> String {
        let (low, high) = (bits as u64, (bits >> 64) as u64);
        match kind {
            FloatKind::Half => format!("0xH{bits:04X}"),
            FloatKind::Bfloat => format!("0xR{bits:04X}"),
            FloatKind::Float => portable_double(widened(bits as u32)),
            FloatKind::Double => portable_double(low),
            FloatKind::X86Fp80 => format!("0xK{bits:020X}"),
            FloatKind::Fp128 => format!("0xL{low:016X}{high:016X}"),
            FloatKind::PpcFp128 => format!("0xM{low:016X}{high:016X}"),
        }
    }
}

/// A short decimal if one is exact, and otherwise the bits.
fn portable_double(bits: u64) -> String {
    let decimal = format!("{:?}", f64::from_bits(bits));
    let is_plain = decimal.contains('.') && !decimal.contains('e');
    if is_plain && decimal.len() <= 12 { decimal } else { format!("0x{bits:016X}") }
}

/// The `double` of the same value. Unlike a conversion, this leaves a signalling NaN signalling.
fn widened(bits: u32) -> u64 {
    let value = f32::from_bits(bits);
    if !value.is_nan() {
        return f64::from(value).to_bits();
    }
    u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29
}

fn hexadecimal(digits: &str) -> Option<u128> {
    u128::from_str_radix(digits, 16).ok()
}

/// The digits after `f0x`.
fn exact_bits(digits: &str, kind: FloatKind) -> Reading {
    let width = digits.len() * 4;
    match hexadecimal(digits) {
        Some(bits) if width == kind.bits() as usize => {
            Ok(FloatLiteral { bits, form: Some(Form::FloatSpelling) })
        }
        _ => Err(FloatLiteralError::Width(width)),
    }
}

/// What follows `0x`: a letter that names the format, if it is not `double`, and the bits.
fn legacy_bits(text: &str, kind: FloatKind) -> Reading {
    let written = match text.as_bytes().first() {
        Some(b'H') => FloatKind::Half,
        Some(b'R') => FloatKind::Bfloat,
        Some(b'K') => FloatKind::X86Fp80,
        Some(b'L') => FloatKind::Fp128,
        Some(b'M') => FloatKind::PpcFp128,
        _ => return double_bits(text, kind),
    };
    if written.bits() != kind.bits() {
        return Err(FloatLiteralError::Width(written.bits() as usize));
    }
    let digits = &text[1..];
    // LLVM reads the wide formats as two words, and ignores any digits that are left over.
    let word = |start: usize, length: usize| {
        let end = digits.len().min(start + length);
        digits.get(start..end).and_then(hexadecimal).unwrap_or(0)
    };
    let bits = match written {
        FloatKind::X86Fp80 => word(0, 4) << 64 | word(4, 16),
        FloatKind::Fp128 | FloatKind::PpcFp128 if digits.len() < 16 => word(0, 16) << 64,
        FloatKind::Fp128 | FloatKind::PpcFp128 => word(16, 16) << 64 | word(0, 16),
        _ => match hexadecimal(digits) {
            Some(bits @ ..=0xffff) => bits,
            _ => return Err(FloatLiteralError::Width(digits.len() * 4)),
        },
    };
    Ok(FloatLiteral { bits, form: (written != kind).then_some(Form::FloatBitsOfOtherFormat) })
}

fn double_bits(digits: &str, kind: FloatKind) -> Reading {
    let Ok(double) = u64::from_str_radix(digits, 16) else {
        return Err(FloatLiteralError::Width(digits.len() * 4));
    };
    if kind.bits() > 64 {
        return Err(FloatLiteralError::Width(64));
    }
    let bits = narrowed(double, kind).ok_or(FloatLiteralError::Inexact)?;
    Ok(FloatLiteral { bits, form: None })
}

/// Until LLVM 23, a decimal is a `double` that the format must hold exactly. Since then it is rounded.
fn decimal(text: &str, kind: FloatKind) -> Reading {
    let double = text.parse::<f64>().ok().map(f64::to_bits);
    let exact = double.and_then(|double| narrowed(double, kind));
    match (exact, rounded(text, kind)) {
        (Some(bits), Ok(_)) => Ok(FloatLiteral { bits, form: None }),
        (Some(bits), Err(_)) => Ok(FloatLiteral { bits, form: Some(Form::FloatOutOfRange) }),
        (None, bits) => Ok(FloatLiteral { bits: bits?, form: Some(Form::RoundedFloat) }),
    }
}

/// A `double` in a format of at most 64 bits, if nothing is lost.
fn narrowed(double: u64, kind: FloatKind) -> Option<u128> {
    fn convert<F: Float>(double: Double) -> Option<u128>
    where
        Double: FloatConvert<F>,
    {
        let mut loses_info = false;
        let bits = double.convert(&mut loses_info).value.to_bits();
        // The conversion sets the quiet bit, which the literal did not have.
        let quiet_bit = u128::from(double.is_signaling()) << (F::PRECISION - 2);
        (!loses_info).then_some(bits & !quiet_bit)
    }
    let value = Double::from_bits(double.into());
    match kind {
        FloatKind::Half => convert::<Half>(value),
        FloatKind::Bfloat => convert::<BFloat>(value),
        FloatKind::Float => convert::<Single>(value),
        FloatKind::Double => Some(double.into()),
        FloatKind::X86Fp80 | FloatKind::Fp128 | FloatKind::PpcFp128 => None,
    }
}

/// A decimal or hexadecimal number, an infinity or a NaN, rounded to the format.
fn rounded(text: &str, kind: FloatKind) -> Result<u128, FloatLiteralError> {
    fn read<F: Float>(text: &str) -> Result<u128, FloatLiteralError> {
        let unsigned = text.strip_prefix('+').unwrap_or(text).replace("qnan", "nan");
        // The grammar has checked the form, so only a payload of over 128 bits fails here.
        let number = F::from_str_r(&unsigned, Round::NearestTiesToEven)
            .map_err(|_| FloatLiteralError::TooLong)?;
        if number.status.contains(Status::OVERFLOW) {
            return Err(FloatLiteralError::Overflow);
        }
        if number.status.contains(Status::UNDERFLOW) && number.value.is_zero() {
            return Err(FloatLiteralError::Underflow);
        }
        Ok(number.value.to_bits())
    }
    match kind {
        FloatKind::Half => read::<Half>(text),
        FloatKind::Bfloat => read::<BFloat>(text),
        FloatKind::Float => read::<Single>(text),
        FloatKind::Double => read::<Double>(text),
        FloatKind::X86Fp80 => read::<X87DoubleExtended>(text),
        FloatKind::Fp128 => read::<Quad>(text),
        FloatKind::PpcFp128 => {
            // `DoubleDouble` panics on a signalling NaN, and if its larger double overflows.
            let larger = read::<Double>(text)?;
            if Double::from_bits(larger).is_nan() { Ok(larger) } else { read::<DoubleDouble>(text) }
        }
    }
}

#[cfg(test)]
mod tests {
    use strum::IntoEnumIterator;

    use super::*;

    /// The bits are those that `llvm-as` 23 gives.
    #[test]
    fn each_spelling_has_llvms_bits() {
        use FloatKind::*;
        let rows = [
            (Float, "0.1", 0x3DCC_CCCD),
            (Float, "0x3FB99999A0000000", 0x3DCC_CCCD),
            (Float, "0x7FF4000000000000", 0x7FA0_0000),
            (Float, "-0x1.8p+1", 0xC040_0000),
            (Float, "+0x1.p1", 0x4000_0000),
            (Float, "+inf", 0x7F80_0000),
            (Float, "-qnan", 0xFFC0_0000),
            (Float, "+nan(0xFFFFFFFF)", 0x7FFF_FFFF),
            (Float, "-snan(0x1)", 0xFF80_0001),
            (Float, "+snan(0x0)", 0x7FA0_0000),
            (Half, "9.997550e-02", 0x2E66),
            (Half, "0xH1", 1),
            (X86Fp80, "1.5", 0x3FFF_C000_0000_0000_0000),
            (X86Fp80, "0xK1", 1 << 64),
            (Fp128, "0xL00000000000000013FFF000000000000", 0x3FFF << 112 | 1),
            (Fp128, "0xL1", 1 << 64),
            (PpcFp128, "1.0", 0x3FF0 << 48),
            (PpcFp128, "0xM3FF00000000000000000000000000001", 1 << 64 | 0x3FF0 << 48),
        ];
        for (kind, text, bits) in rows {
            assert_eq!(FloatLiteral::parse(text, kind).map(|read| read.bits), Ok(bits), "{text}");
        }
    }

    #[test]
    fn the_portable_spelling_reads_back_in_every_release() {
        let mut rng = fastrand::Rng::with_seed(0);
        for kind in FloatKind::iter() {
            for _ in 0..testkit::cases(2000) {
                // Clearing low bits gives the round numbers that are written in decimal.
                let cleared = rng.u32(..kind.bits());
                let bits = rng.u128(..) >> (128 - kind.bits()) >> cleared << cleared;
                let text = FloatLiteral::portable(bits, kind);
                let expected = FloatLiteral { bits, form: None };
                assert_eq!(FloatLiteral::parse(&text, kind), Ok(expected), "{text}");
            }
        }
    }
}
