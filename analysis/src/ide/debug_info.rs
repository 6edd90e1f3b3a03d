//! Reads source positions and variables out of debug info. Every walk is bounded, since the
//! metadata may be cyclic or broken.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{Markup, Piece, Text};
use crate::ir::{Body, Instruction, Metadata, Module, Node, Value};
use crate::source::unescape;

const LONGEST_CHAIN: usize = 64;
const MOST_ROWS: usize = 8;

#[derive(Clone, PartialEq)]
pub(super) struct SourcePlace {
    pub path: PathBuf,
    pub line: u64,
    pub column: u64,
}

fn field<'a>(module: &'a Module, node: &'a Node, name: &str) -> Option<&'a Node> {
    module.node(node.get(name)?)
}

fn string(node: &Node, name: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&unescape(node.get(name)?.as_str()?)).into_owned())
}

/// A node, and then what each names in one field.
fn chain<'a>(module: &'a Module, node: &'a Node, name: &'a str) -> impl Iterator<Item = &'a Node> {
    std::iter::successors(Some(node), move |node| field(module, node, name)).take(LONGEST_CHAIN)
}

fn place(module: &Module, node: &Node) -> Option<SourcePlace> {
    let number = |name| node.get(name).and_then(Metadata::as_u64).unwrap_or(0);
    let file = match node.kind_name() {
        "DIFile" => node,
        _ => chain(module, node, "scope").find_map(|scope| field(module, scope, "file"))?,
    };
    let path =
        Path::new(&string(file, "directory").unwrap_or_default()).join(string(file, "filename")?);
    let path = path.components().collect();
    Some(SourcePlace { path, line: number("line"), column: number("column") })
}

fn location<'a>(module: &'a Module, instruction: &'a Instruction) -> Option<&'a Node> {
    module.node(&instruction.attachment("dbg")?.value)
}

pub(super) fn place_of(module: &Module, instruction: &Instruction) -> Option<SourcePlace> {
    place(module, location(module, instruction)?)
}

fn link(SourcePlace { path, line, column }: SourcePlace) -> Text {
    Text::new().with(Piece::Source { path, line, column })
}

/// What a node stands for in the source, and where that is.
pub(super) fn describe_node(module: &Module, node: &Node) -> Markup {
    let node = field(module, node, "var").unwrap_or(node);
    let mut markup = Markup::default();
    if node.kind_name() != "DILocation" {
        markup.parts.extend(declaration(module, node).map(super::Part::Paragraph));
        return markup;
    }
    for (depth, location) in chain(module, node, "inlinedAt").take(MOST_ROWS).enumerate() {
        let Some(place) = place(module, location) else { break };
        let mut text =
            Text::from(if depth == 0 { "Source: " } else { "inlined at " }).then(link(place));
        let function = chain(module, location, "scope").find(|it| it.kind_name() == "DISubprogram");
        if let Some(name) = function.and_then(|function| string(function, "name")) {
            text = text.plain(" in ").code(name);
        }
        if depth == 0 { markup.paragraph(text) } else { markup.row([text]) }
    }
    markup
}

fn declaration(module: &Module, node: &Node) -> Option<Text> {
    let is_variable = node.kind_name().ends_with("Variable");
    let mut text = Text::from(if is_variable { "Source variable " } else { "Source: " });
    let name = string(node, "name");
    if let Some(name) = &name {
        text = text.code(name);
    }
    if let Some(ty) =
        field(module, node, "type").and_then(|ty| string(ty, "name")).filter(|_| is_variable)
    {
        text = text.plain(" of type ").code(ty);
    }
    match place(module, node) {
        Some(place) => Some(text.plain(if name.is_some() { " at " } else { "" }).then(link(place))),
        None => (is_variable && name.is_some()).then_some(text),
    }
}

/// The source variables that a value describes, and the position of its instruction.
pub(super) fn describe_value(module: &Module, body: &Body, value: Value) -> Markup {
    let names_value = |metadata: &Metadata| metadata.locals().any(|local| local.value == value);
    let in_records = body.records.iter().filter_map(|record| match &*record.operands {
        [location, variable, ..] => Some((&location.value, &variable.value)),
        _ => None,
    });
    let in_calls = body.instructions.values().filter_map(|call| match call.arguments() {
        [location, variable, ..] if body.callee(call)?.as_str().starts_with("llvm.dbg.") => {
            let (Value::Metadata(location), Value::Metadata(variable)) =
                (location.value, variable.value)
            else {
                return None;
            };
            body.metadata.get(location as usize).zip(body.metadata.get(variable as usize))
        }
        _ => None,
    });
    let variables = in_records.chain(in_calls).filter(|(location, _)| names_value(location));
    let variables = variables.filter_map(|(_, variable)| module.node(variable));
    let location = body.definition(value).and_then(|instruction| location(module, instruction));
    let nodes =
        variables.unique_by(|node| std::ptr::from_ref(*node)).take(MOST_ROWS).chain(location);
    Markup { parts: nodes.flat_map(|node| describe_node(module, node).parts).collect() }
}
