//! Constant folding: an operation on constants, if it has only one outcome.

use smallvec::SmallVec;

use super::claim::Is;
use super::datum::Datum;
use super::machine::{Approximation, Choice, Machine, Setting, Undefined, Unsupported};
use super::operation::Operation;
use super::operations::Evaluator;
use super::theory::Word;
use crate::ir::Constant;

pub enum Folded {
    Value(Is<Datum<Word>>),
    Undefined,
}

/// The outcome of an operation on constants.
pub fn fold(
    setting: Setting<'_>,
    operation: &Operation<'_>,
    operands: &[&Constant],
) -> Option<Folded> {
    run(setting, |evaluator| {
        let operands = operands.iter().map(|operand| evaluator.constant(operand));
        let operands: SmallVec<[Datum<Word>; 3]> = operands.collect::<Result<_, _>>()?;
        evaluator.evaluate(operation, &operands.iter().collect::<SmallVec<[_; 3]>>())
    })
}

pub fn fold_constant(setting: Setting<'_>, constant: &Constant) -> Option<Folded> {
    run(setting, |evaluator| evaluator.constant(constant))
}

fn run(
    setting: Setting<'_>,
    evaluate: impl FnOnce(&mut Evaluator<'_, Word>) -> Result<Datum<Word>, Unsupported>,
) -> Option<Folded> {
    let mut folder = Folder::default();
    let result = evaluate(&mut Evaluator::new(setting, &mut folder)).ok()?;
    match folder {
        Folder { is_open: true, .. } => None,
        Folder { is_undefined: true, .. } => Some(Folded::Undefined),
        _ => Some(Folded::Value(Is(result))),
    }
}

#[derive(Default)]
struct Folder {
    /// Whether the language allows another result too.
    is_open: bool,
    is_undefined: bool,
}

impl Machine<Word> for Folder {
    fn choose(&mut self, choice: Choice) -> Word {
        self.is_open = true;
        Word::from_i64(choice.width, 0)
    }

    fn undefined_if(&mut self, condition: bool, _: Undefined) {
        self.is_undefined |= condition;
    }

    fn approximated(&mut self, _: Approximation) {
        self.is_open = true;
    }
}
