//! How a global differs from its definition in another file.
//!
//! Front ends spell one thing in several ways, so only what changes the program counts. The names
//! of struct types do not, and neither does the type that a variable takes from its initializer.

use rustc_hash::FxHashSet;

use super::interface::{AbiAttribute, LinkedGlobal, Prototype, Shape, Storage, Strength};
use crate::ir::{Type, TypeKind};

/// The first difference, as the rest of a sentence that starts with the global's name.
pub fn difference(here: &LinkedGlobal, definition: &LinkedGlobal) -> Option<String> {
    match (&here.shape, &definition.shape) {
        (Shape::Unknown, _) | (_, Shape::Unknown) => None,
        (Shape::Function(here), Shape::Function(there)) => of_functions(here, there),
        (Shape::Variable(storage), Shape::Variable(there)) => {
            of_variables(storage, there, here.strength == Strength::Declared)
        }
        (Shape::Variable(_), _) => Some("is a variable here, but is defined as a function".into()),
        (_, Shape::Variable(_)) => Some("is a function here, but is defined as a variable".into()),
        (
            Shape::FunctionAlias(here) | Shape::Function(Prototype { ty: here, .. }),
            Shape::FunctionAlias(there) | Shape::Function(Prototype { ty: there, .. }),
        ) => of_function_types(*here, *there),
    }
}

fn of_functions(here: &Prototype, there: &Prototype) -> Option<String> {
    if let Some(difference) = of_function_types(here.ty, there.ty) {
        return Some(difference);
    }
    if here.convention != there.convention {
        let (here, there) = (here.convention, there.convention);
        return Some(format!("has the convention `{here}` here, but is defined with `{there}`"));
    }
    if let Some(difference) = of_attributes(&here.result, &there.result, "its result") {
        return Some(difference);
    }
    let mut parameters = here.parameters.iter().zip(&there.parameters).enumerate();
    parameters.find_map(|(index, (here, there))| {
        of_attributes(here, there, &format!("parameter {}", index + 1))
    })
}

fn of_function_types(here: Type, there: Type) -> Option<String> {
    let (declared, defined) = (here.as_function()?, there.as_function()?);
    // C's `int f();` says nothing of the parameters.
    let lacks_prototype = declared.variadic && declared.parameters.is_empty();
    let agrees = if lacks_prototype {
        have_same_structure(declared.result, defined.result)
    } else {
        have_same_structure(here, there)
    };
    (!agrees).then(|| of_types(here, there))
}

fn of_types(here: Type, there: Type) -> String {
    if here.to_string() == there.to_string() {
        format!("is `{here}` in both files, but they give a struct in that type different fields")
    } else {
        format!("is `{here}` here, but is defined as `{there}`")
    }
}

fn of_attributes(here: &[AbiAttribute], there: &[AbiAttribute], place: &str) -> Option<String> {
    for own in here {
        let keyword = own.keyword;
        let Some(other) = there.iter().find(|other| other.keyword == keyword) else {
            return Some(format!("has `{keyword}` on {place} here, but is defined without it"));
        };
        if let (Some(own), Some(other)) = (own.bytes, other.bytes)
            && own != other
        {
            return Some(format!(
                "has `{keyword}` of {own} bytes on {place} here, but is defined with {other} bytes"
            ));
        }
    }
    let lacking = there.iter().find(|other| here.iter().all(|own| own.keyword != other.keyword))?;
    Some(format!("lacks `{}` on {place} here, but is defined with it", lacking.keyword))
}

fn of_variables(here: &Storage, there: &Storage, is_declaration: bool) -> Option<String> {
    match (here.is_thread_local, there.is_thread_local) {
        (true, false) => return Some("is `thread_local` here, but is defined without it".into()),
        (false, true) => return Some("lacks `thread_local` here, but is defined with it".into()),
        _ => {}
    }
    if here.address_space != there.address_space {
        let (here, there) = (here.address_space, there.address_space);
        return Some(format!("is in address space {here} here, but is defined in {there}"));
    }
    if hold_different_values(here.ty, there.ty) {
        return Some(of_types(here.ty, there.ty));
    }
    let (own, other) = (here.size?, there.size?);
    // A declaration may name only the start: `extern int a[];`, or the `ptr` of C++'s type information.
    let may_be_smaller = is_declaration && (!here.ty.is_aggregate() || is_open_ended(here.ty));
    if own == other || own < other && may_be_smaller {
        return None;
    }
    Some(format!("has {own} bytes here, as `{}`, but is defined with {other}", here.ty))
}

/// Whether it ends in an array of no elements.
fn is_open_ended(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Array { length, .. } => *length == 0,
        TypeKind::Struct { fields, .. } => fields.last().is_some_and(|&last| is_open_ended(last)),
        _ => false,
    }
}

/// A literal struct or an array of bytes is how an initializer is spelt, and fits any type.
fn hold_different_values(a: Type, b: Type) -> bool {
    let byte = Type::integer(8);
    match (a.kind(), b.kind()) {
        (TypeKind::Array { element: a, .. }, TypeKind::Array { element: b, .. }) => {
            *a != byte && *b != byte && hold_different_values(*a, *b)
        }
        (TypeKind::Struct { name: Some(_), .. }, TypeKind::Struct { name: Some(_), .. }) => {
            !have_same_structure(a, b)
        }
        _ => !a.is_aggregate() && !b.is_aggregate() && !have_same_structure(a, b),
    }
}

/// Whether two types are equal but for the names of structs. What is opaque or unknown fits anything.
fn have_same_structure(a: Type, b: Type) -> bool {
    use TypeKind::{Array, Function, Missing, Opaque, Struct, Unknown};
    // Types share their parts, so each pair is compared once.
    let (mut pending, mut seen) = (vec![(a, b)], FxHashSet::default());
    while let Some((a, b)) = pending.pop() {
        if a == b || !seen.insert((a, b)) {
            continue;
        }
        match (a.kind(), b.kind()) {
            (Unknown | Missing(_) | Opaque(_), _) | (_, Unknown | Missing(_) | Opaque(_)) => {}
            (Array { length, element: a }, Array { length: other, element: b })
                if length == other =>
            {
                pending.push((*a, *b));
            }
            (Struct { packed, fields: a, .. }, Struct { packed: other, fields: b, .. })
                if packed == other && a.len() == b.len() =>
            {
                pending.extend(a.iter().copied().zip(b.iter().copied()));
            }
            (Function(a), Function(b))
                if a.variadic == b.variadic && a.parameters.len() == b.parameters.len() =>
            {
                pending.push((a.result, b.result));
                pending.extend(a.parameters.iter().copied().zip(b.parameters.iter().copied()));
            }
            _ => return false,
        }
    }
    true
}
