//! Where a pointer comes from: the objects that it may be based on, and its offset into them.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::SsaFunction;
use crate::ir::{
    ArgumentId, Attr, Constant, ConstantKind, Detail, Entity, InstId, Module, Opcode, Type,
    TypeKind, Value,
};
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
    /// The result of a call that is marked `noalias`.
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
                _ => {
                    let object = self.object(value);
                    if !objects.contains(&object) {
                        objects.push(object);
                    }
                }
            }
        }
        smallvec![Object::Unknown(pointer)]
    }

    fn object(&self, value: Value) -> Object {
        match value {
            Value::Argument(id) => Object::Argument(id),
            Value::Instruction(id) if self.body[id].opcode == Opcode::Alloca => Object::Alloca(id),
            Value::Instruction(id) => match self.call_site(&self.body[id]) {
                Some(site) if site.result_attributes().has(Attr::NoAlias) => Object::Allocation(id),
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
        let Detail::GetElementPtr { element } = self.body[gep].detail else { return None };
        let indices = &self.body[gep].operands[1..];
        let (offset, strides) = decompose(
            self.module,
            element,
            indices.iter().map(|index| self.body.constant(index.value)),
        )?;
        Some((
            offset,
            strides
                .into_iter()
                .map(|(position, stride)| (indices[position].value, stride))
                .collect(),
        ))
    }

    /// The bytes that a `getelementptr` adds, if its indices are constants.
    pub fn gep_offset(&self, gep: InstId) -> Option<i64> {
        self.gep_parts(gep).filter(|(_, others)| others.is_empty()).map(|(offset, _)| offset)
    }

    /// A pointer as a base that is no constant `getelementptr`, and an offset in bytes from it.
    pub fn base_and_offset(&self, pointer: Value) -> (Value, i64) {
        let (mut base, mut offset) = (pointer, 0i64);
        for _ in 0..MOST_STEPS {
            let step = base.as_instruction().and_then(|id| {
                Some((self.body[id].operand(0), offset.checked_add(self.gep_offset(id)?)?))
            });
            let Some(next) = step else { break };
            (base, offset) = next;
        }
        (base, offset)
    }

    /// The global that a pointer is a constant offset from.
    pub fn global_and_offset(&self, pointer: Value) -> Option<(Name, i64)> {
        let (base, offset) = self.base_and_offset(pointer);
        let (name, start) = global_offset(self.module, self.body.constant(base)?)?;
        Some((name, start.checked_add(offset)?))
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
    let (offset, _) = decompose(module, expression.element?, indices.iter().map(Some))
        .filter(|(_, others)| others.is_empty())?;
    let (name, start) = global_offset(module, base)?;
    Some((name, start.checked_add(offset)?))
}

/// The offset that the integer constants among some indices give, and the position and stride of
/// each other index. An offset past 32 bits is refused, so that the index width cannot matter.
fn decompose<'a>(
    module: &Module,
    element: Type,
    indices: impl Iterator<Item = Option<&'a Constant>>,
) -> Option<(i64, Strides<usize>)> {
    let layout = module.has_exact_layout().then(|| module.layout())?;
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
    let limit = 1 << (layout.pointer(0).index_bits.min(32) - 1);
    (-limit..limit).contains(&offset).then_some((offset, strides))
}
