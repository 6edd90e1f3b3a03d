//! The instructions, intrinsics and constant expressions whose result depends only on their operands.

use smallvec::SmallVec;

use super::intrinsic::{
    Extremum, FloatIntrinsic, IntegerIntrinsic, IntrinsicId, NanRule, Pure, Reduction,
};
use super::theory::{BinaryOp, Sign};
use crate::ir::{
    Body, Constant, Detail, Expression, ExpressionDetail, Flags, FloatPredicate, Instruction,
    IntPredicate, Opcode, Operand, Type,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator<'a> {
    Integer(BinaryOp),
    Float(FloatBinary),
    FNeg,
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    Cast(Cast),
    BitCast,
    Select,
    Freeze,
    /// With its source element type.
    GetElementPtr(Type),
    ExtractElement,
    InsertElement,
    /// With its mask, which is no operand here.
    ShuffleVector(&'a Constant),
    ExtractValue(&'a [u32]),
    InsertValue(&'a [u32]),
    Intrinsic(Pure),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatBinary {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
}

/// The casts that work lane by lane, which `bitcast` does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    Trunc,
    Extend(Sign),
    /// `fptrunc` and `fpext`.
    FloatToFloat,
    FloatToInteger(Sign),
    IntegerToFloat(Sign),
    PtrToInt,
    PtrToAddr,
    IntToPtr,
    AddrSpace,
}

/// An operator with all that its result depends on, but for its operands' values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operation<'a> {
    pub operator: Operator<'a>,
    pub flags: Flags,
    pub result: Type,
    pub operands: SmallVec<[Type; 4]>,
}

impl<'a> Operator<'a> {
    /// The operator of an opcode that needs nothing else to say what it does.
    fn of_opcode(opcode: Opcode) -> Option<Operator<'a>> {
        use Opcode::*;
        Some(match opcode {
            Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor => {
                Operator::Integer(BinaryOp::of(opcode)?)
            }
            FAdd => Operator::Float(FloatBinary::Add),
            FSub => Operator::Float(FloatBinary::Sub),
            FMul => Operator::Float(FloatBinary::Mul),
            FDiv => Operator::Float(FloatBinary::Div),
            FRem => Operator::Float(FloatBinary::Rem),
            FNeg => Operator::FNeg,
            Trunc => Operator::Cast(Cast::Trunc),
            ZExt => Operator::Cast(Cast::Extend(Sign::Unsigned)),
            SExt => Operator::Cast(Cast::Extend(Sign::Signed)),
            FpTrunc | FpExt => Operator::Cast(Cast::FloatToFloat),
            FpToUi => Operator::Cast(Cast::FloatToInteger(Sign::Unsigned)),
            FpToSi => Operator::Cast(Cast::FloatToInteger(Sign::Signed)),
            UiToFp => Operator::Cast(Cast::IntegerToFloat(Sign::Unsigned)),
            SiToFp => Operator::Cast(Cast::IntegerToFloat(Sign::Signed)),
            PtrToInt => Operator::Cast(Cast::PtrToInt),
            PtrToAddr => Operator::Cast(Cast::PtrToAddr),
            IntToPtr => Operator::Cast(Cast::IntToPtr),
            AddrSpaceCast => Operator::Cast(Cast::AddrSpace),
            BitCast => Operator::BitCast,
            Select => Operator::Select,
            Freeze => Operator::Freeze,
            ExtractElement => Operator::ExtractElement,
            InsertElement => Operator::InsertElement,
            // These need a predicate, a type, a mask, indices or a callee.
            ICmp | FCmp | GetElementPtr | ShuffleVector | ExtractValue | InsertValue | Call => {
                return None;
            }
            // These depend on memory, or on where control has been.
            Phi | Alloca | Load | Store | Fence | CmpXchg | AtomicRmw | VaArg | LandingPad
            | CatchPad | CleanupPad | Broken => return None,
            Ret | Br | Switch | IndirectBr | Invoke | CallBr | Resume | CatchSwitch | CatchRet
            | CleanupRet | Unreachable | Fork | Halt | Join | Detach | Reattach | Sync => {
                return None;
            }
        })
    }

    fn with_indices(opcode: Opcode, indices: &'a [u32]) -> Operator<'a> {
        if opcode == Opcode::InsertValue {
            Operator::InsertValue(indices)
        } else {
            Operator::ExtractValue(indices)
        }
    }

    pub fn of(body: &'a Body, instruction: &'a Instruction) -> Option<Operator<'a>> {
        match (&instruction.detail, instruction.opcode) {
            (Detail::ICmp(predicate), _) => Some(Operator::ICmp(*predicate)),
            (Detail::FCmp(predicate), _) => Some(Operator::FCmp(*predicate)),
            (Detail::GetElementPtr { element }, _) => Some(Operator::GetElementPtr(*element)),
            (Detail::Indices(indices), opcode) => Some(Operator::with_indices(opcode, indices)),
            (_, Opcode::ShuffleVector) => {
                body.constant(instruction.operand(2)).map(Operator::ShuffleVector)
            }
            (_, Opcode::Call) => match IntrinsicId::of(body, instruction)? {
                IntrinsicId::Pure(intrinsic) => Some(Operator::Intrinsic(intrinsic)),
                _ => None,
            },
            (_, opcode) => Operator::of_opcode(opcode),
        }
    }

    fn of_expression(expression: &'a Expression) -> Option<Operator<'a>> {
        match (&expression.detail, expression.opcode) {
            (ExpressionDetail::ICmp(predicate), _) => Some(Operator::ICmp(*predicate)),
            (ExpressionDetail::FCmp(predicate), _) => Some(Operator::FCmp(*predicate)),
            (ExpressionDetail::Indices(indices), opcode) => {
                Some(Operator::with_indices(opcode, indices))
            }
            (_, Opcode::GetElementPtr) => expression.element.map(Operator::GetElementPtr),
            (_, Opcode::ShuffleVector) => expression.operands.get(2).map(Operator::ShuffleVector),
            (_, opcode) => Operator::of_opcode(opcode),
        }
    }

    /// The operands of an instruction that has this operator: no callee, and no shuffle's mask.
    pub fn operands(self, instruction: &Instruction) -> &[Operand] {
        match self {
            Operator::Intrinsic(_) => instruction.arguments(),
            _ => self.without_mask(&instruction.operands),
        }
    }

    pub(super) fn without_mask<T>(self, operands: &[T]) -> &[T] {
        match (self, operands) {
            (Operator::ShuffleVector(_), [vectors @ .., _mask]) => vectors,
            _ => operands,
        }
    }

    /// The reduction that is made of this operator, if there is one.
    pub fn as_reduction(self) -> Option<Reduction> {
        use Extremum::{Max, Min};
        Some(match self {
            Operator::Integer(BinaryOp::Add) => Reduction::Add,
            Operator::Integer(BinaryOp::Mul) => Reduction::Mul,
            Operator::Integer(BinaryOp::And) => Reduction::And,
            Operator::Integer(BinaryOp::Or) => Reduction::Or,
            Operator::Integer(BinaryOp::Xor) => Reduction::Xor,
            Operator::Float(FloatBinary::Add) => Reduction::FAdd,
            Operator::Float(FloatBinary::Mul) => Reduction::FMul,
            Operator::Intrinsic(Pure::Float(FloatIntrinsic::Extremum(which, rule))) => {
                match (which, rule) {
                    (Min, NanRule::IgnoreQuiet) => Reduction::MinNum,
                    (Max, NanRule::IgnoreQuiet) => Reduction::MaxNum,
                    (Min, NanRule::Propagate) => Reduction::Minimum,
                    (Max, NanRule::Propagate) => Reduction::Maximum,
                    (_, NanRule::Ignore) => return None,
                }
            }
            _ => match self.as_extremum()? {
                (Min, Sign::Signed) => Reduction::SMin,
                (Max, Sign::Signed) => Reduction::SMax,
                (Min, Sign::Unsigned) => Reduction::UMin,
                (Max, Sign::Unsigned) => Reduction::UMax,
            },
        })
    }

    /// For `llvm.smin` and its kin, which of them it is.
    pub fn as_extremum(self) -> Option<(Extremum, Sign)> {
        match self {
            Operator::Intrinsic(Pure::Integer(IntegerIntrinsic::Extremum(which, sign))) => {
                Some((which, sign))
            }
            _ => None,
        }
    }
}

impl<'a> Operation<'a> {
    /// The attributes and metadata of a call are no part of its operation.
    pub fn of(body: &'a Body, instruction: &'a Instruction) -> Option<Operation<'a>> {
        let operator = Operator::of(body, instruction)?;
        let operands = operator.operands(instruction).iter().map(|operand| operand.ty).collect();
        Some(Operation { operator, flags: instruction.flags, result: instruction.ty, operands })
    }

    pub fn of_expression(expression: &'a Expression, result: Type) -> Option<Operation<'a>> {
        let operator = Operator::of_expression(expression)?;
        let operands = operator.without_mask(&expression.operands).iter().map(|operand| operand.ty);
        Some(Operation { operator, flags: expression.flags, result, operands: operands.collect() })
    }
}
