//! The checking mode of our own tests: a run that holds what it meets against the analyses' claims.

mod call;
mod function;
mod holders;
mod values;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use self::call::Activation;
use self::function::{Check, Claims};
use self::holders::Holders;
use self::values::ValueClaims;
use super::program::Program;
use super::show::{instruction_at, line_of};
use crate::attributor::Attributor;
use crate::cancel::Cancel;
use crate::execute::{Event, Held, Host, Location, Memory, Stop, Touch};
use crate::ir::{Attr, InstId, ItemId, Module};
use crate::semantics::Effects;
use crate::verify::Verified;

struct Checker<'a> {
    /// The module that runs. The claims are those about `verified`.
    running: &'a Module,
    verified: &'a Verified,
    attributor: &'a Attributor,
    functions: FxHashMap<ItemId, Claims<'a>>,
    calls: Vec<Activation>,
    holders: Holders,
    broken: BTreeSet<String>,
    /// `None` if the claims that are worked out on demand are left out, as they take far longer.
    values: Option<FxHashMap<ItemId, FxHashMap<InstId, ValueClaims>>>,
    /// The bytes that were last written by a store that is said to be dead.
    dead_bytes: FxHashMap<u64, (u64, Location)>,
}

impl Program {
    /// Runs it, and gives each claim about ranges, dead code, attributes, trip counts or independence
    /// that the run has broken.
    #[doc(hidden)]
    pub fn broken_claims(&self) -> Vec<String> {
        self.check_claims(self, false)
    }

    /// The same, and those about bits, flags, equal values and memory.
    #[doc(hidden)]
    pub fn all_broken_claims(&self) -> Vec<String> {
        self.check_claims(self, true)
    }

    /// The same for the claims about a twin, which has the same items, blocks and instructions, but
    /// other operands or flags. This is how the tests come by claims that are false.
    #[doc(hidden)]
    pub fn broken_claims_about(&self, twin: &Program) -> Vec<String> {
        self.check_claims(twin, true)
    }

    fn check_claims(&self, twin: &Program, checks_values: bool) -> Vec<String> {
        let unit = &twin.snapshot.units[0];
        let Ok(attributor) = unit.attributor(&Cancel::default()) else { return Vec::new() };
        let mut checker = Checker {
            running: self.module(),
            verified: &unit.verified,
            attributor,
            functions: FxHashMap::default(),
            calls: Vec::new(),
            holders: Holders::default(),
            broken: BTreeSet::new(),
            values: checks_values.then(FxHashMap::default),
            dead_bytes: FxHashMap::default(),
        };
        let (mut interpreter, mut stop) = self.interpreter(Box::new(&mut checker), true);
        while stop.is_none() {
            stop = interpreter.run(u64::MAX).err();
        }
        drop(interpreter);
        if let Some(Stop::Exit(_) | Stop::Abort(_)) = stop.as_deref() {
            checker.end();
        }
        checker.broken.into_iter().collect()
    }
}

fn start_of(function: ItemId) -> Location {
    Location { function, instruction: InstId::from_u32(0) }
}

impl Checker<'_> {
    fn note(&mut self, at: Location, check: Check) {
        if let Err(what) = check {
            self.broken.insert(format!("line {}: {what}", line_of(self.running, at)));
        }
    }

    /// The calls under way whose functions are said to have an attribute.
    fn calls_with(&self, attribute: Attr) -> impl Iterator<Item = &Activation> {
        self.calls.iter().filter(move |call| {
            self.functions.get(&call.function).is_some_and(|claims| claims.has(attribute))
        })
    }

    fn enter(&mut self, function: ItemId, arguments: &[Held], memory: &Memory) -> Check {
        let is_recursive = self.calls.iter().any(|call| call.function == function);
        self.calls.push(Activation::new(function, arguments, memory, &mut self.holders));
        let Some(context) = self.attributor.of(self.verified, function) else { return Ok(()) };
        if let Some(values) = &mut self.values {
            values.entry(function).or_insert_with(|| ValueClaims::of(&context));
        }
        let claims = self.functions.entry(function).or_insert_with(|| Claims::of(context));
        if is_recursive && claims.has(Attr::NoRecurse) {
            return Err("a `norecurse` function recurses");
        }
        claims.check_entry(arguments, memory)
    }

    fn leave(&mut self, result: &Held, memory: &Memory) -> Check {
        let Some(call) = self.calls.pop() else { return Ok(()) };
        let Some(claims) = self.functions.get(&call.function) else { return Ok(()) };
        claims.check_return(&call.arguments, result, memory)?;
        call.check_captures(claims, result, memory, &mut self.holders)
    }

    fn execute(&mut self, at: Location, result: &Held) -> Check {
        if let Some((body, instruction)) = instruction_at(self.running, at)
            && instruction.access().is_some()
            && Effects::of(self.running, body, instruction).synchronization().is_some()
            && self.calls_with(Attr::NoSync).next().is_some()
        {
            return Err("a `nosync` function may synchronise");
        }
        let Some(claims) = self.functions.get_mut(&at.function) else { return Ok(()) };
        claims.check_result(at.instruction, result)?;
        let values = self.values.as_ref().and_then(|it| it.get(&at.function)?.get(&at.instruction));
        let (Some(values), Some(call)) = (values, self.calls.last_mut()) else { return Ok(()) };
        let check = values.check(claims.context.function, at.instruction, result, &call.latest);
        call.latest.insert(at.instruction.into(), result.as_word());
        check
    }

    fn check_dead_stores(&mut self, at: Location, touch: Touch) {
        let Some(values) = &self.values else { return };
        let claims = values.get(&at.function).and_then(|it| it.get(&at.instruction));
        let is_dead = claims.is_some_and(|it| it.is_dead_store);
        for address in touch.address..touch.address + touch.size {
            let earlier = self.dead_bytes.remove(&address).filter(|it| it.0 == touch.object.birth);
            if touch.is_write && is_dead {
                self.dead_bytes.insert(address, (touch.object.birth, at));
            } else if !touch.is_write
                && let Some((_, store)) = earlier
            {
                self.note(store, Err("a dead store is read"));
            }
        }
    }

    /// The program has ended, so no call that is under way will return.
    fn end(&mut self) {
        let unfinished: Vec<_> = self.calls_with(Attr::WillReturn).map(|it| it.function).collect();
        for function in unfinished {
            self.note(start_of(function), Err("a `willreturn` function ends the program"));
        }
    }
}

impl Host for &mut Checker<'_> {
    fn watch(&mut self, event: Event<'_>, memory: &Memory) {
        let (at, check) = match event {
            Event::Entered { function, arguments } => {
                (start_of(function), self.enter(function, arguments, memory))
            }
            Event::Left { at, result } => (at, self.leave(result, memory)),
            Event::Executed { at, result } => (at, self.execute(at, result)),
            Event::Edge { at, to } => {
                let Some(claims) = self.functions.get(&at.function) else { return };
                let Some(call) = self.calls.last_mut() else { return };
                (at, call.check_edge(claims, at.instruction, to))
            }
            Event::Touched { at, touch } => {
                self.holders.record(touch, memory);
                self.check_dead_stores(at, touch);
                let check = self.calls.iter_mut().try_for_each(|call| {
                    let Some(claims) = self.functions.get(&call.function) else { return Ok(()) };
                    call.check_touch(claims, touch)
                });
                (at, check)
            }
            Event::Freed { at, object } => {
                if !self.calls_with(Attr::NoFree).any(|call| object.birth < call.start) {
                    return;
                }
                (at, Err("a `nofree` function frees an older object"))
            }
        };
        self.note(at, check);
    }
}
