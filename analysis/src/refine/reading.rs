//! Both sides of a pair as terms, and the query for each way of reading their blockers.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::compare::{Comparison, compare};
use super::decide::{Budget, Query, Valuation};
use super::encode::{Encoded, encode};
use super::pair::{Pair, Side};
use super::pairing::Pairing;
use super::verdict::{Blocker, Cause};
use super::world::{Plan, World};
use crate::semantics::{BinaryOp, BitVector, Datum, Function, Literal, Sign, Substitution, Term};

/// How many terms a query offers as values for the source's choices.
const MOST_CANDIDATES: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Strict,
    Lenient,
}

pub struct Encoding<'m> {
    pub world: World<'m>,
    pub source: Encoded,
    pub target: Encoded,
    pub comparison: Comparison,
}

impl<'m> Encoding<'m> {
    pub fn new(pair: Pair<'m>, plan: Plan, budget: &Budget<'_>) -> Result<Encoding<'m>, Cause> {
        let mut world = World::new(pair, plan)?;
        let target = encode(&mut world, Side::Target, &Pairing::default(), budget)?;
        let mut source = encode(&mut world, Side::Source, &Pairing::default(), budget)?;
        let pairing = Pairing::new(&source.behaviour, &target.behaviour);
        if !pairing.partners.is_empty() {
            for choice in world.symbols.choices.iter_mut().filter(|it| it.side == Side::Source) {
                choice.key = 0;
            }
            source = encode(&mut world, Side::Source, &pairing, budget)?;
        }
        if pairing.is_ambiguous {
            world.blockers.push(Blocker::Addresses);
        }
        let comparison = compare(&mut world, &source.behaviour, &target.behaviour);
        Ok(Encoding { world, source, target, comparison })
    }

    fn excuses(&self) -> impl Iterator<Item = (Term, Blocker)> {
        let of_sides = self.source.behaviour.excuses.iter().chain(&self.target.behaviour.excuses);
        let everywhere = self.world.blockers.iter().map(|blocker| (true.into(), *blocker));
        everywhere.chain(of_sides.chain(&self.comparison.excuses).cloned())
    }

    /// Why a counterexample under the strict reading may be none under the lenient one.
    pub fn blocker_in(&self, valuation: &mut Valuation) -> Blocker {
        let mut blockers =
            self.target.behaviour.possible_faults.iter().cloned().chain(self.excuses());
        blockers
            .find(|(when, _)| valuation.holds(when))
            .map_or(Blocker::Uninitialized, |(_, blocker)| blocker)
    }

    /// That the source has no undefined behaviour, as far as it was run.
    pub fn is_source_defined(&self) -> Term {
        let (source, target) = (&self.source.behaviour, &self.target.behaviour);
        source.is_placed.clone() & target.is_placed.clone() & !source.is_undefined()
    }

    pub fn read(&self, reading: Reading) -> Substitution {
        let mut substitution = Substitution::default();
        substitution.insert(self.world.lenient.clone(), (reading == Reading::Lenient).into());
        substitution
    }

    pub fn query(&self, reading: Reading) -> Query {
        let (source, target) = (&self.source.behaviour, &self.target.behaviour);
        let mut premise = self.is_source_defined() & !source.is_cut_off.clone();
        let mismatches = Term::any(self.comparison.mismatches.iter().map(|(when, _)| when.clone()));
        let mut goal = target.is_undefined() | !target.is_cut_off.clone() & mismatches;
        match reading {
            Reading::Strict => {
                goal = goal | Term::any(target.possible_faults.iter().map(|(when, _)| when.clone()))
            }
            Reading::Lenient => {
                premise = premise & !Term::any(self.excuses().map(|(when, _)| when))
            }
        }
        let mut read = self.read(reading);
        let of_target = self.world.symbols.choices.iter().filter(|it| it.side == Side::Target);
        let seen = self.comparison.counterparts.iter().map(|(_, theirs)| theirs);
        let inputs = self.source.arguments.iter().flat_map(Datum::scalars).map(|it| &it.bits);
        let candidates = seen
            .chain(inputs)
            .chain(of_target.map(|it| &it.variable))
            .unique()
            .take(MOST_CANDIDATES);
        let candidates = candidates.map(|it| read.apply(it)).collect();
        Query {
            premise: read.apply(&premise),
            goal: read.apply(&goal),
            guess: self.guess(),
            candidates,
        }
    }

    /// What some terms of the source must be if the outside is to see what it sees of the target: those
    /// that it sees as they are, and those that it sees through a sum or the like.
    fn solve_for_choices(&self) -> (FxHashMap<Term, Term>, FxHashMap<Term, Term>) {
        let (mut shown, mut solved) = (FxHashMap::default(), FxHashMap::default());
        let counterparts = self.comparison.counterparts.iter().cloned();
        let mut pending = counterparts.map(|(own, theirs)| (own, theirs, true)).collect_vec();
        while let Some((own, theirs, is_direct)) = pending.pop() {
            let known = if is_direct { &mut shown } else { &mut solved };
            if known.insert(own.clone(), theirs.clone()).is_some() {
                continue;
            }
            let is_open = |term: &Term| {
                term.node().has_undef || self.world.symbols.is_choice_of(Side::Source, term)
            };
            let mut then = |term: &Term, value: Term, is_direct| {
                pending.push((term.clone(), value, is_direct))
            };
            match own.parts() {
                (Function::Concat, [high, low]) => {
                    then(high, theirs.extract(low.width(), high.width()), is_direct);
                    then(low, theirs.extract(0, low.width()), is_direct);
                }
                (Function::Select, [_, arms @ ..]) => {
                    arms.iter()
                        .filter(|arm| is_open(arm))
                        .for_each(|arm| then(arm, theirs.clone(), false));
                }
                (Function::Extract { low: 0 } | Function::Extend(_), [inner]) => {
                    then(inner, theirs.resize(Sign::Unsigned, inner.width()), false);
                }
                (&Function::Binary(operation), [a, b]) => match (operation, is_open(a), is_open(b))
                {
                    (BinaryOp::Xor, true, _) => then(a, theirs.binary(BinaryOp::Xor, b), false),
                    (BinaryOp::Xor, _, true) => then(b, theirs.binary(BinaryOp::Xor, a), false),
                    (BinaryOp::Add, true, _) => then(a, theirs.binary(BinaryOp::Sub, b), false),
                    (BinaryOp::Add, _, true) => then(b, theirs.binary(BinaryOp::Sub, a), false),
                    (BinaryOp::Sub, true, _) => then(a, theirs.binary(BinaryOp::Add, b), false),
                    (BinaryOp::Sub, _, true) => then(b, a.binary(BinaryOp::Sub, &theirs), false),
                    _ => {}
                },
                _ => {}
            }
        }
        (shown, solved)
    }

    /// For each of the source's choices, what makes it do as the target does.
    fn guess(&self) -> FxHashMap<Term, Term> {
        let choices = &self.world.symbols.choices;
        let of_target =
            choices.iter().filter(|it| it.side == Side::Target).into_group_map_by(|it| it.key);
        let (shown, solved) = self.solve_for_choices();
        let (mut guess, mut substitution) = (FxHashMap::default(), Substitution::default());
        let mut counts = FxHashMap::<(u64, Vec<Term>), usize>::default();
        for choice in choices.iter().filter(|it| it.side == Side::Source) {
            let operands = choice.operands.iter().map(|it| substitution.apply(it)).collect_vec();
            let alike = of_target.get(&choice.key).map_or(&[][..], Vec::as_slice);
            let mut same = alike.iter().filter(|it| it.operands == operands).collect_vec();
            let count = counts
                .entry((choice.key, if same.is_empty() { Vec::new() } else { operands }))
                .or_default();
            if same.is_empty() {
                same.extend(alike);
            }
            let mirrored = same.get(*count).or(same.last()).map(|it| &it.variable);
            *count += 1;
            let value =
                shown.get(&choice.variable).or(mirrored).or(solved.get(&choice.variable)).cloned();
            let value = value.unwrap_or_else(|| Literal::zero(choice.variable.sort()).into());
            substitution.insert(choice.variable.clone(), value.clone());
            guess.insert(choice.variable.clone(), value);
        }
        guess
    }
}
