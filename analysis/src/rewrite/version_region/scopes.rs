//! Fresh alias scopes for a copy.
//!
//! A scope is renewed if the region declares it and nothing else names it. Any other relates the
//! region to the code around it, and so must stay the same in both versions.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Plan;
use crate::attributor::Context;
use crate::ir::{Body, InstId, Instruction, Metadata, Module};
use crate::parallel::declared_scopes;
use crate::rewrite::loop_metadata::LoopMetadata;
use crate::source::{Edit, Span};

/// A list of scopes that an instruction names, with the text that comes before it in `span`.
struct Mention<'a> {
    list: &'a Metadata,
    span: Span,
    lead: String,
}

pub fn renew(
    context: &Context<'_>,
    plan: &Plan,
    metadata: &mut LoopMetadata<'_>,
) -> Vec<(InstId, Edit)> {
    let (module, body) = (context.function.module, context.function.written);
    let inside = || plan.region.blocks.iter().flat_map(|&block| body.instructions_of(block));
    let lists = inside().filter_map(|(_, call)| declared_scopes(body, call));
    let declared = lists.flat_map(|list| members(module, list)).unique().collect_vec();
    if declared.is_empty() {
        return Vec::new();
    }
    let outside = body.instructions.values().filter(|found| !plan.inside.contains(&found.block));
    let mentions_outside = outside.flat_map(|instruction| mentions(body, instruction));
    let kept: FxHashSet<u32> = mentions_outside.flat_map(|it| members(module, it.list)).collect();
    let own = declared.into_iter().filter(|scope| !kept.contains(scope));
    let fresh: FxHashMap<u32, String> =
        own.map(|scope| (scope, metadata.twin(context.function.item, scope))).collect();

    let mut edits = Vec::new();
    for (id, instruction) in inside() {
        for Mention { list, span, lead } in mentions(body, instruction) {
            if members(module, list).any(|scope| fresh.contains_key(&scope)) {
                let spell = |scope| fresh.get(&scope).cloned().unwrap_or(format!("!{scope}"));
                let list = metadata.tuple(members(module, list).map(spell).join(", "));
                edits.push((id, Edit::replace(span, lead + &list)));
            }
        }
    }
    edits
}

fn mentions<'a>(body: &'a Body, instruction: &'a Instruction) -> impl Iterator<Item = Mention<'a>> {
    let attached = ["alias.scope", "noalias"].into_iter().filter_map(|kind| {
        let attachment = instruction.attachment(kind)?;
        Some(Mention { list: &attachment.value, span: attachment.span, lead: format!("!{kind} ") })
    });
    let declared = declared_scopes(body, instruction).zip(instruction.arguments().first());
    attached.chain(declared.map(|(list, it)| Mention { list, span: it.span, lead: String::new() }))
}

fn members<'a>(module: &'a Module, list: &'a Metadata) -> impl Iterator<Item = u32> {
    let operands = module.node(list).into_iter().flat_map(|list| list.operands());
    operands.filter_map(|scope| match scope {
        Metadata::Reference(number) => Some(*number),
        _ => None,
    })
}
