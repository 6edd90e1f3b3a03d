//! Which defined function calls which, and whose callers are all in sight.

use std::sync::Arc;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cancel::{Cancel, Cancelled};
use crate::flow::{Components, Groups, SsaFunction};
use crate::ir::{Attr, Function, ItemId, Module, Qualifier};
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
    /// The strongly connected components, each in text order.
    components: Groups<FunctionId>,
    component_of: Vec<u32>,
    /// The components by height. One calls only into lower levels.
    pub levels: Groups<u32>,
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
        if let Some((graph, _)) = previous.filter(|_| has_all_bodies)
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

        let found = Components::new(nodes.len(), |node| {
            callees.get(node as usize).iter().map(|callee| callee.as_u32())
        });
        let component_of: Vec<u32> =
            nodes.keys().map(|id| found.component_of(id.as_u32()) as u32).collect();
        let mut heights = vec![0; found.count()];
        for (component, members) in found.iter().enumerate() {
            let called = members.iter().flat_map(|&member| callees.get(member as usize));
            let below = called
                .map(|callee| component_of[callee.index()] as usize)
                .filter(|other| *other != component);
            heights[component] = below.map(|other| heights[other] + 1).max().unwrap_or(0);
        }
        let level_count = heights.iter().max().map_or(0, |highest| highest + 1);
        CallGraph {
            components: Groups::new(
                found.count(),
                (0..nodes.len())
                    .map(|index| (component_of[index] as usize, FunctionId::new(index))),
            ),
            levels: Groups::new(level_count, heights.iter().copied().zip(0..)),
            interface: module.interface(),
            nodes,
            by_name,
            callees,
            callers,
            component_of,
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

    pub fn members(&self, component: u32) -> &[FunctionId] {
        self.components.get(component as usize)
    }

    /// The functions that `id` is in a cycle of calls with, itself included.
    pub fn component(&self, id: FunctionId) -> &[FunctionId] {
        self.members(self.component_of[id.index()])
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
        for call in function.body.instructions.values() {
            // A callee that promotion found in a variable has had its address taken all the same.
            if let Some(callee) = function.call_site(call).and_then(|site| site.callee) {
                callee_spans.insert(call.operands[0].span);
                calls.extend(Some(callee.global.name).filter(|name| seen.insert(*name)));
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
        let is_exact =
            !is_broken && !is_sealed && !is_replaceable(&verified.module, function.header);
        Links { is_transparent: true, is_exact, calls, escapes }
    }
}

/// Whether another body may run in place of the one that is written.
pub fn is_replaceable(module: &Module, function: &Function) -> bool {
    let global = &function.global;
    let is_bound_here = global.linkage.is_local()
        || [Qualifier::DsoLocal, Qualifier::Hidden, Qualifier::Protected]
            .into_iter()
            .any(|word| global.qualifier(word).is_some());
    global.linkage.is_replaceable()
        || module.attributes(&function.attributes).has(Attr::NoBuiltin)
        || !is_bound_here && module.flag("SemanticInterposition").is_some_and(|value| value != 0)
}
