//! One call of a function that is being run: its values, and the paths that wait at its blocks.

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::flow::{Flow, LoopId};
use crate::ir::{Attr, AttributeValue, BlockId, Value};
use crate::refine::history::Moment;
use crate::refine::pair::Subject;
use crate::semantics::{Datum, IntrinsicId, Setting, Term, lifetime_object};

/// A loop, or `None` for the whole function.
pub type Region = Option<LoopId>;

/// What differs between the paths to one place.
#[derive(Clone)]
pub struct State {
    pub reached: Term,
    pub memory: Moment,
    /// How many ordered calls have been made.
    pub calls: Term,
}

/// A path at the top of a block, with the value that it gives each phi.
#[derive(Clone)]
pub struct Arrival {
    pub state: State,
    pub phis: Vec<Datum<Term>>,
}

pub struct Definition {
    pub time: u32,
    pub reached: Term,
    pub value: Datum<Term>,
    pub is_used: bool,
}

pub struct Frame<'m> {
    pub subject: Subject<'m>,
    pub setting: Setting<'m>,
    pub flow: Rc<Flow>,
    /// The blocks of each region in reverse postorder. A header stands for its loop in the region around.
    pub orders: FxHashMap<Region, Vec<BlockId>>,
    /// The `alloca`s that are dead until their `llvm.lifetime.start`.
    pub dormant: FxHashSet<Value>,
    pub block: BlockId,
    /// Every execution of each instruction, and each argument.
    pub values: FxHashMap<Value, Vec<Definition>>,
    pub waiting: SecondaryMap<BlockId, Vec<Arrival>>,
    /// When the present trip of each loop started.
    pub trip_starts: FxHashMap<Region, u32>,
    /// The loops that some path has left during their present trip.
    pub left: FxHashSet<Region>,
    pub returns: Vec<Arrival>,
}

impl<'m> Frame<'m> {
    pub fn new(subject: Subject<'m>) -> Frame<'m> {
        let body = subject.body;
        let flow = Rc::new(Flow::new(body));
        let loops = flow.loops();
        let mut orders = FxHashMap::<Region, Vec<BlockId>>::default();
        for &block in flow.cfg.reverse_postorder() {
            orders.entry(loops.innermost(block)).or_default().push(block);
            if let Some(headed) = loops.headed_by(block) {
                orders.entry(loops.parent(headed)).or_default().push(block);
            }
        }
        let starts = body.instructions.values();
        let starts =
            starts.filter(|it| IntrinsicId::of(body, it) == Some(IntrinsicId::LifetimeStart));
        let vscale = match subject.attributes().get(Attr::VScaleRange) {
            Some(AttributeValue::Pair(least, _)) => *least,
            _ => 1,
        };
        Frame {
            subject,
            setting: Setting {
                vscale: Some(vscale),
                ..Setting::of(subject.module, subject.function)
            },
            flow,
            orders,
            dormant: starts.filter_map(|it| Some(lifetime_object(body, it)?.value)).collect(),
            block: BlockId::ENTRY,
            values: FxHashMap::default(),
            waiting: SecondaryMap::new(),
            trip_starts: FxHashMap::default(),
            left: FxHashSet::default(),
            returns: Vec::new(),
        }
    }

    /// The earliest time at which the value that the present block sees can have been defined: the start
    /// of the present trip of the innermost loop around both.
    pub fn earliest_definition(&self, value: Value) -> u32 {
        let loops = self.flow.loops();
        let Some(definition) = self.subject.body.definition(value) else { return 0 };
        let mut region = loops.innermost(definition.block);
        while let Some(inner) = region.filter(|it| !loops.contains(*it, self.block)) {
            region = loops.parent(inner);
        }
        self.trip_starts.get(&region).copied().unwrap_or(0)
    }
}
