//! Debug info for a new function that holds copied code, so that a fault in it has a source line.
//!
//! The function gets an artificial subprogram, and each instruction the line that it had. Frames that
//! were inlined there stay. Variables do not come along: they belong to the function that was copied.

use super::editor::Editor;
use crate::ir::{Attachment, DebugKind, Field, Function, Instruction, Metadata, Module, Node};
use crate::source::{Atom, Name, Span};

/// A chain of inlined frames or of scopes is cut here, since broken metadata may be cyclic.
const LONGEST_CHAIN: usize = 256;

pub(super) struct Subprogram<'a> {
    module: &'a Module,
    node: Metadata,
    file: Metadata,
}

impl<'a> Subprogram<'a> {
    /// `first` is the first instruction to be copied from `source`. `None` if that has no debug info.
    pub fn new(
        editor: &mut Editor<'a>,
        source: &'a Function,
        first: &'a Instruction,
        name: Name,
    ) -> Option<Subprogram<'a>> {
        let module = editor.module();
        let old = module.node(&source.global.attachment("dbg")?.value)?;
        let (unit, file) =
            (old.get("unit")?.clone(), old.get("file").cloned().unwrap_or(Metadata::Null));
        let outermost = frames(module, first).pop().unwrap_or(old);
        let line = number(outermost, "line");
        let types = editor.add_tuple(Vec::new());
        let ty = editor.add_debug_node(DebugKind::DISubroutineType, vec![("types", types)]);
        // A line needs a file.
        let line = if file == Metadata::Null { Metadata::Unsigned(0) } else { line };
        let fields = vec![
            ("name", Metadata::Text(name.as_str().into())),
            ("scope", file.clone()),
            ("file", file.clone()),
            ("line", line.clone()),
            ("type", ty),
            ("scopeLine", line),
            ("flags", word("DIFlagArtificial")),
            ("spFlags", flags(["DISPFlagLocalToUnit", "DISPFlagDefinition", "DISPFlagOptimized"])),
            ("unit", unit),
        ];
        Some(Subprogram {
            module,
            node: editor.add_debug_node(DebugKind::DISubprogram, fields),
            file,
        })
    }

    /// The `!dbg` of the function itself.
    pub fn attachment(&self) -> Attachment {
        debug_attachment(self.node.clone())
    }

    /// The location of an instruction's copy. A call must have one, if only that of line 0.
    pub fn location(&self, editor: &mut Editor<'a>, copied: &'a Instruction) -> Option<Metadata> {
        let mut frames = frames(self.module, copied);
        let Some(outermost) = frames.pop() else {
            return copied.opcode.is_call().then(|| no_line(editor, self.node.clone()));
        };
        let scope = self.scope_for(editor, outermost);
        let mut location = editor.add_debug_node(DebugKind::DILocation, position(outermost, scope));
        for inlined in frames.into_iter().rev() {
            let mut fields = position(inlined, inlined.get("scope")?.clone());
            fields.push(("inlinedAt", location));
            location = editor.add_debug_node(DebugKind::DILocation, fields);
        }
        Some(location)
    }

    /// The subprogram, or a scope in it for code that was included from another file.
    fn scope_for(&self, editor: &mut Editor<'a>, location: &'a Node) -> Metadata {
        let scope = location.get("scope").and_then(|scope| self.module.node(scope));
        match scope.and_then(|scope| scope.get("file")) {
            Some(file) if *file != self.file => {
                let fields = vec![
                    ("scope", self.node.clone()),
                    ("file", file.clone()),
                    ("discriminator", Metadata::Unsigned(0)),
                ];
                editor.add_debug_node(DebugKind::DILexicalBlockFile, fields)
            }
            _ => self.node.clone(),
        }
    }
}

/// The `!dbg` for a new call in `host` that stands for some instructions.
pub(super) fn call_location<'a>(
    editor: &mut Editor<'_>,
    host: &Function,
    mut replaced: impl Iterator<Item = &'a Instruction>,
) -> Option<Attachment> {
    if let Some(location) = replaced.find_map(|instruction| instruction.attachment("dbg")) {
        return Some(location.clone());
    }
    let subprogram = host.global.attachment("dbg")?;
    Some(debug_attachment(no_line(editor, subprogram.value.clone())))
}

fn no_line(editor: &mut Editor<'_>, scope: Metadata) -> Metadata {
    editor.add_debug_node(
        DebugKind::DILocation,
        vec![("line", Metadata::Unsigned(0)), ("scope", scope)],
    )
}

/// An instruction's location, and then those that it was inlined at.
fn frames<'a>(module: &'a Module, instruction: &'a Instruction) -> Vec<&'a Node> {
    let own = instruction.attachment("dbg").and_then(|it| module.node(&it.value));
    std::iter::successors(own, |inner| module.node(inner.get("inlinedAt")?))
        .take(LONGEST_CHAIN)
        .collect()
}

fn position(location: &Node, scope: Metadata) -> Vec<(&'static str, Metadata)> {
    vec![
        ("line", number(location, "line")),
        ("column", number(location, "column")),
        ("scope", scope),
    ]
}

fn number(node: &Node, field: &str) -> Metadata {
    Metadata::Unsigned(node.get(field).and_then(Metadata::as_u64).unwrap_or(0))
}

fn word(text: &str) -> Metadata {
    Metadata::Word(Atom::new(text))
}

fn flags(words: [&str; 3]) -> Metadata {
    let field = |text| Field { name: None, start: 0, value: word(text), span: Span::default() };
    Metadata::Flags(words.map(field).into())
}

fn debug_attachment(value: Metadata) -> Attachment {
    Attachment { kind: Atom::new("dbg"), value, span: Span::default() }
}
