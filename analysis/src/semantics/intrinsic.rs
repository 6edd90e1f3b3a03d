//! The intrinsics that have a meaning here, and the part that each of their arguments plays.

use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use strum::Display;

use super::theory::{Checked, LibraryFunction, Rounding, Sign};
use super::x86::X86Intrinsic;
use crate::ir::{Body, Call, Instruction, Intrinsic, Operand};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntrinsicId {
    Pure(Pure),
    /// `llvm.memcpy`, `llvm.memmove`, `llvm.memset` and their inline forms.
    Transfer,
    /// The same, by unordered atomic accesses.
    AtomicTransfer,
    /// Any other access through its arguments: masked, strided, or of a pattern.
    Access,
    LifetimeStart,
    LifetimeEnd,
    Assume,
    /// `llvm.dbg.*`.
    DebugInfo,
    NoAliasScopeDecl,
    Deoptimize,
    SetJmp,
    /// Its result is based on its first argument, with the same address.
    InvariantGroupBarrier,
    ThreadLocalAddress,
    Tapir(Tapir),
}

/// The intrinsics whose result depends only on their arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pure {
    /// Its result is its first argument, as that of `llvm.expect` is.
    Identity,
    Integer(IntegerIntrinsic),
    WithOverflow(Checked, Sign),
    Float(FloatIntrinsic),
    FloatPair(FloatPair),
    PtrMask,
    Reduce(Reduction),
    Vector(VectorIntrinsic),
    X86(X86Intrinsic),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntegerIntrinsic {
    Abs,
    Extremum(Extremum, Sign),
    /// `llvm.scmp` and `llvm.ucmp`.
    Compare(Sign),
    AddSat(Sign),
    SubSat(Sign),
    ShlSat(Sign),
    Ctpop,
    Ctlz,
    Cttz,
    Bswap,
    BitReverse,
    Fshl,
    Fshr,
    Clmul,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extremum {
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatIntrinsic {
    Fabs,
    CopySign,
    Canonicalize,
    IsFpClass,
    Sqrt,
    Fma,
    FmulAdd,
    Round(Rounding),
    /// `llvm.lround` and `llvm.lrint`.
    RoundToInteger(Rounding),
    /// `llvm.fptosi.sat` and `llvm.fptoui.sat`.
    ToIntegerSat(Sign),
    Extremum(Extremum, NanRule),
    Library(LibraryFunction),
    Powi,
    Ldexp,
}

/// The intrinsics that make a struct of two results from one float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatPair {
    Frexp,
    Modf,
    SinCos,
}

/// What a minimum or maximum of floats makes of a NaN and a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NanRule {
    /// `llvm.minimum`: a NaN.
    Propagate,
    /// `llvm.minimumnum`: the number.
    Ignore,
    /// `llvm.minnum`: the number, unless the NaN is signalling.
    IgnoreQuiet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorIntrinsic {
    Reverse,
    Extract,
    Insert,
    StepVector,
    ActiveLaneMask,
    VScale,
}

/// An operation that folds many values into one. It is shown as its opcode or intrinsic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Reduction {
    Add,
    Mul,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    FAdd,
    FMul,
    MinNum,
    MaxNum,
    Minimum,
    Maximum,
}

/// The intrinsics that OpenCilk adds to LLVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tapir {
    SyncRegionStart,
    SyncUnwind,
    DetachedRethrow,
    FrameCreate,
    FrameUse,
    FrameEnd,
    FrameResume,
    /// It keeps a load from moving into a task frame, and has no result.
    FrameLoadGuard,
    /// `llvm.frameaddress`, of the frame that the task will have.
    FrameAddress,
    GrainSize,
    RuntimeStart,
    RuntimeEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Value,
    /// A pointer, or a vector of them, that is read through.
    Read,
    Written,
    /// How many bytes are read or written from each pointer on.
    Length,
    /// A literal `i1` that makes the accesses volatile.
    Volatile,
    /// Any other argument that must stay a literal.
    Literal,
    /// The object whose lifetime starts or ends.
    Object,
}

/// A name without `llvm.`, and the roles of its arguments. With no roles, all are plain values.
/// An intrinsic whose arguments changed between releases has a row for each form.
pub(super) type Row = (&'static str, IntrinsicId, &'static [Role]);

pub(super) const ROWS: &[Row] = {
    use self::Extremum::{Max, Min};
    use FloatIntrinsic as F;
    use IntegerIntrinsic as I;
    use IntrinsicId as Id;
    use LibraryFunction as L;
    use Role::*;
    use Sign::{Signed, Unsigned};

    const fn pure(name: &'static str, id: Pure) -> Row {
        (name, Id::Pure(id), &[])
    }
    const fn integer(name: &'static str, id: IntegerIntrinsic) -> Row {
        pure(name, Pure::Integer(id))
    }
    const fn float(name: &'static str, id: FloatIntrinsic) -> Row {
        pure(name, Pure::Float(id))
    }
    const fn tapir(name: &'static str, id: Tapir) -> Row {
        (name, Id::Tapir(id), &[])
    }
    const VECTOR_EXTRACT: Id = Id::Pure(Pure::Vector(VectorIntrinsic::Extract));
    const VECTOR_INSERT: Id = Id::Pure(Pure::Vector(VectorIntrinsic::Insert));
    const ORDERED_COUNTER: &[Role] =
        &[Written, Value, Literal, Literal, Volatile, Literal, Literal, Literal];

    &[
        pure("expect", Pure::Identity),
        ("expect.with.probability", Id::Pure(Pure::Identity), &[Value, Value, Literal]),
        pure("ssa.copy", Pure::Identity),
        pure("arithmetic.fence", Pure::Identity),
        pure("ptrmask", Pure::PtrMask),
        ("abs", Id::Pure(Pure::Integer(I::Abs)), &[Value, Literal]),
        ("ctlz", Id::Pure(Pure::Integer(I::Ctlz)), &[Value, Literal]),
        ("cttz", Id::Pure(Pure::Integer(I::Cttz)), &[Value, Literal]),
        integer("ctpop", I::Ctpop),
        integer("smin", I::Extremum(Min, Signed)),
        integer("smax", I::Extremum(Max, Signed)),
        integer("umin", I::Extremum(Min, Unsigned)),
        integer("umax", I::Extremum(Max, Unsigned)),
        integer("scmp", I::Compare(Signed)),
        integer("ucmp", I::Compare(Unsigned)),
        integer("sadd.sat", I::AddSat(Signed)),
        integer("uadd.sat", I::AddSat(Unsigned)),
        integer("ssub.sat", I::SubSat(Signed)),
        integer("usub.sat", I::SubSat(Unsigned)),
        integer("sshl.sat", I::ShlSat(Signed)),
        integer("ushl.sat", I::ShlSat(Unsigned)),
        integer("bswap", I::Bswap),
        integer("bitreverse", I::BitReverse),
        integer("fshl", I::Fshl),
        integer("fshr", I::Fshr),
        integer("clmul", I::Clmul),
        pure("sadd.with.overflow", Pure::WithOverflow(Checked::Add, Signed)),
        pure("uadd.with.overflow", Pure::WithOverflow(Checked::Add, Unsigned)),
        pure("ssub.with.overflow", Pure::WithOverflow(Checked::Sub, Signed)),
        pure("usub.with.overflow", Pure::WithOverflow(Checked::Sub, Unsigned)),
        pure("smul.with.overflow", Pure::WithOverflow(Checked::Mul, Signed)),
        pure("umul.with.overflow", Pure::WithOverflow(Checked::Mul, Unsigned)),
        float("fabs", F::Fabs),
        float("copysign", F::CopySign),
        float("canonicalize", F::Canonicalize),
        ("is.fpclass", Id::Pure(Pure::Float(F::IsFpClass)), &[Value, Literal]),
        float("sqrt", F::Sqrt),
        float("fma", F::Fma),
        float("fmuladd", F::FmulAdd),
        float("floor", F::Round(Rounding::Down)),
        float("ceil", F::Round(Rounding::Up)),
        float("trunc", F::Round(Rounding::TowardZero)),
        float("round", F::Round(Rounding::TiesToAway)),
        float("roundeven", F::Round(Rounding::TiesToEven)),
        float("rint", F::Round(Rounding::TiesToEven)),
        float("nearbyint", F::Round(Rounding::TiesToEven)),
        float("lround", F::RoundToInteger(Rounding::TiesToAway)),
        float("llround", F::RoundToInteger(Rounding::TiesToAway)),
        float("lrint", F::RoundToInteger(Rounding::TiesToEven)),
        float("llrint", F::RoundToInteger(Rounding::TiesToEven)),
        float("fptosi.sat", F::ToIntegerSat(Signed)),
        float("fptoui.sat", F::ToIntegerSat(Unsigned)),
        float("minnum", F::Extremum(Min, NanRule::IgnoreQuiet)),
        float("maxnum", F::Extremum(Max, NanRule::IgnoreQuiet)),
        float("minimum", F::Extremum(Min, NanRule::Propagate)),
        float("maximum", F::Extremum(Max, NanRule::Propagate)),
        float("minimumnum", F::Extremum(Min, NanRule::Ignore)),
        float("maximumnum", F::Extremum(Max, NanRule::Ignore)),
        float("sin", F::Library(L::Sin)),
        float("cos", F::Library(L::Cos)),
        float("tan", F::Library(L::Tan)),
        float("asin", F::Library(L::Asin)),
        float("acos", F::Library(L::Acos)),
        float("atan", F::Library(L::Atan)),
        float("atan2", F::Library(L::Atan2)),
        float("sinh", F::Library(L::Sinh)),
        float("cosh", F::Library(L::Cosh)),
        float("tanh", F::Library(L::Tanh)),
        float("exp", F::Library(L::Exp)),
        float("exp2", F::Library(L::Exp2)),
        float("exp10", F::Library(L::Exp10)),
        float("log", F::Library(L::Log)),
        float("log2", F::Library(L::Log2)),
        float("log10", F::Library(L::Log10)),
        float("pow", F::Library(L::Pow)),
        float("powi", F::Powi),
        float("ldexp", F::Ldexp),
        pure("frexp", Pure::FloatPair(FloatPair::Frexp)),
        pure("modf", Pure::FloatPair(FloatPair::Modf)),
        pure("sincos", Pure::FloatPair(FloatPair::SinCos)),
        pure("vector.reduce.add", Pure::Reduce(Reduction::Add)),
        pure("vector.reduce.mul", Pure::Reduce(Reduction::Mul)),
        pure("vector.reduce.and", Pure::Reduce(Reduction::And)),
        pure("vector.reduce.or", Pure::Reduce(Reduction::Or)),
        pure("vector.reduce.xor", Pure::Reduce(Reduction::Xor)),
        pure("vector.reduce.smin", Pure::Reduce(Reduction::SMin)),
        pure("vector.reduce.smax", Pure::Reduce(Reduction::SMax)),
        pure("vector.reduce.umin", Pure::Reduce(Reduction::UMin)),
        pure("vector.reduce.umax", Pure::Reduce(Reduction::UMax)),
        pure("vector.reduce.fadd", Pure::Reduce(Reduction::FAdd)),
        pure("vector.reduce.fmul", Pure::Reduce(Reduction::FMul)),
        pure("vector.reduce.fmin", Pure::Reduce(Reduction::MinNum)),
        pure("vector.reduce.fmax", Pure::Reduce(Reduction::MaxNum)),
        pure("vector.reduce.fminimum", Pure::Reduce(Reduction::Minimum)),
        pure("vector.reduce.fmaximum", Pure::Reduce(Reduction::Maximum)),
        pure("vector.reverse", Pure::Vector(VectorIntrinsic::Reverse)),
        ("vector.extract", VECTOR_EXTRACT, &[Value, Literal]),
        ("vector.insert", VECTOR_INSERT, &[Value, Value, Literal]),
        pure("stepvector", Pure::Vector(VectorIntrinsic::StepVector)),
        pure("get.active.lane.mask", Pure::Vector(VectorIntrinsic::ActiveLaneMask)),
        pure("vscale", Pure::Vector(VectorIntrinsic::VScale)),
        ("memcpy", Id::Transfer, &[Written, Read, Length, Volatile]),
        ("memcpy", Id::Transfer, &[Written, Read, Length, Literal, Volatile]),
        ("memcpy.inline", Id::Transfer, &[Written, Read, Length, Volatile]),
        ("memmove", Id::Transfer, &[Written, Read, Length, Volatile]),
        ("memmove", Id::Transfer, &[Written, Read, Length, Literal, Volatile]),
        ("memset", Id::Transfer, &[Written, Value, Length, Volatile]),
        ("memset", Id::Transfer, &[Written, Value, Length, Literal, Volatile]),
        ("memset.inline", Id::Transfer, &[Written, Value, Length, Volatile]),
        ("memcpy.element.unordered.atomic", Id::AtomicTransfer, &[Written, Read, Length, Literal]),
        ("memmove.element.unordered.atomic", Id::AtomicTransfer, &[Written, Read, Length, Literal]),
        ("memset.element.unordered.atomic", Id::AtomicTransfer, &[Written, Value, Length, Literal]),
        ("experimental.memset.pattern", Id::Access, &[Written, Value, Value, Volatile]),
        ("matrix.column.major.load", Id::Access, &[Read, Value, Volatile, Literal, Literal]),
        (
            "matrix.column.major.store",
            Id::Access,
            &[Value, Written, Value, Volatile, Literal, Literal],
        ),
        ("masked.load", Id::Access, &[Read, Value, Value]),
        ("masked.load", Id::Access, &[Read, Literal, Value, Value]),
        ("masked.gather", Id::Access, &[Read, Value, Value]),
        ("masked.gather", Id::Access, &[Read, Literal, Value, Value]),
        ("masked.expandload", Id::Access, &[Read, Value, Value]),
        ("masked.store", Id::Access, &[Value, Written, Value]),
        ("masked.store", Id::Access, &[Value, Written, Literal, Value]),
        ("masked.scatter", Id::Access, &[Value, Written, Value]),
        ("masked.scatter", Id::Access, &[Value, Written, Literal, Value]),
        ("masked.compressstore", Id::Access, &[Value, Written, Value]),
        ("amdgcn.ds.append", Id::Access, &[Written, Volatile]),
        ("amdgcn.ds.consume", Id::Access, &[Written, Volatile]),
        ("amdgcn.ds.ordered.add", Id::Access, ORDERED_COUNTER),
        ("amdgcn.ds.ordered.swap", Id::Access, ORDERED_COUNTER),
        ("lifetime.start", Id::LifetimeStart, &[Object]),
        ("lifetime.start", Id::LifetimeStart, &[Literal, Object]),
        ("lifetime.end", Id::LifetimeEnd, &[Object]),
        ("lifetime.end", Id::LifetimeEnd, &[Literal, Object]),
        ("assume", Id::Assume, &[Value]),
        ("dbg.assign", Id::DebugInfo, &[]),
        ("dbg.declare", Id::DebugInfo, &[]),
        ("dbg.label", Id::DebugInfo, &[]),
        ("dbg.value", Id::DebugInfo, &[]),
        ("dbg.addr", Id::DebugInfo, &[]),
        ("experimental.noalias.scope.decl", Id::NoAliasScopeDecl, &[Value]),
        ("experimental.deoptimize", Id::Deoptimize, &[]),
        ("eh.sjlj.setjmp", Id::SetJmp, &[]),
        ("launder.invariant.group", Id::InvariantGroupBarrier, &[Value]),
        ("strip.invariant.group", Id::InvariantGroupBarrier, &[Value]),
        ("threadlocal.address", Id::ThreadLocalAddress, &[Value]),
        tapir("syncregion.start", Tapir::SyncRegionStart),
        tapir("sync.unwind", Tapir::SyncUnwind),
        tapir("detached.rethrow", Tapir::DetachedRethrow),
        tapir("taskframe.create", Tapir::FrameCreate),
        tapir("taskframe.use", Tapir::FrameUse),
        tapir("taskframe.end", Tapir::FrameEnd),
        tapir("taskframe.resume", Tapir::FrameResume),
        tapir("taskframe.load.guard", Tapir::FrameLoadGuard),
        tapir("task.frameaddress", Tapir::FrameAddress),
        tapir("tapir.loop.grainsize", Tapir::GrainSize),
        tapir("tapir.runtime.start", Tapir::RuntimeStart),
        tapir("tapir.runtime.end", Tapir::RuntimeEnd),
    ]
};

static BY_NAME: LazyLock<FxHashMap<&str, Vec<&Row>>> =
    LazyLock::new(|| ROWS.iter().into_group_map_by(|row| row.0).into_iter().collect());

/// A call of an intrinsic that has a row.
#[derive(Clone, Copy)]
pub struct IntrinsicCall<'a> {
    pub id: IntrinsicId,
    roles: &'static [Role],
    arguments: &'a [Operand],
}

impl<'a> IntrinsicCall<'a> {
    pub fn of(body: &Body, instruction: &'a Instruction) -> Option<IntrinsicCall<'a>> {
        let call = instruction.call()?;
        let checked = call.intrinsic.or_else(|| renamed(body.callee(instruction)?.as_str(), call));
        if let Some(x86) = checked.and_then(|it| X86Intrinsic::named(it.base_name(), call.ty)) {
            let id = IntrinsicId::Pure(Pure::X86(x86));
            return Some(IntrinsicCall { id, roles: &[], arguments: instruction.arguments() });
        }
        let rows = match checked {
            Some(intrinsic) => BY_NAME.get(intrinsic.base_name())?,
            None => rows_outside_the_table(body.callee(instruction)?.as_str())?,
        };
        let arguments = instruction.arguments();
        let fits = |row: &&&Row| row.2.is_empty() || row.2.len() == arguments.len();
        let &&(_, id, roles) = rows.iter().find(fits)?;
        // A result is computed only from arguments whose types have been checked.
        if checked.is_none() && matches!(id, IntrinsicId::Pure(_)) {
            return None;
        }
        Some(IntrinsicCall { id, roles, arguments })
    }

    /// The argument that plays a role.
    pub fn argument(&self, role: Role) -> Option<&'a Operand> {
        self.arguments.get(self.roles.iter().position(|known| *known == role)?)
    }

    pub fn role(&self, index: usize) -> Role {
        self.roles.get(index).copied().unwrap_or(Role::Value)
    }
}

/// The intrinsic that LLVM reads an old name as, which it has only renamed.
fn renamed(name: &str, call: &Call) -> Option<Intrinsic> {
    let rest = name.strip_prefix("llvm.experimental.vector.")?;
    Intrinsic::of_type(&format!("llvm.vector.{rest}"), call.ty.as_function()?)
}

/// The rows for an intrinsic in the form of another release, or for one that LLVM does not have.
fn rows_outside_the_table(name: &str) -> Option<&'static Vec<&'static Row>> {
    let stem = name.strip_prefix("llvm.")?;
    if let Some(intrinsic) = Intrinsic::find(name) {
        return BY_NAME.get(intrinsic.base_name());
    }
    let without_suffixes = stem.rmatch_indices('.').map(|(dot, _)| &stem[..dot]);
    std::iter::once(stem).chain(without_suffixes).find_map(|stem| BY_NAME.get(stem))
}

impl IntrinsicId {
    /// The intrinsic that an instruction calls, if it has a row.
    pub fn of(body: &Body, instruction: &Instruction) -> Option<IntrinsicId> {
        IntrinsicCall::of(body, instruction).map(|call| call.id)
    }

    /// The intrinsic that a declaration is for, by its name alone.
    pub fn named(name: &str) -> Option<IntrinsicId> {
        rows_outside_the_table(name)?.first().map(|row| row.1)
    }
}

impl Tapir {
    pub fn of(body: &Body, instruction: &Instruction) -> Option<Tapir> {
        match IntrinsicId::of(body, instruction)? {
            IntrinsicId::Tapir(intrinsic) => Some(intrinsic),
            _ => None,
        }
    }
}

/// The object whose lifetime an instruction starts or ends.
pub fn lifetime_object<'a>(body: &Body, instruction: &'a Instruction) -> Option<&'a Operand> {
    IntrinsicCall::of(body, instruction)?.argument(Role::Object)
}

pub fn is_lifetime_marker(body: &Body, instruction: &Instruction) -> bool {
    lifetime_object(body, instruction).is_some()
}

/// The condition that an instruction assumes to be true.
pub fn assumed_condition<'a>(body: &Body, instruction: &'a Instruction) -> Option<&'a Operand> {
    let call = IntrinsicCall::of(body, instruction)?;
    if call.id == IntrinsicId::Assume { call.argument(Role::Value) } else { None }
}
