//! What each symbol of a query stands for. A solver sees only their numbers.

use rustc_hash::FxHashMap;

use super::pair::Side;
use crate::execute::Location;
use crate::ir::{MemoryLocation, ModRef, Type};
use crate::semantics::{Sort, Symbol, Term};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    /// Which way blockers are read.
    Lenient,
    Argument {
        index: usize,
        scalar: usize,
        part: Part,
    },
    /// The rest of this group are functions of an object of the caller's.
    Base,
    Size,
    IsConstant,
    IsDead,
    IsOnHeap,
    /// Of a global, or of an object that the function makes.
    AddressOf(u16),
    SizeOf(u16),
    AllocationFails(u16),
    /// Of a generation, an object and the address of a word. The first generation is the memory at
    /// entry, and each call writes another.
    Contents(Part),
    /// The object that an integer points into.
    ObjectAt,
    CastAddress(Type, Type),
    /// Of a call's key: the number of the call, or what `KeyOf` makes of a pure call's arguments.
    Does(Effect),
    Result {
        ty: Type,
        scalar: usize,
        part: Part,
    },
    /// Of a call's key and an object.
    Frees,
    KeyOf(u64),
    /// A number for one state of memory.
    Version(u64),
    /// The byte at which memories are compared. Each instance of a query has its own.
    Witness {
        part: Part,
        instance: u32,
    },
    /// A byte of those that `initializes` names.
    InitializedByte(usize),
    /// An index into `Symbols::choices`.
    Choice(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Bits,
    /// The bits of a pointer.
    Address,
    Object,
    Poison,
    Undef,
}

/// Something that an unknown callee may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    /// A read or a write of memory that it does not reach through an argument.
    Access(MemoryLocation, ModRef),
    Through(usize, ModRef),
    Captures(usize),
    Frees,
    Synchronizes,
    Recurses,
    Unwinds,
    /// It loops for ever, or ends the program.
    Stays,
    HasUndefinedBehaviour,
}

/// One execution of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Visit {
    pub at: Location,
    /// Tells it from the others of its side. Those of one run are in rising order.
    pub time: u32,
}

/// Something that the language leaves to one side.
#[derive(Clone)]
pub struct ChoiceRecord {
    pub side: Side,
    pub variable: Term,
    /// Where the interpreter will ask for it, and under which number.
    pub asked: Option<(Visit, u32)>,
    /// A choice of the source's is first tried as a copy of one of the target's with the same `key`,
    /// preferably on the same operands.
    pub key: u64,
    pub operands: Vec<Term>,
}

#[derive(Default)]
pub struct Symbols {
    meanings: Vec<Meaning>,
    numbers: FxHashMap<(Meaning, Sort, Vec<Sort>), u32>,
    pub choices: Vec<ChoiceRecord>,
}

impl Symbols {
    pub fn apply(&mut self, meaning: Meaning, sort: Sort, operands: &[&Term]) -> Term {
        let sorts = operands.iter().map(|operand| operand.sort()).collect();
        let number = *self.numbers.entry((meaning, sort, sorts)).or_insert_with(|| {
            self.meanings.push(meaning);
            self.meanings.len() as u32 - 1
        });
        Term::symbol(Symbol { number, is_undef: false }, sort, operands)
    }

    pub fn flag(&mut self, meaning: Meaning, operands: &[&Term]) -> Term {
        self.apply(meaning, Sort::Bool, operands)
    }

    pub fn bits(&mut self, meaning: Meaning, width: u32, operands: &[&Term]) -> Term {
        self.apply(meaning, Sort::Bits(width), operands)
    }

    /// A new variable, for the record that `describe` makes of it.
    pub fn choose(
        &mut self,
        width: u32,
        is_undef: bool,
        describe: impl FnOnce(Term) -> ChoiceRecord,
    ) -> Term {
        let symbol = Symbol { number: self.meanings.len() as u32, is_undef };
        let variable = Term::symbol(symbol, Sort::Bits(width), &[]);
        self.meanings.push(Meaning::Choice(self.choices.len()));
        self.choices.push(describe(variable.clone()));
        variable
    }

    pub fn meaning(&self, symbol: Symbol) -> Meaning {
        self.meanings[symbol.number as usize]
    }

    pub fn choice(&self, symbol: Symbol) -> Option<&ChoiceRecord> {
        match self.meaning(symbol) {
            Meaning::Choice(index) => self.choices.get(index),
            _ => None,
        }
    }

    pub fn is_choice_of(&self, side: Side, term: &Term) -> bool {
        let choice = term.as_symbol().and_then(|symbol| self.choice(symbol));
        choice.is_some_and(|choice| choice.side == side)
    }

    /// The symbols that apply a meaning.
    pub fn with_meaning(&self, meaning: Meaning) -> impl Iterator<Item = Symbol> {
        let numbers = (0..).zip(&self.meanings).filter(move |(_, it)| **it == meaning);
        numbers.map(|(number, _)| Symbol { number, is_undef: false })
    }
}

/// For the keys of choices and of calls.
pub fn hash_of(value: impl std::hash::Hash) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
