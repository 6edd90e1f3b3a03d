//! Blocks, branches and loops.

use std::rc::Rc;

use super::encoder::{Encoder, Result};
use super::frame::{Arrival, Definition, Frame, Region, State};
use crate::execute::Location;
use crate::ir::{BlockId, InstId, Instruction, Opcode, Operand, Value};
use crate::refine::behaviour::{Step, Violation};
use crate::refine::history::one_of;
use crate::refine::pair::Subject;
use crate::refine::symbols::Visit;
use crate::refine::verdict::{Assumption, Cause};
use crate::semantics::{BitVector, Boolean, Datum, Term};

const MOST_STEPS: u32 = 20_000;
const MOST_CHOICES: usize = 20_000;
const DEEPEST_LOOP: u32 = 16;
const DEEPEST_CALL: usize = 24;

/// A trip on which no path can leave the loop does not count against the bound, up to this many.
const MOST_FORCED_TRIPS: u32 = 300;
const MOST_FORCED_CALLS: usize = 64;
const MOST_CALLS: usize = 500;

impl<'m> Encoder<'_, 'm> {
    /// Runs the function of the frame, and gives the state and the result with which it returns.
    pub fn run_body(&mut self, arguments: Vec<Datum<Term>>) -> Result<Option<Datum<Term>>> {
        for (argument, value) in self.frame.subject.body.arguments.keys().zip(arguments) {
            self.define(argument.into(), value);
        }
        let entry = Arrival { state: self.state.clone(), phis: Vec::new() };
        self.frame.waiting[BlockId::ENTRY].push(entry);
        self.run_region(None)?;
        let returns = std::mem::take(&mut self.frame.returns);
        Ok(self.merge(&returns).pop())
    }

    /// Runs a callee's body in place of the call.
    pub fn inline(
        &mut self,
        callee: Subject<'m>,
        arguments: Vec<Datum<Term>>,
    ) -> Result<Option<Datum<Term>>> {
        let depth = self.stack.iter().filter(|item| **item == callee.item).count();
        if depth > self.world.plan.trips as usize {
            self.cut_off(self.state.reached.clone());
            self.state.reached = false.into();
            return Ok(None);
        }
        if self.stack.len() == DEEPEST_CALL {
            return Err(Cause::TooLarge);
        }
        let (caller, call) =
            (std::mem::replace(&mut self.frame, Frame::new(callee)), self.visit.at);
        self.stack.push(callee.item);
        let result = self.run_body(arguments)?;
        self.stack.pop();
        self.frame = caller;
        self.visit = Visit { at: call, time: self.visit.time + 1 };
        Ok(result)
    }

    pub fn cut_off(&mut self, when: Term) {
        self.behaviour.is_cut_off = self.behaviour.is_cut_off.clone() | when;
    }

    fn run_region(&mut self, region: Region) -> Result<()> {
        let flow = Rc::clone(&self.frame.flow);
        let loops = flow.loops();
        if region.is_some_and(|it| loops.depth(it) > DEEPEST_LOOP) {
            return Err(Cause::TooLarge);
        }
        let order = self.frame.orders.get(&region).cloned().unwrap_or_default();
        let is_reducible = loops.irreducible_cycles().is_empty();
        let (mut trips, mut forced) = (0, 0);
        loop {
            if is_reducible {
                self.frame.trip_starts.insert(region, self.visit.time);
            }
            self.frame.left.remove(&region);
            for &block in &order {
                match loops.headed_by(block) {
                    _ if self.frame.waiting[block].is_empty() => {}
                    inner @ Some(_) if inner != region => self.run_region(inner)?,
                    _ => self.run_block(block)?,
                }
            }
            if order.iter().all(|&block| self.frame.waiting[block].is_empty()) {
                return Ok(());
            }
            let is_forced = is_reducible && !self.frame.left.contains(&region);
            let is_small =
                self.visit.time < MOST_STEPS / 2 && self.behaviour.calls.len() < MOST_FORCED_CALLS;
            if is_forced && forced < MOST_FORCED_TRIPS && is_small {
                forced += 1;
            } else if trips < self.world.plan.trips {
                trips += 1;
            } else {
                for &block in &order {
                    let arrivals = std::mem::take(&mut self.frame.waiting[block]);
                    self.cut_off(Term::any(arrivals.into_iter().map(|it| it.state.reached)));
                }
                return Ok(());
            }
        }
    }

    /// Goes on from wherever some paths meet. Gives the values that they carry.
    fn merge(&mut self, arrivals: &[Arrival]) -> Vec<Datum<Term>> {
        let states = || arrivals.iter().map(|it| &it.state);
        let paths = states().map(|it| (it.reached.clone(), it.memory)).collect();
        let calls = one_of(states().map(|it| (&it.reached, &it.calls)), Term::select);
        self.state = State {
            // The later paths forked last, so they are the first to fit together.
            reached: Term::any(states().rev().map(|it| it.reached.clone())),
            memory: Rc::make_mut(&mut self.history).join(paths),
            calls: calls.unwrap_or_else(|| self.state.calls.clone()),
        };
        let phi = |index| {
            one_of(arrivals.iter().map(|it| (&it.state.reached, &it.phis[index])), Datum::select)
        };
        (0..arrivals.first().map_or(0, |first| first.phis.len())).filter_map(phi).collect()
    }

    fn run_block(&mut self, block: BlockId) -> Result<()> {
        let arrivals = std::mem::take(&mut self.frame.waiting[block]);
        let mut phis = self.merge(&arrivals).into_iter();
        self.frame.block = block;
        for (id, instruction) in self.frame.subject.body.instructions_of(block) {
            if self.state.reached.is_false() {
                break;
            }
            self.begin(id, instruction)?;
            let value = match phis.next() {
                Some(value) => Some(self.with_flags(instruction, value)?),
                None => self.execute(instruction)?,
            };
            let (visit, reached) = (self.visit, self.state.reached.clone());
            self.behaviour.steps.push(Step { visit, reached, value: value.clone() });
            if let Some(value) = value {
                self.define(id.into(), value);
            }
            if instruction.opcode.is_terminator() {
                self.leave_block(instruction)?;
            }
        }
        Ok(())
    }

    fn begin(&mut self, id: InstId, instruction: &Instruction) -> Result<()> {
        let at = Location { function: self.frame.subject.item, instruction: id };
        self.visit = Visit { at, time: self.visit.time + 1 };
        if self.visit.time > MOST_STEPS
            || self.behaviour.calls.len() > MOST_CALLS
            || self.world.symbols.choices.len() > MOST_CHOICES
        {
            return Err(Cause::TooLarge);
        }
        let types = instruction.operands.iter().map(|operand| operand.ty);
        if types.chain([instruction.ty]).any(|ty| ty.is_scalable()) {
            self.behaviour.assume(Assumption::VScale(self.frame.setting.vscale.unwrap_or(1)));
        }
        self.budget.check()
    }

    fn define(&mut self, value: Value, datum: Datum<Term>) {
        let (time, reached) = (self.visit.time, self.state.reached.clone());
        let definition = Definition { time, reached, value: datum, is_used: false };
        self.frame.values.entry(value).or_default().push(definition);
    }

    /// What one use of a value sees. Metadata has no scalars.
    pub fn value(&mut self, value: Value) -> Result<Datum<Term>> {
        if let Some(constant) = self.frame.subject.body.constant(value) {
            return self.evaluate(|it| it.constant(constant));
        }
        if matches!(value, Value::Metadata(_)) {
            return Ok(Datum::Members(Vec::new()));
        }
        let (earliest, unsupported) = (self.frame.earliest_definition(value), self.unsupported());
        let definitions = self.frame.values.get_mut(&value).ok_or(unsupported.clone())?;
        let start = definitions.partition_point(|it| it.time <= earliest);
        let start = start.min(definitions.len() - 1);
        let mut was_used = false;
        for definition in &mut definitions[start..] {
            was_used |= std::mem::replace(&mut definition.is_used, true);
        }
        let latest_first = definitions[start..].iter().rev().map(|it| (&it.reached, &it.value));
        let seen = one_of(latest_first, Datum::select).ok_or(unsupported)?;
        Ok(if was_used { self.refreshed(&seen) } else { seen })
    }

    pub fn values(&mut self, operands: &[Operand]) -> Result<Vec<Datum<Term>>> {
        operands.iter().map(|operand| self.value(operand.value)).collect()
    }

    fn leave_block(&mut self, terminator: &'m Instruction) -> Result<()> {
        let successors: Vec<BlockId> = terminator.successors().collect();
        match (terminator.opcode, &*terminator.operands) {
            // A call that unwinds ends the run, as one that stays does.
            (Opcode::Br, []) | (Opcode::Invoke, _) => self.take_edge(successors[0], true.into()),
            (Opcode::Br | Opcode::Switch, [tested, cases @ ..]) => {
                let tested = self.value(tested.value)?;
                let tested = self.well_defined_scalar(&tested, Violation::Condition).bits;
                let mut conditions = Vec::new();
                for case in self.values(cases)? {
                    conditions.extend(case.as_scalar().map(|case| tested.equals(&case.bits)));
                }
                match terminator.opcode {
                    Opcode::Br => conditions = vec![tested.is(1), !tested.is(1)],
                    _ => conditions.insert(0, !Term::any(conditions.clone())),
                }
                let mut edges = successors.into_iter().zip(conditions);
                edges.try_for_each(|(to, condition)| self.take_edge(to, condition))
            }
            (Opcode::Ret, result) => {
                let result = self.values(result)?.pop();
                let phis = self.returned(result)?.into_iter().collect();
                self.frame.returns.push(Arrival { state: self.state.clone(), phis });
                self.note_leaving(None);
                Ok(())
            }
            (Opcode::Unreachable, _) => {
                self.fault_if(true.into(), Violation::Unreachable);
                Ok(())
            }
            _ => Err(self.unsupported()),
        }
    }

    fn take_edge(&mut self, to: BlockId, condition: Term) -> Result<()> {
        let state = State { reached: self.here(condition), ..self.state.clone() };
        if state.reached.is_false() {
            return Ok(());
        }
        let (body, from) = (self.frame.subject.body, self.frame.block);
        let mut phis = Vec::new();
        for (_, phi) in body.phis(to) {
            let entry = phi.incoming().find(|(_, block)| *block == from);
            phis.push(self.value(entry.map_or(Value::Unknown, |(value, _)| value))?);
        }
        self.frame.waiting[to].push(Arrival { state, phis });
        self.note_leaving(Some(to));
        Ok(())
    }

    fn note_leaving(&mut self, to: Option<BlockId>) {
        let loops = self.frame.flow.loops();
        let mut region = loops.innermost(self.frame.block);
        while let Some(left) = region.filter(|it| !to.is_some_and(|to| loops.contains(*it, to))) {
            self.frame.left.insert(region);
            region = loops.parent(left);
        }
    }
}
