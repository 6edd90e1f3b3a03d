//! OpenMP's work-sharing loops, as clang emits them. The runtime writes each thread's share of the
//! iterations to memory, so such a loop is one whose exit test comes from that share's upper end,
//! or, as on a GPU, from a counter that moves by the share's stride.

use std::cell::Cell;

use rustc_hash::FxHashSet;

use super::evidence::{Evidence, Verdict};
use super::runtime::Scheduler;
use super::uniform::is_uniform;
use super::{races, teams};
use crate::alias::Location;
use crate::attributor::Context;
use crate::domains::Object;
use crate::flow::LoopId;
use crate::ir::{InstId, Opcode, Value};

/// How many values are searched, back from the exit tests, and how many uses of each address.
const MOST_STEPS: usize = 48;

pub fn judge(context: &Context<'_>, id: LoopId) -> Option<Verdict> {
    let call = scheduler(context, id)?;
    let body = context.function.body;
    let level = Scheduler::of(body, &body[call])?.level;
    let has_asked = Cell::new(false);
    let race = races::find(context, id, |access: &Location| {
        has_asked.set(true);
        access.only_object().is_some_and(|object| teams::is_shared(context, level, object))
            && is_uniform(context, id, level, access)
    });
    Some(Verdict { evidence: Evidence::WorkSharing(call), race, leans_on_callers: has_asked.get() })
}

fn scheduler(context: &Context<'_>, id: LoopId) -> Option<InstId> {
    let (function, body) = (context.function, context.function.body);
    let forest = function.flow.loops();
    let ends = forest.latches(id).iter().copied().chain([forest.header(id)]);
    let tests = ends.filter_map(|block| body.terminator(block));
    let exits = tests.filter(|test| test.successors().any(|to| !forest.contains(id, to)));
    let mut values: Vec<Value> = exits.map(|test| test.operand(0)).collect();
    let mut seen = FxHashSet::default();
    for index in 0..MOST_STEPS {
        let value = *values.get(index)?;
        let Some(definition) = body.definition(value) else { continue };
        if !seen.insert(value) {
            continue;
        }
        match definition.opcode {
            Opcode::Load => {
                let address = definition.operand(0);
                if let Some(call) = filler(context, address) {
                    return Some(call);
                }
                let users =
                    function.users(address).iter().take(MOST_STEPS).map(|&user| &body[user]);
                let stores = users.filter(|user| {
                    user.opcode == Opcode::Store && forest.innermost(user.block) == Some(id)
                });
                values.extend(stores.map(|store| store.operand(0)));
            }
            // The end of a chunk starts as that of the share. A counter does not, and what a loop
            // computes from the counter of the one around it is its own affair.
            Opcode::Phi if forest.headed_by(definition.block).is_some_and(|other| other != id) => {
                let is_start = |from| !function.flow.dominators.dominates(definition.block, from);
                let starts = definition.incoming().filter(|&(_, from)| is_start(from));
                values.extend(starts.map(|(start, _)| start));
            }
            _ => values.extend(
                definition.operands.iter().map(|used| used.value).filter(|used| used.is_local()),
            ),
        }
    }
    None
}

/// The call that writes a share's upper end or stride to an address.
fn filler(context: &Context<'_>, address: Value) -> Option<InstId> {
    let (function, body) = (context.function, context.function.body);
    let [slot @ Object::Alloca(alloca)] = *function.objects(address) else { return None };
    let users = |id: InstId| function.users(id.into()).iter().copied().take(MOST_STEPS);
    let casts = users(alloca).filter(|&user| body[user].opcode == Opcode::AddrSpaceCast);
    casts.chain([alloca]).flat_map(users).find(|&call| {
        let Some(scheduler) = Scheduler::of(body, &body[call]) else { return false };
        scheduler.outputs.iter().any(|output| *function.objects(output.value) == [slot])
    })
}
