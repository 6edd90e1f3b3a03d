//! One run from the function's entry, with one choice of inputs. A value is a range: a single
//! number if it is known, and empty if it is poison.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::claim::{Claim, Probe};
use super::slice::{Place, Slice, is_computed, place};
use crate::domains::{Range, ValueFacts, transfer};
use crate::evolution::{Scope, Unknown};
use crate::flow::{Edge, LoopId, Point, SsaFunction};
use crate::ir::{ArgumentId, BlockId, Flags, InstId, Instruction, Opcode, Value};
use crate::parallel::evidence::Distance;
use crate::parallel::nest::Nest;
use crate::parallel::runtime::is_scheduler;
use crate::semantics::{
    BinaryOp, Operation, Operator, Sign, assumed_condition, integer_width, well_defined_operands,
};

/// An inner loop is followed at least so far. Then its counters are forgotten, and it is left.
const FEWEST_ROUNDS: i128 = 8;

/// The least value of an input that is meant to be large.
const LARGE: i128 = 64;

pub struct Run<'a> {
    nest: &'a Nest<'a>,
    function: SsaFunction<'a>,
    claim: &'a Claim,
    slice: &'a Slice<'a>,
    distances: &'a FxHashMap<BlockId, u32>,
    /// Which run this is. All its choices follow from that.
    number: u64,
    values: FxHashMap<Value, Range>,
    memory: FxHashMap<Place, Range>,
    /// How often each loop has gone round since it was entered.
    rounds: FxHashMap<LoopId, i128>,
    /// Each offset that the earlier access has had since the loop was entered, and the iteration.
    touched: BTreeSet<(i128, i128)>,
    /// The blocks of the two accesses, until this iteration has been there.
    ahead: Vec<BlockId>,
    pub has_met: bool,
}

impl<'a> Run<'a> {
    pub fn new(
        nest: &'a Nest<'a>,
        claim: &'a Claim,
        slice: &'a Slice<'a>,
        distances: &'a FxHashMap<BlockId, u32>,
        number: u64,
    ) -> Run<'a> {
        Run {
            nest,
            function: nest.context.function,
            claim,
            slice,
            distances,
            number,
            values: FxHashMap::default(),
            memory: FxHashMap::default(),
            rounds: FxHashMap::default(),
            touched: BTreeSet::new(),
            ahead: Vec::new(),
            has_met: false,
        }
    }

    /// Runs to the end of the iteration in which the accesses meet. Returns the steps that it took.
    pub fn go(&mut self, most_steps: usize) -> usize {
        let (body, forest) = (self.function.body, self.function.flow.loops());
        let arguments = body.arguments.keys().map(<Value as From<ArgumentId>>::from);
        for argument in arguments.filter(|&argument| self.slice.contains(argument)) {
            self.values.extend(self.input(argument, argument).map(|range| (argument, range)));
        }
        let (mut block, mut steps) = (BlockId::ENTRY, 0);
        while steps + body[block].instructions.len() < most_steps {
            steps += body[block].instructions.len();
            let Some(to) = self.execute(block).and_then(|()| self.successor(block, steps)) else {
                self.has_met = false;
                break;
            };
            let ends_iteration = to == forest.header(self.nest.id) || !self.is_inside(to);
            let leaves = self.is_inside(block) && !self.is_inside(to);
            if self.has_met && ends_iteration
                || leaves && !self.may_differ_next_time()
                || !self.distances.contains_key(&to)
            {
                break;
            }
            self.take(Edge { from: block, to });
            block = to;
        }
        steps
    }

    fn is_inside(&self, block: BlockId) -> bool {
        self.function.flow.loops().contains(self.nest.id, block)
    }

    fn may_differ_next_time(&self) -> bool {
        let forest = self.function.flow.loops();
        let around = std::iter::successors(forest.parent(self.nest.id), |&id| forest.parent(id));
        let mut phis = around.flat_map(|id| self.function.body.phis(forest.header(id)));
        phis.any(|(phi, _)| self.slice.contains(phi.into()))
    }

    fn value(&self, value: Value) -> Option<Range> {
        let body = self.function.body;
        let known = body.constant(value).and_then(Range::of_constant);
        let known = known.or_else(|| self.values.get(&value).cloned());
        known.or_else(|| integer_width(body.type_of(value)).map(Range::full))
    }

    /// One of `count` choices, always the same for one subject in one run.
    fn choice(&self, subject: impl Hash, count: usize) -> usize {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one((self.number, subject));
        (hash % count as u64) as usize
    }

    /// A number for an input, within what is known of it. The first runs make all inputs large.
    fn input(&self, value: Value, subject: impl Hash) -> Option<Range> {
        let (tree, goal) = (&self.function.flow.dominators, self.claim.later.block);
        let own = self.function.body.definition(value).map(|definition| definition.block);
        let block = own.filter(|&own| !tree.dominates(own, goal)).unwrap_or(goal);
        let range = self.nest.context.range(value, Point::end_of(block))?;

        let rounds = self.claim.rounds;
        let large = LARGE.max(rounds.saturating_mul(2));
        let usual = [0, 1, 2, 3, 4, 7, -1, rounds + 2, large + 7, large * 2 + 3, large * LARGE];
        let named = self.slice.numbers.iter().flat_map(|&number| [number, number + 1]);
        let others = usual.into_iter().chain(named).collect_vec();
        let index = self.choice(subject, others.len() * 2);
        let wanted = match others.get(index) {
            Some(&other) if self.number >= 2 => other,
            _ => large,
        };
        let (low, high) = range.bounds(Sign::Signed)?;
        let numbers = [wanted.clamp(low, high), high].into_iter();
        numbers
            .map(|number| Range::constant(range.width(), number))
            .find(|it| range.contains_range(it))
    }

    /// Fails where the run cannot be a real one.
    fn execute(&mut self, block: BlockId) -> Option<()> {
        let body = self.function.body;
        for (id, instruction) in body.instructions_of(block) {
            if self.is_undefined(instruction) {
                return None;
            }
            if instruction.opcode != Opcode::Phi && self.slice.contains(id.into()) {
                let result = self.result(id, instruction);
                self.set(id, result);
            }
            self.write_memory(instruction);
            let assumption =
                assumed_condition(body, instruction).and_then(|test| self.value(test.value));
            if assumption.is_some_and(|holds| !holds.contains(&1.into())) {
                return None;
            }
        }
        self.ahead.retain(|&goal| goal != block);
        self.watch(block)
    }

    fn set(&mut self, id: InstId, range: Option<Range>) {
        match range {
            Some(range) => self.values.insert(id.into(), range),
            None => self.values.remove(&id.into()),
        };
    }

    fn result(&self, id: InstId, instruction: &'a Instruction) -> Option<Range> {
        let value = Value::from(id);
        if is_computed(self.function, instruction) {
            return self.compute(instruction);
        } else if !self.nest.is_invariant(value)
            || matches!(instruction.opcode, Opcode::ICmp | Opcode::FCmp)
        {
            return None;
        } else if instruction.opcode != Opcode::Load {
            return self.input(value, self.nest.leader(value));
        }
        let place = place(self.nest, instruction.operand(0));
        let fits = |stored: &&Range| instruction.ty.integer_bits() == Some(stored.width());
        self.memory.get(&place).filter(fits).cloned().or_else(|| self.input(value, place))
    }

    fn compute(&self, instruction: &'a Instruction) -> Option<Range> {
        let operation = Operation::of(self.function.body, instruction)?;
        let operands = operation.operator.operands(instruction);
        let operand = |index: usize| self.value(operands.get(index)?.value);
        // Unlike an analysis, a run knows whether a value is poison.
        if operation.operator == Operator::Freeze {
            return operand(0).filter(|range| !range.is_empty());
        }
        transfer(&operation, &operand)
    }

    /// Whether an instruction divides by zero, overflows as it divides, or may not be given the
    /// poison that it gets.
    fn is_undefined(&self, instruction: &'a Instruction) -> bool {
        let is_poison = |value| self.values.get(&value).is_some_and(Range::is_empty);
        if instruction.operands.iter().any(|operand| is_poison(operand.value)) {
            let needed =
                well_defined_operands(self.function.module, self.function.body, instruction);
            return needed.iter().any(|operand| is_poison(operand.value));
        }
        let Some(division) = BinaryOp::of(instruction.opcode).filter(|it| it.is_division()) else {
            return false;
        };
        let operands = self.value(instruction.operand(0)).zip(self.value(instruction.operand(1)));
        operands.is_some_and(|(a, b)| a.binary(division, Flags::empty(), &b).is_empty())
    }

    /// A call that is given an address leaves the memory alone in one run, and fills it in the next.
    /// OpenMP's runtime always does the first, which is to give one thread all iterations.
    fn write_memory(&mut self, instruction: &Instruction) {
        if instruction.opcode == Opcode::Store {
            let place = place(self.nest, instruction.operand(1));
            match self.value(instruction.operand(0)).filter(|range| range.as_constant().is_some()) {
                Some(number) => self.memory.insert(place, number),
                None => self.memory.remove(&place),
            };
        } else if self.number % 2 == 1 && !is_scheduler(self.function.body, instruction) {
            for argument in instruction.arguments().iter().filter(|found| found.ty.is_pointer()) {
                let (base, _) = place(self.nest, argument.value);
                self.memory.retain(|place, _| place.0 != base);
            }
        }
    }

    /// Notes the accesses of a block. Fails if one leaves its object, or its address is poison.
    fn watch(&mut self, block: BlockId) -> Option<()> {
        let Claim { earlier, later, distance, horizon, room, .. } = self.claim;
        let Some(&now) = self.rounds.get(&self.nest.id) else { return Some(()) };
        for (probe, is_later) in [(later, true), (earlier, false)] {
            if probe.block != block {
                continue;
            }
            if self.is_poison(probe) {
                return None;
            }
            let Some(offset) = self.offset(probe) else { continue };
            if room.is_some_and(|room| offset < 0 || offset > room - probe.size) {
                return None;
            } else if !is_later {
                self.touched.insert((offset, now));
            } else if horizon.is_none_or(|last| now <= last) {
                let overlapping = (offset + 1 - earlier.size, 0)..(offset + later.size, 0);
                self.has_met |= self.touched.range(overlapping).any(|&(_, then)| match distance {
                    Distance::Constant(apart) => now - then == *apart,
                    Distance::Varying => then < now,
                });
            }
        }
        Some(())
    }

    fn is_poison(&self, probe: &Probe) -> bool {
        probe.offset.variables().any(|variable| match variable.unknown {
            Unknown::Symbol(value, _) => self.values.get(&value).is_some_and(Range::is_empty),
            Unknown::Iteration(_) => false,
        })
    }

    fn offset(&self, probe: &Probe) -> Option<i128> {
        let (low, high) = probe.offset.interval(|variable| match variable.unknown {
            Unknown::Symbol(value, sign) => self.value(value)?.bounds(sign),
            Unknown::Iteration(id) => self.rounds.get(&id).map(|&count| (count, count)),
        })?;
        Some(low).filter(|&low| low == high && i64::try_from(low).is_ok())
    }

    /// `time` lets a branch that is free to choose do so differently when it is met again.
    fn successor(&self, from: BlockId, time: usize) -> Option<BlockId> {
        let (body, tree) = (self.function.body, &self.function.flow.dominators);
        let last = body.terminator(from)?;
        let is_live = |&to: &BlockId| self.nest.context.is_live(Edge { from, to });
        let test = self.value(last.operand(0));
        let taken = match (last.opcode, test) {
            (Opcode::Fork | Opcode::Detach, _) => Some(0),
            (Opcode::Br | Opcode::Switch, Some(test)) if test.is_empty() => return None,
            (Opcode::Br, Some(test)) => test.as_constant().map(|it| usize::from(it.is_zero())),
            (Opcode::Switch, Some(test)) if test.as_constant().is_some() => {
                let mut cases = last.operands.iter().skip(1);
                let case = cases.position(|case| self.value(case.value).as_ref() == Some(&test));
                Some(case.map_or(0, |case| case + 1))
            }
            _ => None,
        };
        if let Some(index) = taken {
            return last.successors().nth(index).filter(is_live);
        }
        // The shortest way may set a flag that ends the loop, so later runs stray now and then.
        let strays = self.number >= 2 && self.choice(time, 3) == 0;
        let leads_back = |to: &BlockId| is_live(to) && self.distances.contains_key(to);
        last.successors().filter(leads_back).min_by_key(|&to| {
            let leads_on = !tree.is_back_edge(Edge { from, to })
                && self.ahead.iter().any(|&goal| tree.dominates(to, goal));
            let leaves = self.is_inside(from) && !self.is_inside(to);
            let distance = if strays { None } else { self.distances.get(&to) };
            (leaves, !leads_on, distance, self.choice((to, time), 64))
        })
    }

    fn take(&mut self, edge: Edge) {
        let (body, forest) = (self.function.body, self.function.flow.loops());
        let mut is_followed = true;
        if let Some(id) = forest.headed_by(edge.to) {
            let count = if forest.contains(id, edge.from) {
                self.rounds.remove(&id).map(|count| count + 1)
            } else {
                Some(0)
            };
            let is_inner = id != self.nest.id && self.is_inside(edge.to);
            let most = FEWEST_ROUNDS.max(self.claim.rounds + 1);
            let count = count.filter(|&count| !is_inner || count <= most);
            is_followed = count.is_some();
            self.rounds.extend(count.map(|count| (id, count)));
            if id == self.nest.id {
                self.ahead = vec![self.claim.earlier.block, self.claim.later.block];
                if count == Some(0) {
                    self.touched.clear();
                }
            }
        }
        let phis = body.phis(edge.to).filter(|(phi, _)| self.slice.contains((*phi).into()));
        let arriving = phis.map(|(id, phi)| {
            let incoming = phi.incoming().find(|&(_, from)| from == edge.from && is_followed);
            (id, incoming.and_then(|(value, _)| self.value(value)))
        });
        for (id, range) in arriving.collect_vec() {
            self.set(id, range);
        }
    }
}
