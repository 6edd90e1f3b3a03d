//! The phis and landing pads of the blocks that lose an edge, or that an exception is rethrown to.
//!
//! A rethrow becomes a branch, so its pad becomes a phi of the exceptions. If ordinary `invoke`s
//! unwind there too, they get a new pad in front. The unwinder then sees only the pad that an
//! exception meets first, which therefore takes on the clauses of those that it is rethrown to.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::is_rethrow;
use crate::flow::{Cfg, Edge};
use crate::ir::{BlockId, Body, Detail, Instruction, Opcode};
use crate::rewrite::copy::FreshNames;
use crate::rewrite::edits::{ItemEdits, phi_entries};
use crate::source::{Name, Span};

/// A phi's operand, and the block that it comes from.
type Entry = (String, Name);

pub struct Joins<'a> {
    pub body: &'a Body,
    pub cfg: &'a Cfg,
    pub cut: FxHashSet<Edge>,
}

impl Joins<'_> {
    pub fn mend(&self, names: &mut FreshNames, edits: &mut ItemEdits<'_>) {
        let outer_pads = self.outer_pads();
        for block in self.body.blocks.keys() {
            let (rethrows, others) = self.sources(block);
            let pad = self.pad(block);
            let outer = outer_pads.get(&block).map_or(&[][..], Vec::as_slice);
            let mut front = None;
            match pad {
                Some(pad) if !rethrows.is_empty() => {
                    let landing = (!others.is_empty()).then(|| landing(&edits.text, pad, outer));
                    front = landing.map(|landing| Front::new(self.body, block, landing, names));
                    self.catch_by_phi(pad, &rethrows, front.as_ref(), edits);
                }
                Some(pad) if !outer.is_empty() => {
                    edits.replace(code_of(pad), landing(&edits.text, pad, outer));
                }
                _ => {}
            }
            if front.is_some() || rethrows.len() + others.len() < self.cfg.predecessors(block).len()
            {
                self.mend_phis(block, front.as_mut(), names, edits);
                let direct =
                    if front.is_some() { rethrows } else { [rethrows, others.clone()].concat() };
                let sources = direct.iter().map(|&from| self.body[from].name);
                let sources = sources.chain(front.iter().map(|front| front.label));
                if let Some(comment) = edits.preds_comment(self.body, block) {
                    edits.replace(comment, sources.map(|name| format!("%{name}")).join(", "));
                }
            }
            if let Some(front) = front {
                front.write(self.body, block, &others, edits);
            }
        }
    }

    fn pad(&self, block: BlockId) -> Option<&Instruction> {
        let mut instructions = self.body.instructions_of(block).map(|(_, found)| found);
        instructions
            .find(|first| first.opcode != Opcode::Phi)
            .filter(|it| it.opcode == Opcode::LandingPad)
    }

    fn rethrows(&self, from: BlockId) -> bool {
        self.body.terminator(from).is_some_and(|last| is_rethrow(self.body, last))
    }

    /// The predecessors that remain: those that rethrow, and the others.
    fn sources(&self, to: BlockId) -> (Vec<BlockId>, Vec<BlockId>) {
        let all = self.cfg.predecessors(to).iter().copied();
        all.filter(|&from| !self.cut.contains(&Edge { from, to }))
            .partition(|&from| self.rethrows(from))
    }

    /// For each block with a pad, the pads that its exception may be rethrown to, innermost first.
    fn outer_pads(&self) -> FxHashMap<BlockId, Vec<&Instruction>> {
        let mut outer_pads = FxHashMap::<_, Vec<_>>::default();
        for &outer in self.cfg.reverse_postorder() {
            let Some(pad) = self.pad(outer) else { continue };
            let (mut pending, mut seen) = (self.sources(outer).0, FxHashSet::default());
            while let Some(block) = pending.pop() {
                if !seen.insert(block) {
                    continue;
                }
                let (rethrows, others) = self.sources(block);
                pending.extend(rethrows);
                match self.pad(block) {
                    Some(_) => outer_pads.entry(block).or_default().push(pad),
                    None => pending.extend(others),
                }
            }
        }
        outer_pads
    }

    fn catch_by_phi(
        &self,
        pad: &Instruction,
        rethrows: &[BlockId],
        front: Option<&Front>,
        edits: &mut ItemEdits<'_>,
    ) {
        let rethrown = rethrows.iter().filter_map(|&from| {
            let exception = self.body.terminator(from)?.operands.get(2)?;
            Some((edits.text[exception.span.range()].to_owned(), self.body[from].name))
        });
        let caught = front.map(|front| (format!("%{}", front.exception), front.label));
        let phi = phi(&edits.text, pad, rethrown.chain(caught));
        edits.replace(code_of(pad), phi);
    }

    fn mend_phis(
        &self,
        to: BlockId,
        mut front: Option<&mut Front>,
        names: &mut FreshNames,
        edits: &mut ItemEdits<'_>,
    ) {
        let body = self.body;
        for (_, old) in body.phis(to) {
            let (mut entries, mut moved) = (Vec::new(), Vec::new());
            for (value, from) in old.incoming() {
                if !self.cut.contains(&Edge { from, to }) {
                    let is_moved = front.is_some() && !self.rethrows(from);
                    let list = if is_moved { &mut moved } else { &mut entries };
                    list.push((body.spell(value), body[from].name));
                }
            }
            if let Some(front) = front.as_mut() {
                let name = names.derived(old.name.unwrap_or(front.label), "unwound");
                front.phis.push(format!("%{name} = {}", phi(&edits.text, old, moved.into_iter())));
                entries.push((format!("%{name}"), front.label));
            }
            edits.push(phi_entries(&edits.text, old, entries.into_iter()));
        }
    }
}

/// The new pad for the ordinary `invoke`s that shared one with a rethrow.
struct Front {
    label: Name,
    phis: Vec<String>,
    exception: Name,
    landing: String,
}

impl Front {
    fn new(body: &Body, block: BlockId, landing: String, names: &mut FreshNames) -> Front {
        let label = names.derived(body[block].name, "unwind");
        Front { label, phis: Vec::new(), exception: names.derived(label, "exception"), landing }
    }

    fn write(self, body: &Body, block: BlockId, sources: &[BlockId], edits: &mut ItemEdits<'_>) {
        let Front { label, phis, exception, landing } = self;
        let rest = [format!("%{exception} = {landing}"), format!("br label %{}", body[block].name)];
        let lines = phis.into_iter().chain(rest).map(|line| format!("  {line}\n")).join("");
        let start = body[block].span.start;
        let indent = edits.indent_at(start).map_or(0, str::len) as u32;
        edits.insert(start - indent, format!("{label}:\n{lines}\n"));
        let labels =
            sources.iter().filter_map(|&from| body.terminator(from)).flat_map(|it| &it.labels);
        for old in labels.filter(|old| old.block == block) {
            edits.replace(old.span, format!("%{label}"));
        }
    }
}

fn code_of(instruction: &Instruction) -> Span {
    Span { start: instruction.opcode_span.start, end: instruction.span.end }
}

/// A phi of the type of another instruction.
fn phi(text: &str, like: &Instruction, entries: impl Iterator<Item = Entry>) -> String {
    let list = entries.map(|(value, from)| format!("[ {value}, %{from} ]")).join(", ");
    format!("phi {} {list}", &text[like.type_span.range()])
}

/// A `landingpad` with its own clauses, and then those of some others.
fn landing(text: &str, own: &Instruction, outer: &[&Instruction]) -> String {
    let (mut is_cleanup, mut clauses) = (false, Vec::new());
    for pad in [own].into_iter().chain(outer.iter().copied()) {
        let Detail::LandingPad { cleanup, filters } = &pad.detail else { continue };
        is_cleanup |= cleanup;
        for (operand, &is_filter) in pad.operands.iter().zip(filters) {
            let word = if is_filter { "filter" } else { "catch" };
            let typed = Span { start: operand.type_span.start, end: operand.span.end };
            clauses.push(format!("{word} {}", &text[typed.range()]));
        }
    }
    let clauses = is_cleanup.then(|| "cleanup".to_owned()).into_iter().chain(clauses).unique();
    let clauses = clauses.map(|clause| format!("\n          {clause}")).join("");
    let attachments =
        own.attachments.iter().map(|it| format!(", {}", &text[it.span.range()])).join("");
    format!("landingpad {}{clauses}{attachments}", &text[own.type_span.range()])
}
