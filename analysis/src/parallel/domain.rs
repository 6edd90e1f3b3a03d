//! The iterations in which an access runs, as conditions on polynomials: those of the branches
//! that dominate it, and those that each loop around it met in order to get so far.

use itertools::Itertools;

use super::nest::Nest;
use crate::domains::{Guard, Test};
use crate::evolution::{Polynomial, Scope, Subscripts, Unknown, Variable};
use crate::flow::{Edge, LoopId, Point};
use crate::ir::{BlockId, IntPredicate, Opcode, Value};
use crate::semantics::Sign;

/// How many dominators of the nest's header are searched for conditions.
const MOST_BEFORE: usize = 8;

/// Of the loops between the nest's own and an access, only this many innermost give conditions.
const MOST_LEVELS: u32 = 6;

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    NonNegative(Polynomial),
    NonZero(Polynomial),
    /// `slack`, which falls as `iteration` rises, is not negative provided that it does not start
    /// so. If the loop's test is `ordered`, that proviso matters only to the first iteration.
    Reaches {
        slack: Polynomial,
        iteration: Variable,
        is_ordered: bool,
    },
}

impl Condition {
    pub fn polynomial(&self) -> &Polynomial {
        match self {
            Condition::NonNegative(polynomial) | Condition::NonZero(polynomial) => polynomial,
            Condition::Reaches { slack, .. } => slack,
        }
    }

    pub fn renamed(&self, rename: impl Fn(Variable) -> Variable) -> Condition {
        let polynomial = self.polynomial().renamed(&rename);
        match *self {
            Condition::NonNegative(_) => Condition::NonNegative(polynomial),
            Condition::NonZero(_) => Condition::NonZero(polynomial),
            Condition::Reaches { iteration, is_ordered, .. } => {
                Condition::Reaches { slack: polynomial, iteration: rename(iteration), is_ordered }
            }
        }
    }
}

#[derive(Clone)]
pub struct Domain {
    /// Outermost first.
    pub conditions: Vec<Condition>,
    /// Whether the block runs whenever they hold, and not merely only then.
    pub is_complete: bool,
}

impl Domain {
    pub fn of(nest: &Nest<'_>, block: BlockId) -> Domain {
        let flow = nest.context.function.flow;
        let forest = flow.loops();
        let chain = flow.dominators.ancestors(block);
        let inside = chain.clone().take_while(|&outer| forest.contains(nest.id, outer)).count();
        let steps = chain.take(inside + MOST_BEFORE).tuple_windows().collect_vec();
        let mut domain = Domain { conditions: Vec::new(), is_complete: true };
        let depth = |block| forest.innermost(block).map_or(0, |id| forest.depth(id));
        let left_out = forest.depth(nest.id) + 1..=depth(block).saturating_sub(MOST_LEVELS);
        for (to, from) in steps.into_iter().rev() {
            if forest.contains(nest.id, to) && left_out.contains(&depth(to)) {
                domain.is_complete = false;
                continue;
            }
            let is_understood = domain.add_branch(nest, Edge { from, to }, block);
            domain.is_complete &= is_understood || !forest.contains(nest.id, from);
            let is_around =
                |&id: &LoopId| forest.contains(id, block) && forest.contains_loop(nest.id, id);
            if let Some(id) = forest.headed_by(to).filter(is_around) {
                let reached = reached(nest, id).unwrap_or_default();
                let tests_integers = |exit: Edge| compares_integers(nest, exit.from);
                domain.is_complete &=
                    !reached.is_empty() && nest.exit_of(id).is_some_and(tests_integers);
                domain.conditions.extend(reached);
            }
        }
        domain.add_definitions(nest, block);
        domain
    }

    /// Adds what ties the bounds that are quotients or extrema to their operands.
    fn add_definitions(&mut self, nest: &Nest<'_>, block: BlockId) {
        let terms = self.conditions.iter().flat_map(|condition| condition.polynomial().terms());
        // A symbol in a product may be a step that was never taken, and so be poison.
        let symbols = terms.filter_map(|(monomial, _)| match *monomial {
            [Variable { unknown: Unknown::Symbol(value, _), .. }] => value.as_instruction(),
            _ => None,
        });
        for id in symbols.unique().collect_vec() {
            let facts = Subscripts::new(nest, Point::end_of(block)).definition_of(id);
            let facts = facts.into_iter().flatten().filter(Polynomial::is_linear);
            self.conditions.extend(facts.map(Condition::NonNegative));
        }
    }

    /// Adds what holds on the way from a block to one that it immediately dominates. Returns
    /// whether that is all that decides whether control goes there.
    fn add_branch(&mut self, nest: &Nest<'_>, edge: Edge, user: BlockId) -> bool {
        let (body, flow) = (nest.context.function.body, nest.context.function.flow);
        let Some(branch) = body.terminator(edge.from) else { return false };
        if flow.post_dominators().post_dominates(edge.to, edge.from) {
            return true;
        } else if !flow.is_only_way_in(edge) {
            return false;
        } else if matches!(branch.opcode, Opcode::Fork | Opcode::Detach) {
            return true;
        }
        let count = self.conditions.len();
        for guard in Guard::of_edge(body, flow, edge) {
            let Test::Compare(predicate, other) = guard.test else { continue };
            // A comparison of two variables is listed once for each.
            if !other.is_local() || guard.subject <= other {
                let point = Point::end_of(user);
                self.conditions.extend(compared(nest, point, guard.subject, predicate, other));
            }
        }
        let is_foreseen = |variable: Variable| match variable.unknown {
            Unknown::Iteration(id) => flow.loops().contains(id, user),
            Unknown::Symbol(value, _) => nest.is_invariant(value),
        };
        let is_readable = |added: &Condition| added.polynomial().variables().all(is_foreseen);
        compares_integers(nest, edge.from) && self.conditions[count..].iter().any(is_readable)
    }
}

/// Whether a block branches on a comparison that a run can decide, as it cannot one of pointers.
fn compares_integers(nest: &Nest<'_>, block: BlockId) -> bool {
    let body = nest.context.function.body;
    let branch = body.terminator(block).filter(|it| it.opcode == Opcode::Br);
    let test = branch.and_then(|branch| body.definition(branch.operand(0)));
    test.is_some_and(|test| test.opcode == Opcode::ICmp && test.operands[0].ty.is_integer())
}

fn compared(
    nest: &Nest<'_>,
    point: Point,
    left: Value,
    predicate: IntPredicate,
    right: Value,
) -> Vec<Condition> {
    if nest.context.function.body.type_of(left).is_pointer() {
        return match Subscripts::new(nest, point).distance(left, right) {
            Some(excess) if !predicate.is_signed() => {
                stating(predicate, excess).unwrap_or_default()
            }
            _ => Vec::new(),
        };
    }
    let in_reading = |sign| {
        let mut subscripts = Subscripts::new(nest, point);
        // Values that differ have forms that differ, exact or not. The reverse is needed only of
        // small numbers, and holds for those in a wide type.
        let may_wrap = predicate == IntPredicate::Ne
            && sign == Sign::Signed
            && subscripts.width_of(left)? >= 32;
        let mut read = |value| {
            if may_wrap {
                subscripts.form(value, sign).map(|form| form.polynomial)
            } else {
                subscripts.exact(value, sign)
            }
        };
        stating(predicate, read(left)?.minus(&read(right)?)?)
    };
    let signs = Sign::BOTH.into_iter();
    let signs = signs.filter(|&sign| predicate.is_equality() || sign == Sign::of(predicate));
    signs.filter_map(in_reading).dedup().flatten().collect()
}

/// What a comparison says of its left side less its right.
fn stating(predicate: IntPredicate, excess: Polynomial) -> Option<Vec<Condition>> {
    use Condition::{NonNegative, NonZero};
    use IntPredicate::*;
    Some(match predicate {
        Eq => vec![NonNegative(excess.negated()), NonNegative(excess)],
        Ne => vec![NonZero(excess)],
        Ugt | Sgt => vec![NonNegative(excess.offset(-1)?)],
        Uge | Sge => vec![NonNegative(excess)],
        Ult | Slt => vec![NonNegative(excess.negated().offset(-1)?)],
        Ule | Sle => vec![NonNegative(excess.negated())],
    })
}

/// What holds in an iteration because those before it went round.
fn reached(nest: &Nest<'_>, id: LoopId) -> Option<Vec<Condition>> {
    let body = nest.context.function.body;
    let exit = nest.exit_of(id)?;
    let branch = body.terminator(exit.from).filter(|branch| branch.opcode == Opcode::Br)?;
    let test = body.definition(branch.operand(0))?;
    let leaves_if_true = branch.labels.first()?.block == exit.to;
    let written = test.predicate()?;
    let predicate = if leaves_if_true { written.inverse() } else { written };
    let point = Point::end_of(exit.from);
    let iteration = Variable::from(Unknown::Iteration(id));
    let as_bound = |staying: &Condition| {
        let (_, gap) = staying.polynomial().primitive();
        let (slope, start) = gap.divided_by(iteration);
        let (slack, is_ordered) = match (staying, slope.as_number()?) {
            _ if !Subscripts::new(nest, point).is_fixed_in(id, &start) => return None,
            (Condition::NonNegative(_), slope @ ..0) => (gap.offset(-slope)?, true),
            (Condition::NonZero(_), -1) => (gap, false),
            (Condition::NonZero(_), 1) => (gap.negated(), false),
            _ => return None,
        };
        Some(Condition::Reaches { slack, iteration, is_ordered })
    };
    if predicate == IntPredicate::Eq {
        return None;
    }
    let staying = compared(nest, point, test.operand(0), predicate, test.operand(1));
    Some(staying.iter().filter_map(as_bound).collect())
}
