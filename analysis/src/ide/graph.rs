//! A function's control-flow graph as plain data, with what the analyses say of its blocks and loops.

use std::ops::Range;

use cranelift_entity::EntityRef;
use itertools::Itertools;

use super::Snapshot;
use super::annotations::verdicts;
use super::facts;
use super::outline::{code_range, entry};
use super::target::block_at;
use crate::cancel::{Cancel, Cancelled};
use crate::flow::{Edge, TaskKind};
use crate::ir::{BlockId, Body, Instruction, ItemId, Module, Opcode};
use crate::loops::Termination;
use crate::parallel::Parallelism;
use crate::source::Span;

/// The most characters of an instruction that are kept.
const WIDEST: usize = 56;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Graph {
    /// Demangled, or else as it is spelt.
    pub function: String,
    pub range: Range<usize>,
    /// In text order. Blocks and loops name each other by their index.
    pub blocks: Vec<GraphBlock>,
    pub loops: Vec<GraphLoop>,
    /// The block at the offset that was asked for, or the entry.
    pub focus: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GraphBlock {
    pub name: String,
    pub range: Range<usize>,
    /// Shortened, and without metadata.
    pub instructions: Vec<String>,
    /// One for each successor.
    pub edges: Vec<GraphEdge>,
    pub idom: Option<usize>,
    pub innermost_loop: Option<usize>,
    pub is_dead: bool,
    pub is_in_forked_task: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GraphEdge {
    pub to: usize,
    /// When it is taken: `true`, `unwind`, the values of a `switch`. Empty for a plain jump.
    pub label: String,
    pub is_back_edge: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GraphLoop {
    pub header: usize,
    pub parent: Option<usize>,
    pub depth: usize,
    /// What is proven of it, in a few words. Empty if nothing is.
    pub verdicts: String,
    pub is_endless: bool,
    pub is_parallel: bool,
}

impl Snapshot {
    /// The graph of the function at `offset`.
    pub fn graph(&self, offset: usize, cancel: &Cancel) -> Result<Option<Graph>, Cancelled> {
        let Some((unit, item, offset)) = self.locate(offset) else { return Ok(None) };
        let Some((body, flow)) = unit.verified.flow(item) else { return Ok(None) };
        let module = unit.module();
        // On a large file the first graph does not wait for the analyses.
        let attributor = unit.is_warm().then(|| unit.attributor(cancel)).transpose()?;
        let facts = attributor.and_then(|attributor| facts::of_function(unit, attributor, item));
        let (block_facts, loop_facts) = facts.map(|it| (it.blocks, it.loops)).unwrap_or_default();
        let (forest, regions) = (flow.loops(), flow.parallel_regions(body));
        let is_in_forked_task = |block| {
            let mut tasks =
                std::iter::successors(regions.innermost(block), |it| regions.parent(it.region));
            tasks.any(|task| task.kind == TaskKind::Forked)
        };
        let blocks = body.blocks.iter().map(|(id, block)| GraphBlock {
            name: format!("%{}", block.name),
            range: block.span.in_file(module.range_of(item).start),
            instructions: body
                .instructions_of(id)
                .map(|(_, it)| shortened(module, item, it))
                .collect(),
            edges: edges(body, id)
                .map(|(to, label)| {
                    let is_back_edge = flow.dominators.is_back_edge(Edge { from: id, to });
                    GraphEdge { to: to.index(), label, is_back_edge }
                })
                .collect(),
            idom: flow.dominators.idom(id).map(BlockId::index),
            innermost_loop: forest.innermost(id).map(EntityRef::index),
            is_dead: block_facts.get(id.index()).is_some_and(|facts| facts.is_dead),
            is_in_forked_task: is_in_forked_task(id),
        });
        let loops = forest.iter().map(|id| {
            let header = forest.header(id).index();
            let later = &loop_facts[loop_facts.partition_point(|facts| facts.header < header)..];
            let facts = later.iter().find(|facts| !facts.is_irreducible);
            GraphLoop {
                header,
                parent: forest.parent(id).map(EntityRef::index),
                depth: forest.depth(id) as usize,
                verdicts: facts.map(verdicts).unwrap_or_default(),
                is_endless: facts
                    .is_some_and(|facts| facts.termination == Termination::AlwaysEndless),
                is_parallel: facts.is_some_and(|facts| {
                    !matches!(facts.parallelism, Parallelism::Dependent | Parallelism::Unknown)
                }),
            }
        });
        Ok(Some(Graph {
            function: entry(module, item).map_or_else(|| "blocks".to_owned(), |entry| entry.name),
            range: code_range(module, item),
            blocks: blocks.collect(),
            loops: loops.collect(),
            focus: block_at(body, offset).map_or(0, BlockId::index),
        }))
    }
}

fn shortened(module: &Module, item: ItemId, instruction: &Instruction) -> String {
    let end =
        instruction.attachments.first().map_or(instruction.span.end, |first| first.span.start);
    let text = module.snippet(item, Span { end, ..instruction.span });
    let words = text.trim_end_matches([',', ' ']).split_whitespace().take(WIDEST).join(" ");
    match words.char_indices().nth(WIDEST) {
        Some((end, _)) => format!("{}…", &words[..end]),
        None => words,
    }
}

/// Each successor once, with the conditions that lead to it.
fn edges(body: &Body, block: BlockId) -> impl Iterator<Item = (BlockId, String)> {
    const MOST_CASES: usize = 3;
    let labelled = body.last(block).into_iter().flat_map(|last| {
        let terminator = &body[last];
        terminator.successors().enumerate().map(move |(index, to)| {
            let label = match (terminator.opcode, index) {
                (Opcode::Br, _) if terminator.labels.len() == 2 => (index == 0).to_string(),
                (Opcode::Switch, 0) => "default".into(),
                (Opcode::Switch, _) => body.spell(terminator.operand(index)),
                (Opcode::Invoke, 1) | (Opcode::Detach, 2) => "unwind".into(),
                (Opcode::Fork | Opcode::Detach, 0) => "task".into(),
                _ => String::new(),
            };
            (to, label)
        })
    });
    let by_target = labelled.into_group_map().into_iter().sorted_by_key(|(to, _)| *to);
    by_target.map(|(to, labels)| {
        let more = (labels.len() > MOST_CASES).then_some("…");
        let shown = labels.iter().map(String::as_str).filter(|it| !it.is_empty()).take(MOST_CASES);
        (to, shown.chain(more).join(", "))
    })
}
