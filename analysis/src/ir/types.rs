//! Types, interned so that equal types are equal handles.
//!
//! A named struct carries its body, so a type answers every question without a module. Typed
//! pointers are read as `ptr`, as LLVM reads them, which also rules out recursive types.

use std::fmt;
use std::sync::LazyLock;

use itertools::Itertools;
use strum::{EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

use crate::source::{Atom, Interner, Name};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// Not known, after an error or in a fragment. No check may complain about it.
    Unknown,
    Void,
    Label,
    Metadata,
    Token,
    X86Amx,
    X86Mmx,
    Integer(u32),
    /// This many bits of raw memory, which may be poison one by one or hold a pointer.
    Byte(u32),
    Float(FloatKind),
    Pointer {
        address_space: u32,
    },
    Array {
        length: u64,
        element: Type,
    },
    Vector {
        length: u32,
        scalable: bool,
        element: Type,
    },
    Struct {
        name: Option<Name>,
        packed: bool,
        fields: Box<[Type]>,
    },
    /// `%name = type opaque`.
    Opaque(Name),
    /// A named type whose definition is absent or broken. Like `Unknown`, but it can be printed.
    Missing(Name),
    Function(FunctionType),
    Target {
        name: Atom,
        types: Box<[Type]>,
        integers: Box<[u32]>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    pub result: Type,
    pub parameters: Box<[Type]>,
    pub variadic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum FloatKind {
    Half,
    Bfloat,
    Float,
    Double,
    X86Fp80,
    Fp128,
    PpcFp128,
}

impl FloatKind {
    pub fn bits(self) -> u32 {
        match self {
            FloatKind::Half | FloatKind::Bfloat => 16,
            FloatKind::Float => 32,
            FloatKind::Double => 64,
            FloatKind::X86Fp80 => 80,
            FloatKind::Fp128 | FloatKind::PpcFp128 => 128,
        }
    }
}

/// A type with what follows from its parts, worked out once so that no query recurses.
#[derive(Clone, PartialEq, Eq, Hash)]
struct TypeData {
    kind: TypeKind,
    depth: u32,
    /// How many types its spelling lists. Aliases can make that exponential in the file's size.
    spelt_parts: u32,
    known: bool,
    sized: bool,
    scalable: bool,
}

/// A type that lists more types than this is shown by its outermost brackets alone.
const MOST_SPELT_PARTS: u32 = 10_000;

/// Integers up to this width have fixed handles, which spares the commonest look-up.
const SEEDED_WIDTHS: u32 = 128;

static TYPES: LazyLock<Interner<TypeData>> = LazyLock::new(|| {
    let types = Interner::new();
    let integers = (1..=SEEDED_WIDTHS).map(TypeKind::Integer);
    let others = [
        TypeKind::Void,
        TypeKind::Label,
        TypeKind::Metadata,
        TypeKind::Token,
        TypeKind::Pointer { address_space: 0 },
    ];
    let floats = FloatKind::iter().map(TypeKind::Float);
    for kind in [TypeKind::Unknown].into_iter().chain(integers).chain(others).chain(floats) {
        let data = TypeData::new(kind);
        types.intern(&data, || Box::leak(Box::new(data.clone())));
    }
    types
});

impl TypeData {
    fn new(kind: TypeKind) -> TypeData {
        let (first, rest): (Option<Type>, &[Type]) = match &kind {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => {
                (Some(*element), &[])
            }
            TypeKind::Struct { fields, .. } => (None, fields),
            TypeKind::Function(function) => (Some(function.result), &function.parameters),
            TypeKind::Target { types, .. } => (None, types),
            _ => (None, &[]),
        };
        let parts = || first.iter().chain(rest).map(|part| part.data());
        let known = !matches!(kind, TypeKind::Unknown | TypeKind::Missing(_))
            && parts().all(|part| part.known);
        let sized = match kind {
            TypeKind::Void | TypeKind::Label | TypeKind::Metadata | TypeKind::Token => false,
            TypeKind::Opaque(_) | TypeKind::Function(_) => false,
            TypeKind::Target { name, .. } => target_type_has_size(name.as_str()),
            _ => parts().all(|part| part.sized),
        };
        let scalable = match kind {
            TypeKind::Vector { scalable, .. } => scalable,
            TypeKind::Array { .. } | TypeKind::Struct { .. } => parts().any(|part| part.scalable),
            TypeKind::Target { name, .. } => {
                matches!(name.as_str(), "aarch64.svcount" | "riscv.vector.tuple")
            }
            _ => false,
        };
        let depth = parts().map(|part| part.depth + 1).max().unwrap_or(0);
        let spelt_parts = match kind {
            TypeKind::Struct { name: Some(_), .. } => 1,
            _ => parts().map(|part| part.spelt_parts).fold(1, u32::saturating_add),
        };
        TypeData { kind, depth, spelt_parts, known, sized, scalable }
    }
}

fn target_type_has_size(name: &str) -> bool {
    name.starts_with("spirv.")
        || name.starts_with("dx.")
        || matches!(
            name,
            "aarch64.svcount"
                | "riscv.vector.tuple"
                | "amdgcn.named.barrier"
                | "amdgpu.stridemark"
                | "llvm.test.vectorelement"
        )
}

impl Type {
    pub const UNKNOWN: Type = Type(0);
    pub const I1: Type = Type(1);
    pub const I8: Type = Type(8);
    pub const I32: Type = Type(32);
    pub const I64: Type = Type(64);
    pub const VOID: Type = Type(SEEDED_WIDTHS + 1);
    pub const LABEL: Type = Type(SEEDED_WIDTHS + 2);
    pub const METADATA: Type = Type(SEEDED_WIDTHS + 3);
    pub const TOKEN: Type = Type(SEEDED_WIDTHS + 4);
    pub const PTR: Type = Type(SEEDED_WIDTHS + 5);

    pub fn new(kind: TypeKind) -> Type {
        let data = TypeData::new(kind);
        Type(TYPES.intern(&data, || Box::leak(Box::new(data.clone()))))
    }

    pub fn integer(bits: u32) -> Type {
        match bits {
            1..=SEEDED_WIDTHS => Type(bits),
            _ => Type::new(TypeKind::Integer(bits)),
        }
    }

    pub fn float(kind: FloatKind) -> Type {
        Type(Type::PTR.0 + 1 + kind as u32)
    }

    pub fn pointer(address_space: u32) -> Type {
        match address_space {
            0 => Type::PTR,
            _ => Type::new(TypeKind::Pointer { address_space }),
        }
    }

    pub fn array(length: u64, element: Type) -> Type {
        Type::new(TypeKind::Array { length, element })
    }

    /// An unnamed struct that is not packed.
    pub fn tuple(fields: impl Into<Box<[Type]>>) -> Type {
        Type::new(TypeKind::Struct { name: None, packed: false, fields: fields.into() })
    }

    pub fn function(result: Type, parameters: impl Into<Box<[Type]>>, variadic: bool) -> Type {
        let parameters = parameters.into();
        Type::new(TypeKind::Function(FunctionType { result, parameters, variadic }))
    }

    fn data(self) -> &'static TypeData {
        TYPES.get(self.0)
    }

    pub fn kind(self) -> &'static TypeKind {
        &self.data().kind
    }

    /// How many levels of arrays, structs and the like it has.
    pub fn depth(self) -> u32 {
        self.data().depth
    }

    /// Whether it has no unknown or missing part.
    pub fn is_known(self) -> bool {
        self.data().known
    }

    /// Whether both types are known and differ: the test behind every mismatch error.
    pub fn differs_from(self, other: Type) -> bool {
        self != other && self.is_known() && other.is_known()
    }

    /// Whether values of it can be in memory. Unknown parts are taken to be sized.
    pub fn is_sized(self) -> bool {
        self.data().sized
    }

    /// Whether it is or holds a scalable vector.
    pub fn is_scalable(self) -> bool {
        self.data().scalable
    }

    #[inline]
    pub fn integer_bits(self) -> Option<u32> {
        match self.0 {
            1..=SEEDED_WIDTHS => Some(self.0),
            _ => match self.kind() {
                TypeKind::Integer(bits) => Some(*bits),
                _ => None,
            },
        }
    }

    pub fn is_integer(self) -> bool {
        self.integer_bits().is_some()
    }

    pub fn is_byte(self) -> bool {
        matches!(self.kind(), TypeKind::Byte(_))
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind(), TypeKind::Float(_))
    }

    pub fn address_space(self) -> Option<u32> {
        match self.kind() {
            TypeKind::Pointer { address_space } => Some(*address_space),
            _ => None,
        }
    }

    pub fn is_pointer(self) -> bool {
        self == Type::PTR || self.address_space().is_some()
    }

    /// A vector's length, and whether it is scalable.
    pub fn vector_shape(self) -> Option<(u32, bool)> {
        match self.kind() {
            TypeKind::Vector { length, scalable, .. } => Some((*length, *scalable)),
            _ => None,
        }
    }

    pub fn is_vector(self) -> bool {
        self.vector_shape().is_some()
    }

    pub fn is_aggregate(self) -> bool {
        matches!(
            self.kind(),
            TypeKind::Array { .. } | TypeKind::Struct { .. } | TypeKind::Opaque(_)
        )
    }

    /// A vector's element type, or the type itself.
    pub fn scalar(self) -> Type {
        match self.kind() {
            TypeKind::Vector { element, .. } => *element,
            _ => self,
        }
    }

    /// `scalar`, or a vector of it in the shape of `self`.
    pub fn with_scalar(self, scalar: Type) -> Type {
        match *self.kind() {
            TypeKind::Vector { length, scalable, .. } => {
                Type::new(TypeKind::Vector { length, scalable, element: scalar })
            }
            TypeKind::Unknown => Type::UNKNOWN,
            _ => scalar,
        }
    }

    /// The type of an array's or struct's member, if the index is in range.
    pub fn member(self, index: u64) -> Option<Type> {
        match self.kind() {
            TypeKind::Array { length, element } => (index < *length).then_some(*element),
            TypeKind::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }

    pub fn as_function(self) -> Option<&'static FunctionType> {
        match self.kind() {
            TypeKind::Function(function) => Some(function),
            _ => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_huge = self.data().spelt_parts > MOST_SPELT_PARTS;
        match self.kind() {
            TypeKind::Array { length, .. } if is_huge => write!(f, "[{length} x …]"),
            TypeKind::Struct { .. } if is_huge => f.write_str("{ … }"),
            _ if is_huge => f.write_str("…"),
            TypeKind::Unknown => f.write_str("?"),
            TypeKind::Void => f.write_str("void"),
            TypeKind::Label => f.write_str("label"),
            TypeKind::Metadata => f.write_str("metadata"),
            TypeKind::Token => f.write_str("token"),
            TypeKind::X86Amx => f.write_str("x86_amx"),
            TypeKind::X86Mmx => f.write_str("x86_mmx"),
            TypeKind::Integer(bits) => write!(f, "i{bits}"),
            TypeKind::Byte(bits) => write!(f, "b{bits}"),
            TypeKind::Float(kind) => f.write_str(kind.into()),
            TypeKind::Pointer { address_space: 0 } => f.write_str("ptr"),
            TypeKind::Pointer { address_space } => write!(f, "ptr addrspace({address_space})"),
            TypeKind::Array { length, element } => write!(f, "[{length} x {element}]"),
            TypeKind::Vector { length, scalable, element } => {
                write!(f, "<{}{length} x {element}>", if *scalable { "vscale x " } else { "" })
            }
            TypeKind::Struct { name: Some(name), .. }
            | TypeKind::Opaque(name)
            | TypeKind::Missing(name) => write!(f, "%{name}"),
            TypeKind::Struct { name: None, packed, fields } => {
                let (open, close) = if *packed { ("<{", "}>") } else { ("{", "}") };
                match fields.len() {
                    0 => write!(f, "{open}{close}"),
                    _ => write!(f, "{open} {} {close}", fields.iter().format(", ")),
                }
            }
            TypeKind::Function(FunctionType { result, parameters, variadic }) => {
                let rest = match (variadic, parameters.is_empty()) {
                    (false, _) => "",
                    (true, true) => "...",
                    (true, false) => ", ...",
                };
                write!(f, "{result} ({}{rest})", parameters.iter().format(", "))
            }
            TypeKind::Target { name, types, integers } => {
                write!(f, "target(\"{name}\"")?;
                types.iter().try_for_each(|ty| write!(f, ", {ty}"))?;
                integers.iter().try_for_each(|integer| write!(f, ", {integer}"))?;
                f.write_str(")")
            }
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fixed_handles_are_the_interned_types() {
        assert_eq!(Type::new(TypeKind::Integer(64)), Type::I64);
        assert_eq!(Type::new(TypeKind::Pointer { address_space: 0 }), Type::PTR);
        assert_eq!(Type::new(TypeKind::Token), Type::TOKEN);
        assert_eq!(Type::float(FloatKind::PpcFp128).to_string(), "ppc_fp128");
        assert_eq!(Type::float(FloatKind::X86Fp80).to_string(), "x86_fp80");
    }
}
