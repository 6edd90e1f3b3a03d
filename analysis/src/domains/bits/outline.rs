//! The known bits and float classes of all values of a function, found from the optimistic start.
//!
//! No two bits are related here, so what is found holds however each use of `undef` is read.

use rustc_hash::{FxHashMap, FxHashSet};

use super::diagram::Node;
use super::machine::{Recorder, Term, has_term, transparent_operation, unknown};
use super::vector::{Bit, Bits};
use crate::domains::float_classes::{FloatClasses, Span};
use crate::domains::value_ranges::Ranges;
use crate::flow::{Edge, SsaFunction};
use crate::ir::{ConstantKind, Flags, InstId, Opcode, Value};
use crate::semantics::{
    Datum, Operator, Promise, Promises, Scalar, Setting, attributes_can_create_poison,
    metadata_can_create_poison,
};

/// If nothing has settled after so many passes over the function, nothing is claimed.
const MOST_PASSES: usize = 64;

#[derive(Clone)]
pub struct Outline {
    pub term: Term,
    /// Of all the lanes of a float that are not poison.
    pub classes: FloatClasses,
}

#[derive(Default)]
pub struct Outlines(FxHashMap<InstId, Outline>);

/// What attributes and metadata promise of a value.
pub fn promises(function: SsaFunction<'_>, value: Value) -> Promises {
    match value {
        Value::Argument(id) => {
            Promises::of_attributes(&function.parameter_attributes(id.as_u32() as usize))
        }
        Value::Instruction(id) => {
            let instruction = &function.body[id];
            let of_call = function
                .call_site(instruction)
                .map(|it| Promises::of_attributes(&it.result_attributes()));
            Promises::of_metadata(function.module, instruction).and(of_call.unwrap_or_default())
        }
        _ => Promises::default(),
    }
}

/// Whether something but its operation may turn an instruction's result into poison.
pub fn has_promises(function: SsaFunction<'_>, id: InstId) -> bool {
    let instruction = &function.body[id];
    let in_attributes = function.call_site(instruction).is_some_and(|site| {
        let arguments =
            (0..instruction.arguments().len()).map(|index| site.argument_attributes(index));
        arguments.chain([site.result_attributes()]).any(|it| attributes_can_create_poison(&it))
    });
    let has_fast_math = matches!(instruction.opcode, Opcode::Phi | Opcode::Call)
        && instruction.flags.intersects(Flags::POISON_GENERATING);
    in_attributes
        || has_fast_math
        || metadata_can_create_poison(instruction)
        || function.may_be_poisoned(id.into())
}

fn merged(a: &Term, b: &Term, widens: bool) -> Term {
    let (Datum::Scalar(a), Datum::Scalar(b)) = (a, b) else {
        return Datum::Members(
            a.members().iter().zip(b.members()).map(|(a, b)| merged(a, b, widens)).collect(),
        );
    };
    // A counter would lose one bit on each pass, so all above the lowest that changes go at once.
    let mut is_lost = false;
    let nodes = a.bits.nodes.iter().zip(b.bits.nodes.iter()).map(|(&old, &new)| {
        is_lost |= widens && old != new && old != Node::UNKNOWN;
        if old == new && !is_lost { old } else { Node::UNKNOWN }
    });
    let poison = if a.poison.node == b.poison.node { a.poison.clone() } else { Bit::unknown() };
    Scalar { poison, ..Scalar::new(Bits::new(&a.bits.logic, nodes)) }.into()
}

impl Outline {
    fn is_same(&self, other: &Outline) -> bool {
        let mut pairs = self.term.scalars().into_iter().zip(other.term.scalars());
        self.classes == other.classes
            && pairs.all(|(a, b)| a.bits.nodes == b.bits.nodes && a.poison.node == b.poison.node)
    }

    fn merged(&self, other: &Outline, widens: bool) -> Outline {
        Outline {
            term: merged(&self.term, &other.term, widens),
            classes: self.classes | other.classes,
        }
    }

    pub fn span(&self, is_float: bool) -> Span {
        match self.term.as_scalar().and_then(|scalar| scalar.bits.constant.clone()) {
            Some(constant) => Span::Constant(constant),
            None if is_float => Span::Classes(self.classes),
            None => Span::Integer,
        }
    }
}

impl Outlines {
    pub fn new(ranges: Ranges<'_>, setting: Setting<'_>) -> Outlines {
        let function = ranges.function;
        let (mut outlines, mut changes) =
            (Outlines::default(), FxHashMap::<InstId, u32>::default());
        let blocks = function.flow.cfg.reverse_postorder().iter();
        let order: Vec<InstId> =
            blocks.flat_map(|&block| &function.body[block].instructions).copied().collect();
        let mut stale: FxHashSet<InstId> = order.iter().copied().collect();
        for _ in 0..MOST_PASSES {
            for &id in &order {
                if !stale.remove(&id) {
                    continue;
                }
                let Some(mut new) = outlines.compute(ranges, setting, id) else { continue };
                if let Some(old) = outlines.0.get(&id) {
                    let count = changes.entry(id).or_default();
                    *count += 1;
                    new = old.merged(&new, *count > 2 && function.body[id].opcode == Opcode::Phi);
                    if new.is_same(old) {
                        continue;
                    }
                }
                outlines.0.insert(id, new);
                let users = function.users(id.into()).iter();
                let is_reachable =
                    |&&user: &&InstId| function.flow.cfg.is_reachable(function.body[user].block);
                stale.extend(users.filter(is_reachable));
            }
            if stale.is_empty() {
                return outlines;
            }
        }
        Outlines::default()
    }

    /// The outline of a value, or `None` for an instruction that the search has not come to yet.
    fn so_far(&self, ranges: Ranges<'_>, setting: Setting<'_>, value: Value) -> Option<Outline> {
        match value {
            Value::Instruction(id) => self.0.get(&id).cloned(),
            _ => of_input(ranges, setting, value),
        }
    }

    pub fn of(&self, ranges: Ranges<'_>, setting: Setting<'_>, value: Value) -> Option<Outline> {
        self.so_far(ranges, setting, value).or_else(|| of_input(ranges, setting, value))
    }

    fn compute(&self, ranges: Ranges<'_>, setting: Setting<'_>, id: InstId) -> Option<Outline> {
        let function = ranges.function;
        let instruction = &function.body[id];
        if !has_term(instruction.ty) {
            return None;
        }
        let input = of_input(ranges, setting, id.into())?;
        let computed = if instruction.opcode == Opcode::Phi && instruction.flags.is_empty() {
            let live = instruction
                .incoming()
                .filter(|&(_, from)| ranges.known.is_live(Edge { from, to: instruction.block }));
            live.filter_map(|(value, _)| self.so_far(ranges, setting, value))
                .reduce(|a, b| a.merged(&b, false))?
        } else if let Some(operation) =
            transparent_operation(function, id).filter(|it| !it.result.is_pointer())
        {
            let operands = operation.operator.operands(instruction).iter().map(|operand| {
                match operand.value {
                    // One whose width the layout does not give never gets an outline.
                    value if operand.ty.scalar().is_pointer() => of_input(ranges, setting, value),
                    value => self.so_far(ranges, setting, value),
                }
            });
            let Some(operands) = operands.collect::<Option<Vec<_>>>() else { return Some(input) };
            let terms: Vec<Term> = operands.iter().map(|it| it.term.clone()).collect();
            let term = Recorder::default().evaluate(setting, &operation, &terms);
            let classes = match operation.operator {
                _ if !FloatClasses::applies_to(instruction.ty) => FloatClasses::all(),
                Operator::Select if operation.flags.is_empty() => {
                    operands[1].classes | operands[2].classes
                }
                _ => {
                    let spans = operands
                        .iter()
                        .zip(&operation.operands)
                        .map(|(it, ty)| it.span(ty.scalar().is_float()));
                    FloatClasses::transfer(setting, &operation, &spans.collect::<Vec<_>>())
                }
            };
            Outline { term: term.unwrap_or_else(|| input.term.clone()), classes }
        } else {
            return Some(input);
        };
        let mut term = computed.term;
        if has_promises(function, id) {
            term = term.poisoned_if(&Bit::unknown());
        }
        Some(Outline {
            term: narrowed(ranges, id.into(), term),
            classes: computed.classes & input.classes,
        })
    }
}

fn narrowed(ranges: Ranges<'_>, value: Value, term: Term) -> Term {
    if !ranges.function.body.type_of(value).is_integer() {
        return term;
    }
    let Some(range) = ranges.of(value) else { return term };
    term.map(&mut |scalar| Scalar { bits: scalar.bits.within(&range), ..scalar.clone() })
}

/// What is known of a value without looking at its operands.
fn of_input(ranges: Ranges<'_>, setting: Setting<'_>, value: Value) -> Option<Outline> {
    let function = ranges.function;
    let ty = function.body.type_of(value);
    if !has_term(ty) {
        return None;
    }
    let constant = function.body.constant(value);
    if let Some(term) = constant.and_then(|it| Recorder::default().constant(setting, it)) {
        let class = |it: &Scalar<Bits>| match &it.bits.constant {
            Some(bits) if FloatClasses::applies_to(ty) => FloatClasses::of(ty, bits),
            _ => FloatClasses::all(),
        };
        return Some(Outline { classes: term.scalars().into_iter().map(class).collect(), term });
    }
    let promises = promises(function, value);
    let is_object = constant.is_some_and(|it| matches!(it.kind, ConstantKind::Global(_)))
        || function
            .body
            .definition(value)
            .is_some_and(|it| matches!(it.opcode, Opcode::Alloca | Opcode::Freeze));
    let may_be_poison = !(promises.is_noundef || is_object) || function.may_be_poisoned(value);
    let mut classes = FloatClasses::all();
    for promise in promises.of_bits {
        if let Promise::NoFpClass(mask) = promise {
            classes -= FloatClasses::from_bits_truncate(mask as u16);
        }
    }
    Some(Outline { term: narrowed(ranges, value, unknown(setting, ty, may_be_poison)?), classes })
}
