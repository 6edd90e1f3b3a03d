//! OpenMP's work-sharing loops, as clang emits them. The runtime writes each thread's share of the
//! iterations to memory, so such a loop is one whose exit test comes from that share's upper end,
//! or, as on a GPU, from a counter that moves by the share's stride.

use std::cell::Cell;

use rustc_hash::FxHashSet;

use super::accesses::Access;
use super::uniform::is_uniform;
use super::{Parallelism, Verdict, races, say, teams};
use crate::attributor::Context;
use crate::domains::Object;
use crate::flow::LoopId;
use crate::ir::{Body, InstId, Instruction, Opcode, Value};
use crate::semantics::is_lifetime_marker;

/// The families of calls that hand out iterations, and which argument receives the upper end.
/// The next receives the stride.
const SCHEDULERS: [(&str, usize); 4] = [
    ("__kmpc_for_static_init_", 5),
    ("__kmpc_dist_for_static_init_", 5),
    ("__kmpc_distribute_static_init_", 5),
    ("__kmpc_dispatch_next_", 4),
];

/// How many values are searched, back from the exit tests, and how many uses of each address.
const MOST_STEPS: usize = 48;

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
    let mut seen = FxHashSet::default();
    for index in 0..MOST_STEPS {
        let value = *values.get(index)?;
        let Some(definition) = body.definition(value).filter(|_| seen.insert(value)) else {
            continue;
        };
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
        let name = body.callee(&body[call]).map_or("", |name| name.as_str());
        let upper = SCHEDULERS.iter().find(|(family, _)| name.starts_with(family));
        let mut outputs = upper
            .into_iter()
            .flat_map(|(_, upper)| body[call].arguments().iter().skip(*upper).take(2));
        outputs.any(|output| *function.objects(output.value) == [slot])
    })
}
