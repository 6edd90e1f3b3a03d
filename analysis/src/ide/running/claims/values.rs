//! What a hover or an action would say of each instruction: its bits, its flags, what may replace it,
//! and whether it is a dead store.

use rustc_hash::FxHashMap;

use super::Check;
use crate::alias::Fate;
use crate::attributor::Context;
use crate::domains::{FlagState, FloatClasses, Knowledge, Poison, Replacement};
use crate::execute::Held;
use crate::flow::SsaFunction;
use crate::ir::{Constant, ConstantKind, Flags, InstId, Value};
use crate::semantics::{Folded, Is, Operation, Setting, Sign, Word, fold};

pub(super) struct ValueClaims {
    knowledge: Option<Knowledge>,
    replacement: Option<Replacement>,
    flags: Flags,
    pub is_dead_store: bool,
}

/// The latest value of each argument and instruction in one call, if it is a plain scalar.
pub(super) type Latest = FxHashMap<Value, Option<Word>>;

impl ValueClaims {
    pub fn of(context: &Context<'_>) -> FxHashMap<InstId, ValueClaims> {
        let (function, memory) = (context.function, context.memory_dependence());
        let values = context.values(&memory);
        let claims = function.written.instructions.keys().filter_map(|id| {
            let point = context.point_for(id.into(), None)?;
            let proven = values.flags(id).into_iter().filter(|it| it.1 != FlagState::Promised);
            let knowledge =
                if function.contains(id) { values.knowledge(id.into(), point) } else { None };
            let claims = ValueClaims {
                knowledge,
                replacement: values.replacement(id).map(|(replacement, _)| replacement),
                flags: proven.map(|(flag, _)| flag).collect(),
                is_dead_store: matches!(memory.fate(id), Some(Fate::Dead(_))),
            };
            Some((id, claims))
        });
        claims.collect()
    }

    pub fn check(
        &self,
        function: SsaFunction<'_>,
        id: InstId,
        result: &Held,
        latest: &Latest,
    ) -> Check {
        self.check_flags(function, id, latest)?;
        let Some(word) = result.as_word() else { return Ok(()) };
        if let Some(Knowledge { lanes, classes, poison }) = &self.knowledge {
            let is_poison = matches!(poison, Poison::Always(_));
            if is_poison
                || !lanes.iter().all(|lane| lane.as_ref().is_some_and(|it| it.allows(&word)))
            {
                return Err("a value breaks its known bits");
            }
            if classes.is_some_and(|it| !it.contains(FloatClasses::of(function.body[id].ty, &word)))
            {
                return Err("a float is in none of its classes");
            }
        }
        let is_same = match &self.replacement {
            Some(Replacement::Value(other)) => {
                latest.get(other).is_none_or(|it| it.as_ref() == Some(&word))
            }
            Some(Replacement::Constant(constant)) => match &constant.kind {
                ConstantKind::Integer(value) => *value == word.value(Sign::Unsigned),
                ConstantKind::Float(bits) => Some(*bits) == word.to_u128(),
                kind => *kind != ConstantKind::Poison,
            },
            None => true,
        };
        if is_same { Ok(()) } else { Err("a value differs from its replacement") }
    }

    fn check_flags(&self, function: SsaFunction<'_>, id: InstId, latest: &Latest) -> Check {
        let (body, instruction) = (function.written, &function.written[id]);
        if self.flags.is_empty() {
            return Ok(());
        }
        let Some(operation) = Operation::of(body, instruction) else { return Ok(()) };
        let operands =
            instruction.operands.iter().map(|operand| match body.constant(operand.value) {
                Some(constant) => constant.as_unsigned().map(|_| constant.clone()),
                None => Some(Constant::integer(
                    operand.ty,
                    latest.get(&operand.value)?.as_ref()?.value(Sign::Unsigned),
                )),
            });
        let Some(operands) = operands.collect::<Option<Vec<_>>>() else { return Ok(()) };
        let is_poison = |flags| {
            let operation = Operation { flags, ..operation.clone() };
            match fold(Setting::default(), &operation, &operands.iter().collect::<Vec<_>>()) {
                Some(Folded::Value(Is(result))) => result.as_scalar().is_some_and(|it| it.poison),
                _ => false,
            }
        };
        if is_poison(self.flags) && !is_poison(instruction.flags - self.flags) {
            return Err("a proven flag is broken");
        }
        Ok(())
    }
}
