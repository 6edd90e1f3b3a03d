//! The rows about dominance and live values, which hold of the graph as it is written.

use super::super::{Markup, Text};
use crate::flow::{Flow, LiveRange, LiveSets};
use crate::ide::wording::Position;
use crate::ir::{BlockId, Body, Value};

const MOST_LISTED: usize = 12;

pub(super) fn add_rows(
    markup: &mut Markup,
    body: &Body,
    flow: &Flow,
    position: Position,
    start: usize,
) {
    let mut row = |title: &str, text: Text| markup.row([Text::new().strong(title), text]);
    let label = |block: BlockId| body.spell(Value::Block(block));
    match position {
        Position::Block(block) if !flow.cfg.is_reachable(block) => {
            row("Dominator", "none: no path leads here from the entry".into())
        }
        Position::Block(block) => {
            let linked = |other: BlockId| {
                Text::new()
                    .code(label(other))
                    .plain(" (")
                    .line(body.label_span(other).in_file(start).start)
                    .plain(")")
            };
            row(
                "Dominator",
                flow.dominators.idom(block).map_or("none: this is the entry".into(), linked),
            );
            row(
                "Post-dominator",
                flow.post_dominators().ipdom(block).map_or("none".into(), linked),
            );
            let frontier = flow.frontiers().of(&flow.dominators, block);
            if !frontier.is_empty() {
                row("Frontier", Text::new().list(frontier.into_iter().map(label), MOST_LISTED));
            }
            if let Some(inner) =
                flow.loops().innermost(block).filter(|&inner| flow.loops().header(inner) != block)
            {
                row(
                    "In loop",
                    linked(flow.loops().header(inner))
                        .plain(format_args!(", at depth {}", flow.loops().depth(inner))),
                );
            }
            if let Some((fork, what)) = enclosing_fork(body, flow, block) {
                row(
                    "In parallel",
                    Text::new()
                        .plain(what)
                        .plain(" runs in the region opened in ")
                        .then(linked(fork)),
                );
            }
            let Some(live) = LiveSets::new(body, &flow.cfg) else {
                return row("Live values", "too many to work out".into());
            };
            for (title, values) in
                [("Live in", live.live_in(block)), ("Live out", live.live_out(block))]
            {
                let names =
                    Text::new().list(values.iter().map(|&value| body.spell(value)), MOST_LISTED);
                row(title, if values.is_empty() { "nothing".into() } else { names });
            }
        }
        Position::Value { value, .. } if value.is_local() => {
            let uses = || {
                body.instructions
                    .values()
                    .flat_map(|user| &user.operands)
                    .filter(|operand| operand.value == value)
            };
            let Some(last) = uses().next_back() else {
                return row("Live", "never: nothing uses it".into());
            };
            let range = LiveRange::new(body, &flow.cfg, value);
            let text = match range.live_in.len() + range.live_out.len() {
                0 => Text::new()
                    .plain("in its own block only, up to ")
                    .line(last.span.in_file(start).start),
                _ => Text::new()
                    .plain("out of ")
                    .list(range.live_out.iter().map(|&block| label(block)), MOST_LISTED),
            };
            let count = uses().count();
            row(
                "Live",
                text.plain(format_args!("; {count} use{}", if count == 1 { "" } else { "s" })),
            );
        }
        _ => {}
    }
}

/// The fork of the innermost parallel region around a block, and how much is in that region.
fn enclosing_fork(body: &Body, flow: &Flow, block: BlockId) -> Option<(BlockId, &'static str)> {
    let regions = flow.parallel_regions(body);
    if !regions.is_reliable() {
        return None;
    }
    let region = regions.innermost(block)?.region;
    let holds_loop = flow
        .loops()
        .headed_by(block)
        .is_some_and(|id| regions.contains_loop(region, flow.loops(), id));
    Some((regions[region].fork, if holds_loop { "this whole loop" } else { "this block" }))
}
