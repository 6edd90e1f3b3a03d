//! The named metadata that LLVM gives a meaning to, above all the module flags.

use rustc_hash::{FxHashMap, FxHashSet};

use super::rule::{Check, ensure, fault};
use super::tuples::{self, Reading, Tuple};
use super::{Context, constants, tbaa};
use crate::diagnostic::Code;
use crate::ir::{ConstantKind, Entity, Field, Metadata};
use crate::source::{Name, Span};

/// How the linker merges a flag.
mod behavior {
    pub const REQUIRE: u64 = 3;
    pub const APPEND: u64 = 5;
    pub const APPEND_UNIQUE: u64 = 6;
    pub const MAX: u64 = 7;
    pub const MIN: u64 = 8;
}

/// The first flag of each name, other than requirements. `None` if some flag cannot be read.
type Flags<'m> = Option<FxHashMap<&'m str, Tuple<'m>>>;

pub(super) fn checks<'m>(
    cx: &Context<'m>,
    name: Name,
    name_span: Span,
    operands: &'m [Field],
) -> Vec<Check> {
    let flags = if name.as_str() == "llvm.module.flags" { flags(cx) } else { None };
    let check = |operand: &'m Field| {
        let is_node = match &operand.value {
            Metadata::Node(node) => node.kind_name() == "DIExpression",
            value => matches!(value, Metadata::Reference(_)),
        };
        ensure!(
            is_node,
            InvalidMetadata,
            operand.span,
            "named metadata lists numbered nodes, such as `!0`"
        );
        let read = |subject: &str, reader: &dyn Fn(Tuple<'m>) -> Reading| {
            tuples::read(cx, subject, &operand.value, operand.span, reader)
        };
        match name.as_str() {
            "llvm.module.flags" => read("this module flag", &|node| flag(cx, &flags, node)),
            "llvm.ident" | "llvm.commandline" => read("this entry", &|node| {
                node.require(node.len() == 1 && node.string(0).is_some(), "it holds one string")
            }),
            "llvm.errno.tbaa" => read("this tag", &|node| tbaa::current_tag(cx, node)),
            _ => Ok(()),
        }
    };
    let mut checks: Vec<Check> = operands.iter().map(check).collect();
    if name.as_str() == "llvm.errno.tbaa" && cx.named_metadata("llvm.errno.tbaa").next().is_none() {
        checks.push(Err(fault(
            Code::InvalidMetadata,
            name_span,
            "`!llvm.errno.tbaa` lists at least one tag",
        )));
    }
    if flags.is_some() {
        checks.push(listed_once(cx, operands));
    }
    checks
}

fn listed_once<'m>(cx: &Context<'m>, own: &'m [Field]) -> Check {
    let mut seen = FxHashSet::default();
    for operand in cx.named_metadata("llvm.module.flags") {
        let Metadata::Reference(number) = operand.value else { continue };
        let behavior = cx.node(&operand.value).and_then(|flag| flag.operands().next()?.as_u64());
        let is_repeated = !seen.insert(number) && behavior != Some(behavior::REQUIRE);
        ensure!(
            !is_repeated || !own.as_ptr_range().contains(&std::ptr::from_ref(operand)),
            InvalidMetadata,
            operand.span,
            "the flag `!{number}` is listed twice"
        );
    }
    Ok(())
}

fn flags<'m>(cx: &Context<'m>) -> Flags<'m> {
    let mut flags = FxHashMap::default();
    for operand in cx.named_metadata("llvm.module.flags") {
        let Ok(Some(flag)) = Tuple::of(cx, &operand.value) else { return None };
        let is_requirement = flag.get(0).as_u64() == Some(behavior::REQUIRE);
        if !is_requirement && let Some(name) = flag.string(1) {
            flags.entry(name).or_insert(flag);
        }
    }
    Some(flags)
}

fn flag<'m>(cx: &Context<'m>, flags: &Flags<'m>, flag: Tuple<'m>) -> Reading {
    flag.require(flag.len() == 3, "a flag is `!{i32 behavior, !\"name\", value}`")?;
    let behavior = flag
        .integer(0)
        .and_then(|behavior| behavior.as_u64())
        .filter(|behavior| (1..=8).contains(behavior));
    let behavior = behavior
        .ok_or_else(|| flag.broken("its first operand, the behavior, is an integer from 1 to 8"))?;
    let name =
        flag.string(1).ok_or_else(|| flag.broken("its second operand, the name, is a string"))?;
    let number = flag.integer(2);
    match behavior {
        behavior::REQUIRE => {
            return requirement(
                flags,
                flag.child(cx, 2, "a requirement's value is `!{!\"name\", value}`")?,
            );
        }
        behavior::APPEND | behavior::APPEND_UNIQUE => {
            _ = flag.child(cx, 2, "the value of a flag that appends is a node")?
        }
        behavior::MAX => flag.require(
            number.is_some(),
            "the value of a flag that takes the maximum is an integer",
        )?,
        behavior::MIN => flag.require(
            number.is_some_and(|number| number.as_i64().is_none_or(|number| number >= 0)),
            "the value of a flag that takes the minimum is an integer, and not negative",
        )?,
        _ => {}
    }
    let first = |name| flags.as_ref().map(|flags| flags.get(name));
    if first(name).flatten().is_some_and(|first| first.number != flag.number) {
        return Err(flag.broken(format!("the module already has a flag `\"{name}\"`")));
    }
    match name {
        "wchar_size" | "SemanticInterposition" => {
            flag.require(number.is_some(), "the value of this flag is an integer")
        }
        "Linker Options" => flag.require(
            cx.named_metadata("llvm.linker.options").next().is_some(),
            "linker options now go in `!llvm.linker.options`",
        ),
        "CG Profile" => {
            call_graph(cx, flag.child(cx, 2, "the value of this flag is a list of edges")?)
        }
        "aarch64-elf-pauthabi-platform" | "aarch64-elf-pauthabi-version" => {
            let is_paired = ["aarch64-elf-pauthabi-platform", "aarch64-elf-pauthabi-version"]
                .map(first)
                .iter()
                .all(|found| !matches!(found, Some(None)));
            flag.require(
                is_paired,
                "the pointer-authentication platform and version are given together",
            )
        }
        _ => Ok(()),
    }
}

fn requirement(flags: &Flags, pair: Tuple) -> Reading {
    let rule = "a requirement's value is `!{!\"name\", value}`";
    pair.require(pair.len() == 2, rule)?;
    let name = pair.string(0).ok_or_else(|| pair.broken(rule))?;
    let Some(flags) = flags else { return Ok(()) };
    let actual = flags.get(name).ok_or_else(|| {
        pair.broken(format!("it requires the flag `\"{name}\"`, which the module lacks"))
    })?;
    let is_node = |value: &Metadata| matches!(value, Metadata::Reference(_) | Metadata::Node(_));
    let agrees = actual.get(2) == pair.get(1) || (is_node(actual.get(2)) && is_node(pair.get(1)));
    pair.require(agrees, &format!("it requires another value of the flag `\"{name}\"`"))
}

fn call_graph<'m>(cx: &Context<'m>, edges: Tuple<'m>) -> Reading {
    let rule = "an edge is a caller, a callee and a count; either function may be `null`";
    let is_function = |value: &Metadata| match value
        .as_constant()
        .map(|constant| &constants::strip_casts(constant).kind)
    {
        Some(ConstantKind::Global(name)) => {
            matches!(cx.any_global(*name), None | Some(Entity::Function(_) | Entity::Broken))
        }
        _ => *value == Metadata::Null,
    };
    (0..edges.len()).try_for_each(|index| {
        let edge = edges.child(cx, index, rule)?;
        let has_count = edge.get(2).as_constant().is_some_and(|count| count.ty.is_integer());
        edge.require(
            edge.len() == 3 && is_function(edge.get(0)) && is_function(edge.get(1)) && has_count,
            rule,
        )
    })
}
