//! Replaces the regions of one function with calls.
//!
//! An output keeps its name, so its uses need no edit. Each call stays in its region's first block,
//! which also takes in the rest of the last block when that is the only way out. Phis are rewritten
//! once, after all regions, because several regions may feed the same one.

use std::cell::RefCell;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::debug;
use super::existing::Existing;
use crate::ir::{
    Attr, Attribute, AttributeSet, BlockId, CallingConvention, InstId, Opcode, Type, Value,
};
use crate::rewrite::copy::FreshNames;
use crate::rewrite::edits::{ItemEdits, is_directive};
use crate::similarity::{Boundary, Feed, Field, Group, Host, Member, Target};
use crate::source::{Name, Span, TokenKind, Tokens};

#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    pub callee: Name,
    /// The callee, unless it is new.
    pub existing: Option<&'a Existing<'a>>,
    pub group: &'a Group,
    pub member: &'a Member,
}

struct Caller<'a> {
    host: Host<'a>,
    edits: ItemEdits<'a>,
    names: FreshNames,
    /// For each block that loses its label or its terminator, where its edges now come from.
    homes: FxHashMap<BlockId, BlockId>,
    /// The blocks whose terminators are gone, each with its region's number.
    regions: FxHashMap<BlockId, usize>,
    /// What a phi now gets from a region.
    fed: FxHashMap<(InstId, usize), String>,
}

pub(super) fn rewrite<'a>(host: Host<'a>, mut calls: Vec<Call<'a>>, mut edits: ItemEdits<'a>) {
    calls.sort_by_key(|call| call.member.boundary.region);
    let members = calls.iter().map(|call| call.member).collect_vec();
    let member_around = |offset: u32| {
        let index = members.partition_point(|member| member.span.end <= offset);
        members.get(index).copied().filter(|member| member.span.start <= offset)
    };
    edits.pin_numbers(host.body, |value| match value {
        Value::Block(block) => {
            let start = host.body[block].span.start;
            let is_inside = |member: &Member| member.boundary.first_block != block;
            start > members[0].span.start && !member_around(start).is_some_and(is_inside)
        }
        _ => host.body.definition(value).is_some_and(|instruction| {
            let start = instruction.span.start;
            start > members[0].span.start && member_around(start).is_none()
        }),
    });
    let is_gone = |value: Value| {
        let member = host.body.definition(value).and_then(|it| member_around(it.span.start));
        member.is_some_and(|member| {
            let offset = host.offset_in(member.boundary.region, value);
            offset.is_some_and(|offset| member.outputs.binary_search(&offset).is_err())
        })
    };
    let notes = debug::Notes::new(host, &is_gone);
    notes.forget_deleted(&mut edits, |offset| member_around(offset).is_none());

    let mut caller = Caller {
        host,
        edits,
        names: FreshNames::beside(host.body),
        homes: FxHashMap::default(),
        regions: FxHashMap::default(),
        fed: FxHashMap::default(),
    };
    for (number, call) in calls.iter().enumerate() {
        let notes = notes.kept_from(&caller.edits.text, call.member);
        caller.replace_region(number, *call, notes);
    }
    caller.update_successors(|block| {
        let start = host.body[block].instructions.first().map(|&id| host.body[id].span.start);
        start.and_then(member_around).map(|member| &member.boundary)
    });
}

/// The lines that stand for a region, and what the call's results are called there.
struct Replacement {
    lines: Vec<String>,
    /// Taking apart the results that the last block defined. Where that block keeps its label
    /// these lines follow it, so that numbers stay in order.
    after_label: Vec<String>,
    results: Vec<Option<Name>>,
}

impl Caller<'_> {
    fn home(&self, block: BlockId) -> BlockId {
        self.homes.get(&block).copied().unwrap_or(block)
    }

    fn label(&self, block: BlockId) -> Name {
        self.host.body[block].name
    }

    fn replace_region(&mut self, number: usize, call: Call<'_>, notes: Vec<String>) {
        let (host, Member { boundary, span, .. }) = (self.host, call.member);
        let falls_through = boundary.exits.iter().any(|exit| exit.target == Target::Next);
        let keeps_last_label = falls_through && boundary.exits.len() > 1;
        let location = (boundary.region.start..boundary.region.end)
            .find_map(|position| host.instruction(position).attachment("dbg"))
            .map_or(String::new(), |it| format!(", {}", &self.edits.text[it.span.range()]));

        let Replacement { mut lines, after_label, results } =
            self.call_lines(call, keeps_last_label, &location);
        lines.extend(notes);
        let mut returned = "void".to_owned();
        let first_field = usize::from(call.group.selector().is_some());
        for (merge, feed) in boundary.merges.iter().zip(&call.member.feeds) {
            let value = match feed {
                Feed::Same(operand) => self.edits.text[operand.span.range()].to_owned(),
                Feed::Field(field) => spell(results[first_field + field]),
            };
            match merge.phi {
                Some(phi) => _ = self.fed.insert((phi, number), value),
                None => returned = format!("{} {value}", host.function.result),
            }
        }
        let selector = results.first().copied().flatten();
        lines.extend(self.dispatch(
            call,
            selector,
            &format!("ret {returned}{location}"),
            &location,
        ));
        let indent = self.edits.indent_at(span.start).unwrap_or("  ").to_owned();
        if keeps_last_label {
            lines.push(format!("\n{}:", self.label(boundary.last_block)));
            lines.extend(after_label);
        }
        self.write(*span, &indent, &lines);

        let home = self.home(boundary.first_block);
        for block in boundary.blocks() {
            if host.ends_in(boundary.region, block) {
                self.regions.insert(block, number);
            }
            if !keeps_last_label || block != boundary.last_block {
                self.homes.insert(block, home);
            }
        }
    }

    /// Puts lines in place of a span. Labels are those that start with a line end.
    fn write(&mut self, span: Span, indent: &str, lines: &[String]) {
        let comments = Tokens::new(&self.edits.text[span.range()])
            .filter(|token| token.kind == TokenKind::Comment && is_directive(token.text));
        let directives: String = comments.map(|it| format!("{}\n{indent}", it.text)).collect();
        let mut text = directives;
        for (index, line) in lines.iter().enumerate() {
            if index > 0 {
                text.push('\n');
                text += if line.starts_with('\n') { "" } else { indent };
            }
            text += line;
        }
        self.edits.replace(span, text);
    }

    fn call_lines(
        &mut self,
        call: Call<'_>,
        keeps_last_label: bool,
        location: &str,
    ) -> Replacement {
        let (host, Call { group, member, .. }) = (self.host, call);
        let mut results = Vec::new();
        let mut is_late = Vec::new();
        if group.selector().is_some() {
            results.push(Some(self.names.fresh("exit")));
            is_late.push(false);
        }
        for (index, (_, field)) in group.fields.iter().enumerate() {
            let is_fed = |feed: &Feed| matches!(feed, Feed::Field(field) if *field == index);
            let (name, block) = match field {
                Field::Value(offset) => {
                    let original = member.boundary.instruction(host, *offset);
                    let is_needed = member.outputs.binary_search(offset).is_ok();
                    (original.name.filter(|_| is_needed), Some(original.block))
                }
                Field::Merge { .. } => {
                    (member.feeds.iter().any(is_fed).then(|| self.names.fresh("merged")), None)
                }
            };
            results.push(name);
            is_late.push(keeps_last_label && block == Some(member.boundary.last_block));
        }

        let ty = group.result_type();
        let whole = match results[..] {
            [] => None,
            [Some(only)] => Some(only),
            _ => Some(self.names.fresh("outlined")),
        };
        let assignment = whole.map_or(String::new(), |name| format!("%{name} = "));
        let line = format!("{assignment}{}{location}", self.call_text(call));
        let (mut lines, mut after_label) = (vec![line], Vec::new());
        for (index, name) in results.iter().enumerate().filter(|_| results.len() > 1) {
            let Some(name) = name else { continue };
            let line = format!("%{name} = extractvalue {ty} {}, {index}", spell(whole));
            if is_late[index] { after_label.push(line) } else { lines.push(line) }
        }
        Replacement { lines, after_label, results }
    }

    fn call_text(&self, Call { callee, existing, group, member }: Call<'_>) -> String {
        let argument = |index: usize, extension: &str| {
            let operand = member.arguments[index];
            let value = operand.map_or("poison", |it| &self.edits.text[it.span.range()]);
            format!("{} {extension}{value}", group.parameters[index])
        };
        let mut text =
            if self.is_tail(&member.boundary) { "tail call " } else { "call " }.to_owned();
        let arguments = match existing {
            None => (0..group.parameters.len()).map(|index| argument(index, "")).join(", "),
            Some(Existing { host: Host { function, .. }, order }) => {
                if function.convention != CallingConvention::C {
                    text += &format!("{} ", function.convention);
                }
                text += extension(&function.result_attributes);
                let parameters = order.iter().zip(&function.parameters);
                parameters.map(|(index, it)| argument(*index, extension(&it.attributes))).join(", ")
            }
        };
        text += &format!("{} @{callee}({arguments})", group.result_type());
        if self.host.module.attributes(&self.host.function.attributes).has(Attr::StrictFp) {
            text += " strictfp";
        }
        text
    }

    /// Whether nothing but a `ret` follows the call, and it may be a jump.
    fn is_tail(&self, boundary: &Boundary) -> bool {
        let [only] = &boundary.exits[..] else { return false };
        self.host.allows_tail_calls()
            && match only.target {
                Target::Return => true,
                Target::Next => self.host.instruction(boundary.region.end).opcode == Opcode::Ret,
                Target::Block(_) => false,
            }
    }

    /// The lines that go on to the exit that was taken.
    fn dispatch(
        &mut self,
        call: Call<'_>,
        selector: Option<Name>,
        ret: &str,
        location: &str,
    ) -> Vec<String> {
        let boundary = &call.member.boundary;
        let targets = boundary.exits.iter().map(|exit| exit.target).collect_vec();
        match targets[..] {
            [] => return vec!["unreachable".to_owned()],
            [Target::Next] => return Vec::new(),
            [Target::Return] => return vec![ret.to_owned()],
            [Target::Block(to)] => return vec![format!("br label %{}{location}", self.label(to))],
            _ => {}
        }
        let mut returning = Vec::new();
        let labels = targets.into_iter().map(|target| match target {
            Target::Next => self.label(boundary.last_block),
            Target::Block(block) => self.label(block),
            Target::Return => {
                let label = self.names.fresh("return");
                returning = vec![format!("\n{label}:"), ret.to_owned()];
                label
            }
        });
        let (labels, selector) = (labels.collect_vec(), spell(selector));
        let mut lines = Vec::new();
        if call.group.selector() == Some(Type::I1) {
            let (first, second) = (labels[0], labels[1]);
            lines.push(format!("br i1 {selector}, label %{first}, label %{second}{location}"));
        } else {
            lines.push(format!("switch i32 {selector}, label %{} [", labels[0]));
            let cases = labels.iter().enumerate().skip(1);
            lines.extend(cases.map(|(exit, label)| format!("  i32 {exit}, label %{label}")));
            lines.push(format!("]{location}"));
        }
        lines.extend(returning);
        lines
    }

    /// Mends the phis and `; preds` comments of the blocks whose predecessors changed.
    /// `around` gives the region that holds a block's first instruction.
    fn update_successors<'b>(&mut self, around: impl Fn(BlockId) -> Option<&'b Boundary>) {
        let host = self.host;
        let changed =
            |block: &BlockId| self.regions.contains_key(block) || self.home(*block) != *block;
        let sources = host.body.blocks.keys().filter(changed);
        let successors = sources.flat_map(|block| host.body.successors(block));
        for block in successors.sorted_unstable().dedup().collect_vec() {
            let owner = around(block);
            if owner.is_some_and(|boundary| boundary.first_block != block) {
                continue;
            }
            let owner = owner.filter(|boundary| boundary.owns_header);
            if owner.is_none() {
                host.body.phis(block).for_each(|(phi, _)| self.update_phi(phi));
            }
            self.update_preds(block, owner);
        }
    }

    fn update_preds(&mut self, block: BlockId, owner: Option<&Boundary>) {
        let host = self.host;
        let predecessors = host.flow.cfg.predecessors(block).iter();
        let new_names: FxHashMap<Name, Option<Name>> = predecessors
            .map(|&from| {
                let is_inside = owner.is_some_and(|it| host.ends_in(it.region, from));
                (self.label(from), (!is_inside).then(|| self.label(self.home(from))))
            })
            .collect();
        let listed = RefCell::new(FxHashSet::default());
        self.edits.update_preds(host.body, block, |name| {
            let name = new_names.get(&name).copied().unwrap_or(Some(name));
            name.filter(|&name| listed.borrow_mut().insert(name))
        });
    }

    /// Each region's first entry stands for the region, and its other entries go.
    fn update_phi(&mut self, id: InstId) {
        let phi = &self.host.body[id];
        let mut listed = FxHashSet::default();
        for (index, (operand, label)) in phi.operands.iter().zip(&phi.labels).enumerate() {
            let region = self.regions.get(&label.block).copied();
            if region.is_some_and(|region| !listed.insert(region)) {
                let start = self.entry_end(phi.labels[index - 1].span);
                self.edits.replace(Span { start, end: self.entry_end(label.span) }, "");
                continue;
            }
            let value = region.and_then(|region| self.fed.get(&(id, region)));
            if let Some(value) = value.filter(|it| **it != self.edits.text[operand.span.range()]) {
                self.edits.replace(operand.span, value);
            }
            if self.home(label.block) != label.block {
                self.edits.replace(label.span, format!("%{}", self.label(self.home(label.block))));
            }
        }
    }

    /// The end of the `]` after a phi's label.
    fn entry_end(&self, label: Span) -> u32 {
        let bracket = Tokens::starting_at(&self.edits.text, label.end as usize).code().next();
        bracket.map_or(label.end, |bracket| bracket.span.end)
    }
}

/// How a narrow integer is passed, ready to stand before it.
fn extension(attributes: &[Attribute]) -> &'static str {
    match AttributeSet::from(attributes) {
        set if set.has(Attr::SignExt) => "signext ",
        set if set.has(Attr::ZeroExt) => "zeroext ",
        _ => "",
    }
}

fn spell(name: Option<Name>) -> String {
    name.map_or("poison".to_owned(), |name| format!("%{name}"))
}
