//! Sends each kind of item to the families of checks that concern it.

use super::debug::reach::{self, Reach};
use super::rule::{Check, fault};
use super::{
    Context, attachments, attributes, constants, debug, function, globals, named_metadata, order,
    signatures, use_lists,
};
use crate::diagnostic::{Code, Finding, Place};
use crate::ir::{DataLayout, Entity, Global, Located, Metadata, Node, Positions};
use crate::source::{ItemKind, Span, Symbol};

pub(super) fn check(context: &mut Context<'_>) {
    let (cx, entity) = (&*context, context.module.entity(context.item));
    let mut findings = Vec::new();
    if let Some(function) = entity.function() {
        function::check(cx, function, &mut findings);
    }
    let header =
        entity.function().map_or(Span { start: 0, end: u32::MAX }, |function| function.header_span);
    if !cx.is_faulty(header) {
        findings.extend(
            outside_bodies(cx, entity).into_iter().filter_map(Result::err).map(|finding| *finding),
        );
    }
    findings.extend(order::types_in_time(cx, entity).err().map(|finding| *finding));
    match entity {
        Entity::Metadata(nodes) => numbered_nodes(cx, nodes, &mut findings),
        Entity::LooseBlocks(_) => {}
        _ => reach::roots(entity, |root, reach| nodes_in_place(cx, root, reach, &mut findings)),
    }
    findings.iter_mut().for_each(|finding| point_to_group(cx, finding));
    context.report.findings.extend(findings);
}

/// A fault in an attribute group is reported at a `#n` that uses it, so it says where the group is.
fn point_to_group(cx: &Context, finding: &mut Finding) {
    if finding.code == Code::InvalidAttribute
        && let Some(number) =
            cx.text()[finding.span.range()].strip_prefix('#').and_then(|digits| digits.parse().ok())
    {
        let group = Place::Definition(Symbol::AttributeGroup(number));
        finding.related = vec![(group, format!("the attributes of `#{number}`"))];
    }
}

fn outside_bodies<'m>(cx: &Context<'m>, entity: &'m Entity) -> Vec<Check> {
    let mut checks = entity.global().map_or_else(Vec::new, |global| of_global(cx, entity, global));
    match entity {
        Entity::Function(function) => {
            let clauses =
                [&function.prefix, &function.prologue, &function.personality].into_iter().flatten();
            checks.extend(clauses.map(|clause| constants::value(cx, &clause.value, clause.span)));
            checks.extend(signatures::checks(cx, function));
        }
        Entity::Variable(variable) => {
            let initializer = variable
                .initializer
                .as_ref()
                .map_or(Ok(()), |value| constants::value(cx, &value.value, value.span));
            checks.push(globals::variable(cx, variable).and(initializer));
            checks.push(attributes::placement(&variable.attributes, Positions::FUNCTION));
        }
        Entity::Alias(alias) => {
            checks.push(
                constants::value(cx, &alias.target.value, alias.target.span)
                    .and_then(|()| globals::alias(cx, alias)),
            );
        }
        Entity::AttributeGroup { attributes, .. } => checks.push(attributes::in_group(attributes)),
        Entity::NamedMetadata { name, operands } => {
            let name_span =
                cx.module.item(cx.item).definitions.first().map_or(Span::default(), |own| own.span);
            checks.extend(named_metadata::checks(cx, *name, name_span, operands));
            checks.push(debug::named(cx, *name, name_span, operands));
        }
        Entity::DataLayout(string) => checks.push(data_layout(cx, string)),
        Entity::UseListOrder(order) => checks.push(use_lists::in_module(cx, order)),
        _ => {}
    }
    checks
}

/// LLVM reads only the last layout of a module.
fn data_layout(cx: &Context, string: &Located<Box<str>>) -> Check {
    let module = cx.whole_module();
    let is_layout = |id: &_| matches!(module.entity(*id), Entity::DataLayout(_));
    let is_overridden = module.items_of(ItemKind::Target).filter(is_layout).last() != Some(cx.item);
    if is_overridden && cx.since(16) {
        return Ok(());
    }
    let layout = DataLayout::parse(&string.value)
        .map_err(|message| fault(Code::InvalidDataLayout, string.span, message))?;
    layout.forms.iter().try_for_each(|form| cx.require_form(*form, string.span))
}

fn of_global<'m>(cx: &Context<'m>, entity: &Entity, global: &'m Global) -> Vec<Check> {
    let attachments = global
        .attachments
        .iter()
        .map(|attachment| attachments::on_global(cx, entity, global, attachment));
    let own = [
        globals::linkage(entity, global).and_then(|()| globals::comdat_key(cx, global)),
        debug::code::on_global(cx, entity, global),
    ];
    own.into_iter().chain(attachments).collect()
}

fn numbered_nodes<'m>(cx: &Context<'m>, nodes: &'m [Option<Node>], findings: &mut Vec<Finding>) {
    for (node, definition) in nodes.iter().zip(&cx.module.item(cx.item).definitions) {
        let (Some(node), Symbol::Metadata(number)) = (node, definition.symbol) else { continue };
        match debug::is_module_level(node) {
            _ if cx.is_faulty(node.span) => {}
            Ok(()) => debug::node(cx, node, &|| cx.reach(number), findings),
            Err(finding) => findings.push(*finding),
        }
    }
}

fn nodes_in_place<'m>(
    cx: &Context<'m>,
    root: &'m Metadata,
    reach: Reach,
    findings: &mut Vec<Finding>,
) {
    if let Metadata::Node(node) = root
        && !cx.is_faulty(node.span)
    {
        debug::node(cx, node, &|| Some(reach), findings);
    }
}
