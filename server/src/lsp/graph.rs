//! The request `ll-analyzer/cfg`. `docs/editors.md` describes it.

use analysis::{Cancel, Cancelled, Graph};
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::gen_lsp_types as lsp;

use super::document::Document;
use crate::dot::{Drawing, View, loop_title};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Params {
    pub text_document: lsp::TextDocumentIdentifier,
    pub position: lsp::Position,
    #[serde(flatten)]
    view: View,
}

pub fn answer(
    document: &Document,
    params: &Params,
    cancel: &Cancel,
) -> Result<Option<Value>, Cancelled> {
    let positions = document.positions();
    let Some(graph) = document.snapshot.graph(positions.offset(params.position), cancel)? else {
        return Ok(None);
    };
    let drawing = Drawing::new(&graph, params.view);
    let order = if params.view.dominators { by_dominators(&graph) } else { by_loops(&graph) };
    let blocks = order.into_iter().filter(|&(index, _)| drawing.shows(index)).map(|(index, depth)| {
        let block = &graph.blocks[index];
        let headed = block.innermost_loop.map(|id| &graph.loops[id]).filter(|it| it.header == index);
        let marks = [(block.is_dead, "dead"), (block.is_in_forked_task, "parallel task")];
        let marks = marks.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note.to_owned());
        json!({
            "id": format!("b{index}"),
            "name": block.name,
            "range": positions.range(&block.range),
            "depth": depth,
            "dead": block.is_dead,
            "notes": Value::from_iter(marks.chain(headed.map(loop_title))),
            "successors": Value::from_iter(block.edges.iter().map(|it| &*graph.blocks[it.to].name)),
        })
    });
    Ok(Some(json!({
        "function": graph.function,
        "range": positions.range(&graph.range),
        "dot": drawing.dot(),
        "focus": format!("b{}", graph.focus),
        "blockCount": graph.blocks.len(),
        "blocks": Value::from_iter(blocks),
    })))
}

/// The blocks in text order, each with its depth in loops.
fn by_loops(graph: &Graph) -> Vec<(usize, usize)> {
    let depths =
        graph.blocks.iter().map(|it| it.innermost_loop.map_or(0, |id| graph.loops[id].depth));
    depths.enumerate().collect()
}

/// The blocks in preorder of the dominator tree, each with its depth there.
fn by_dominators(graph: &Graph) -> Vec<(usize, usize)> {
    let mut children = vec![Vec::new(); graph.blocks.len()];
    let (mut pending, mut order) = (Vec::new(), Vec::new());
    for (index, block) in graph.blocks.iter().enumerate().rev() {
        match block.idom {
            Some(parent) => children[parent].push(index),
            None => pending.push((index, 0)),
        }
    }
    while let Some((index, depth)) = pending.pop() {
        order.push((index, depth));
        pending.extend(children[index].iter().map(|&child| (child, depth + 1)));
    }
    order
}
