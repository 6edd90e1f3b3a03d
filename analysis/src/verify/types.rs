//! What LLVM allows of a type, and how two types differ.

use bitflags::bitflags;

use crate::ir::{Type, TypeKind};

bitflags! {
    /// What a `target("…")` type may be used for.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(super) struct TargetUses: u8 {
        const ZERO = 1;
        const GLOBAL = 2;
        const LOCAL = 4;
        const TOKEN_LIKE = 8;
    }
}

fn target_uses(name: &str) -> TargetUses {
    let memory = TargetUses::GLOBAL | TargetUses::LOCAL;
    match name {
        "spirv.Image" | "spirv.SignedImage" => memory,
        "spirv.IntegralConstant" | "spirv.Literal" => TargetUses::empty(),
        "spirv.Padding" | "dx.Padding" | "amdgcn.named.barrier" => TargetUses::GLOBAL,
        "aarch64.svcount" | "riscv.vector.tuple" => TargetUses::ZERO | TargetUses::LOCAL,
        "llvm.test.vectorelement" => TargetUses::LOCAL,
        _ if name.starts_with("spirv.") => memory | TargetUses::ZERO,
        _ if name.starts_with("dx.") => memory | TargetUses::TOKEN_LIKE,
        _ => TargetUses::empty(),
    }
}

/// A target type in `ty` that does not allow a use.
pub(super) fn target_type_without(ty: Type, wanted: TargetUses) -> Option<Type> {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut pending: smallvec::SmallVec<[Type; 8]> = smallvec::smallvec![ty];
    while let Some(part) = pending.pop() {
        match part.kind() {
            TypeKind::Target { name, .. } if !target_uses(name.as_str()).contains(wanted) => {
                return Some(part);
            }
            TypeKind::Array { element, .. } => pending.push(*element),
            TypeKind::Struct { fields, .. } => {
                pending.extend(
                    fields.iter().copied().filter(|field| field.depth() > 0 && seen.insert(*field)),
                );
                pending.extend(fields.iter().copied().filter(|field| field.depth() == 0));
            }
            _ => {}
        }
    }
    None
}

/// Whether the origin of a value must stay visible, so that no `phi`, `select` or ordinary call
/// may pass it on.
pub(super) fn is_token_like(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Target { name, .. } => {
            target_uses(name.as_str()).contains(TargetUses::TOKEN_LIKE)
        }
        kind => *kind == TypeKind::Token,
    }
}

/// Whether an instruction can produce a value of the type.
pub(super) fn is_first_class(ty: Type) -> bool {
    !matches!(ty.kind(), TypeKind::Void | TypeKind::Function(_) | TypeKind::Opaque(_))
}

/// Why the type cannot be in memory, if it cannot.
pub(super) fn why_unsized(ty: Type) -> Option<String> {
    let mut part = ty;
    while !part.is_sized() || part.is_scalable() {
        part = match part.kind() {
            TypeKind::Array { element, .. } => *element,
            TypeKind::Struct { fields, .. } if part.is_sized() => {
                let is_tuple = fields.iter().all(|field| *field == fields[0] && field.is_vector());
                if is_tuple || !part.is_known() {
                    return None;
                }
                return Some(format!(
                    "`{part}` mixes a scalable type with others, so it has no size"
                ));
            }
            TypeKind::Struct { fields, .. } => *fields.iter().find(|field| !field.is_sized())?,
            _ if part.is_sized() => return None,
            TypeKind::Opaque(_) => return Some(format!("`{part}` is opaque, so it has no size")),
            _ => return Some(format!("`{part}` has no size")),
        };
    }
    None
}

/// Whether fast-math flags and `nofpclass` apply to the type.
pub(super) fn holds_floats(ty: Type) -> bool {
    let mut inner = ty;
    if let TypeKind::Struct { name: None, fields, .. } = ty.kind() {
        return fields
            .first()
            .is_some_and(|first| first.scalar().is_float() && fields.iter().all(|f| f == first));
    }
    while let TypeKind::Array { element, .. } = inner.kind() {
        inner = *element;
    }
    inner.scalar().is_float()
}

/// The width of an integer, a floating-point type or a vector of them, and whether it scales.
pub(super) fn primitive_bits(ty: Type) -> Option<(u64, bool)> {
    let (length, scalable) = ty.vector_shape().unwrap_or((1, false));
    let bits = match ty.scalar().kind() {
        TypeKind::Integer(bits) | TypeKind::Byte(bits) => *bits,
        TypeKind::X86Mmx => 64,
        TypeKind::Float(kind) => kind.bits(),
        TypeKind::X86Amx => 8192,
        _ => return None,
    };
    Some((u64::from(length) * u64::from(bits), scalable))
}

/// A clause that names where two compound types first differ, or nothing if they differ at the top.
pub(super) fn difference(found: Type, expected: Type) -> String {
    let (mut left, mut right, mut path) = (found, expected, Vec::new());
    while let Some((step, parts)) = differing_parts(left, right) {
        path.push(step);
        (left, right) = parts;
    }
    let Some(innermost) = path.pop() else {
        return match (left.kind(), right.kind()) {
            (TypeKind::Struct { fields: a, .. }, TypeKind::Struct { fields: b, .. }) if a == b => {
                " (the fields agree, but a struct's name and packing are part of its type)"
                    .to_owned()
            }
            _ => String::new(),
        };
    };
    let outer: String = path.iter().rev().take(3).map(|step| format!(" of {step}")).collect();
    format!(" ({innermost}{outer} is `{left}`, not `{right}`)")
}

fn differing_parts(left: Type, right: Type) -> Option<(String, (Type, Type))> {
    let first = |noun: &str, a: &[Type], b: &[Type]| {
        if a.len() != b.len() {
            return None;
        }
        let index = a.iter().zip(b).position(|(a, b)| a != b)?;
        Some((format!("{noun} {index}"), (a[index], b[index])))
    };
    match (left.kind(), right.kind()) {
        (TypeKind::Array { length: m, element: a }, TypeKind::Array { length: n, element: b })
            if m == n =>
        {
            Some(("the element".to_owned(), (*a, *b)))
        }
        (
            TypeKind::Struct { name: None, fields: a, .. },
            TypeKind::Struct { name: None, fields: b, .. },
        ) => first("field", a, b),
        _ => None,
    }
}
