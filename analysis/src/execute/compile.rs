//! Turns a function into `Code`. What cannot run becomes an `Op` that stops the run if it is reached.

use rustc_hash::FxHashSet;

use super::assumption::Assumption;
use super::code::Code;
use super::object::Location;
use super::op::{Builtin, Call, Callee, Contract, Edge, Masked, Op, Parameter, Pure, Slot, Writes};
use super::origin::Origin;
use super::shortcut::Shortcut;
use super::stop::{Fault, Missing, Result};
use super::tracked::Tracked;
use super::value::Held;
use super::world::World;
use crate::ir::{
    Attr, AttributeSet, AttributeValue, BlockId, Body, ConstantKind, DataLayout, Detail, InstId,
    Instruction, Intrinsic, ItemId, MemoryLocation, ModRef, Opcode, Operand, Type, TypeKind, Value,
};
use crate::semantics::{
    Datum, IntrinsicCall, IntrinsicId, Operation, Promises, Role, Setting, Tapir, Unsupported,
    lifetime_object,
};
use crate::source::{Name, Symbol};

struct Compiler<'w, 'm> {
    world: &'w mut World<'m>,
    item: ItemId,
    body: &'m Body,
    constants: Vec<Held>,
    /// The `alloca`s that are dead until their `llvm.lifetime.start`.
    dormant: FxHashSet<Value>,
}

pub(super) fn compile<'m>(world: &mut World<'m>, item: ItemId) -> Result<Code<'m>> {
    let (module, layout) = (world.module, world.layout);
    let function = module.entity(item).function().ok_or(Unsupported::Malformed)?;
    let body = function.body.as_ref().ok_or(Missing::Function(function.global.name))?;
    let attributes = module.attributes(&function.attributes);
    let vscale = match attributes.get(Attr::VScaleRange) {
        Some(AttributeValue::Pair(least, _)) => *least,
        _ => 1,
    };
    let setting =
        Setting { layout: Some(layout), vscale: Some(vscale), ..Setting::of(module, function) };
    let starts = body.instructions.values();
    let starts = starts.filter(|it| IntrinsicId::of(body, it) == Some(IntrinsicId::LifetimeStart));
    let dormant = starts.filter_map(|it| Some(lifetime_object(body, it)?.value)).collect();

    let outer = std::mem::replace(&mut world.setting, setting);
    let mut compiler = Compiler { world, item, body, constants: Vec::new(), dormant };
    let ops: Vec<Op<'m>> =
        body.instructions.keys().map(|id| compiler.op(id).unwrap_or_else(Op::Stop)).collect();
    let constants = compiler.constants;
    world.setting = outer;

    let types =
        body.arguments.values().map(|it| it.ty).chain(body.instructions.values().map(|it| it.ty));
    let parameters =
        function.parameters.iter().map(|it| parameter(layout, &(&*it.attributes).into()));
    let parameters: Vec<Parameter> = parameters.collect();
    let mut code = Code {
        item,
        function,
        body,
        setting,
        ops,
        shortcuts: Vec::new(),
        constants,
        takes_plain_arguments: !function.variadic && parameters.iter().all(Parameter::is_plain),
        parameters,
        result: Promises::of_attributes(&(&*function.result_attributes).into()),
        contract: contract(&attributes),
        is_null_valid: attributes.has(Attr::NullPointerIsValid),
        frame_cost: types.map(|ty| register_cost(layout, ty)).sum(),
    };
    // A shortcut tells the host nothing.
    let is_watched = world.memory.is_watched();
    let returns_freely = !code.contract.never_returns && code.result.hold_if_defined();
    let shortcut = |(id, op)| {
        if is_watched { Shortcut::None } else { Shortcut::of(module, body, id, op, returns_freely) }
    };
    code.shortcuts = body.instructions.keys().zip(&code.ops).map(shortcut).collect();
    Ok(code)
}

/// A vector or an aggregate has at most one scalar for each byte, or for each lane.
fn register_cost(layout: &DataLayout, ty: Type) -> u64 {
    let scalars = match ty.kind() {
        TypeKind::Vector { length, .. } => (*length).into(),
        TypeKind::Array { .. } | TypeKind::Struct { .. } => layout.size(ty).unwrap_or(0),
        _ => 0,
    };
    (size_of::<Held>() + scalars.min(1 << 16) as usize * size_of::<Datum<Tracked>>()) as u64
}

/// No target prefers more than this for an object whose alignment is not written.
pub(super) fn preferred_align(layout: &DataLayout, ty: Type) -> u64 {
    let natural = layout.size(ty).unwrap_or(1).min(16).next_power_of_two();
    layout.align(ty).unwrap_or(1).max(natural).max(if ty.is_aggregate() { 8 } else { 1 })
}

fn parameter(layout: &DataLayout, attributes: &AttributeSet<'_>) -> Parameter {
    let align = |ty| attributes.integer(Attr::Align).unwrap_or_else(|| preferred_align(layout, ty));
    match attributes.type_of(Attr::ByVal) {
        Some(ty) => Parameter { promises: Promises::default(), by_value: Some((ty, align(ty))) },
        None => Parameter { promises: Promises::of_attributes(attributes), by_value: None },
    }
}

fn contract(attributes: &AttributeSet<'_>) -> Contract {
    let effects = attributes.memory();
    let beyond_arguments = effects.with(MemoryLocation::ArgMem, ModRef::empty());
    let writes = if beyond_arguments.access().contains(ModRef::WRITE) {
        Writes::Any
    } else if effects.access().contains(ModRef::WRITE) {
        Writes::Arguments
    } else {
        Writes::None
    };
    Contract { never_returns: attributes.has(Attr::NoReturn), writes }
}

impl<'m> Compiler<'_, 'm> {
    fn slot(&mut self, value: Value, user: InstId) -> Result<Slot> {
        let held = match value {
            Value::Argument(id) => return Ok(Slot::Register(id.as_u32())),
            Value::Instruction(id) => {
                return Ok(Slot::Register(self.body.arguments.len() as u32 + id.as_u32()));
            }
            Value::Constant(id) => {
                let at = Location { function: self.item, instruction: user };
                self.world.constant(&self.body.constants[id], Origin::Written(at))?
            }
            Value::Block(_) | Value::Metadata(_) | Value::Unknown => Held::Nothing,
        };
        self.constants.push(held);
        Ok(Slot::Constant(self.constants.len() as u32 - 1))
    }

    fn slots(&mut self, operands: &[Operand], user: InstId) -> Result<Box<[Slot]>> {
        operands.iter().map(|operand| self.slot(operand.value, user)).collect()
    }

    fn edge(&mut self, from: BlockId, to: BlockId) -> Result<Edge> {
        let (mut phis, mut is_simple) = (Vec::new(), true);
        for (id, phi) in self.body.phis(to) {
            let (value, _) =
                phi.incoming().find(|it| it.1 == from).ok_or(Unsupported::Malformed)?;
            let is_earlier = |read: InstId| read < id && self.body[read].block == to;
            is_simple &= phi.flags.is_empty() && !value.as_instruction().is_some_and(is_earlier);
            phis.push((id, self.slot(value, id)?));
        }
        let start = *self.body[to].instructions.get(phis.len()).ok_or(Unsupported::Malformed)?;
        Ok(Edge { to, start, phis: phis.into(), is_simple })
    }

    fn edges(&mut self, terminator: &Instruction) -> Result<Vec<Edge>> {
        terminator.successors().map(|to| self.edge(terminator.block, to)).collect()
    }

    fn op(&mut self, id: InstId) -> Result<Op<'m>> {
        use Opcode::*;
        let (instruction, layout) = (&self.body[id], self.world.layout);
        if let Some(operation) = Operation::of(self.body, instruction) {
            return self.pure(id, operation);
        }
        let operands = match instruction.opcode {
            Phi | Call | Invoke | CallBr | LandingPad | Switch => Box::default(),
            _ => self.slots(&instruction.operands, id)?,
        };
        let accessed = instruction.address().map_or(Type::VOID, |(_, ty)| ty);
        let stated_align = instruction.access().and_then(|access| access.align());
        let align = stated_align.or(layout.align(accessed)).unwrap_or(1);
        Ok(match (instruction.opcode, &*operands) {
            (Load, &[address]) => {
                let promises = Promises::of_metadata(self.world.module, instruction);
                let promises = (promises != Promises::default()).then(|| Box::new(promises));
                Op::Load { address, ty: accessed, align, promises }
            }
            (Store, &[value, address]) => Op::Store { address, value, ty: accessed, align },
            (CmpXchg | AtomicRmw, _) => Op::Atomic { operands, align },
            (Alloca, count) => {
                let Detail::Alloca { allocated: ty, align } = instruction.detail else {
                    return Err(Unsupported::Malformed.into());
                };
                Op::Alloca {
                    count: count.first().copied(),
                    ty,
                    size: layout.size(ty).ok_or(Unsupported::Type(ty))?,
                    align: align.unwrap_or_else(|| preferred_align(layout, ty)),
                    is_dormant: self.dormant.contains(&id.into()),
                    width: layout.bits(instruction.ty).map_or(64, |bits| bits.min(64) as u8),
                }
            }
            (VaArg, &[list]) => Op::VaArg(list),
            (Call | Invoke, _) => self.call(id)?,
            (Phi | Fence, _) => Op::Nothing,
            (Ret, value) => Op::Return(value.first().copied()),
            (Br, &[condition]) => {
                let edges =
                    self.edges(instruction)?.try_into().map_err(|_| Unsupported::Malformed)?;
                Op::Branch(condition, Box::new(edges))
            }
            // A task runs to its end before its continuation starts.
            (Br | Fork | Halt | Join | Detach | Reattach | Sync, _) => {
                let to = instruction
                    .successors()
                    .next()
                    .ok_or(Missing::Instruction(instruction.opcode))?;
                Op::Jump(self.edge(instruction.block, to)?)
            }
            (Switch, _) => {
                let case = |(edge, case): (usize, &Operand)| {
                    let value = self.body.constant(case.value)?.as_unsigned()?;
                    Some((u128::try_from(value).ok()?, edge))
                };
                let cases: Option<Vec<_>> =
                    instruction.operands.iter().enumerate().skip(1).map(case).collect();
                let mut cases = cases.ok_or(Unsupported::Type(instruction.operands[0].ty))?;
                cases.sort_unstable();
                let condition = self.slot(instruction.operand(0), id)?;
                Op::Switch {
                    condition,
                    cases: cases.into(),
                    edges: self.edges(instruction)?.into(),
                }
            }
            (IndirectBr, &[address]) => Op::IndirectBr(address, self.edges(instruction)?.into()),
            (Unreachable, _) => return Err(Fault::Unreachable.into()),
            (opcode, _) => return Err(Missing::Instruction(opcode).into()),
        })
    }

    fn pure(&mut self, id: InstId, operation: Operation<'m>) -> Result<Op<'m>> {
        let (module, instruction) = (self.world.module, &self.body[id]);
        let operands = self.slots(operation.operator.operands(instruction), id)?;
        let mut promises = Vec::new();
        if let Some(site) = module.call_site(self.body, instruction) {
            let of_argument = |index| Promises::of_attributes(&site.argument_attributes(index));
            promises.extend((0..operands.len()).map(of_argument));
            let of_result = Promises::of_attributes(&site.result_attributes());
            promises.push(of_result.and(Promises::of_metadata(module, instruction)));
        }
        let layout = self.world.layout;
        let is_scalar = |ty: &Type| match ty.address_space() {
            Some(space) => layout.pointer(space).index_bits == layout.pointer(space).bits,
            None => ty.is_integer() || ty.is_float(),
        };
        let is_on_scalars = promises.iter().all(Promises::hold_if_defined)
            && operation.operands.iter().chain([&operation.result]).all(is_scalar)
            && layout.bits(operation.result) <= Some(64);
        let promises = promises.into();
        Ok(Op::Pure(Box::new(Pure { operation, operands, promises, is_on_scalars })))
    }

    fn call(&mut self, id: InstId) -> Result<Op<'m>> {
        let (module, body) = (self.world.module, self.body);
        let instruction = &body[id];
        let site = module.call_site(body, instruction).ok_or(Unsupported::Malformed)?;
        let callee = self.callee(id)?;
        // A definition checks its own attributes when it is entered.
        let is_defined = matches!(callee, Callee::Defined(_));
        let mut arguments = Vec::new();
        for (index, argument) in instruction.arguments().iter().enumerate() {
            let attributes = match is_defined {
                true => (&*site.call.argument_attributes[index]).into(),
                false => site.argument_attributes(index),
            };
            arguments
                .push((self.slot(argument.value, id)?, parameter(self.world.layout, &attributes)));
        }
        let mut assumptions = Vec::new();
        if let Callee::Builtin(Builtin::Assume) = callee {
            for bundle in &site.call.bundles {
                let Ok(assumption) = bundle.tag.as_str().parse::<Assumption>() else { continue };
                let operands = &instruction.operands[bundle.operands.clone()];
                assumptions.push((assumption, self.slots(operands, id)?));
            }
        }
        let normal = instruction.successors().next();
        Ok(Op::Call(Box::new(Call {
            instruction,
            ty: site.call.ty,
            callee,
            arguments: arguments.into(),
            result: Promises::of_attributes(&site.result_attributes())
                .and(Promises::of_metadata(module, instruction)),
            contract: contract(&module.attributes(&site.call.attributes)),
            assumptions: assumptions.into(),
            edge: normal.map(|to| self.edge(instruction.block, to)).transpose()?,
        })))
    }

    fn callee(&mut self, id: InstId) -> Result<Callee> {
        let (module, instruction) = (self.world.module, &self.body[id]);
        match self.body.constant(instruction.operand(0)).map(|callee| &callee.kind) {
            Some(ConstantKind::InlineAsm(asm))
                if asm.text.is_empty() && instruction.ty == Type::VOID =>
            {
                return Ok(Callee::Builtin(Builtin::Constant(0)));
            }
            Some(ConstantKind::InlineAsm(_)) => return Err(Missing::InlineAssembly.into()),
            Some(&ConstantKind::Global(name)) if name.as_str().starts_with("llvm.") => {
                let builtin = builtin(name, IntrinsicCall::of(self.body, instruction), instruction);
                return Ok(Callee::Builtin(builtin.ok_or(Missing::Function(name))?));
            }
            Some(&ConstantKind::Global(name)) => {
                if module.function(name).is_some_and(|function| function.body.is_some())
                    && let Some(site) = module.find(Symbol::Global(name))
                {
                    return Ok(Callee::Defined(site.item));
                }
            }
            _ => {}
        }
        self.slot(instruction.operand(0), id).map(Callee::Pointer)
    }
}

fn builtin(
    name: Name,
    row: Option<IntrinsicCall<'_>>,
    instruction: &Instruction,
) -> Option<Builtin> {
    let base = Intrinsic::find(name.as_str()).map_or("", Intrinsic::base_name);
    let count = instruction.arguments().len();
    let Some(row) = row else {
        return Some(match (base, count) {
            ("va_start", 1) => Builtin::VaStart,
            ("va_copy", 2) => Builtin::VaCopy,
            ("stacksave", 0) => Builtin::StackSave,
            ("stackrestore", 1) => Builtin::StackRestore,
            ("load.relative", 2) => Builtin::LoadRelative,
            ("objectsize", 2..) => Builtin::ObjectSize,
            ("trap" | "debugtrap" | "ubsantrap", _) => Builtin::Trap,
            ("annotation" | "ptr.annotation", 1..) => Builtin::Identity,
            ("allow.runtime.check" | "allow.ubsan.check" | "get.rounding", _) => {
                Builtin::Constant(1)
            }
            (
                "va_end" | "is.constant" | "prefetch" | "donothing" | "sideeffect" | "fake.use",
                _,
            )
            | ("invariant.start" | "invariant.end" | "var.annotation" | "pseudoprobe", _) => {
                Builtin::Constant(0)
            }
            _ => return None,
        });
    };
    Some(match row.id {
        IntrinsicId::Transfer | IntrinsicId::AtomicTransfer => match row.argument(Role::Read) {
            None => Builtin::Set,
            Some(_) if base.starts_with("memmove") => Builtin::Move,
            Some(_) => Builtin::Copy,
        },
        IntrinsicId::Access => match base {
            "masked.load" | "masked.gather" => Builtin::Masked(Masked::Load),
            "masked.store" | "masked.scatter" => Builtin::Masked(Masked::Store),
            _ => return None,
        },
        IntrinsicId::LifetimeStart => Builtin::LifetimeStart,
        IntrinsicId::LifetimeEnd => Builtin::LifetimeEnd,
        IntrinsicId::Assume => Builtin::Assume,
        IntrinsicId::InvariantGroupBarrier | IntrinsicId::ThreadLocalAddress => Builtin::Identity,
        IntrinsicId::Tapir(Tapir::DetachedRethrow | Tapir::FrameResume | Tapir::FrameAddress) => {
            return None;
        }
        IntrinsicId::DebugInfo | IntrinsicId::NoAliasScopeDecl | IntrinsicId::Tapir(_) => {
            Builtin::Constant(1)
        }
        IntrinsicId::Pure(_) | IntrinsicId::Deoptimize | IntrinsicId::SetJmp => return None,
    })
}
