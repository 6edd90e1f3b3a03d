//! The words that start an instruction. They are listed this low because they also mark where
//! statements begin.

use strum::{Display, EnumIter, EnumString, IntoStaticStr};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Display,
    EnumIter,
    EnumString,
    IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub enum Opcode {
    Ret,
    Br,
    Switch,
    IndirectBr,
    Invoke,
    CallBr,
    Resume,
    CatchSwitch,
    CatchRet,
    CleanupRet,
    Unreachable,
    Fork,
    Halt,
    Join,
    Detach,
    Reattach,
    Sync,

    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,

    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,

    Trunc,
    ZExt,
    SExt,
    FpTrunc,
    FpExt,
    FpToUi,
    FpToSi,
    UiToFp,
    SiToFp,
    PtrToInt,
    PtrToAddr,
    IntToPtr,
    BitCast,
    AddrSpaceCast,

    FNeg,
    ICmp,
    FCmp,
    Phi,
    Select,
    Freeze,
    Call,
    #[strum(serialize = "va_arg")]
    VaArg,
    LandingPad,
    CatchPad,
    CleanupPad,
    Alloca,
    Load,
    Store,
    Fence,
    CmpXchg,
    AtomicRmw,
    GetElementPtr,
    ExtractElement,
    InsertElement,
    ShuffleVector,
    ExtractValue,
    InsertValue,

    /// A line with an error. It may do anything with the values that it names.
    #[strum(serialize = "<broken>")]
    Broken,
}

impl Opcode {
    pub fn is_terminator(self) -> bool {
        self <= Opcode::Sync
    }

    /// A terminator of PIR or Tapir.
    pub fn is_parallel(self) -> bool {
        (Opcode::Fork..=Opcode::Sync).contains(&self)
    }

    pub fn is_integer_binary(self) -> bool {
        (Opcode::Add..=Opcode::Xor).contains(&self)
    }

    pub fn is_float_binary(self) -> bool {
        (Opcode::FAdd..=Opcode::FRem).contains(&self)
    }

    pub fn is_binary(self) -> bool {
        self.is_integer_binary() || self.is_float_binary()
    }

    pub fn is_cast(self) -> bool {
        (Opcode::Trunc..=Opcode::AddrSpaceCast).contains(&self)
    }

    pub fn is_call(self) -> bool {
        matches!(self, Opcode::Call | Opcode::Invoke | Opcode::CallBr)
    }

    pub fn is_exception_pad(self) -> bool {
        use Opcode::*;
        matches!(self, LandingPad | CatchPad | CleanupPad | CatchSwitch)
    }

    pub fn is_commutative(self) -> bool {
        use Opcode::*;
        matches!(self, Add | Mul | And | Or | Xor | FAdd | FMul)
    }
}
