//! The lists that completion draws on, filtered by what has been typed and capped.

use itertools::Itertools;
use strum::IntoEnumIterator;

use super::{Completion, CompletionKind as Kind};
use crate::ide::demangle::demangle;
use crate::ide::docs::Topic;
use crate::ide::outline::is_subsequence;
use crate::ide::signature::full_name;
use crate::ide::snapshot::Unit;
use crate::ide::target::{block_at, body_of};
use crate::ir::{
    Attr, BlockId, Body, Form, Intrinsic, ItemId, Module, Opcode, Positions, Type, Value,
};
use crate::source::{ItemKind, Name, Releases, Symbol, Tokens};

const MOST_ITEMS: usize = 300;

pub(super) struct Offers<'a> {
    unit: &'a Unit,
    item: ItemId,
    offset: u32,
    pub typed: &'a str,
    items: Vec<Completion>,
    is_partial: bool,
}

/// Which values are in reach.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    /// Those that dominate the cursor.
    Here,
    /// Those that dominate the end of some predecessor, as for a phi.
    Predecessors,
}

impl<'a> Offers<'a> {
    pub fn new(unit: &'a Unit, item: ItemId, offset: u32, typed: &'a str) -> Offers<'a> {
        Offers { unit, item, offset, typed, items: Vec::new(), is_partial: false }
    }

    /// What is typed in full comes first, so that accepting the first item changes nothing.
    pub fn finish(mut self) -> (Vec<Completion>, bool) {
        self.items.sort_by_key(|item| item.filter.as_ref().unwrap_or(&item.text) != self.typed);
        (self.items, self.is_partial)
    }

    pub fn module(&self) -> &'a Module {
        self.unit.module()
    }

    /// Whether the release in force reads a form of these releases.
    pub fn reads(&self, releases: Releases) -> bool {
        releases.allow(self.module().chosen_version())
    }

    pub fn body(&self) -> Option<&'a Body> {
        body_of(self.module(), self.item)
    }

    pub fn result_type(&self) -> Option<Type> {
        Some(self.module().entity(self.item).function()?.result)
    }

    /// Adds an item if it matches, and returns it so that its details are worked out only then.
    pub fn add(&mut self, kind: Kind, text: impl ToString) -> Option<&mut Completion> {
        let text = text.to_string();
        if !is_subsequence(self.typed, &text) {
            return None;
        }
        self.is_partial |= self.items.len() >= MOST_ITEMS;
        if self.items.len() >= MOST_ITEMS && text != self.typed {
            return None;
        }
        self.items.push(Completion { text, filter: None, kind, detail: None, documentation: None });
        self.items.last_mut()
    }

    pub fn words(&mut self, topic: Topic, words: impl IntoIterator<Item: ToString>) {
        let kind = match topic {
            Topic::Attribute => Kind::Attribute,
            Topic::Type => Kind::Type,
            _ => Kind::Keyword,
        };
        for word in words {
            if let Some(item) = self.add(kind, word) {
                item.documentation = topic.find(&item.text).map(|doc| doc.markup());
            }
        }
    }

    pub fn topic(&mut self, topic: Topic) {
        self.words(topic, topic.words());
    }

    pub fn attributes(&mut self, position: Positions) {
        let words = Attr::iter().filter(|word| word.positions().contains(position));
        let chosen = self.module().chosen_version();
        self.words(Topic::Attribute, words.filter(|word| word.releases().allow(chosen)));
        if position == Positions::FUNCTION {
            self.symbols(Kind::Attribute, ItemKind::AttributeGroup);
        }
    }

    pub fn types(&mut self) {
        self.words(Topic::Type, ["i1", "i8", "i16", "i32", "i64", "i128"]);
        if self.reads(Form::ByteType.releases()) {
            self.words(Topic::Type, ["b8", "b16", "b32", "b64"]);
        }
        self.topic(Topic::Type);
        self.symbols(Kind::Type, ItemKind::Type);
    }

    /// What the items of one kind define.
    pub fn symbols(&mut self, kind: Kind, defined_by: ItemKind) {
        let module = self.module();
        let definitions =
            module.items_of(defined_by).flat_map(|item| &module.item(item).definitions);
        let typed = Tokens::new(self.typed).next().and_then(|token| token.symbol());
        for definition in definitions {
            if self.is_partial && Some(definition.symbol) != typed {
                continue;
            }
            if let (Some(item), Symbol::Global(name)) =
                (self.add(kind, definition.symbol), definition.symbol)
            {
                item.detail = demangle(name);
            }
        }
    }

    pub fn functions(&mut self) {
        self.symbols(Kind::Function, ItemKind::Function);
        self.symbols(Kind::Function, ItemKind::Declaration);
    }

    pub fn globals(&mut self) {
        self.symbols(Kind::Constant, ItemKind::Variable);
        self.functions();
    }

    /// There are thousands, so they wait until `@l` has been typed.
    pub fn intrinsics(&mut self) {
        if !self.typed.starts_with("@l") {
            self.is_partial = true;
            return;
        }
        let explained = Topic::Intrinsic.words().filter_map(Intrinsic::find);
        let others = Intrinsic::all_in(self.module().output_version())
            .filter(|it| Topic::Intrinsic.find(&full_name(*it)).is_none());
        for intrinsic in explained.chain(others) {
            let name = full_name(intrinsic);
            let is_declared = self.module().find(Symbol::Global(Name::new(&name))).is_some();
            if self.items.len() >= MOST_ITEMS {
                self.is_partial = true;
                return;
            } else if !is_declared && let Some(item) = self.add(Kind::Function, format!("@{name}"))
            {
                item.detail = Some(intrinsic.describe());
                item.documentation = Topic::Intrinsic.find(&name).map(|doc| doc.markup());
            }
        }
    }

    /// The blocks that can be branched to.
    pub fn blocks(&mut self, prefix: &str) {
        let blocks = self.body().into_iter().flat_map(|body| body.blocks.values().skip(1));
        for block in blocks.filter(|block| block.is_defined && !block.name_span.is_empty()) {
            self.add(Kind::Block, format!("{prefix}%{}", block.name));
        }
    }

    /// The predecessors of the cursor's block, each once.
    pub fn predecessors(&self) -> Vec<BlockId> {
        let Some((body, flow)) = self.unit.verified.flow(self.item) else { return Vec::new() };
        let blocks =
            block_at(body, self.offset).map_or(&[][..], |block| flow.cfg.predecessors(block));
        blocks.iter().copied().unique().collect()
    }

    /// The local values in reach, nearest first. With `with_type`, each is written after its type.
    pub fn values(&mut self, reach: Reach, fits: impl Fn(Type) -> bool, with_type: bool) {
        let Some((body, flow)) = self.unit.verified.flow(self.item) else { return };
        let here = block_at(body, self.offset).unwrap_or(BlockId::ENTRY);
        let predecessors = self.predecessors();
        let dominates =
            |block, user| !flow.cfg.is_reachable(user) || flow.dominators.dominates(block, user);
        let offset = self.offset;
        let results = body.instructions.iter().rev().filter(|(_, result)| match reach {
            Reach::Predecessors => {
                predecessors.iter().take(MOST_ITEMS).any(|&it| dominates(result.block, it))
            }
            Reach::Here if result.block == here => {
                result.span.end + (self.typed.len() as u32) < offset
            }
            Reach::Here if result.opcode == Opcode::Invoke => {
                result.labels.first().is_some_and(|normal| {
                    flow.dominators.edge_dominates(&flow.cfg, result.block, normal.block, here)
                })
            }
            Reach::Here => dominates(result.block, here),
        });
        let results = results.filter(|(_, result)| result.name.is_some()).map(|(id, _)| id.into());
        let values: Vec<Value> = results.chain(body.arguments.keys().map(Value::from)).collect();
        for value in values {
            let (ty, name) = (body.type_of(value), body.spell(value));
            if ty.is_known() && fits(ty) {
                let text = if with_type { format!("{ty} {name}") } else { name.clone() };
                let wants_name = with_type && self.typed.starts_with('%');
                if let Some(item) = self.add(Kind::Value, text) {
                    (item.detail, item.filter) = (Some(ty.to_string()), wants_name.then_some(name));
                }
            }
        }
    }
}
