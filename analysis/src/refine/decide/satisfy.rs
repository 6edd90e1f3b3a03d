//! Whether some values of its symbols make a term true.

use super::budget::{Budget, SolverFailure};
use super::model::{Model, Tape};
use super::search::{enumerate, free_bits, guess};
use super::smt::{Answer, Script, is_hard};
use crate::refine::symbols::Symbols;
use crate::refine::verdict::Cause;
use crate::semantics::{Literal, Term};

/// How many nodes are evaluated before a solver is asked, and how many if there is none.
const WORK_BEFORE_SOLVER: usize = 40_000;
const WORK_OF_GUESSING: usize = 2_000_000;
const WORK_OF_ENUMERATING: usize = 40_000_000;
const FEWEST_GUESSES: usize = 8;

/// A model, or `None` if it is proven that there is none.
pub fn satisfy(
    formula: &Term,
    symbols: &Symbols,
    budget: &Budget<'_>,
) -> Result<Option<Model>, Cause> {
    if let Some(holds) = formula.as_bool() {
        return Ok(holds.then(Model::default));
    }
    let tape = Tape::new(formula);
    let (guessing, enumerating) = match budget.solver {
        Some(_) => (WORK_BEFORE_SOLVER, WORK_BEFORE_SOLVER),
        None => (WORK_OF_GUESSING, WORK_OF_ENUMERATING),
    };
    let bits = free_bits(&tape);
    let can_enumerate = bits < 32 && tape.len() << bits <= enumerating;
    // Before an enumeration, guesses get a sixteenth as many tries as that will take.
    let most_tries = if can_enumerate { (1 << bits) / 16 } else { usize::MAX };
    let tries = (guessing / tape.len()).min(most_tries).max(FEWEST_GUESSES);
    if let Some(model) = guess(&tape, symbols, tries, budget)? {
        return Ok(Some(model));
    }
    if can_enumerate {
        return enumerate(&tape, bits, budget);
    }
    // Two products of equal factors are equal, which a solver sees only if it does not multiply.
    if formula.postorder().into_iter().filter(|it| is_hard(it)).count() > 1 {
        match ask(formula, &[], true, &budget.at_most(budget.left() / 5)) {
            Ok(None) => return Ok(None),
            Ok(Some(model)) if tape.holds(&model) => return Ok(Some(model)),
            _ => {}
        }
    }
    match ask(formula, &[], false, budget)? {
        Some(model) if !tape.holds(&model) => Err(Cause::Inconclusive),
        answer => Ok(answer),
    }
}

/// What the solver says. Its model is not checked.
pub fn ask(
    formula: &Term,
    universal: &[Term],
    skips_hard: bool,
    budget: &Budget<'_>,
) -> Result<Option<Model>, Cause> {
    let solver = budget.solver.ok_or(Cause::NoSolver)?;
    let script = Script::new(formula, universal, skips_hard)?;
    budget.check()?;
    let output =
        solver.solve(&script.text, budget.left(), budget.cancel).map_err(
            |failure| match failure {
                SolverFailure::TimeOut => Cause::TimeOut,
                SolverFailure::Broken(complaint) => Cause::Solver(complaint),
            },
        )?;
    let Answer::Satisfiable(values) = script.read(&output)? else { return Ok(None) };
    let (nodes, mut model) = (formula.postorder(), Model::default());
    Tape::new(formula).fill(&mut model, |place, _, sort, _| {
        values.get(nodes[place]).cloned().unwrap_or_else(|| Literal::zero(sort))
    });
    Ok(Some(model))
}
