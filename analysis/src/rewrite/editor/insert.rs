//! New instructions, given by their operands. The editor works out their types.

use std::sync::Arc;

use itertools::Itertools;

use super::function::FunctionEditor;
use super::layout::{Line, Place};
use crate::ir::print::WrittenType;
use crate::ir::{
    Access, Attachment, Attributes, BlockId, Bundle, Call, CallingConvention, Detail, Flags, Form,
    InstId, Instruction, IntPredicate, Intrinsic, Label, Opcode, Operand, Type, Value,
};
use crate::source::{Name, Span};

/// A new instruction. It has no flag and no attribute, unless it says so.
#[derive(Clone, Debug, PartialEq)]
pub enum New {
    Binary(Opcode, Value, Value),
    Compare(IntPredicate, Value, Value),
    Select {
        condition: Value,
        yes: Value,
        no: Value,
    },
    Cast(Opcode, Value, Type),
    Freeze(Value),
    Phi(WrittenType, Vec<(Value, BlockId)>),
    Alloca {
        allocated: Type,
        address_space: u32,
    },
    Load(Type, Value),
    /// The address that is `index` elements past `base`.
    Offset {
        base: Value,
        element: Type,
        index: Value,
    },
    ExtractValue {
        aggregate: Value,
        index: u32,
        member: WrittenType,
    },
    InsertValue {
        aggregate: Value,
        index: u32,
        member: Value,
    },
    Call {
        callee: Value,
        result: WrittenType,
        arguments: Vec<Value>,
    },
    /// A call of an intrinsic, by its name without `llvm.` and without type suffixes.
    Intrinsic {
        name: &'static str,
        result: Type,
        arguments: Vec<Value>,
    },
    Jump(BlockId),
    Branch {
        condition: Value,
        yes: BlockId,
        no: BlockId,
    },
    Switch {
        condition: Value,
        default: BlockId,
        cases: Vec<(Value, BlockId)>,
    },
    Return(Option<Value>),
    Unreachable,
    /// Any instruction without labels, by its parts.
    Other {
        opcode: Opcode,
        flags: Flags,
        ty: WrittenType,
        operands: Vec<Value>,
        detail: Detail,
    },
}

/// An instruction without a name or a place.
struct Built {
    instruction: Instruction,
    ty: WrittenType,
}

impl Built {
    fn with_detail(mut self, detail: Detail) -> Built {
        self.instruction.detail = detail;
        self
    }

    fn with_labels(mut self, blocks: impl IntoIterator<Item = BlockId>) -> Built {
        let label = |block| Label { block, span: Span::default() };
        self.instruction.labels = blocks.into_iter().map(label).collect();
        self
    }
}

impl FunctionEditor<'_> {
    /// Gives the instructions that are inserted from now on this `!dbg`.
    pub fn set_location(&mut self, location: Option<&Attachment>) {
        self.location = location.map(|it| Attachment { span: Span::default(), ..it.clone() });
    }

    /// Inserts an instruction, and names its result after `stem`.
    pub fn insert(&mut self, at: Place, stem: &str, operation: New) -> Value {
        let built = self.build(at, operation);
        let name = (built.ty.ty != Type::VOID).then(|| self.names.fresh(stem));
        let id = self.reserve(name, built.ty);
        self.put(id, at, built.instruction);
        id.into()
    }

    /// Inserts an instruction that has no result.
    pub fn emit(&mut self, at: Place, operation: New) -> InstId {
        let id = self.reserve(None, self.dialect.written(Type::VOID));
        self.define(id, at, operation)
    }

    /// A handle that can be used before `define` says what it stands for.
    pub fn reserve(&mut self, name: Option<Name>, ty: WrittenType) -> InstId {
        let placeholder = Instruction::new(Opcode::Broken, BlockId::ENTRY);
        let id = self.body.instructions.push(Instruction { name, ty: ty.ty, ..placeholder });
        self.set_type(id.into(), ty);
        id
    }

    /// Makes `id` the result of an operation at `at`, so that it keeps its name and its uses.
    /// Returns the operation's instruction, which is another if a typed pointer needs a cast.
    pub fn define(&mut self, id: InstId, at: Place, operation: New) -> InstId {
        let built = self.build(at, operation);
        let wanted = self.type_of(id.into());
        if built.ty == wanted || !self.dialect.has_typed_pointers {
            self.put(id, at, built.instruction);
            return id;
        }
        let name = self.names.fresh("uncast");
        let uncast = self.reserve(Some(name), built.ty);
        self.put(uncast, at, built.instruction);
        let cast = self.plain(Opcode::BitCast, wanted, &[uncast.into()]);
        self.put(id, at, cast.instruction);
        uncast
    }

    /// Makes an instruction another of the same type, on its own line. It keeps its location,
    /// and a terminator that becomes a jump keeps all but its branch weights.
    pub fn replace(&mut self, id: InstId, operation: New) {
        let is_jump = matches!(operation, New::Jump(_));
        self.detach(id, |it| {
            if is_jump { it.kind.as_str() == "prof" } else { it.kind.as_str() != "dbg" }
        });
        let Built { instruction, .. } = self.build(self.before(id), operation);
        let attachments = self[id].attachments.clone();
        self.fill(id, Instruction { attachments, ..instruction });
    }

    /// Adds an entry to a phi.
    pub fn add_incoming(&mut self, phi: InstId, value: Value, from: BlockId) {
        let (operand, label) = (self.operand(value), Label { block: from, span: Span::default() });
        self.update(phi, |phi| {
            phi.operands = [&phi.operands[..], &[operand]].concat().into();
            phi.labels = [&phi.labels[..], &[label]].concat().into();
        });
    }

    /// Gives a new call the operand bundles of another.
    pub fn copy_bundles(&mut self, from: InstId, to: InstId) {
        let source = self[from].clone();
        self.update(to, |instruction| {
            let Detail::Call(call) = &mut instruction.detail else { return };
            let (mut operands, mut bundles) = (instruction.operands.to_vec(), Vec::new());
            for bundle in source.call().into_iter().flat_map(|call| &call.bundles) {
                let first = operands.len();
                operands.extend_from_slice(&source.operands[bundle.operands.clone()]);
                bundles.push(Bundle { operands: first..operands.len(), ..bundle.clone() });
            }
            Arc::make_mut(call).bundles = bundles.into();
            instruction.operands = operands.into();
        });
    }

    /// A value as one of type `ty`. The two types differ at most in what their pointers point to.
    pub fn coerce(&mut self, at: Place, value: Value, ty: WrittenType) -> Value {
        if !self.dialect.has_typed_pointers || self.type_of(value) == ty {
            return value;
        }
        let (opcode, flags, detail) = (Opcode::BitCast, Flags::empty(), Detail::None);
        self.insert(at, "cast", New::Other { opcode, flags, ty, operands: vec![value], detail })
    }

    fn put(&mut self, id: InstId, at: Place, instruction: Instruction) {
        let attachments = self.location.iter().cloned().collect();
        self.fill(id, Instruction { attachments, ..instruction });
        self.layout.insert(at, Line::Instruction(id));
    }

    fn fill(&mut self, id: InstId, new: Instruction) {
        self.rebuilt.insert(id);
        self.update(id, |old| {
            let name = if new.ty == Type::VOID { None } else { old.name };
            *old = Instruction { name, ..new };
        });
    }

    fn operand(&self, value: Value) -> Operand {
        let (span, type_span) = Default::default();
        Operand { value, ty: self.body.type_of(value), span, type_span }
    }

    fn plain(&self, opcode: Opcode, ty: WrittenType, operands: &[Value]) -> Built {
        let operands = operands.iter().map(|&value| self.operand(value)).collect();
        let instruction = Instruction::new(opcode, BlockId::ENTRY);
        Built { instruction: Instruction { ty: ty.ty, operands, ..instruction }, ty }
    }

    /// Any cast that the operands need is inserted at `at`.
    fn build(&mut self, at: Place, operation: New) -> Built {
        let dialect = self.dialect;
        let void = dialect.written(Type::VOID);
        match operation {
            New::Binary(opcode, left, right) => {
                self.plain(opcode, self.type_of(left), &[left, right])
            }
            New::Compare(predicate, left, right) => {
                let ty = dialect.written(self.body.type_of(left).with_scalar(Type::I1));
                self.plain(Opcode::ICmp, ty, &[left, right]).with_detail(Detail::ICmp(predicate))
            }
            New::Select { condition, yes, no } => {
                self.plain(Opcode::Select, self.type_of(yes), &[condition, yes, no])
            }
            New::Cast(opcode, value, ty) => self.plain(opcode, dialect.written(ty), &[value]),
            New::Freeze(value) => self.plain(Opcode::Freeze, self.type_of(value), &[value]),
            New::Phi(ty, entries) => {
                let (values, blocks): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
                self.plain(Opcode::Phi, ty, &values).with_labels(blocks)
            }
            New::Alloca { allocated, address_space } => {
                let ty = dialect.pointer_to(dialect.written(allocated), address_space);
                self.plain(Opcode::Alloca, ty, &[])
                    .with_detail(Detail::Alloca { allocated, align: None })
            }
            New::Load(ty, address) => {
                let address = self.pointing_to(at, address, ty);
                let load = self.plain(Opcode::Load, dialect.written(ty), &[address]);
                load.with_detail(Detail::Access(Access::default()))
            }
            New::Offset { base, element, index } => {
                let base = self.pointing_to(at, base, element);
                let offset = self.plain(Opcode::GetElementPtr, self.type_of(base), &[base, index]);
                offset.with_detail(Detail::GetElementPtr { element })
            }
            New::ExtractValue { aggregate, index, member } => {
                let extract = self.plain(Opcode::ExtractValue, member, &[aggregate]);
                extract.with_detail(Detail::Indices([index].into()))
            }
            New::InsertValue { aggregate, index, member } => {
                let insert =
                    self.plain(Opcode::InsertValue, self.type_of(aggregate), &[aggregate, member]);
                insert.with_detail(Detail::Indices([index].into()))
            }
            New::Call { callee, result, arguments } => self.call(callee, result, &arguments),
            New::Intrinsic { name, result, arguments } => {
                let callee = self.intrinsic(name, self.function_type(result, &arguments));
                self.call(callee, dialect.written(result), &arguments)
            }
            New::Jump(target) => self.plain(Opcode::Br, void, &[]).with_labels([target]),
            New::Branch { condition, yes, no } => {
                self.plain(Opcode::Br, void, &[condition]).with_labels([yes, no])
            }
            New::Switch { condition, default, cases } => {
                let (values, blocks): (Vec<_>, Vec<_>) =
                    [(condition, default)].into_iter().chain(cases).unzip();
                self.plain(Opcode::Switch, void, &values).with_labels(blocks)
            }
            New::Return(value) => self.plain(Opcode::Ret, void, value.as_slice()),
            New::Unreachable => self.plain(Opcode::Unreachable, void, &[]),
            New::Other { opcode, flags, ty, operands, detail } => {
                let mut built = self.plain(opcode, ty, &operands).with_detail(detail);
                built.instruction.flags = flags;
                built
            }
        }
    }

    fn pointing_to(&mut self, at: Place, pointer: Value, pointee: Type) -> Value {
        let space = self.body.type_of(pointer).address_space().unwrap_or(0);
        self.coerce(at, pointer, self.dialect.pointer_to(self.dialect.written(pointee), space))
    }

    fn function_type(&self, result: Type, arguments: &[Value]) -> Type {
        Type::function(
            result,
            arguments.iter().map(|&it| self.body.type_of(it)).collect_vec(),
            false,
        )
    }

    fn call(&self, callee: Value, result: WrittenType, arguments: &[Value]) -> Built {
        let call = Call {
            ty: self.function_type(result.ty, arguments),
            intrinsic: None,
            convention: CallingConvention::C,
            result_attributes: Attributes::default(),
            argument_attributes: arguments.iter().map(|_| Attributes::default()).collect(),
            attributes: Attributes::default(),
            bundles: Box::default(),
            forwards_varargs: false,
            arguments_span: Span::default(),
        };
        let operands = [&[callee], arguments].concat();
        self.plain(Opcode::Call, result, &operands).with_detail(Detail::Call(Arc::new(call)))
    }

    fn intrinsic(&mut self, base_name: &str, ty: Type) -> Value {
        let version = self.dialect.version;
        let mut name = format!("llvm.{base_name}");
        if let Some(intrinsic) = Intrinsic::find_in(&name, version)
            && let Some(ty) = ty.as_function()
            && let Ok(mangled) = intrinsic.mangled_name(ty)
        {
            name = mangled;
        }
        if Form::UndeclaredIntrinsic.releases().contains(version) {
            return self.global(Name::new(&name), self.dialect.program_address_space);
        }
        self.declare(Name::new(&name), ty, &[])
    }
}
