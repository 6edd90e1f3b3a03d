//! Vectors of bits, and the circuits that are small whatever the operands are.

use std::ops::{BitAnd, BitOr, Not};

use dashu_int::IBig;
use dashu_int::ops::BitTest;

use super::diagram::{Logic, Node, Nodes, Rank};
use crate::domains::range::Range;
use crate::semantics::{Boolean, Sign, Word};

#[derive(Clone)]
pub struct Bit {
    pub node: Node,
    pub logic: Logic,
}

#[derive(Clone)]
pub struct Bits {
    /// From the lowest up.
    pub nodes: Nodes,
    pub logic: Logic,
    pub constant: Option<Word>,
}

impl Bit {
    pub fn unknown() -> Bit {
        Bit { node: Node::UNKNOWN, logic: Logic::default() }
    }

    pub fn implies(self, other: Bit) -> Bit {
        !self | other
    }
}

impl From<bool> for Bit {
    fn from(value: bool) -> Bit {
        Bit { node: Node::of(value), logic: Logic::default() }
    }
}

impl Not for Bit {
    type Output = Bit;

    fn not(self) -> Bit {
        Bit { node: self.logic.not(self.node), logic: self.logic }
    }
}

impl BitAnd for Bit {
    type Output = Bit;

    fn bitand(self, other: Bit) -> Bit {
        let logic = self.logic.or(&other.logic).clone();
        Bit { node: logic.both(self.node, other.node), logic }
    }
}

impl BitOr for Bit {
    type Output = Bit;

    fn bitor(self, other: Bit) -> Bit {
        let logic = self.logic.or(&other.logic).clone();
        Bit { node: logic.either(self.node, other.node), logic }
    }
}

impl Boolean for Bit {
    fn is_false(&self) -> bool {
        self.node == Node::FALSE
    }
}

impl From<Word> for Bits {
    fn from(word: Word) -> Bits {
        let positions = 0..word.bits() as usize;
        let nodes = match word.as_narrow() {
            Some(bits) => positions.map(|index| Node::of(bits >> index & 1 == 1)).collect(),
            None => {
                let value = word.value(Sign::Unsigned);
                positions.map(|index| Node::of(value.bit(index))).collect()
            }
        };
        Bits { nodes, logic: Logic::default(), constant: Some(word) }
    }
}

/// The number that has these bits, from the lowest up.
pub fn word_of(bits: impl DoubleEndedIterator<Item = bool> + ExactSizeIterator) -> Word {
    let width = bits.len() as u32;
    if width <= 64 {
        return Word::narrow(width, bits.rev().fold(0, |high, bit| high << 1 | u64::from(bit)));
    }
    Word::new(width, bits.rev().fold(IBig::ZERO, |high, bit| (high << 1) + u8::from(bit)))
}

impl Bits {
    pub fn new(logic: &Logic, nodes: impl IntoIterator<Item = Node>) -> Bits {
        let nodes: Nodes = nodes.into_iter().collect();
        let is_constant = !nodes.is_empty() && nodes.iter().all(|node| node.as_bool().is_some());
        let constant = is_constant.then(|| word_of(nodes.iter().map(|&node| node == Node::TRUE)));
        Bits { nodes, logic: logic.clone(), constant }
    }

    pub fn unknown(width: u32) -> Bits {
        Bits::new(&Logic::default(), (0..width).map(|_| Node::UNKNOWN))
    }

    pub fn has_unknown(&self) -> bool {
        self.nodes.contains(&Node::UNKNOWN)
    }

    /// With a new input for each unknown bit. The lowest `controls` of them decide a shift or a choice.
    pub fn named(&self, logic: &Logic, controls: u32) -> Bits {
        let rank = |index| {
            if index < controls || self.nodes.len() == 1 { Rank::Control } else { Rank::Bit(index) }
        };
        Bits::new(
            logic,
            (0..).zip(self.nodes.iter()).map(|(index, &node)| logic.named(node, rank(index))),
        )
    }

    /// With the high bits that all values of a range share in place of unknown ones.
    pub fn within(&self, range: &Range) -> Bits {
        let (Some(least), Some(greatest)) = (range.unsigned_min(), range.unsigned_max()) else {
            return self.clone();
        };
        let varying = (&least ^ greatest).bit_len();
        let nodes = self.nodes.iter().enumerate().map(|(index, &node)| match node {
            Node::UNKNOWN if index >= varying => Node::of(least.bit(index)),
            _ => node,
        });
        Bits::new(&self.logic, nodes)
    }

    pub(super) fn zip(&self, other: &Bits, gate: impl Fn(&Logic, Node, Node) -> Node) -> Bits {
        let logic = self.logic.or(&other.logic);
        Bits::new(
            logic,
            self.nodes.iter().zip(other.nodes.iter()).map(|(&a, &b)| gate(logic, a, b)),
        )
    }

    /// The sum or the difference, and the carry or borrow out of it.
    pub(super) fn ripple(&self, other: &Bits, subtracts: bool) -> (Bits, Bit) {
        let logic = self.logic.or(&other.logic).clone();
        let mut carry = Node::FALSE;
        let sum = self.nodes.iter().zip(other.nodes.iter()).map(|(&a, &b)| {
            let bit = logic.differ(logic.differ(a, b), carry);
            carry = next_carry(&logic, [a, b, carry], subtracts);
            bit
        });
        (Bits::new(&logic, sum), Bit { node: carry, logic })
    }

    pub(super) fn is_below(&self, sign: Sign, other: &Bits) -> Bit {
        let (logic, top) = (self.logic.or(&other.logic).clone(), self.nodes.len() - 1);
        let pairs = self.nodes.iter().zip(other.nodes.iter()).enumerate();
        let node = pairs.fold(Node::FALSE, |borrow, (index, (&a, &b))| {
            let (a, b) = if index == top && sign == Sign::Signed { (b, a) } else { (a, b) };
            next_carry(&logic, [a, b, borrow], true)
        });
        Bit { node, logic }
    }

    pub(super) fn is_same(&self, other: &Bits) -> Bit {
        let logic = self.logic.or(&other.logic).clone();
        let pairs = self.nodes.iter().zip(other.nodes.iter());
        let node = pairs
            .fold(Node::TRUE, |all, (&a, &b)| logic.select(logic.differ(a, b), Node::FALSE, all));
        Bit { node, logic }
    }

    pub(super) fn choose(condition: &Bit, if_true: &Bits, if_false: &Bits) -> Bits {
        match condition.node.as_bool() {
            Some(true) => if_true.clone(),
            Some(false) => if_false.clone(),
            None => {
                let logic = condition.logic.or(&if_true.logic).or(&if_false.logic);
                let pairs = if_true.nodes.iter().zip(if_false.nodes.iter());
                Bits::new(logic, pairs.map(|(&a, &b)| logic.select(condition.node, a, b)))
            }
        }
    }

    /// Moved up by a distance, or down by a negative one, with `filler` coming in.
    pub(super) fn moved(&self, distance: i64, filler: Node) -> Bits {
        let source = |index: i64| self.nodes.get(usize::try_from(index - distance).ok()?).copied();
        Bits::new(
            &self.logic,
            (0..self.nodes.len() as i64).map(|index| source(index).unwrap_or(filler)),
        )
    }

    pub(super) fn at(&self, index: usize) -> Bit {
        Bit { node: self.nodes[index], logic: self.logic.clone() }
    }
}

fn next_carry(logic: &Logic, [a, b, carry]: [Node; 3], subtracts: bool) -> Node {
    match (a.as_bool(), a == b && a != Node::UNKNOWN) {
        (_, true) if subtracts => carry,
        (Some(bit), _) if bit == subtracts => logic.both(b, carry),
        (Some(_), _) => logic.either(b, carry),
        _ if subtracts => logic.select(a, logic.both(b, carry), logic.either(b, carry)),
        _ => logic.select(a, logic.either(b, carry), logic.both(b, carry)),
    }
}
