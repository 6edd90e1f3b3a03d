//! The old forms that lowering does not keep, and that are therefore found in an item's syntax:
//! typed pointers, `x86_mmx`, `inrange` on an index, and retired debug-info flags.

use crate::diagnostic::Code;
use crate::ir::{Attr, Form, ItemId};
use crate::rewrite::editor::Editor;
use crate::source::{Edit, Marks, Span, Tokens, Version};
use crate::syntax::{self, Kind, Node};
use crate::verify::Verified;

/// What each becomes. A flag that has no successor becomes the empty one.
const RETIRED_FLAGS: [(&str, &str); 4] = [
    ("DIFlagArgumentNotModified", "DIFlagZero"),
    ("DIFlagBlockByrefStruct", "DIFlagZero"),
    ("DIFlagFixedEnum", "DIFlagEnumClass"),
    ("DIFlagTrivial", "DIFlagZero"),
];

pub fn upgrade(editor: &mut Editor<'_>, verified: &Verified, item: ItemId) {
    let (module, version) = (editor.module(), editor.dialect().version);
    let entry = module.item(item);
    if entry.kind.opens_module() || entry.marks.contains(Marks::TOO_DEEP) {
        return;
    }
    let text = module.snippet(item, Span { start: 0, end: entry.code_length });
    let removed: Vec<Span> = (verified.findings_of(item))
        .filter(|finding| finding.code == Code::RemovedSyntax)
        .map(|finding| finding.span)
        .collect();
    if removed.is_empty() && !text.contains('*') {
        return;
    }
    let syntax = syntax::parse(&text);
    let mut rest = &*syntax.nodes;
    while let Some((node, after)) = rest.split_first() {
        let word = &text[node.span.range()];
        let is_removed = || removed.contains(&node.span);
        let (edits, next) = match node.kind {
            Kind::PointerType if word.ends_with('*') => {
                let (inside, next) = after.split_at(node.descendants as usize);
                (opaque_pointer(&text, *node, inside, next, is_removed(), version), next)
            }
            _ if word == "x86_mmx" && is_removed() => {
                (vec![Edit::replace(node.span, "<1 x i64>")], after)
            }
            // It only forbade some accesses, so it may be dropped.
            Kind::Word if word == "inrange" && is_removed() => {
                let next = Tokens::starting_at(&text, node.span.end as usize).next();
                let end = next.map_or(node.span.end, |next| next.span.start);
                (vec![Edit::delete(Span { end, ..node.span })], after)
            }
            Kind::Word => {
                let retired = RETIRED_FLAGS.iter().filter(|(old, _)| *old == word);
                (retired.map(|(_, new)| Edit::replace(node.span, *new)).collect(), after)
            }
            _ => (Vec::new(), after),
        };
        edits.into_iter().for_each(|edit| editor.edit_text(item, edit));
        rest = next;
    }
}

/// The node's children are `inside`, and `next` is what follows it. `needs_element_type` says
/// that it is an argument whose intrinsic used to read the pointee.
fn opaque_pointer(
    text: &str,
    pointer: Node,
    inside: &[Node],
    next: &[Node],
    needs_element_type: bool,
    version: Version,
) -> Vec<Edit> {
    if !Form::OpaquePointer.releases().contains(version) {
        return Vec::new();
    }
    let pointee = || without_pointees(text, &inside[..=inside[0].descendants as usize]);
    let mut spelling = opaque(text, inside);
    if needs_element_type {
        spelling += &format!(" {}({})", Attr::ElementType, pointee());
    }
    let mut edits = vec![Edit::replace(pointer.span, spelling)];
    // These attributes once took their type from the pointer.
    let mut rest = next;
    while let Some((attribute, after)) = rest.split_first()
        && matches!(attribute.kind, Kind::Word | Kind::Attribute)
    {
        if let Ok(Attr::ByVal | Attr::Sret | Attr::InAlloca) = text[attribute.span.range()].parse()
        {
            edits.push(Edit::insert(attribute.span.end, format!("({})", pointee())));
        }
        rest = &after[attribute.descendants as usize..];
    }
    edits
}

/// `ptr`, in the address space of a pointer type that has these children.
fn opaque(text: &str, children: &[Node]) -> String {
    match children.get(children[0].descendants as usize + 1) {
        Some(space) if space.kind == Kind::AddressSpace => {
            format!("ptr {}", &text[space.span.range()])
        }
        _ => "ptr".to_owned(),
    }
}

/// The text of a type, with `ptr` for each typed pointer in it.
fn without_pointees(text: &str, mut nodes: &[Node]) -> String {
    let whole = nodes[0].span;
    let (mut result, mut done) = (String::new(), whole.start as usize);
    while let Some((node, after)) = nodes.split_first() {
        nodes = after;
        if node.kind == Kind::PointerType && text[node.span.range()].ends_with('*') {
            let inside;
            (inside, nodes) = after.split_at(node.descendants as usize);
            result += &text[done..node.span.start as usize];
            result += &opaque(text, inside);
            done = node.span.end as usize;
        }
    }
    result + &text[done..whole.end as usize]
}
