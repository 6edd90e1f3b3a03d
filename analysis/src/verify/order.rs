//! The few things that LLVM needs in a certain order, because it reads a file in one pass.

use super::rule::{Check, fault};
use super::{Context, Verified};
use crate::diagnostic::{Code, Finding, Place};
use crate::ir::{Constant, Detail, Entity, Instruction, ItemId, Opcode, Type, TypeKind};
use crate::source::{Name, Span, Symbol};

pub(super) fn check_module(verified: &Verified, findings: &mut Vec<(ItemId, Finding)>) {
    let module = &verified.module;
    for &id in module.late_targets() {
        let keyword = module.text(id).split_whitespace().next().map_or(0, str::len);
        let message =
            "`target` and `source_filename` lines must come before everything else in the module";
        findings.push((id, Finding::new(Code::Syntax, Span::new(0, keyword), message)));
    }
    for &(site, expected) in module.misnumbered_globals() {
        let span = module.item(site.item).definitions[site.index as usize].span;
        let message = format!(
            "the numbers of globals must increase, and the next free one here is `@{expected}`"
        );
        findings.push((site.item, Finding::new(Code::Numbering, span, message)));
    }
}

/// A struct may be named before its definition, but until then LLVM takes it for opaque.
pub(super) fn types_in_time(cx: &Context, entity: &Entity) -> Check {
    let module = cx.module;
    let is_late =
        |name: Name| module.find(Symbol::Type(name)).is_some_and(|site| site.item > cx.item);
    let references = &module.lowered(cx.item).references;
    let mut late = references.iter().filter_map(|used| match used.symbol {
        Symbol::Type(name) if is_late(name) => Some((name, used.span)),
        _ => None,
    });
    let needs_body = |(name, _): &(Name, Span)| {
        let ty = module.environment().named_type(*name);
        match ty.kind() {
            TypeKind::Unknown | TypeKind::Missing(_) | TypeKind::Opaque(_) => false,
            TypeKind::Struct { name: Some(own), .. } if own == name => uses_body(entity, ty),
            _ => true,
        }
    };
    let mut seen = rustc_hash::FxHashSet::default();
    let Some((name, span)) = late.find(|used| seen.insert(used.0) && needs_body(used)) else {
        return Ok(());
    };
    let message = format!(
        "`%{name}` is defined further down, but LLVM needs its definition here; move that above this use"
    );
    let mut finding = fault(Code::InvalidType, span, message);
    finding.relate(Place::Definition(Symbol::Type(name)), "the definition");
    Err(finding)
}

fn uses_body(entity: &Entity, ty: Type) -> bool {
    let is_value = |constant: &Constant| constant.descendants().any(|part| part.ty == ty);
    let in_instruction = |instruction: &Instruction| match instruction.detail {
        Detail::Alloca { allocated, .. } => allocated == ty,
        Detail::GetElementPtr { element } => element == ty && instruction.operands.len() > 1,
        _ => match instruction.opcode {
            Opcode::Load | Opcode::Phi => instruction.ty == ty,
            Opcode::Store | Opcode::ExtractValue | Opcode::InsertValue => {
                instruction.operands.first().is_some_and(|first| first.ty == ty)
            }
            _ => false,
        },
    };
    match entity {
        // An empty list fits a struct that has no fields yet.
        _ if ty.member(0).is_none() => false,
        Entity::Variable(variable) => {
            variable.initializer.as_ref().is_some_and(|initializer| is_value(&initializer.value))
        }
        Entity::Function(function) => {
            function.parameters.iter().any(|parameter| parameter.ty == ty)
                || function.body.iter().any(|body| {
                    body.constants.values().any(is_value)
                        || body.instructions.values().any(in_instruction)
                })
        }
        _ => false,
    }
}
