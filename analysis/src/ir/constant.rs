//! Constants. They hold no spans, so equal constants compare equal in any two items.

use std::fmt;

use dashu_int::IBig;
use dashu_int::ops::BitTest;
use itertools::Itertools;

use super::{Flags, FloatLiteral, FloatPredicate, IntPredicate, Opcode, Type, TypeKind};
use crate::source::{Name, escape};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    pub ty: Type,
    pub kind: ConstantKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ConstantKind {
    /// The unsigned value, below 2 to the type's width. The type is an integer or a byte type,
    /// whose `zeroinitializer` is this too.
    Integer(IBig),
    /// The bits in the type's format. A floating-point `zeroinitializer` is this too.
    Float(u128),
    /// A null pointer, also when it is written `zeroinitializer`.
    Null,
    /// The empty token.
    None,
    Undef,
    Poison,
    /// `zeroinitializer`, of a type that is not a scalar.
    Zero,
    Global(Name),
    Bytes(Box<[u8]>),
    /// The members of an array, struct or vector.
    Aggregate(Box<[Constant]>),
    Splat(Box<Constant>),
    Expression(Box<Expression>),
    BlockAddress {
        function: Name,
        block: Name,
    },
    DsoLocalEquivalent(Name),
    NoCfi(Name),
    PtrAuth(Box<[Constant]>),
    InlineAsm(Box<InlineAsm>),
    /// Malformed. It may be any value.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expression {
    pub opcode: Opcode,
    pub flags: Flags,
    /// The source element type of a `getelementptr`.
    pub element: Option<Type>,
    pub in_range: Option<(IBig, IBig)>,
    pub operands: Box<[Constant]>,
    pub detail: ExpressionDetail,
}

/// What only some of the expressions have that LLVM has removed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ExpressionDetail {
    None,
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    /// `extractvalue` and `insertvalue`.
    Indices(Box<[u32]>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    pub side_effect: bool,
    pub align_stack: bool,
    pub intel_dialect: bool,
    pub unwind: bool,
    pub text: Box<str>,
    pub constraints: Box<str>,
}

/// The signed reading of an unsigned `value` that is `bits` wide.
pub fn signed(value: &IBig, bits: u32) -> IBig {
    match value.bit(bits as usize - 1) {
        true => value - (IBig::ONE << bits as usize),
        false => value.clone(),
    }
}

/// `value` modulo 2 to the `bits`.
pub fn wrapped(value: IBig, bits: u32) -> IBig {
    if value >= IBig::ZERO && value.bit_len() <= bits as usize {
        return value;
    }
    value & ((IBig::ONE << bits as usize) - IBig::ONE)
}

impl Constant {
    pub fn new(ty: Type, kind: ConstantKind) -> Constant {
        Constant { ty, kind }
    }

    /// `value`, wrapped to the width of the integer type `ty`.
    pub fn integer(ty: Type, value: impl Into<IBig>) -> Constant {
        match ty.integer_bits() {
            Some(bits) => Constant::new(ty, ConstantKind::Integer(wrapped(value.into(), bits))),
            None => Constant::new(ty, ConstantKind::Unknown),
        }
    }

    pub fn as_unsigned(&self) -> Option<&IBig> {
        match &self.kind {
            ConstantKind::Integer(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_signed(&self) -> Option<IBig> {
        Some(signed(self.as_unsigned()?, self.ty.integer_bits()?))
    }

    pub fn as_u64(&self) -> Option<u64> {
        self.as_unsigned()?.try_into().ok()
    }

    pub fn as_i64(&self) -> Option<i64> {
        self.as_signed()?.try_into().ok()
    }

    pub fn as_global(&self) -> Option<Name> {
        match self.kind {
            ConstantKind::Global(name) => Some(name),
            _ => None,
        }
    }

    /// The constants that stand directly inside this one.
    pub fn parts(&self) -> &[Constant] {
        match &self.kind {
            ConstantKind::Aggregate(parts) | ConstantKind::PtrAuth(parts) => parts,
            ConstantKind::Splat(element) => std::slice::from_ref(element),
            ConstantKind::Expression(expression) => &expression.operands,
            _ => &[],
        }
    }

    /// This constant and all that stand inside it.
    pub fn descendants(&self) -> impl Iterator<Item = &Constant> {
        let mut pending: smallvec::SmallVec<[&Constant; 4]> = smallvec::smallvec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.parts().iter().rev());
            Some(next)
        })
    }
}

fn typed(constants: &[Constant]) -> impl fmt::Display {
    constants.iter().format_with(", ", |constant, f| f(&format_args!("{} {constant}", constant.ty)))
}

/// The constant without its type.
impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            ConstantKind::Integer(value) if self.ty == Type::I1 => {
                write!(f, "{}", !value.is_zero())
            }
            ConstantKind::Integer(value) => match self.as_signed() {
                Some(signed) => signed.fmt(f),
                None => value.fmt(f),
            },
            ConstantKind::Float(bits) => match self.ty.kind() {
                TypeKind::Float(kind) => f.write_str(&FloatLiteral::portable(*bits, *kind)),
                _ => f.write_str("?"),
            },
            ConstantKind::Null => f.write_str("null"),
            ConstantKind::None => f.write_str("none"),
            ConstantKind::Undef => f.write_str("undef"),
            ConstantKind::Poison => f.write_str("poison"),
            ConstantKind::Zero => f.write_str("zeroinitializer"),
            ConstantKind::Global(name) => write!(f, "@{name}"),
            ConstantKind::Bytes(bytes) => write!(f, "c\"{}\"", escape(bytes)),
            ConstantKind::Aggregate(members) => match self.ty.kind() {
                TypeKind::Array { .. } => write!(f, "[{}]", typed(members)),
                TypeKind::Vector { .. } => write!(f, "<{}>", typed(members)),
                TypeKind::Struct { packed: true, .. } => write!(f, "<{{ {} }}>", typed(members)),
                _ => write!(f, "{{ {} }}", typed(members)),
            },
            ConstantKind::Splat(_) => write!(f, "splat ({})", typed(self.parts())),
            ConstantKind::Expression(expression) => expression.write(self.ty, f),
            ConstantKind::BlockAddress { function, block } => {
                write!(f, "blockaddress(@{function}, %{block})")
            }
            ConstantKind::DsoLocalEquivalent(name) => write!(f, "dso_local_equivalent @{name}"),
            ConstantKind::NoCfi(name) => write!(f, "no_cfi @{name}"),
            ConstantKind::PtrAuth(operands) => write!(f, "ptrauth ({})", typed(operands)),
            ConstantKind::InlineAsm(_) => f.write_str("asm"),
            ConstantKind::Unknown => f.write_str("?"),
        }
    }
}

impl Expression {
    fn write(&self, ty: Type, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.opcode)?;
        self.flags.words().try_for_each(|word| write!(f, "{word} "))?;
        if let Some((start, end)) = &self.in_range {
            write!(f, "inrange({start}, {end}) ")?;
        }
        let operands = typed(&self.operands);
        match (self.element, &self.detail) {
            (Some(element), _) => write!(f, "({element}, {operands})"),
            _ if self.opcode.is_cast() => write!(f, "({operands} to {ty})"),
            (_, ExpressionDetail::None) => write!(f, "({operands})"),
            (_, ExpressionDetail::ICmp(predicate)) => write!(f, "{predicate} ({operands})"),
            (_, ExpressionDetail::FCmp(predicate)) => write!(f, "{predicate} ({operands})"),
            (_, ExpressionDetail::Indices(indices)) => {
                write!(f, "({operands}, {})", indices.iter().format(", "))
            }
        }
    }
}
