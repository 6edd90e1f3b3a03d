//! The new function, as a copy of a group's first region.
//!
//! Written names are kept and numbers start anew. An exit gets a block of its own only when a
//! conditional branch or several branches lead there; otherwise it returns in place.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::signature::{Regions, Signature};
use crate::ir::{
    Attr, Attribute, AttributeValue, BlockId, Function, InstId, Located, Metadata, Opcode,
    Qualifier, Type, Value,
};
use crate::rewrite::editor::{self, Copier, Editor, FunctionEditor, New, Place};
use crate::rewrite::subprogram::Subprogram;
use crate::rewrite::weaken;
use crate::similarity::{Boundary, Field, Group, Host, Port, Source, Target, is_inherited};
use crate::source::{Name, Span};

pub(super) struct Callee<'g, 'a> {
    regions: &'g Regions<'g, 'a>,
    signature: &'g Signature,
    function: FunctionEditor<'a>,
    header: Function,
    parameters: Vec<Value>,
    copier: Copier<'a, 'g>,
    /// The `!dbg` of the copy at each offset.
    locations: Vec<Option<Metadata>>,
}

/// An edge of an exit, by their indices.
#[derive(Clone, Copy)]
struct ExitEdge {
    exit: usize,
    edge: usize,
}

impl<'g, 'a> Callee<'g, 'a> {
    pub fn new(
        editor: &Editor<'a>,
        regions: &'g Regions<'g, 'a>,
        signature: &'g Signature,
        name: Name,
    ) -> Callee<'g, 'a> {
        let Regions { group, hosts, originals } = regions;
        let (host, leader) = (hosts[0], group.leader());
        let mut function = editor.new_function();
        let labels = leader.blocks().filter(|&block| leader.holds_label(block));
        let results = (0..leader.region.len()).filter_map(|at| leader.instruction(host, at).name);
        for name in labels.map(|block| host.body[block].name).chain(results) {
            function.names.reserve(name);
        }
        let mut parameters = Vec::new();
        for (index, &ty) in signature.parameters.iter().enumerate() {
            parameters.push(function.add_parameter(parameter_stem(group, hosts, index), ty));
        }
        let header = editor.header(&mut function, name, signature.result);
        let copier = Copier::new(originals[0].clone(), &group.graph.dominators);
        Callee { regions, signature, function, header, parameters, copier, locations: Vec::new() }
    }

    /// Its first line, without its attributes.
    pub fn first_line(&self) -> String {
        editor::signature(&self.header, &self.function)
    }

    /// Writes it after the first region's function.
    pub fn write(mut self, editor: &mut Editor<'a>) {
        self.inherit();
        self.add_debug_info(editor);
        self.write_body();
        editor.add_function(&self.regions.originals[0], &self.header, self.function);
    }

    fn host(&self) -> Host<'a> {
        self.regions.hosts[0]
    }

    fn leader(&self) -> &'g Boundary {
        self.regions.group.leader()
    }

    fn add_debug_info(&mut self, editor: &mut Editor<'a>) {
        let (host, leader) = (self.host(), self.leader());
        let copied = || (0..leader.region.len()).map(|offset| leader.instruction(host, offset));
        let first = copied()
            .find(|it| it.attachment("dbg").is_some())
            .unwrap_or(leader.instruction(host, 0));
        let Some(subprogram) =
            Subprogram::new(editor, host.function, first, self.header.global.name)
        else {
            return;
        };
        self.header.global.attachments.push(subprogram.attachment());
        self.locations =
            copied().map(|instruction| subprogram.location(editor, instruction)).collect();
    }

    fn inherit(&mut self) {
        let Regions { group, hosts, .. } = self.regions;
        let module = self.host().module;
        let of_host = |host: &Host<'a>| module.attributes(&host.function.attributes);
        let may_unwind = group.members.iter().zip(hosts).any(|(member, host)| {
            let region = member.boundary.region;
            (region.start..region.end)
                .filter_map(|position| module.call_site(host.body, host.instruction(position)))
                .any(|site| !site.attributes().has(Attr::NoUnwind))
        });
        let mut words = vec![Attr::MinSize, Attr::OptSize];
        if !may_unwind {
            words.push(Attr::NoUnwind);
        }
        let own = words.into_iter().map(|word| Attribute::implied(word, AttributeValue::None));
        let unwind_table = hosts.iter().find_map(|host| {
            of_host(host).iter().find(|attribute| attribute.keyword() == Some(Attr::UwTable))
        });
        let first = of_host(&hosts[0]);
        let inherited = first.iter().filter(|attribute| is_inherited(&attribute.kind));
        self.header.attributes =
            own.chain(unwind_table.into_iter().chain(inherited).cloned()).collect();
        let global = &mut self.header.global;
        global.qualifiers.push(Located { value: Qualifier::UnnamedAddr, span: Span::default() });
        global.section = hosts[0].function.global.section;
    }

    fn write_body(&mut self) {
        let (host, leader) = (self.host(), self.leader());
        let (entry, offsets) = self.add_blocks();
        let exit_blocks = (0..leader.exits.len()).map(|exit| self.exit_block(exit)).collect_vec();
        let mut returns: FxHashMap<u32, ExitEdge> = FxHashMap::default();
        for exit in exit_blocks.iter().positions(Option::is_none) {
            for (edge, port) in leader.exits[exit].edges.iter().enumerate() {
                returns.insert(port.offset, ExitEdge { exit, edge });
            }
        }

        let mut copies: FxHashMap<u32, InstId> = FxHashMap::default();
        for offset in 0..leader.region.len() {
            let instruction = leader.instruction(host, offset);
            let at = self.function.end_of(self.copier.block(instruction.block).unwrap_or(entry));
            let returning = returns.get(&offset);
            let next =
                (offset + 1 < leader.region.len()).then(|| leader.instruction(host, offset + 1));
            let is_replaced = returning.is_some() && instruction.opcode.is_terminator();
            if !is_replaced {
                copies.insert(offset, self.copy(offset, entry, at));
                self.function.copy_comments(&self.regions.originals[0], instruction, next, at);
            }
            if let Some(&ExitEdge { exit, edge }) = returning {
                self.write_return(at, exit, Some(edge));
            }
            if is_replaced {
                self.function.copy_comments(&self.regions.originals[0], instruction, next, at);
            }
        }

        for (port, source) in leader.inputs.iter().zip(&self.regions.group.inputs) {
            let Some(&copy) = copies.get(&port.offset) else { continue };
            let value = match *source {
                Source::Parameter(index) => self.parameters[index],
                Source::Offset { .. } => offsets[port],
                Source::Inside(_) | Source::Literal { .. } => continue,
            };
            self.function.set_operand(copy, port.index as usize, value);
        }
        for (exit, block) in exit_blocks.into_iter().enumerate() {
            let Some(block) = block else { continue };
            for Port { offset, index } in &leader.exits[exit].edges {
                self.function.set_label(copies[offset], *index as usize, block);
            }
            self.write_return(self.function.end_of(block), exit, None);
        }
    }

    /// Computes, at the end of a block, each address that is an offset from a parameter.
    fn add_offsets(&mut self, block: BlockId) -> FxHashMap<Port, Value> {
        let (host, leader, at) = (self.host(), self.leader(), self.function.end_of(block));
        let (mut computed, mut addresses) = (FxHashMap::default(), FxHashMap::default());
        for (&port, source) in leader.inputs.iter().zip(&self.regions.group.inputs) {
            let Source::Offset { parameter, bytes } = *source else { continue };
            let operand = leader.operand(host, port);
            let address = *computed.entry((parameter, bytes)).or_insert_with(|| {
                let index_bits = host
                    .module
                    .layout()
                    .pointer(operand.ty.address_space().unwrap_or(0))
                    .index_bits;
                let index = self.function.integer(Type::integer(index_bits), bytes);
                let offset =
                    New::Offset { base: self.parameters[parameter], element: Type::I8, index };
                self.function.insert(at, "field", offset)
            });
            let ty = self.regions.originals[0].type_of_use(&operand);
            addresses.insert(port, self.function.coerce(at, address, ty));
        }
        addresses
    }

    /// Gives every block and instruction of the region its handle. Returns the entry block, with the
    /// addresses that it computes.
    fn add_blocks(&mut self) -> (BlockId, FxHashMap<Port, Value>) {
        let (host, leader) = (self.host(), self.leader());
        let label = self.function.names.fresh("entry");
        let entry = self.function.append_block(label);
        let offsets = self.add_offsets(entry);
        for block in leader.blocks() {
            let is_own = leader.holds_label(block);
            let copy =
                if is_own { self.function.append_block(host.body[block].name) } else { entry };
            self.copier.add_block(block, self.regions.group.graph.node(block), copy);
            if is_own && block == leader.first_block {
                self.function.emit(self.function.end_of(entry), New::Jump(copy));
            }
        }
        for id in (leader.region.start..leader.region.end).map(|position| host.id(position)) {
            self.copier.add_instruction(&mut self.function, id, host.body[id].name);
        }
        (entry, offsets)
    }

    /// An exit's block, if it needs one.
    fn exit_block(&mut self, exit: usize) -> Option<BlockId> {
        let (host, leader) = (self.host(), self.leader());
        let Target::Block(target) = leader.exits[exit].target else { return None };
        if let [only] = leader.exits[exit].edges[..]
            && leader.instruction(host, only.offset).operands.is_empty()
        {
            return None;
        }
        let label = self.function.names.fresh(match host.body[target].name {
            Name::Number(_) => "exit",
            written => written.as_str(),
        });
        Some(self.function.append_block(label))
    }

    fn copy(&mut self, offset: u32, entry: BlockId, at: Place) -> InstId {
        let (host, region) = (self.host(), self.leader().region);
        let copy = self.copier.copy(&mut self.function, host.id(region.start + offset), at);
        let all = self.regions.group.copies(&self.regions.hosts, offset);
        self.function.update(copy, |instruction| weaken::weaken(host.module, instruction, &all));
        self.function.detach(copy, weaken::is_debug_info);
        if let Some(Some(location)) = self.locations.get(offset as usize) {
            self.function.attach(copy, "dbg", location.clone());
        }
        if all[0].opcode == Opcode::Phi {
            for index in all[0].labels.iter().positions(|label| !host.ends_in(region, label.block))
            {
                self.function.set_label(copy, index, entry);
            }
        }
        copy
    }

    /// Returns from one edge of an exit or, given none, from the block where they all meet.
    fn write_return(&mut self, at: Place, exit: usize, edge: Option<usize>) {
        let (group, signature) = (self.regions.group, self.signature);
        let mut results: Vec<Option<Value>> = Vec::new();
        if let Some(ty) = group.selector() {
            // With two exits, `true` means the first.
            let number = if ty == Type::I1 { usize::from(exit == 0) } else { exit };
            results.push(Some(self.function.integer(ty, number)));
        }
        let node = match edge {
            Some(edge) => group.graph.node(self.source_block(ExitEdge { exit, edge })),
            None => group.graph.exit_node(exit),
        };
        for ((_, field), &ty) in group.fields.iter().zip(&signature.results[results.len()..]) {
            results.push(match (field, edge) {
                (Field::Value(offset), _) => self.value(Source::Inside(*offset), node),
                (Field::Merge { exit: other, .. }, _) if *other != exit => None,
                (Field::Merge { sources, .. }, Some(edge)) => self.value(sources[edge], node),
                (Field::Merge { sources, .. }, None) => {
                    let phi = New::Phi(ty, self.entries(exit, sources));
                    Some(self.function.insert(at, "merged", phi))
                }
            });
        }
        let returned = match results[..] {
            [] => None,
            [Some(only)] => Some(only),
            _ => {
                let mut aggregate = self.function.poison(signature.result);
                for (index, member) in (0..).zip(results) {
                    let Some(member) = member else { continue };
                    aggregate = self.function.insert(
                        at,
                        "result",
                        New::InsertValue { aggregate, index, member },
                    );
                }
                Some(aggregate)
            }
        };
        self.function.emit(at, New::Return(returned));
    }

    /// What each edge of an exit brings to a phi there.
    fn entries(&mut self, exit: usize, sources: &[Source]) -> Vec<(Value, BlockId)> {
        let entry = |(edge, &source): (usize, &Source)| {
            let from = self.source_block(ExitEdge { exit, edge });
            Some((
                self.value(source, self.regions.group.graph.node(from))?,
                self.copier.block(from)?,
            ))
        };
        sources.iter().enumerate().filter_map(entry).collect()
    }

    fn source_block(&self, ExitEdge { exit, edge }: ExitEdge) -> BlockId {
        let leader = self.leader();
        leader.instruction(self.host(), leader.exits[exit].edges[edge].offset).block
    }

    /// `None` for a value that is not computed on every path to the node.
    fn value(&mut self, source: Source, node: BlockId) -> Option<Value> {
        match source {
            Source::Inside(offset) => {
                self.copier.value(self.host().id(self.leader().region.start + offset).into(), node)
            }
            Source::Parameter(index) => Some(self.parameters[index]),
            // Only an instruction's operand is given as an offset.
            Source::Offset { .. } => None,
            Source::Literal { member, span } => {
                let operand = self.regions.literal(member, span)?;
                Some(self.function.import(&self.regions.originals[member], operand))
            }
        }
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
    let is_offset =
        |source: &Source| matches!(source, Source::Offset { parameter, .. } if *parameter == index);
    match written {
        Some(name) => name,
        None if arguments().any(|(_, value)| value.is_local()) => "arg",
        None if arguments().all(is_function) => "callee",
        None if group.inputs.iter().any(is_offset) => "base",
        None => "constant",
    }
}
