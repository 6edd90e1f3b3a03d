//! Constant folding: an operation on numbers, if it has only one outcome.

use smallvec::SmallVec;

use super::claim::Is;
use super::datum::{Datum, Scalar};
use super::machine::{Approximation, Choice, Machine, Setting, Undefined};
use super::operation::Operation;
use super::operations::Evaluator;
use super::theory::Word;

pub enum Folded {
    Value(Is<Datum<Word>>),
    Undefined,
}

/// The outcome of an operation on scalars that are not poison.
pub fn fold(setting: Setting<'_>, operation: &Operation<'_>, operands: &[Word]) -> Option<Folded> {
    let operands: SmallVec<[Datum<Word>; 3]> =
        operands.iter().map(|bits| Scalar::new(bits.clone()).into()).collect();
    let operands: SmallVec<[&Datum<Word>; 3]> = operands.iter().collect();
    let mut folder = Folder::default();
    let result = Evaluator::new(setting, &mut folder).evaluate(operation, &operands).ok()?;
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
