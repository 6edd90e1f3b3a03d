//! Runs a counterexample in the interpreter, which shares only the meaning of each operation with the
//! encoding. It must go the same way, value by value.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::behaviour::Violation;
use super::counterexample::{Concrete, Counterexample, Ending, Executed, Run, Stored};
use super::objects::ObjectKind;
use super::pair::{Side, Subject};
use crate::execute::{
    self, Allocator, Answer, Event, Held, Host, Interpreter, Limit, Location, Memory, ObjectId,
    Options, Pointer, Stage, Stop, Tracked,
};
use crate::ir::Module;
use crate::semantics::{BinaryOp, BitVector, Choice, ChoiceKind, Datum, Scalar, Word};
use crate::source::Name;

const MOST_STEPS: u64 = 1_000_000;

/// Plays the caller and the unknown callees of one side of a counterexample.
pub struct Script<'c> {
    counterexample: &'c Counterexample,
    run: &'c Run,
    /// Where each object starts, once it has been made.
    starts: FxHashMap<u16, Pointer>,
    replies: usize,
    executions: FxHashMap<Location, usize>,
    /// Each instruction that has run but for the terminators, with its result.
    trace: Rc<RefCell<Vec<(Location, Held)>>>,
}

impl<'c> Script<'c> {
    /// The interpreter before the first instruction of one side, and why it cannot start if it cannot.
    pub fn start(
        counterexample: &'c Counterexample,
        side: Side,
        module: &'c Module,
        function: Name,
    ) -> (Interpreter<'c>, Option<Box<Stop>>) {
        Script::start_traced(counterexample, side, module, function, Rc::default())
    }

    fn start_traced(
        counterexample: &'c Counterexample,
        side: Side,
        module: &'c Module,
        function: Name,
        trace: Rc<RefCell<Vec<(Location, Held)>>>,
    ) -> (Interpreter<'c>, Option<Box<Stop>>) {
        let run = counterexample.run(side);
        let mut addresses = Vec::new();
        for object in run.objects.values() {
            let (time, kind) = match object.kind {
                ObjectKind::Variable(name) | ObjectKind::Constant(name) => {
                    (0, execute::ObjectKind::Global(name))
                }
                ObjectKind::Function(name) => (0, execute::ObjectKind::Function(name)),
                ObjectKind::Stack(visit) => (visit.time, execute::ObjectKind::Stack(visit.at)),
                ObjectKind::Heap(visit) => {
                    (visit.time, execute::ObjectKind::Heap(visit.at, Allocator::Malloc))
                }
                ObjectKind::Anonymous | ObjectKind::NoAlias(_) | ObjectKind::ByValue(_) => continue,
            };
            addresses.push((time, (kind, object.address)));
        }
        addresses.sort_by_key(|(time, _)| *time);
        let addresses: Vec<_> = addresses.into_iter().map(|(_, address)| address).collect();
        let script = Script {
            counterexample,
            run,
            starts: FxHashMap::default(),
            replies: 0,
            executions: FxHashMap::default(),
            trace,
        };
        let options = Options { most_steps: MOST_STEPS, is_watched: true };
        let mut interpreter = Interpreter::new(module, Box::new(script), options);
        let stop = interpreter.start_hosted(function, &addresses).err();
        (interpreter, stop)
    }

    fn scalar(&self, value: &Concrete, stage: &mut Stage<'_>) -> Scalar<Tracked> {
        match value {
            Concrete::Bits(bits) => Scalar::new(bits.clone().into()),
            Concrete::Pointer { address, object } => stage.pointer(
                address.clone(),
                self.starts.get(object).map_or(ObjectId::NONE, |it| it.object),
            ),
            Concrete::Poison(width) => stage.poison(*width),
            Concrete::Undef(width) => stage.undef(*width),
            Concrete::Members(_) => stage.poison(1),
        }
    }

    fn value(&self, value: &Concrete, stage: &mut Stage<'_>) -> Datum<Tracked> {
        match value {
            Concrete::Members(members) => {
                Datum::Members(members.iter().map(|it| self.value(it, stage)).collect())
            }
            _ => self.scalar(value, stage).into(),
        }
    }

    /// Makes some objects all zeros but for the bytes that are given. A byte that cannot be written, since it
    /// is outside its object or that is dead, cannot be read either.
    fn overwrite(&self, objects: &[u16], stored: &[Stored], stage: &mut Stage<'_>) {
        for number in objects {
            let (Some(&start), Some(object)) =
                (self.starts.get(number), self.run.objects.get(number))
            else {
                continue;
            };
            stage.clear(start, object.size);
            for Stored { address, byte, .. } in stored.iter().filter(|it| it.object == *number) {
                let byte = self.scalar(byte, stage);
                stage.write(Pointer { address: *address, ..start }, byte);
            }
        }
    }

    /// What the run is expected to compute at the present execution of an instruction.
    fn expected(&self, at: Location) -> Option<&'c Executed> {
        self.run
            .steps
            .iter()
            .filter(|step| step.at == at)
            .nth(self.executions.get(&at).copied().unwrap_or(0))
    }
}

impl Host for Script<'_> {
    fn arguments(&mut self, stage: &mut Stage<'_>) -> Option<Vec<Held>> {
        for (&number, object) in &self.run.objects {
            let start = match object.kind {
                ObjectKind::Variable(name)
                | ObjectKind::Constant(name)
                | ObjectKind::Function(name) => stage.global(name),
                ObjectKind::Stack(_) | ObjectKind::Heap(_) => None,
                ObjectKind::Anonymous | ObjectKind::NoAlias(_) | ObjectKind::ByValue(_) => {
                    stage.create(object.address, object.size, object.is_on_heap)
                }
            };
            self.starts.extend(start.map(|start| (number, start)));
        }
        let numbers: Vec<u16> = self.starts.keys().copied().collect();
        self.overwrite(&numbers, &self.counterexample.memory, stage);
        for (number, start) in &self.starts {
            let object = &self.run.objects[number];
            if object.is_dead {
                stage.free(start.object);
            } else if object.is_constant || matches!(object.kind, ObjectKind::Constant(_)) {
                stage.make_constant(start.object);
            }
        }
        Some(self.counterexample.arguments.iter().map(|it| self.value(it, stage).into()).collect())
    }

    fn call(&mut self, callee: Name, _: &[Held], stage: &mut Stage<'_>) -> Answer {
        // Volatile and atomic accesses have replies too, but the interpreter makes them itself.
        let rest = self.run.replies.iter().enumerate().skip(self.replies);
        let next = rest.into_iter().find(|(_, reply)| reply.at == stage.place());
        let Some((index, reply)) =
            next.filter(|(_, it)| it.callee.is_none_or(|name| name == callee))
        else {
            return Answer::AskLibrary;
        };
        self.replies = index + 1;
        if !reply.returns {
            return Answer::Stay;
        }
        self.overwrite(&reply.overwritten, &reply.stored, stage);
        for number in &reply.freed {
            let Some(start) = self.starts.get(number) else { continue };
            stage.free(start.object);
        }
        Answer::Return(
            reply.result.as_ref().map_or(Held::Nothing, |it| self.value(it, stage).into()),
        )
    }

    fn initial_memory(&mut self, variable: Name) -> Option<Vec<u8>> {
        let kinds = [ObjectKind::Variable(variable), ObjectKind::Constant(variable)];
        let object = self.run.objects.values().find(|object| kinds.contains(&object.kind))?;
        (object.size <= execute::MOST_BYTES / 64).then(|| vec![0; object.size as usize])
    }

    fn choose(&mut self, at: Location, choice: Choice) -> Word {
        let chosen = match choice.kind {
            ChoiceKind::Freeze => {
                let frozen = self.expected(at).and_then(|step| step.value.as_ref());
                frozen
                    .and_then(|value| scalars(value).get(choice.number as usize).copied())
                    .and_then(bits_of)
            }
            ChoiceKind::Undef => None,
            _ => self.run.choices.get(&(
                at,
                self.executions.get(&at).copied().unwrap_or(0),
                choice.number,
            )),
        };
        chosen
            .filter(|it| it.width() == choice.width)
            .cloned()
            .unwrap_or_else(|| Word::from_i64(choice.width, 0))
    }

    fn watch(&mut self, event: Event<'_>, memory: &Memory) {
        let Event::Executed { at, result } = event else { return };
        // The host learns of the function's own objects from the first pointer to each.
        if let Some(Concrete::Pointer { object, .. }) =
            self.expected(at).and_then(|step| step.value.as_ref())
            && let Some(info) = result.as_pointer().and_then(|pointer| memory.info(pointer))
        {
            self.starts
                .entry(*object)
                .or_insert(Pointer { address: info.address, object: info.id });
        }
        *self.executions.entry(at).or_default() += 1;
        self.trace.borrow_mut().push((at, result.clone()));
    }
}

fn scalars(value: &Concrete) -> Vec<&Concrete> {
    match value {
        Concrete::Members(members) => members.iter().flat_map(scalars).collect(),
        _ => vec![value],
    }
}

fn bits_of(scalar: &Concrete) -> Option<&Word> {
    match scalar {
        Concrete::Bits(bits) | Concrete::Pointer { address: bits, .. } => Some(bits),
        _ => None,
    }
}

/// Whether the interpreter does on one side what the counterexample says.
pub fn confirms(counterexample: &Counterexample, side: Side, subject: Subject<'_>) -> bool {
    let trace = Rc::default();
    let (mut interpreter, stop) = Script::start_traced(
        counterexample,
        side,
        subject.module,
        subject.name(),
        Rc::clone(&trace),
    );
    // A run that only pauses has used all its steps.
    let stop = stop.or_else(|| interpreter.run(MOST_STEPS).err()).unwrap_or(Limit::Steps.into());
    let run = counterexample.run(side);
    let is_terminator = |at: Location| {
        subject
            .module
            .entity(at.function)
            .body()
            .is_some_and(|body| body[at.instruction].opcode.is_terminator())
    };
    let trace = trace.borrow();
    let actual: Vec<_> = trace.iter().filter(|(at, _)| !is_terminator(*at)).collect();
    let expected: Vec<_> = run.steps.iter().filter(|step| !is_terminator(step.at)).collect();
    if !expected
        .iter()
        .zip(&actual)
        .all(|(step, (at, value))| step.at == *at && agrees(step, value))
    {
        return false;
    }
    let has_undef = expected.iter().any(|step| step.has_undef)
        || counterexample
            .arguments
            .iter()
            .flat_map(scalars)
            .any(|it| matches!(it, Concrete::Undef(_)));
    let went_as_far = actual.len() == expected.len();
    match (&run.ending, *stop) {
        (Ending::Returns(_), Stop::Exit(_)) | (Ending::Stays(_), Stop::Abort(_)) => went_as_far,
        (Ending::Undefined(..), Stop::Undefined(_)) if went_as_far => true,
        // The interpreter follows one value of each `undef`, and does not check every attribute.
        (Ending::Undefined(_, violation), _) => {
            actual.len() >= expected.len()
                && (has_undef
                    || matches!(
                        violation,
                        Violation::Attribute(_) | Violation::Bundle | Violation::Misaligned
                    ))
        }
        _ => false,
    }
}

fn agrees(step: &Executed, actual: &Held) -> bool {
    if step.has_undef {
        return true;
    }
    let Some(expected) = &step.value else { return true };
    let actual = actual.datum();
    scalars(expected).into_iter().zip(actual.scalars()).all(|(expected, actual)| {
        match bits_of(expected) {
            None => actual.poison.value,
            Some(bits) => {
                let differing = bits.binary(BinaryOp::Xor, &actual.bits.word);
                !actual.poison.value
                    && differing.binary(BinaryOp::And, &actual.bits.mask()) == differing
            }
        }
    })
}
