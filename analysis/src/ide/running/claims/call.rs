//! One call under way, and the checks that need its history: of its loops and of the memory it reaches.
//!
//! A run knows the object of a pointer, but not the argument that it came from. So a claim about one
//! argument is checked in those calls where that argument is the only way to its object.

use dashu_int::IBig;
use rustc_hash::FxHashMap;

use super::function::{Check, Claims};
use super::holders::{Holders, is_nameless};
use super::values::Latest;
use crate::attributor::{Exploration, LoopVerdicts, Slot};
use crate::execute::{Held, Memory, ObjectId, ObjectKind, Touch};
use crate::flow::{Edge, LoopId};
use crate::ir::{ArgumentId, Attr, BlockId, Captured, InstId, ItemId, MemoryLocation, ModRef};
use crate::loops::Termination;

pub(super) struct Activation {
    pub function: ItemId,
    pub arguments: Vec<Held>,
    pub latest: Latest,
    /// The `Memory::time` at which it began.
    pub start: u64,
    /// The arguments that are the only way to their objects, by position.
    sole_ways: Vec<(usize, ObjectId)>,
    loops: Vec<Trips>,
}

struct Trips {
    id: LoopId,
    count: u64,
    /// By address, the first trips that read and that wrote it.
    bytes: FxHashMap<u64, [u64; 2]>,
}

/// An argument that is not plain may point anywhere.
fn may_point_to(argument: &Held, object: ObjectId) -> bool {
    argument.as_pointer().is_none_or(|it| it.object == object || it.object == ObjectId::ANY)
}

impl Activation {
    pub fn new(
        function: ItemId,
        arguments: &[Held],
        memory: &Memory,
        holders: &mut Holders,
    ) -> Activation {
        let mut sole_ways = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            if let Some(pointer) = argument.as_pointer()
                && is_nameless(memory, pointer.object)
                && arguments.iter().filter(|it| may_point_to(it, pointer.object)).count() == 1
                && holders.of(pointer.object, memory).is_empty()
            {
                sole_ways.push((index, pointer.object));
            }
        }
        let (arguments, start) = (arguments.to_vec(), memory.time());
        let latest = (0..)
            .zip(&arguments)
            .map(|(index, it)| (ArgumentId::from_u32(index).into(), it.as_word()))
            .collect();
        Activation { function, arguments, latest, start, sole_ways, loops: Vec::new() }
    }

    pub fn check_edge(&mut self, claims: &Claims<'_>, terminator: InstId, to: BlockId) -> Check {
        let context = &claims.context;
        let (forest, verdicts) = (context.function.flow.loops(), context.get::<LoopVerdicts>());
        while let Some(left) = self.loops.pop_if(|trips| !forest.contains(trips.id, to)) {
            if verdicts.of(left.id).termination == Termination::AlwaysEndless {
                return Err("an endless loop ends");
            }
        }
        if let Some(id) = forest.headed_by(to) {
            let running = self.loops.pop_if(|trips| trips.id == id);
            let mut trips = running.unwrap_or(Trips { id, count: 0, bytes: FxHashMap::default() });
            trips.count += 1;
            let count = IBig::from(trips.count);
            self.loops.push(trips);
            if claims.max_trips[id.as_u32() as usize].as_ref().is_some_and(|most| count > *most) {
                return Err("a loop passes its trip count");
            }
        }
        let from = context.function.written[terminator].block;
        if !context.get::<Exploration>().is_edge_live(Edge { from, to }) {
            return Err("a dead edge is taken");
        }
        if claims.ruled_out.contains(&Edge { from, to }) {
            return Err("a run-time check goes the way that was ruled out");
        }
        Ok(())
    }

    pub fn check_touch(&mut self, claims: &Claims<'_>, touch: Touch) -> Check {
        self.check_effects(claims, touch)?;
        self.check_independence(claims, touch)
    }

    fn check_effects(&self, claims: &Claims<'_>, touch: Touch) -> Check {
        let (function, object) = (claims.context.function, touch.object);
        let access = if touch.is_write { ModRef::WRITE } else { ModRef::READ };
        if let Some(&(index, _)) = self.sole_ways.iter().find(|it| it.1 == object.id) {
            if function.parameter_attributes(index).has(Attr::ByVal) {
                return Ok(());
            }
            if !claims.at(Slot::Argument(index)).memory().access().contains(access) {
                return Err(
                    "an argument is used against its `readonly`, `writeonly` or `readnone`",
                );
            }
        }
        if object.birth >= self.start || claims.effects.at(MemoryLocation::Other).contains(access) {
            return Ok(());
        }
        let is_exempt = match object.kind {
            ObjectKind::Runtime => true,
            ObjectKind::Global(name) => {
                function.module.variable(name).is_some_and(|it| it.is_constant)
            }
            _ => false,
        };
        let is_through_argument = claims.effects.at(MemoryLocation::ArgMem).contains(access)
            && self.arguments.iter().any(|it| may_point_to(it, object.id));
        if is_exempt || is_through_argument { Ok(()) } else { Err("an access breaks `memory`") }
    }

    fn check_independence(&mut self, claims: &Claims<'_>, touch: Touch) -> Check {
        for trips in &mut self.loops {
            let Some(private) = claims.independent.get(&trips.id) else { continue };
            // A promoted variable is a value to the analyses, and a callee's objects are its own.
            if let ObjectKind::Stack(at) = touch.object.kind
                && touch.object.birth >= self.start
                && (at.function != self.function
                    || private.contains(&at.instruction)
                    || claims.is_promoted(at.instruction))
            {
                continue;
            }
            for address in touch.address..touch.address + touch.size {
                let [read, written] = trips.bytes.entry(address).or_default();
                let is_earlier = |trip: u64| trip != 0 && trip < trips.count;
                if is_earlier(*written) || touch.is_write && is_earlier(*read) {
                    return Err("the iterations of an independent loop depend on each other");
                }
                let trip = if touch.is_write { written } else { read };
                if *trip == 0 {
                    *trip = trips.count;
                }
            }
        }
        Ok(())
    }

    /// At the return, while the call's own stack objects still exist.
    pub fn check_captures(
        &self,
        claims: &Claims<'_>,
        result: &Held,
        memory: &Memory,
        holders: &mut Holders,
    ) -> Check {
        for &(index, object) in &self.sole_ways {
            let captures = claims.at(Slot::Argument(index)).captures();
            let is_returned = result.as_pointer().is_some_and(|it| it.object == object);
            if is_returned && !(captures.result | captures.other).intersects(Captured::PROVENANCE) {
                return Err("an argument is returned against its `captures`");
            }
            let is_kept = holders.of(object, memory).iter().any(|holder| {
                holder.birth < self.start || !matches!(holder.kind, ObjectKind::Stack(_))
            });
            if is_kept && !captures.other.intersects(Captured::PROVENANCE) {
                return Err("an argument is stored against its `captures`");
            }
        }
        Ok(())
    }
}
