//! The bits, classes, poison and flags of a value, and what may replace it.

use dashu_int::IBig;
use itertools::Itertools;

use super::{Explanation, Position, Status};
use crate::attributor::{Context, Exploration};
use crate::domains::{
    FlagState, FloatClasses, Grounds, Knowledge, Lane, Poison, Range, Replacement, Values,
};
use crate::flow::Point;
use crate::ir::{ConstantKind, InstId, Opcode, Value};
use crate::semantics::PoisonCause;

/// How many lanes or origins are named.
const MOST_NAMED: usize = 4;

pub fn explain(context: &Context<'_>, position: Position) -> Vec<Explanation> {
    let (written, user) = match position {
        Position::Value { value, user } if value.is_local() => (value, user),
        Position::Instruction(id) if context.function.written[id].name.is_some() => {
            (id.into(), None)
        }
        _ => return Vec::new(),
    };
    let Some(point) = context.point_for(written, user) else { return Vec::new() };
    let memory = context.memory_dependence();
    let wording = Wording {
        context,
        values: context.values(&memory),
        value: context.function.resolve(written),
        point,
    };
    let definition = written.as_instruction();
    let mut rows = Vec::new();
    rows.extend(definition.and_then(|id| wording.replacement(id)));
    if let Some(known) = wording.values.knowledge(wording.value, point) {
        let is_replaced = !rows.is_empty();
        if !is_replaced {
            rows.extend(wording.bits(&known));
        }
        rows.extend(wording.poison(&known.poison));
    }
    if user.is_none()
        && let Some(id) = definition
    {
        rows.extend(wording.flags(id));
    }
    if written == wording.value {
        rows.extend(wording.demanded());
    }
    rows
}

struct Wording<'c, 'a> {
    context: &'c Context<'a>,
    values: Values<'c>,
    value: Value,
    point: Point,
}

/// "0000??00", from the highest bit down, with a long run as "(24 × 0)".
fn pattern(digits: impl DoubleEndedIterator<Item = char>) -> String {
    let runs = digits.rev().dedup_with_count();
    runs.map(|(count, digit)| {
        if count > 8 { format!("({count} × {digit})") } else { digit.to_string().repeat(count) }
    })
    .collect()
}

/// What a lane's bits say that `range` does not.
fn lane_facts(lane: &Lane, range: Option<&Range>) -> Vec<String> {
    let mut facts = Vec::new();
    if let Some(value) = lane.range.as_constant() {
        let is_new = range.is_none_or(|range| range.as_constant() != Some(value));
        if is_new {
            facts.push(format!("is {}", lane.range));
        }
        return facts;
    }
    let high = lane.bits.iter().rev().take_while(|bit| bit.is_some()).count();
    let has_low_bits = lane.bits.iter().flatten().count() > high;
    let is_narrower =
        !lane.range.is_full() && range.is_none_or(|range| lane.range.count() < range.count());
    if has_low_bits || is_narrower && high > 0 {
        let digits = lane.bits.iter().map(|bit| bit.map_or('?', |bit| if bit { '1' } else { '0' }));
        facts.push(format!("is `{}`", pattern(digits)));
    }
    if lane.sign_bits > 1 && high == 0 {
        facts.push(format!("has {} sign bits", lane.sign_bits));
    }
    // The bits alone bound a value, between all unknown ones clear and all set.
    let unknown = lane.bits.iter().enumerate().filter(|(_, bit)| bit.is_none());
    let span: IBig = unknown.map(|(index, _)| IBig::ONE << index).sum();
    if is_narrower && *lane.range.count() <= span {
        facts.push(format!("is in {}", lane.range).replace("in not", "not"));
    }
    match (lane.has_at_most_one_bit && lane.range.count() > &3.into(), lane.is_non_zero) {
        (true, true) => facts.push("is a power of two".to_owned()),
        (true, false) => facts.push("is a power of two or zero".to_owned()),
        (false, true) if lane.range.contains(&0.into()) => facts.push("is not zero".to_owned()),
        _ => {}
    }
    facts
}

fn class_facts(classes: FloatClasses) -> Option<String> {
    let named = [
        (FloatClasses::NAN, "NaN"),
        (FloatClasses::INFINITE, "infinite"),
        (FloatClasses::NEGATIVE - FloatClasses::NZERO, "below zero"),
        (FloatClasses::PSUB | FloatClasses::PNORM | FloatClasses::PINF, "above zero"),
        (FloatClasses::ZERO, "zero"),
        (FloatClasses::NZERO, "-0"),
        (FloatClasses::SUBNORMAL, "subnormal"),
    ];
    let (mut said, mut words) = (FloatClasses::empty(), Vec::new());
    for (group, word) in named {
        if !classes.intersects(group) && !said.contains(group) {
            said |= group;
            words.push(word);
        }
    }
    (!words.is_empty() && !classes.is_empty()).then(|| format!("is never {}", words.join(", nor ")))
}

impl Wording<'_, '_> {
    fn spell(&self, value: Value) -> String {
        let function = self.context.function;
        let variable = value.as_instruction().and_then(|id| function.variable_of(id));
        format!("`{}`", function.written.spell(variable.map_or(value, Value::from)))
    }

    fn with_conditions(&self, mut row: Explanation, conditions: Vec<InstId>) -> Explanation {
        for (index, id) in conditions.into_iter().enumerate() {
            let origin = &self.context.function.written[id];
            let (what, subject) = match origin.opcode {
                Opcode::Call => ("assumption of", origin.operand(1)),
                _ => ("branch on", origin.operand(0)),
            };
            let lead = if index == 0 { ", given" } else { " and" };
            row = row
                .then(format!("{lead} the {what} {}", self.spell(subject)))
                .at(self.context, origin.opcode_span);
        }
        row
    }

    fn replacement(&self, id: InstId) -> Option<Explanation> {
        let (found, grounds) = self.values.replacement(id)?;
        let (function, definition) = (self.context.function, &self.context.function.written[id]);
        let what = match &found {
            Replacement::Constant(constant) if constant.kind == ConstantKind::Poison => {
                return None;
            }
            Replacement::Constant(constant) => format!("`{constant}`"),
            Replacement::Value(value) => self.spell(*value),
        };
        let row = Explanation::new("Simplifies", Status::Known, format!("to {what}"));
        Some(match (grounds, definition.opcode) {
            (Grounds::Range, _) => return None,
            (Grounds::Copy, Opcode::Load) => row.then(", which is what the memory holds"),
            (Grounds::Copy, Opcode::Phi) => row.then(", which every live edge brings"),
            (Grounds::Copy, Opcode::Call) => row.then(", its `returned` argument"),
            (Grounds::Copy, Opcode::Select) => row.then(", which it always chooses"),
            (Grounds::Copy, _) => row.then(", to which it adds nothing"),
            (Grounds::Twin, _) => row.then(", which computes the same from the same operands"),
            (Grounds::Bits, _) => {
                let conditions = self.values.conditions_behind(id, &found);
                let computed = definition
                    .operands
                    .iter()
                    .filter(|it| function.written.definition(it.value).is_some());
                let row = match (
                    self.operand_facts(id),
                    computed.map(|it| self.spell(it.value)).unique().join(" and "),
                ) {
                    _ if !conditions.is_empty() => row,
                    (Some(facts), _) => row.then(facts),
                    (None, names) if names.is_empty() => row.then(", whatever its operands are"),
                    (None, names) => row.then(format!(", by the definition of {names}")),
                };
                self.with_conditions(row, conditions)
            }
        })
    }

    /// ", because `%a` is `???????1`".
    fn operand_facts(&self, id: InstId) -> Option<String> {
        let function = self.context.function;
        let operands =
            function.written.instructions.get(id)?.operands.iter().filter(|it| it.value.is_local());
        let facts = operands.map(|it| it.value).unique().take(MOST_NAMED).filter_map(|operand| {
            let known = self.values.knowledge(function.resolve(operand), function.point_of(id))?;
            let fact = match (&*known.lanes, known.classes) {
                ([Some(lane)], _) => lane_facts(lane, None).into_iter().next()?,
                (_, classes) => class_facts(classes?)?,
            };
            Some(format!("{} {fact}", self.spell(operand)))
        });
        let facts = facts.collect_vec();
        (!facts.is_empty()).then(|| format!(", because {}", facts.join(" and ")))
    }

    fn bits(&self, known: &Knowledge) -> Option<Explanation> {
        let function = self.context.function;
        let range = self.context.get::<Exploration>().range(function, self.value, self.point);
        let of_lane = |lane: &Option<Lane>| match lane {
            Some(lane) => lane_facts(lane, range.as_ref()).join(", and "),
            None => "is poison".to_owned(),
        };
        let (title, text) = match (&*known.lanes, known.classes) {
            (_, Some(classes)) => ("Float classes", class_facts(classes)?),
            ([], _) | ([None], _) => return None,
            ([only], _) => ("Bits", of_lane(only)),
            ([first, rest @ ..], _) if rest.iter().all(|it| it == first) => {
                let facts = of_lane(first);
                if facts.is_empty() {
                    return None;
                }
                ("Bits", format!("each lane {facts}"))
            }
            (lanes, _) => {
                let telling =
                    lanes.iter().map(of_lane).enumerate().filter(|(_, facts)| !facts.is_empty());
                (
                    "Bits",
                    telling
                        .take(2 * MOST_NAMED)
                        .map(|(index, facts)| format!("lane {index} {facts}"))
                        .join("; "),
                )
            }
        };
        if text.is_empty() {
            return None;
        }
        let mut row = Explanation::new(title, Status::Known, text);
        let conditions = self.values.conditions_of(self.value, self.point, known);
        if conditions.is_empty()
            && let Some(id) = self.value.as_instruction()
        {
            row = row.then(match function.body[id].opcode {
                Opcode::Phi => ", as is all that its live edges bring".to_owned(),
                opcode => self
                    .operand_facts(id)
                    .unwrap_or_else(|| format!(", whatever the `{opcode}` is given")),
            });
        }
        Some(self.with_conditions(row, conditions))
    }

    fn poison(&self, poison: &Poison) -> Option<Explanation> {
        let body = self.context.function.body;
        let (lead, origins) = match poison {
            Poison::Never => return None,
            Poison::Always(origins) => ("always", origins),
            // Almost any input may be poison, so that is said only beside a cause.
            Poison::Possible(origins) if origins.iter().all(|(_, cause)| cause.is_none()) => {
                return None;
            }
            Poison::Possible(origins) => ("possible", origins),
        };
        let mut row = Explanation::new("Poison", Status::Known, lead);
        let is_always = matches!(poison, Poison::Always(_));
        let named = origins
            .iter()
            .filter(|it| !is_always || it.1.is_some())
            .sorted_by_key(|it| it.1.is_none());
        for (index, &(value, cause)) in named.take(MOST_NAMED).enumerate() {
            let name = self.spell(value);
            let event = match cause {
                Some(PoisonCause::Flag(flag)) => {
                    format!("{name} breaks its `{}`", flag.words().join(" "))
                }
                Some(PoisonCause::OversizedShift) => format!("{name} shifts by its width or more"),
                Some(PoisonCause::OutOfRange) => {
                    format!("{name} converts a float that does not fit")
                }
                Some(PoisonCause::NoSuchLane) => format!("{name} names a lane that is not there"),
                Some(PoisonCause::Argument) => {
                    format!("{name} is given the value that its flag rules out")
                }
                None => format!("{name} is poison"),
            };
            let link = match (index, is_always) {
                (0, true) => ", since",
                (0, false) => ", if",
                _ => " or",
            };
            row = row.then(format!("{link} {event}"));
            if value != self.value
                && cause.is_some()
                && let Some(definition) = body.definition(value)
            {
                row = row.at(self.context, definition.anchor());
            }
        }
        Some(row)
    }

    fn flags(&self, id: InstId) -> Option<Explanation> {
        let flags = self.values.flags(id);
        let states = [
            (FlagState::Proven, "proven"),
            (FlagState::Absent, "provable but absent"),
            (FlagState::Promised, "only promised"),
        ];
        let sentences = states.into_iter().filter_map(|(wanted, verdict)| {
            let own = flags.iter().filter(|(_, state)| *state == wanted);
            let words = own
                .flat_map(|(flag, _)| flag.words())
                .map(|word| format!("`{word}`"))
                .collect_vec();
            let verb = if words.len() == 1 { "is" } else { "are" };
            (!words.is_empty()).then(|| format!("{} {verb} {verdict}", words.join(" and ")))
        });
        let text = sentences.collect_vec().join("; ");
        if text.is_empty() {
            return None;
        }
        let has_promise = flags.iter().any(|(_, state)| *state == FlagState::Promised);
        let reason = if has_promise { None } else { self.operand_facts(id) };
        Some(Explanation::new("Flags", Status::Known, text + &reason.unwrap_or_default()))
    }

    fn demanded(&self) -> Option<Explanation> {
        let demanded = self.values.demanded_bits(self.value).filter(|bits| bits.contains(&true))?;
        let digits = demanded.into_iter().map(|is_demanded| if is_demanded { '1' } else { '0' });
        let text =
            format!("only `{}`, since the others make no difference to any user", pattern(digits));
        Some(Explanation::new("Demanded bits", Status::Known, text))
    }
}
