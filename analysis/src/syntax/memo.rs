//! The statements of the item that is being edited, so that a keystroke parses only its own line.
//!
//! A statement's nodes depend on its text alone, so a hit cannot change the result. That is not
//! so for tree-sitter's incremental reparse, whose error recovery depends on the edit history.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::{Node, parser};
use crate::source::Span;

/// The nodes of each statement's text, counted from its start.
type Statements = FxHashMap<Box<str>, Box<[Node]>>;

#[derive(Debug, Default)]
pub struct StatementMemo(Mutex<Statements>);

/// One parse of an item. It leaves in the memo only the statements that it saw.
pub struct Session<'a> {
    memo: Option<&'a StatementMemo>,
    previous: Statements,
    current: Statements,
}

impl<'a> Session<'a> {
    pub fn new(memo: Option<&'a StatementMemo>) -> Session<'a> {
        let kept = memo.and_then(|memo| memo.0.lock().ok());
        let previous = kept.map(|mut kept| std::mem::take(&mut *kept)).unwrap_or_default();
        Session { memo, previous, current: Statements::default() }
    }

    /// Like `parser::parse`.
    pub fn parse(&mut self, text: &str, base: usize, nodes: &mut Vec<Node>) -> bool {
        if self.memo.is_none() {
            return parser::parse(text, base, nodes);
        }
        if let Some((text, parsed)) = self.previous.remove_entry(text) {
            self.current.insert(text, parsed);
        } else if !self.current.contains_key(text) {
            let mut parsed = Vec::new();
            if !parser::parse(text, 0, &mut parsed) {
                return false;
            }
            self.current.insert(text.into(), parsed.into());
        }
        let moved = |node: &Node| {
            let range = node.span.in_file(base);
            Node { span: Span::new(range.start, range.end), ..*node }
        };
        nodes.extend(self.current[text].iter().map(moved));
        true
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        if let Some(mut kept) = self.memo.and_then(|memo| memo.0.lock().ok()) {
            *kept = std::mem::take(&mut self.current);
        }
    }
}
