//! What is known of each function, in plain data. Names are as `Name::plain` gives them.

use std::ops::Range;

use rayon::prelude::*;

use super::Snapshot;
use super::snapshot::Unit;
use super::wording::formulas;
use crate::attributor::{Attributor, Context, Exploration, Judged, Slot};
use crate::cancel::{Cancel, Cancelled};
use crate::flow::{Flow, LiveSets};
use crate::ir::{AttributeKind, BlockId, Body, Function, ItemId, MemoryEffects, Module, Value};
use crate::loops::Termination;
use crate::parallel::{self, Parallelism};
use crate::source::ItemKind;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FunctionFacts {
    pub name: String,
    /// From `define` to the closing brace.
    pub range: Range<usize>,
    pub is_dead: bool,
    /// Whether the linker may put another body in its place.
    pub is_replaceable: bool,
    /// The function attributes that are written, or proven of this body.
    pub attributes: Vec<String>,
    /// Those of them that are proven but not written.
    pub deduced: Vec<String>,
    pub blocks: Vec<BlockFacts>,
    /// Natural loops and irreducible cycles, in text order.
    pub loops: Vec<LoopFacts>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BlockFacts {
    pub name: String,
    pub range: Range<usize>,
    /// Of the graph as it is written.
    pub idom: Option<String>,
    pub ipdom: Option<String>,
    pub is_dead: bool,
    /// `None` if an error hides part of the graph, or the function's sets are past their budget.
    pub live_in: Option<Vec<String>>,
    pub live_out: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoopFacts {
    /// The index of its header in `blocks`. For an irreducible cycle, of its first entry.
    pub header: usize,
    pub depth: u32,
    pub is_irreducible: bool,
    pub termination: Termination,
    /// How often the header runs for each entry, as a number or an expression.
    pub trips: Option<String>,
    /// A bound on that, in decimal.
    pub max_trips: Option<String>,
    pub parallelism: Parallelism,
}

impl Snapshot {
    /// The facts of every defined function, in file order.
    pub fn facts(&self, cancel: &Cancel) -> Result<Vec<FunctionFacts>, Cancelled> {
        self.of_each_function(cancel, |unit, attributor, item| {
            of_function(unit, attributor, item).map(|facts| vec![facts])
        })
    }

    /// What `describe` says of every defined function, in file order.
    pub(super) fn of_each_function<T: Send>(
        &self,
        cancel: &Cancel,
        describe: impl Fn(&Unit, &Attributor, ItemId) -> Option<Vec<T>> + Sync,
    ) -> Result<Vec<T>, Cancelled> {
        let of_unit = |unit: &Unit| {
            let attributor = unit.attributor(cancel)?;
            let functions: Vec<ItemId> = unit.module().items_of(ItemKind::Function).collect();
            let found = functions.into_par_iter().map(|item| {
                cancel.check().map(|()| describe(unit, attributor, item).unwrap_or_default())
            });
            found.collect::<Result<Vec<_>, _>>().map(itertools::concat)
        };
        self.units.par_iter().map(of_unit).collect::<Result<Vec<_>, _>>().map(itertools::concat)
    }
}

pub(super) fn of_function(
    unit: &Unit,
    attributor: &Attributor,
    item: ItemId,
) -> Option<FunctionFacts> {
    let module = unit.module();
    let function = module.entity(item).function()?;
    let (body, flow) = unit.verified.flow(item)?;
    let context = attributor.of(&unit.verified, item);
    let start = module.range_of(item).start;
    let (attributes, deduced) = attributes(module, function, context.as_ref());
    Some(FunctionFacts {
        name: function.global.name.plain(),
        range: function.span.in_file(start),
        is_dead: context.as_ref().is_some_and(|context| context.get::<Exploration>().is_dead),
        is_replaceable: module.is_replaceable(function),
        attributes,
        deduced,
        blocks: blocks(body, flow, context.as_ref(), start),
        loops: loops(flow, context.as_ref()),
    })
}

/// All attributes, with `memory` last, and those of them that are not written.
fn attributes(
    module: &Module,
    function: &Function,
    context: Option<&Context<'_>>,
) -> (Vec<String>, Vec<String>) {
    let written = module.attributes(&function.attributes);
    let keywords = written.iter().filter(|attribute| {
        matches!(attribute.kind, AttributeKind::Keyword(..)) && !attribute.limits_memory()
    });
    let mut known: Vec<String> = keywords.map(|attribute| attribute.kind.to_string()).collect();
    known.extend((written.memory() != MemoryEffects::ANY).then(|| written.memory().to_string()));

    let deductions = context.map(Context::deductions).unwrap_or_default();
    let proven = deductions
        .iter()
        .filter(|deduction| deduction.slot == Slot::Function)
        .map(|deduction| deduction.spelling());
    let mut deduced: Vec<String> = proven.filter(|spelling| !known.contains(spelling)).collect();
    let is_memory = |spelling: &String| spelling.starts_with("memory(");
    if deduced.iter().any(is_memory) {
        known.retain(|spelling| !is_memory(spelling));
    }
    known.extend_from_slice(&deduced);
    for list in [&mut known, &mut deduced] {
        list.sort_by_cached_key(|spelling| (is_memory(spelling), spelling.clone()));
        list.dedup();
    }
    (known, deduced)
}

fn blocks(
    body: &Body,
    flow: &Flow,
    context: Option<&Context<'_>>,
    start: usize,
) -> Vec<BlockFacts> {
    let is_whole = !body.has_unknown_edges;
    let live = if is_whole { LiveSets::new(body, &flow.cfg) } else { None };
    let label =
        |block: Option<BlockId>| if is_whole { Some(body[block?].name.plain()) } else { None };
    let names = |values: &[Value]| {
        values.iter().filter_map(|&value| Some(body.name_of(value)?.0.plain())).collect()
    };
    let is_dead = |block| match context {
        Some(context) => {
            context.get::<Exploration>().is_dead
                || !context.get::<Exploration>().is_block_live(block)
        }
        None => is_whole && !flow.cfg.is_reachable(block),
    };
    let defined = body.blocks.iter().filter(|(_, block)| block.is_defined);
    let facts = defined.map(|(id, block)| BlockFacts {
        name: block.name.plain(),
        range: block.span.in_file(start),
        idom: label(flow.dominators.idom(id)),
        ipdom: label(flow.post_dominators().ipdom(id)),
        is_dead: is_dead(id),
        live_in: live.as_ref().map(|live| names(live.live_in(id))),
        live_out: live.as_ref().map(|live| names(live.live_out(id))),
    });
    facts.collect()
}

fn loops(flow: &Flow, context: Option<&Context<'_>>) -> Vec<LoopFacts> {
    let forest = flow.loops();
    let natural = forest.iter().map(|id| (forest.header(id), forest.depth(id), Some(id)));
    let cycles = forest.irreducible_cycles().iter().map(|cycle| {
        (cycle.entries[0], cycle.parent.map_or(0, |outer| forest.depth(outer)) + 1, None)
    });
    let mut verdicts = context.into_iter().flat_map(|context| context.judge_loops(|_| true));
    let parallel = context.map(parallel::judge).unwrap_or_default();
    let facts = natural.chain(cycles).map(|(header, depth, id)| {
        let judged = verdicts.next();
        let verdict = judged.as_ref().map(Judged::verdict);
        LoopFacts {
            header: header.as_u32() as usize,
            depth,
            is_irreducible: id.is_none(),
            termination: verdict.map(|verdict| verdict.termination).unwrap_or_default(),
            trips: judged
                .as_ref()
                .and_then(|it| Some(formulas::trip_count(it.body(), it.verdict().trips.as_ref()?))),
            max_trips: verdict
                .and_then(|verdict| verdict.max_trips.as_ref())
                .map(ToString::to_string),
            parallelism: id
                .and_then(|id| parallel.get(id.as_u32() as usize))
                .map(|verdict| verdict.parallelism())
                .unwrap_or_default(),
        }
    });
    let mut facts: Vec<LoopFacts> = facts.collect();
    facts.sort_by_key(|found| found.header);
    facts
}
