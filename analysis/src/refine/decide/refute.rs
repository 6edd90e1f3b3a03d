//! Looks for inputs on which no choice of the source's matches the target.
//!
//! An *instance* is the query with some term for each of the source's choices. If no inputs satisfy the
//! instances so far, the target refines the source. If some do and a choice matches them after all, that
//! choice becomes another instance.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::Budget;
use super::model::{Model, Tape, Valuation};
use super::satisfy::{ask, satisfy};
use super::search::{Tidiness, boundary_values, is_data, is_tidy, usual_value};
use crate::refine::pair::Side;
use crate::refine::symbols::{Meaning, Symbols};
use crate::refine::verdict::Cause;
use crate::semantics::{BinaryOp, BitVector, Function, Literal, Sort, Substitution, Term, Word};

/// After so many instances the solver is asked about all choices at once, and after more the search ends.
const ROUNDS_BEFORE_QUANTIFIER: u32 = 6;
const MOST_ROUNDS: u32 = 64;
const MOST_CANDIDATES_TRIED: usize = 24;

#[derive(Clone)]
pub struct Query {
    /// That the source is defined.
    pub premise: Term,
    /// That the target does something else.
    pub goal: Term,
    /// The first thing to try for each of the source's choices.
    pub guess: FxHashMap<Term, Term>,
    /// The terms that a choice may have to equal, the likeliest first.
    pub candidates: Vec<Term>,
}

pub struct Refuter<'a> {
    query: &'a Query,
    symbols: &'a mut Symbols,
    budget: &'a Budget<'a>,
    formula: Term,
    /// Those of the source's choices that are in the formula.
    choices: Vec<Term>,
}

type Instance = FxHashMap<Term, Term>;

impl Query {
    /// The same for tidy models only. `None` if all are.
    pub fn tidy(&self, symbols: &Symbols, tidiness: Tidiness) -> Option<Query> {
        let is_tidy = is_tidy(&(self.premise.clone() & self.goal.clone()), symbols, tidiness);
        if is_tidy.as_bool().is_some() {
            return None;
        }
        Some(Query { premise: self.premise.clone() & is_tidy, ..self.clone() })
    }
}

impl<'a> Refuter<'a> {
    pub fn new(query: &'a Query, symbols: &'a mut Symbols, budget: &'a Budget<'a>) -> Refuter<'a> {
        let formula = assuming(&query.premise, &query.goal);
        let nodes = formula.postorder().into_iter();
        let choices = nodes.filter(|it| symbols.is_choice_of(Side::Source, it)).cloned().collect();
        Refuter { query, symbols, budget, formula, choices }
    }

    /// Inputs and choices of the target's that no choice of the source's matches, if there are any.
    pub fn refute(&mut self) -> Result<Option<Model>, Cause> {
        let mut instances = self.instantiate(&self.query.guess, 0);
        for round in 1..=MOST_ROUNDS {
            let Some(model) = satisfy(&instances, self.symbols, self.budget)? else {
                return Ok(None);
            };
            let Some(matching) = self.matching_choices(&model)? else { return Ok(Some(model)) };
            instances = instances & self.instantiate(&matching, round);
            if round == ROUNDS_BEFORE_QUANTIFIER && self.can_be_quantified() {
                let budget = self.budget.at_most(self.budget.left() / 2);
                match ask(&self.formula, &self.choices, false, &budget) {
                    Ok(None) => return Ok(None),
                    Ok(Some(model)) if self.is_refuted_by(&model) => return Ok(Some(model)),
                    _ => {}
                }
            }
        }
        Err(if self.budget.solver.is_some() { Cause::Inconclusive } else { Cause::NoSolver })
    }

    pub fn is_refuted_by(&self, model: &Model) -> bool {
        matches!(self.matching_choices(model), Ok(None))
    }

    /// Each instance gets a witness of its own, since different choices may go wrong at different bytes.
    fn instantiate(&mut self, values: &Instance, instance: u32) -> Term {
        let mut substitution = Substitution::default();
        let symbols = &mut *self.symbols;
        let mut replace = |term: &Term| {
            substitution.apply_with(term, |symbol, old| match symbols.meaning(symbol) {
                Meaning::Witness { part, .. } => {
                    Some(symbols.apply(Meaning::Witness { part, instance }, old.sort(), &[]))
                }
                _ if symbols.is_choice_of(Side::Source, old) => Some(
                    values.get(old).cloned().unwrap_or_else(|| Literal::zero(old.sort()).into()),
                ),
                _ => None,
            })
        };
        assuming(&replace(&self.query.premise), &replace(&self.query.goal))
    }

    /// The witness and the uses of unknown functions would have to depend on the choices.
    fn can_be_quantified(&self) -> bool {
        let mut dependent: FxHashSet<&Term> = self.choices.iter().collect();
        for term in self.formula.postorder() {
            let depends = term.parts().1.iter().any(|operand| dependent.contains(operand));
            let is_computed = !matches!(term.parts().0, Function::Symbol(_) | Function::Float(_));
            let is_witness = term
                .as_symbol()
                .is_some_and(|it| matches!(self.symbols.meaning(it), Meaning::Witness { .. }));
            if is_witness || depends && !is_computed {
                return false;
            }
            if depends {
                dependent.insert(term);
            }
        }
        true
    }

    /// The formula with everything but the source's choices taken from a model.
    fn residue(&self, model: &Model) -> Term {
        Substitution::default().apply_with(&self.formula, |symbol, term| {
            if self.symbols.is_choice_of(Side::Source, term) {
                return None;
            }
            let operands = term.parts().1;
            if let Some(arguments) = operands.iter().map(|it| it.as_literal().cloned()).collect() {
                return Some(model.get(symbol, term.sort(), arguments).into());
            }
            let zero = Term::from(Literal::zero(term.sort()));
            Some(model.table(symbol).fold(zero, |otherwise, (arguments, value)| {
                let equal =
                    operands.iter().zip(arguments).map(|(a, b)| a.equals(&b.clone().into()));
                Term::select(&Term::all(equal), &value.clone().into(), &otherwise)
            }))
        })
    }

    /// Choices with which the source matches the target under a model. Each is given as a term with that
    /// value where there is one, so that it is likely to fit other models too.
    fn matching_choices(&self, model: &Model) -> Result<Option<Instance>, Cause> {
        if self.choices.is_empty() {
            return Ok((!Tape::new(&self.formula).holds(model)).then(Instance::default));
        }
        let matches = !self.residue(model);
        let tape = Tape::new(&matches);
        let mut valuation = Valuation::new(model.clone());
        let guessed = |choice: &Term| {
            self.query
                .guess
                .get(choice)
                .cloned()
                .unwrap_or_else(|| Literal::zero(choice.sort()).into())
        };
        for candidate in self.query.candidates.iter().take(MOST_CANDIDATES_TRIED) {
            let value = |it: &Term| {
                if it.sort() == candidate.sort() { candidate.clone() } else { guessed(it) }
            };
            let instance: Instance =
                self.choices.iter().map(|it| (it.clone(), value(it))).collect();
            let mut chosen = Model::default();
            instance.iter().for_each(|(choice, term)| chosen.set(choice, valuation.of(term)));
            if tape.holds(&chosen) {
                return Ok(Some(instance));
            }
        }
        let Some(mut chosen) = satisfy(&matches, self.symbols, self.budget)? else {
            return Ok(None);
        };
        let mut instance = Instance::default();
        for choice in &self.choices {
            let found = Valuation::new(chosen.clone()).of(choice);
            let own = [guessed(choice)];
            let options =
                own.iter().chain(&self.query.candidates).filter(|it| it.sort() == choice.sort());
            let mut term = Term::from(found.clone());
            for option in options.take(MOST_CANDIDATES_TRIED) {
                self.budget.check()?;
                chosen.set(choice, valuation.of(option));
                if tape.holds(&chosen) {
                    term = option.clone();
                    break;
                }
                chosen.set(choice, found.clone());
            }
            instance.insert(choice.clone(), term);
        }
        Ok(Some(instance))
    }

    /// A model that refutes as well, with as many usual and small values as time allows.
    pub fn shrink(&self, mut model: Model) -> Model {
        let tape = Tape::new(&self.formula);
        let refutes = |model: &Model| match self.choices.is_empty() {
            true => tape.holds(model),
            false => self.is_refuted_by(model),
        };
        let keys = model.0.keys().cloned().sorted_by_key(|(symbol, _)| *symbol).collect_vec();
        for key in keys.iter().cycle().take(2 * keys.len()) {
            let (meaning, old) = (self.symbols.meaning(key.0), model.0[key].clone());
            let mut simpler = vec![usual_value(meaning, old.sort(), &key.1)];
            if let (Literal::Bits(word), true) =
                (&old, is_data(meaning) || meaning == Meaning::Size)
            {
                simpler.extend(smaller_values(word).into_iter().map(Literal::Bits));
            }
            for value in simpler.into_iter().take_while(|value| *value != old) {
                if self.budget.check().is_err() {
                    return model;
                }
                model.0.insert(key.clone(), value);
                if refutes(&model) {
                    break;
                }
                model.0.insert(key.clone(), old.clone());
            }
        }
        model
    }
}

/// The simplest first.
fn smaller_values(word: &Word) -> Vec<Word> {
    let width = word.width();
    let mut values = boundary_values(width);
    values.splice(7..7, (5..=16).chain([32, 64]).map(|it| Word::from_i64(width, it)));
    let shifts = [48, 32, 16, 8, 4, 1].into_iter().filter(|it| i64::from(width) > *it);
    values.extend(shifts.map(|it| word.binary(BinaryOp::AShr, &Word::from_i64(width, it))));
    values
}

/// `premise and goal`, with each part of the premise taken as true inside the goal. That removes the
/// target's conditions for undefined behaviour where the source has the same.
fn assuming(premise: &Term, goal: &Term) -> Term {
    let mut substitution = Substitution::default();
    let mut seen = FxHashSet::default();
    let mut pending = vec![(premise, true)];
    while let Some((term, holds)) = pending.pop() {
        if term.sort() != Sort::Bool || !seen.insert(term) {
            continue;
        }
        match (term.parts(), holds) {
            ((Function::Not, [inner]), _) => pending.push((inner, !holds)),
            ((Function::And, parts), true) | ((Function::Or, parts), false) => {
                pending.extend(parts.iter().map(|part| (part, holds)));
            }
            ((Function::Constant(_), _), _) => {}
            _ => substitution.insert(term.clone(), holds.into()),
        }
    }
    premise.clone() & substitution.apply(goal)
}
