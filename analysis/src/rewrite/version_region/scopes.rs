//! Fresh alias scopes for a copy.
//!
//! A scope is renewed if the region declares it and nothing else names it. Any other relates the
//! region to the code around it, and so must stay the same in both versions.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::Plan;
use crate::alias::declared_scopes;
use crate::attributor::Context;
use crate::ir::{InstId, Instruction, Metadata, Module};
use crate::rewrite::editor::Editor;
use crate::rewrite::loop_metadata::{Mark, identity, operands};

/// The lists that the copies of some instructions have instead.
#[derive(Default)]
pub struct Renewed {
    pub marks: Vec<Mark>,
    /// The arguments of calls of `llvm.experimental.noalias.scope.decl`.
    pub declarations: Vec<(InstId, Metadata)>,
}

pub fn renew(editor: &mut Editor<'_>, context: &Context<'_>, plan: &Plan) -> Renewed {
    let (module, body) = (context.function.module, context.function.written);
    let inside = || plan.region.blocks.iter().flat_map(|&block| body.instructions_of(block));
    let lists = inside().filter_map(|(_, call)| declared_scopes(body, call));
    let declared = lists.flat_map(|list| members(module, list)).unique().collect_vec();
    let mut renewed = Renewed::default();
    if declared.is_empty() {
        return renewed;
    }
    let outside = body.instructions.values().filter(|found| !plan.inside.contains(&found.block));
    let lists_outside =
        outside.flat_map(|it| attached(it).map(|(_, list)| list).chain(declared_scopes(body, it)));
    let kept: FxHashSet<u32> = lists_outside.flat_map(|list| members(module, list)).collect();
    let mut twins = FxHashMap::default();
    for scope in declared.into_iter().filter(|scope| !kept.contains(scope)) {
        let domain_and_description =
            operands(module, &Metadata::Reference(scope)).into_iter().skip(1);
        twins.insert(scope, identity(editor, domain_and_description));
    }

    let mut with_twins = |list: &Metadata| {
        if !members(module, list).any(|scope| twins.contains_key(&scope)) {
            return None;
        }
        let twin = |scope| twins.get(&scope).cloned().unwrap_or(Metadata::Reference(scope));
        Some(editor.add_tuple(members(module, list).map(twin).collect()))
    };
    for (on, instruction) in inside() {
        for (kind, list) in attached(instruction) {
            renewed.marks.extend(with_twins(list).map(|node| Mark { on, kind, node }));
        }
        let declaration = declared_scopes(body, instruction).and_then(&mut with_twins);
        renewed.declarations.extend(declaration.map(|list| (on, list)));
    }
    renewed
}

fn attached(instruction: &Instruction) -> impl Iterator<Item = (&'static str, &Metadata)> {
    let kinds = ["alias.scope", "noalias"].into_iter();
    kinds.filter_map(|kind| Some((kind, &instruction.attachment(kind)?.value)))
}

fn members<'a>(module: &'a Module, list: &'a Metadata) -> impl Iterator<Item = u32> {
    let operands = module.node(list).into_iter().flat_map(|list| list.operands());
    operands.filter_map(|scope| match scope {
        Metadata::Reference(number) => Some(*number),
        _ => None,
    })
}
