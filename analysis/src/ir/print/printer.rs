//! Values, constants and metadata, as operands spell them.

use std::fmt::Write;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::attributes::attribute;
use super::dialect::Dialect;
use crate::ir::{
    Attachment, Attribute, BlockId, Body, Constant, ConstantId, ConstantKind, DebugRecord, Field,
    Form, InlineAsm, Metadata, Operand, Type, Value,
};
use crate::source::{Atom, is_name_byte};

/// What the IR does not keep of a function with typed pointers. Otherwise it is empty.
#[derive(Clone, Default)]
pub struct Spellings {
    pub types: FxHashMap<Value, Atom>,
    pub constants: FxHashMap<ConstantId, String>,
    /// The types in the function's header.
    pub result: Option<Atom>,
    pub parameters: Vec<Atom>,
}

#[derive(Clone, Copy)]
pub struct Printer<'a> {
    pub dialect: Dialect,
    pub body: &'a Body,
    pub spellings: &'a Spellings,
}

impl Printer<'_> {
    /// The spelling of `ty`, which is the type of `value`.
    pub fn type_of(&self, value: Value, ty: Type) -> String {
        self.spellings.types.get(&value).map_or_else(|| self.dialect.spell(ty), Atom::to_string)
    }

    /// A value without its type.
    pub fn value(&self, value: Value) -> String {
        match value {
            Value::Constant(id) => match self.spellings.constants.get(&id) {
                Some(text) => text.clone(),
                None => self.constant(&self.body.constants[id]),
            },
            Value::Metadata(index) => self.metadata(&self.body.metadata[index as usize]),
            _ => self.body.spell(value),
        }
    }

    /// A value with its type.
    pub fn operand(&self, operand: &Operand) -> String {
        format!("{} {}", self.type_of(operand.value, operand.ty), self.value(operand.value))
    }

    pub(super) fn operands(&self, operands: &[Operand]) -> String {
        operands.iter().map(|operand| self.operand(operand)).join(", ")
    }

    pub(super) fn label(&self, block: BlockId) -> String {
        format!("label %{}", self.body[block].name)
    }

    pub fn phi_entry(&self, value: Value, from: BlockId) -> String {
        format!("[ {}, %{} ]", self.value(value), self.body[from].name)
    }

    pub(super) fn typed_constant(&self, constant: &Constant) -> String {
        format!("{} {}", self.dialect.spell(constant.ty), self.constant(constant))
    }

    fn constant(&self, constant: &Constant) -> String {
        match (&constant.kind, constant.ty.vector_shape()) {
            (ConstantKind::InlineAsm(asm), _) => inline_asm(asm),
            (ConstantKind::Splat(element), Some((length, false)))
                if !Form::Splat.releases().contains(self.dialect.version) =>
            {
                let lanes = std::iter::repeat_n(self.typed_constant(element), length as usize);
                format!("<{}>", lanes.format(", "))
            }
            _ => constant.to_string(),
        }
    }

    /// Each attribute with a space before it.
    pub fn attributes(&self, attributes: &[Attribute]) -> String {
        let words = attributes.iter().map(|it| attribute(&it.kind, self.dialect.version));
        words.map(|word| format!(" {word}")).collect()
    }

    pub fn metadata(&self, metadata: &Metadata) -> String {
        match metadata {
            Metadata::Null => "null".to_owned(),
            Metadata::Reference(number) => format!("!{number}"),
            Metadata::Node(node) => {
                let lead = if node.distinct { "distinct " } else { "" };
                let fields = self.fields(&node.fields, ", ");
                match node.kind {
                    Some(kind) => format!("{lead}!{kind}({fields})"),
                    None => format!("{lead}!{{{fields}}}"),
                }
            }
            Metadata::String(text) => format!("!\"{text}\""),
            Metadata::Constant(constant) => self.typed_constant(constant),
            Metadata::Local(operand) => self.operand(operand),
            Metadata::Text(text) => format!("\"{text}\""),
            Metadata::Unsigned(number) => number.to_string(),
            Metadata::Signed(number) => number.to_string(),
            // Its digits are not kept. No release reads this, so an edit that needs them is refused.
            Metadata::Huge => "?".to_owned(),
            Metadata::Word(word) => word.to_string(),
            Metadata::Flags(flags) => self.fields(flags, " | "),
            Metadata::List(operands) => format!("{{{}}}", self.fields(operands, ", ")),
        }
    }

    fn fields(&self, fields: &[Field], separator: &str) -> String {
        let field = |field: &Field| match field.name {
            Some(name) => format!("{name}: {}", self.metadata(&field.value)),
            None => self.metadata(&field.value),
        };
        fields.iter().map(field).join(separator)
    }

    pub fn attachment(&self, attachment: &Attachment) -> String {
        format!("!{} {}", metadata_name(attachment.kind), self.metadata(&attachment.value))
    }

    pub fn record(&self, record: &DebugRecord) -> String {
        format!("{}({})", record.kind, self.fields(&record.operands, ", "))
    }
}

/// A metadata name has no quotes, so it escapes more than a string does.
fn metadata_name(name: Atom) -> String {
    let mut text = String::new();
    for (index, byte) in name.as_str().bytes().enumerate() {
        let would_be_number = index == 0 && byte.is_ascii_digit();
        if byte == b'\\' || is_name_byte(byte) && !would_be_number {
            text.push(byte.into());
        } else {
            _ = write!(text, "\\{byte:02X}");
        }
    }
    text
}

fn inline_asm(asm: &InlineAsm) -> String {
    let words = [
        (asm.side_effect, "sideeffect "),
        (asm.align_stack, "alignstack "),
        (asm.intel_dialect, "inteldialect "),
        (asm.unwind, "unwind "),
    ];
    let words: String = words.iter().filter(|(is_set, _)| *is_set).map(|(_, word)| *word).collect();
    format!("asm {words}\"{}\", \"{}\"", asm.text, asm.constraints)
}
