//! Which defined function calls which, and whose callers are all in sight.

use std::sync::Arc;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::levels::Levels;
use crate::cancel::{Cancel, Cancelled};
use crate::domains::range_width;
use crate::flow::{Groups, SsaFunction};
use crate::ir::{Attr, Function, ItemId};
use crate::source::{ItemKind, Name, Revision, Symbol, TokenKind, Tokens};
use crate::verify::Verified;

/// Counts a module's function definitions in text order.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(u32);
entity_impl!(FunctionId, "function");

/// What the graph needs from one body.
#[derive(Default, PartialEq)]
struct Links {
    /// Whether the body can be analysed at all.
    is_transparent: bool,
    /// Whether it is certainly the body that runs, so that callers may rely on what is proven of it.
    is_exact: bool,
    /// The functions that it calls directly, with their own type.
    calls: Vec<Name>,
    /// The globals that it uses in any other way.
    escapes: Vec<Name>,
    /// Whether it has a parameter and a result that have ranges.
    maps_ranges: bool,
    /// Whether it calls such a local function more than once, so that what one call returns may decide
    /// what another is given.
    may_feed_back: bool,
}

pub struct Node {
    pub item: ItemId,
    pub name: Name,
    /// Whether every use of it is a direct call in a body that can be analysed.
    pub is_closed: bool,
    links: Arc<Links>,
}

impl Node {
    pub fn is_transparent(&self) -> bool {
        self.links.is_transparent
    }

    pub fn is_exact(&self) -> bool {
        self.links.is_exact
    }
}

pub struct CallGraph {
    nodes: PrimaryMap<FunctionId, Node>,
    by_name: FxHashMap<Name, FunctionId>,
    callees: Groups<FunctionId>,
    callers: Groups<FunctionId>,
    /// Each component is a cycle of calls, or a function that is on none.
    pub cycles: Levels<FunctionId>,
    /// Each component is a group whose values are solved together: a cycle of calls, or a function
    /// with the callees whose results it may feed back to them.
    pub groups: Levels<FunctionId>,
    /// The functions whose blocks have their address taken.
    block_owners: FxHashSet<Name>,
    interface: Revision,
    is_whole: bool,
}

impl CallGraph {
    /// `previous` comes with the stamps that its functions had. It is returned if it is still right.
    pub fn new(
        verified: &Verified,
        previous: Option<(&Arc<CallGraph>, &[Revision])>,
        cancel: &Cancel,
    ) -> Result<Arc<CallGraph>, Cancelled> {
        let module = &verified.module;
        let name_of = |item| match module.item(item).symbol() {
            Some(symbol @ Symbol::Global(name)) if module.find(symbol)?.item == item => {
                Some((item, name))
            }
            _ => None,
        };
        let functions: Vec<(ItemId, Name)> =
            module.items_of(ItemKind::Function).filter_map(name_of).collect();
        let kept = |item, name| {
            let (graph, stamps) = previous?;
            let id = graph.find(name)?;
            (stamps[id.index()] == module.stamp(item)).then(|| graph[id].links.clone())
        };
        let mut links: Vec<_> = functions.iter().map(|&(item, name)| kept(item, name)).collect();
        let unknown: Vec<_> =
            links.iter_mut().zip(&functions).filter(|(links, _)| links.is_none()).collect();
        unknown.into_par_iter().try_for_each(|(links, &(item, _))| {
            cancel.check().map(|()| *links = Some(Arc::new(Links::new(verified, item))))
        })?;
        let nodes: PrimaryMap<FunctionId, Node> =
            (functions.into_iter().zip(links.into_iter().flatten()))
                .map(|((item, name), links)| Node { item, name, is_closed: false, links })
                .collect();

        let is_whole = !module.is_dump() && !verified.is_fragment();
        let block_owners = module.with_block_addresses();
        // A body with no name, or with one that is taken, has no links to compare.
        let has_all_bodies = nodes.len() == module.items_of(ItemKind::Function).count();
        if has_all_bodies
            && let Some((graph, _)) = previous
            && (graph.interface, graph.is_whole, &graph.block_owners)
                == (module.interface(), is_whole, &block_owners)
            && graph
                .nodes
                .values()
                .map(|node| &node.links)
                .eq(nodes.values().map(|node| &node.links))
        {
            return Ok(graph.clone());
        }
        Ok(Arc::new(CallGraph::connect(verified, nodes, block_owners, is_whole)))
    }

    fn connect(
        verified: &Verified,
        mut nodes: PrimaryMap<FunctionId, Node>,
        block_owners: FxHashSet<Name>,
        is_whole: bool,
    ) -> CallGraph {
        let module = &verified.module;
        let by_name: FxHashMap<Name, FunctionId> =
            nodes.iter().map(|(id, node)| (node.name, id)).collect();
        let escaped = escaped(verified, &nodes);
        for node in nodes.values_mut() {
            // The linker keeps a comdat whole, so a member may be needed although nothing names it.
            let is_private = |function: &Function| {
                function.global.linkage.is_local() && function.global.comdat.is_none()
            };
            node.is_closed = is_whole
                && !escaped.contains(&node.name)
                && module.entity(node.item).function().is_some_and(is_private);
        }

        let calls = |(caller, node): (FunctionId, &Node)| {
            node.links
                .calls
                .iter()
                .filter_map(|name| Some((caller, *by_name.get(name)?)))
                .collect::<Vec<_>>()
        };
        let edges: Vec<(FunctionId, FunctionId)> = nodes.iter().flat_map(calls).collect();
        let callees = Groups::new(nodes.len(), edges.iter().map(|&(from, to)| (from.index(), to)));
        let callers = Groups::new(nodes.len(), edges.iter().map(|&(from, to)| (to.index(), from)));

        let is_fed_back = |&&(caller, callee): &&(FunctionId, FunctionId)| {
            nodes[caller].links.may_feed_back
                && nodes[callee].is_closed
                && nodes[callee].links.maps_ranges
                && callers.get(callee.index()) == [caller]
        };
        let reversed = edges.iter().filter(is_fed_back).map(|&(caller, callee)| (callee, caller));
        let dependences = edges.iter().copied().chain(reversed);
        let dependences =
            Groups::new(nodes.len(), dependences.map(|(from, to)| (from.index(), to)));
        CallGraph {
            cycles: Levels::new(&callees),
            groups: Levels::new(&dependences),
            interface: module.interface(),
            nodes,
            by_name,
            callees,
            callers,
            block_owners,
            is_whole,
        }
    }

    pub fn functions(&self) -> impl ExactSizeIterator<Item = FunctionId> + use<> {
        self.nodes.keys()
    }

    pub fn find(&self, name: Name) -> Option<FunctionId> {
        self.by_name.get(&name).copied()
    }

    pub fn at(&self, item: ItemId) -> Option<FunctionId> {
        self.nodes
            .values()
            .as_slice()
            .binary_search_by_key(&item, |node| node.item)
            .ok()
            .map(FunctionId::new)
    }

    pub fn callees(&self, id: FunctionId) -> &[FunctionId] {
        self.callees.get(id.index())
    }

    /// In text order.
    pub fn callers(&self, id: FunctionId) -> &[FunctionId] {
        self.callers.get(id.index())
    }

    /// The functions that `id` is in a cycle of calls with, itself included.
    pub fn component(&self, id: FunctionId) -> &[FunctionId] {
        self.cycles.members(self.cycles.component_of(id))
    }

    pub fn is_recursive(&self, id: FunctionId) -> bool {
        self.component(id).len() > 1 || self.callees(id).contains(&id)
    }

    pub fn has_address_taken_blocks(&self, id: FunctionId) -> bool {
        self.block_owners.contains(&self[id].name)
    }
}

impl std::ops::Index<FunctionId> for CallGraph {
    type Output = Node;

    fn index(&self, id: FunctionId) -> &Node {
        &self.nodes[id]
    }
}

/// The globals that are used other than as the callee of a call that the analyses can see.
fn escaped(verified: &Verified, nodes: &PrimaryMap<FunctionId, Node>) -> FxHashSet<Name> {
    let module = &verified.module;
    let mut escaped: FxHashSet<Name> =
        nodes.values().flat_map(|node| &node.links.escapes).copied().collect();
    let mut functions = nodes.values().map(|node| node.item).peekable();
    for item in module.items().filter(|item| functions.next_if_eq(item).is_none()) {
        escaped.extend(mentions(verified, item));
    }
    escaped
}

/// Every global that an item names, even on a line that does not parse.
fn mentions(verified: &Verified, item: ItemId) -> Vec<Name> {
    let module = &verified.module;
    if verified.is_broken(item) {
        let text = module.text(item);
        let globals = Tokens::new(&text).filter(|token| token.kind == TokenKind::Global);
        let definitions = &module.item(item).definitions;
        let is_own_name =
            |span| definitions.first().is_some_and(|definition| definition.span == span);
        return globals
            .filter(|token| !is_own_name(token.span))
            .map(|token| token.name())
            .collect();
    }
    let references = module.lowered(item).references.iter();
    references.filter_map(|reference| reference.symbol.as_global()).collect()
}

impl Links {
    fn new(verified: &Verified, item: ItemId) -> Links {
        let is_transparent = |function: &SsaFunction<'_>| {
            let attributes = function.attributes();
            !attributes.has(Attr::Naked) && !attributes.has(Attr::PresplitCoroutine)
        };
        let Some(function) = verified.ssa(item).filter(is_transparent) else {
            return Links { escapes: mentions(verified, item), ..Links::default() };
        };
        let mut seen = FxHashSet::default();
        let mut calls = Vec::new();
        let mut callee_spans = FxHashSet::default();
        let mut may_feed_back = false;
        for call in function.body.instructions.values() {
            // A callee that promotion found in a variable has had its address taken all the same.
            if let Some(callee) = function.call_site(call).and_then(|site| site.callee) {
                callee_spans.insert(call.operands[0].span);
                let is_first = seen.insert(callee.global.name);
                if is_first {
                    calls.push(callee.global.name);
                }
                may_feed_back |= callee.global.linkage.is_local()
                    && maps_ranges(callee)
                    && (!is_first || function.flow.loops().innermost(call.block).is_some());
            }
        }
        let is_broken = verified.is_broken(item);
        let references = verified.module.lowered(item).references.iter();
        let others = references.filter(|reference| !callee_spans.contains(&reference.span));
        let mut escapes: Vec<Name> = match is_broken {
            true => mentions(verified, item),
            false => others.filter_map(|reference| reference.symbol.as_global()).collect(),
        };
        // Nothing is learnt across the boundary of a `noipa` function, in either direction.
        let is_sealed = function.attributes().has(Attr::NoIpa);
        if is_sealed {
            escapes.push(function.header.global.name);
        }
        let is_exact = !is_broken && !is_sealed && !verified.module.is_replaceable(function.header);
        let maps_ranges = maps_ranges(function.header);
        Links { is_transparent: true, is_exact, calls, escapes, maps_ranges, may_feed_back }
    }
}

fn maps_ranges(function: &Function) -> bool {
    range_width(function.result).is_some()
        && function.parameters.iter().any(|parameter| range_width(parameter.ty).is_some())
}
