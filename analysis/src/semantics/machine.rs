//! What an evaluation asks of whoever runs it, and what it tells them.

use super::datum::Scalar;
use super::theory::BitVector;
use crate::ir::{
    Constant, DataLayout, DenormalEnvironment, DenormalKind, DenormalMode, Flags, Function, Module,
    Type,
};

/// What operations mean in one function.
#[derive(Clone, Copy, Default)]
pub struct Setting<'a> {
    /// `None` if the target's layout is not known. Nothing that depends on it is then evaluated.
    pub layout: Option<&'a DataLayout>,
    pub denormals: DenormalEnvironment,
    /// Without it, no scalable vector is evaluated.
    pub vscale: Option<u32>,
}

impl<'a> Setting<'a> {
    pub fn of(module: &'a Module, function: &Function) -> Setting<'a> {
        let attributes = module.attributes(&function.attributes);
        let mut denormals = attributes.denormal_environment();
        if !attributes.is_complete() {
            let any = DenormalMode { output: DenormalKind::Dynamic, input: DenormalKind::Dynamic };
            denormals = DenormalEnvironment { default: any, float: any };
        }
        Setting {
            layout: module.has_exact_layout().then(|| module.layout()),
            denormals,
            vscale: None,
        }
    }
}

/// Whoever runs an evaluation: a constant folder, an interpreter, or the builder of a solver's query.
///
/// `undef` is one of its choices. A machine that follows uninitialised bits from value to value does
/// so in its own `BitVector`, which marks the bits that it chose for `undef` until `freeze` is called.
pub trait Machine<B: BitVector> {
    /// Any value of `choice.width` bits is right. Zero is the most ordinary outcome.
    fn choose(&mut self, choice: Choice) -> B;

    /// Behaviour is undefined where `condition` holds, and the result then means nothing.
    fn undefined_if(&mut self, condition: B::Bool, cause: Undefined);

    /// The language allows other results than the one that is given, and `choose` does not reach them.
    fn approximated(&mut self, cause: Approximation);

    /// Where `condition` holds, the operation makes poison, rather than passing it on.
    fn poisoned_if(&mut self, _condition: &B::Bool, _cause: PoisonCause) {}

    /// Bits that every later use sees alike.
    fn freeze(&mut self, bits: &B) -> B {
        bits.clone()
    }

    /// The pointer that a global, a `blockaddress` or the like stands for.
    fn address_of(&mut self, _constant: &Constant) -> Option<Scalar<B>> {
        None
    }

    /// Whether an address is inside an object or just past its end, be the object live or not.
    fn is_in_bounds(&mut self, _object: &B, _address: &B) -> Option<B::Bool> {
        None
    }

    /// `ptrtoint` has made a pointer's object one that `inttoptr` may reach.
    fn expose(&mut self, _pointer: &Scalar<B>) {}

    /// The object that `inttoptr` reaches at an address.
    fn exposed_object(&mut self, _address: &B) -> Option<B> {
        None
    }

    /// What `addrspacecast` does to an address, which is up to the target.
    fn cast_address(&mut self, _address: &B, _from: Type, _to: Type) -> Option<B> {
        None
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Choice {
    pub kind: ChoiceKind,
    /// Tells apart the choices of one evaluator. A choice that cannot matter is counted although it
    /// is not asked for, so a number means the same in a term as in a run.
    pub number: u32,
    pub width: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ChoiceKind {
    Undef,
    /// What `freeze` makes of poison.
    Freeze,
    /// The sign and payload of a NaN, and whether a signalling one counts as quiet.
    NaN,
    SignOfZero,
    /// Whether a denormal number becomes zero.
    Flush,
    /// Whether `llvm.fmuladd` rounds its product.
    Fusion,
    /// A result that is left open but is not poison, such as that of an `llvm.lround` that overflows.
    Unspecified,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Undefined {
    ZeroDivisor,
    PoisonDivisor,
    /// The lowest signed value, or poison, is divided by -1.
    DivisionOverflow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PoisonCause {
    /// The promise of this one flag is broken.
    Flag(Flags),
    /// A shift by the width or more.
    OversizedShift,
    /// A float has no value in the integer type.
    OutOfRange,
    /// A vector has no such lane.
    NoSuchLane,
    /// An argument such as that of `llvm.ctlz` makes poison of this operand.
    Argument,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Approximation {
    /// `reassoc`, `arcp`, `contract` or `afn` allows the computation to be rewritten.
    FastMath,
    /// The result is that of the host's maths library, in `double`.
    Library,
    /// No standard fixes the arithmetic of `ppc_fp128`.
    DoubleDouble,
}

/// Why an operation or a constant has no value here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unsupported {
    /// It has no values to compute with, or too many bits or members.
    Type(Type),
    /// It depends on a data layout that is not known.
    Layout,
    /// It depends on an address or an object, and the machine has none.
    Address,
    /// Its operands are not of the types that it takes.
    Malformed,
}
