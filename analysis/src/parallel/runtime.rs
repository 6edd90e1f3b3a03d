//! The calls of OpenMP's runtime that start parallel regions and hand out iterations.

use std::ops::RangeInclusive;

use crate::flow::SsaFunction;
use crate::ir::{Body, Constant, InstId, Instruction, Opcode, Operand, Value};
use crate::semantics::is_lifetime_marker;
use crate::source::Name;

/// Among whom work is shared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// The threads of one team.
    Threads,
    /// The teams of a league. One thread of each does the team's share.
    Teams,
}

/// A function of the runtime that starts a region.
pub struct ForkFunction {
    pub name: &'static str,
    /// Which argument is the region's body.
    body_argument: usize,
    /// Who runs the body.
    level: Level,
}

pub const FORKS: [ForkFunction; 5] = [
    ForkFunction { name: "__kmpc_fork_call", body_argument: 2, level: Level::Threads },
    ForkFunction { name: "__kmpc_fork_call_if", body_argument: 2, level: Level::Threads },
    ForkFunction { name: "__kmpc_fork_teams", body_argument: 2, level: Level::Teams },
    ForkFunction { name: "__kmpc_parallel_51", body_argument: 5, level: Level::Threads },
    ForkFunction { name: "__kmpc_parallel_60", body_argument: 5, level: Level::Threads },
];

/// The families of calls that hand out iterations, and the arguments that receive a share's upper end
/// and its stride. `dist_for` has the upper end of the team's share between those two.
const SCHEDULERS: [(&str, RangeInclusive<usize>); 4] = [
    ("__kmpc_for_static_init_", 5..=6),
    ("__kmpc_dist_for_static_init_", 5..=7),
    ("__kmpc_distribute_static_init_", 5..=6),
    ("__kmpc_dispatch_next_", 4..=5),
];

/// The schedules that a static scheduler is given for `distribute`, with chunks and without.
const DISTRIBUTE_SCHEDULES: RangeInclusive<u64> = 91..=92;

/// A call that starts a parallel region.
#[derive(Clone, Copy)]
pub struct Fork {
    pub body: Name,
    pub level: Level,
}

impl Fork {
    pub fn of(body: &Body, call: &Instruction) -> Option<Fork> {
        let callee = body.callee(call)?;
        let fork = FORKS.iter().find(|fork| fork.name == callee.as_str())?;
        let argument = body.constant(call.arguments().get(fork.body_argument)?.value)?;
        Some(Fork {
            body: argument.descendants().find_map(Constant::as_global)?,
            level: fork.level,
        })
    }
}

/// A call that hands out iterations. It keeps none of the addresses that it is given.
pub struct Scheduler<'a> {
    pub level: Level,
    /// The addresses of a share's upper ends and of its stride.
    pub outputs: &'a [Operand],
}

impl<'a> Scheduler<'a> {
    pub fn of(body: &Body, call: &'a Instruction) -> Option<Scheduler<'a>> {
        let name = body.callee(call)?.as_str();
        let (_, outputs) = SCHEDULERS.iter().find(|(family, _)| name.starts_with(family))?;
        let schedule = body.constant(call.arguments().get(2)?.value).and_then(Constant::as_u64);
        let distributes = name.starts_with("__kmpc_distribute_")
            || schedule.is_some_and(|schedule| DISTRIBUTE_SCHEDULES.contains(&schedule));
        let level = if distributes { Level::Teams } else { Level::Threads };
        Some(Scheduler { level, outputs: call.arguments().get(outputs.clone())? })
    }
}

pub fn is_scheduler(body: &Body, call: &Instruction) -> bool {
    Scheduler::of(body, call).is_some()
}

/// The `alloca` that an address is. A GPU reaches its stack through casts.
pub fn slot_of(body: &Body, address: Value) -> Option<InstId> {
    let cast = body.definition(address).filter(|it| it.opcode == Opcode::AddrSpaceCast);
    let slot = cast.map_or(address, |cast| cast.operand(0)).as_instruction()?;
    (body[slot].opcode == Opcode::Alloca).then_some(slot)
}

/// The users of an `alloca`, with those of its casts in place of the casts.
pub fn users_of_slot<'a>(
    function: SsaFunction<'a>,
    slot: InstId,
) -> impl Iterator<Item = &'a Instruction> {
    let users = function.users(slot.into()).iter().flat_map(move |user| {
        let is_cast = function.body[*user].opcode == Opcode::AddrSpaceCast;
        if is_cast { function.users((*user).into()) } else { std::slice::from_ref(user) }
    });
    users.map(move |&user| &function.body[user])
}

/// Whether an `alloca` is only loaded, stored to, and passed to a scheduler.
pub fn is_confined(function: SsaFunction<'_>, alloca: InstId) -> bool {
    let body = function.body;
    body[alloca].opcode == Opcode::Alloca
        && users_of_slot(function, alloca).all(|user| match user.opcode {
            Opcode::Load => true,
            Opcode::Store => slot_of(body, user.operand(0)) != Some(alloca),
            _ => is_lifetime_marker(body, user) || is_scheduler(body, user),
        })
}

/// Whether a value is the stride of a loop that takes one iteration at a time, and so never reads
/// the end of a chunk. That is how a GPU runs `distribute parallel for`.
pub fn is_stride_of_single_iterations(function: SsaFunction<'_>, value: Value) -> bool {
    let body = function.body;
    let load = body.definition(value).filter(|it| it.opcode == Opcode::Load);
    let Some(slot) = load.and_then(|load| slot_of(body, load.operand(0))) else { return false };
    let is_unread = |end: InstId| users_of_slot(function, end).all(|it| it.opcode != Opcode::Load);
    users_of_slot(function, slot).filter_map(|call| Scheduler::of(body, call)).any(|scheduler| {
        let [end, stride] = scheduler.outputs else { return false };
        slot_of(body, stride.value) == Some(slot) && slot_of(body, end.value).is_some_and(is_unread)
    })
}
