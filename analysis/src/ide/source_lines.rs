//! From an instruction to the source that it was compiled from, and back.

use std::ops::Range;
use std::path::Path;

use super::Snapshot;
use super::debug_info::{self, SourceFrame};
use super::target::{Target, instruction_at};
use crate::cancel::{Cancel, Cancelled};
use crate::ir::{Entity, ItemId, Module, Node};
use crate::source::{ItemKind, Symbol};

impl Snapshot {
    /// The frames, innermost first, of the metadata node, instruction or global at an offset.
    pub fn source_frames(&self, offset: usize) -> Vec<SourceFrame> {
        let Some((unit, item, inner)) = self.locate(offset) else { return Vec::new() };
        let module = unit.module();
        let frames =
            |node: Option<&Node>| node.map_or(Vec::new(), |it| debug_info::frames(module, it));
        if let Some(Target::Symbol(Symbol::Metadata(number))) =
            self.cursor(offset).map(|it| it.target)
        {
            let named = frames(module.metadata(number));
            if !named.is_empty() {
                return named;
            }
        }
        // The indentation before an instruction belongs to it.
        let blanks = self.text().bytes_at(offset.min(self.text().len_bytes()));
        let indentation = blanks.take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        frames(node_at(module, item, inner + indentation as u32))
    }

    /// Whether the token at an offset is `!dbg` or an opcode, whose only definition is the source.
    pub fn stands_for_source(&self, offset: usize) -> bool {
        self.cursor(offset).is_some_and(|cursor| {
            matches!(cursor.target, Target::Instruction(_)) || cursor.text() == "!dbg"
        })
    }

    /// The instructions, in text order, that come from a line of a source file or were inlined there.
    pub fn instructions_from(
        &self,
        line: u64,
        is_the_file: &mut dyn FnMut(&Path) -> bool,
        cancel: &Cancel,
    ) -> Result<Vec<Range<usize>>, Cancelled> {
        let mut ranges = Vec::new();
        for module in self.modules() {
            for item in module.items_of(ItemKind::Function) {
                cancel.check()?;
                let Some(body) = module.entity(item).body() else { continue };
                for instruction in body.instructions.values() {
                    let Some(location) = debug_info::location(module, instruction) else {
                        continue;
                    };
                    let on_line = debug_info::inlined_at(module, location)
                        .filter(|location| debug_info::line_of(location) == line);
                    let mut places = on_line.filter_map(|it| debug_info::place(module, it));
                    if places.any(|place| is_the_file(&place.path)) {
                        ranges.push(instruction.span.in_file(module.range_of(item).start));
                    }
                }
            }
        }
        Ok(ranges)
    }
}

/// The `!dbg` of the instruction at an offset or, before the first block, of the function.
fn node_at(module: &Module, item: ItemId, offset: u32) -> Option<&Node> {
    let entity = module.entity(item);
    if let Entity::Function(function) = entity
        && let Some(body) = &function.body
        && offset > function.header_span.end
    {
        return debug_info::location(module, &body[instruction_at(body, offset)?]);
    }
    let node = module.node(&entity.global()?.attachment("dbg")?.value)?;
    Some(node.get("var").and_then(|variable| module.node(variable)).unwrap_or(node))
}
