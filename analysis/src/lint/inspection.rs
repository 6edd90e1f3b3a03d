//! One live instruction of the SSA view, with what several lints ask of it.

use smallvec::SmallVec;

use super::subject::Subject;
use crate::attributor::Context;
use crate::diagnostic::{Finding, Place};
use crate::domains::{Object, Range, ValueFacts};
use crate::flow::SsaFunction;
use crate::ir::{BlockId, CallSite, InstId, Instruction, Operand, Value};
use crate::semantics::{Builtin, IntrinsicId, PointerAccess};
use crate::source::Symbol;

pub struct Inspection<'c, 'a> {
    pub subject: &'c Subject<'a>,
    pub context: &'c Context<'a>,
    pub function: SsaFunction<'a>,
    pub id: InstId,
    pub instruction: &'a Instruction,
    pub site: Option<CallSite<'a>>,
    pub builtin: Option<Builtin<'a>>,
    /// The bytes that it certainly touches, each with its pointee where that is known.
    pub accesses: SmallVec<[(PointerAccess<'a>, Option<Pointee>); 2]>,
}

/// A constant offset into one object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Pointee {
    pub object: Object,
    pub offset: i64,
}

impl Pointee {
    pub fn of(function: SsaFunction<'_>, pointer: Value) -> Option<Pointee> {
        let (base, offset) = function.base_and_offset(pointer);
        if base.is_local() {
            return Some(Pointee { object: function.object(base), offset });
        }
        let (name, offset) = function.global_and_offset(pointer)?;
        let is_alias =
            function.module.variable(name).is_none() && function.module.function(name).is_none();
        (!is_alias).then_some(Pointee { object: Object::Global(name), offset })
    }
}

/// The accesses of at least one byte that an instruction makes whenever it runs.
pub fn certain_accesses<'a>(
    function: SsaFunction<'a>,
    instruction: &'a Instruction,
    builtin: Option<Builtin<'a>>,
) -> SmallVec<[PointerAccess<'a>; 2]> {
    let is_direct = instruction.access().is_some()
        || IntrinsicId::of(function.body, instruction) == Some(IntrinsicId::Transfer);
    let mut accesses = match builtin {
        Some(builtin) => builtin.accesses().unwrap_or_default(),
        None if is_direct => function.effects(instruction).accesses(),
        None => return SmallVec::new(),
    };
    accesses.retain(|access| access.size.is_some_and(|size| size > 0));
    accesses
}

pub fn bytes(count: u64) -> String {
    format!("{count} byte{}", if count == 1 { "" } else { "s" })
}

impl<'c, 'a> Inspection<'c, 'a> {
    pub fn new(subject: &'c Subject<'a>, context: &'c Context<'a>, id: InstId) -> Self {
        let function = context.function;
        let instruction = &function.body[id];
        let site = function.call_site(instruction);
        let builtin = site
            .and_then(|site| Builtin::of(function.module, function.header, function.body, site));
        let accesses = certain_accesses(function, instruction, builtin).into_iter();
        let accesses = accesses.map(|it| (it, Pointee::of(function, it.pointer.value))).collect();
        Inspection { subject, context, function, id, instruction, site, builtin, accesses }
    }

    pub fn range(&self, operand: &Operand) -> Option<Range> {
        self.context.range(operand.value, self.function.point_of(self.id))
    }

    /// Whether a fault here is its author's. An optimiser copies code onto paths that are never
    /// taken, and what is wrong there is of no concern.
    pub fn is_authored(&self) -> bool {
        let block = self.instruction.block;
        block == BlockId::ENTRY
            || self.function.has_promoted_variables()
            || self.function.flow.post_dominators().post_dominates(block, BlockId::ENTRY)
    }

    /// "`store`" or "`memcpy`".
    pub fn what(&self) -> String {
        match (self.builtin, self.site) {
            (Some(builtin), _) => format!("`{}`", builtin.name),
            (_, Some(site)) if site.intrinsic.is_some() => format!("`{}`", site.intrinsic_name()),
            _ => format!("`{}`", self.instruction.opcode),
        }
    }

    pub fn name(&self, object: Object) -> String {
        match object {
            Object::Alloca(id) | Object::Allocation(id) => self.subject.name(id.into()),
            Object::Argument(id) => self.subject.name(id.into()),
            Object::Unknown(value) if self.function.is_written(value) => self.subject.name(value),
            Object::Global(name) => format!("`@{name}`"),
            Object::Unknown(_) | Object::Null | Object::Undefined => "the pointer".to_owned(),
        }
    }

    pub fn relate_object(&self, finding: &mut Finding, object: Object) {
        let body = self.subject.body;
        let place = match object {
            Object::Alloca(id) | Object::Allocation(id) => Place::Here(body[id].anchor()),
            Object::Argument(id) => Place::Here(body.arguments[id].name_span),
            Object::Global(name) => Place::Definition(Symbol::Global(name)),
            Object::Unknown(_) | Object::Null | Object::Undefined => return,
        };
        finding.relate(place, format!("{} is allocated here", self.name(object)));
    }
}
