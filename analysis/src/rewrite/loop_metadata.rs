//! New loop IDs, access groups and alias scopes. Old nodes may be shared, so they are never edited.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Edits;
use crate::attributor::Context;
use crate::flow::LoopId;
use crate::ir::{InstId, Instruction, ItemId, Metadata, Module};
use crate::parallel::{PARALLEL_ACCESSES, touches_memory};
use crate::source::{Edit, Symbol};

const LOOP: &str = "llvm.loop";
const GROUP: &str = "llvm.access.group";

pub struct LoopMetadata<'a> {
    module: &'a Module,
    next_number: u64,
    lines: String,
    lists: FxHashMap<String, String>,
}

impl<'a> LoopMetadata<'a> {
    pub fn new(module: &'a Module) -> LoopMetadata<'a> {
        let symbols = module.items().flat_map(|item| {
            let defined = module.item(item).definitions.iter().map(|found| found.symbol);
            defined.chain(module.lowered(item).references.iter().map(|found| found.symbol))
        });
        let numbers = symbols.filter_map(|symbol| match symbol {
            Symbol::Metadata(number) => Some(u64::from(number) + 1),
            _ => None,
        });
        let next_number = numbers.max().unwrap_or(0);
        LoopMetadata { module, next_number, lines: String::new(), lists: FxHashMap::default() }
    }

    fn define(&mut self, node: impl FnOnce(&str) -> String) -> String {
        let name = format!("!{}", self.next_number);
        self.next_number += 1;
        self.lines += &format!("\n{name} = {}", node(&name));
        name
    }

    /// The text of each operand of a node that a function names.
    fn operands(&self, function: ItemId, node: &Metadata) -> Vec<String> {
        let item = match *node {
            Metadata::Reference(number) => {
                self.module.find(Symbol::Metadata(number)).map_or(function, |site| site.item)
            }
            _ => function,
        };
        let fields = self.module.node(node).into_iter().flat_map(|node| &node.fields);
        fields.map(|field| self.module.snippet(item, field.span).into_owned()).collect()
    }

    fn loop_id(&mut self, function: ItemId, latch: &Instruction, more: Option<String>) -> String {
        let old = latch.attachment(LOOP).map(|old| self.operands(function, &old.value));
        self.identity(old.into_iter().flatten().skip(1).chain(more))
    }

    /// A new alias scope with the domain and description of an old one.
    pub fn twin(&mut self, function: ItemId, scope: u32) -> String {
        self.identity(self.operands(function, &Metadata::Reference(scope)).into_iter().skip(1))
    }

    /// A node whose first operand is itself.
    fn identity(&mut self, rest: impl Iterator<Item = String>) -> String {
        self.define(|name| {
            format!("distinct !{{{}}}", [name.to_owned()].into_iter().chain(rest).join(", "))
        })
    }

    /// The edits that give a copy of a loop an ID of its own, if the loop has one.
    pub fn renew(&mut self, context: &Context<'_>, id: LoopId) -> Vec<(InstId, Edit)> {
        let body = context.function.written;
        let latches = latches(context, id);
        let marked = latches.iter().filter(|&&latch| body[latch].attachment(LOOP).is_some());
        let mut renewed = None;
        let edit = |&latch: &InstId| {
            let name = renewed
                .get_or_insert_with(|| self.loop_id(context.function.item, &body[latch], None));
            (latch, attach(&body[latch], LOOP, name))
        };
        marked.map(edit).collect()
    }

    /// The edits that declare some loops of one function parallel.
    pub fn mark(&mut self, context: &Context<'_>, loops: &[LoopId]) -> Vec<(InstId, Edit)> {
        let (function, body) = (context.function, context.function.written);
        let mut edits = Vec::new();
        let mut groups = FxHashMap::<InstId, Vec<String>>::default();
        for &id in loops {
            let latches = latches(context, id);
            let Some(&first) = latches.first() else { continue };
            let group = self.define(|_| "distinct !{}".to_owned());
            let property = self.define(|_| format!("!{{!\"{PARALLEL_ACCESSES}\", {group}}}"));
            let name = self.loop_id(function.item, &body[first], Some(property));
            edits.extend(latches.iter().map(|&latch| (latch, attach(&body[latch], LOOP, &name))));
            let blocks = function.flow.loops().blocks(id).iter();
            for (access, instruction) in blocks.flat_map(|&block| body.instructions_of(block)) {
                if touches_memory(context, instruction) {
                    groups.entry(access).or_default().push(group.clone());
                }
            }
        }
        for (access, new) in groups.into_iter().sorted() {
            let old = body[access].attachment(GROUP).map(|old| match old.value {
                Metadata::Reference(number)
                    if self.operands(function.item, &old.value).is_empty() =>
                {
                    vec![format!("!{number}")]
                }
                _ => self.operands(function.item, &old.value),
            });
            let name = self.list(old.into_iter().flatten().chain(new).collect());
            edits.push((access, attach(&body[access], GROUP, &name)));
        }
        edits
    }

    fn list(&mut self, groups: Vec<String>) -> String {
        let members = groups.join(", ");
        if groups.len() == 1 { members } else { self.tuple(members) }
    }

    pub fn tuple(&mut self, members: String) -> String {
        if let Some(name) = self.lists.get(&members) {
            return name.clone();
        }
        let name = self.define(|_| format!("!{{{members}}}"));
        self.lists.insert(members, name.clone());
        name
    }

    /// Writes the new nodes after the module's last line of code.
    pub fn finish(self, edits: &mut Edits) {
        let has_code = |&item: &ItemId| self.module.item(item).code_length > 0;
        if let Some(last) = self.module.items().rfind(has_code).filter(|_| !self.lines.is_empty()) {
            let mut edits = edits.of(self.module, last);
            let end = edits.end_of_line(self.module.item(last).code_length);
            edits.insert(end, format!("\n{}", self.lines));
        }
    }
}

fn latches(context: &Context<'_>, id: LoopId) -> Vec<InstId> {
    let blocks = context.function.flow.loops().latches(id).iter().unique();
    blocks.filter_map(|&block| context.function.written.last(block)).collect()
}

/// Whether one of a loop's latches closes another loop too, so that the two cannot have their own IDs.
pub fn shares_a_latch(context: &Context<'_>, id: LoopId) -> bool {
    let flow = context.function.flow;
    let mut edges = flow.loops().latches(id).iter().flat_map(|&latch| flow.cfg.edges_from(latch));
    edges.any(|edge| edge.to != flow.loops().header(id) && flow.dominators.is_back_edge(edge))
}

fn attach(instruction: &Instruction, kind: &str, node: &str) -> Edit {
    match instruction.attachment(kind) {
        Some(old) => Edit::replace(old.span, format!("!{kind} {node}")),
        None => Edit::insert(instruction.span.end, format!(", !{kind} {node}")),
    }
}
