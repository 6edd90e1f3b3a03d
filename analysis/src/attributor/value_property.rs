//! The shape of every AA that gives a value a strength: an alignment, a number of bytes, or just
//! 1 for "holds". A merge has the least strength of its inputs, and 0 means that nothing is known.
//!
//! The state keeps only what crosses calls. Any other value is worked out when it is asked for, by
//! a short walk back through its definition.

use std::marker::PhantomData;

use rustc_hash::FxHashMap;

use super::context::{Context, Direction};
use super::deduction::{Deduction, Slot};
use super::exploration::Exploration;
use super::function_property::Holds;
use super::no_unwind::NoUnwind;
use super::solver::{AbstractAttribute, Kind};
use super::will_return::WillReturn;
use crate::flow::{Edge, Point};
use crate::ir::{
    ArgumentId, Attr, AttributeSet, AttributeValue, BlockId, Flags, Function, InstId, Instruction,
    Opcode, Takes, Type, Value,
};
use crate::semantics::metadata_can_create_poison;
use crate::source::Name;

/// The strength of a value that never comes to be, such as the result of a call that never returns.
pub const VACUOUS: u64 = u64::MAX;

/// How many definitions one question may visit, and how far into a function its uses are followed.
const MOST_STEPS: usize = 200;

pub const CALLS_RETURN: Kind = Kind::of::<Holds<WillReturn>>();
pub const CALLS_DO_NOT_UNWIND: Kind = Kind::of::<Holds<NoUnwind>>();

pub trait ValueProperty: Send + Sync + Sized + 'static {
    const ATTRIBUTE: Attr;
    /// Whether a phi may be assumed to have it while its own cycle is examined.
    const IS_INDUCTIVE: bool = true;
    /// Whether it is still true of a result once the function has returned.
    const OUTLIVES_CALL: bool = true;
    /// Whether the attribute makes poison undefined behaviour. A strength says nothing of poison.
    const FORBIDS_POISON: bool = false;
    /// Every one reads whether calls come back, to find the uses that are certain.
    const READS: &'static [Kind] = &[CALLS_RETURN, CALLS_DO_NOT_UNWIND];

    fn applies_to(ty: Type) -> bool {
        ty.is_pointer()
    }

    /// The strength that a value has by the way it is made. Merges and calls are handled already.
    fn of_definition(query: &mut Query<'_, '_, Self>, value: Value, point: Point) -> u64;

    /// The strength that a pointer must have, or else this access at an offset from it is undefined.
    fn needed_by_access(context: &Context<'_>, access: &Instruction, offset: i64) -> u64;

    /// Whether a value keeps its strength when it passes a position with these attributes.
    fn survives(_context: &Context<'_>, _attributes: &AttributeSet<'_>) -> bool {
        true
    }

    /// Whether what an argument or a call's result has at first, it has throughout the function.
    fn lasts(_context: &Context<'_>, _value: Value) -> bool {
        true
    }

    /// Whether a strength means the same in a callee as in the function that passes the value.
    fn means_the_same_in(_context: &Context<'_>, _callee: &Function) -> bool {
        true
    }

    /// Whether the attribute may be written at a slot for which it is proven.
    fn may_be_written(_context: &Context<'_>, _slot: Slot) -> bool {
        true
    }
}

pub fn written<P: ValueProperty>(attributes: &AttributeSet<'_>) -> u64 {
    attributes.integer(P::ATTRIBUTE).unwrap_or(attributes.has(P::ATTRIBUTE).into())
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    Written,
    /// Every call of the function runs this instruction.
    Use(InstId),
    CallSites,
}

pub struct Bounds<P> {
    pub arguments: Box<[(u64, Basis)]>,
    pub result: u64,
    pub weakest_return: Option<InstId>,
    /// What is passed to each callee with local linkage. A callee that is absent gets `VACUOUS`.
    passed: FxHashMap<Name, Box<[u64]>>,
    property: PhantomData<P>,
}

pub struct Query<'q, 'a, P> {
    pub context: &'q Context<'a>,
    arguments: &'q [(u64, Basis)],
    open_phis: Vec<InstId>,
    steps_left: usize,
    property: PhantomData<P>,
}

fn ask<P: ValueProperty>(
    context: &Context<'_>,
    arguments: &[(u64, Basis)],
    value: Value,
    point: Point,
) -> u64 {
    let mut query = Query::<P> {
        context,
        arguments,
        open_phis: Vec::new(),
        steps_left: MOST_STEPS,
        property: PhantomData,
    };
    if P::applies_to(context.function.body.type_of(value)) { query.of(value, point) } else { 0 }
}

impl<P: ValueProperty> Query<'_, '_, P> {
    pub fn of(&mut self, value: Value, point: Point) -> u64 {
        let Some(steps_left) = self.steps_left.checked_sub(1) else { return 0 };
        self.steps_left = steps_left;
        let function = self.context.function;
        if P::FORBIDS_POISON && function.may_be_poisoned(value) {
            return 0;
        }
        let inherited = match value {
            Value::Argument(id) if P::lasts(self.context, value) => {
                self.arguments[id.as_u32() as usize].0
            }
            Value::Instruction(id) if function.body[id].opcode == Opcode::Phi => self.of_phi(id),
            Value::Instruction(id) if P::lasts(self.context, value) => {
                self.of_call(&function.body[id])
            }
            _ => 0,
        };
        inherited.max(P::of_definition(self, value, point))
    }

    /// The weaker of a `select`'s two choices.
    pub fn of_choices(&mut self, select: &Instruction, point: Point) -> u64 {
        self.of(select.operand(1), point).min(self.of(select.operand(2), point))
    }

    fn of_phi(&mut self, id: InstId) -> u64 {
        let phi = &self.context.function.body[id];
        if self.open_phis.contains(&id) {
            return if P::IS_INDUCTIVE { VACUOUS } else { 0 };
        } else if !phi.flags.is_empty() {
            return 0;
        }
        let exploration = self.context.get::<Exploration>();
        self.open_phis.push(id);
        let mut weakest = VACUOUS;
        for (value, from) in phi
            .incoming()
            .filter(|&(_, from)| exploration.is_edge_live(Edge { from, to: phi.block }))
        {
            weakest = weakest.min(self.of(value, Point::end_of(from)));
            if weakest == 0 {
                break;
            }
        }
        self.open_phis.pop();
        weakest
    }

    fn of_call(&self, call: &'_ Instruction) -> u64 {
        let Some(site) = self.context.function.module.call_site(self.context.function.body, call)
        else {
            return 0;
        };
        let is_plain =
            !call.flags.intersects(Flags::POISON_GENERATING) && !metadata_can_create_poison(call);
        let proven = self.context.callee::<Bounds<P>>(&site).map(|callee| callee.result);
        let written = written::<P>(&site.result_attributes());
        let attributes = (*site.call.result_attributes).into();
        match proven {
            Some(proven) if is_plain && P::survives(self.context, &attributes) => {
                written.max(proven)
            }
            _ => written,
        }
    }
}

impl<P: ValueProperty> AbstractAttribute for Bounds<P> {
    const PASSES: &'static [Direction] = &[Direction::BottomUp, Direction::TopDown];
    const READS: &'static [Kind] = P::READS;

    fn optimistic(_: &Context<'_>) -> Self {
        Bounds {
            arguments: Box::default(),
            result: VACUOUS,
            weakest_return: None,
            passed: FxHashMap::default(),
            property: PhantomData,
        }
    }

    fn update(context: &Context<'_>) -> Self {
        let function = context.function;
        let mut state = Bounds { arguments: arguments::<P>(context), ..Self::optimistic(context) };
        let result_attributes = AttributeSet::from(&*function.header.result_attributes);
        for (id, instruction) in context.live_instructions() {
            let strength =
                |value| ask::<P>(context, &state.arguments, value, function.point_of(id));
            if instruction.opcode == Opcode::Ret {
                let is_kept = P::OUTLIVES_CALL && P::survives(context, &result_attributes);
                let returned = if is_kept { strength(instruction.operand(0)) } else { 0 };
                if returned < state.result {
                    (state.result, state.weakest_return) = (returned, Some(id));
                }
            }
            let Some(name) =
                function.body.callee(instruction).filter(|name| context.is_local_callee(*name))
            else {
                continue;
            };
            let Some(site) = function.call_site(instruction) else { continue };
            let crosses = site.callee.is_some_and(|callee| P::means_the_same_in(context, callee));
            let passed = instruction.arguments().iter().enumerate().map(|(index, argument)| {
                let attributes = site.argument_attributes(index);
                let is_kept =
                    crosses && P::survives(context, &attributes) && !attributes.passes_by_value();
                if is_kept { strength(argument.value) } else { 0 }
            });
            let passed: Box<[u64]> = passed.collect();
            let all = state.passed.entry(name).or_insert_with(|| passed.clone());
            all.iter_mut().zip(passed).for_each(|(all, one)| *all = one.min(*all));
        }
        state
    }

    fn differs_for_callers(&self, other: &Self) -> bool {
        self.result != other.result
    }

    fn differs_for_callees(&self, other: &Self) -> bool {
        self.passed != other.passed
    }

    fn manifest(&self, context: &Context<'_>, deductions: &mut Vec<Deduction>) {
        // Such a function may be called with anything, where the file has no call.
        if P::FORBIDS_POISON && context.function.attributes().has(Attr::Speculatable) {
            return;
        }
        let arguments = self.arguments.iter().enumerate();
        let arguments = arguments.map(|(index, (strength, _))| (Slot::Argument(index), *strength));
        for (slot, strength) in arguments.chain([(Slot::Result, self.result)]) {
            if P::may_be_written(context, slot) {
                deductions.extend(deduction::<P>(slot, strength));
            }
        }
    }
}

impl<P: ValueProperty> Bounds<P> {
    pub fn strength(&self, context: &Context<'_>, value: Value, point: Point) -> u64 {
        ask::<P>(context, &self.arguments, value, point)
    }
}

/// The attribute that says a strength, unless there is nothing to say.
pub fn deduction<P: ValueProperty>(slot: Slot, strength: u64) -> Option<Deduction> {
    let value = match (P::ATTRIBUTE.takes(), strength) {
        (_, 0 | VACUOUS) | (Takes::Alignment, 1) => return None,
        (Takes::None, _) => AttributeValue::None,
        _ => AttributeValue::Integer(strength),
    };
    Some(Deduction { slot, attribute: P::ATTRIBUTE, value })
}

/// The strength of each argument: as written, as its certain uses need, or as all callers pass.
fn arguments<P: ValueProperty>(context: &Context<'_>) -> Box<[(u64, Basis)]> {
    let function = context.function;
    let parameters = &function.header.parameters;
    let mut arguments: Box<[_]> = (0..parameters.len())
        .map(|index| (written::<P>(&function.parameter_attributes(index)), Basis::Written))
        .collect();
    let mut raise = |index: usize, strength, basis| {
        let is_own = P::applies_to(parameters[index].ty)
            && !function.parameter_attributes(index).passes_by_value();
        if strength > arguments[index].0 && is_own {
            arguments[index] = (strength, basis);
        }
    };
    if parameters.iter().any(|parameter| parameter.ty.is_pointer()) {
        for id in context.certain_instructions() {
            if let Some((argument, offset)) = accessed_argument(context, &function.body[id]) {
                raise(
                    argument.as_u32() as usize,
                    P::needed_by_access(context, &function.body[id], offset),
                    Basis::Use(id),
                );
            }
        }
    }
    let callers = context
        .is_top_down()
        .then(|| context.live_callers::<Bounds<P>>())
        .flatten()
        .unwrap_or_default();
    for index in 0..parameters.len() {
        let passed = |caller: &&Bounds<P>| {
            caller
                .passed
                .get(&context.name())
                .map_or(VACUOUS, |passed| passed.get(index).copied().unwrap_or(0))
        };
        raise(index, callers.iter().map(passed).min().unwrap_or(0), Basis::CallSites);
    }
    arguments
}

/// The argument that a plain access goes through, and its offset within the same object.
fn accessed_argument(context: &Context<'_>, access: &Instruction) -> Option<(ArgumentId, i64)> {
    let function = context.function;
    let (mut pointer, mut offset) = (function.effects(access).dereferenced()?.0.value, 0i64);
    for _ in 0..MOST_STEPS {
        match pointer {
            Value::Argument(id) => return Some((id, offset)),
            Value::Instruction(id) if function.body[id].flags.contains(Flags::INBOUNDS) => {
                (pointer, offset) =
                    (function.body[id].operand(0), offset.checked_add(function.gep_offset(id)?)?);
            }
            _ => break,
        }
    }
    None
}

impl Context<'_> {
    fn is_local_callee(&self, name: Name) -> bool {
        self.function.module.function(name).is_some_and(|callee| callee.global.linkage.is_local())
    }

    /// The first instructions that every call of the function runs.
    fn certain_instructions(&self) -> Vec<InstId> {
        let function = self.function;
        let mut certain = Vec::new();
        let mut block = BlockId::ENTRY;
        loop {
            for (id, instruction) in function.body.instructions_of(block) {
                certain.push(id);
                let effects = function.effects(instruction);
                let comes_back = match effects.call_site() {
                    Some(site) => {
                        self.call_has::<WillReturn>(site) && self.call_has::<NoUnwind>(site)
                    }
                    None => !effects.may_not_return(),
                };
                let may_stop = !comes_back || effects.is_volatile();
                if may_stop || certain.len() == MOST_STEPS {
                    return certain;
                }
            }
            match function.body.terminator(block).map(|branch| (branch.opcode, &*branch.labels)) {
                Some((Opcode::Br, [next])) => block = next.block,
                _ => return certain,
            }
        }
    }
}
