//! The state of a run on terms, and the steps that all its parts take.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::frame::{Frame, State};
use crate::execute::Location;
use crate::ir::{InstId, Instruction, ItemId, ModRef, Module};
use crate::refine::behaviour::{Behaviour, Fault, Violation};
use crate::refine::bytes::{Address, Byte};
use crate::refine::decide::Budget;
use crate::refine::history::{Change, History};
use crate::refine::pair::{Side, Subject};
use crate::refine::pairing::Pairing;
use crate::refine::symbols::Visit;
use crate::refine::verdict::{Blocker, Cause};
use crate::refine::world::{KEY_WIDTH, World};
use crate::semantics::{BitVector, Boolean, Evaluator, Scalar, Sign, Term, Unsupported};

pub type Result<T> = std::result::Result<T, Cause>;

pub struct Encoder<'w, 'm> {
    pub world: &'w mut World<'m>,
    pub side: Side,
    pub pairing: &'w Pairing,
    pub budget: &'w Budget<'w>,
    pub behaviour: Behaviour,
    pub frame: Frame<'m>,
    /// The functions that are running, from the outermost.
    pub stack: Vec<ItemId>,
    pub state: State,
    /// The paths that end inside a call.
    pub stopped: Vec<State>,
    pub history: Rc<History>,
    pub visit: Visit,
    /// What tells the choices of the present operation from those of others, and its operands.
    pub operation: (u64, Vec<Term>),
    /// The arguments as they were passed, where they are scalars.
    pub arguments: Vec<Option<Scalar<Term>>>,
    pub accesses: Vec<Access<'m>>,
    pub escapes: Escapes,
    /// The pointers that have become integers.
    pub exposed: Vec<Scalar<Term>>,
    /// The objects whose addresses have been compared with other addresses, or have become integers.
    pub observed: Vec<Term>,
    /// The sizes of the objects that have been asked for.
    pub sizes: Vec<Term>,
    /// The addresses that came from the outside.
    pub incoming: Vec<Term>,
    /// The bytes of each constant global that has been read, if they are few enough.
    pub initializers: FxHashMap<u16, Option<Rc<[Byte]>>>,
    pub locals: u16,
}

pub struct Access<'m> {
    pub reached: Term,
    pub instruction: &'m Instruction,
    pub provenance: Term,
    pub address: Address,
    pub size: Term,
    pub kind: ModRef,
}

/// Who can reach the private objects.
#[derive(Default)]
pub struct Escapes {
    /// The objects whose pointers the outside has, each with its condition.
    pub known: Vec<(Term, u16)>,
    pub held: Vec<Holding>,
}

/// A pointer to one private object is stored in another.
pub struct Holding {
    pub when: Term,
    pub holder: u16,
    pub held: u16,
}

impl<'w, 'm> Encoder<'w, 'm> {
    pub fn new(
        world: &'w mut World<'m>,
        side: Side,
        pairing: &'w Pairing,
        budget: &'w Budget<'w>,
    ) -> Self {
        let subject = world.pair.side(side);
        let at = Location { function: subject.item, instruction: InstId::from_u32(0) };
        let calls = Term::literal(KEY_WIDTH, 0);
        Encoder {
            behaviour: Behaviour::new(world.globals.clone()),
            world,
            side,
            pairing,
            budget,
            frame: Frame::new(subject),
            stack: vec![subject.item],
            state: State { reached: true.into(), memory: History::ENTRY, calls },
            stopped: Vec::new(),
            history: Rc::new(History::new()),
            visit: Visit { at, time: 0 },
            operation: (0, Vec::new()),
            arguments: Vec::new(),
            accesses: Vec::new(),
            escapes: Escapes::default(),
            exposed: Vec::new(),
            observed: Vec::new(),
            sizes: Vec::new(),
            incoming: Vec::new(),
            initializers: FxHashMap::default(),
            locals: 0,
        }
    }

    /// The function that is judged, whichever of its callees is running.
    pub fn subject(&self) -> Subject<'m> {
        self.world.pair.side(self.side)
    }

    pub fn module(&self) -> &'m Module {
        self.frame.subject.module
    }

    pub fn instruction(&self) -> &'m Instruction {
        &self.frame.subject.body[self.visit.at.instruction]
    }

    pub fn unsupported(&self) -> Cause {
        Cause::Instruction(self.side, self.visit.at)
    }

    pub fn evaluate<T>(
        &mut self,
        evaluate: impl FnOnce(&mut Evaluator<'_, Term>) -> std::result::Result<T, Unsupported>,
    ) -> Result<T> {
        let setting = self.frame.setting;
        evaluate(&mut Evaluator::new(setting, self)).map_err(|unsupported| match unsupported {
            Unsupported::Type(ty) => Cause::Type(ty),
            Unsupported::Layout => Cause::Layout,
            Unsupported::Address | Unsupported::Malformed => self.unsupported(),
        })
    }

    /// That the present place is reached, and that a condition holds.
    pub fn here(&self, condition: Term) -> Term {
        self.state.reached.clone() & condition
    }

    pub fn fault_if(&mut self, condition: Term, violation: Violation) {
        let when = self.here(condition);
        if !when.is_false() {
            self.behaviour.faults.push(Fault { when, visit: self.visit, violation });
        }
    }

    /// Where the condition holds, a difference between the sides may be none.
    pub fn excuse_if(&mut self, condition: Term, blocker: Blocker) {
        let when = self.here(condition);
        if !when.is_false() {
            self.behaviour.excuses.push((when, blocker));
        }
    }

    /// Where the condition holds, behaviour may be undefined.
    pub fn perhaps_fault_if(&mut self, condition: Term, blocker: Blocker) {
        match self.side {
            Side::Source => self.excuse_if(condition, blocker),
            Side::Target => {
                let when = self.here(condition);
                self.behaviour.possible_faults.push((when, blocker));
            }
        }
    }

    pub fn change(&mut self, change: Change) {
        self.state.memory = Rc::make_mut(&mut self.history).after(self.state.memory, change);
    }

    /// Takes some steps only on the paths where a condition holds.
    pub fn only_if<T>(&mut self, condition: Term, steps: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.state.clone();
        self.state.reached = self.here(condition.clone());
        let result = steps(self);
        let paths = vec![(condition, self.state.memory), (true.into(), before.memory)];
        self.state = State { memory: Rc::make_mut(&mut self.history).join(paths), ..before };
        result
    }

    /// An integer or a pointer as wide as an address.
    pub fn as_address(&self, bits: &Term) -> Term {
        bits.resize(Sign::Unsigned, self.world.width)
    }
}
