//! Reads source positions and variables out of debug info. The metadata may be cyclic or broken.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Markup, Piece, Text};
use crate::flow::{Flow, LoopId};
use crate::ir::{Body, Instruction, Metadata, Module, Node, Value};
use crate::source::unescape;

const MOST_VARIABLES: usize = 8;

/// A place in the source. An inlined instruction has one for each call that it came through.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceFrame {
    /// As the debug info has it.
    pub path: PathBuf,
    /// Both count from 1. Zero means unknown.
    pub line: u64,
    pub column: u64,
    pub function: Option<String>,
}

impl SourceFrame {
    /// Whether the file belongs to a standard library or to the compiler.
    fn is_in_library(&self) -> bool {
        const ROOTS: [&str; 4] = ["/rustc/", "/rust/deps/", "/usr/include/", "/usr/lib/gcc/"];
        const FOLDERS: [&str; 7] = [
            "/include/c++/",
            "/lib/clang/",
            "/lib/rustlib/",
            "/sysroot/usr/include/",
            ".sdk/usr/include/",
            "/VC/Tools/MSVC/",
            "/Windows Kits/",
        ];
        let path = self.path.to_string_lossy().replace('\\', "/");
        ROOTS.iter().any(|root| path.starts_with(root))
            || FOLDERS.iter().any(|it| path.contains(it))
    }

    /// Which of an instruction's frames to show: the innermost that is the user's own, if it has a line.
    pub fn preferred(frames: &[SourceFrame]) -> usize {
        frames.iter().position(|frame| frame.line > 0 && !frame.is_in_library()).unwrap_or(0)
    }
}

fn field<'a>(module: &'a Module, node: &'a Node, name: &str) -> Option<&'a Node> {
    module.node(node.get(name)?)
}

fn string(node: &Node, name: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&unescape(node.get(name)?.as_str()?)).into_owned())
}

/// A node, and then what each names in one field, until one comes again.
fn chain<'a>(module: &'a Module, node: &'a Node, name: &'a str) -> impl Iterator<Item = &'a Node> {
    let mut seen = FxHashSet::default();
    std::iter::successors(Some(node), move |node| field(module, node, name))
        .take_while(move |node| seen.insert(std::ptr::from_ref(*node)))
}

pub(super) fn line_of(node: &Node) -> u64 {
    node.get("line").and_then(Metadata::as_u64).unwrap_or(0)
}

pub(super) fn place(module: &Module, node: &Node) -> Option<SourceFrame> {
    let file = match node.kind_name() {
        "DIFile" => node,
        _ => chain(module, node, "scope").find_map(|scope| field(module, scope, "file"))?,
    };
    let path =
        Path::new(&string(file, "directory").unwrap_or_default()).join(string(file, "filename")?);
    let function = chain(module, node, "scope").find(|it| it.kind_name() == "DISubprogram");
    Some(SourceFrame {
        path: path.components().collect(),
        line: line_of(node),
        column: node.get("column").and_then(Metadata::as_u64).unwrap_or(0),
        function: function.and_then(|function| string(function, "name")),
    })
}

/// The symbol of the function that a location is in.
pub(super) fn symbol(module: &Module, location: &Node) -> Option<String> {
    let function = chain(module, location, "scope").find(|it| it.kind_name() == "DISubprogram")?;
    string(function, "linkageName").or_else(|| string(function, "name"))
}

pub(super) fn location<'a>(module: &'a Module, instruction: &'a Instruction) -> Option<&'a Node> {
    module.node(&instruction.attachment("dbg")?.value)
}

/// A location, and then those of the calls that it was inlined at.
pub(super) fn inlined_at<'a>(module: &'a Module, node: &'a Node) -> impl Iterator<Item = &'a Node> {
    chain(module, node, "inlinedAt")
}

/// Innermost first.
pub(super) fn frames(module: &Module, node: &Node) -> Vec<SourceFrame> {
    inlined_at(module, node).filter_map(|location| place(module, location)).collect()
}

/// An instruction's preferred frame.
pub(super) fn place_of(module: &Module, instruction: &Instruction) -> Option<SourceFrame> {
    preferred_frame(module, location(module, instruction)?)
}

pub(super) fn preferred_frame(module: &Module, location: &Node) -> Option<SourceFrame> {
    let frames = frames(module, location);
    frames.get(SourceFrame::preferred(&frames)).cloned()
}

/// Where `!llvm.loop` says that a loop starts, or else where the branch into it or that of its header is.
pub(super) fn start_of_loop<'a>(
    module: &'a Module,
    body: &'a Body,
    flow: &Flow,
    id: LoopId,
) -> Option<&'a Node> {
    let loops = flow.loops();
    let branches = loops.latches(id).iter().filter_map(|&latch| body.terminator(latch));
    let nodes = branches.filter_map(|branch| module.node(&branch.attachment("llvm.loop")?.value));
    let mut members = nodes.flat_map(|node| node.operands().filter_map(|it| module.node(it)));
    members.find(|node| node.kind_name() == "DILocation").or_else(|| {
        let header = loops.header(id);
        let predecessors = flow.cfg.predecessors(header).iter().copied();
        let entering = predecessors.filter(|&block| !loops.contains(id, block));
        entering.chain([header]).find_map(|block| location(module, body.terminator(block)?))
    })
}

fn link(SourceFrame { path, line, column, .. }: SourceFrame) -> Text {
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
    let describe = |lead: &str, frame: &SourceFrame| {
        let text = Text::from(lead).then(link(frame.clone()));
        match &frame.function {
            Some(name) => text.plain(" in ").code(name),
            None => text,
        }
    };
    let frames = frames(module, node);
    let (inner, [own, outer @ ..]) = frames.split_at(SourceFrame::preferred(&frames)) else {
        return markup;
    };
    markup.paragraph(describe("Source: ", own));
    for frame in inner.iter().rev() {
        markup.row([describe("which inlines ", frame)]);
    }
    for frame in outer {
        markup.row([describe("inlined at ", frame)]);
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
    if is_variable && let Some(ty) = field(module, node, "type").and_then(|ty| string(ty, "name")) {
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
    let records = body.variable_records().filter(|record| names_value(record.location));
    let variables = records.filter_map(|record| module.node(record.variable));
    let location = body.definition(value).and_then(|instruction| location(module, instruction));
    let nodes =
        variables.unique_by(|node| std::ptr::from_ref(*node)).take(MOST_VARIABLES).chain(location);
    Markup { parts: nodes.flat_map(|node| describe_node(module, node).parts).collect() }
}
