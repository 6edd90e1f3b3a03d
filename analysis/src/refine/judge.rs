//! The order in which things are tried for one pair, and how much time each gets.

use std::time::{Duration, Instant};

use super::counterexample::Counterexample;
use super::decide::{Budget, Model, Query, Refuter, Solver, Tidiness, Valuation, satisfy};
use super::pair::{Pair, Side, Subject};
use super::reading::{Encoding, Reading};
use super::replay::confirms;
use super::same::are_the_same;
use super::verdict::{Assumption, Cause};
use super::world::Plan;
use crate::alias::unwritten_variables;
use crate::cancel::Cancel;
use crate::ir::Constant;
use crate::semantics::{Boolean, Term};
use crate::source::{ItemKind, Name};

/// Without a stated bound, loops are unrolled further for as long as that is quick.
const TRIPS: [u32; 3] = [2, 8, 32];

/// What is tried once there is a verdict gets this part of the time.
const PART_FOR_EXTRAS: u32 = 10;

const TIME_TO_SHRINK: Duration = Duration::from_millis(100);

const MOST_CALLERS_TRIED: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub timeout: Duration,
    /// How often a loop may go round.
    pub unroll: Option<u32>,
}

#[derive(Clone, Debug)]
pub enum Verdict {
    Correct(Vec<Assumption>),
    Wrong(Box<Counterexample>),
    Unknown(Cause),
}

/// A verdict that is reached after `cancel` is unknown.
pub fn judge(
    pair: Pair<'_>,
    limits: Limits,
    solver: Option<&dyn Solver>,
    cancel: &Cancel,
) -> Verdict {
    if are_the_same(pair) {
        return Verdict::Correct(Vec::new());
    }
    if !pair.has_one_signature() {
        return Verdict::Unknown(Cause::Signature);
    }
    let budget = Budget { deadline: Instant::now() + limits.timeout, cancel, solver };
    let verdict = Judge { pair, limits, inlines: false }.deepen(&budget);
    if matches!(verdict, Verdict::Wrong(_)) && !is_open_to_any_input(pair, limits, &budget) {
        return Verdict::Unknown(Cause::HasCallers);
    }
    if matches!(verdict, Verdict::Wrong(_))
        && let Some(name) = unwritten_variable(pair.source)
    {
        return Verdict::Unknown(Cause::Unwritten(name));
    }
    verdict
}

/// A pass may use that a variable keeps its initializer, where a counterexample gives it any value.
fn unwritten_variable(subject: Subject<'_>) -> Option<Name> {
    let unwritten = unwritten_variables(subject.module);
    let is_mutable = |name| subject.module.variable(name).is_some_and(|it| !it.is_constant);
    let constants = subject.body.constants.values().flat_map(Constant::descendants);
    constants
        .filter_map(Constant::as_global)
        .find(|&name| unwritten.contains(&name) && is_mutable(name))
}

/// A pass may use what the callers of a local function pass to it, and what they do with its result. A
/// counterexample then counts only if a caller that is itself unchanged goes wrong too.
fn is_open_to_any_input(pair: Pair<'_>, limits: Limits, budget: &Budget<'_>) -> bool {
    let (module, name) = (pair.source.module, pair.source.name());
    if !pair.source.function.global.linkage.is_local() {
        return true;
    }
    let functions =
        module.items_of(ItemKind::Function).filter_map(|item| Subject::new(module, item));
    let mentions = |it: &Subject<'_>| {
        let mut constants = it.body.constants.values().flat_map(Constant::descendants);
        it.item != pair.source.item && constants.any(|constant| constant.as_global() == Some(name))
    };
    let callers: Vec<Subject<'_>> = functions.filter(mentions).collect();
    if callers.is_empty() {
        return !module.is_dump();
    }
    let exported = callers
        .into_iter()
        .filter(|it| !it.function.global.linkage.is_local() && !pair.is_in_one_module());
    exported.take(MOST_CALLERS_TRIED).any(|source| {
        let Some(target) = Subject::named(pair.target.module, source.name()) else { return false };
        let pair = Pair { source, target };
        are_the_same(pair)
            && matches!(Judge { pair, limits, inlines: true }.deepen(budget), Verdict::Wrong(_))
    })
}

struct Judge<'m> {
    pair: Pair<'m>,
    limits: Limits,
    inlines: bool,
}

impl Judge<'_> {
    /// Starts with the least that might settle it, and then takes on what that left out.
    fn deepen(&mut self, budget: &Budget<'_>) -> Verdict {
        let extra_time = self.limits.timeout / PART_FOR_EXTRAS;
        let schedule = self.limits.unroll.map_or(TRIPS.to_vec(), |trips| vec![trips]);
        let mut verdict = Verdict::Unknown(Cause::TimeOut);
        for &trips in &schedule {
            let has_verdict = matches!(verdict, Verdict::Correct(_));
            let time =
                if has_verdict { extra_time } else { budget.left().saturating_sub(extra_time / 2) };
            let deeper = self.attempt(trips, false, &budget.at_most(time));
            match &deeper {
                Verdict::Unknown(Cause::NoRunEnds(_)) => verdict = deeper,
                Verdict::Unknown(Cause::TimeOut | Cause::TooLarge | Cause::NoSolver)
                    if has_verdict =>
                {
                    break;
                }
                Verdict::Correct(assumptions)
                    if assumptions.contains(&Assumption::Trips(trips)) =>
                {
                    verdict = deeper
                }
                _ => {
                    verdict = deeper;
                    break;
                }
            }
        }
        // A rewrite that is too hard to prove may still be plainly wrong for `undef`.
        if matches!(verdict, Verdict::Unknown(Cause::TimeOut | Cause::NoSolver))
            && let wrong @ Verdict::Wrong(_) =
                self.attempt(schedule[0], true, &budget.at_most(extra_time))
        {
            return wrong;
        }
        let Verdict::Correct(assumptions) = &mut verdict else { return verdict };
        if assumptions.contains(&Assumption::DefinedArguments) {
            match self.attempt(schedule[0], true, &budget.at_most(extra_time)) {
                wrong @ Verdict::Wrong(_) => return wrong,
                // A proof for fewer trips does not cover the trips of the other.
                Verdict::Correct(also) if also.iter().all(|it| assumptions.contains(it)) => {
                    assumptions.retain(|it| *it != Assumption::DefinedArguments);
                }
                _ => {}
            }
        }
        verdict
    }

    /// Callees are first taken as unknown, which is quicker, and are inlined if that proves nothing.
    fn attempt(&mut self, trips: u32, has_undef_arguments: bool, budget: &Budget<'_>) -> Verdict {
        let plan = Plan { trips, inlines: self.inlines, has_undef_arguments };
        let mut encoding = match Encoding::new(self.pair, plan, budget) {
            Ok(encoding) => encoding,
            Err(cause) => return Verdict::Unknown(cause),
        };
        let could_inline =
            [&encoding.source, &encoding.target].iter().any(|it| it.behaviour.calls_definition);
        if !could_inline || has_undef_arguments {
            return decide(&mut encoding, budget).unwrap_or_else(Verdict::Unknown);
        }
        let cause = match decide(&mut encoding, &budget.at_most(budget.left() / 3)) {
            Ok(verdict) => return verdict,
            Err(cause) => cause,
        };
        self.inlines = true;
        match self.attempt(trips, false, budget) {
            Verdict::Unknown(Cause::TooLarge | Cause::Instruction(..) | Cause::Type(_)) => {
                Verdict::Unknown(cause)
            }
            verdict => verdict,
        }
    }
}

fn decide(encoding: &mut Encoding<'_>, budget: &Budget<'_>) -> Result<Verdict, Cause> {
    let (strict, lenient) = (encoding.query(Reading::Strict), encoding.query(Reading::Lenient));
    let symbols = &mut encoding.world.symbols;
    let tidy =
        [Tidiness::Arguments, Tidiness::Objects].map(|tidiness| lenient.tidy(symbols, tidiness));
    let tidy: Vec<Query> = tidy.into_iter().flatten().collect();
    let part = || budget.at_most(budget.left() / 8);
    // With memory, a tidy counterexample is often found long before the general question is settled.
    let mut general =
        Refuter::new(&strict, symbols, &if tidy.is_empty() { *budget } else { part() }).refute();
    if !matches!(general, Ok(None)) {
        for query in &tidy {
            if let Ok(Some(model)) =
                Refuter::new(query, &mut encoding.world.symbols, &part()).refute()
                && let Ok(wrong) = confirm(encoding, &lenient, model, budget)
            {
                return Ok(wrong);
            }
        }
    }
    if matches!(general, Err(Cause::TimeOut)) {
        general = Refuter::new(&strict, &mut encoding.world.symbols, budget).refute();
    }
    let Some(model) = general? else { return qualify(encoding, budget).map(Verdict::Correct) };
    let half = budget.at_most(budget.left() / 2);
    let mut refuter = Refuter::new(&lenient, &mut encoding.world.symbols, &half);
    let found =
        if refuter.is_refuted_by(&model) { Ok(Some(model.clone())) } else { refuter.refute() };
    match found {
        Ok(Some(found)) => confirm(encoding, &lenient, found, budget),
        _ => Err(Cause::Blocked(encoding.blocker_in(&mut with_guess(model, &strict.guess)))),
    }
}

/// Makes a counterexample as small as it quickly can, and has the interpreter replay it.
fn confirm(
    encoding: &mut Encoding<'_>,
    query: &Query,
    model: Model,
    budget: &Budget<'_>,
) -> Result<Verdict, Cause> {
    let brief = budget.at_most(TIME_TO_SHRINK);
    let shrunk = Refuter::new(query, &mut encoding.world.symbols, &brief).shrink(model.clone());
    let pair = encoding.world.pair;
    for model in [shrunk, model] {
        let Some(counterexample) = Counterexample::new(encoding, with_guess(model, &query.guess))
        else {
            continue;
        };
        if [Side::Source, Side::Target]
            .into_iter()
            .all(|side| confirms(&counterexample, side, pair.side(side)))
        {
            return Ok(Verdict::Wrong(Box::new(counterexample)));
        }
    }
    Err(Cause::NotReplayed)
}

/// The model with the choices that bring the source closest to the target.
fn with_guess(model: Model, guess: &rustc_hash::FxHashMap<Term, Term>) -> Valuation {
    let mut valuation = Valuation::new(model.clone());
    let mut model = model;
    guess.iter().for_each(|(choice, value)| model.set(choice, valuation.of(value)));
    Valuation::new(model)
}

/// What a proof has left out.
fn qualify(encoding: &Encoding<'_>, budget: &Budget<'_>) -> Result<Vec<Assumption>, Cause> {
    let (source, target) = (&encoding.source.behaviour, &encoding.target.behaviour);
    let mut assumptions = source.assumptions.clone();
    assumptions.extend(target.assumptions.iter().filter(|it| !source.assumptions.contains(it)));
    let is_cut_off = source.is_cut_off.clone() | target.is_cut_off.clone();
    if is_cut_off.is_false() {
        return Ok(assumptions);
    }
    let trips = encoding.world.plan.trips;
    let is_possible = |condition: Term, budget: &Budget<'_>| {
        let formula =
            encoding.read(Reading::Strict).apply(&(encoding.is_source_defined() & condition));
        satisfy(&formula, &encoding.world.symbols, budget).map(|model| model.is_some())
    };
    if is_possible(is_cut_off.clone(), &budget.at_most(budget.left() / PART_FOR_EXTRAS))
        == Ok(false)
    {
        return Ok(assumptions);
    }
    if !is_possible(!is_cut_off, budget)? {
        return Err(Cause::NoRunEnds(trips));
    }
    assumptions.insert(0, Assumption::Trips(trips));
    Ok(assumptions)
}
