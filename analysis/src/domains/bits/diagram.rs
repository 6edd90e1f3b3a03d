//! Reduced ordered binary decision diagrams, with a third answer for when the budget is spent.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::semantics::{BinaryOp, Relation};

/// A Boolean function of the inputs. Two that are the same are one node, but `UNKNOWN` may be
/// another function each time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node(u32);

impl Node {
    pub const FALSE: Node = Node(0);
    pub const TRUE: Node = Node(1);
    pub const UNKNOWN: Node = Node(2);

    pub fn of(value: bool) -> Node {
        Node(value.into())
    }

    pub fn as_bool(self) -> Option<bool> {
        (self.0 < 2).then_some(self.0 == 1)
    }
}

/// Inputs are tested from the highest bit down, with equal bits of all values side by side. That keeps
/// sums and comparisons linear in size. What selects or shifts whole values is tested before all.
#[derive(Clone, Copy)]
pub enum Rank {
    Control,
    Bit(u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Decision {
    level: u64,
    if_false: Node,
    if_true: Node,
}

/// An operation that was too large for a diagram.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Opaque {
    Binary(BinaryOp),
    Test(Relation),
}

pub type Nodes = Rc<[Node]>;

#[derive(Default)]
struct Table {
    decisions: Vec<Decision>,
    unique: FxHashMap<Decision, Node>,
    computed: FxHashMap<[Node; 3], Node>,
    budget: u32,
    inputs: u32,
    /// The inputs that stand for opaque results, by operation and operands.
    opaque: FxHashMap<(Opaque, Nodes, Nodes), Nodes>,
    lemmas: Vec<Node>,
}

/// The table that nodes belong to. Without one there are no inputs, and logic has three values.
#[derive(Clone, Default)]
pub struct Logic(Option<Rc<RefCell<Table>>>);

fn without_table(condition: Node, if_true: Node, if_false: Node) -> Option<Node> {
    match (condition, if_true, if_false) {
        (Node::TRUE, ..) => Some(if_true),
        (Node::FALSE, ..) => Some(if_false),
        _ if if_true == if_false => Some(if_true),
        (_, Node::TRUE, Node::FALSE) => Some(condition),
        (Node::UNKNOWN, ..) | (_, Node::UNKNOWN, _) | (.., Node::UNKNOWN) => Some(Node::UNKNOWN),
        _ => None,
    }
}

impl Table {
    fn level(&self, node: Node) -> u64 {
        self.decisions[node.0 as usize].level
    }

    fn cofactor(&self, node: Node, level: u64, value: bool) -> Node {
        match self.decisions[node.0 as usize] {
            decision if decision.level != level => node,
            decision if value => decision.if_true,
            decision => decision.if_false,
        }
    }

    fn node(&mut self, decision: Decision) -> Node {
        if decision.if_false == decision.if_true {
            return decision.if_true;
        }
        *self.unique.entry(decision).or_insert_with(|| {
            self.decisions.push(decision);
            Node(self.decisions.len() as u32 - 1)
        })
    }

    fn select(&mut self, [condition, if_true, if_false]: [Node; 3]) -> Option<Node> {
        let if_true = if if_true == condition { Node::TRUE } else { if_true };
        let if_false = if if_false == condition { Node::FALSE } else { if_false };
        let key = [condition, if_true, if_false];
        if let Some(node) = without_table(condition, if_true, if_false) {
            return Some(node);
        }
        self.budget = self.budget.checked_sub(1)?;
        if let Some(&node) = self.computed.get(&key) {
            return Some(node);
        }
        let level = self.level(condition).min(self.level(if_true)).min(self.level(if_false));
        let if_false = self.select(key.map(|node| self.cofactor(node, level, false)))?;
        let if_true = self.select(key.map(|node| self.cofactor(node, level, true)))?;
        let node = self.node(Decision { level, if_false, if_true });
        self.computed.insert(key, node);
        Some(node)
    }

    fn may_meet(
        &mut self,
        a: Node,
        b: Node,
        wanted: bool,
        apart: &mut FxHashSet<[Node; 2]>,
    ) -> bool {
        if a == Node::FALSE || b == Node::of(!wanted) || a == b && !wanted {
            return false;
        }
        if a == Node::TRUE || b == Node::of(wanted) || a == b || self.budget == 0 {
            return true;
        }
        if !apart.insert([a, b]) {
            return false;
        }
        self.budget -= 1;
        let level = self.level(a).min(self.level(b));
        [false, true].into_iter().any(|value| {
            self.may_meet(
                self.cofactor(a, level, value),
                self.cofactor(b, level, value),
                wanted,
                apart,
            )
        })
    }
}

impl Logic {
    pub fn with_inputs() -> Logic {
        let terminal = Decision { level: u64::MAX, if_false: Node::FALSE, if_true: Node::FALSE };
        Logic(Some(Rc::new(RefCell::new(Table {
            decisions: vec![terminal; 3],
            ..Table::default()
        }))))
    }

    /// The table of whichever of two operands has one.
    pub fn or<'a>(&'a self, other: &'a Logic) -> &'a Logic {
        if self.has_inputs() { self } else { other }
    }

    pub fn has_inputs(&self) -> bool {
        self.0.is_some()
    }

    fn with_table<T: Default>(&self, action: impl FnOnce(&mut Table) -> T) -> T {
        self.0.as_ref().map(|table| action(&mut table.borrow_mut())).unwrap_or_default()
    }

    /// Allows so many steps from now on.
    pub fn set_budget(&self, steps: u32) {
        self.with_table(|table| table.budget = steps);
    }

    /// How many inputs there are so far.
    pub fn inputs(&self) -> u32 {
        self.with_table(|table| table.inputs)
    }

    /// A new input in place of a node that is unknown.
    pub fn named(&self, node: Node, rank: Rank) -> Node {
        let (Some(table), Node::UNKNOWN) = (&self.0, node) else { return node };
        let mut table = table.borrow_mut();
        let rank = match rank {
            Rank::Control => 0,
            Rank::Bit(position) => u32::MAX - 1 - position,
        };
        table.inputs += 1;
        let level = u64::from(rank) << 32 | u64::from(table.inputs);
        table.node(Decision { level, if_false: Node::FALSE, if_true: Node::TRUE })
    }

    pub fn select(&self, condition: Node, if_true: Node, if_false: Node) -> Node {
        without_table(condition, if_true, if_false)
            .or_else(|| self.with_table(|table| table.select([condition, if_true, if_false])))
            .unwrap_or(Node::UNKNOWN)
    }

    pub fn not(&self, a: Node) -> Node {
        self.select(a, Node::FALSE, Node::TRUE)
    }

    pub fn both(&self, a: Node, b: Node) -> Node {
        self.select(a, b, Node::FALSE)
    }

    pub fn either(&self, a: Node, b: Node) -> Node {
        self.select(a, Node::TRUE, b)
    }

    pub fn differ(&self, a: Node, b: Node) -> Node {
        if a == b && a != Node::UNKNOWN {
            return Node::FALSE;
        }
        match a {
            Node::FALSE => b,
            _ => self.select(a, self.not(b), b),
        }
    }

    /// Whether `node` may have a value for some inputs that satisfy `given`. In doubt it may.
    pub fn may_be(&self, given: Node, node: Node, value: bool) -> bool {
        match (&self.0, given, node) {
            (_, Node::FALSE, _) => false,
            (None, ..) | (_, Node::UNKNOWN, _) | (.., Node::UNKNOWN) => node != Node::of(!value),
            (Some(table), ..) => {
                table.borrow_mut().may_meet(given, node, value, &mut FxHashSet::default())
            }
        }
    }

    /// Which of some inputs any of the nodes depends on.
    pub fn support(&self, nodes: Vec<Node>, inputs: &[Node]) -> Vec<bool> {
        self.with_table(|table| {
            let (mut pending, mut seen, mut levels) =
                (nodes, FxHashSet::default(), FxHashSet::default());
            while let Some(node) = pending.pop() {
                if seen.insert(node) {
                    let decision = table.decisions[node.0 as usize];
                    levels.insert(decision.level);
                    pending.extend([decision.if_false, decision.if_true]);
                }
            }
            inputs.iter().map(|&input| levels.contains(&table.level(input))).collect()
        })
    }

    pub fn opaque(&self, key: &(Opaque, Nodes, Nodes)) -> Option<Nodes> {
        self.with_table(|table| table.opaque.get(key).cloned())
    }

    pub fn remember(&self, key: (Opaque, Nodes, Nodes), result: Nodes) {
        self.with_table(|table| table.opaque.insert(key, result));
    }

    /// Notes what is always true of the inputs that stand for an opaque result.
    pub fn add_lemma(&self, lemma: Node) {
        self.with_table(|table| table.lemmas.push(lemma));
    }

    pub fn take_lemmas(&self) -> Vec<Node> {
        self.with_table(|table| std::mem::take(&mut table.lemmas))
    }
}
