//! The values of a paused run as a tree: members, and the memory behind each pointer.

use itertools::Itertools;

use super::run::Run;
use super::show;
use crate::execute::{Held, Life, Pointer};
use crate::ir::{Entity, Type, TypeKind, Value};
use crate::source::{Name, escape};

/// How many members, or bytes behind a pointer, are listed.
const MOST_CHILDREN: u64 = 256;

#[non_exhaustive]
pub struct Variable {
    pub name: String,
    pub ty: String,
    pub value: String,
    pub children: Option<Children>,
}

/// Something that has variables in it. It means nothing once the program has moved on.
#[derive(Clone)]
pub struct Children(Node);

#[derive(Clone)]
enum Node {
    Frame(usize),
    Globals,
    Members(Held, Type),
    Stored(Pointer, Type),
    Behind(Pointer),
}

impl Children {
    pub const GLOBALS: Children = Children(Node::Globals);

    /// The arguments and results of a call, counted from the outermost.
    pub fn of_frame(index: usize) -> Children {
        Children(Node::Frame(index))
    }
}

impl Run<'_> {
    /// The values of a call that have been computed.
    pub(super) fn locals(&self, index: usize) -> impl Iterator<Item = (Name, &Held, Type)> {
        let frame = self.interpreter.frames().get(index);
        let body = frame.and_then(|it| self.program.module().entity(it.location().function).body());
        frame.zip(body).into_iter().flat_map(move |(frame, body)| {
            let values = body
                .arguments
                .keys()
                .map(Value::from)
                .chain(body.instructions.keys().map(Value::from));
            values.filter_map(move |it| {
                Some((body.name_of(it)?.0, self.interpreter.value(frame, it)?, body.type_of(it)))
            })
        })
    }

    /// A local value or a global by its name. A local one needs no `%`.
    pub fn variable(&self, frame: usize, text: &str) -> Option<Variable> {
        if let Some(global) = text.strip_prefix('@') {
            return Some(self.shown(
                text.into(),
                &self.interpreter.global(Name::parse(global))?,
                Type::PTR,
            ));
        }
        let wanted = Name::parse(text.strip_prefix('%').unwrap_or(text));
        let (_, value, ty) = self.locals(frame).find(|(name, ..)| *name == wanted)?;
        Some(self.shown(format!("%{wanted}"), value, ty))
    }

    pub fn children(&mut self, Children(node): &Children) -> Vec<Variable> {
        let module = self.program.module();
        match *node {
            Node::Frame(index) => self
                .locals(index)
                .map(|(name, it, ty)| self.shown(format!("%{name}"), it, ty))
                .collect(),
            Node::Globals => {
                let variables = module.items().filter_map(|item| match module.entity(item) {
                    Entity::Variable(variable) => Some(&variable.global),
                    _ => None,
                });
                let stored = variables.filter_map(|global| {
                    let pointer = self.interpreter.global(global.name)?.as_pointer()?;
                    Some(self.stored(format!("@{}", global.name), pointer, global.value_type))
                });
                stored.collect()
            }
            Node::Members(ref value, ty) => {
                let datum = value.datum();
                let members = datum.members().iter().take(MOST_CHILDREN as usize).enumerate();
                members
                    .map(|(at, it)| {
                        self.shown(format!("[{at}]"), &it.clone().into(), show::member_type(ty, at))
                    })
                    .collect()
            }
            Node::Stored(pointer, ty) => {
                let layout = module.layout();
                let member = |index: u64| {
                    let member = ty.member(index)?;
                    let offset = match layout.of_struct(ty) {
                        Some(fields) => fields.offsets[index as usize],
                        None => index * layout.size(member)?,
                    };
                    Some(self.stored(format!("[{index}]"), pointer.plus(offset), member))
                };
                (0..MOST_CHILDREN).map_while(member).collect()
            }
            Node::Behind(pointer) => self.behind(pointer),
        }
    }

    /// The object in its own type if the pointer is to its start, and else its bytes.
    fn behind(&mut self, pointer: Pointer) -> Vec<Variable> {
        let Some(object) = self.interpreter.memory().info(pointer) else { return Vec::new() };
        if object.address == pointer.address
            && let Some(ty) = object.ty
        {
            return vec![self.stored("*".into(), pointer, ty)];
        }
        let count = object
            .size
            .saturating_sub(pointer.address.wrapping_sub(object.address))
            .min(MOST_CHILDREN);
        let row = |start: u64| {
            let byte = |offset| match self.interpreter.peek(pointer.plus(offset), Type::I8) {
                Some(Held::Plain { bits, .. }) => format!("{bits:02x}"),
                other if other.as_ref().and_then(Held::flaw).is_some_and(|it| it.is_poison) => {
                    "!!".into()
                }
                _ => "??".to_owned(),
            };
            let value = (start..count.min(start + 8)).map(byte).join(" ");
            Variable { name: format!("+{start}"), ty: "bytes".into(), value, children: None }
        };
        (0..count).step_by(8).map(row).collect()
    }

    fn stored(&mut self, name: String, pointer: Pointer, ty: Type) -> Variable {
        let is_small =
            self.program.module().layout().size(ty).is_some_and(|size| size <= MOST_CHILDREN);
        let value = if is_small { self.interpreter.peek(pointer, ty) } else { None };
        let mut variable = match value {
            Some(value) => self.shown(name, &value, ty),
            None => Variable { name, ty: ty.to_string(), value: "…".into(), children: None },
        };
        if let TypeKind::Array { length, element: Type::I8 } = *ty.kind()
            && let bytes =
                self.interpreter.memory().defined_bytes(pointer, length.min(MOST_CHILDREN) as usize)
            && bytes.len() as u64 == length
        {
            variable.value = format!("c\"{}\"", escape(bytes));
        }
        if ty.is_aggregate() {
            variable.children = Some(Children(Node::Stored(pointer, ty)));
        }
        variable
    }

    fn shown(&self, name: String, value: &Held, ty: Type) -> Variable {
        let memory = self.interpreter.memory();
        let has_bytes =
            |it: &Pointer| memory.info(*it).is_some_and(|it| it.life == Life::Live && it.size > 0);
        let node = match value.as_pointer() {
            Some(pointer) => {
                (ty.is_pointer() && has_bytes(&pointer)).then_some(Node::Behind(pointer))
            }
            None => (!value.datum().members().is_empty()).then(|| Node::Members(value.clone(), ty)),
        };
        let value = show::value(self.program.module(), memory, value, ty);
        Variable { name, ty: ty.to_string(), value, children: node.map(Children) }
    }
}
