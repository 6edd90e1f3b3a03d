//! The values that decide whether a claim comes true: those in its addresses and in the loop's
//! tests, those of the earlier tests that share a value with them, and all that these are made of.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::claim::Claim;
use crate::evolution::{Scope, Unknown};
use crate::flow::{LoopId, SsaFunction};
use crate::ir::{BlockId, Instruction, Opcode, Value};
use crate::parallel::nest::Nest;
use crate::semantics::{Operator, Pure, assumed_condition};

/// How many values of a test are searched for one that it shares.
const MOST_SEARCHED: usize = 64;

/// A pointer and a constant offset from it.
pub type Place = (Value, i64);

pub struct Slice<'a> {
    nest: &'a Nest<'a>,
    values: FxHashSet<Value>,
    stored: FxHashMap<Place, Vec<Value>>,
    /// The numbers that its instructions name, which are worth trying as inputs.
    pub numbers: Vec<i128>,
}

impl<'a> Slice<'a> {
    /// `blocks` are those that can run before the loop or in it.
    pub fn new(
        nest: &'a Nest<'a>,
        claim: &Claim,
        blocks: impl Iterator<Item = BlockId>,
    ) -> Slice<'a> {
        let function = nest.context.function;
        let forest = function.flow.loops();
        let instructions = blocks.flat_map(|block| function.body.instructions_of(block));
        let mut stored = FxHashMap::<Place, Vec<Value>>::default();
        for (_, store) in instructions.filter(|(_, found)| found.opcode == Opcode::Store) {
            stored.entry(place(nest, store.operand(1))).or_default().push(store.operand(0));
        }
        let mut slice = Slice { nest, values: FxHashSet::default(), stored, numbers: Vec::new() };

        let probes = [&claim.earlier, &claim.later];
        let on_the_way =
            probes.iter().flat_map(|probe| function.flow.dominators.ancestors(probe.block));
        let (inside, before): (Vec<_>, Vec<_>) =
            on_the_way.unique().partition(|&block| forest.contains(nest.id, block));
        let variables = probes.iter().flat_map(|probe| probe.offset.variables());
        slice.add(variables.filter_map(|variable| match variable.unknown {
            Unknown::Symbol(value, _) => Some(value),
            Unknown::Iteration(_) => None,
        }));
        slice.add(inside.into_iter().flat_map(|block| tests(function, block)));
        slice.add(exit_tests(function, nest.id));

        let mut others = before.into_iter().flat_map(|block| tests(function, block)).collect_vec();
        loop {
            let sharing = others.extract_if(.., |test| slice.is_shared_with(*test)).collect_vec();
            if sharing.is_empty() {
                break;
            }
            slice.add(sharing);
        }
        slice.numbers = slice.numbers.iter().copied().sorted().dedup().collect();
        slice
    }

    pub fn contains(&self, value: Value) -> bool {
        self.values.contains(&value)
    }

    fn add(&mut self, roots: impl IntoIterator<Item = Value>) {
        let body = self.nest.context.function.body;
        let mut pending = Vec::from_iter(roots);
        while let Some(value) = pending.pop() {
            if let Some(constant) = body.constant(value) {
                self.numbers.extend(constant.as_i64().map(i128::from));
            } else if body.type_of(value).is_integer() && self.values.insert(value) {
                pending.extend(self.sources(value));
                pending.extend(self.choosers(value));
            }
        }
    }

    fn is_shared_with(&self, test: Value) -> bool {
        let mut values = vec![test];
        for index in 0..MOST_SEARCHED {
            let Some(&value) = values.get(index) else { return false };
            if self.contains(value) || self.loads_what_is_loaded(value) {
                return true;
            }
            let sources = self.sources(value).into_iter().filter(|source| source.is_local());
            values.extend(sources.filter(|source| !values.contains(source)).collect_vec());
        }
        true
    }

    fn loads_what_is_loaded(&self, value: Value) -> bool {
        let body = self.nest.context.function.body;
        let loaded = |value| {
            let load = body.definition(value).filter(|load| load.opcode == Opcode::Load)?;
            Some(place(self.nest, load.operand(0)))
        };
        loaded(value).is_some_and(|own| self.values.iter().any(|&other| loaded(other) == Some(own)))
    }

    /// What a value is computed from.
    fn sources(&self, value: Value) -> Vec<Value> {
        let function = self.nest.context.function;
        match function.body.definition(value) {
            Some(load) if load.opcode == Opcode::Load => {
                self.stored.get(&place(self.nest, load.operand(0))).cloned().unwrap_or_default()
            }
            Some(definition) if is_computed(function, definition) => {
                definition.operands.iter().map(|operand| operand.value).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The tests that decide which operand a phi takes.
    fn choosers(&self, value: Value) -> Vec<Value> {
        let function = self.nest.context.function;
        let Some(phi) = function.body.definition(value).filter(|phi| phi.opcode == Opcode::Phi)
        else {
            return Vec::new();
        };
        if let Some(id) = function.flow.loops().headed_by(phi.block) {
            return exit_tests(function, id).collect();
        }
        let tree = &function.flow.dominators;
        let ways = phi.incoming().flat_map(|(_, from)| {
            tree.ancestors(from).take_while_inclusive(|&block| Some(block) != tree.idom(phi.block))
        });
        ways.unique().flat_map(|block| tests(function, block)).collect()
    }
}

pub fn place(nest: &Nest<'_>, pointer: Value) -> Place {
    let (base, offset) = nest.context.function.base_and_offset(pointer);
    (nest.leader(base), offset)
}

/// Whether a run works out an instruction's result. Any other is an input, as is the distance
/// between two pointers.
pub fn is_computed<'a>(function: SsaFunction<'a>, instruction: &'a Instruction) -> bool {
    use Opcode::*;
    let is_address = |index| {
        let definition = function.body.definition(instruction.operand(index));
        definition.is_some_and(|cast| cast.opcode == PtrToInt)
    };
    match instruction.opcode {
        Sub => !(is_address(0) && is_address(1)),
        Trunc | ZExt | SExt | Select | Freeze | Phi => true,
        ICmp => function.body.type_of(instruction.operand(0)).is_integer(),
        Call => matches!(
            Operator::of(function.body, instruction),
            Some(Operator::Intrinsic(Pure::Integer(_) | Pure::Identity))
        ),
        opcode => opcode.is_integer_binary(),
    }
}

/// What a block's branch tests, and what the block assumes.
fn tests(function: SsaFunction<'_>, block: BlockId) -> impl Iterator<Item = Value> {
    function.body.instructions_of(block).filter_map(move |(_, found)| match found.opcode {
        Opcode::Br | Opcode::Switch => found.operands.first().map(|test| test.value),
        _ => assumed_condition(function.body, found).map(|test| test.value),
    })
}

fn exit_tests(function: SsaFunction<'_>, id: LoopId) -> impl Iterator<Item = Value> {
    let exits = function.flow.loops().exiting_edges(id).into_iter();
    exits.flat_map(move |exit| tests(function, exit.from))
}
