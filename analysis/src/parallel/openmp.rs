//! OpenMP's work-sharing loops, as clang emits them. The runtime writes each thread's share of the
//! iterations to memory, so such a loop is one whose exit test comes from that share's upper end.

use super::accesses::Access;
use super::{Parallelism, Verdict, races, say};
use crate::attributor::Context;
use crate::flow::{LoopId, Object};
use crate::ir::{InstId, Opcode, Qualifier, Value};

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
    let verdict = Verdict { parallelism: Parallelism::Explicit, reason, finding: None };
    let is_shared = |access: &Access| matches!(*access.objects, [only] if is_shared(context, only));
    Some(races::check(context, id, verdict, is_shared))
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
            // What a loop computes from the counter of the one around it is its own affair.
            Opcode::Phi if forest.headed_by(definition.block).is_some() => {}
            _ => values.extend(
                definition.operands.iter().map(|used| used.value).filter(|used| used.is_local()),
            ),
        }
    }
    None
}

/// Whether all threads of the team see the same object.
fn is_shared(context: &Context<'_>, object: Object) -> bool {
    let function = context.function;
    // The body of a parallel region gets two thread numbers, and then what the threads share.
    let is_passed_to_all = |object| {
        context.name().as_str().contains("omp_outlined")
            && matches!(object, Object::Argument(id) if id.as_u32() >= 2)
    };
    match object {
        Object::Global(name) => function.module.global(name).is_some_and(|global| {
            !global.qualifiers.iter().any(|word| matches!(word.value, Qualifier::ThreadLocal))
        }),
        Object::Unknown(pointer) => function.body.definition(pointer).is_some_and(|load| {
            load.opcode == Opcode::Load
                && function.objects(load.operand(0)).into_iter().all(is_passed_to_all)
        }),
        _ => is_passed_to_all(object),
    }
}
