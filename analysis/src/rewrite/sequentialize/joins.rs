//! The landing pads that an exception is rethrown to.
//!
//! A rethrow becomes a branch, so its pad becomes a phi of the exceptions. If ordinary `invoke`s
//! unwind there too, they get a new pad in front. The unwinder then sees only the pad that an
//! exception meets first, which therefore takes on the clauses of those that it is rethrown to.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::tapir::{is_rethrow, kept_target};
use crate::flow::Cfg;
use crate::ir::{BlockId, Body, Detail, Flags, InstId, Opcode, Value};
use crate::rewrite::editor::{FunctionEditor, New, Original};

pub struct Joins<'a> {
    pub original: &'a Original<'a>,
    pub cfg: &'a Cfg,
}

/// The predecessors that a block keeps.
struct Sources {
    rethrows: Vec<BlockId>,
    others: Vec<BlockId>,
}

impl Joins<'_> {
    fn body(&self) -> &Body {
        self.original.body
    }

    pub fn mend(&self, function: &mut FunctionEditor<'_>) {
        let outer_pads = self.outer_pads();
        for block in self.body().blocks.keys() {
            let Some(pad) = self.pad(block) else { continue };
            let Sources { rethrows, others } = self.sources(block);
            let outer = outer_pads.get(&block).map_or(&[][..], Vec::as_slice);
            if rethrows.is_empty() {
                if !outer.is_empty() {
                    let landing = self.landing(function, pad, outer);
                    function.replace(pad, landing);
                }
                continue;
            }
            let mut exceptions = Vec::new();
            for &from in &rethrows {
                let exception = self.body().terminator(from).and_then(|it| it.operands.get(2));
                exceptions.extend(exception.map(|it| (function.import(self.original, it), from)));
            }
            if !others.is_empty() {
                exceptions.push(self.add_front(function, pad, outer, &others));
            }
            function.replace(pad, New::Phi(function.type_of(pad.into()), exceptions));
        }
    }

    fn pad(&self, block: BlockId) -> Option<InstId> {
        let (id, first) =
            self.body().instructions_of(block).find(|(_, it)| it.opcode != Opcode::Phi)?;
        (first.opcode == Opcode::LandingPad).then_some(id)
    }

    fn sources(&self, to: BlockId) -> Sources {
        let body = self.body();
        let mut sources = Sources { rethrows: Vec::new(), others: Vec::new() };
        for &from in self.cfg.predecessors(to) {
            let Some(terminator) = body.terminator(from) else { continue };
            if kept_target(body, terminator).is_some_and(|kept| kept != to) {
                continue;
            }
            let list = if is_rethrow(body, terminator) {
                &mut sources.rethrows
            } else {
                &mut sources.others
            };
            list.push(from);
        }
        sources
    }

    /// For each block with a pad, the pads that its exception may be rethrown to.
    fn outer_pads(&self) -> FxHashMap<BlockId, Vec<InstId>> {
        let mut outer_pads = FxHashMap::<_, Vec<_>>::default();
        for &outer in self.cfg.reverse_postorder() {
            let Some(pad) = self.pad(outer) else { continue };
            let (mut pending, mut seen) = (self.sources(outer).rethrows, FxHashSet::default());
            while let Some(block) = pending.pop() {
                if !seen.insert(block) {
                    continue;
                }
                let Sources { rethrows, others } = self.sources(block);
                pending.extend(rethrows);
                match self.pad(block) {
                    Some(_) => outer_pads.entry(block).or_default().push(pad),
                    None => pending.extend(others),
                }
            }
        }
        outer_pads
    }

    /// Adds a pad for the ordinary `invoke`s that share `pad` with a rethrow. Returns its
    /// exception and its block.
    fn add_front(
        &self,
        function: &mut FunctionEditor<'_>,
        pad: InstId,
        outer: &[InstId],
        invokes: &[BlockId],
    ) -> (Value, BlockId) {
        let block = self.body()[pad].block;
        let label = function.names.derived(self.body()[block].name, "unwind");
        let front = function.add_block_before(block, label);
        let at = function.end_of(front);
        for phi in function.phis(block) {
            let ty = function.type_of(phi.into());
            let moved =
                function[phi].incoming().filter(|(_, from)| invokes.contains(from)).collect();
            let name = function.names.derived(function[phi].name.unwrap_or(label), "unwound");
            let unwound = function.reserve(Some(name), ty);
            function.define(unwound, at, New::Phi(ty, moved));
            function.add_incoming(phi, unwound.into(), front);
        }
        let name = function.names.derived(label, "exception");
        let exception = function.reserve(Some(name), function.type_of(pad.into()));
        let landing = self.landing(function, pad, outer);
        function.set_location(self.body()[pad].attachment("dbg"));
        function.define(exception, at, landing);
        function.emit(at, New::Jump(block));
        function.set_location(None);
        invokes.iter().for_each(|&from| function.redirect(from, block, front));
        (exception.into(), front)
    }

    /// A `landingpad` with its own clauses, and then those of some others.
    fn landing(&self, function: &mut FunctionEditor<'_>, own: InstId, outer: &[InstId]) -> New {
        let (mut is_cleanup, mut clauses) = (false, Vec::new());
        for pad in [&own].into_iter().chain(outer).map(|&id| &self.body()[id]) {
            let Detail::LandingPad { cleanup, filters } = &pad.detail else { continue };
            is_cleanup |= cleanup;
            for (operand, &is_filter) in pad.operands.iter().zip(filters) {
                clauses.push((function.import(self.original, operand), is_filter));
            }
        }
        let (operands, filters): (Vec<_>, Vec<_>) = clauses.into_iter().unique().unzip();
        New::Other {
            opcode: Opcode::LandingPad,
            flags: Flags::empty(),
            ty: function.type_of(own.into()),
            operands,
            detail: Detail::LandingPad { cleanup: is_cleanup, filters: filters.into() },
        }
    }
}
