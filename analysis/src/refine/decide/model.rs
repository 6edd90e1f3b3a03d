//! Values for symbols, and the values of terms under them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::semantics::{Function, Literal, Sort, Symbol, Term, Word};

pub type Arguments = SmallVec<[Literal; 3]>;

/// A symbol is zero wherever it has no entry.
#[derive(Clone, Default)]
pub struct Model(pub FxHashMap<(Symbol, Arguments), Literal>);

/// A term as a list of steps, to be evaluated many times.
pub struct Tape {
    steps: Vec<Step>,
}

struct Step {
    function: Function,
    sort: Sort,
    /// The places of earlier steps.
    operands: SmallVec<[usize; 3]>,
}

/// Evaluates many terms under one model.
pub struct Valuation {
    pub model: Model,
    known: FxHashMap<Term, Literal>,
}

impl Model {
    pub fn get(&self, symbol: Symbol, sort: Sort, arguments: Arguments) -> Literal {
        self.0.get(&(symbol, arguments)).cloned().unwrap_or_else(|| Literal::zero(sort))
    }

    pub fn set(&mut self, variable: &Term, value: Literal) {
        if let Some(symbol) = variable.as_symbol() {
            self.0.insert((symbol, Arguments::new()), value);
        }
    }

    /// The arguments for which a symbol has an entry, each with its value.
    pub fn table(&self, symbol: Symbol) -> impl Iterator<Item = (&Arguments, &Literal)> {
        let entries = self.0.iter().filter(move |((it, _), _)| *it == symbol);
        entries.map(|((_, arguments), value)| (arguments, value))
    }
}

impl Tape {
    pub fn new(term: &Term) -> Tape {
        let mut places = FxHashMap::default();
        let mut steps = Vec::new();
        for term in term.postorder() {
            let (function, operands) = term.parts();
            let operands = operands.iter().map(|it| places[it]).collect();
            steps.push(Step { function: function.clone(), sort: term.sort(), operands });
            places.insert(term, steps.len() - 1);
        }
        Tape { steps }
    }

    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn functions(&self) -> impl Iterator<Item = (&Function, Sort)> {
        self.steps.iter().map(|step| (&step.function, step.sort))
    }

    /// Whether the term holds. What `model` lacks is filled in by `choose`, which is told the step's place.
    pub fn fill(
        &self,
        model: &mut Model,
        mut choose: impl FnMut(usize, Symbol, Sort, &[Literal]) -> Literal,
    ) -> bool {
        self.run(|place, symbol, sort, arguments| {
            let entry = model.0.entry((symbol, arguments.clone()));
            entry.or_insert_with(|| choose(place, symbol, sort, &arguments)).clone()
        })
    }

    pub fn holds(&self, model: &Model) -> bool {
        self.run(|_, symbol, sort, arguments| model.get(symbol, sort, arguments))
    }

    fn run(&self, mut value_of: impl FnMut(usize, Symbol, Sort, Arguments) -> Literal) -> bool {
        let mut values: Vec<Literal> = Vec::with_capacity(self.steps.len());
        for (place, Step { function, sort, operands }) in self.steps.iter().enumerate() {
            let operands: SmallVec<[&Literal; 3]> =
                operands.iter().map(|it| &values[*it]).collect();
            let value = match function {
                Function::Symbol(symbol) => {
                    value_of(place, *symbol, *sort, operands.iter().copied().cloned().collect())
                }
                _ => function.apply(*sort, &operands).unwrap_or_else(|| Literal::zero(*sort)),
            };
            drop(operands);
            values.push(value);
        }
        values.pop() == Some(Literal::Bool(true))
    }
}

impl Valuation {
    pub fn new(model: Model) -> Valuation {
        Valuation { model, known: FxHashMap::default() }
    }

    pub fn of(&mut self, term: &Term) -> Literal {
        let unknown = |it: &Term| !self.known.contains_key(it);
        for term in term.postorder_through(|it| if unknown(it) { it.parts().1 } else { &[] }) {
            if self.known.contains_key(term) {
                continue;
            }
            let (function, operands) = term.parts();
            let operands: Vec<&Literal> = operands.iter().map(|it| &self.known[it]).collect();
            let value = match term.as_symbol() {
                Some(symbol) => {
                    self.model.get(symbol, term.sort(), operands.into_iter().cloned().collect())
                }
                None => function
                    .apply(term.sort(), &operands)
                    .unwrap_or_else(|| Literal::zero(term.sort())),
            };
            self.known.insert(term.clone(), value);
        }
        self.known[term].clone()
    }

    pub fn holds(&mut self, term: &Term) -> bool {
        self.of(term) == Literal::Bool(true)
    }

    pub fn word(&mut self, term: &Term) -> Word {
        match self.of(term) {
            Literal::Bits(word) => word,
            other => Word::from_i64(1, (other == Literal::Bool(true)).into()),
        }
    }

    pub fn number(&mut self, term: &Term) -> u64 {
        self.word(term).as_narrow().unwrap_or(u64::MAX)
    }
}
