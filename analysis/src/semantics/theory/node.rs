//! What a term is made of: nodes, each of which applies one function of SMT-LIB to other terms.
//!
//! Terms share their parts, so a walk must visit each node once, as `postorder` does. Two terms that
//! were built alike are equal, which is decided by a hash of 128 bits.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::number::Number;
use super::operator::{BinaryOp, Relation, Sign};
use super::traits::{BitVector, FloatClass, FloatOp, FloatingPoint};
use super::word::Word;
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

/// A variable or, with operands, a function of which nothing is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol {
    pub number: u32,
    /// Whether it stands for one use of `undef`, so that another use needs another symbol.
    pub is_undef: bool,
}

/// The multiples of `align` from `least` to `greatest`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bounds {
    pub least: u64,
    pub greatest: u64,
    /// A power of two.
    pub align: u64,
}

/// What a node applies to its operands. The width or format of its result is in its sort.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    Symbol(Symbol),
    Constant(Literal),
    Not,
    And,
    Or,
    Select,
    Binary(BinaryOp),
    Test(Relation),
    Extract {
        low: u32,
    },
    Concat,
    Extend(Sign),
    /// Its operand rounded down to the alignment if that is within the bounds, and else their least.
    Within(Bounds),
    FloatFromBits,
    /// A second operand gives the bits of a NaN.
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
    /// Of a bit-vector of up to 64 bits: bounds that hold all its values.
    pub bounds: Option<Bounds>,
    /// Whether some symbol in it `is_undef`.
    pub has_undef: bool,
    fingerprint: u128,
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

impl PartialEq for Term {
    fn eq(&self, other: &Term) -> bool {
        self.0.fingerprint == other.0.fingerprint
    }
}

impl Eq for Term {}

impl Hash for Term {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.fingerprint.hash(state);
    }
}

impl Term {
    /// The node as it is given, with nothing simplified.
    pub(super) fn verbatim(
        sort: Sort,
        function: Function,
        operands: &[&Term],
        bounds: Option<Bounds>,
    ) -> Term {
        let mut hasher = DefaultHasher::new();
        (sort, &function, operands).hash(&mut hasher);
        let low = hasher.finish();
        hasher.write_u8(1);
        let fingerprint = u128::from(hasher.finish()) << 64 | u128::from(low);
        let has_undef = matches!(function, Function::Symbol(Symbol { is_undef: true, .. }))
            || operands.iter().any(|operand| operand.0.has_undef);
        let operands = operands.iter().copied().cloned().collect();
        Term(Rc::new(Node { sort, function, operands, bounds, has_undef, fingerprint }))
    }

    pub fn node(&self) -> &Node {
        &self.0
    }

    pub fn sort(&self) -> Sort {
        self.0.sort
    }

    /// The function and the operands, to match on.
    pub fn parts(&self) -> (&Function, &[Term]) {
        (&self.0.function, &self.0.operands)
    }

    /// An arbitrary order, which is the same in every run.
    pub(super) fn precedes(&self, other: &Term) -> bool {
        self.0.fingerprint < other.0.fingerprint
    }

    pub fn as_literal(&self) -> Option<&Literal> {
        match &self.0.function {
            Function::Constant(literal) => Some(literal),
            _ => None,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.as_literal()? {
            Literal::Bool(holds) => Some(*holds),
            _ => None,
        }
    }

    pub fn as_u64(&self) -> Option<u64> {
        match self.as_literal()? {
            Literal::Bits(word) => word.as_narrow(),
            _ => None,
        }
    }

    pub fn as_symbol(&self) -> Option<Symbol> {
        match self.0.function {
            Function::Symbol(symbol) => Some(symbol),
            _ => None,
        }
    }

    /// Each node of the term once, after its operands.
    pub fn postorder(&self) -> Vec<&Term> {
        self.postorder_through(|term| &term.0.operands)
    }

    /// The same, for the nodes that are reached through some of the operands of each.
    pub fn postorder_through<'a>(
        &'a self,
        mut operands: impl FnMut(&'a Term) -> &'a [Term],
    ) -> Vec<&'a Term> {
        let mut order = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![(self, false)];
        while let Some((term, operands_are_done)) = pending.pop() {
            if operands_are_done {
                order.push(term);
            } else if seen.insert(term) {
                pending.push((term, true));
                pending.extend(operands(term).iter().rev().map(|operand| (operand, false)));
            }
        }
        order
    }
}

impl Literal {
    pub fn zero(sort: Sort) -> Literal {
        match sort {
            Sort::Bool => Literal::Bool(false),
            Sort::Bits(width) => Literal::Bits(Word::from_i64(width, 0)),
            Sort::Float(kind) => Literal::Float(Number { kind, bits: 0 }),
        }
    }

    pub fn sort(&self) -> Sort {
        match self {
            Literal::Bool(_) => Sort::Bool,
            Literal::Bits(word) => Sort::Bits(word.width()),
            Literal::Float(number) => Sort::Float(number.kind),
        }
    }
}

impl Function {
    /// Its result. A symbol has none, and nor have operands of the wrong sorts.
    pub fn apply(&self, sort: Sort, operands: &[&Literal]) -> Option<Literal> {
        use Literal::{Bits, Bool, Float};
        Some(match (self, sort, operands) {
            (Function::Constant(literal), ..) => literal.clone(),
            (Function::Not, _, [Bool(a)]) => Bool(!a),
            (Function::And, _, [Bool(a), Bool(b)]) => Bool(a & b),
            (Function::Or, _, [Bool(a), Bool(b)]) => Bool(a | b),
            (Function::Select, _, [Bool(true), chosen, _] | [Bool(false), _, chosen]) => {
                Literal::clone(chosen)
            }
            (&Function::Binary(operation), _, [Bits(a), Bits(b)]) => Bits(a.binary(operation, b)),
            (&Function::Test(relation), _, [Bits(a), Bits(b)]) => Bool(a.test(relation, b)),
            (&Function::Extract { low }, Sort::Bits(width), [Bits(a)]) => {
                Bits(a.extract(low, width))
            }
            (Function::Concat, _, [Bits(a), Bits(b)]) => Bits(a.concat(b)),
            (&Function::Extend(sign), Sort::Bits(width), [Bits(a)]) => Bits(a.extend(sign, width)),
            (&Function::Within(Bounds { least, greatest, align }), _, [Bits(a)]) => {
                let aligned = a.as_narrow()? & !(align - 1);
                let is_within = (least..=greatest).contains(&aligned);
                Bits(Word::narrow(a.width(), if is_within { aligned } else { least }))
            }
            (Function::FloatFromBits, Sort::Float(kind), [Bits(a)]) => {
                Float(Number::from_bits(kind, a))
            }
            (Function::FloatToBits, _, [Float(a)]) => Bits(a.to_bits()),
            (Function::FloatToBits, _, [Float(a), Bits(nan)]) => Bits(a.to_bits_or(nan)),
            (&Function::FloatFromInteger(sign), Sort::Float(kind), [Bits(a)]) => {
                Float(Number::from_integer(kind, a, sign))
            }
            (&Function::FloatToInteger(sign), Sort::Bits(width), [Float(a)]) => {
                Bits(a.to_integer(sign, width))
            }
            (Function::FloatConvert, Sort::Float(kind), [Float(a)]) => Float(a.convert(kind)),
            (&Function::Float(operation), _, [Float(a)]) => Float(a.apply(operation, &[])),
            (&Function::Float(operation), _, [Float(a), Float(b)]) => {
                Float(a.apply(operation, &[b]))
            }
            (&Function::Float(operation), _, [Float(a), Float(b), Float(c)]) => {
                Float(a.apply(operation, &[b, c]))
            }
            (Function::FloatEqual, _, [Float(a), Float(b)]) => Bool(a.is_equal(b)),
            (Function::FloatBelow, _, [Float(a), Float(b)]) => Bool(a.is_below(b)),
            (&Function::FloatClass(class), _, [Float(a)]) => Bool(a.has_class(class)),
            _ => return None,
        })
    }
}
