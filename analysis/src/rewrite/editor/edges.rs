//! What follows when a draft's edges differ from the text's: phi entries and `; preds` comments.

use std::collections::HashMap;
use std::hash::Hash;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::function::FunctionEditor;
use super::lines;
use super::original::Original;
use crate::ir::BlockId;
use crate::source::{Edit, Name, Span, TokenKind, Tokens};

/// The blocks whose incoming edges have changed or were renamed, each with the source of every edge that it has now.
pub(super) struct ChangedEdges(Vec<(BlockId, Vec<BlockId>)>);

impl ChangedEdges {
    pub fn new(editor: &FunctionEditor<'_>, original: &Original<'_>) -> ChangedEdges {
        let body = original.body;
        if body.has_unknown_edges {
            return ChangedEdges(Vec::new());
        }
        let old =
            body.blocks.keys().flat_map(|from| body.successors(from).map(move |to| (to, from)));
        let old = old.into_group_map();
        let blocks = editor.blocks();
        let mut new: FxHashMap<BlockId, Vec<BlockId>> = FxHashMap::default();
        for &from in &blocks {
            for to in editor.terminator(from).into_iter().flat_map(|it| editor[it].successors()) {
                new.entry(to).or_default().push(from);
            }
        }
        let now = blocks.into_iter().map(|block| (block, new.remove(&block).unwrap_or_default()));
        let is_changed = |(block, sources): &(BlockId, Vec<BlockId>)| {
            let is_renamed = |&from: &BlockId| body[from].name != editor.name_of(from);
            old.get(block).map_or(&[][..], Vec::as_slice) != sources
                || sources.iter().any(is_renamed)
        };
        ChangedEdges(now.filter(is_changed).collect())
    }

    /// Leaves each phi at most one entry for each edge. The first ones stay.
    pub fn drop_stale_entries(&self, editor: &mut FunctionEditor<'_>) {
        for (block, sources) in &self.0 {
            for phi in editor.phis(*block) {
                let mut edges = sources.iter().copied().counts();
                let is_kept =
                    editor[phi].labels.iter().map(|label| take_one(&mut edges, label.block));
                let is_kept = is_kept.collect_vec();
                editor.retain_entries(phi, |index| is_kept[index]);
            }
        }
    }

    pub fn comment_edits(&self, editor: &FunctionEditor<'_>, original: &Original<'_>) -> Vec<Edit> {
        let edit = |(block, sources): &(BlockId, Vec<BlockId>)| {
            let span = lines::preds_list(&original.text, original.body.blocks.get(*block)?)?;
            if sources.is_empty() {
                let comment = Span { start: span.start - lines::PREDS.len() as u32, ..span };
                return Some(Edit::replace(comment, "; No predecessors!"));
            }
            let old = &original.text[span.range()];
            let names = sources.iter().map(|&source| editor.name_of(source)).collect_vec();
            let new = in_listed_order(old, &names).iter().map(|name| format!("%{name}")).join(", ");
            (new != old).then(|| Edit::replace(span, new))
        };
        self.0.iter().filter_map(edit).collect()
    }
}

fn take_one<T: Eq + Hash>(counts: &mut HashMap<T, usize>, key: T) -> bool {
    match counts.get_mut(&key) {
        Some(count @ 1..) => {
            *count -= 1;
            true
        }
        _ => false,
    }
}

/// Names that `list` has keep their places, and the others take those of the names that went.
fn in_listed_order(list: &str, names: &[Name]) -> Vec<Name> {
    let mut left = names.iter().copied().counts();
    let listed = Tokens::new(list).filter(|token| token.kind == TokenKind::Local);
    let places =
        listed.map(|token| take_one(&mut left, token.name()).then(|| token.name())).collect_vec();
    let mut others = names.iter().copied().filter(|&name| take_one(&mut left, name));
    let mut ordered =
        places.into_iter().filter_map(|name| name.or_else(|| others.next())).collect_vec();
    ordered.extend(others);
    ordered
}
