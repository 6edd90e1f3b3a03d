//! The checking mode of our own tests: a run that holds what it meets against the analyses' claims.

mod call;
mod function;
mod holders;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use self::call::Activation;
use self::function::{Check, Claims};
use self::holders::Holders;
use super::program::Program;
use super::show::{instruction_at, line_of};
use crate::attributor::Attributor;
use crate::cancel::Cancel;
use crate::execute::{Event, Held, Host, Location, Memory, Stop};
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
}

impl Program {
    /// Runs it, and gives each claim about ranges, dead code, attributes, trip counts or independence
    /// that the run has broken.
    #[doc(hidden)]
    pub fn broken_claims(&self) -> Vec<String> {
        self.broken_claims_about(self)
    }

    /// The same for the claims about a twin, which has the same items, blocks and instructions, but
    /// other operands or flags. This is how the tests come by claims that are false.
    #[doc(hidden)]
    pub fn broken_claims_about(&self, twin: &Program) -> Vec<String> {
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
        claims.check_result(at.instruction, result)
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
