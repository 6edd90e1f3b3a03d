//! What a check may read beyond its own item.
//!
//! An item's stamp covers everything here, except what goes through `whole_module`: an item that
//! asks for that is checked again after every edit.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell, RefCell};
use std::fmt::Display;

use rustc_hash::FxHashMap;

use super::debug::reach::{Reach, Reachability};
use super::rule::Check;
use super::{Report, Verified};
use crate::diagnostic::{Code, Finding, Severity};
use crate::ir::{
    Attribute, AttributeSet, BlockId, Body, DataLayout, Entity, Field, Form, FunctionType,
    Intrinsic, ItemId, Metadata, Module, Node, release_mismatch,
};
use crate::source::{Name, Releases, Span, Symbol, Version};

/// What a check of one item works with.
pub(super) struct Context<'m> {
    pub verified: &'m Verified,
    pub module: &'m Module,
    pub item: ItemId,
    pub report: Report,
    reads_whole_module: Cell<bool>,
    newer_syntax: OnceCell<Box<Finding>>,
    text: OnceCell<Cow<'m, str>>,
    keeps_debug_info: OnceCell<bool>,
    blocks: RefCell<FxHashMap<Name, FxHashMap<Name, BlockId>>>,
}

impl<'m> Context<'m> {
    pub fn new(verified: &'m Verified, item: ItemId) -> Context<'m> {
        Context {
            verified,
            module: &verified.module,
            item,
            report: Report::default(),
            reads_whole_module: Cell::default(),
            newer_syntax: OnceCell::new(),
            text: OnceCell::new(),
            keeps_debug_info: OnceCell::new(),
            blocks: RefCell::default(),
        }
    }

    pub fn finish(self) -> Report {
        let newer_syntax = self.newer_syntax.into_inner();
        Report { is_fleeting: self.reads_whole_module.get(), newer_syntax, ..self.report }
    }

    /// The release whose tables are consulted first.
    pub fn version(&self) -> Version {
        self.module.chosen_version().unwrap_or(Version::DEFAULT)
    }

    /// Whether a rule holds that LLVM has had since the release `first`.
    pub fn since(&self, first: u8) -> bool {
        Releases::since(first).enforce(self.module.chosen_version())
    }

    /// Whether a rule holds that LLVM dropped after the release `last`.
    pub fn until(&self, last: u8) -> bool {
        Releases::until(last).enforce(self.module.chosen_version())
    }

    /// The outcome of a rule that LLVM 23 has dropped. With no release chosen, breaking it gets a hint.
    pub fn dropped_in_23(&self, rule: Check) -> Check {
        match rule {
            Err(broken) if !self.until(22) => {
                self.require(Releases::since(23), broken.span, "this")
            }
            _ => rule,
        }
    }

    /// Fails unless the release in force reads `what`. A form that only gets a hint is no failure.
    pub fn require(&self, readers: Releases, span: Span, what: impl Display) -> Check {
        let Some(finding) = release_mismatch(readers, self.module.chosen_version(), span, what)
        else {
            return Ok(());
        };
        if finding.severity != Severity::Hint {
            return Err(Box::new(finding));
        }
        self.newer_syntax.get_or_init(|| Box::new(finding));
        Ok(())
    }

    pub fn require_form(&self, form: Form, span: Span) -> Check {
        self.require(form.releases(), span, form.description())
    }

    /// The form of an intrinsic that a function of this name and type is held against.
    pub fn intrinsic(&self, name: Name, ty: &FunctionType) -> Option<Intrinsic> {
        let name = name.as_str();
        match self.module.chosen_version() {
            Some(version) => Intrinsic::find_in(name, version),
            None => {
                Intrinsic::of_type(name, ty).or_else(|| Intrinsic::find_in(name, Version::DEFAULT))
            }
        }
    }

    pub fn report(&mut self, code: Code, span: Span, message: impl Into<String>) -> &mut Finding {
        let findings = &mut self.report.findings;
        let index = findings.len();
        findings.push(Finding::new(code, span, message));
        &mut findings[index]
    }

    pub fn whole_module(&self) -> &'m Module {
        self.reads_whole_module.set(true);
        self.module
    }

    /// A global that the item names. Of a function, only the header may be read.
    pub fn global(&self, name: Name) -> Option<&'m Entity> {
        self.module.definition(Symbol::Global(name))
    }

    /// Any global, with its body.
    pub fn any_global(&self, name: Name) -> Option<&'m Entity> {
        self.whole_module().definition(Symbol::Global(name))
    }

    /// A block that the item names in a `blockaddress`.
    pub fn block_named(&self, function: Name, body: &Body, block: Name) -> Option<BlockId> {
        let defined = || {
            body.blocks
                .iter()
                .filter(|(_, block)| block.is_defined)
                .map(|(id, block)| (block.name, id))
                .collect()
        };
        self.blocks.borrow_mut().entry(function).or_insert_with(defined).get(&block).copied()
    }

    pub fn group(&self, number: u32) -> impl Iterator<Item = &'m Attribute> + use<'m> {
        self.module.definitions(Symbol::AttributeGroup(number)).flat_map(|entity| match entity {
            Entity::AttributeGroup { attributes, .. } => &**attributes,
            _ => &[],
        })
    }

    pub fn attributes(&self, list: &'m [Attribute]) -> AttributeSet<'m> {
        self.module.attributes(list)
    }

    pub fn node(&self, metadata: &'m Metadata) -> Option<&'m Node> {
        self.module.node(metadata)
    }

    pub fn named_metadata(&self, name: &'static str) -> impl Iterator<Item = &'m Field> + use<'m> {
        self.module.named_metadata(name)
    }

    /// The layout that `llvm-as` uses. Unlike `opt`, it takes none from the triple.
    pub fn layout(&self) -> &'m DataLayout {
        &self.module.environment().layout
    }

    /// The layout, unless `opt` may use another or the module is a dump that has lost it.
    pub fn exact_layout(&self) -> Option<&'m DataLayout> {
        let is_implied = self.module.environment().implied_layout.is_some();
        (self.module.has_exact_layout() && !is_implied).then(|| self.layout())
    }

    pub fn triple(&self) -> &'m str {
        self.module.environment().triple.as_deref().unwrap_or_default()
    }

    /// Whether the module has the flag without which LLVM drops its debug info unread.
    pub fn keeps_debug_info(&self) -> bool {
        *self.keeps_debug_info.get_or_init(|| {
            self.named_metadata("llvm.module.flags").filter_map(|flag| self.node(&flag.value)).any(|flag| {
                matches!(&*flag.fields, [_, name, version]
                    if name.value.as_str() == Some("Debug Info Version") && version.value.as_u64() == Some(3))
            })
        })
    }

    /// How the node `!number` is reached, if it is.
    pub fn reach(&self, number: u32) -> Option<Reach> {
        let module = self.whole_module();
        self.verified.reachability.get_or_init(|| Reachability::new(module)).of(number)
    }

    /// Whether parsing or lowering has already found fault with something in the span.
    pub fn is_faulty(&self, span: Span) -> bool {
        let findings = &self.module.lowered(self.item).findings;
        let first = findings.partition_point(|finding| finding.span.start < span.start);
        findings.get(first).is_some_and(|finding| finding.span.start <= span.end)
    }

    /// The item's text, for the edits of quick fixes.
    pub fn text(&self) -> &str {
        self.text.get_or_init(|| self.module.text(self.item))
    }

    /// Where a global is first named inside a span, or else the span.
    pub fn name_within(&self, span: Span, name: Name) -> Span {
        let references = self.module.lowered(self.item).references.iter();
        let mut inside = references
            .filter(|used| used.symbol == Symbol::Global(name) && span.contains(used.span));
        inside.next().map_or(span, |used| used.span)
    }

    /// A word with the blank before it.
    pub fn with_space(&self, span: Span) -> Span {
        let before = self.text()[..span.start as usize].trim_end_matches([' ', '\t']);
        Span::new(before.len(), span.end as usize)
    }
}
