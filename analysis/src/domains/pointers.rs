//! Where a pointer comes from: the objects that it may be based on, and its offset into them.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::flow::SsaFunction;
use crate::ir::{
    ArgumentId, Attr, Body, Constant, ConstantKind, Detail, Entity, InstId, Instruction, Module,
    Opcode, Type, TypeKind, Value,
};
use crate::semantics::{IntrinsicId, Pure};
use crate::source::{Name, Symbol};

/// How many values a search for objects visits before it gives up.
const MOST_STEPS: usize = 128;

/// The indices of a `getelementptr` that are not constants, each with its stride in bytes.
type Strides<Index> = SmallVec<[(Index, i64); 2]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Alloca(InstId),
    Argument(ArgumentId),
    /// A variable or function. An alias is `Unknown`.
    Global(Name),
    /// The result of a call that is marked `noalias`, or of the library's allocator.
    Allocation(InstId),
    Null,
    /// `undef` or `poison`, through which any access is undefined.
    Undefined,
    /// A pointer that was loaded, returned, or made from an integer.
    Unknown(Value),
}

impl SsaFunction<'_> {
    /// Every object that a pointer may be based on, looking through offsets, casts, phis and selects.
    pub fn objects(&self, pointer: Value) -> SmallVec<[Object; 2]> {
        let mut objects = SmallVec::new();
        let mut merges = FxHashSet::default();
        let mut pending: SmallVec<[Value; 4]> = smallvec![pointer];
        for _ in 0..MOST_STEPS {
            let Some(value) = pending.pop() else { return objects };
            let definition = self.body.definition(value);
            match definition.map(|definition| (definition.opcode, &*definition.operands)) {
                Some((
                    Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast,
                    [base, ..],
                )) => pending.push(base.value),
                Some((Opcode::Phi, choices) | (Opcode::Select, [_, choices @ ..])) => {
                    if merges.insert(value) {
                        pending.extend(choices.iter().map(|choice| choice.value));
                    }
                }
                Some((Opcode::Call, [_, base, ..])) if self.keeps_object(value) => {
                    pending.push(base.value)
                }
                _ => {
                    if let Some(same) =
                        value.as_instruction().and_then(|id| self.copied_pointer(id))
                    {
                        pending.push(same);
                        continue;
                    }
                    let object = self.object(value);
                    if !objects.contains(&object) {
                        objects.push(object);
                    }
                }
            }
        }
        smallvec![Object::Unknown(pointer)]
    }

    /// The pointer that an instruction gives unchanged.
    pub fn copied_pointer(&self, id: InstId) -> Option<Value> {
        let instruction = &self.body[id];
        let candidates = match instruction.opcode {
            Opcode::BitCast | Opcode::Phi => &instruction.operands[..],
            Opcode::Select => &instruction.operands[1..],
            _ => {
                let site = self.call_site(instruction)?;
                let arguments = instruction.arguments();
                let is_returned = |&index: &usize| {
                    let attributes = site.argument_attributes(index);
                    attributes.has(Attr::Returned) && !attributes.passes_by_value()
                };
                let index = (0..arguments.len()).find(is_returned)?;
                &arguments[index..=index]
            }
        };
        let mut copied = candidates.iter().filter(|operand| operand.value != id.into());
        let first = copied.next().filter(|first| first.ty == instruction.ty)?;
        copied.all(|other| other.value == first.value).then_some(first.value)
    }

    /// The bytes that an object has, if nothing can give it more.
    pub fn object_size(&self, object: Object) -> Option<u64> {
        if !self.module.has_exact_layout() {
            return None;
        }
        let layout = self.module.layout();
        match object {
            Object::Alloca(id) => {
                let Detail::Alloca { allocated, .. } = self.body[id].detail else { return None };
                let count = match self.body[id].operands.first() {
                    Some(count) => self.body.constant(count.value)?.as_u64()?,
                    None => 1,
                };
                layout.size(allocated)?.checked_mul(count)
            }
            Object::Global(name) => {
                // Linkers join the globals of a section, and programs walk from one to the next.
                let global = &self.module.definitive_variable(name)?.global;
                if global.section.is_some() { None } else { layout.size(global.value_type) }
            }
            Object::Argument(id) => {
                layout.size(self.parameter_attributes(id.as_u32() as usize).type_of(Attr::ByVal)?)
            }
            Object::Allocation(id) => self.builtin(&self.body[id])?.allocated_size(),
            Object::Null | Object::Undefined | Object::Unknown(_) => None,
        }
    }

    /// Whether a value is the result of an intrinsic that is based on its first argument.
    fn keeps_object(&self, value: Value) -> bool {
        let intrinsic =
            self.body.definition(value).and_then(|call| IntrinsicId::of(self.body, call));
        matches!(
            intrinsic,
            Some(IntrinsicId::Pure(Pure::PtrMask) | IntrinsicId::InvariantGroupBarrier)
        )
    }

    /// The object of a value that is not computed from another pointer.
    pub fn object(&self, value: Value) -> Object {
        match value {
            Value::Argument(id) => Object::Argument(id),
            Value::Instruction(id) if self.body[id].opcode == Opcode::Alloca => Object::Alloca(id),
            Value::Instruction(id) => match self.call_site(&self.body[id]) {
                Some(site) if site.result_attributes().has(Attr::NoAlias) => Object::Allocation(id),
                Some(_)
                    if self.builtin(&self.body[id]).is_some_and(|it| it.allocates().is_some()) =>
                {
                    Object::Allocation(id)
                }
                _ => Object::Unknown(value),
            },
            Value::Constant(id) => match constant_base(&self.body.constants[id]).kind {
                ConstantKind::Global(name) => match self.module.definition(Symbol::Global(name)) {
                    Some(Entity::Variable(_) | Entity::Function(_)) => Object::Global(name),
                    _ => Object::Unknown(value),
                },
                ConstantKind::Null if self.body.constants[id].kind == ConstantKind::Null => {
                    Object::Null
                }
                ConstantKind::Undef | ConstantKind::Poison => Object::Undefined,
                _ => Object::Unknown(value),
            },
            _ => Object::Unknown(value),
        }
    }

    /// What a `getelementptr` adds: a number of bytes, and each other index with its stride.
    pub fn gep_parts(&self, gep: InstId) -> Option<(i64, Strides<Value>)> {
        let (offset, strides) = decompose_instruction(self.module, self.body, &self.body[gep])?;
        let indices = &self.body[gep].operands[1..];
        let by_value =
            strides.into_iter().map(|(position, stride)| (indices[position].value, stride));
        Some((offset, by_value.collect()))
    }

    /// The bytes that a `getelementptr` adds, if its indices are constants.
    pub fn gep_offset(&self, gep: InstId) -> Option<i64> {
        constant_offset(self.module, self.body, &self.body[gep])
    }

    /// A pointer as a base that is no constant `getelementptr`, and an offset in bytes from it.
    pub fn base_and_offset(&self, pointer: Value) -> (Value, i64) {
        let (mut base, mut offset) = (pointer, 0i64);
        for _ in 0..MOST_STEPS {
            let Some(gep) = base.as_instruction() else { break };
            let Some(step) = self.gep_offset(gep) else { break };
            let Some(total) = add_offsets(self.module, self.body[gep].ty, offset, step) else {
                break;
            };
            (base, offset) = (self.body[gep].operand(0), total);
        }
        (base, offset)
    }

    /// The global that a pointer is a constant offset from.
    pub fn global_and_offset(&self, pointer: Value) -> Option<(Name, i64)> {
        let (base, offset) = self.base_and_offset(pointer);
        let (name, start) = global_offset(self.module, self.body.constant(base)?)?;
        Some((name, add_offsets(self.module, self.body.type_of(pointer), start, offset)?))
    }
}

fn constant_base(mut constant: &Constant) -> &Constant {
    while let ConstantKind::Expression(expression) = &constant.kind
        && matches!(
            expression.opcode,
            Opcode::GetElementPtr | Opcode::BitCast | Opcode::AddrSpaceCast
        )
    {
        constant = &expression.operands[0];
    }
    constant
}

fn global_offset(module: &Module, constant: &Constant) -> Option<(Name, i64)> {
    let ConstantKind::Expression(expression) = &constant.kind else {
        return Some((constant.as_global()?, 0));
    };
    let (base, indices) = expression.operands.split_first()?;
    let (offset, strides) =
        decompose(module, constant.ty, expression.element?, indices.iter().map(Some))?;
    if !strides.is_empty() {
        return None;
    }
    let (name, start) = global_offset(module, base)?;
    Some((name, add_offsets(module, constant.ty, start, offset)?))
}

/// The sum of two offsets from a pointer of this type. It wraps at the width of the indices of the
/// pointer's address space, and is read as signed.
fn add_offsets(module: &Module, pointer: Type, a: i64, b: i64) -> Option<i64> {
    let width = module.layout().pointer(pointer.scalar().address_space()?).index_bits;
    let spare = 64u32.saturating_sub(width);
    Some(a.checked_add(b)? << spare >> spare)
}

/// The offset that the integer constants among some indices give, and the position and stride of
/// each other index. An offset past 32 bits is refused, which leaves room to add up offsets.
fn decompose<'a>(
    module: &Module,
    pointer: Type,
    element: Type,
    indices: impl Iterator<Item = Option<&'a Constant>>,
) -> Option<(i64, Strides<usize>)> {
    if !module.has_exact_layout() {
        return None;
    }
    let layout = module.layout();
    let (mut offset, mut strides) = (0i64, SmallVec::new());
    let mut outer: Option<Type> = None;
    for (position, index) in indices.enumerate() {
        let index = index.and_then(Constant::as_i64);
        let inner = match outer.map(Type::kind) {
            None => element,
            Some(TypeKind::Array { element, .. }) => *element,
            Some(_) => {
                let (parent, field) = (outer?, usize::try_from(index?).ok()?);
                offset = offset.checked_add(
                    (*layout.of_struct(parent)?.offsets.get(field)?).try_into().ok()?,
                )?;
                outer = Some(parent.member(field as u64)?);
                continue;
            }
        };
        let stride: i64 = layout.size(inner)?.try_into().ok()?;
        match index {
            Some(index) => offset = offset.checked_add(index.checked_mul(stride)?)?,
            None => strides.push((position, stride)),
        }
        outer = Some(inner);
    }
    let offset = add_offsets(module, pointer, 0, offset)?;
    i32::try_from(offset).is_ok().then_some((offset, strides))
}

fn decompose_instruction(
    module: &Module,
    body: &Body,
    gep: &Instruction,
) -> Option<(i64, Strides<usize>)> {
    let Detail::GetElementPtr { element } = gep.detail else { return None };
    let indices = gep.operands[1..].iter().map(|index| body.constant(index.value));
    decompose(module, gep.ty, element, indices)
}

/// The bytes that an instruction adds, if it is a `getelementptr` whose indices are constants.
pub fn constant_offset(module: &Module, body: &Body, gep: &Instruction) -> Option<i64> {
    let (offset, strides) = decompose_instruction(module, body, gep)?;
    strides.is_empty().then_some(offset)
}

/// A constant pointer as an offset from a global, or else as a plain address.
pub fn constant_address(module: &Module, constant: &Constant) -> Option<(Option<Name>, i64)> {
    if !constant.ty.is_pointer() {
        return None;
    }
    if let ConstantKind::Expression(cast) = &constant.kind
        && cast.opcode == Opcode::IntToPtr
    {
        return Some((None, cast.operands.first()?.as_i64()?));
    }
    let (name, offset) = global_offset(module, constant)?;
    Some((Some(name), offset))
}
