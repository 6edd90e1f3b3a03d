//! A term that is built over variables, and then evaluated, gives what the numbers give.

use itertools::Itertools;

use super::cases::SUITES;
use super::harness::{Case, Seeded, cases_of, is_in_object};
use crate::semantics::*;

/// Makes a variable of each value that it is given, and of each choice of `seeded`.
struct Builder {
    seeded: Seeded,
    values: Vec<Literal>,
    is_undefined: Term,
}

impl Builder {
    fn variable(&mut self, value: Literal, sort: Sort) -> Term {
        self.values.push(value);
        Term::variable(self.values.len() as u32 - 1, sort)
    }

    fn bits(&mut self, value: &Word) -> Term {
        self.variable(Literal::Bits(value.clone()), Sort::Bits(value.width()))
    }

    fn value_of(&self, term: &Term) -> Literal {
        term.evaluate(|number| self.values[number as usize].clone()).unwrap()
    }
}

impl Machine<Term> for Builder {
    fn choose(&mut self, choice: Choice) -> Term {
        let chosen = self.seeded.choose(choice);
        self.bits(&chosen)
    }

    fn undefined_if(&mut self, condition: Term, _: Undefined) {
        self.is_undefined = self.is_undefined.clone() | condition;
    }

    fn approximated(&mut self, _: Approximation) {}

    fn is_in_bounds(&mut self, _: &Term, address: &Term) -> Option<Term> {
        Some(is_in_object(address))
    }

    fn exposed_object(&mut self, _: &Term) -> Option<Term> {
        Some(Term::literal(PROVENANCE_WIDTH, 1))
    }
}

pub fn check(case: &Case<'_>, seed: u64) {
    let seeded = || Seeded { seed, ..Seeded::default() };
    let mut builder = Builder { seeded: seeded(), values: Vec::new(), is_undefined: false.into() };
    let (operation, numbers) = (case.operation(), case.operands());
    let call = IntrinsicCall::of(case.body, case.instruction);
    let mut operands = Vec::new();
    for (index, number) in numbers.iter().enumerate() {
        let is_field = matches!(operation.operator, Operator::GetElementPtr(_)) && index == 2;
        let is_literal = is_field || call.is_some_and(|call| call.role(index) == Role::Literal);
        operands.push(number.map(&mut |scalar| Scalar {
            bits: if is_literal { scalar.bits.clone().into() } else { builder.bits(&scalar.bits) },
            poison: builder.variable(Literal::Bool(scalar.poison), Sort::Bool),
            provenance: scalar.provenance.as_ref().map(|object| builder.bits(object)),
        }));
    }
    let mut evaluator = Evaluator::new(case.setting, &mut builder);
    let term = evaluator.evaluate(&operation, &operands.iter().collect_vec()).unwrap();

    let expected = case.run_on(&numbers, &mut seeded());
    let is_undefined = builder.value_of(&builder.is_undefined);
    assert_eq!(is_undefined, Literal::Bool(expected.is_none()), "{}", case.spell());
    let Some(expected) = expected else { return };
    for (term, number) in term.scalars().into_iter().zip_eq(expected.scalars()) {
        assert_eq!(
            builder.value_of(&term.poison),
            Literal::Bool(number.poison),
            "{}",
            case.spell()
        );
        if !number.poison {
            let expected = [number.bits.clone(), number.object()].map(Literal::Bits);
            let found = [term.bits.clone(), term.object()].map(|term| builder.value_of(&term));
            assert_eq!(found, expected, "{}", case.spell());
        }
    }
}

#[test]
fn evaluating_a_term_gives_the_value() {
    let cases = SUITES.iter().flat_map(|(_, module)| cases_of(module));
    (0..).zip(cases).for_each(|(seed, case)| check(&case, seed));
}

#[test]
fn a_long_chain_of_terms_needs_no_stack() {
    let one = Term::literal(32, 1);
    let start = Term::variable(0, Sort::Bits(32));
    let sum = (0..100_000).fold(start, |sum, _| sum.binary(BinaryOp::Add, &one));
    let value = sum.evaluate(|_| Literal::Bits(Word::new(32, 5)));
    assert_eq!(value, Some(Literal::Bits(Word::new(32, 100_005))));
}
