//! Each operation of the traits on all operands of a few bits, against numbers. `semantics` builds
//! every instruction from these.

use itertools::{Itertools, iproduct};
use strum::IntoEnumIterator;

use super::diagram::{Logic, Node};
use super::float::Float;
use super::vector::Bits;
use crate::domains::float_classes::{FloatClasses, Span};
use crate::ir::{Flags, FloatKind, Type};
use crate::semantics::*;

#[derive(Clone, Copy, Debug)]
enum Case {
    Binary(BinaryOp),
    Test(Relation),
}

fn cases() -> Vec<Case> {
    let overflows = iproduct!([Checked::Add, Checked::Sub, Checked::Mul], Sign::BOTH)
        .map(|(a, b)| Relation::Overflows(a, b));
    let relations = overflows.chain(Sign::BOTH.map(Relation::Less)).chain([Relation::Equal]);
    BinaryOp::iter().map(Case::Binary).chain(relations.map(Case::Test)).collect()
}

fn run<B: BitVector>(case: Case, a: &B, b: &B) -> B {
    match case {
        Case::Binary(operation) => a.binary(operation, b),
        Case::Test(relation) => B::from_bool(&a.test(relation, b)),
    }
}

fn words(width: u32) -> impl Iterator<Item = Word> + Clone {
    (0..1 << width).map(move |value| Word::narrow(width, value))
}

fn allows(bits: &Bits, word: &Word) -> bool {
    (0..)
        .zip(bits.nodes.iter())
        .all(|(index, node)| node.as_bool().is_none_or(|bit| bit == word.bit(index)))
}

#[test]
fn known_bits_allow_every_result() {
    let digits = (0..3).map(|_| [Node::FALSE, Node::TRUE, Node::UNKNOWN]).multi_cartesian_product();
    let patterns = digits.map(|nodes| Bits::new(&Logic::default(), nodes)).collect_vec();
    for (case, a, b) in iproduct!(cases(), &patterns, &patterns) {
        let result = run(case, a, b);
        for (x, y) in iproduct!(words(3), words(3)).filter(|(x, y)| allows(a, x) && allows(b, y)) {
            assert!(allows(&result, &run(case, &x, &y)), "{case:?} of {x:?} and {y:?}");
        }
    }
}

/// With room the diagrams are exact. Without, their lemmas still allow the true result.
#[test]
fn diagrams_agree_with_numbers_under_any_budget() {
    const AMPLE: u32 = 1_000_000;
    let literals = [None].into_iter().chain(words(4).map(Some));
    for (case, budget, literal) in iproduct!(cases(), [0, 40, AMPLE], literals) {
        let logic = Logic::with_inputs();
        let a = Bits::unknown(4).named(&logic, 0);
        let b = literal.clone().map_or_else(|| Bits::unknown(4).named(&logic, 0), Bits::from);
        logic.set_budget(budget);
        let result = run(case, &a, &b).named(&logic, 0);
        logic.set_budget(AMPLE);
        let lemmas = logic.take_lemmas().into_iter().filter(|&it| it != Node::UNKNOWN);
        let facts = lemmas.fold(Node::TRUE, |all, lemma| logic.both(all, lemma));
        for (x, y) in
            iproduct!(words(4), words(4)).filter(|(_, y)| literal.as_ref().is_none_or(|it| it == y))
        {
            logic.set_budget(AMPLE);
            let given =
                logic.both(facts, (a.equals(&x.clone().into()) & b.equals(&y.clone().into())).node);
            let is_right = result.equals(&run(case, &x, &y).into()).node;
            assert!(
                logic.may_be(given, is_right, true),
                "{case:?} of {x:?} and {y:?} within {budget}"
            );
            assert!(
                budget != AMPLE || !logic.may_be(given, is_right, false),
                "{case:?} of {x:?} and {y:?}"
            );
        }
    }
}

/// The ends of each class of `half`, and some numbers inside.
fn halves() -> impl Iterator<Item = Word> + Clone {
    let magnitudes =
        [0, 1, 0x155, 0x3ff, 0x400, 0x401, 0x3800, 0x3c00, 0x4248, 0x7bff, 0x7c00, 0x7c01, 0x7e00];
    iproduct!([0, 0x8000], magnitudes).map(|(sign, magnitude)| Word::narrow(16, sign | magnitude))
}

#[test]
fn floats_compare_as_numbers_do() {
    let logic = Logic::with_inputs();
    logic.set_budget(u32::MAX);
    let [a, b] = [(); 2].map(|()| Bits::unknown(16).named(&logic, 0));
    let [first, second] = [&a, &b].map(|bits| Float::from_bits(FloatKind::Half, bits));
    for (x, y) in iproduct!(halves(), halves()) {
        let given = (a.equals(&x.clone().into()) & b.equals(&y.clone().into())).node;
        let [m, n] =
            [&x, &y].map(|bits| <Number as FloatingPoint<Word>>::from_bits(FloatKind::Half, bits));
        let class = FloatClasses::of(Type::float(FloatKind::Half), &x);
        let outcomes = [
            (first.is_below(&second), FloatingPoint::<Word>::is_below(&m, &n)),
            (first.is_equal(&second), FloatingPoint::<Word>::is_equal(&m, &n)),
            (class.hold(Type::float(FloatKind::Half), &a), true),
            (class.complement().hold(Type::float(FloatKind::Half), &a), false),
        ];
        for (found, expected) in outcomes {
            assert!(!logic.may_be(given, found.node, !expected), "{x:?} and {y:?}");
        }
    }
}

struct Choosing(i64);

impl Machine<Word> for Choosing {
    fn choose(&mut self, choice: Choice) -> Word {
        Word::from_i64(choice.width, self.0)
    }

    fn undefined_if(&mut self, _: bool, _: Undefined) {}

    fn approximated(&mut self, _: Approximation) {}
}

#[test]
fn float_classes_allow_every_result() {
    use {FloatBinary as B, FloatIntrinsic as F, LibraryFunction as L};
    let half = Type::float(FloatKind::Half);
    let intrinsic = |it| Operator::Intrinsic(Pure::Float(it));
    let rules = [NanRule::Propagate, NanRule::Ignore, NanRule::IgnoreQuiet];
    let extrema = iproduct!([Extremum::Min, Extremum::Max], rules)
        .map(|(which, rule)| intrinsic(F::Extremum(which, rule)));
    let binary =
        [B::Add, B::Sub, B::Mul, B::Div, B::Rem].map(Operator::Float).into_iter().chain(extrema);
    let unary =
        [F::Fabs, F::Sqrt, F::Canonicalize, F::Round(Rounding::Up), F::Round(Rounding::TiesToEven)];
    let unary = unary
        .into_iter()
        .chain([L::Sin, L::Exp, L::Log].map(F::Library))
        .map(intrinsic)
        .chain([Operator::FNeg]);
    let operators = binary.map(|it| (it, 2)).chain(unary.map(|it| (it, 1)));
    for ((operator, count), flags) in iproduct!(operators, [Flags::empty(), Flags::NSZ]) {
        let operation =
            Operation { operator, flags, result: half, operands: vec![half; count].into() };
        for operands in (0..count).map(|_| halves()).multi_cartesian_product() {
            let spans =
                operands.iter().map(|it| Span::Classes(FloatClasses::of(half, it))).collect_vec();
            let allowed = FloatClasses::transfer(Setting::default(), &operation, &spans);
            let data = operands.iter().map(|it| Datum::from(Scalar::new(it.clone()))).collect_vec();
            for choice in [0, -1, 6] {
                let mut machine = Choosing(choice);
                let result = Evaluator::new(Setting::default(), &mut machine)
                    .evaluate(&operation, &data.iter().collect_vec());
                let class = FloatClasses::of(half, &result.unwrap().as_scalar().unwrap().bits);
                assert!(
                    allowed.contains(class),
                    "{operator:?} {flags:?} of {operands:?} is {class:?}"
                );
            }
        }
    }
}
