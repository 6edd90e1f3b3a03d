//! What a loop does to memory, and which of its accesses can never meet.
//!
//! Two accesses are apart if their objects are, their type-based tags, or their alias scopes. This
//! holds for any two executions of them, so also between iterations.

use itertools::{Itertools, iproduct};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Reason, openmp, say};
use crate::attributor::{Context, NoUnwind, WillReturn};
use crate::domains::{Object, ValueFacts};
use crate::flow::{LoopId, SsaFunction};
use crate::ir::{
    Attr, Body, CallSite, Captured, Constant, Detail, InstId, Instruction, MemoryLocation,
    Metadata, ModRef, Module, Node, Opcode, Value,
};
use crate::semantics::is_lifetime_marker;

const MOST_BLOCKS: usize = 400;
const MOST_INSTRUCTIONS: usize = 4000;
const MOST_ACCESSES: usize = 256;

pub struct Access {
    pub id: InstId,
    pub writes: bool,
    /// `None` for a call that may read anything.
    pub pointer: Option<Value>,
    /// In bytes from the pointer on. Without it, the access may lie anywhere in the objects.
    pub size: Option<u64>,
    pub objects: SmallVec<[Object; 2]>,
}

pub struct Accesses<'a> {
    context: &'a Context<'a>,
    id: LoopId,
    /// The loop's instructions that can run, each after those that dominate it.
    pub instructions: Vec<InstId>,
    pub all: Vec<Access>,
    /// The function's own objects that no loaded pointer can be based on.
    hidden: FxHashSet<Object>,
    /// The alias scopes that start afresh inside the loop, and so say nothing across iterations.
    passing_scopes: Vec<&'a Metadata>,
}

impl<'a> Accesses<'a> {
    /// Fails at an instruction whose effects are more than plain reads and writes.
    pub fn of(context: &'a Context<'a>, id: LoopId) -> Result<Accesses<'a>, Reason> {
        let (body, flow) = (context.function.body, context.function.flow);
        let too_large = || vec![("it is too large to be examined".to_owned(), None)];
        let blocks = flow.loops().blocks(id);
        if blocks.len() > MOST_BLOCKS {
            return Err(too_large());
        }
        let live = blocks.iter().filter(|&&block| context.is_reached(block));
        let in_order = live.sorted_by_key(|&&block| flow.cfg.rpo_index(block));
        let instructions = in_order.flat_map(|&block| &body[block].instructions).copied();
        let instructions = instructions.take(MOST_INSTRUCTIONS + 1).collect_vec();
        if instructions.len() > MOST_INSTRUCTIONS {
            return Err(too_large());
        }
        let lists = instructions.iter().filter_map(|&inner| declared_scopes(body, &body[inner]));
        let lists = lists.filter_map(|list| context.function.module.node(list));
        let passing_scopes = lists.flat_map(Node::operands).collect();
        let (all, hidden) = (Vec::new(), FxHashSet::default());
        let mut accesses = Accesses { context, id, instructions, all, hidden, passing_scopes };
        for index in 0..accesses.instructions.len() {
            let inner = accesses.instructions[index];
            accesses.add(inner).map_err(|fault| say(context, "", inner, &format!(" {fault}")))?;
        }
        if accesses.all.len() > MOST_ACCESSES {
            return Err(too_large());
        }
        let objects = || accesses.all.iter().flat_map(|access| &access.objects).copied();
        if objects().any(|object| matches!(object, Object::Unknown(_))) {
            let is_hidden = |&object: &Object| {
                let uses = accesses.own_pointer(object).map(|pointer| context.uses_of(pointer));
                uses.is_some_and(|uses| !uses.captures.other.intersects(Captured::PROVENANCE))
                    || matches!(object, Object::Alloca(id) if openmp::is_confined(context, id))
            };
            accesses.hidden = objects().unique().filter(is_hidden).collect();
        }
        Ok(accesses)
    }

    fn push(&mut self, id: InstId, writes: bool, pointer: Option<Value>, size: Option<u64>) {
        let function = self.context.function;
        let objects = pointer.map(|pointer| function.objects(pointer)).unwrap_or_default();
        self.all.push(Access { id, writes, pointer, size, objects });
    }

    fn add(&mut self, id: InstId) -> Result<(), &'static str> {
        use Opcode::*;
        let function = self.context.function;
        let instruction = &function.body[id];
        let effects = function.effects(instruction);
        match instruction.opcode {
            _ if effects.is_volatile() => Err("is volatile"),
            _ if effects.ordering().is_some() => Err("is atomic"),
            Load | Store => {
                let (address, ty) = instruction.address().ok_or("has an error")?;
                let size = function.module.layout().store_size(ty).filter(|_| !ty.is_scalable());
                self.push(id, instruction.opcode == Store, Some(address.value), size);
                Ok(())
            }
            Call | Invoke => {
                self.add_call(id, &function.call_site(instruction).ok_or("has an error")?)
            }
            Broken => Err("has an error"),
            // Whether these are welcome depends on the kind of loop.
            Br | Switch | Fork | Halt | Detach | Reattach | Alloca => Ok(()),
            _ if self.context.is_effect_free(id) => Ok(()),
            _ => Err("has effects of its own"),
        }
    }

    fn add_call(&mut self, id: InstId, site: &CallSite<'_>) -> Result<(), &'static str> {
        let (context, body) = (self.context, self.context.function.body);
        let (name, arguments) = (site.intrinsic_name(), site.instruction.arguments());
        if is_lifetime_marker(body, site.instruction) {
            self.push(id, true, arguments.last().map(|pointer| pointer.value), None);
            return Ok(());
        } else if matches!(name, "assume" | "experimental.noalias.scope.decl") {
            return Ok(());
        }
        let effects = context.effects_of(site);
        let elsewhere = effects.with(MemoryLocation::ArgMem, ModRef::empty()).access();
        let faults = [
            (elsewhere.contains(ModRef::WRITE), "may write memory beyond its arguments"),
            (!context.call_has::<NoUnwind>(site), "may unwind"),
            (!context.call_has::<WillReturn>(site), "may not return"),
            (site.attributes().may_have(Attr::Convergent), "is convergent"),
            (context.synchronisation(id).is_some(), "may synchronise with another thread"),
        ];
        if let Some((_, fault)) = faults.into_iter().find(|(applies, _)| *applies) {
            return Err(fault);
        }
        if !elsewhere.is_empty() {
            self.push(id, false, None, None);
        }
        let length = arguments.get(2).filter(|_| matches!(name, "memcpy" | "memmove" | "memset"));
        let size = length.and_then(|length| body.constant(length.value)).and_then(Constant::as_u64);
        for (index, argument) in arguments.iter().enumerate() {
            let access = match site.argument_attributes(index).has(Attr::ByVal) {
                _ if !argument.ty.scalar().is_pointer() => ModRef::empty(),
                true => ModRef::READ,
                false => {
                    effects.at(MemoryLocation::ArgMem) & context.argument_uses(site, index).access
                }
            };
            if !access.is_empty() && size != Some(0) {
                self.push(id, access.contains(ModRef::WRITE), Some(argument.value), size);
            }
        }
        Ok(())
    }

    /// The `alloca`s that start afresh in each iteration, before they are touched: by a new
    /// lifetime, or as unoptimised code has none, by being overwritten.
    pub fn private_objects(&self) -> Vec<Object> {
        let function = self.context.function;
        let is_before = |first: InstId, second: InstId| {
            let (first, second) = (function.point_of(first), function.point_of(second));
            match first.block == second.block {
                true => first.position <= second.position,
                false => function.flow.dominators.dominates(first.block, second.block),
            }
        };
        let private = |start: &Access| {
            let [object @ Object::Alloca(alloca)] = *start.objects else { return None };
            let site = function.call_site(&function.body[start.id]);
            let mut users = self.all.iter().filter(|access| access.objects.contains(&object));
            let is_fresh = site.is_some_and(|site| site.intrinsic_name() == "lifetime.start")
                || self.overwrites_temporary(start, alloca);
            (is_fresh && users.all(|access| is_before(start.id, access.id))).then_some(object)
        };
        self.all.iter().filter_map(private).unique().collect()
    }

    pub fn has_lifetime_markers(&self, object: Object) -> bool {
        let body = self.context.function.body;
        let mut users = self.all.iter().filter(|access| access.objects.contains(&object));
        users.any(|access| is_lifetime_marker(body, &body[access.id]))
    }

    /// Whether an access replaces all of an `alloca` that only the loop's own accesses touch.
    fn overwrites_temporary(&self, write: &Access, alloca: InstId) -> bool {
        let function = self.context.function;
        let mut halves = self.all.iter().filter(|other| {
            other.id == write.id && other.objects.contains(&Object::Alloca(alloca))
        });
        if !write.writes
            || write.pointer != Some(alloca.into())
            || write.size.is_none_or(|size| Some(size) != allocated_size(function, alloca))
            || halves.any(|half| !half.writes)
        {
            return false;
        }
        let mut pending = vec![alloca];
        while let Some(pointer) = pending.pop() {
            for &user in function.users(pointer.into()) {
                let instruction = &function.body[user];
                let name = function.call_site(instruction).map_or("", |site| site.intrinsic_name());
                let is_plain = match instruction.opcode {
                    Opcode::GetElementPtr | Opcode::Load => true,
                    Opcode::Store => instruction.operand(0) != pointer.into(),
                    _ => matches!(name, "memcpy" | "memmove" | "memset"),
                };
                if !is_plain || !function.flow.loops().contains(self.id, instruction.block) {
                    return false;
                }
                pending.extend((instruction.opcode == Opcode::GetElementPtr).then_some(user));
            }
        }
        true
    }

    pub fn are_apart(&self, a: &Access, b: &Access) -> bool {
        let module = self.context.function.module;
        let reads_constant = |access: &Access| match *access.objects {
            [Object::Global(name)] => {
                !access.writes && module.variable(name).is_some_and(|found| found.is_constant)
            }
            _ => false,
        };
        let differ =
            |(&a, &b): (&Object, &Object)| a != b && (self.excludes(a, b) || self.excludes(b, a));
        let have_objects = !a.objects.is_empty() && !b.objects.is_empty();
        have_objects && iproduct!(&a.objects, &b.objects).all(differ)
            || reads_constant(a)
            || reads_constant(b)
            || a.objects != b.objects && self.have_unrelated_types(a.id, b.id).unwrap_or(false)
            || self.is_scoped_out(a.id, b.id).or_else(|| self.is_scoped_out(b.id, a.id)).is_some()
    }

    /// Succeeds if, in some domain, `other` is `!noalias` with every scope that `access` is in.
    fn is_scoped_out(&self, access: InstId, other: InstId) -> Option<()> {
        let (module, body) = (self.context.function.module, self.context.function.body);
        let list = |id: InstId, kind| module.node(&body[id].attachment(kind)?.value);
        let (own, excluded) = (list(access, "alias.scope")?, list(other, "noalias")?);
        let domain = |scope| module.node(scope)?.operands().nth(1);
        let is_excluded =
            |scope| excluded.operands().contains(scope) && !self.passing_scopes.contains(&scope);
        let mut domains = own.operands().filter_map(domain);
        let is_covered =
            |wanted| own.operands().filter(|&scope| domain(scope) == Some(wanted)).all(is_excluded);
        domains.any(is_covered).then_some(())
    }

    /// The pointer to an object that, when the function starts, nothing else points to.
    fn own_pointer(&self, object: Object) -> Option<Value> {
        match object {
            Object::Alloca(id) | Object::Allocation(id) => Some(id.into()),
            Object::Argument(id) => {
                let attributes = self.context.function.parameter_attributes(id.as_u32() as usize);
                (attributes.has(Attr::NoAlias) || attributes.has(Attr::ByVal)).then_some(id.into())
            }
            _ => None,
        }
    }

    fn excludes(&self, object: Object, other: Object) -> bool {
        match (object, other) {
            (Object::Global(_), Object::Global(_)) => true,
            (_, Object::Unknown(pointer)) => {
                let definition = self.context.function.body.definition(pointer);
                self.hidden.contains(&object)
                    && definition.is_some_and(|load| load.opcode == Opcode::Load)
            }
            _ => self.own_pointer(object).is_some(),
        }
    }

    /// Whether the accessed types are in one tree, and neither is an ancestor of the other.
    fn have_unrelated_types(&self, a: InstId, b: InstId) -> Option<bool> {
        let function = self.context.function;
        let lineage_of = |id: InstId| {
            function.body[id].address()?;
            lineage(function.module, &function.body[id].attachment("tbaa")?.value)
        };
        let (a, b) = (lineage_of(a)?, lineage_of(b)?);
        Some(a.last() == b.last() && !a.contains(b.first()?) && !b.contains(a.first()?))
    }
}

pub fn allocated_size(function: SsaFunction<'_>, alloca: InstId) -> Option<u64> {
    let Detail::Alloca { allocated, .. } = function.body[alloca].detail else { return None };
    let is_one = function.body[alloca].operands.is_empty() && !allocated.is_scalable();
    function.module.layout().size(allocated).filter(|_| is_one)
}

/// The list of alias scopes that a call declares.
pub fn declared_scopes<'a>(body: &'a Body, call: &Instruction) -> Option<&'a Metadata> {
    let Value::Metadata(index) = call.operand(1) else { return None };
    let declares = body.callee(call)?.as_str() == "llvm.experimental.noalias.scope.decl";
    body.metadata.get(index as usize).filter(|_| declares)
}

/// The names from a tag's accessed type up to its root.
fn lineage<'m>(module: &'m Module, tag: &'m Metadata) -> Option<Vec<&'m str>> {
    const DEEPEST: usize = 32;
    let second = |node: &'m Node| node.operands().nth(1);
    let tag = module.node(tag).filter(|tag| tag.fields.len() >= 3)?;
    module.node(tag.operands().next()?)?;
    let (mut names, mut next) = (Vec::new(), second(tag));
    while let Some(reference) = next {
        let ty = module.node(reference).filter(|_| names.len() < DEEPEST)?;
        names.push(ty.operands().next()?.as_str()?);
        next = second(ty);
    }
    Some(names)
}
