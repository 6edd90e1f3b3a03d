//! Whether two functions are the same but for their names and their debug info.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::pair::Pair;
use crate::ir::{
    Attribute, AttributeKind, Body, Constant, Detail, Entity, Instruction, Metadata, Module,
    Operand, Value, Variable,
};
use crate::source::{Name, Symbol};

/// Metadata that is nested more deeply counts as different.
const DEEPEST: u32 = 64;

pub fn are_the_same(pair: Pair<'_>) -> bool {
    let (source, target) = (pair.source, pair.target);
    let (a, b) = (source.function, target.function);
    let mut comparer =
        Comparer { pair, nodes: FxHashSet::default(), globals: FxHashSet::default() };
    let parameters = a.parameters.iter().zip(&b.parameters);
    let sizes = |body: &Body| body.blocks.values().map(|it| it.instructions.len()).collect_vec();
    a.global.value_type == b.global.value_type
        && source.module.layout().agrees_with(target.module.layout())
        && a.personality.as_ref().map(|it| &it.value) == b.personality.as_ref().map(|it| &it.value)
        && comparer.attributes(&a.attributes, &b.attributes)
        && comparer.attributes(&a.result_attributes, &b.result_attributes)
        && parameters.into_iter().all(|(a, b)| comparer.attributes(&a.attributes, &b.attributes))
        && sizes(source.body) == sizes(target.body)
        && (source.body.instructions.values().zip(target.body.instructions.values()))
            .all(|(a, b)| comparer.instructions(a, b))
}

struct Comparer<'m> {
    pair: Pair<'m>,
    /// The pairs of nodes, and the globals, that are being compared or have been.
    nodes: FxHashSet<(u32, u32)>,
    globals: FxHashSet<Name>,
}

impl<'m> Comparer<'m> {
    fn modules(&self) -> [&'m Module; 2] {
        [self.pair.source.module, self.pair.target.module]
    }

    /// A group that a dump lacks is taken to be the same as another that is missing.
    fn attributes(&self, a: &'m [Attribute], b: &'m [Attribute]) -> bool {
        let [a, b] = [(self.modules()[0], a), (self.modules()[1], b)].map(|(module, list)| {
            let set = module.attributes(list);
            let kinds =
                set.iter().map(|it| &it.kind).filter(|it| !matches!(it, AttributeKind::Group(_)));
            (kinds.collect::<FxHashSet<_>>(), set.is_complete())
        });
        a == b
    }

    fn instructions(&mut self, a: &'m Instruction, b: &'m Instruction) -> bool {
        let blocks = |it: &'m Instruction| it.labels.iter().map(|label| label.block);
        let attachments = |it: &'m Instruction| {
            let kept = it.attachments.iter().filter(|it| {
                !matches!(it.kind.as_str(), "dbg" | "DIAssignID" | "llvm.loop" | "prof")
            });
            kept.sorted_by_key(|it| it.kind.as_str()).collect_vec()
        };
        let (own, theirs) = (attachments(a), attachments(b));
        (a.opcode, a.flags, a.ty, a.operands.len(), own.len())
            == (b.opcode, b.flags, b.ty, b.operands.len(), theirs.len())
            && blocks(a).eq(blocks(b))
            && self.details(&a.detail, &b.detail)
            && (self.modules()[0].must_progress(a) || !self.modules()[1].must_progress(b))
            && a.operands.iter().zip(&b.operands).all(|(a, b)| self.operands(a, b))
            && own
                .iter()
                .zip(theirs)
                .all(|(a, b)| a.kind == b.kind && self.metadata(&a.value, &b.value, 0))
    }

    fn details(&self, a: &'m Detail, b: &'m Detail) -> bool {
        let (Detail::Call(a), Detail::Call(b)) = (a, b) else { return a == b };
        let bundles =
            |call: &'m crate::ir::Call| call.bundles.iter().map(|it| (it.tag, &it.operands));
        (a.ty, a.convention, a.forwards_varargs) == (b.ty, b.convention, b.forwards_varargs)
            && bundles(a).eq(bundles(b))
            && self.attributes(&a.attributes, &b.attributes)
            && self.attributes(&a.result_attributes, &b.result_attributes)
            && a.argument_attributes
                .iter()
                .zip(&b.argument_attributes)
                .all(|(a, b)| self.attributes(a, b))
    }

    fn operands(&mut self, a: &Operand, b: &Operand) -> bool {
        let (source, target) = (self.pair.source.body, self.pair.target.body);
        match (a.value, b.value) {
            _ if a.ty != b.ty => false,
            (Value::Constant(a), Value::Constant(b)) => {
                self.constants(&source.constants[a], &target.constants[b])
            }
            (Value::Metadata(a), Value::Metadata(b)) => {
                self.metadata(&source.metadata[a as usize], &target.metadata[b as usize], 0)
            }
            (a, b) => a == b,
        }
    }

    fn constants(&mut self, a: &'m Constant, b: &'m Constant) -> bool {
        if self.pair.is_in_one_module() {
            return a == b;
        }
        let mut pending = vec![a];
        while let Some(constant) = pending.pop() {
            for name in constant.descendants().filter_map(Constant::as_global) {
                if self.globals.insert(name) && !self.global(name, &mut pending) {
                    return false;
                }
            }
        }
        a == b
    }

    /// Whether a name means the same in both modules, given that the constants in `pending` do.
    fn global(&self, name: Name, pending: &mut Vec<&'m Constant>) -> bool {
        match self.modules().map(|module| module.definition(Symbol::Global(name))) {
            [Some(Entity::Function(a)), Some(Entity::Function(b))] => {
                let mut parameters = a.parameters.iter().zip(&b.parameters);
                (a.global.value_type, a.convention) == (b.global.value_type, b.convention)
                    && parameters.all(|(a, b)| self.attributes(&a.attributes, &b.attributes))
                    // What a definition promises is checked when it is judged.
                    && (b.body.is_some()
                        || self.attributes(&a.attributes, &b.attributes)
                            && self.attributes(&a.result_attributes, &b.result_attributes))
            }
            [Some(Entity::Variable(a)), Some(Entity::Variable(b))] => {
                let [own, theirs] = [a, b].map(|it| match &it.initializer {
                    Some(initializer) if it.is_constant => Some(&initializer.value),
                    _ => None,
                });
                pending.extend(own);
                let align = |it: &Variable| it.global.align.map(|it| it.value);
                (a.global.value_type, a.is_constant, own)
                    == (b.global.value_type, b.is_constant, theirs)
                    && align(a) <= align(b)
            }
            [Some(Entity::Alias(a)), Some(Entity::Alias(b))] => {
                pending.push(&a.target.value);
                a.target.value == b.target.value
            }
            [a, b] => a.is_none() && b.is_none(),
        }
    }

    fn metadata(&mut self, a: &'m Metadata, b: &'m Metadata, depth: u32) -> bool {
        if let (Metadata::Reference(a), Metadata::Reference(b)) = (a, b)
            && !self.nodes.insert((*a, *b))
        {
            return true;
        }
        match (self.modules()[0].node(a), self.modules()[1].node(b), a, b) {
            // Debug info has no meaning for a run.
            (Some(a), Some(b), ..) if a.kind.is_some() => a.kind == b.kind,
            (Some(a), Some(b), ..) => {
                depth < DEEPEST
                    && a.fields.len() == b.fields.len()
                    && a.operands().zip(b.operands()).all(|(a, b)| self.metadata(a, b, depth + 1))
            }
            (.., Metadata::Local(_), Metadata::Local(_)) => true,
            (None, None, Metadata::Reference(_), Metadata::Reference(_)) => true,
            _ => a == b,
        }
    }
}
