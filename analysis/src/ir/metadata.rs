//! Metadata, kept as it is written. Node kinds and fields are checked against tables afterwards.

use super::{Constant, Operand};
use crate::source::{Atom, Span};

#[derive(Clone, Debug, PartialEq)]
pub enum Metadata {
    Null,
    /// `!7`.
    Reference(u32),
    /// A node that is written in place.
    Node(Box<Node>),
    /// `!"text"`, in canonical form.
    String(Box<str>),
    Constant(Box<Constant>),
    /// An argument or instruction of the enclosing function.
    Local(Box<Operand>),

    // The rest stand only in the fields of specialised nodes.
    /// `"text"`, in canonical form.
    Text(Box<str>),
    Unsigned(u64),
    /// Always below zero.
    Signed(i64),
    /// An integer that fits neither.
    Huge,
    /// A bare word such as `true` or `DW_TAG_member`.
    Word(Atom),
    /// Words and integers joined by `|`.
    Flags(Box<[Field]>),
    /// `{a, b}`, as `GenericDINode` has for its operands.
    List(Box<[Field]>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// `DILocation` and the like, or `None` for a tuple.
    pub kind: Option<Atom>,
    pub distinct: bool,
    pub fields: Box<[Field]>,
    pub span: Span,
}

/// An operand of a node.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: Option<Atom>,
    /// Where the name starts, or else the value.
    pub start: u32,
    pub value: Metadata,
    /// The value alone.
    pub span: Span,
}

/// `!kind !7` on an instruction or a global.
#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    pub kind: Atom,
    pub value: Metadata,
    /// From `!kind` to the end of the value.
    pub span: Span,
}

impl Metadata {
    pub fn as_constant(&self) -> Option<&Constant> {
        match self {
            Metadata::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    /// The text of a string, with or without `!`.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Metadata::String(text) | Metadata::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The value of a bare integer or an integer constant.
    pub fn as_u64(&self) -> Option<u64> {
        match self {
            Metadata::Unsigned(value) => Some(*value),
            Metadata::Constant(constant) => constant.as_u64(),
            _ => None,
        }
    }

    /// The local values that it names, directly or in a `!DIArgList`.
    pub fn locals(&self) -> impl Iterator<Item = &Operand> {
        let fields = match self {
            Metadata::Node(node) => &*node.fields,
            _ => &[],
        };
        let candidates = fields.iter().map(|field| &field.value).chain([self]);
        candidates.filter_map(|candidate| match candidate {
            Metadata::Local(operand) => Some(&**operand),
            _ => None,
        })
    }
}

impl Node {
    /// The kind's name, or `""` for a tuple.
    pub fn kind_name(&self) -> &'static str {
        self.kind.map_or("", Atom::as_str)
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        let wanted = Some(Atom::new(name));
        self.fields.iter().find(|field| field.name == wanted)
    }

    /// The value of a named field, unless it is absent or `null`.
    pub fn get(&self, name: &str) -> Option<&Metadata> {
        self.field(name).map(|field| &field.value).filter(|value| !matches!(value, Metadata::Null))
    }

    pub fn operands(&self) -> impl ExactSizeIterator<Item = &Metadata> {
        self.fields.iter().map(|field| &field.value)
    }
}

impl Field {
    /// The name without its colon. Empty if there is none.
    pub fn name_span(&self) -> Span {
        let length = self.name.map_or(0, |name| name.as_str().len());
        Span { start: self.start, end: self.start + length as u32 }
    }
}
