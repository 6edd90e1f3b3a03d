//! The words that modify an opcode: flags, predicates and orderings.

use bitflags::bitflags;
use strum::{Display, EnumIter, EnumString, IntoStaticStr};

pub use crate::source::Opcode;
use crate::source::Releases;

impl Opcode {
    /// The flags that may follow the opcode.
    pub fn flags(self) -> Flags {
        use Opcode::*;
        match self {
            Add | Sub | Mul | Shl | Trunc => Flags::NUW | Flags::NSW,
            UDiv | SDiv | LShr | AShr => Flags::EXACT,
            Or => Flags::DISJOINT,
            ZExt => Flags::NNEG,
            UiToFp => Flags::FAST | Flags::NNEG,
            ICmp => Flags::SAMESIGN,
            GetElementPtr => Flags::INBOUNDS | Flags::NUSW | Flags::NUW,
            FAdd | FSub | FMul | FDiv | FRem | FNeg | FCmp => Flags::FAST,
            FpTrunc | FpExt | SiToFp | Phi | Select | Call => Flags::FAST,
            Load | Store => Flags::ATOMIC | Flags::VOLATILE,
            CmpXchg => Flags::WEAK | Flags::VOLATILE,
            AtomicRmw => Flags::VOLATILE | Flags::ELEMENTWISE,
            Alloca => Flags::INALLOCA | Flags::SWIFTERROR,
            _ => Flags::empty(),
        }
    }

    pub fn releases(self) -> Releases {
        if self == Opcode::PtrToAddr { Releases::since(22) } else { Releases::ALL }
    }

    /// The releases that read one of its flags after it.
    pub fn flag_releases(self, flag: Flags) -> Releases {
        use Opcode::*;
        match (self, flag) {
            (Or | ZExt, _) => Releases::since(18),
            (Trunc, _) | (UiToFp, Flags::NNEG) => Releases::since(19),
            (GetElementPtr, Flags::NUSW | Flags::NUW) => Releases::since(19),
            (ICmp | FpTrunc | FpExt, _) => Releases::since(20),
            (UiToFp | SiToFp, _) | (AtomicRmw, Flags::ELEMENTWISE) => Releases::since(23),
            _ => Releases::ALL,
        }
    }

    /// The releases in which a constant expression can have this opcode, if any can.
    pub fn expression_releases(self) -> Option<Releases> {
        use Opcode::*;
        Some(match self {
            ExtractValue | InsertValue | UDiv | SDiv | URem | SRem => Releases::until(14),
            FAdd | FSub | FMul | FDiv | FRem => Releases::until(14),
            FNeg => Releases::until(15),
            Select => Releases::until(16),
            And | Or | LShr | AShr | ZExt | SExt => Releases::until(17),
            FpTrunc | FpExt | FpToUi | FpToSi | UiToFp | SiToFp => Releases::until(17),
            ICmp | FCmp | Shl => Releases::until(18),
            Mul => Releases::until(20),
            Add | Sub | Xor | GetElementPtr => Releases::ALL,
            ExtractElement | InsertElement | ShuffleVector => Releases::ALL,
            _ if self.is_cast() => self.releases(),
            _ => return None,
        })
    }
}

bitflags! {
    /// The one-word modifiers of an instruction, as written: `inbounds` does not set `NUSW`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        const NUW = 1 << 0;
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAMESIGN = 1 << 5;
        const INBOUNDS = 1 << 6;
        const NUSW = 1 << 7;
        const REASSOC = 1 << 8;
        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const NSZ = 1 << 11;
        const ARCP = 1 << 12;
        const CONTRACT = 1 << 13;
        const AFN = 1 << 14;
        /// Every fast-math flag.
        const FAST = 0x7f << 8;
        const ATOMIC = 1 << 15;
        const WEAK = 1 << 16;
        const VOLATILE = 1 << 17;
        const INALLOCA = 1 << 18;
        const SWIFTERROR = 1 << 19;
        const TAIL = 1 << 20;
        const MUSTTAIL = 1 << 21;
        const NOTAIL = 1 << 22;
        const ELEMENTWISE = 1 << 23;
    }
}

impl Flags {
    /// The flags whose violation gives poison.
    pub const POISON_GENERATING: Flags =
        Flags::from_bits_retain(0xff).union(Flags::NNAN).union(Flags::NINF);

    /// Every flag's word, in the order in which LLVM prints them.
    pub const WORDS: [(&str, Flags); 25] = [
        ("tail", Flags::TAIL),
        ("musttail", Flags::MUSTTAIL),
        ("notail", Flags::NOTAIL),
        ("inalloca", Flags::INALLOCA),
        ("swifterror", Flags::SWIFTERROR),
        ("atomic", Flags::ATOMIC),
        ("weak", Flags::WEAK),
        ("volatile", Flags::VOLATILE),
        ("elementwise", Flags::ELEMENTWISE),
        ("inbounds", Flags::INBOUNDS),
        ("nusw", Flags::NUSW),
        ("nuw", Flags::NUW),
        ("nsw", Flags::NSW),
        ("exact", Flags::EXACT),
        ("disjoint", Flags::DISJOINT),
        ("samesign", Flags::SAMESIGN),
        ("fast", Flags::FAST),
        ("reassoc", Flags::REASSOC),
        ("nnan", Flags::NNAN),
        ("ninf", Flags::NINF),
        ("nsz", Flags::NSZ),
        ("arcp", Flags::ARCP),
        ("contract", Flags::CONTRACT),
        ("afn", Flags::AFN),
        ("nneg", Flags::NNEG),
    ];

    pub fn from_word(word: &str) -> Option<Flags> {
        Flags::WORDS.iter().find(|(known, _)| *known == word).map(|(_, flag)| *flag)
    }

    /// The fewest words that spell these flags.
    pub fn words(self) -> impl Iterator<Item = &'static str> {
        let mut left = self;
        let spells_some = move |(_, flag): &(&str, Flags)| {
            let is_left = left.contains(*flag);
            if is_left {
                left.remove(*flag);
            }
            is_left
        };
        Flags::WORDS.into_iter().filter(spells_some).map(|(word, _)| word)
    }
}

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
pub enum IntPredicate {
    Eq,
    Ne,
    Ult,
    Ule,
    Ugt,
    Uge,
    Slt,
    Sle,
    Sgt,
    Sge,
}

impl IntPredicate {
    /// The predicate that holds exactly when this one does not.
    pub fn inverse(self) -> IntPredicate {
        use IntPredicate::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            Ult => Uge,
            Ule => Ugt,
            Ugt => Ule,
            Uge => Ult,
            Slt => Sge,
            Sle => Sgt,
            Sgt => Sle,
            Sge => Slt,
        }
    }

    /// The predicate that says the same of the operands in the other order.
    pub fn swapped(self) -> IntPredicate {
        use IntPredicate::*;
        match self {
            Eq | Ne => self,
            Ult => Ugt,
            Ule => Uge,
            Ugt => Ult,
            Uge => Ule,
            Slt => Sgt,
            Sle => Sge,
            Sgt => Slt,
            Sge => Sle,
        }
    }

    #[inline]
    pub fn is_signed(self) -> bool {
        self >= IntPredicate::Slt
    }

    pub fn is_equality(self) -> bool {
        self <= IntPredicate::Ne
    }
}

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
pub enum FloatPredicate {
    False,
    Oeq,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Uno,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
    True,
}

impl FloatPredicate {
    /// The predicate that says the same of the operands in the other order.
    pub fn swapped(self) -> FloatPredicate {
        use FloatPredicate::*;
        match self {
            Ogt => Olt,
            Oge => Ole,
            Olt => Ogt,
            Ole => Oge,
            Ugt => Ult,
            Uge => Ule,
            Ult => Ugt,
            Ule => Uge,
            _ => self,
        }
    }
}

/// An atomic ordering. The derived order is by strength, except that `Acquire` and `Release`
/// are really incomparable.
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
#[strum(serialize_all = "snake_case")]
pub enum Ordering {
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum RmwOperation {
    Xchg,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    Max,
    Min,
    Umax,
    Umin,
    UincWrap,
    UdecWrap,
    UsubCond,
    UsubSat,
    Fadd,
    Fsub,
    Fmax,
    Fmin,
    Fmaximum,
    Fminimum,
    #[strum(serialize = "fmaximumnum")]
    FMaximumNum,
    #[strum(serialize = "fminimumnum")]
    FMinimumNum,
}

impl RmwOperation {
    pub fn is_float(self) -> bool {
        use RmwOperation::*;
        matches!(self, Fadd | Fsub | Fmax | Fmin | Fmaximum | Fminimum | FMaximumNum | FMinimumNum)
    }

    pub fn releases(self) -> Releases {
        use RmwOperation::*;
        match self {
            Xchg | Add | Sub | And | Nand | Or | Xor | Max | Min | Umax | Umin | Fadd | Fsub => {
                Releases::ALL
            }
            Fmax | Fmin => Releases::since(15),
            UincWrap | UdecWrap => Releases::since(16),
            UsubCond | UsubSat => Releases::since(20),
            Fmaximum | Fminimum => Releases::since(21),
            FMaximumNum | FMinimumNum => Releases::since(23),
        }
    }
}
