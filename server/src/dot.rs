//! A function's graph as Graphviz text.
//!
//! Block `n` has the id `bn`. Colours are for a plain `dot`; the VS Code panel replaces them through
//! the classes.

use std::collections::VecDeque;
use std::fmt::Write;

use analysis::{Graph, GraphBlock, GraphLoop};
use serde::Deserialize;

use crate::render::harmless;

/// A longer block is shown by its first instructions and its last.
const MOST_INSTRUCTIONS: usize = 12;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct View {
    pub dominators: bool,
    pub instructions: bool,
    /// With more blocks than this, only those nearest to the graph's focus are shown.
    pub max_blocks: Option<usize>,
}

pub struct Drawing<'a> {
    graph: &'a Graph,
    view: View,
    shown: Vec<bool>,
}

/// An edge as it is drawn: the indices of its blocks, and its Graphviz attributes.
struct Arrow {
    from: usize,
    to: usize,
    attributes: String,
}

impl<'a> Drawing<'a> {
    pub fn new(graph: &'a Graph, view: View) -> Drawing<'a> {
        let mut drawing = Drawing { graph, view, shown: vec![true; graph.blocks.len()] };
        if let Some(most) = view.max_blocks.filter(|&most| most < graph.blocks.len()) {
            drawing.shown = drawing.nearest(most);
        }
        drawing
    }

    pub fn shows(&self, block: usize) -> bool {
        self.shown[block]
    }

    fn edges(&self) -> Vec<Arrow> {
        let blocks = self.graph.blocks.iter().enumerate();
        if self.view.dominators {
            return blocks
                .filter_map(|(to, block)| {
                    Some(Arrow { from: block.idom?, to, attributes: String::new() })
                })
                .collect();
        }
        let edges =
            blocks.flat_map(|(from, block)| block.edges.iter().map(move |edge| (from, edge)));
        edges
            .map(|(from, edge)| {
                let style = match [from, edge.to].map(|end| self.graph.blocks[end].is_dead) {
                    [true, _] | [_, true] => r#" class="dead" style=dashed"#,
                    _ if edge.is_back_edge => r#" class="back" color=steelblue"#,
                    _ => "",
                };
                let pad = if edge.label.is_empty() { "" } else { " " };
                let attributes = format!(r#"label="{pad}{}{pad}"{style}"#, escape(&edge.label));
                Arrow { from, to: edge.to, attributes }
            })
            .collect()
    }

    /// A breadth-first walk from the focus, along edges in both directions.
    fn nearest(&self, most: usize) -> Vec<bool> {
        let mut neighbours = vec![Vec::new(); self.shown.len()];
        for Arrow { from, to, .. } in self.edges() {
            neighbours[from].push(to);
            neighbours[to].push(from);
        }
        let mut shown = vec![false; self.shown.len()];
        let (mut pending, mut count) = (VecDeque::from([self.graph.focus]), 0);
        while count < most
            && let Some(block) = pending.pop_front()
        {
            if !std::mem::replace(&mut shown[block], true) {
                count += 1;
                pending.extend(&neighbours[block]);
            }
        }
        shown
    }

    pub fn dot(&self) -> String {
        let mut dot = format!("digraph \"{}\" {{\n", escape(&self.graph.function));
        dot += "  graph [fontname=Helvetica fontsize=11 labeljust=l labelloc=b style=rounded ranksep=0.3]\n";
        dot += "  node [shape=box style=rounded fontname=Courier fontsize=11 height=0.3]\n";
        dot += "  edge [fontname=Helvetica fontsize=10 arrowsize=0.7]\n";
        self.write_blocks(&mut dot);
        let mut is_cut = vec![false; self.shown.len()];
        for Arrow { from, to, attributes } in self.edges() {
            if self.shown[from] && self.shown[to] {
                _ = writeln!(dot, "  b{from} -> b{to} [{attributes}]");
            } else if self.shown[from] && !std::mem::replace(&mut is_cut[from], true) {
                _ = writeln!(
                    dot,
                    "  more{from} [label=\"…\" shape=plain]\n  b{from} -> more{from}"
                );
            }
        }
        dot + "}\n"
    }

    /// Writes each block inside the boxes of its loops. The dominator tree has no boxes.
    fn write_blocks(&self, dot: &mut String) {
        let Graph { blocks, loops, .. } = self.graph;
        // Level 0 is the function, and level `n + 1` is loop `n`.
        let level = |id: Option<usize>| id.map_or(0, |id| id + 1);
        let mut members = vec![Vec::new(); loops.len() + 1];
        let mut inner = vec![Vec::new(); loops.len() + 1];
        let mut is_listed = vec![false; loops.len()];
        for (index, block) in blocks.iter().enumerate().filter(|(index, _)| self.shown[*index]) {
            let mut around = if self.view.dominators { None } else { block.innermost_loop };
            members[level(around)].push(index);
            while let Some(id) = around.filter(|&id| !is_listed[id]) {
                (is_listed[id], around) = (true, loops[id].parent);
                inner[level(around)].push(id + 1);
            }
        }
        // `None` closes a box.
        let mut pending = vec![Some(0)];
        while let Some(step) = pending.pop() {
            let Some(level) = step else {
                *dot += "  }\n";
                continue;
            };
            if level > 0 {
                _ = writeln!(
                    dot,
                    "  subgraph cluster{level} {{ {}",
                    loop_attributes(&loops[level - 1])
                );
                pending.push(None);
            }
            for &index in &members[level] {
                _ = writeln!(
                    dot,
                    "  b{index} [id=b{index} {}]",
                    self.block_attributes(&blocks[index])
                );
            }
            pending.extend(inner[level].iter().rev().copied().map(Some));
        }
    }

    fn block_attributes(&self, block: &GraphBlock) -> String {
        let (class, style, note) = match block {
            _ if block.is_dead => {
                (" dead", r#" style="rounded,dashed" fontcolor=gray50"#, "  (dead)")
            }
            _ if block.is_in_forked_task => {
                (" parallel", " color=forestgreen", "  (parallel task)")
            }
            _ => ("", "", ""),
        };
        let mut label = escape(&block.name) + note;
        if self.view.instructions {
            let mut lines: Vec<String> = block.instructions.iter().map(|it| escape(it)).collect();
            if lines.len() > MOST_INSTRUCTIONS {
                let hidden = MOST_INSTRUCTIONS - 2..lines.len() - 1;
                lines.splice(hidden.clone(), [format!("… {} more", hidden.len())]);
            }
            label = lines.iter().fold(label + "\\l", |label, line| label + "  " + line + "\\l");
        }
        format!(r#"class="block{class}" label="{label}"{style}"#)
    }
}

fn loop_attributes(found: &GraphLoop) -> String {
    let (class, colour) = match found {
        _ if found.is_endless => ("endless", "darkorange"),
        _ if found.is_parallel => ("parallel", "forestgreen"),
        _ => ("loop", "steelblue"),
    };
    format!(r#"class="{class}" color={colour} label="{}""#, escape(&loop_title(found)))
}

pub fn loop_title(found: &GraphLoop) -> String {
    if found.verdicts.is_empty() { "loop".to_owned() } else { format!("loop: {}", found.verdicts) }
}

/// Inside quotes, Graphviz still reads backslashes and HTML entities.
fn escape(text: &str) -> String {
    harmless(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
