//! The checking mode of our own tests: a run that holds what it meets against the analyses' claims.

use std::cell::RefCell;
use std::collections::BTreeSet;

use dashu_int::IBig;
use rustc_hash::FxHashMap;

use super::program::Program;
use super::show::line_of;
use crate::attributor::{Attributor, Context, Exploration, LoopVerdicts, Slot};
use crate::cancel::Cancel;
use crate::domains::Range;
use crate::execute::{Event, Held, Host, Location, Memory, ObjectKind, Touch};
use crate::flow::{Edge, LoopId};
use crate::ir::{Attr, Attribute, AttributeSet, BlockId, InstId, ItemId, ModRef, Type};
use crate::loops::Termination;
use crate::parallel::{self, Evidence};
use crate::semantics::{Promises, Sign};
use crate::verify::Verified;

struct Checker<'a> {
    verified: &'a Verified,
    attributor: &'a Attributor,
    functions: FxHashMap<ItemId, Claims<'a>>,
    calls: Vec<Activation>,
    broken: &'a RefCell<BTreeSet<String>>,
}

struct Claims<'a> {
    context: Context<'a>,
    attributes: Vec<(Slot, Attribute)>,
    ranges: FxHashMap<InstId, Option<Range>>,
    /// For each independent loop, the `alloca`s of which each iteration has its own.
    independent: FxHashMap<LoopId, Vec<InstId>>,
}

struct Activation {
    function: ItemId,
    loops: Vec<Trips>,
}

struct Trips {
    id: LoopId,
    count: u64,
    /// By address, the last trips that read and that wrote it.
    bytes: FxHashMap<u64, [u64; 2]>,
}

impl Program {
    /// Runs it, and gives each claim about ranges, dead code, attributes, trip counts or independence
    /// that the run has broken.
    #[doc(hidden)]
    pub fn broken_claims(&self) -> Vec<String> {
        let (unit, broken) = (&self.snapshot.units[0], RefCell::default());
        if let Ok(attributor) = unit.attributor(&Cancel::default()) {
            let (verified, functions, calls) = (&unit.verified, FxHashMap::default(), Vec::new());
            let checker = Checker { verified, attributor, functions, calls, broken: &broken };
            let (mut interpreter, mut stop) = self.interpreter(Box::new(checker), true);
            while stop.is_none() {
                stop = interpreter.run(u64::MAX).err();
            }
        }
        broken.into_inner().into_iter().collect()
    }
}

impl<'a> Claims<'a> {
    fn of(context: Context<'a>) -> Claims<'a> {
        let deductions = context.deductions().into_iter();
        let attributes =
            deductions.map(|it| (it.slot, Attribute::implied(it.attribute, it.value))).collect();
        let verdicts = context.function.flow.loops().iter().zip(parallel::judge(&context));
        let independent = verdicts.filter_map(|(id, verdict)| match verdict.evidence {
            Evidence::NoDependence { private, reductions } if reductions.is_empty() => {
                Some((id, private))
            }
            _ => None,
        });
        Claims {
            attributes,
            ranges: FxHashMap::default(),
            independent: independent.collect(),
            context,
        }
    }

    fn at(&self, wanted: Slot) -> AttributeSet<'_> {
        let mut set = AttributeSet::default();
        let own = self.attributes.iter().filter(|(slot, _)| *slot == wanted);
        own.for_each(|(_, attribute)| set.add(std::slice::from_ref(attribute)));
        set
    }

    fn allow(&self, slot: Slot, value: &Held, ty: Type) -> bool {
        let promises = Promises::of_attributes(&self.at(slot));
        match value.as_word() {
            Some(word) => !promises.of_bits.iter().any(|promise| promise.is_broken_by(ty, &word)),
            None => value.flaw().is_none() || !self.at(slot).has(Attr::NoUndef),
        }
    }

    fn check_result(&mut self, id: InstId, result: &Held) -> Result<(), &'static str> {
        let (function, exploration) = (self.context.function, self.context.get::<Exploration>());
        if !exploration.can_run(function, id) {
            return Err("a dead instruction runs");
        }
        let range = self.ranges.entry(id).or_insert_with(|| {
            exploration.range(
                function,
                function.resolve(id.into()),
                self.context.point_for(id.into(), None)?,
            )
        });
        match (range, result.as_word()) {
            (Some(range), Some(word)) if !range.contains(&word.value(Sign::Unsigned)) => {
                Err("a value is out of its range")
            }
            _ => Ok(()),
        }
    }

    fn check_edge(
        &self,
        from: BlockId,
        to: BlockId,
        loops: &mut Vec<Trips>,
    ) -> Result<(), &'static str> {
        let (forest, verdicts) =
            (self.context.function.flow.loops(), self.context.get::<LoopVerdicts>());
        while let Some(left) = loops.pop_if(|trips| !forest.contains(trips.id, to)) {
            if verdicts.of(left.id).termination == Termination::AlwaysEndless {
                return Err("an endless loop ends");
            }
        }
        if let Some(id) = forest.headed_by(to) {
            let mut trips = loops.pop_if(|trips| trips.id == id).unwrap_or(Trips {
                id,
                count: 0,
                bytes: FxHashMap::default(),
            });
            trips.count += 1;
            let is_over = verdicts
                .of(id)
                .max_trips
                .as_ref()
                .is_some_and(|most| IBig::from(trips.count) > *most);
            loops.push(trips);
            if is_over {
                return Err("a loop passes its trip count");
            }
        }
        if self.context.get::<Exploration>().is_edge_live(Edge { from, to }) {
            Ok(())
        } else {
            Err("a dead edge is taken")
        }
    }

    fn check_touch(&self, touch: Touch, call: &mut Activation) -> Result<(), &'static str> {
        let may_write = self.at(Slot::Function).memory().access().contains(ModRef::WRITE);
        if touch.is_write && !may_write && matches!(touch.object.kind, ObjectKind::Global(_)) {
            return Err("a function that only reads writes a global");
        }
        for trips in &mut call.loops {
            let Some(private) = self.independent.get(&trips.id) else { continue };
            // A promoted variable is a value to the analyses, and a callee's objects are its own.
            if let ObjectKind::Stack(at) = touch.object.kind
                && (at.function != call.function
                    || private.contains(&at.instruction)
                    || self.is_promoted(at.instruction))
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

    fn is_promoted(&self, alloca: InstId) -> bool {
        let function = self.context.function;
        function
            .users(alloca.into())
            .iter()
            .all(|&user| crate::semantics::is_lifetime_marker(function.body, &function.body[user]))
    }
}

impl Checker<'_> {
    fn enter(&mut self, function: ItemId, arguments: &[Held]) -> Result<(), &'static str> {
        let is_recursive = self.calls.iter().any(|call| call.function == function);
        self.calls.push(Activation { function, loops: Vec::new() });
        let Some(context) = self.attributor.of(self.verified, function) else { return Ok(()) };
        let parameters = &context.function.header.parameters;
        let claims = self.functions.entry(function).or_insert_with(|| Claims::of(context));
        if claims.context.get::<Exploration>().is_dead {
            return Err("a dead function runs");
        }
        if is_recursive && claims.at(Slot::Function).has(Attr::NoRecurse) {
            return Err("a `norecurse` function recurses");
        }
        let mut passed = arguments.iter().zip(parameters).enumerate();
        let are_allowed =
            passed.all(|(index, (value, it))| claims.allow(Slot::Argument(index), value, it.ty));
        if are_allowed { Ok(()) } else { Err("an argument breaks a deduced attribute") }
    }

    fn check(&mut self, event: Event<'_>, at: Location) -> Option<Result<(), &'static str>> {
        if let Event::Left { .. } = event {
            self.calls.pop();
        }
        let claims = self.functions.get_mut(&at.function)?;
        Some(match event {
            Event::Entered { .. } => Ok(()),
            Event::Executed { result, .. } => claims.check_result(at.instruction, result),
            Event::Edge { to, .. } => {
                let from = claims.context.function.written[at.instruction].block;
                claims.check_edge(from, to, &mut self.calls.last_mut()?.loops)
            }
            Event::Left { .. } if claims.at(Slot::Function).has(Attr::NoReturn) => {
                Err("a `noreturn` function returns")
            }
            Event::Left { result, .. }
                if claims.allow(Slot::Result, result, claims.context.function.header.result) =>
            {
                Ok(())
            }
            Event::Left { .. } => Err("a result breaks a deduced attribute"),
            Event::Touched { touch, .. } => self.calls.iter_mut().try_for_each(|call| {
                self.functions
                    .get(&call.function)
                    .map_or(Ok(()), |claims| claims.check_touch(touch, call))
            }),
        })
    }
}

impl Host for Checker<'_> {
    fn watch(&mut self, event: Event<'_>, _: &Memory) {
        let (at, outcome) = match event {
            Event::Entered { function, arguments } => (
                Location { function, instruction: InstId::from_u32(0) },
                self.enter(function, arguments),
            ),
            Event::Executed { at, .. }
            | Event::Edge { at, .. }
            | Event::Left { at, .. }
            | Event::Touched { at, .. } => (at, self.check(event, at).unwrap_or(Ok(()))),
        };
        if let Err(what) = outcome {
            self.broken
                .borrow_mut()
                .insert(format!("line {}: {what}", line_of(&self.verified.module, at)));
        }
    }
}
