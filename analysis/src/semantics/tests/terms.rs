//! A term that is built over variables, and then evaluated, gives what the numbers give.

use itertools::Itertools;

use super::cases::SUITES;
use super::harness::{Case, Seeded, cases_of, is_in_object};
use crate::semantics::*;

fn variable(number: u32, sort: Sort) -> Term {
    Term::symbol(Symbol { number, is_undef: false }, sort, &[])
}

/// With no help from the rules that simplify.
fn evaluate(term: &Term, variables: &[Literal]) -> Literal {
    let mut values = rustc_hash::FxHashMap::<&Term, Literal>::default();
    for term in term.postorder() {
        let (function, operands) = term.parts();
        let operands = operands.iter().map(|operand| &values[operand]).collect_vec();
        let value = match term.as_symbol() {
            Some(symbol) => variables[symbol.number as usize].clone(),
            None => function.apply(term.sort(), &operands).unwrap(),
        };
        values.insert(term, value);
    }
    values[term].clone()
}

/// Makes a variable of each value that it is given, and of each choice of `seeded`.
struct Builder {
    seeded: Seeded,
    values: Vec<Literal>,
    is_undefined: Term,
}

impl Builder {
    fn variable(&mut self, value: Literal, sort: Sort) -> Term {
        self.values.push(value);
        variable(self.values.len() as u32 - 1, sort)
    }

    fn bits(&mut self, value: &Word) -> Term {
        self.variable(Literal::Bits(value.clone()), Sort::Bits(value.width()))
    }

    fn value_of(&self, term: &Term) -> Literal {
        evaluate(term, &self.values)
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
    let start = variable(0, Sort::Bits(32));
    let sum = (0..50_000).fold(start.clone(), |sum, _| sum.binary(BinaryOp::Add, &start));
    let value = evaluate(&sum, &[Literal::Bits(Word::new(32, 5))]);
    assert_eq!(value, Literal::Bits(Word::new(32, 250_005)));
}

/// Builds each random term from its parts, and its values for some inputs from theirs.
#[test]
fn simplifying_keeps_every_value() {
    const INPUTS: usize = 12;
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..testkit::cases(300) {
        let mut word = |width| Literal::Bits(Word::from_i64(width, random.i64(..)));
        let inputs = (0..INPUTS).map(|_| [1, 2, 2, 4, 4].map(&mut word)).collect_vec();
        let mut pool: Vec<(Term, Vec<Literal>)> = Vec::new();
        for (number, value) in inputs[0].iter().enumerate() {
            let values = inputs.iter().map(|input| input[number].clone()).collect();
            pool.push((variable(number as u32, value.sort()), values));
        }
        while pool.len() < 80 {
            let Some((sort, function, picked)) = random_node(&mut random, &pool) else { continue };
            let operands = picked.iter().map(|&index| &pool[index].0).collect_vec();
            let term = Term::new(sort, function.clone(), &operands);
            let value = |input: usize| {
                let operands = picked.iter().map(|&index| &pool[index].1[input]).collect_vec();
                function.apply(sort, &operands).unwrap()
            };
            let values = (0..INPUTS).map(value).collect_vec();
            for (input, value) in inputs.iter().zip(&values) {
                assert_eq!(evaluate(&term, input), *value, "{function:?}");
                if let (Some(bounds), Literal::Bits(word)) = (term.node().bounds, value) {
                    let value = word.as_narrow().unwrap();
                    assert!((bounds.least..=bounds.greatest).contains(&value), "{function:?}");
                    assert_eq!(value % bounds.align, 0, "{function:?}");
                }
            }
            pool.push((term, values));
        }
    }
}

fn random_node(
    random: &mut fastrand::Rng,
    pool: &[(Term, Vec<Literal>)],
) -> Option<(Sort, Function, Vec<usize>)> {
    use BinaryOp::*;
    let width = random.choice([1, 2, 4, 4])?;
    let (bits, sign) = (Sort::Bits(width), random.choice(Sign::BOTH)?);
    let half = Sort::Bits(width / 2);
    let checked = random.choice([Checked::Add, Checked::Sub, Checked::Mul])?;
    let relations = [
        Relation::Equal,
        Relation::Equal,
        Relation::Less(sign),
        Relation::Overflows(checked, sign),
    ];
    let operations = [Add, Add, Add, Sub, Sub, Mul, And, Or, Xor, Shl, LShr, AShr, UDiv];
    let (sort, function, sorts) = match random.u8(..14) {
        0 | 1 => {
            let word = Word::from_i64(width, random.i64(-2..4));
            (bits, Function::Constant(Literal::Bits(word)), vec![])
        }
        2 => (Sort::Bool, Function::Not, vec![Sort::Bool]),
        3 => (Sort::Bool, Function::And, vec![Sort::Bool; 2]),
        4 => (Sort::Bool, Function::Or, vec![Sort::Bool; 2]),
        5 => (bits, Function::Select, vec![Sort::Bool, bits, bits]),
        6 => (Sort::Bool, Function::Test(random.choice(relations)?), vec![bits; 2]),
        7 => (bits, Function::Extract { low: random.u32(..=4 - width) }, vec![Sort::Bits(4)]),
        8 => (bits, Function::Concat, vec![half; 2]),
        9 => (bits, Function::Extend(sign), vec![half]),
        10 if width == 4 => {
            (bits, Function::Within(Bounds { least: 2, greatest: 6, align: 2 }), vec![bits])
        }
        _ => (bits, Function::Binary(random.choice(operations)?), vec![bits; 2]),
    };
    let mut pick = |sort: Sort| {
        let fitting = pool.iter().positions(|(term, _)| term.sort() == sort);
        random.choice(fitting.rev().take(6).collect_vec())
    };
    Some((sort, function, sorts.into_iter().map(&mut pick).collect::<Option<_>>()?))
}
