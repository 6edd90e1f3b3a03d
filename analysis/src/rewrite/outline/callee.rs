//! Writes the new function, as a copy of a group's first region.
//!
//! Written names are kept and numbers start anew. An exit gets a block of its own only when a
//! conditional branch or several branches lead there; otherwise it returns in place.

use std::borrow::Cow;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::common;
use crate::ir::{Attr, BlockId, Opcode, Type, Value};
use crate::rewrite::copy::{Copier, FreshNames};
use crate::rewrite::edits::is_directive;
use crate::similarity::{Field, Group, Host, Port, Source, Target, is_inherited};
use crate::source::{Edit, Name, Span, TokenKind, Tokens};

pub(super) struct Callee<'a> {
    group: &'a Group,
    hosts: &'a [Host<'a>],
    name: Name,
    names: FreshNames,
    parameters: Vec<Name>,
}

impl<'a> Callee<'a> {
    pub fn new(group: &'a Group, hosts: &'a [Host<'a>], name: Name) -> Callee<'a> {
        let (host, leader) = (hosts[0], group.leader());
        let mut names = FreshNames::default();
        let labels = leader.blocks().filter(|&block| leader.holds_label(block));
        labels.for_each(|block| names.reserve(host.body[block].name));
        let results = (0..leader.region.len()).filter_map(|at| leader.instruction(host, at).name);
        results.for_each(|name| names.reserve(name));
        let stems = (0..group.parameters.len()).map(|index| parameter_stem(group, hosts, index));
        let parameters = stems.map(|stem| names.fresh(stem)).collect();
        Callee { group, hosts, name, names, parameters }
    }

    pub fn signature(&self) -> String {
        let parameters = self.group.parameters.iter().zip(&self.parameters);
        let parameters = parameters.map(|(ty, name)| format!("{ty} %{name}")).join(", ");
        format!("define internal {} @{}({parameters})", self.group.result_type(), self.name)
    }

    pub fn definition(self) -> String {
        let header = format!("{} {} {{\n", self.signature(), self.attributes().join(" "));
        let (group, host) = (self.group, self.hosts[0]);
        let text = host.module.text(host.item);
        let copier = Copier::new(&text, host.body, &group.graph.dominators);
        let mut writer = Writer { callee: self, host, text: &text, copier, lines: header };
        writer.write_body();
        writer.lines + "}"
    }

    fn attributes(&self) -> Vec<String> {
        let module = self.hosts[0].module;
        let of_host = |host: &Host<'a>| module.attributes(&host.function.attributes);
        let may_unwind = self.group.members.iter().zip(self.hosts).any(|(member, host)| {
            let region = member.boundary.region;
            (region.start..region.end)
                .filter_map(|position| module.call_site(host.body, host.instruction(position)))
                .any(|site| !site.attributes().has(Attr::NoUnwind))
        });
        let mut words = vec!["unnamed_addr minsize optsize".to_owned()];
        words.extend((!may_unwind).then(|| "nounwind".to_owned()));
        let unwind_table = self.hosts.iter().find_map(|host| {
            of_host(host).iter().find(|attribute| attribute.keyword() == Some(Attr::UwTable))
        });
        let first = of_host(&self.hosts[0]);
        let inherited = first.iter().filter(|attribute| is_inherited(&attribute.kind));
        words.extend(unwind_table.into_iter().chain(inherited).map(|it| it.kind.to_string()));
        let section = self.hosts[0].function.global.section;
        words.extend(section.map(|section| format!("section \"{}\"", section.value)));
        words
    }
}

/// What to call a parameter: as some region calls its argument, or else by what it is.
fn parameter_stem(group: &Group, hosts: &[Host<'_>], index: usize) -> &'static str {
    let arguments = || {
        let of_members = group.members.iter().zip(hosts);
        of_members.filter_map(|(member, host)| Some((host, member.arguments[index]?.value)))
    };
    let written = arguments().find_map(|(host, value)| match host.body.name_of(value)? {
        (name @ Name::Text(_), _) => Some(name.as_str()),
        (Name::Number(_), _) => None,
    });
    let is_function = |(host, value): (&Host<'_>, Value)| {
        let global = host.body.constant(value).and_then(|constant| constant.as_global());
        global.is_some_and(|name| host.module.function(name).is_some())
    };
    written.unwrap_or_else(|| match arguments().any(|(_, value)| value.is_local()) {
        true => "arg",
        false if arguments().all(is_function) => "callee",
        false => "constant",
    })
}

struct Writer<'a, 't> {
    callee: Callee<'a>,
    host: Host<'a>,
    text: &'t str,
    copier: Copier<'t>,
    lines: String,
}

impl Writer<'_, '_> {
    fn write_body(&mut self) {
        let (group, host) = (self.callee.group, self.host);
        let leader = group.leader();
        let entry = self.callee.names.fresh("entry");
        self.name_copies(entry);
        let exit_labels = (0..leader.exits.len()).map(|exit| self.exit_label(exit)).collect_vec();
        let mut changes = self.boundary_changes(&exit_labels);
        let mut returns: FxHashMap<u32, (usize, usize)> = FxHashMap::default();
        for (index, exit) in
            leader.exits.iter().enumerate().filter(|it| exit_labels[it.0].is_none())
        {
            returns.extend(exit.edges.iter().enumerate().map(|(at, it)| (it.offset, (index, at))));
        }

        self.lines += &format!("{entry}:\n");
        if let Some(header) = self.copier.label(leader.first_block).filter(|_| leader.owns_header) {
            self.lines += &format!("  br label %{header}\n\n{header}:\n");
        }
        let mut block = leader.first_block;
        for offset in 0..leader.region.len() {
            let instruction = leader.instruction(host, offset);
            if instruction.block != block {
                block = instruction.block;
                self.lines += &format!("\n{}:\n", self.copier.label(block).unwrap_or(entry));
            }
            let returning = returns.get(&offset);
            if returning.is_none() || !instruction.opcode.is_terminator() {
                self.write_copy(offset, entry, changes.remove(&offset).unwrap_or_default());
            }
            if let Some(&(exit, edge)) = returning {
                self.write_return(exit, Some(edge));
            }
        }
        for (exit, label) in exit_labels.into_iter().enumerate() {
            if let Some(label) = label {
                self.lines += &format!("\n{label}:\n");
                self.write_return(exit, None);
            }
        }
    }

    fn name_copies(&mut self, entry: Name) {
        let (group, host) = (self.callee.group, self.host);
        let (leader, mut numbers) = (group.leader(), 0..);
        let mut renumbered = |name| match name {
            Name::Number(_) => Name::Number(numbers.next().unwrap_or_default()),
            written => written,
        };
        for position in leader.region.start..leader.region.end {
            let instruction = host.instruction(position);
            let block = instruction.block;
            if self.copier.label(block).is_none() {
                let is_own = leader.holds_label(block);
                let label = if is_own { renumbered(host.body[block].name) } else { entry };
                self.copier.add_block(block, group.graph.node(block), label);
            }
            if let Some(name) = instruction.name {
                self.copier.add_value(host.id(position), renumbered(name));
            }
        }
    }

    /// The label of an exit's block, if it needs one.
    fn exit_label(&mut self, exit: usize) -> Option<Name> {
        let leader = self.callee.group.leader();
        let Target::Block(target) = leader.exits[exit].target else { return None };
        if let [only] = leader.exits[exit].edges[..]
            && leader.instruction(self.host, only.offset).operands.is_empty()
        {
            return None;
        }
        Some(self.callee.names.fresh(match self.host.body[target].name {
            Name::Number(_) => "exit",
            written => written.as_str(),
        }))
    }

    /// For each instruction, the edits to its inputs and to its labels that lead out.
    fn boundary_changes(&self, exit_labels: &[Option<Name>]) -> FxHashMap<u32, Vec<Edit>> {
        let (group, leader) = (self.callee.group, self.callee.group.leader());
        let mut changes: FxHashMap<u32, Vec<Edit>> = FxHashMap::default();
        for (port, source) in leader.inputs.iter().zip(&group.inputs) {
            if let Source::Parameter(index) = source {
                let name = format!("%{}", self.callee.parameters[*index]);
                let span = leader.operand(self.host, *port).span;
                changes.entry(port.offset).or_default().push(Edit::replace(span, name));
            }
        }
        for (exit, label) in leader.exits.iter().zip(exit_labels) {
            let Some(label) = label else { continue };
            for &Port { offset, index } in &exit.edges {
                let span = leader.instruction(self.host, offset).labels[index as usize].span;
                changes.entry(offset).or_default().push(Edit::replace(span, format!("%{label}")));
            }
        }
        changes
    }

    fn write_copy(&mut self, offset: u32, entry: Name, mut changes: Vec<Edit>) {
        let (group, host) = (self.callee.group, self.host);
        let region = group.leader().region;
        let copies = common::copies(group, self.callee.hosts, offset);
        changes.extend(common::strip_debug_info(self.text, copies[0]));
        changes.extend(common::weaken(host.module, self.text, &copies));
        if copies[0].opcode == Opcode::Phi {
            let outside = copies[0].labels.iter().filter(|it| !host.ends_in(region, it.block));
            changes.extend(outside.map(|label| Edit::replace(label.span, format!("%{entry}"))));
        }
        let copy = self.copier.instruction(host.id(region.start + offset), changes);
        self.lines += &format!("  {copy}");
        if offset + 1 < region.len() {
            let next = host.instruction(region.start + offset + 1);
            self.write_comments(Span { start: copies[0].span.end, end: next.span.start });
        }
        self.lines.push('\n');
    }

    /// Brings the user's comments along. `FileCheck` directives stay in the host.
    fn write_comments(&mut self, gap: Span) {
        let gap = &self.text[gap.range()];
        for comment in Tokens::new(gap).filter(|token| token.kind == TokenKind::Comment) {
            if !is_directive(comment.text) && !comment.text.starts_with("; preds") {
                let is_trailing = !gap[..comment.span.start as usize].contains('\n');
                self.lines += if is_trailing { " " } else { "\n  " };
                self.lines += comment.text.trim_end();
            }
        }
    }

    /// Returns from one edge of an exit or, given none, from the block where they all meet.
    fn write_return(&mut self, exit: usize, edge: Option<usize>) {
        let group = self.callee.group;
        let mut results: Vec<Option<String>> = Vec::new();
        results.extend(group.selector().map(|ty| match ty {
            Type::I1 => Some((exit == 0).to_string()),
            _ => Some(exit.to_string()),
        }));
        let node = edge.map_or(group.graph.exit_node(exit), |it| self.edge_source(exit, it).1);
        for (ty, field) in &group.fields {
            results.push(match (field, edge) {
                (Field::Value(offset), _) => self.spell(Source::Inside(*offset), node),
                (Field::Merge { exit: other, .. }, _) if *other != exit => None,
                (Field::Merge { sources, .. }, Some(edge)) => self.spell(sources[edge], node),
                (Field::Merge { sources, .. }, None) => Some(self.write_phi(exit, *ty, sources)),
            });
        }
        let ty = group.result_type();
        let mut result = "poison".to_owned();
        match &results[..] {
            [] => return self.lines += "  ret void\n",
            [only] => result = only.clone().unwrap_or(result),
            several => {
                for (index, (value, member)) in several.iter().zip(group.results()).enumerate() {
                    let Some(value) = value else { continue };
                    let name = self.callee.names.fresh("result");
                    self.lines += &format!(
                        "  %{name} = insertvalue {ty} {result}, {member} {value}, {index}\n"
                    );
                    result = format!("%{name}");
                }
            }
        }
        self.lines += &format!("  ret {ty} {result}\n");
    }

    fn write_phi(&mut self, exit: usize, ty: Type, sources: &[Source]) -> String {
        let name = self.callee.names.fresh("merged");
        let entries = sources.iter().enumerate().filter_map(|(edge, source)| {
            let (block, node) = self.edge_source(exit, edge);
            Some(format!("[ {}, %{} ]", self.spell(*source, node)?, self.copier.label(block)?))
        });
        self.lines += &format!("  %{name} = phi {ty} {}\n", entries.format(", "));
        format!("%{name}")
    }

    /// The block that an edge of an exit leaves, and its node.
    fn edge_source(&self, exit: usize, edge: usize) -> (BlockId, BlockId) {
        let (group, leader) = (self.callee.group, self.callee.group.leader());
        let block = leader.instruction(self.host, leader.exits[exit].edges[edge].offset).block;
        (block, group.graph.node(block))
    }

    /// `None` for a value that is not computed on every path to the node.
    fn spell(&self, source: Source, node: BlockId) -> Option<String> {
        let name = match source {
            Source::Inside(offset) => {
                let id = self.host.id(self.callee.group.leader().region.start + offset);
                self.copier.value(id.into(), node)?
            }
            Source::Parameter(index) => self.callee.parameters[index],
            Source::Literal { member, span } => {
                let item = self.callee.hosts[member].item;
                return Some(Cow::into_owned(self.host.module.snippet(item, span)));
            }
        };
        Some(format!("%{name}"))
    }
}
