//! Values, objects and places of a run, in words.

use std::ops::Range;

use itertools::Itertools;

use crate::execute::{Held, Life, Location, Memory, ObjectKind, Pointer, Tracked};
use crate::ir::{Body, Constant, FloatLiteral, Instruction, Module, Type, TypeKind};
use crate::semantics::{BitVector, Datum, Sign, Word};

const MOST_MEMBERS: usize = 16;

pub fn instruction_at(module: &Module, at: Location) -> Option<(&Body, &Instruction)> {
    let body = module.entity(at.function).body()?;
    Some((body, body.instructions.get(at.instruction)?))
}

pub fn range_of(module: &Module, at: Location) -> Range<usize> {
    let span = instruction_at(module, at).map(|(_, it)| it.span).unwrap_or_default();
    span.in_file(module.range_of(at.function).start)
}

pub fn line_of(module: &Module, at: Location) -> usize {
    module.source().text().byte_to_line(range_of(module, at).start) + 1
}

pub(super) fn object(module: &Module, kind: ObjectKind) -> String {
    match kind {
        ObjectKind::Global(name) | ObjectKind::External(name) | ObjectKind::Function(name) => {
            format!("@{name}")
        }
        ObjectKind::Stack(at) => {
            match instruction_at(module, at).map(|(_, it)| (it.call(), it.name)) {
                Some((None, Some(name))) => format!("%{name}"),
                _ => format!("arguments (line {})", line_of(module, at)),
            }
        }
        ObjectKind::Heap(at, _) => format!("heap (line {})", line_of(module, at)),
        ObjectKind::Runtime => "runtime".into(),
    }
}

pub fn word(word: &Word, ty: Type) -> String {
    match ty.kind() {
        TypeKind::Float(kind) => FloatLiteral::in_decimal(word.to_u128().unwrap_or(0), *kind),
        TypeKind::Pointer { .. } if word.is(0) => "null".into(),
        TypeKind::Pointer { .. } => format!("{:#x}", word.value(Sign::Unsigned)),
        _ => Constant::integer(Type::integer(word.width()), word.value(Sign::Unsigned)).to_string(),
    }
}

fn pointer(module: &Module, memory: &Memory, pointer: Pointer) -> Option<String> {
    let info = memory.info(pointer)?;
    let offset = match pointer.address.wrapping_sub(info.address) as i64 {
        0 => String::new(),
        offset => format!("{offset:+}"),
    };
    let life = if info.life == Life::Live { "" } else { ", dead" };
    Some(format!("{:#x} <{}{offset}{life}>", pointer.address, object(module, info.kind)))
}

pub fn member_type(ty: Type, index: usize) -> Type {
    if ty.is_byte() { Type::I1 } else { ty.member(index as u64).unwrap_or(ty.scalar()) }
}

pub(super) fn value(module: &Module, memory: &Memory, value: &Held, ty: Type) -> String {
    if ty.is_pointer()
        && let Some(based) = value.as_pointer()
        && let Some(text) = pointer(module, memory, based)
    {
        return text;
    }
    let members = match &*value.datum() {
        Datum::Scalar(scalar) if scalar.poison.value => return "poison".into(),
        Datum::Scalar(scalar) => return bits(&scalar.bits, ty),
        Datum::Members(members) => {
            let shown = members.iter().take(MOST_MEMBERS).enumerate();
            let shown = shown.map(|(index, it)| {
                self::value(module, memory, &it.clone().into(), member_type(ty, index))
            });
            shown.chain((members.len() > MOST_MEMBERS).then(|| "…".into())).join(", ")
        }
    };
    match ty.kind() {
        TypeKind::Struct { .. } => format!("{{ {members} }}"),
        TypeKind::Array { .. } => format!("[{members}]"),
        _ => format!("<{members}>"),
    }
}

fn bits(bits: &Tracked, ty: Type) -> String {
    match bits.mask() {
        mask if mask.is(0) => word(&bits.word, ty),
        mask if mask.is(-1) => "undef".into(),
        mask => {
            format!("{} (undef in bits {:#x})", word(&bits.word, ty), mask.value(Sign::Unsigned))
        }
    }
}
