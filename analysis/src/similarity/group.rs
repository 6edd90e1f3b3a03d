//! Regions of one form, and the function that can stand for them all.
//!
//! Each input is a column with one operand for each region. A column of equal constants stays in
//! the code, and equal columns share a parameter. So do addresses with one base.
//!
//! The function returns every output that some region needs. A caller that does not need one ignores
//! it, so no selector is ever passed.

use cranelift_entity::EntityRef;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::bases;
use super::boundary::{Boundary, Merge, Target};
use super::cost::{self, EqualRuns, Estimate, Footprint};
use super::obstacle::Obstacle;
use super::sequence::Host;
use super::size;
use crate::flow::{Cfg, DominatorTree, Edge};
use crate::ir::{BlockId, Constant, Instruction, ItemId, Opcode, Operand, Type, Value};
use crate::source::Span;

/// Where the new function gets a value from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The instruction at this offset.
    Inside(u32),
    Parameter(usize),
    /// This many bytes past the pointer that a parameter holds.
    Offset {
        parameter: usize,
        bytes: i64,
    },
    /// A constant, as this member spells it.
    Literal {
        member: usize,
        span: Span,
    },
}

/// A value that the new function returns.
#[derive(Clone, Debug)]
pub enum Field {
    /// The result of the instruction at this offset.
    Value(u32),
    /// What each edge of an exit brings.
    Merge { exit: usize, sources: Vec<Source> },
}

/// What an exit phi, or the host's `ret`, gets from a region.
#[derive(Clone, Copy, Debug)]
pub enum Feed {
    /// The same operand on every edge. If the region defines it, it is one of the outputs.
    Same(Operand),
    Field(usize),
}

#[derive(Clone, Debug)]
pub struct Member {
    pub boundary: Boundary,
    pub span: Span,
    /// For each parameter. A region that has no use for one passes poison.
    pub arguments: Vec<Option<Operand>>,
    /// The offsets of the values that it needs back, in order. Each is a `Field::Value`.
    pub outputs: Vec<u32>,
    /// For each of the boundary's merges.
    pub feeds: Vec<Feed>,
}

#[derive(Clone, Debug)]
pub struct Group {
    /// In text order. The first is the one that is copied.
    pub members: Vec<Member>,
    pub parameters: Vec<Type>,
    /// For each of a boundary's inputs.
    pub inputs: Vec<Source>,
    /// The values come first, in order.
    pub fields: Vec<(Type, Field)>,
    pub graph: Graph,
    pub estimate: Estimate,
}

/// The dominator tree of the new function: an entry, the region's blocks, and one for each exit.
#[derive(Clone, Debug)]
pub struct Graph {
    pub dominators: DominatorTree,
    first_block: BlockId,
    block_count: usize,
}

impl Graph {
    fn new(host: Host<'_>, boundary: &Boundary) -> Graph {
        let (first_block, block_count) = (boundary.first_block, boundary.blocks().count());
        let node = |block: BlockId| BlockId::new(1 + block.index() - first_block.index());
        let mut edges = vec![Edge { from: BlockId::ENTRY, to: node(first_block) }];
        for from in boundary.blocks().filter(|&block| host.ends_in(boundary.region, block)) {
            let inside = host.body.successors(from).filter(|&to| boundary.holds_label(to));
            edges.extend(inside.map(|to| Edge { from: node(from), to: node(to) }));
        }
        for (index, exit) in boundary.exits.iter().enumerate() {
            edges.extend(exit.edges.iter().map(|edge| Edge {
                from: node(boundary.instruction(host, edge.offset).block),
                to: BlockId::new(1 + block_count + index),
            }));
        }
        let cfg = Cfg::from_edges(1 + block_count + boundary.exits.len(), edges);
        Graph { dominators: DominatorTree::new(&cfg), first_block, block_count }
    }

    /// The node of a block of the first member.
    pub fn node(&self, block: BlockId) -> BlockId {
        BlockId::new(1 + block.index() - self.first_block.index())
    }

    pub fn exit_node(&self, exit: usize) -> BlockId {
        BlockId::new(1 + self.block_count + exit)
    }

    fn reaches(&self, node: BlockId) -> bool {
        self.dominators.dominates(BlockId::ENTRY, node)
    }

    /// Whether the value at `offset` may be used at the end of a block.
    fn provides(&self, host: Host<'_>, boundary: &Boundary, offset: u32, block: BlockId) -> bool {
        let defining = self.node(boundary.instruction(host, offset).block);
        !self.reaches(self.node(block)) || self.dominators.dominates(defining, self.node(block))
    }

    /// Code that was unreachable in its host is reachable in the new function, and a branch to an
    /// exit becomes reachable in the host. Both must still respect dominance.
    fn check(&self, host: Host<'_>, boundary: &Boundary) -> Result<(), Obstacle> {
        let region = boundary.region;
        let is_in_order = |offset: u32| {
            let user = boundary.instruction(host, offset);
            user.operands.iter().enumerate().all(|(index, operand)| {
                let Some(defined) = host.offset_in(region, operand.value) else { return true };
                if user.opcode == Opcode::Phi {
                    return self.provides(host, boundary, defined, user.labels[index].block);
                }
                let is_later =
                    defined >= offset && boundary.instruction(host, defined).block == user.block;
                !is_later && self.provides(host, boundary, defined, user.block)
            })
        };
        let reaches_exits =
            (0..boundary.exits.len()).all(|exit| self.reaches(self.exit_node(exit)));
        if reaches_exits && (0..region.len()).all(is_in_order) {
            Ok(())
        } else {
            Err(Obstacle::Unreachable)
        }
    }
}

/// An operand as far as it can be compared between functions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cell<'a> {
    Constant(&'a Constant),
    Local(Value),
}

/// What merges must agree on to share a field.
#[derive(PartialEq)]
struct Scheme {
    exit: usize,
    ty: Type,
    /// For each edge of the exit, the offset of its incoming value, if the region defines that.
    offsets: Vec<Option<u32>>,
}

struct SharedMerge {
    scheme: Scheme,
    /// For each member, its merge of that scheme.
    merges: Vec<Option<Merge>>,
}

struct Builder<'a> {
    hosts: Vec<Host<'a>>,
    group: Group,
    parameters: FxHashMap<Vec<Option<Cell<'a>>>, usize>,
}

impl Group {
    /// The regions all have one form.
    pub(super) fn new(regions: Vec<(Host<'_>, Boundary)>) -> Result<Group, Obstacle> {
        let (host, leader) = regions.first().ok_or(Obstacle::NoCode)?;
        let graph = Graph::new(*host, leader);
        graph.check(*host, leader)?;
        let hosts = regions.iter().map(|(host, _)| *host).collect();
        let members = regions.into_iter().map(|(host, boundary)| Member {
            span: host.span(boundary.region),
            arguments: Vec::new(),
            outputs: boundary.outputs.clone(),
            feeds: Vec::new(),
            boundary,
        });
        let group = Group {
            members: members.collect(),
            parameters: Vec::new(),
            inputs: Vec::new(),
            fields: Vec::new(),
            graph,
            estimate: Estimate::default(),
        };
        let mut builder = Builder { hosts, group, parameters: FxHashMap::default() };
        builder.add_inputs();
        builder.add_fields()?;
        let setting = builder.hosts[0].sequence.setting;
        if !setting.target.can_take(&builder.group.parameters) {
            return Err(Obstacle::Parameters(setting.target));
        }
        if !setting.target.can_return(&builder.group.results()) {
            return Err(Obstacle::Results(setting.target));
        }
        Ok(Group { estimate: builder.footprint().estimate(setting), ..builder.group })
    }

    pub fn leader(&self) -> &Boundary {
        &self.members[0].boundary
    }

    /// The type of the number that says which exit was taken, if there is a choice.
    pub fn selector(&self) -> Option<Type> {
        match self.leader().exits.len() {
            0 | 1 => None,
            2 => Some(Type::I1),
            _ => Some(Type::I32),
        }
    }

    /// The types of what is returned: the selector, then the fields.
    pub fn results(&self) -> Vec<Type> {
        self.selector().into_iter().chain(self.fields.iter().map(|(ty, _)| *ty)).collect()
    }

    pub fn result_type(&self) -> Type {
        match self.results()[..] {
            [] => Type::VOID,
            [only] => only,
            ref several => Type::tuple(several),
        }
    }

    /// The instruction at an offset in each region. `hosts` has each member's.
    pub fn copies<'a>(&self, hosts: &[Host<'a>], offset: u32) -> Vec<&'a Instruction> {
        let members = self.members.iter().zip(hosts);
        members.map(|(member, host)| member.boundary.instruction(*host, offset)).collect()
    }

    /// The member whose text a span touches.
    pub fn member_at(&self, item: ItemId, span: Span) -> Option<&Member> {
        self.members.iter().find(|member| {
            member.boundary.region.item == item
                && member.span.start <= span.end
                && span.start <= member.span.end
        })
    }
}

impl<'a> Builder<'a> {
    fn add_inputs(&mut self) {
        let column = |index: usize| {
            let members = self.group.members.iter().zip(&self.hosts);
            members
                .map(|(it, host)| it.boundary.operand(*host, it.boundary.inputs[index]))
                .collect()
        };
        let columns = (0..self.group.leader().inputs.len()).map(column).collect_vec();
        for (base, bytes) in bases::rebase(&self.hosts, &columns) {
            let source = match self.source(base.into_iter().map(Some).collect()) {
                Some(Source::Parameter(parameter)) if bytes != 0 => {
                    Some(Source::Offset { parameter, bytes })
                }
                source => source,
            };
            self.group.inputs.extend(source);
        }
    }

    /// How the new function gets a column's operands. `None` if it has none.
    fn source(&mut self, column: Vec<Option<Operand>>) -> Option<Source> {
        let cells: Vec<Option<Cell<'a>>> = column
            .iter()
            .zip(&self.hosts)
            .map(|(operand, host)| {
                let value = operand.as_ref()?.value;
                Some(host.body.constant(value).map_or(Cell::Local(value), Cell::Constant))
            })
            .collect();
        let (member, first) = column.iter().enumerate().find_map(|(at, it)| Some((at, (*it)?)))?;
        if !first.value.is_local() && cells.iter().flatten().all_equal() {
            return Some(Source::Literal { member, span: first.span });
        }
        let group = &mut self.group;
        let parameter = self.parameters.entry(cells).or_insert_with(|| {
            group.members.iter_mut().zip(column).for_each(|(it, cell)| it.arguments.push(cell));
            group.parameters.push(first.ty);
            group.parameters.len() - 1
        });
        Some(Source::Parameter(*parameter))
    }

    fn add_fields(&mut self) -> Result<(), Obstacle> {
        let schemes = self.sort_merges()?;
        let offsets = self.group.members.iter().flat_map(|member| &member.outputs);
        for offset in offsets.copied().sorted_unstable().dedup() {
            let ty = self.group.leader().instruction(self.hosts[0], offset).ty;
            self.group.fields.push((ty, Field::Value(offset)));
        }
        let value_count = self.group.fields.len();
        for feed in self.group.members.iter_mut().flat_map(|member| &mut member.feeds) {
            if let Feed::Field(field) = feed {
                *field += value_count;
            }
        }
        for SharedMerge { scheme: Scheme { exit, ty, offsets }, merges } in schemes {
            let sources = offsets.iter().enumerate().filter_map(|(edge, offset)| {
                let column = merges.iter().map(|merge| Some(merge.as_ref()?.operands[edge]));
                offset.map(Source::Inside).or_else(|| self.source(column.collect()))
            });
            let sources = sources.collect();
            self.group.fields.push((ty, Field::Merge { exit, sources }));
        }
        Ok(())
    }

    /// Gives each member its feeds, and returns the schemes that need a field. Until `add_fields`
    /// shifts it, a `Feed::Field` is an index into those schemes.
    fn sort_merges(&mut self) -> Result<Vec<SharedMerge>, Obstacle> {
        let mut schemes: Vec<SharedMerge> = Vec::new();
        for (index, &host) in self.hosts.iter().enumerate() {
            let Boundary { region, merges, .. } = self.group.members[index].boundary.clone();
            for merge in merges {
                let first = merge.operands[0];
                let offsets = merge.operands.iter().map(|it| host.offset_in(region, it.value));
                let scheme = Scheme { exit: merge.exit, ty: first.ty, offsets: offsets.collect() };
                self.check_scheme(&scheme)?;
                let member = &mut self.group.members[index];
                if merge.operands.iter().all(|operand| operand.value == first.value) {
                    member.outputs.extend(scheme.offsets[0]);
                    member.feeds.push(Feed::Same(first));
                    continue;
                }
                let shared =
                    schemes.iter().position(|it| it.scheme == scheme && it.merges[index].is_none());
                let field = shared.unwrap_or_else(|| {
                    schemes.push(SharedMerge { scheme, merges: vec![None; self.hosts.len()] });
                    schemes.len() - 1
                });
                schemes[field].merges[index] = Some(merge);
                member.feeds.push(Feed::Field(field));
            }
            let outputs = &mut self.group.members[index].outputs;
            outputs.sort_unstable();
            outputs.dedup();
        }
        Ok(schemes)
    }

    fn check_scheme(&self, Scheme { exit, offsets, .. }: &Scheme) -> Result<(), Obstacle> {
        let (host, leader) = (self.hosts[0], self.group.leader());
        let is_provided = leader.exits[*exit].edges.iter().zip(offsets).all(|(edge, offset)| {
            let from = leader.instruction(host, edge.offset).block;
            offset.is_none_or(|offset| self.group.graph.provides(host, leader, offset, from))
        });
        if is_provided { Ok(()) } else { Err(Obstacle::Unreachable) }
    }

    fn equal_runs(&self) -> EqualRuns {
        let (host, leader) = (self.hosts[0], self.group.leader());
        let mut differs = vec![false; leader.region.len() as usize];
        for (port, source) in leader.inputs.iter().zip(&self.group.inputs) {
            let is_constant = !leader.operand(host, *port).value.is_local();
            differs[port.offset as usize] |= is_constant && matches!(source, Source::Parameter(_));
        }
        let mut runs = EqualRuns::default();
        for (step, differs) in
            host.sequence.steps[leader.region.start as usize..].iter().zip(differs)
        {
            let is_equal = !differs && !step.is_terminator;
            runs.add(step.size.into(), is_equal, self.hosts.len() as i64, host.target());
        }
        runs
    }

    fn footprint(&self) -> Footprint {
        let (group, leader) = (&self.group, self.group.leader());
        let (regions, target) = (group.members.len() as i64, self.hosts[0].target());
        let (mut body, mut arguments, mut varying, mut bystanders) = (0, 0, 0, 0);
        for (member, host) in group.members.iter().zip(&self.hosts) {
            let region = member.boundary.region;
            let steps = &host.sequence.steps[region.start as usize..region.end as usize];
            let pressure = steps.last().map_or(0, |last| last.pressure);
            bystanders += cost::bystanders(pressure, member.outputs.len());
            body += steps.iter().map(|step| i64::from(step.size)).sum::<i64>();
            for argument in member.arguments.iter().flatten() {
                let constant = host.body.constant(argument.value);
                let size =
                    size::of_argument(target, constant) * size::registers_for(target, argument.ty);
                arguments += size;
                varying += if constant.is_some() { size } else { 0 };
            }
        }
        let steps =
            &self.hosts[0].sequence.steps[leader.region.start as usize..leader.region.end as usize];
        Footprint {
            regions,
            body: body / regions,
            varying: varying / regions,
            bystanders: bystanders / regions,
            parameters: group.parameters.iter().map(|&ty| size::registers_for(target, ty)).sum(),
            arguments: (arguments + regions - 1) / regions,
            outputs: group.fields.iter().map(|(ty, _)| size::registers_for(target, *ty)).sum(),
            exits: leader.exits.len() as i64,
            calls: steps.iter().filter(|step| step.clobbers).count() as i64,
            in_leaves: self
                .hosts
                .iter()
                .filter(|host| host.is_leaf())
                .map(|host| host.item)
                .dedup()
                .count() as i64,
            is_only_in_leaves: self.hosts.iter().all(Host::is_leaf),
            equal_runs: self.equal_runs(),
            is_tail: matches!(&leader.exits[..], [only] if only.target == Target::Return)
                && self.hosts.iter().all(Host::allows_tail_calls),
        }
    }
}
