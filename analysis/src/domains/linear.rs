//! Systems of linear inequalities over the integers, decided by Fourier-Motzkin elimination.
//!
//! Dropping a constraint is always sound, so overflow and size limits only ever lose precision.

use itertools::{EitherOrBoth, Itertools};
use num_integer::gcd;
use smallvec::{SmallVec, smallvec};

/// Elimination keeps no more constraints than this.
const MOST_CONSTRAINTS: usize = 160;

/// No factor is larger, which leaves room to combine two forms over 64-bit values.
const LARGEST_FACTOR: i64 = 1 << 40;

const LARGEST_CONSTANT: u128 = 1 << 120;

type Variable = u32;

/// The variable that stands for the form being maximised. It sorts last.
const GOAL: Variable = Variable::MAX;

/// A constant plus multiples of variables.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linear {
    /// Sorted by variable, with no zero factor.
    terms: SmallVec<[(Variable, i64); 3]>,
    constant: i128,
    /// Set once a number has grown too large. Such a form says nothing.
    is_lost: bool,
}

impl From<i128> for Linear {
    fn from(constant: i128) -> Linear {
        Linear { constant, ..Linear::default() }
    }
}

impl Linear {
    fn variable(variable: Variable) -> Linear {
        Linear { terms: [(variable, 1)].into_iter().collect(), ..Linear::default() }
    }

    /// `self + factor * other`.
    #[must_use]
    pub fn plus(&self, factor: i128, other: &Linear) -> Linear {
        let combined = || {
            let constant = self.constant.checked_add(other.constant.checked_mul(factor)?)?;
            let mut sum = Linear { constant, is_lost: self.is_lost, ..Linear::default() };
            for pair in self.terms.iter().merge_join_by(&other.terms, |a, b| a.0.cmp(&b.0)) {
                let (variable, own, added) = match pair {
                    EitherOrBoth::Left(own) => (own.0, own.1, 0),
                    EitherOrBoth::Right(added) => (added.0, 0, added.1),
                    EitherOrBoth::Both(own, added) => (own.0, own.1, added.1),
                };
                let total = if added == 0 {
                    own
                } else {
                    added.checked_mul(factor.try_into().ok()?)?.checked_add(own)?
                };
                if !(-LARGEST_FACTOR..=LARGEST_FACTOR).contains(&total) {
                    return None;
                } else if total != 0 {
                    sum.terms.push((variable, total));
                }
            }
            if other.is_lost || sum.constant.unsigned_abs() >= LARGEST_CONSTANT {
                return None;
            }
            Some(sum)
        };
        combined().unwrap_or(Linear { is_lost: true, ..Linear::default() })
    }

    #[must_use]
    pub fn minus(&self, other: &Linear) -> Linear {
        self.plus(-1, other)
    }

    #[must_use]
    pub fn offset(&self, by: i128) -> Linear {
        match self.constant.checked_add(by) {
            Some(constant) if constant.unsigned_abs() < LARGEST_CONSTANT => {
                Linear { constant, ..self.clone() }
            }
            _ => Linear { is_lost: true, ..Linear::default() },
        }
    }

    #[must_use]
    pub fn times(&self, factor: i128) -> Linear {
        Linear::default().plus(factor, self)
    }

    pub fn as_number(&self) -> Option<i128> {
        (self.terms.is_empty() && !self.is_lost).then_some(self.constant)
    }

    fn factor(&self, variable: Variable) -> i128 {
        self.terms.iter().find(|term| term.0 == variable).map_or(0, |term| term.1.into())
    }

    /// Its variables other than `GOAL`, as indices.
    fn variables(&self) -> impl Iterator<Item = usize> {
        self.terms.iter().filter(|term| term.0 != GOAL).map(|term| term.0 as usize)
    }

    /// As a constraint, the same over the integers with the factors' common divisor taken out.
    fn tighten(&mut self) {
        if self.terms.iter().any(|term| term.1.abs() == 1) {
            return;
        }
        let divisor = self.terms.iter().fold(0, |all, term| gcd(all, term.1));
        if divisor > 1 {
            self.terms.iter_mut().for_each(|term| term.1 /= divisor);
            self.constant = self.constant.div_euclid(divisor.into());
        }
    }
}

/// The largest value of a form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Maximum {
    /// The system has no solution.
    Impossible,
    AtMost(i128),
    Unknown,
}

#[derive(Clone, Default)]
pub struct System {
    variable_count: Variable,
    /// Each is at least zero.
    constraints: Vec<Linear>,
    /// For each variable that an equation removed, a form that is zero and has it once, negated.
    equations: Vec<(Variable, Linear)>,
}

impl System {
    pub fn fresh(&mut self) -> Linear {
        self.variable_count += 1;
        Linear::variable(self.variable_count)
    }

    /// Differs once anything has been added.
    pub fn size(&self) -> (usize, usize) {
        (self.equations.len(), self.constraints.len())
    }

    fn reduced(&self, form: &Linear) -> Linear {
        self.equations.iter().fold(form.clone(), |form, (variable, zero)| {
            match form.factor(*variable) {
                0 => form,
                factor => form.plus(factor, zero),
            }
        })
    }

    /// Adds `low <= high`.
    pub fn at_most(&mut self, low: &Linear, high: &Linear) {
        let constraint = self.reduced(&high.minus(low));
        if !constraint.is_lost && !self.constraints.contains(&constraint) {
            self.constraints.push(constraint);
        }
    }

    pub fn equate(&mut self, left: &Linear, right: &Linear) {
        let difference = self.reduced(&left.minus(right));
        // A variable with a factor of 1 or -1 can be solved for, and so removed.
        let solvable = difference.terms.iter().rfind(|term| term.1.abs() == 1);
        let (Some(&(variable, sign)), false) = (solvable, difference.is_lost) else {
            self.at_most(left, right);
            return self.at_most(right, left);
        };
        let zero = difference.times((-sign).into());
        for constraint in self.constraints.iter_mut().filter(|it| it.factor(variable) != 0) {
            *constraint = constraint.plus(constraint.factor(variable), &zero);
        }
        self.constraints.retain(|constraint| !constraint.is_lost);
        self.equations.push((variable, zero));
    }

    /// Whether `low <= high` in every solution.
    pub fn proves(&self, low: &Linear, high: &Linear) -> bool {
        let counterexample = self.reduced(&low.minus(high).offset(-1));
        match counterexample.as_number() {
            Some(excess) if excess < 0 => true,
            _ => !counterexample.is_lost && project(self.near(counterexample)).is_none(),
        }
    }

    pub fn is_impossible(&self) -> bool {
        project(self.constraints.clone()).is_none()
    }

    pub fn maximum(&self, form: &Linear) -> Maximum {
        let Some(bounds) = project(self.near(self.reduced(form).minus(&Linear::variable(GOAL))))
        else {
            return Maximum::Impossible;
        };
        let upper = bounds.iter().filter(|bound| bound.factor(GOAL) == -1);
        upper.map(|bound| Maximum::AtMost(bound.constant)).min().unwrap_or(Maximum::Unknown)
    }

    /// A constraint, and those of the system that are linked to it through shared variables.
    fn near(&self, seed: Linear) -> Vec<Linear> {
        let mut is_linked = vec![false; self.variable_count as usize + 1];
        let mut far = self.constraints.iter().collect_vec();
        let mut near = Vec::with_capacity(far.len() + 1);
        near.push(seed);
        let mut followed = 0;
        while followed < near.len() {
            for variable in near[followed..].iter().flat_map(Linear::variables) {
                is_linked[variable] = true;
            }
            followed = near.len();
            let is_near = |constraint: &mut &Linear| {
                constraint.terms.is_empty() || constraint.variables().any(|it| is_linked[it])
            };
            near.extend(far.extract_if(.., is_near).cloned());
        }
        near
    }
}

/// Eliminates every variable but `GOAL`. Returns `None` if that shows a contradiction.
fn project(mut constraints: Vec<Linear>) -> Option<Vec<Linear>> {
    let mut bounds: Vec<Linear> = Vec::new();
    loop {
        constraints.retain(|constraint| !constraint.is_lost);
        constraints.iter_mut().for_each(Linear::tighten);
        constraints.sort_unstable_by(|a, b| {
            (a.terms.len(), &a.terms, a.constant).cmp(&(b.terms.len(), &b.terms, b.constant))
        });
        constraints.dedup_by(|weaker, stronger| weaker.terms == stronger.terms);
        constraints.truncate(MOST_CONSTRAINTS);
        if constraints.first().is_some_and(|first| first.terms.is_empty() && first.constant < 0) {
            return None;
        }
        let Some(variable) = cheapest_to_eliminate(&constraints) else { return Some(constraints) };
        bounds.clear();
        bounds.extend(constraints.extract_if(.., |constraint| constraint.factor(variable) != 0));
        let lower = bounds.iter().filter(|bound| bound.factor(variable) > 0);
        let upper = bounds.iter().filter(|bound| bound.factor(variable) < 0);
        for (lower, upper) in itertools::iproduct!(lower, upper) {
            let sum = match -upper.factor(variable) {
                1 => lower.plus(lower.factor(variable), upper),
                factor => lower.times(factor).plus(lower.factor(variable), upper),
            };
            constraints.push(sum);
        }
    }
}

/// The variable whose elimination adds the fewest constraints.
fn cheapest_to_eliminate(constraints: &[Linear]) -> Option<Variable> {
    let last = constraints.iter().flat_map(Linear::variables).max()?;
    let mut signs: SmallVec<[[i32; 2]; 64]> = smallvec![[0; 2]; last + 1];
    for constraint in constraints {
        for (variable, term) in constraint.variables().zip(&constraint.terms) {
            signs[variable][usize::from(term.1 > 0)] += 1;
        }
    }
    let used = (0..).zip(signs).filter(|(_, counts)| *counts != [0; 2]);
    used.min_by_key(|(_, [below, above])| below * above - below - above).map(|found| found.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_midpoint_is_below_the_upper_end_but_may_be_the_lower() {
        let mut system = System::default();
        let [low, high, middle] = [(); 3].map(|()| system.fresh());
        system.at_most(&low.offset(1), &high);
        system.at_most(&middle.times(2), &low.plus(1, &high));
        system.at_most(&low.plus(1, &high), &middle.times(2).offset(1));
        assert!(system.proves(&middle.offset(1), &high));
        assert!(system.proves(&low, &middle));
        assert!(!system.proves(&low.offset(1), &middle));
        assert_eq!(system.maximum(&middle.minus(&high)), Maximum::AtMost(-1));
    }
}
