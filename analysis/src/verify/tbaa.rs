//! Type-based alias analysis tags: a path from a base type, through the fields at an offset, to
//! the type that is accessed.
//!
//! A type is `!{name, field, offset, …}`, or in the newer format `!{parent, size, name, field,
//! offset, size, …}`. A tag that is itself a scalar type is an old form that LLVM upgrades.

use rustc_hash::FxHashSet;

use super::Context;
use super::tuples::{Reading, Stop, Tuple};
use crate::ir::{Constant, Metadata};

const SCALAR: &str =
    "a scalar type is `!{!\"name\", !parent}` with perhaps `i64 0`, and its parents lead to a root";

pub(super) fn tag<'m>(cx: &Context<'m>, tag: Tuple<'m>) -> Reading {
    tag.require(tag.len() > 0, "a tag is `!{!base, !access, i64 offset}`")?;
    let base = match Tuple::of(cx, tag.get(0))? {
        Some(base) if tag.len() >= 3 => base,
        _ => return old_tag(cx, tag),
    };
    let access = tag.child(cx, 1, "a tag's second operand is the accessed type")?;
    let is_sized = access.len() >= 3 && Tuple::of(cx, access.get(0))?.is_some();
    let fixed = if is_sized { 4 } else { 3 };
    if !(fixed..=fixed + 1).contains(&tag.len()) {
        return Err(tag.broken(format!(
            "this tag has {fixed} operands, and one more if the memory is constant"
        )));
    }
    tag.require(
        (2..tag.len()).all(|index| tag.integer(index).is_some()),
        "after its two types, a tag holds integer constants",
    )?;
    tag.require(
        tag.integer(fixed).and_then(Constant::as_u64).is_none_or(|flag| flag <= 1),
        "a tag's last flag is 0 or 1",
    )?;
    if !is_sized {
        access.require(is_scalar(cx, access)?, SCALAR)?;
    }
    path(cx, tag, base, access, is_sized)
}

/// A tag in a place where LLVM upgrades nothing.
pub(super) fn current_tag<'m>(cx: &Context<'m>, node: Tuple<'m>) -> Reading {
    node.require(
        node.len() >= 3 && node.string(0).is_none(),
        "a tag is `!{!base, !access, i64 offset}`",
    )?;
    tag(cx, node)
}

fn old_tag<'m>(cx: &Context<'m>, tag: Tuple<'m>) -> Reading {
    let mut scalar = tag;
    if tag.len() == 3 {
        tag.require(
            tag.integer(2).and_then(Constant::as_u64).is_some_and(|flag| flag <= 1),
            "a tag's last flag is 0 or 1",
        )?;
        scalar.fields = &tag.fields[..2];
    }
    tag.require(is_scalar(cx, scalar)?, SCALAR)
}

fn is_scalar<'m>(cx: &Context<'m>, mut ty: Tuple<'m>) -> Reading<bool> {
    let mut seen = FxHashSet::default();
    loop {
        let ends_well =
            ty.len() == 2 || (ty.len() == 3 && ty.integer(2).and_then(Constant::as_u64) == Some(0));
        let Some(parent) = Tuple::of(cx, ty.get(1))? else { return Ok(false) };
        if !ends_well || ty.string(0).is_none() {
            return Ok(false);
        }
        if parent.len() < 2 {
            return Ok(true);
        }
        if parent.number.is_some_and(|number| !seen.insert(number)) {
            return Ok(false);
        }
        ty = parent;
    }
}

fn path<'m>(
    cx: &Context<'m>,
    tag: Tuple<'m>,
    base: Tuple<'m>,
    access: Tuple<'m>,
    is_sized: bool,
) -> Reading {
    let start = tag.integer(2).ok_or(Stop::Unknown)?;
    let mut offset = start.as_u64().ok_or(Stop::Unknown)?;
    let (mut ty, mut has_met_access, mut seen) = (base, false, FxHashSet::default());
    while ty.len() >= 2 {
        ty.require(
            ty.number.is_none_or(|number| seen.insert(number)),
            "this type contains itself",
        )?;
        let fields = fields(cx, ty, is_sized)?;
        let is_access = may_be_same(ty, access);
        has_met_access |= is_access;
        if std::ptr::eq(ty.fields, access.fields) || is_scalar(cx, ty)? {
            tag.require(offset == 0, "its offset points into the middle of a scalar")?;
        }
        tag.require(
            fields.iter().all(|(_, at)| !at.ty.differs_from(start.ty)),
            "its offset must have the type of the offsets in its types",
        )?;
        if is_sized && is_access {
            break;
        }
        let reached =
            fields.iter().take_while(|(_, at)| at.as_u64().is_none_or(|at| at <= offset)).last();
        ty = match reached {
            Some((field, at)) => {
                offset -= at.as_u64().ok_or(Stop::Unknown)?;
                *field
            }
            None if fields.is_empty() => {
                ty.child(cx, usize::from(!is_sized), "a type names its parent")?
            }
            None => return Err(tag.broken("its offset lies before the first field")),
        };
    }
    tag.require(has_met_access, "the accessed type is not found at that offset of the base type")
}

/// LLVM merges equal nodes, so two that the file keeps apart may be one.
fn may_be_same(a: Tuple, b: Tuple) -> bool {
    let is_node = |value: &Metadata| matches!(value, Metadata::Reference(_) | Metadata::Node(_));
    let alike =
        |index| a.get(index) == b.get(index) || (is_node(a.get(index)) && is_node(b.get(index)));
    a.len() == b.len() && (0..a.len()).all(alike)
}

/// Each field's type and offset.
fn fields<'m>(
    cx: &Context<'m>,
    ty: Tuple<'m>,
    is_sized: bool,
) -> Reading<Vec<(Tuple<'m>, &'m Constant)>> {
    if ty.len() == 2 {
        return ty.require(is_scalar(cx, ty)?, SCALAR).map(|()| Vec::new());
    }
    let (first, step, rule) = match is_sized {
        true => (
            3,
            3,
            "a type is its parent, size and name, then a type, offset and size for each field",
        ),
        false => (1, 2, "a struct type is its name, then a type and an offset for each field"),
    };
    let has_header = if is_sized { ty.integer(1).is_some() } else { ty.string(0).is_some() };
    ty.require(has_header && (ty.len() - first).is_multiple_of(step), rule)?;
    let mut fields: Vec<(Tuple, &Constant)> = Vec::new();
    for index in (first..ty.len()).step_by(step) {
        let offset = ty.integer(index + 1).ok_or_else(|| ty.broken(rule))?;
        ty.require(!is_sized || ty.integer(index + 2).is_some(), rule)?;
        let follows =
            fields.last().is_none_or(|(_, before)| before.as_unsigned() <= offset.as_unsigned());
        ty.require(follows, "the offsets of its fields must not decrease")?;
        fields.push((ty.child(cx, index, rule)?, offset));
    }
    Ok(fields)
}
