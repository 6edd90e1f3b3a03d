//! The dump of a loop in a pass log, which prints an exit block once for each edge to it.

use rustc_hash::FxHashSet;

use super::{Kind, Node};

const EXIT_BLOCKS: &str = "\n; Exit blocks";

/// Leaves out each exit block that repeats an earlier block to the letter.
pub fn drop_repeated_exits(text: &str, nodes: &mut Vec<Node>) {
    let is_code =
        |node: &Node| matches!(node.kind, Kind::Label | Kind::Instruction | Kind::DebugRecord);
    if !nodes.first().is_some_and(is_code) {
        return;
    }
    let Some(exits) = text.find(EXIT_BLOCKS) else { return };
    let mut seen = FxHashSet::default();
    let mut kept = Vec::with_capacity(nodes.len());
    for block in nodes.chunk_by(|_, next| next.kind != Kind::Label) {
        let span = block.iter().fold(block[0].span, |span, node| span.cover(node.span));
        if seen.insert(&text[span.range()]) || (span.start as usize) < exits {
            kept.extend_from_slice(block);
        }
    }
    *nodes = kept;
}
