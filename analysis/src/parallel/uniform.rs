//! Whether every thread of a team would make an access alike, given the same iteration.
//!
//! In `partial[me] += x` each thread has its own element, although nothing in the loop changes the
//! address. So the address, and the tests that lead to the access, are traced back to their
//! sources, and each of those must be known to be the same for all.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::runtime::{Level, is_confined, is_scheduler, slot_of, users_of_slot};
use super::teams;
use crate::alias::Location;
use crate::attributor::Context;
use crate::domains::Object;
use crate::evolution::is_pure;
use crate::flow::LoopId;
use crate::ir::{BlockId, Constant, Instruction, Opcode, Value};
use crate::semantics::Operator;

const MOST_VALUES: usize = 256;

/// `id` is the work-sharing loop.
pub fn is_uniform(context: &Context<'_>, id: LoopId, level: Level, access: &Location) -> bool {
    let trace = Trace { context, id, level };
    let mut pending = trace.tests_for(context.function.body[access.id].block);
    pending.extend(access.pointer);
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if seen.insert(value) {
            if seen.len() > MOST_VALUES {
                return false;
            }
            let Some(sources) = trace.sources(value) else { return false };
            pending.extend(sources);
        }
    }
    true
}

struct Trace<'a> {
    context: &'a Context<'a>,
    id: LoopId,
    level: Level,
}

impl Trace<'_> {
    /// The values that decide this one: if each is the same for all threads, so is this. `None` if
    /// it may differ between threads anyway.
    fn sources(&self, value: Value) -> Option<Vec<Value>> {
        let (context, function) = (self.context, self.context.function);
        let definition = match value {
            Value::Instruction(id) => &function.body[id],
            Value::Argument(id) => {
                return teams::is_shared(context, self.level, Object::Argument(id)).then(Vec::new);
            }
            Value::Constant(id) => {
                // The address of a variable that each thread has for itself differs between them.
                let mut globals =
                    function.body.constants[id].descendants().filter_map(Constant::as_global);
                let is_common = globals.all(|name| {
                    function
                        .module
                        .variable(name)
                        .is_none_or(|it| teams::is_shared_global(&it.global, self.level))
                });
                return is_common.then(Vec::new);
            }
            _ => return Some(Vec::new()),
        };
        let operands = definition.operands.iter().map(|operand| operand.value);
        let is_extremum =
            |call| Operator::of(function.body, call).and_then(Operator::as_extremum).is_some();
        match definition.opcode {
            Opcode::Load => self.sources_of_load(definition),
            Opcode::Phi => {
                let tests = definition.incoming().flat_map(|(_, from)| {
                    self.tests_for(from).into_iter().chain(self.test_of(from))
                });
                Some(operands.chain(tests).collect())
            }
            _ if is_scheduler(function.body, definition) => Some(Vec::new()),
            _ => (is_pure(definition) || is_extremum(definition)).then(|| operands.collect()),
        }
    }

    fn sources_of_load(&self, load: &Instruction) -> Option<Vec<Value>> {
        let (context, function) = (self.context, self.context.function);
        let (body, address) = (function.body, load.operand(0));
        let is_store = |found: &&Instruction| found.opcode == Opcode::Store;
        if let Some(slot) = slot_of(body, address) {
            if !is_confined(function, slot) {
                return None;
            }
            let users = || users_of_slot(function, slot);
            // A thread's share of the iterations only says which it runs.
            if users().any(|user| is_scheduler(body, user)) {
                return Some(Vec::new());
            }
            let stores = users().filter(is_store);
            let sources = |store: &Instruction| {
                self.tests_for(store.block).into_iter().chain([store.operand(0)])
            };
            return Some(stores.flat_map(sources).collect());
        }
        // Threads may take turns to draw their numbers from a shared counter.
        let [object] = *function.objects(address) else { return None };
        let mut stores = context.live_instructions().map(|(_, found)| found).filter(is_store);
        let is_written = stores.any(|store| {
            !function.flow.loops().contains(self.id, store.block)
                && function.objects(store.operand(1)).contains(&object)
        });
        let is_steady = function.effects(load).is_simple() && !is_written;
        (is_steady && teams::is_shared(context, self.level, object)).then(|| vec![address])
    }

    /// The tests that decide whether a block runs. All threads must agree on entering the loop.
    fn tests_for(&self, block: BlockId) -> Vec<Value> {
        let flow = self.context.function.flow;
        let header = flow.loops().header(self.id);
        if flow.dominators.dominates(block, header) {
            return Vec::new();
        }
        let chain = flow.dominators.ancestors(block);
        let steps = chain.tuple_windows().take_while(|&(to, _)| to != header);
        let forks = steps.filter(|&(to, from)| !flow.post_dominators().post_dominates(to, from));
        forks.filter_map(|(_, from)| self.test_of(from)).collect()
    }

    /// What a block branches on, unless that ends the thread's share.
    fn test_of(&self, block: BlockId) -> Option<Value> {
        let (body, forest) = (self.context.function.body, self.context.function.flow.loops());
        let branch =
            body.terminator(block).filter(|it| matches!(it.opcode, Opcode::Br | Opcode::Switch))?;
        let leaves = forest.contains(self.id, block)
            && branch.successors().any(|to| !forest.contains(self.id, to));
        if leaves { None } else { branch.operands.first().map(|test| test.value) }
    }
}
