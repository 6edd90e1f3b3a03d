//! OpenMP's work-sharing loops, as clang emits them. The runtime writes each thread's share of the
//! iterations to memory, so such a loop is one whose exit test comes from that share's upper end.

use std::cell::Cell;

use super::accesses::Access;
use super::uniform::is_uniform;
use super::{Parallelism, Verdict, races, say, teams};
use crate::attributor::Context;
use crate::flow::{LoopId, is_lifetime_marker};
use crate::ir::{Body, InstId, Instruction, Opcode, Value};

/// The families of calls that hand out iterations, and which argument receives the upper end.
const SCHEDULERS: [(&str, usize); 4] = [
    ("__kmpc_for_static_init_", 5),
    ("__kmpc_dist_for_static_init_", 5),
    ("__kmpc_distribute_static_init_", 5),
    ("__kmpc_dispatch_next_", 4),
];

/// How many values are searched, back from the exit tests, and how many uses of each address.
const MOST_STEPS: usize = 32;

pub fn judge(context: &Context<'_>, id: LoopId) -> Option<Verdict> {
    let call = scheduler(context, id)?;
    let reason = say(context, "an OpenMP work-sharing loop, whose iterations ", call, " hands out");
    let verdict = Verdict { parallelism: Parallelism::Explicit, reason, ..Verdict::default() };
    let has_asked = Cell::new(false);
    let is_shared = |access: &Access| {
        has_asked.set(true);
        matches!(*access.objects, [only] if teams::is_shared(context, only))
            && is_uniform(context, id, access)
    };
    let verdict = races::check(context, id, verdict, is_shared);
    Some(Verdict { leans_on_callers: has_asked.get(), ..verdict })
}

/// Whether a call hands out iterations. It keeps none of the addresses that it is given.
pub fn is_scheduler(body: &Body, call: &Instruction) -> bool {
    let name = body.callee(call).map_or("", |name| name.as_str());
    SCHEDULERS.iter().any(|(family, _)| name.starts_with(family))
}

/// Whether an `alloca` is only loaded, stored to, and passed to a scheduler.
pub fn is_confined(context: &Context<'_>, alloca: InstId) -> bool {
    let body = context.function.body;
    let mut users = context.function.users(alloca.into()).iter().map(|&user| &body[user]);
    users.all(|user| match user.opcode {
        Opcode::Load => true,
        Opcode::Store => user.operand(0) != alloca.into(),
        _ => is_lifetime_marker(body, user) || is_scheduler(body, user),
    })
}

fn scheduler(context: &Context<'_>, id: LoopId) -> Option<InstId> {
    let (function, body) = (context.function, context.function.body);
    let forest = function.flow.loops();
    let ends = forest.latches(id).iter().copied().chain([forest.header(id)]);
    let tests = ends.filter_map(|block| body.terminator(block));
    let exits = tests.filter(|test| test.successors().any(|to| !forest.contains(id, to)));
    let mut values: Vec<Value> = exits.map(|test| test.operand(0)).collect();
    for index in 0..MOST_STEPS {
        let Some(definition) = body.definition(*values.get(index)?) else { continue };
        match definition.opcode {
            Opcode::Load => {
                let address = definition.operand(0);
                let fills = |&&call: &&InstId| {
                    let name = body.callee(&body[call]).map_or("", |name| name.as_str());
                    SCHEDULERS.iter().any(|&(family, upper)| {
                        name.starts_with(family) && body[call].operand(upper + 1) == address
                    })
                };
                if let Some(&call) = function.users(address).iter().take(MOST_STEPS).find(fills) {
                    return Some(call);
                }
            }
            // The end of a chunk starts as that of the share. A counter does not, and what a loop
            // computes from the counter of the one around it is its own affair.
            Opcode::Phi if forest.headed_by(definition.block).is_some() => {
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
