//! One module: its items, lowered on demand, and the names that tie them together.
//!
//! A module is an immutable snapshot that is cheap to clone. Nothing is parsed until it is asked
//! for, so navigation can answer before the bulk of a file has been read.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use cranelift_entity::EntityRef;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lower::lower;
use super::symbols::{Outline, Symbols};
use super::{
    Attribute, AttributeKind, AttributeSet, DataLayout, Entity, Environment, Field, Function,
    Global, Instruction, ItemId, Lowered, Metadata, Node, Site, Variable,
};
use crate::source::{Item, ItemKind, Name, Revision, Source, Span, Symbol, Version};

#[derive(Clone)]
pub struct Module {
    pub(super) source: Arc<Source>,
    /// Its part of the source's items.
    pub(super) range: Range<usize>,
    pub(super) slots: Arc<[Slot]>,
    pub(super) symbols: Arc<Symbols>,
    pub(super) environment: Arc<OnceLock<Box<Environment>>>,
    pub(super) interface: Revision,
    pub(super) chosen: Option<Version>,
}

#[derive(Clone)]
pub(super) struct Slot {
    /// Boxed, so that an item that is never lowered costs little.
    pub lowered: Arc<OnceLock<Box<Lowered>>>,
    pub stamp: Revision,
}

impl Slot {
    pub fn fresh() -> Slot {
        Slot { lowered: Arc::default(), stamp: Revision::fresh() }
    }
}

impl Module {
    /// The modules of a file. There is one, unless it is a pass log or a `split-file` test.
    pub fn all(source: &Arc<Source>, chosen: Option<Version>) -> Vec<Module> {
        let ranges: Vec<Range<usize>> = Module::ranges(source).collect();
        if let [only] = &*ranges {
            return vec![Module::new(source, only.clone(), chosen)];
        }
        // Most dumps of a log define just what an earlier one does.
        let mut tables: FxHashMap<Outline<'_>, Arc<Symbols>> = FxHashMap::default();
        let module = |range: Range<usize>| {
            let items = &source.items()[range.clone()];
            let symbols =
                tables.entry(Outline(items)).or_insert_with(|| Arc::new(Symbols::new(items)));
            Module::with_symbols(source, range, chosen, symbols.clone())
        };
        ranges.into_iter().map(module).collect()
    }

    pub(super) fn ranges(source: &Source) -> impl Iterator<Item = Range<usize>> {
        let mut start = 0;
        source.items().chunk_by(|_, next| !next.kind.opens_module()).map(move |items| {
            start += items.len();
            start - items.len()..start
        })
    }

    pub(super) fn new(
        source: &Arc<Source>,
        range: Range<usize>,
        chosen: Option<Version>,
    ) -> Module {
        let symbols = Arc::new(Symbols::new(&source.items()[range.clone()]));
        Module::with_symbols(source, range, chosen, symbols)
    }

    fn with_symbols(
        source: &Arc<Source>,
        range: Range<usize>,
        chosen: Option<Version>,
        symbols: Arc<Symbols>,
    ) -> Module {
        Module {
            source: source.clone(),
            slots: range.clone().map(|_| Slot::fresh()).collect(),
            symbols,
            environment: Arc::default(),
            interface: Revision::fresh(),
            range,
            chosen,
        }
    }

    /// A copy with nothing lowered, which shares no IR with this.
    pub fn afresh(&self) -> Module {
        let slots = self.range.clone().map(|_| Slot::fresh()).collect();
        Module { slots, environment: Arc::default(), ..self.clone() }
    }

    /// The release that the user asked for, if any.
    pub fn chosen_version(&self) -> Option<Version> {
        self.chosen
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn items(&self) -> impl DoubleEndedIterator<Item = ItemId> + ExactSizeIterator + use<> {
        (0..self.slots.len()).map(ItemId::new)
    }

    pub fn par_items(&self) -> impl IndexedParallelIterator<Item = ItemId> + use<> {
        (0..self.slots.len()).into_par_iter().map(ItemId::new)
    }

    pub fn items_of(&self, kind: ItemKind) -> impl Iterator<Item = ItemId> {
        self.items().filter(move |&id| self.item(id).kind == kind)
    }

    pub fn item(&self, id: ItemId) -> &Item {
        &self.source.items()[self.range.start + id.index()]
    }

    /// The item's bytes in the file.
    pub fn range_of(&self, id: ItemId) -> Range<usize> {
        self.source.range(self.range.start + id.index())
    }

    /// The length of its text.
    pub fn size(&self) -> usize {
        self.source.range(self.range.end - 1).end - self.source.range(self.range.start).start
    }

    /// The item at an offset in the file, if it belongs to this module.
    pub fn item_at(&self, offset: usize) -> Option<ItemId> {
        let index = self.source.item_at(offset);
        self.range.contains(&index).then(|| ItemId::new(index - self.range.start))
    }

    pub fn text(&self, id: ItemId) -> Cow<'_, str> {
        self.source.slice(self.range_of(id))
    }

    pub fn snippet(&self, id: ItemId, span: Span) -> Cow<'_, str> {
        self.source.slice(span.in_file(self.range_of(id).start))
    }

    /// Whether it is a dump in a pass log, where missing definitions are no error.
    pub fn is_dump(&self) -> bool {
        self.item(ItemId::new(0)).kind == ItemKind::Dump
    }

    /// Changes when the item does, or the interface of anything that it names.
    pub fn stamp(&self, id: ItemId) -> Revision {
        self.slots[id.index()].stamp
    }

    /// Changes with every edit outside function bodies and comments, and with no other.
    pub fn interface(&self) -> Revision {
        self.interface
    }

    pub fn environment(&self) -> &Environment {
        self.environment.get_or_init(|| {
            let items = self
                .items()
                .filter(|&id| matches!(self.item(id).kind, ItemKind::Type | ItemKind::Target));
            Box::new(Environment::new(items.map(|id| (self.item(id), self.text(id))), self.chosen))
        })
    }

    /// The stated layout, or else that of the target, or else LLVM's default.
    pub fn layout(&self) -> &DataLayout {
        let environment = self.environment();
        environment.implied_layout.as_ref().unwrap_or(&environment.layout)
    }

    /// Whether `layout` is the one that LLVM would use. It is not if the module leaves its layout
    /// to a rare target, or is a dump that has lost it.
    pub fn has_exact_layout(&self) -> bool {
        let environment = self.environment();
        self.states_layout()
            || environment.implied_layout.is_some()
            || environment.triple.is_none() && !self.is_dump()
    }

    /// Whether the module has a `target datalayout`. Only then may an edit write a size.
    pub fn states_layout(&self) -> bool {
        self.environment().layout_text.is_some()
    }

    pub fn lowered(&self, id: ItemId) -> &Lowered {
        let slot = &self.slots[id.index()];
        slot.lowered
            .get_or_init(|| Box::new(lower(self.item(id), &self.text(id), self.environment())))
    }

    pub fn entity(&self, id: ItemId) -> &Entity {
        &self.lowered(id).entity
    }

    /// The functions in which some block has its address taken.
    pub fn with_block_addresses(&self) -> FxHashSet<Name> {
        self.items().flat_map(|id| self.lowered(id).block_owners.iter().copied()).collect()
    }

    /// Whether some `uselistorder` line counts the uses of a value.
    pub fn orders_uses(&self) -> bool {
        self.items().map(|item| self.entity(item)).any(|entity| {
            matches!(entity, Entity::UseListOrder(_))
                || entity.body().is_some_and(|body| !body.use_list_orders.is_empty())
        })
    }

    /// A symbol's first definition. This needs no parsing.
    pub fn find(&self, symbol: Symbol) -> Option<Site> {
        self.symbols.find(symbol)
    }

    /// The definitions of symbols that were defined before.
    pub fn repeated_definitions(&self) -> &[Site] {
        &self.symbols.repeated
    }

    /// The numbered globals that are out of order, each with the least number that it could have.
    pub fn misnumbered_globals(&self) -> &[(Site, u32)] {
        &self.symbols.misnumbered
    }

    /// The first numbered global that leaves a gap before it.
    pub fn skipping_global(&self) -> Option<Site> {
        self.symbols.first_gap
    }

    /// The `target` and `source_filename` lines that do not stand at the top.
    pub fn late_targets(&self) -> &[ItemId] {
        &self.symbols.late_targets
    }

    pub fn definition(&self, symbol: Symbol) -> Option<&Entity> {
        Some(self.entity(self.find(symbol)?.item))
    }

    pub fn global(&self, name: Name) -> Option<&Global> {
        self.definition(Symbol::Global(name))?.global()
    }

    pub fn function(&self, name: Name) -> Option<&Function> {
        self.definition(Symbol::Global(name))?.function()
    }

    pub fn variable(&self, name: Name) -> Option<&Variable> {
        match self.definition(Symbol::Global(name))? {
            Entity::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    /// The node `!number`, unless it is missing or broken.
    pub fn metadata(&self, number: u32) -> Option<&Node> {
        let site = self.find(Symbol::Metadata(number))?;
        match self.entity(site.item) {
            Entity::Metadata(nodes) => nodes.get(site.index as usize)?.as_ref(),
            _ => None,
        }
    }

    /// The node that some metadata is, or refers to.
    pub fn node<'a>(&'a self, metadata: &'a Metadata) -> Option<&'a Node> {
        match metadata {
            Metadata::Reference(number) => self.metadata(*number),
            Metadata::Node(node) => Some(node),
            _ => None,
        }
    }

    /// The items that define a symbol. Named metadata and attribute groups may have several.
    pub fn definitions(&self, symbol: Symbol) -> impl Iterator<Item = &Entity> {
        self.sites(symbol).map(|site| self.entity(site.item))
    }

    /// Where those items define it.
    pub fn sites(&self, symbol: Symbol) -> impl Iterator<Item = Site> {
        let again = self.symbols.later.get(&symbol).into_iter().flatten();
        self.find(symbol).into_iter().chain(again.copied())
    }

    /// The operands of `!name`.
    pub fn named_metadata(&self, name: &str) -> impl Iterator<Item = &Field> {
        self.definitions(Symbol::NamedMetadata(Name::new(name))).flat_map(|entity| match entity {
            Entity::NamedMetadata { operands, .. } => &**operands,
            _ => &[],
        })
    }

    /// The integer in an attachment such as `!align !{i64 8}`.
    pub fn attached_integer(&self, instruction: &Instruction, kind: &str) -> Option<u64> {
        self.node(&instruction.attachment(kind)?.value)?.operands().next()?.as_u64()
    }

    /// The properties in the `!llvm.loop` of a branch, each with its name, which is its first operand.
    pub fn loop_properties<'a>(
        &'a self,
        branch: &'a Instruction,
    ) -> impl Iterator<Item = (&'a str, &'a Node)> {
        let identity = branch.attachment("llvm.loop").and_then(|it| self.node(&it.value));
        let nodes = identity.into_iter().flat_map(Node::operands).filter_map(|it| self.node(it));
        nodes.filter_map(|node| Some((node.operands().next()?.as_str()?, node)))
    }

    /// Whether a branch closes a loop that is said to end or to have an effect.
    pub fn must_progress(&self, branch: &Instruction) -> bool {
        self.loop_properties(branch).any(|(name, _)| name == "llvm.loop.mustprogress")
    }

    /// The value of a module flag that is an integer.
    pub fn flag(&self, key: &str) -> Option<u64> {
        self.named_metadata("llvm.module.flags").find_map(|flag| {
            match &*self.node(&flag.value)?.fields {
                [_, name, value] if name.value.as_str() == Some(key) => value.value.as_u64(),
                _ => None,
            }
        })
    }

    /// A list of attributes together with the groups that it names.
    pub fn attributes<'a>(&'a self, list: &'a [Attribute]) -> AttributeSet<'a> {
        let mut set = AttributeSet::from(list);
        for attribute in list {
            let AttributeKind::Group(number) = attribute.kind else { continue };
            let mut is_missing = true;
            for entity in self.definitions(Symbol::AttributeGroup(number)) {
                if let Entity::AttributeGroup { attributes, .. } = entity {
                    set.add(attributes);
                    is_missing = false;
                }
            }
            if is_missing {
                set.add_missing_group();
            }
        }
        set
    }
}
