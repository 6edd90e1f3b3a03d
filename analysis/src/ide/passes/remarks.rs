//! The calls and loops that optimisation remarks concern.
//!
//! A remark names a function and a place in the source. A call is found by its `!dbg`, and a loop by the
//! location in its `!llvm.loop`, which is the one that LLVM reports for it.

use std::path::Path;

use itertools::Itertools;

use crate::flow::{Flow, LoopId};
use crate::ide::target::{Target, block_at};
use crate::ide::{Markup, Snapshot, Text, debug_info};
use crate::ir::{BlockId, Body, Instruction, ItemId, Module, Node};
use crate::lit::passes::{Remark, Remarks};
use crate::source::{ItemKind, Name, Symbol};

const MOST_IN_HOVER: usize = 12;

/// A function, and the remarks of its build.
struct Subject<'a, 'r> {
    module: &'a Module,
    name: Name,
    body: &'a Body,
    flow: &'a Flow,
    remarks: &'r Remarks,
}

impl Snapshot {
    fn remarked<'r>(&self, offset: usize, remarks: &'r Remarks) -> Option<Subject<'_, 'r>> {
        let (unit, item, _) = self.locate(offset)?;
        let (body, flow) = unit.verified.flow(item)?;
        let name = unit.module().item(item).symbol()?.as_global()?;
        Some(Subject { module: unit.module(), name, body, flow, remarks })
    }

    /// The remarks about the loop whose header is the block at an offset.
    pub fn remarks_of_loop<'r>(&self, header: usize, remarks: &'r Remarks) -> Vec<&'r Remark> {
        let find = || {
            let subject = self.remarked(header, remarks)?;
            subject.of_header(block_at(subject.body, self.locate(header)?.2)?)
        };
        find().unwrap_or_default()
    }

    /// What a hover adds on a call or on the header of a loop. `record` names the file of the remarks.
    pub fn remarks_hover(&self, offset: usize, remarks: &Remarks, record: &str) -> Markup {
        let mut markup = Markup::default();
        let (Some(cursor), Some(subject)) = (self.cursor(offset), self.remarked(offset, remarks))
        else {
            return markup;
        };
        let found = match (cursor.target, cursor.instruction.map(|id| &subject.body[id])) {
            (Target::Block(block), _) => subject.of_header(block).unwrap_or_default(),
            (_, Some(call)) if call.call().is_some() => subject.of_call(call),
            _ => Vec::new(),
        };
        if found.is_empty() {
            return markup;
        }
        markup.paragraph(Text::new().plain("Remarks in ").code(record));
        for remark in found.iter().take(MOST_IN_HOVER) {
            let pass = Text::new().code(&remark.pass);
            markup.row([Text::new().strong(remark.kind), pass, Text::new().plain(&remark.message)]);
        }
        if found.len() > MOST_IN_HOVER {
            markup.paragraph(format!("and {} more", found.len() - MOST_IN_HOVER));
        }
        markup
    }

    /// Each remark about a function of this file, with the start of the call or the loop that it concerns,
    /// or else of the function. In text order.
    pub fn placed_remarks<'r>(&self, remarks: &'r Remarks) -> Vec<(usize, &'r Remark)> {
        let functions = self
            .modules()
            .flat_map(|module| module.items_of(ItemKind::Function).map(move |it| (module, it)));
        let placed = functions
            .flat_map(|(module, item)| self.place_in(module, item, remarks).unwrap_or_default());
        placed.sorted_by_key(|(offset, _)| *offset).collect()
    }

    fn place_in<'r>(
        &self,
        module: &Module,
        item: ItemId,
        remarks: &'r Remarks,
    ) -> Option<Vec<(usize, &'r Remark)>> {
        let start = module.range_of(item).start;
        let all = remarks.of_function(&module.item(item).symbol()?.as_global()?.plain());
        if all.is_empty() {
            return None;
        }
        let subject = self.remarked(start, remarks)?;
        let loops = subject.flow.loops();
        let of_loops =
            loops.iter().map(|id| (subject.body[loops.header(id)].span, subject.of_loop(id)));
        let calls = subject.body.instructions.values().filter(|it| it.call().is_some());
        let of_calls = calls.map(|call| (call.span, subject.of_call(call)));
        let inner = of_loops.chain(of_calls).flat_map(|(span, found)| {
            found.into_iter().map(move |remark| (span.in_file(start).start, remark))
        });
        let placed = inner.chain(all.iter().map(|remark| (start, remark)));
        Some(placed.unique_by(|(_, remark)| *remark).collect())
    }
}

impl<'a, 'r> Subject<'a, 'r> {
    /// The remarks at a place. Those made of an inlined function count only if this one has none there,
    /// since a pass may decide otherwise once the code is in its caller.
    fn at(&self, location: &Node) -> Vec<&'r Remark> {
        let Some(frame) = debug_info::place(self.module, location) else { return Vec::new() };
        let is_there = |remark: &&Remark| {
            remark.place.as_ref().is_some_and(|place| {
                (place.line, place.column) == (frame.line, frame.column)
                    && Path::new(&place.file).file_name() == frame.path.file_name()
            })
        };
        let inlined = debug_info::inlined_at(self.module, location).collect_vec().into_iter().rev();
        let functions = inlined.filter_map(|location| debug_info::symbol(self.module, location));
        let mut found = std::iter::once(self.name.plain()).chain(functions).map(|function| {
            self.remarks.of_function(&function).iter().filter(is_there).collect_vec()
        });
        found.find(|remarks| !remarks.is_empty()).unwrap_or_default()
    }

    fn of_call(&self, call: &Instruction) -> Vec<&'r Remark> {
        let callee = self.body.callee(call).map(Name::plain);
        let Some(location) = debug_info::location(self.module, call) else {
            let all = self.remarks.of_function(&self.name.plain()).iter();
            return all
                .filter(|it| it.place.is_none() && callee.is_some() && it.callee == callee)
                .collect();
        };
        // A macro puts several calls at one place.
        let is_of_another = |remark: &Remark| {
            let is_known =
                |name: &String| self.module.find(Symbol::Global(Name::new(name))).is_some();
            remark
                .callee
                .as_ref()
                .is_some_and(|name| Some(name) != callee.as_ref() && is_known(name))
        };
        self.at(location).into_iter().filter(|remark| !is_of_another(remark)).collect()
    }

    fn of_header(&self, block: BlockId) -> Option<Vec<&'r Remark>> {
        Some(self.of_loop(self.flow.loops().headed_by(block)?))
    }

    /// Those at its start, and those that a loop pass made at one of its own instructions.
    fn of_loop(&self, id: LoopId) -> Vec<&'r Remark> {
        let loops = self.flow.loops();
        let at_start = self.start_of(id).map(|start| self.at(start)).unwrap_or_default();
        let instructions =
            loops.own_blocks(id).iter().flat_map(|&block| self.body.instructions_of(block));
        let locations = instructions.filter_map(|(_, it)| debug_info::location(self.module, it));
        let nested = loops.children(id).iter().copied().chain(loops.parent(id));
        let of_nested = nested
            .filter_map(|it| self.start_of(it))
            .flat_map(|start| self.at(start))
            .collect_vec();
        let inside = locations
            .unique_by(|it| std::ptr::from_ref(*it))
            .flat_map(|location| self.at(location));
        let inside =
            inside.filter(|remark| remark.pass.starts_with("loop-") && !of_nested.contains(remark));
        at_start
            .into_iter()
            .filter(|remark| remark.callee.is_none())
            .chain(inside)
            .unique()
            .collect()
    }

    fn start_of(&self, id: LoopId) -> Option<&'a Node> {
        debug_info::start_of_loop(self.module, self.body, self.flow, id)
    }
}
