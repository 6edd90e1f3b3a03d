//! What a loop does to memory, and which `alloca`s each iteration could have for itself.

use itertools::Itertools;

use super::evidence::{Blocker, Hazard};
use super::runtime::is_confined;
use crate::alias::{AliasAnalysis, Escapes, Location, allocated_size};
use crate::attributor::{Context, NoUnwind, WillReturn};
use crate::domains::{Object, ValueFacts};
use crate::flow::LoopId;
use crate::ir::{Attr, CallSite, Captured, InstId, MemoryLocation, ModRef, Opcode, Value};
use crate::semantics::{Effects, IntrinsicId, is_lifetime_marker, lifetime_object};

const MOST_BLOCKS: usize = 400;
const MOST_INSTRUCTIONS: usize = 4000;
const MOST_ACCESSES: usize = 256;

pub struct Accesses<'a> {
    context: &'a Context<'a>,
    id: LoopId,
    /// The loop's instructions that can run, each after those that dominate it.
    pub instructions: Vec<InstId>,
    pub all: Vec<Location>,
    pub aliases: AliasAnalysis<'a>,
}

impl Escapes for Context<'_> {
    fn may_escape(&self, pointer: Value) -> bool {
        self.uses_of(pointer).captures.other.intersects(Captured::PROVENANCE)
            && !pointer.as_instruction().is_some_and(|id| is_confined(self.function, id))
    }
}

impl<'a> Accesses<'a> {
    /// Fails at an instruction whose effects are more than plain reads and writes.
    pub fn of(context: &'a Context<'a>, id: LoopId) -> Result<Accesses<'a>, Blocker> {
        let (instructions, mut all) = (instructions_of(context, id)?, Vec::new());
        for &inner in &instructions {
            add_locations(context, inner, &mut all)
                .map_err(|hazard| Blocker::Instruction(inner, hazard))?;
        }
        if all.len() > MOST_ACCESSES {
            return Err(Blocker::TooLarge);
        }
        Ok(Accesses::new(context, id, instructions, all))
    }

    /// Takes such an instruction to write anything. That serves to find a dependence, but not to rule one out.
    pub fn despite_hazards(context: &'a Context<'a>, id: LoopId) -> Result<Accesses<'a>, Blocker> {
        let (function, instructions) = (context.function, instructions_of(context, id)?);
        let (mut all, mut opaque) = (Vec::new(), None);
        for &inner in &instructions {
            let Err(hazard) = add_locations(context, inner, &mut all) else { continue };
            if hazard == Hazard::HasError {
                return Err(Blocker::Instruction(inner, hazard));
            }
            opaque.get_or_insert(inner);
            for access in function.effects(&function.body[inner]).accesses() {
                // Only what has a size can be one end of a dependence.
                let (writes, size) = match function.body[inner].opcode {
                    Opcode::Load => (false, access.size),
                    Opcode::Store | Opcode::AtomicRmw => (true, access.size),
                    _ => (true, None),
                };
                all.push(Location::new(function, inner, writes, Some(access.pointer.value), size));
            }
        }
        let left_out = all.get(MOST_ACCESSES).map(|it| it.id);
        all.truncate(MOST_ACCESSES);
        all.extend(opaque.or(left_out).map(|it| Location::new(function, it, true, None, None)));
        Ok(Accesses::new(context, id, instructions, all))
    }

    fn new(
        context: &'a Context<'a>,
        id: LoopId,
        instructions: Vec<InstId>,
        all: Vec<Location>,
    ) -> Accesses<'a> {
        let aliases = AliasAnalysis::new(context.function, context, &instructions);
        Accesses { context, id, instructions, all, aliases }
    }

    fn to_alloca(&self, alloca: InstId) -> impl Iterator<Item = &Location> {
        self.all.iter().filter(move |access| access.objects.contains(&Object::Alloca(alloca)))
    }

    /// The `alloca`s that start afresh in each iteration, before they are touched: by a new
    /// lifetime, or as unoptimised code has none, by being overwritten.
    pub fn private_allocas(&self) -> Vec<InstId> {
        let function = self.context.function;
        let is_before = |first: InstId, second: InstId| {
            let (first, second) = (function.point_of(first), function.point_of(second));
            if first.block == second.block {
                return first.position <= second.position;
            }
            function.flow.dominators.dominates(first.block, second.block)
        };
        let private = |start: &Location| {
            let Object::Alloca(alloca) = start.only_object()? else { return None };
            let is_fresh = IntrinsicId::of(function.body, &function.body[start.id])
                == Some(IntrinsicId::LifetimeStart)
                || self.overwrites(start, alloca) && self.is_temporary(alloca);
            (is_fresh && self.to_alloca(alloca).all(|access| is_before(start.id, access.id)))
                .then_some(alloca)
        };
        let of_callees = self.context.inlined_locals().iter().copied();
        self.all.iter().filter_map(private).chain(of_callees).unique().collect()
    }

    pub fn has_lifetime_markers(&self, alloca: InstId) -> bool {
        let body = self.context.function.body;
        self.to_alloca(alloca).any(|access| is_lifetime_marker(body, &body[access.id]))
    }

    /// Whether an access replaces all of an `alloca`, and its instruction reads none of it.
    fn overwrites(&self, write: &Location, alloca: InstId) -> bool {
        write.pointer == Some(alloca.into())
            && write.size.is_some()
            && write.size == allocated_size(self.context.function, alloca)
            && self.to_alloca(alloca).all(|other| other.id != write.id || other.writes)
    }

    /// Whether only the loop's own plain accesses touch an `alloca`.
    fn is_temporary(&self, alloca: InstId) -> bool {
        let function = self.context.function;
        let mut pending = vec![alloca];
        while let Some(pointer) = pending.pop() {
            for &user in function.users(pointer.into()) {
                let instruction = &function.body[user];
                let is_plain = match instruction.opcode {
                    Opcode::GetElementPtr | Opcode::Load => true,
                    Opcode::Store => instruction.operand(0) != pointer.into(),
                    _ => IntrinsicId::of(function.body, instruction) == Some(IntrinsicId::Transfer),
                };
                if !is_plain || !function.flow.loops().contains(self.id, instruction.block) {
                    return false;
                }
                if instruction.opcode == Opcode::GetElementPtr {
                    pending.push(user);
                }
            }
        }
        true
    }
}

fn instructions_of(context: &Context<'_>, id: LoopId) -> Result<Vec<InstId>, Blocker> {
    let (body, flow) = (context.function.body, context.function.flow);
    let blocks = flow.loops().blocks(id);
    if blocks.len() > MOST_BLOCKS {
        return Err(Blocker::TooLarge);
    }
    let live = blocks.iter().filter(|&&block| context.is_reached(block));
    let in_order = live.sorted_by_key(|&&block| flow.cfg.rpo_index(block));
    let instructions = in_order.flat_map(|&block| &body[block].instructions).copied();
    let instructions = instructions.take(MOST_INSTRUCTIONS + 1).collect_vec();
    if instructions.len() > MOST_INSTRUCTIONS {
        return Err(Blocker::TooLarge);
    }
    Ok(instructions)
}

fn add_locations(context: &Context<'_>, id: InstId, all: &mut Vec<Location>) -> Result<(), Hazard> {
    use Opcode::*;
    let function = context.function;
    let instruction = &function.body[id];
    let effects = function.effects(instruction);
    if effects.is_volatile() {
        return Err(Hazard::Volatile);
    }
    if effects.ordering().is_some() {
        return Err(Hazard::Atomic);
    }
    match (instruction.opcode, effects.call_site()) {
        (Load | Store, _) => {
            for access in effects.accesses() {
                let writes = access.access.contains(ModRef::WRITE);
                all.push(Location::new(
                    function,
                    id,
                    writes,
                    Some(access.pointer.value),
                    access.size,
                ));
            }
            Ok(())
        }
        (Call | Invoke, Some(site)) => add_locations_of_call(context, id, &effects, site, all),
        (Broken, _) => Err(Hazard::HasError),
        // Whether these are welcome depends on the kind of loop.
        (Br | Switch | Fork | Halt | Detach | Reattach | Alloca, _) => Ok(()),
        _ if context.is_effect_free(id) => Ok(()),
        _ => Err(Hazard::HasEffects),
    }
}

fn add_locations_of_call(
    context: &Context<'_>,
    id: InstId,
    effects: &Effects<'_>,
    site: &CallSite<'_>,
    all: &mut Vec<Location>,
) -> Result<(), Hazard> {
    let function = context.function;
    if let Some(object) = lifetime_object(function.body, site.instruction) {
        all.push(Location::new(function, id, true, Some(object.value), None));
        return Ok(());
    }
    let intrinsic = IntrinsicId::of(function.body, site.instruction);
    if matches!(intrinsic, Some(IntrinsicId::Assume | IntrinsicId::NoAliasScopeDecl)) {
        return Ok(());
    }
    let memory = context.effects_of(site);
    let elsewhere = memory.with(MemoryLocation::ArgMem, ModRef::empty()).access();
    let hazards = [
        (elsewhere.contains(ModRef::WRITE), Hazard::WritesBeyondArguments),
        (!context.call_has::<NoUnwind>(site), Hazard::MayUnwind),
        (!context.call_has::<WillReturn>(site), Hazard::MayNotReturn),
        (site.attributes().may_have(Attr::Convergent), Hazard::Convergent),
        (context.synchronisation(id).is_some(), Hazard::MaySynchronize),
    ];
    if let Some((_, hazard)) = hazards.into_iter().find(|(applies, _)| *applies) {
        return Err(hazard);
    }
    if !elsewhere.is_empty() {
        all.push(Location::new(function, id, false, None, None));
    }
    for allowed in effects.accesses() {
        let argument = allowed.operand - 1;
        let mut access = allowed.access;
        // The copy that `byval` makes is the caller's doing, whatever the callee's body does.
        if !site.argument_attributes(argument).has(Attr::ByVal) {
            access &=
                memory.at(MemoryLocation::ArgMem) & context.argument_uses(site, argument).access;
        }
        if !access.is_empty() && allowed.size != Some(0) {
            let writes = access.contains(ModRef::WRITE);
            all.push(Location::new(
                function,
                id,
                writes,
                Some(allowed.pointer.value),
                allowed.size,
            ));
        }
    }
    Ok(())
}
