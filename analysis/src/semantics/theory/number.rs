//! Floats as numbers, in every format.
//!
//! `float` and `double` use the host's arithmetic where IEEE 754 fixes its result. The rest is done
//! in software, and goes from one format to another through `fp128`, which holds all their values.

use std::cmp::Ordering;

use dashu_int::ops::{SquareRootRem, UnsignedAbs};
use dashu_int::{IBig, UBig};
use rustc_apfloat::ieee::{BFloat, Double, Half, IeeeFloat, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::{DoubleDouble, FallbackS};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::traits::{FloatClass, FloatOp, LibraryFunction, Rounding};
use crate::ir::FloatKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    pub kind: FloatKind,
    pub bits: u128,
}

/// A format's bits, and the type that computes with them.
trait Format: Float + FloatConvert<Quad> {
    fn read(bits: u128) -> Self {
        Self::from_bits(bits)
    }

    fn write(self) -> u128 {
        self.to_bits()
    }
}

impl Format for Half {}
impl Format for BFloat {}
impl Format for Single {}
impl Format for Double {}
impl Format for X87DoubleExtended {}
impl Format for Quad {}

/// A `ppc_fp128` is the sum of two doubles. Here that sum is rounded to 106 bits.
type DoubleSum = IeeeFloat<FallbackS<Double>>;

impl Format for DoubleSum {
    fn read(bits: u128) -> DoubleSum {
        let (large, small) =
            (Double::from_bits(bits as u64 as u128), Double::from_bits(bits >> 64));
        if !large.is_finite_non_zero() {
            return converted(large);
        }
        (converted::<_, DoubleSum>(large) + converted(small)).value
    }

    fn write(self) -> u128 {
        let exact: Quad = converted(self);
        let large: Double = converted(exact);
        if !large.is_finite_non_zero() {
            return large.to_bits();
        }
        let small: Double = converted((exact - converted(large)).value);
        small.to_bits() << 64 | large.to_bits()
    }
}

fn converted<From: FloatConvert<To>, To: Float>(number: From) -> To {
    number.convert(&mut false).value
}

/// Evaluates `$body` with `$format` naming the type that computes in a format.
macro_rules! in_format {
    ($kind:expr, $format:ident => $body:expr) => {
        match $kind {
            FloatKind::Half => {
                type $format = Half;
                $body
            }
            FloatKind::Bfloat => {
                type $format = BFloat;
                $body
            }
            FloatKind::Float => {
                type $format = Single;
                $body
            }
            FloatKind::Double => {
                type $format = Double;
                $body
            }
            FloatKind::X86Fp80 => {
                type $format = X87DoubleExtended;
                $body
            }
            FloatKind::Fp128 => {
                type $format = Quad;
                $body
            }
            FloatKind::PpcFp128 => {
                type $format = DoubleSum;
                $body
            }
        }
    };
}

impl Number {
    fn to_quad(self) -> Quad {
        in_format!(self.kind, F => converted(F::read(self.bits)))
    }

    fn from_quad(kind: FloatKind, quad: Quad) -> Number {
        Number { kind, bits: in_format!(kind, F => converted::<_, F>(quad).write()) }
    }

    /// The value of a `float` or `double`.
    fn on_host(self) -> Option<f64> {
        match self.kind {
            FloatKind::Float => Some(f32::from_bits(self.bits as u32).into()),
            FloatKind::Double => Some(f64::from_bits(self.bits as u64)),
            _ => None,
        }
    }

    fn from_host(kind: FloatKind, value: f64) -> Number {
        match kind {
            FloatKind::Float => Number { kind, bits: (value as f32).to_bits().into() },
            FloatKind::Double => Number { kind, bits: value.to_bits().into() },
            _ => Number::from_quad(kind, converted(Double::from_bits(value.to_bits().into()))),
        }
    }

    pub(super) fn in_format(self, kind: FloatKind) -> Number {
        match self.on_host() {
            Some(value) => Number::from_host(kind, value),
            None => Number::from_quad(kind, self.to_quad()),
        }
    }

    pub(super) fn nearest_to(kind: FloatKind, integer: IBig) -> Number {
        if let Ok(small) = i32::try_from(&integer) {
            return Number::from_host(kind, small.into());
        }
        let is_negative = integer < IBig::ZERO;
        let magnitude = integer.unsigned_abs();
        let bits = in_format!(kind, F => {
            let nearest = nearest::<F>(&magnitude, 0);
            if is_negative { -nearest } else { nearest }.write()
        });
        Number { kind, bits }
    }

    /// The integer part. That of a NaN or an infinity is zero.
    pub(super) fn integer_part(self) -> IBig {
        if let Some(small) = self.on_host().filter(|value| value.abs() < 1e18) {
            return (small as i64).into();
        }
        let quad = self.to_quad();
        if !quad.is_finite_non_zero() {
            return IBig::ZERO;
        }
        let (significand, exponent) = decompose(quad);
        let shift = exponent.unsigned_abs() as usize;
        let magnitude =
            IBig::from(if exponent < 0 { significand >> shift } else { significand << shift });
        if quad.is_negative() { -magnitude } else { magnitude }
    }

    pub(super) fn order(self, other: Number) -> Option<Ordering> {
        if let (Some(a), Some(b)) = (self.on_host(), other.on_host()) {
            return a.partial_cmp(&b);
        }
        if self.kind == FloatKind::PpcFp128 {
            let (a, b) = (DoubleDouble::from_bits(self.bits), DoubleDouble::from_bits(other.bits));
            return a.partial_cmp(&b);
        }
        self.to_quad().partial_cmp(&other.to_quad())
    }

    pub(super) fn is_in(self, class: FloatClass) -> bool {
        // The larger double decides the class of a `ppc_fp128`.
        if self.kind == FloatKind::PpcFp128 {
            return Number { kind: FloatKind::Double, bits: self.bits as u64 as u128 }.is_in(class);
        }
        in_format!(self.kind, F => {
            let number = F::read(self.bits);
            match class {
                FloatClass::NaN => number.is_nan(),
                FloatClass::Infinite => number.is_infinite(),
                FloatClass::Zero => number.is_zero(),
                FloatClass::Subnormal => number.is_denormal(),
            }
        })
    }

    pub(super) fn compute(self, operation: FloatOp, others: &[&Number]) -> Number {
        let operand = |index: usize| others.get(index).map_or(self, |other| **other);
        let (second, third) = (operand(0), operand(1));
        if let (Some(a), Some(b)) = (self.on_host(), second.on_host())
            && let Some(result) = compute_on_host(operation, a, b)
        {
            return Number::from_host(self.kind, result);
        }
        if let (FloatOp::Fma, FloatKind::Double) = (operation, self.kind) {
            let [a, b, c] = [self, second, third].map(|it| f64::from_bits(it.bits as u64));
            return Number::from_host(self.kind, a.mul_add(b, c));
        }
        let bits = in_format!(self.kind, F => {
            let [a, b, c] = [self, second, third].map(|operand| F::read(operand.bits));
            compute_in_software(operation, a, b, c).write()
        });
        Number { bits, ..self }
    }
}

/// A `double` has over twice the digits of a `float`, so for these operations it does no harm to
/// round first to one and then to the other.
fn compute_on_host(operation: FloatOp, a: f64, b: f64) -> Option<f64> {
    match operation {
        FloatOp::Add => Some(a + b),
        FloatOp::Sub => Some(a - b),
        FloatOp::Mul => Some(a * b),
        FloatOp::Div => Some(a / b),
        FloatOp::Sqrt => Some(a.sqrt()),
        FloatOp::Round(Rounding::TowardZero) => Some(a.trunc()),
        FloatOp::Library(function) => Some(call_library(function, a, b)),
        FloatOp::Remainder | FloatOp::Fma | FloatOp::Round(_) => None,
    }
}

fn compute_in_software<F: Format>(operation: FloatOp, a: F, b: F, c: F) -> F
where
    Quad: FloatConvert<F>,
{
    match operation {
        FloatOp::Add => (a + b).value,
        FloatOp::Sub => (a - b).value,
        FloatOp::Mul => (a * b).value,
        FloatOp::Div => (a / b).value,
        FloatOp::Remainder => a.ieee_rem(b).value,
        FloatOp::Fma => a.mul_add(b, c).value,
        FloatOp::Sqrt => square_root(a),
        FloatOp::Round(rounding) => a.round_to_integral(rounding.into()).value,
        FloatOp::Library(function) => {
            let on_host = |operand: F| {
                let double = converted::<Quad, Double>(converted(operand));
                f64::from_bits(double.to_bits() as u64)
            };
            let result = call_library(function, on_host(a), on_host(b));
            converted(converted::<_, Quad>(Double::from_bits(result.to_bits().into())))
        }
    }
}

impl From<Rounding> for Round {
    fn from(rounding: Rounding) -> Round {
        match rounding {
            Rounding::TiesToEven => Round::NearestTiesToEven,
            Rounding::TiesToAway => Round::NearestTiesToAway,
            Rounding::Up => Round::TowardPositive,
            Rounding::Down => Round::TowardNegative,
            Rounding::TowardZero => Round::TowardZero,
        }
    }
}

fn call_library(function: LibraryFunction, a: f64, b: f64) -> f64 {
    match function {
        LibraryFunction::Sin => a.sin(),
        LibraryFunction::Cos => a.cos(),
        LibraryFunction::Tan => a.tan(),
        LibraryFunction::Asin => a.asin(),
        LibraryFunction::Acos => a.acos(),
        LibraryFunction::Atan => a.atan(),
        LibraryFunction::Atan2 => a.atan2(b),
        LibraryFunction::Sinh => a.sinh(),
        LibraryFunction::Cosh => a.cosh(),
        LibraryFunction::Tanh => a.tanh(),
        LibraryFunction::Exp => a.exp(),
        LibraryFunction::Exp2 => a.exp2(),
        LibraryFunction::Exp10 => 10f64.powf(a),
        LibraryFunction::Log => a.ln(),
        LibraryFunction::Log2 => a.log2(),
        LibraryFunction::Log10 => a.log10(),
        LibraryFunction::Pow => a.powf(b),
    }
}

/// The magnitude of a finite number that is not zero, as an integer times a power of two.
fn decompose(number: Quad) -> (UBig, i32) {
    let exponent = number.ilogb() - (Quad::PRECISION as i32 - 1);
    (number.abs().scalbn(-exponent).to_u128(128).value.into(), exponent)
}

/// The number nearest to `significand` times 2 to the `exponent`.
fn nearest<F: Float>(significand: &UBig, exponent: i32) -> F {
    let text = format!("0x{significand:x}p{exponent}");
    F::from_str_r(&text, Round::NearestTiesToEven).map_or(F::NAN, |parsed| parsed.value)
}

fn square_root<F: Format>(number: F) -> F {
    if number.is_negative() && !number.is_zero() {
        return F::NAN;
    }
    if !number.is_finite_non_zero() {
        return number;
    }
    let (significand, exponent) = decompose(converted(number));
    // The root gets more bits than any format keeps, and its last says whether it is exact.
    let shift = 128 + exponent.rem_euclid(2);
    let (root, remainder) = (significand << shift as usize).sqrt_rem();
    let root = root << 1 | UBig::from(!remainder.is_zero());
    nearest(&root, (exponent - shift) / 2 - 1)
}
