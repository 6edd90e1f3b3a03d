//! The classes that a float can be in, as `llvm.is.fpclass` and `nofpclass` number them.
//!
//! On one class of each operand, most operations are monotone. So their results lie between those
//! that `semantics` gives at the ends of the classes.

use itertools::Itertools;

use crate::ir::{DenormalMode, Flags, FloatKind, Type, TypeKind};
use crate::semantics::{
    Approximation, BitVector, Cast, Choice, Datum, Evaluator, FloatBinary, FloatIntrinsic,
    LibraryFunction, Machine, NanRule, Operation, Operator, Promise, Pure, Scalar, Setting, Sign,
    Undefined, Word, integer_width,
};

bitflags::bitflags! {
    /// From the third on they are in the order of their values.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct FloatClasses: u16 {
        const SNAN = 1 << 0;
        const QNAN = 1 << 1;
        const NINF = 1 << 2;
        const NNORM = 1 << 3;
        const NSUB = 1 << 4;
        const NZERO = 1 << 5;
        const PZERO = 1 << 6;
        const PSUB = 1 << 7;
        const PNORM = 1 << 8;
        const PINF = 1 << 9;
    }
}

/// The width of the fraction, in the formats that are a sign, an exponent and a fraction.
pub fn fraction_width(kind: FloatKind) -> Option<u32> {
    match kind {
        FloatKind::Half => Some(10),
        FloatKind::Bfloat => Some(7),
        FloatKind::Float => Some(23),
        FloatKind::Double => Some(52),
        FloatKind::Fp128 => Some(112),
        FloatKind::X86Fp80 | FloatKind::PpcFp128 => None,
    }
}

fn format_of(ty: Type) -> Option<FloatKind> {
    match *ty.scalar().kind() {
        TypeKind::Float(kind) => fraction_width(kind).map(|_| kind),
        _ => None,
    }
}

/// What is known of one lane of an operand.
#[derive(Clone)]
pub enum Span {
    Classes(FloatClasses),
    Constant(Word),
    /// Any integer.
    Integer,
}

impl FloatClasses {
    pub const NAN: FloatClasses = Self::SNAN.union(Self::QNAN);
    pub const INFINITE: FloatClasses = Self::NINF.union(Self::PINF);
    pub const ZERO: FloatClasses = Self::NZERO.union(Self::PZERO);
    pub const SUBNORMAL: FloatClasses = Self::NSUB.union(Self::PSUB);
    pub const NEGATIVE: FloatClasses = Self::from_bits_retain(0b1111 << 2);

    pub fn applies_to(ty: Type) -> bool {
        format_of(ty).is_some()
    }

    /// Whether a scalar of a value of type `ty` is in one of them.
    pub fn hold<B: BitVector>(self, ty: Type, bits: &B) -> B::Bool {
        Promise::NoFpClass(self.bits().into()).is_broken_by(ty, bits)
    }

    pub fn of(ty: Type, bits: &Word) -> FloatClasses {
        FloatClasses::all().iter().find(|class| class.hold(ty, bits)).unwrap_or(FloatClasses::all())
    }

    /// With all the numbers between its least and its greatest.
    fn hull(self) -> FloatClasses {
        let numbers = (self - Self::NAN).bits();
        if numbers == 0 {
            return self;
        }
        self | Self::from_bits_truncate((2 << numbers.ilog2()) - (1 << numbers.trailing_zeros()))
    }

    /// With the zeros that flushing or `nsz` may make of its members.
    fn loosened(mut self, flushes: bool, flags: Flags) -> FloatClasses {
        if flushes && self.intersects(Self::SUBNORMAL)
            || flags.contains(Flags::NSZ) && self.intersects(Self::ZERO)
        {
            self |= Self::ZERO;
        }
        self
    }

    /// The classes of the results that are not poison.
    pub fn transfer(
        setting: Setting<'_>,
        operation: &Operation<'_>,
        operands: &[Span],
    ) -> FloatClasses {
        let flags = operation.flags;
        let may_flush = |&ty: &Type| {
            format_of(ty)
                .is_some_and(|kind| setting.denormals.mode_of(kind) != DenormalMode::default())
        };
        let flushes = operation.operands.iter().chain([&operation.result]).any(may_flush);
        let loosened = operands.iter().zip(&operation.operands).map(|(span, &ty)| match span {
            Span::Constant(bits)
                if ty.scalar().is_float() && (flushes || flags.contains(Flags::NSZ)) =>
            {
                Span::Classes(FloatClasses::of(ty, bits).loosened(flushes, flags))
            }
            Span::Classes(classes) => Span::Classes(classes.loosened(flushes, flags)),
            span => span.clone(),
        });
        let is_rewritten =
            flags.intersects(Flags::REASSOC | Flags::ARCP | Flags::CONTRACT | Flags::AFN);
        let exact = if is_rewritten { None } else { of_exact(operation, &loosened.collect_vec()) };
        let mut result = exact.unwrap_or(Self::all()).loosened(flushes, flags);
        if result.intersects(Self::NAN) {
            result |= Self::NAN;
        }
        if flags.contains(Flags::NNAN) {
            result -= Self::NAN;
        }
        if flags.contains(Flags::NINF) {
            result -= Self::INFINITE;
        }
        result
    }
}

fn of_exact(operation: &Operation<'_>, operands: &[Span]) -> Option<FloatClasses> {
    use FloatIntrinsic as F;
    format_of(operation.result)?;
    let classes = |index: usize| match &operands[index] {
        Span::Classes(classes) => *classes,
        Span::Constant(bits) => FloatClasses::of(operation.operands[index], bits),
        Span::Integer => FloatClasses::all(),
    };
    let nan_if =
        |index, causes: FloatClasses| match classes(index).intersects(causes | FloatClasses::NAN) {
            true => FloatClasses::NAN,
            false => FloatClasses::empty(),
        };
    let numbers = FloatClasses::all() - FloatClasses::NAN;
    Some(match operation.operator {
        Operator::Float(FloatBinary::Rem) => {
            (numbers - FloatClasses::INFINITE)
                | nan_if(0, FloatClasses::INFINITE)
                | nan_if(1, FloatClasses::ZERO)
        }
        Operator::Intrinsic(Pure::Float(F::Library(function))) => match function {
            LibraryFunction::Sin | LibraryFunction::Cos => {
                (numbers - FloatClasses::INFINITE) | nan_if(0, FloatClasses::INFINITE)
            }
            LibraryFunction::Exp | LibraryFunction::Exp2 | LibraryFunction::Exp10 => {
                (numbers - FloatClasses::NEGATIVE) | nan_if(0, FloatClasses::empty())
            }
            LibraryFunction::Log | LibraryFunction::Log2 | LibraryFunction::Log10 => {
                numbers | nan_if(0, FloatClasses::NEGATIVE - FloatClasses::NZERO)
            }
            _ => return None,
        },
        // Either zero may win, and a signalling NaN may.
        Operator::Intrinsic(Pure::Float(F::Extremum(_, NanRule::IgnoreQuiet))) => {
            let is_signalling = (classes(0) | classes(1)).contains(FloatClasses::SNAN);
            let result = at_corners(operation, operands)?.loosened(false, Flags::NSZ);
            if is_signalling { result | FloatClasses::NAN } else { result }
        }
        Operator::Float(_)
        | Operator::FNeg
        | Operator::Cast(Cast::FloatToFloat | Cast::IntegerToFloat(_))
        | Operator::Intrinsic(Pure::Float(
            F::Fabs | F::Canonicalize | F::Sqrt | F::Round(_) | F::Extremum(..),
        )) => at_corners(operation, operands)?,
        _ => return None,
    })
}

/// The ends of each stretch of an operand's values.
fn pieces(span: &Span, ty: Type, operator: Operator<'_>) -> Option<Vec<Vec<Word>>> {
    let classes = match (span, operator) {
        (Span::Constant(bits), _) => return Some(vec![vec![bits.clone()]]),
        (Span::Integer, Operator::Cast(Cast::IntegerToFloat(sign))) => {
            let width = integer_width(ty.scalar()).filter(|width| *width > 1)?;
            let number = |value| Word::from_i64(width, value);
            let mut pieces = vec![vec![number(0)], vec![number(1), Word::greatest(width, sign)]];
            pieces
                .extend((sign == Sign::Signed).then(|| vec![number(-1), Word::least(width, sign)]));
            return Some(pieces);
        }
        (Span::Integer, _) => return None,
        (Span::Classes(classes), _) => *classes,
    };
    let kind = format_of(ty)?;
    let (sign, normal) = (1u128 << (kind.bits() - 1), 1u128 << fraction_width(kind)?);
    let infinity = sign - normal;
    let ends = |class: FloatClasses| {
        let magnitudes = match class {
            _ if FloatClasses::NAN.contains(class) => vec![infinity | normal >> 1],
            _ if FloatClasses::INFINITE.contains(class) => vec![infinity],
            _ if FloatClasses::ZERO.contains(class) => vec![0],
            _ if FloatClasses::SUBNORMAL.contains(class) => vec![1, normal - 1],
            _ => vec![normal, infinity - 1],
        };
        let sign = if FloatClasses::NEGATIVE.contains(class) { sign } else { 0 };
        magnitudes.into_iter().map(|magnitude| Word::new(kind.bits(), sign | magnitude)).collect()
    };
    Some(classes.iter().map(ends).collect())
}

fn at_corners(operation: &Operation<'_>, operands: &[Span]) -> Option<FloatClasses> {
    let types = operation.operands.iter().map(|ty| ty.scalar());
    let scalar = Operation {
        flags: Flags::empty(),
        result: operation.result.scalar(),
        operands: types.collect(),
        ..*operation
    };
    let all_pieces =
        operands.iter().zip(&scalar.operands).map(|(span, &ty)| pieces(span, ty, scalar.operator));
    let all_pieces: Vec<_> = all_pieces.collect::<Option<_>>()?;
    let mut result = FloatClasses::empty();
    for chosen in all_pieces.iter().multi_cartesian_product() {
        let mut classes = FloatClasses::empty();
        for corner in chosen.into_iter().multi_cartesian_product() {
            let corner =
                corner.into_iter().map(|bits| Datum::from(Scalar::new(bits.clone()))).collect_vec();
            let mut machine = Ordinary;
            let value = Evaluator::new(Setting::default(), &mut machine)
                .evaluate(&scalar, &corner.iter().collect_vec())
                .ok()?;
            classes |= FloatClasses::of(scalar.result, &value.as_scalar()?.bits);
        }
        // A sum is zero only if it is exactly so, and then it is +0 unless both terms are -0.
        let is_sum =
            matches!(scalar.operator, Operator::Float(FloatBinary::Add | FloatBinary::Sub));
        result |=
            if is_sum { (classes.hull() - FloatClasses::NZERO) | classes } else { classes.hull() };
    }
    Some(result)
}

/// A machine that makes the most ordinary choices.
struct Ordinary;

impl Machine<Word> for Ordinary {
    fn choose(&mut self, choice: Choice) -> Word {
        Word::from_i64(choice.width, 0)
    }

    fn undefined_if(&mut self, _: bool, _: Undefined) {}

    fn approximated(&mut self, _: Approximation) {}
}
