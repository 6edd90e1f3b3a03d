//! Looks for a model with no solver: among all, if they are few, or else among likely ones.

use dashu_int::IBig;

use super::budget::Budget;
use super::model::{Model, Tape};
use crate::refine::objects::FIRST_ANONYMOUS;
use crate::refine::symbols::{Meaning, Part, Symbols, hash_of};
use crate::refine::verdict::Cause;
use crate::semantics::{BinaryOp, BitVector, Function, Literal, Sign, Sort, Term, Word};

/// The distance between the objects of a model that has no reason to put them elsewhere.
const SPACING: u64 = 0x1000;
const USUAL_SIZE: u64 = 64;

fn width_of(sort: Sort) -> u32 {
    match sort {
        Sort::Bool => 1,
        Sort::Bits(width) => width,
        Sort::Float(kind) => kind.bits(),
    }
}

fn literal(sort: Sort, value: u64) -> Literal {
    match sort {
        Sort::Bool => Literal::Bool(value & 1 == 1),
        _ => Literal::Bits(Word::new(width_of(sort), value)),
    }
}

/// How many bits the symbols of a term have in all.
pub fn free_bits(tape: &Tape) -> u32 {
    let symbols = tape.functions().filter(|(function, _)| matches!(function, Function::Symbol(_)));
    symbols.fold(0, |bits: u32, (_, sort)| bits.saturating_add(width_of(sort)))
}

pub fn enumerate(tape: &Tape, bits: u32, budget: &Budget<'_>) -> Result<Option<Model>, Cause> {
    // The flags get the highest bits, so that poison is tried last.
    let (mut shifts, mut next) = (vec![0; tape.len()], 0);
    for is_flag in [false, true] {
        for (place, (function, sort)) in tape.functions().enumerate() {
            if matches!(function, Function::Symbol(_)) && (sort == Sort::Bool) == is_flag {
                shifts[place] = next;
                next += width_of(sort);
            }
        }
    }
    let mut model = Model::default();
    for counter in 0..1u64 << bits {
        if counter % 256 == 0 {
            budget.check()?;
        }
        model.0.clear();
        if tape.fill(&mut model, |place, _, sort, _| literal(sort, counter >> shifts[place])) {
            return Ok(Some(model));
        }
    }
    Ok(None)
}

/// What a symbol is in the most ordinary run: no poison, callees that do nothing, and each pointer at
/// the start of an object of its own.
pub fn usual_value(meaning: Meaning, sort: Sort, arguments: &[Literal]) -> Literal {
    let argument = |index: usize| match arguments.get(index) {
        Some(Literal::Bits(word)) => word.as_narrow().unwrap_or(0),
        _ => 0,
    };
    let anonymous = |number: u64| u64::from(FIRST_ANONYMOUS) + number % u64::from(FIRST_ANONYMOUS);
    let base = |object: u64| SPACING * object;
    let pointer = |object, part| match part {
        Part::Object => object,
        Part::Address => base(object),
        Part::Bits | Part::Poison | Part::Undef => 0,
    };
    let value = match meaning {
        Meaning::Argument { index, scalar, part } => {
            pointer(anonymous((index + 16 * scalar) as u64), part)
        }
        Meaning::Result { scalar, part, .. } => {
            pointer(anonymous(64 + argument(0) + 16 * scalar as u64), part)
        }
        Meaning::Witness { part, .. } => pointer(anonymous(0), part),
        Meaning::Base => base(argument(0)),
        Meaning::AddressOf(number) => base(number.into()),
        Meaning::Size => USUAL_SIZE,
        Meaning::KeyOf(_) | Meaning::Version(_) => hash_of((meaning, arguments)),
        _ => 0,
    };
    literal(sort, value)
}

/// How much of a model is fixed beforehand. That makes it quicker to find, and easier to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tidiness {
    /// Each pointer argument is at the start of an object of its own, too.
    Arguments,
    /// The objects are small, and at round addresses.
    Objects,
}

pub fn is_tidy(formula: &Term, symbols: &Symbols, tidiness: Tidiness) -> Term {
    let mut all = Term::from(true);
    for term in formula.postorder() {
        let Some(meaning) = term.as_symbol().map(|symbol| symbols.meaning(symbol)) else {
            continue;
        };
        let number = |value: u64| Term::from(literal(term.sort(), value));
        let is_usual = || term.equals(&usual_value(meaning, term.sort(), &[]).into());
        let condition = match (meaning, term.parts().1) {
            (Meaning::Base, [object]) => term.equals(
                &object
                    .resize(Sign::Unsigned, term.width())
                    .binary(BinaryOp::Mul, &number(SPACING)),
            ),
            (Meaning::Size, _) if tidiness == Tidiness::Arguments => is_usual(),
            (Meaning::Size, _) => term.is_less(Sign::Unsigned, &number(SPACING / 4)),
            (Meaning::AddressOf(_), _) => is_usual(),
            (Meaning::Argument { part: Part::Address | Part::Object, .. }, _)
                if tidiness == Tidiness::Arguments =>
            {
                is_usual()
            }
            _ => continue,
        };
        all = all & condition;
    }
    all
}

/// Whether any value is as likely as another, unlike an address or a flag.
pub fn is_data(meaning: Meaning) -> bool {
    matches!(
        meaning,
        Meaning::Argument { part: Part::Bits, .. }
            | Meaning::Result { part: Part::Bits, .. }
            | Meaning::Contents(Part::Bits)
            | Meaning::Choice(_)
            | Meaning::InitializedByte(_)
    )
}

/// Small numbers, the ends of the signed range, and the floats of this width that are special.
pub fn boundary_values(width: u32) -> Vec<Word> {
    let mut values: Vec<Word> = [0, 1, -1, 2, 3, -2, 4].map(|it| Word::from_i64(width, it)).into();
    values.extend([Word::least(width, Sign::Signed), Word::greatest(width, Sign::Signed)]);
    let fraction = match width {
        16 => 10,
        32 => 23,
        64 => 52,
        _ => return values,
    };
    let infinity = (u64::MAX >> (65 - width)) >> fraction << fraction;
    let one = infinity >> (fraction + 1) << fraction;
    let quiet = infinity | 1 << (fraction - 1);
    for magnitude in [one, infinity, quiet, one - (1 << fraction), infinity - 1, infinity + 1] {
        values.extend([magnitude, magnitude | 1 << (width - 1)].map(|it| Word::narrow(width, it)));
    }
    values
}

struct Guesser<'a> {
    symbols: &'a Symbols,
    random: fastrand::Rng,
    /// The constants of the term, and the values that this try has used so far.
    seen: Vec<Word>,
    /// One in so many flags and addresses is unusual. With zero, none is.
    rarity: u32,
}

pub fn guess(
    tape: &Tape,
    symbols: &Symbols,
    tries: usize,
    budget: &Budget<'_>,
) -> Result<Option<Model>, Cause> {
    let constants = tape.functions().filter_map(|(function, _)| match function {
        Function::Constant(Literal::Bits(word)) => Some(word.clone()),
        _ => None,
    });
    let mut guesser = Guesser {
        symbols,
        random: fastrand::Rng::with_seed(1),
        seen: constants.collect(),
        rarity: 0,
    };
    let constants = guesser.seen.len();
    let mut model = Model::default();
    for number in 0..tries {
        budget.check()?;
        model.0.clear();
        guesser.seen.truncate(constants);
        guesser.rarity = if number < tries / 3 { 0 } else { [3, 8, 20][number % 3] };
        let holds = tape.fill(&mut model, |_, symbol, sort, arguments| {
            let meaning = guesser.symbols.meaning(symbol);
            let usual = usual_value(meaning, sort, arguments);
            if number == 0 { usual } else { guesser.value(meaning, usual) }
        });
        if holds {
            return Ok(Some(model));
        }
    }
    Ok(None)
}

impl Guesser<'_> {
    fn value(&mut self, meaning: Meaning, usual: Literal) -> Literal {
        let is_unusual = self.rarity > 0 && self.random.u32(..self.rarity) == 0;
        let Literal::Bits(usual) = usual else { return Literal::Bool(is_unusual) };
        let is_witness = matches!(meaning, Meaning::Witness { .. });
        let word = match (is_data(meaning), is_unusual || is_witness && self.random.bool()) {
            (true, _) => self.data(usual.width()),
            (false, true) => self.near(usual),
            (false, false) => usual,
        };
        self.seen.push(word.clone());
        Literal::Bits(word)
    }

    fn seen_before(&mut self, width: u32) -> Option<Word> {
        let fitting: Vec<&Word> = self.seen.iter().filter(|word| word.width() == width).collect();
        self.random.choice(fitting).cloned()
    }

    fn near(&mut self, usual: Word) -> Word {
        let width = usual.width();
        let start = if self.random.bool() { self.seen_before(width) } else { None };
        let step = self.random.choice([0, 0, 1, 2, 3, 4, 8, -1, -4]).unwrap_or(0);
        match self.random.u8(..6) {
            0 => Word::from_i64(width, 0),
            _ => start.unwrap_or(usual).binary(BinaryOp::Add, &Word::from_i64(width, step)),
        }
    }

    fn data(&mut self, width: u32) -> Word {
        let small = |value| Word::from_i64(width, value);
        let chosen = match self.random.u8(..8) {
            0..=2 => self.random.choice(boundary_values(width)),
            3 => self.seen_before(width),
            4 => self
                .seen_before(width)
                .map(|it| it.binary(BinaryOp::Add, &small(self.random.i64(-1..=1)))),
            5 => Some(small(self.random.i64(-8..=i64::from(width) + 1))),
            6 => Some(Word::new(
                width,
                (IBig::ONE << self.random.usize(..width as usize)) - self.random.u8(..2),
            )),
            _ => None,
        };
        chosen.unwrap_or_else(|| {
            let words = (0..width.div_ceil(64)).map(|_| self.random.u64(..));
            Word::new(width, words.fold(IBig::ZERO, |high, low| (high << 64) + low))
        })
    }
}
