//! What the analyses claim of one function, and the checks that need no history.

use dashu_int::IBig;
use rustc_hash::FxHashMap;

use crate::attributor::{self, Context, Exploration, Slot};
use crate::domains::Range;
use crate::execute::{Held, Life, Memory, ObjectKind};
use crate::flow::{Edge, LoopId};
use crate::ir::{Attr, Attribute, AttributeSet, InstId, MemoryEffects, Type};
use crate::parallel::{self, Evidence};
use crate::semantics::{Promises, Sign};

/// The error says which claim is broken.
pub type Check = Result<(), &'static str>;

pub(super) struct Claims<'a> {
    pub context: Context<'a>,
    pub effects: MemoryEffects,
    /// For each loop whose iterations share no written memory, the `alloca`s of which each has its own.
    pub independent: FxHashMap<LoopId, Vec<InstId>>,
    /// Each loop's bound on its trips, by `LoopId`.
    pub max_trips: Vec<Option<IBig>>,
    /// The edges that run-time checks are proven not to take.
    pub ruled_out: Vec<Edge>,
    attributes: Vec<(Slot, Attribute)>,
    ranges: FxHashMap<InstId, Option<Range>>,
}

impl<'a> Claims<'a> {
    pub fn of(context: Context<'a>) -> Claims<'a> {
        let deductions = context.deductions().into_iter();
        let attributes =
            deductions.map(|it| (it.slot, Attribute::implied(it.attribute, it.value))).collect();
        let verdicts = context.function.flow.loops().iter().zip(parallel::judge(&context));
        let independent = verdicts.filter_map(|(id, verdict)| match verdict.evidence {
            Evidence::NoDependence { private, .. } => Some((id, private)),
            _ => None,
        });
        let mut claims = Claims {
            effects: MemoryEffects::ANY,
            independent: independent.collect(),
            max_trips: context
                .judge_loops(|_| true)
                .map(|it| it.verdict().max_trips.clone())
                .collect(),
            ruled_out: ruled_out(&context),
            attributes,
            ranges: FxHashMap::default(),
            context,
        };
        let effects = claims.at(Slot::Function).memory();
        claims.effects = effects;
        claims
    }

    pub fn at(&self, wanted: Slot) -> AttributeSet<'_> {
        let mut set = AttributeSet::default();
        let own = self.attributes.iter().filter(|(slot, _)| *slot == wanted);
        own.for_each(|(_, attribute)| set.add(std::slice::from_ref(attribute)));
        set
    }

    pub fn has(&self, attribute: Attr) -> bool {
        self.at(Slot::Function).has(attribute)
    }

    pub fn check_entry(&self, arguments: &[Held], memory: &Memory) -> Check {
        if self.context.get::<Exploration>().is_dead {
            return Err("a dead function runs");
        }
        let parameters = &self.context.function.header.parameters;
        for (index, (value, parameter)) in arguments.iter().zip(parameters).enumerate() {
            if !self.allow(Slot::Argument(index), value, parameter.ty, memory) {
                return Err("an argument breaks a deduced attribute");
            }
        }
        Ok(())
    }

    pub fn check_return(&self, arguments: &[Held], result: &Held, memory: &Memory) -> Check {
        if self.has(Attr::NoReturn) {
            return Err("a `noreturn` function returns");
        }
        if !self.allow(Slot::Result, result, self.context.function.header.result, memory) {
            return Err("a result breaks a deduced attribute");
        }
        for (index, argument) in arguments.iter().enumerate() {
            if self.at(Slot::Argument(index)).has(Attr::Returned)
                && let (Some(passed), Some(returned)) = (argument.as_bits(), result.as_bits())
                && passed != returned
            {
                return Err("a `returned` argument is not the result");
            }
        }
        Ok(())
    }

    fn allow(&self, slot: Slot, value: &Held, ty: Type, memory: &Memory) -> bool {
        let promises = Promises::of_attributes(&self.at(slot));
        let (Some(word), Some(pointer)) = (value.as_word(), value.as_pointer()) else {
            return value.flaw().is_none() || !self.at(slot).has(Attr::NoUndef);
        };
        let bytes_behind = memory.info(pointer).map_or(0, |object| match object.kind {
            ObjectKind::External(_) | ObjectKind::Function(_) => u64::MAX,
            _ if matches!(object.life, Life::Freed(_)) => 0,
            _ => object.size.saturating_sub(pointer.address.wrapping_sub(object.address)),
        });
        promises.dereferenceable <= bytes_behind
            && !promises.of_bits.iter().any(|promise| promise.is_broken_by(ty, &word))
    }

    pub fn check_result(&mut self, id: InstId, result: &Held) -> Check {
        let (function, exploration) = (self.context.function, self.context.get::<Exploration>());
        if !exploration.can_run(function, id) {
            return Err("a dead instruction runs");
        }
        let range = self.ranges.entry(id).or_insert_with(|| {
            exploration.range(
                function,
                function.resolve(id.into()),
                self.context.point_for(id.into(), None)?,
            )
        });
        match (range, result.as_word()) {
            (Some(range), Some(word)) if !range.contains(&word.value(Sign::Unsigned)) => {
                Err("a value is out of its range")
            }
            _ => Ok(()),
        }
    }

    pub fn is_promoted(&self, alloca: InstId) -> bool {
        let function = self.context.function;
        function
            .users(alloca.into())
            .iter()
            .all(|&user| crate::semantics::is_lifetime_marker(function.body, &function.body[user]))
    }
}

fn ruled_out(context: &Context<'_>) -> Vec<Edge> {
    let (body, memory) = (context.function.written, context.memory_dependence());
    let values = context.values(&memory);
    let checks = body.blocks.keys().filter_map(|block| attributor::Check::ending(body, block));
    checks.filter_map(|check| check.ruled_out(&check.evidence(context, &values))).collect()
}
