//! The traits, for terms: expressions over variables, in which each node is one function of SMT-LIB.
//!
//! Terms share their parts, so a walk must visit each node once, as `postorder` does. A function of
//! constants is folded as it is built. Two formats need care when a term is printed: the bits of an
//! `x86_fp80` hold the leading digit that `(_ FloatingPoint 15 64)` leaves out, and `ppc_fp128` has
//! no sort at all.

use std::ops::{BitAnd, BitOr, Not};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::number::Number;
use super::traits::{BitVector, Boolean, FloatClass, FloatOp, FloatingPoint};
use super::word::{BinaryOp, Relation, Sign, Word};
use crate::ir::FloatKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Bool,
    Bits(u32),
    Float(FloatKind),
}

/// The value of a term.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Bool(bool),
    Bits(Word),
    Float(Number),
}

/// What a node applies to its operands. The width or format of its result is in its sort.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Variable(u32),
    Constant(Literal),
    Not,
    And,
    Or,
    Select,
    Binary(BinaryOp),
    Test(Relation),
    Extract { low: u32 },
    Concat,
    Extend(Sign),
    FloatFromBits,
    FloatToBits,
    FloatFromInteger(Sign),
    FloatToInteger(Sign),
    FloatConvert,
    Float(FloatOp),
    FloatEqual,
    FloatBelow,
    FloatClass(FloatClass),
}

#[derive(Clone)]
pub struct Term(Rc<Node>);

pub struct Node {
    pub sort: Sort,
    pub function: Function,
    pub operands: SmallVec<[Term; 3]>,
}

/// A long chain of terms would overflow the stack if each node dropped its own operands.
impl Drop for Node {
    fn drop(&mut self) {
        let mut pending = std::mem::take(&mut self.operands);
        while let Some(Term(operand)) = pending.pop() {
            if let Some(mut node) = Rc::into_inner(operand) {
                pending.append(&mut node.operands);
            }
        }
    }
}

impl Term {
    pub fn variable(number: u32, sort: Sort) -> Term {
        Term::leaf(sort, Function::Variable(number))
    }

    fn leaf(sort: Sort, function: Function) -> Term {
        Term(Rc::new(Node { sort, function, operands: SmallVec::new() }))
    }

    fn new(sort: Sort, function: Function, operands: &[&Term]) -> Term {
        let literals: Option<SmallVec<[&Literal; 3]>> =
            operands.iter().map(|operand| operand.as_literal()).collect();
        // What the host's library gives is no fact about the target's.
        let is_interpreted = !matches!(function, Function::Float(FloatOp::Library(_)));
        if is_interpreted
            && let Some(literals) = literals
            && let Some(folded) = apply(&function, sort, &literals)
        {
            return Term::leaf(sort, Function::Constant(folded));
        }
        let operands = operands.iter().copied().cloned().collect();
        Term(Rc::new(Node { sort, function, operands }))
    }

    pub fn node(&self) -> &Node {
        &self.0
    }

    /// A number that no other node has while this one lives.
    pub fn identity(&self) -> usize {
        Rc::as_ptr(&self.0).addr()
    }

    fn as_literal(&self) -> Option<&Literal> {
        match &self.node().function {
            Function::Constant(literal) => Some(literal),
            _ => None,
        }
    }

    fn as_bool(&self) -> Option<bool> {
        match self.as_literal()? {
            Literal::Bool(holds) => Some(*holds),
            _ => None,
        }
    }

    /// Each node of the term once, after its operands.
    pub fn postorder(&self) -> Vec<&Term> {
        let mut order = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![(self, false)];
        while let Some((term, operands_are_done)) = pending.pop() {
            if operands_are_done {
                order.push(term);
            } else if seen.insert(term.identity()) {
                pending.push((term, true));
                pending.extend(term.node().operands.iter().map(|operand| (operand, false)));
            }
        }
        order
    }

    /// The term's value, given those of its variables. It has none if one is of the wrong sort.
    pub fn evaluate(&self, variable: impl Fn(u32) -> Literal) -> Option<Literal> {
        let mut values = FxHashMap::<usize, Literal>::default();
        for term in self.postorder() {
            let Node { sort, function, operands } = term.node();
            let value = match function {
                Function::Variable(number) => variable(*number),
                _ => {
                    let operands: SmallVec<[&Literal; 3]> =
                        operands.iter().map(|operand| &values[&operand.identity()]).collect();
                    apply(function, *sort, &operands)?
                }
            };
            values.insert(term.identity(), value);
        }
        values.remove(&self.identity())
    }
}

fn apply(function: &Function, sort: Sort, operands: &[&Literal]) -> Option<Literal> {
    use Literal::{Bits, Bool, Float};
    Some(match (function, sort, operands) {
        (Function::Constant(literal), ..) => literal.clone(),
        (Function::Not, _, [Bool(a)]) => Bool(!a),
        (Function::And, _, [Bool(a), Bool(b)]) => Bool(a & b),
        (Function::Or, _, [Bool(a), Bool(b)]) => Bool(a | b),
        (Function::Select, _, [Bool(test), Bits(a), Bits(b)]) => Bits(Word::select(test, a, b)),
        (&Function::Binary(operation), _, [Bits(a), Bits(b)]) => Bits(a.binary(operation, b)),
        (&Function::Test(relation), _, [Bits(a), Bits(b)]) => Bool(a.test(relation, b)),
        (&Function::Extract { low }, Sort::Bits(width), [Bits(a)]) => Bits(a.extract(low, width)),
        (Function::Concat, _, [Bits(a), Bits(b)]) => Bits(a.concat(b)),
        (&Function::Extend(sign), Sort::Bits(width), [Bits(a)]) => Bits(a.extend(sign, width)),
        (Function::FloatFromBits, Sort::Float(kind), [Bits(a)]) => {
            Float(Number::from_bits(kind, a))
        }
        (Function::FloatToBits, _, [Float(a)]) => Bits(a.to_bits()),
        (&Function::FloatFromInteger(sign), Sort::Float(kind), [Bits(a)]) => {
            Float(Number::from_integer(kind, a, sign))
        }
        (&Function::FloatToInteger(sign), Sort::Bits(width), [Float(a)]) => {
            Bits(a.to_integer(sign, width))
        }
        (Function::FloatConvert, Sort::Float(kind), [Float(a)]) => Float(a.convert(kind)),
        (&Function::Float(operation), _, [Float(a)]) => Float(a.apply(operation, &[])),
        (&Function::Float(operation), _, [Float(a), Float(b)]) => Float(a.apply(operation, &[b])),
        (&Function::Float(operation), _, [Float(a), Float(b), Float(c)]) => {
            Float(a.apply(operation, &[b, c]))
        }
        (Function::FloatEqual, _, [Float(a), Float(b)]) => Bool(a.is_equal(b)),
        (Function::FloatBelow, _, [Float(a), Float(b)]) => Bool(a.is_below(b)),
        (&Function::FloatClass(class), _, [Float(a)]) => Bool(a.has_class(class)),
        _ => return None,
    })
}

impl From<bool> for Term {
    fn from(holds: bool) -> Term {
        Term::leaf(Sort::Bool, Function::Constant(Literal::Bool(holds)))
    }
}

impl From<Word> for Term {
    fn from(word: Word) -> Term {
        Term::leaf(Sort::Bits(word.width()), Function::Constant(Literal::Bits(word)))
    }
}

impl Not for Term {
    type Output = Term;

    fn not(self) -> Term {
        Term::new(Sort::Bool, Function::Not, &[&self])
    }
}

impl BitAnd for Term {
    type Output = Term;

    fn bitand(self, other: Term) -> Term {
        match (self.as_bool(), other.as_bool()) {
            (Some(false), _) | (_, Some(true)) => self,
            (Some(true), _) | (_, Some(false)) => other,
            (None, None) => Term::new(Sort::Bool, Function::And, &[&self, &other]),
        }
    }
}

impl BitOr for Term {
    type Output = Term;

    fn bitor(self, other: Term) -> Term {
        match (self.as_bool(), other.as_bool()) {
            (Some(true), _) | (_, Some(false)) => self,
            (Some(false), _) | (_, Some(true)) => other,
            (None, None) => Term::new(Sort::Bool, Function::Or, &[&self, &other]),
        }
    }
}

impl Boolean for Term {
    fn is_false(&self) -> bool {
        self.as_bool() == Some(false)
    }
}

impl BitVector for Term {
    type Bool = Term;
    type Float = Term;

    fn width(&self) -> u32 {
        match self.node().sort {
            Sort::Bool => 1,
            Sort::Bits(width) => width,
            Sort::Float(kind) => kind.bits(),
        }
    }

    fn as_constant(&self) -> Option<&Word> {
        match self.as_literal()? {
            Literal::Bits(word) => Some(word),
            _ => None,
        }
    }

    fn binary(&self, operation: BinaryOp, other: &Term) -> Term {
        Term::new(self.node().sort, Function::Binary(operation), &[self, other])
    }

    fn test(&self, relation: Relation, other: &Term) -> Term {
        Term::new(Sort::Bool, Function::Test(relation), &[self, other])
    }

    fn extract(&self, low: u32, width: u32) -> Term {
        if width == self.width() {
            return self.clone();
        }
        Term::new(Sort::Bits(width), Function::Extract { low }, &[self])
    }

    fn concat(&self, low: &Term) -> Term {
        Term::new(Sort::Bits(self.width() + low.width()), Function::Concat, &[self, low])
    }

    fn extend(&self, sign: Sign, width: u32) -> Term {
        Term::new(Sort::Bits(width), Function::Extend(sign), &[self])
    }

    fn select(condition: &Term, if_true: &Term, if_false: &Term) -> Term {
        let sort = if_true.node().sort;
        match condition.as_bool() {
            Some(true) => if_true.clone(),
            Some(false) => if_false.clone(),
            None => Term::new(sort, Function::Select, &[condition, if_true, if_false]),
        }
    }
}

impl FloatingPoint<Term> for Term {
    fn from_bits(kind: FloatKind, bits: &Term) -> Term {
        Term::new(Sort::Float(kind), Function::FloatFromBits, &[bits])
    }

    fn to_bits(&self) -> Term {
        Term::new(Sort::Bits(self.width()), Function::FloatToBits, &[self])
    }

    fn from_integer(kind: FloatKind, integer: &Term, sign: Sign) -> Term {
        Term::new(Sort::Float(kind), Function::FloatFromInteger(sign), &[integer])
    }

    fn to_integer(&self, sign: Sign, width: u32) -> Term {
        Term::new(Sort::Bits(width), Function::FloatToInteger(sign), &[self])
    }

    fn convert(&self, kind: FloatKind) -> Term {
        Term::new(Sort::Float(kind), Function::FloatConvert, &[self])
    }

    fn apply(&self, operation: FloatOp, others: &[&Term]) -> Term {
        Term::new(self.node().sort, Function::Float(operation), &[&[self], others].concat())
    }

    fn is_equal(&self, other: &Term) -> Term {
        Term::new(Sort::Bool, Function::FloatEqual, &[self, other])
    }

    fn is_below(&self, other: &Term) -> Term {
        Term::new(Sort::Bool, Function::FloatBelow, &[self, other])
    }

    fn has_class(&self, class: FloatClass) -> Term {
        Term::new(Sort::Bool, Function::FloatClass(class), &[self])
    }
}
