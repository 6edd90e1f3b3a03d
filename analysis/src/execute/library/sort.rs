//! `qsort` and `bsearch`. They call the program back, so each is a state that a result moves on.

use crate::execute::object::{ObjectKind, Pointer};
use crate::execute::stop::{Result, Use};
use crate::execute::value::Held;
use crate::execute::world::{World, defined};
use crate::ir::Type;
use crate::semantics::{BitVector, Unsupported};

/// What a function of the library wants to happen next.
pub enum Reply {
    Return(Held),
    /// Call this function on these arguments, and resume with its result.
    Call(Pointer, Vec<Held>, Box<Resumption>),
    /// Run the handlers of `atexit`, and end with this status.
    Exit(i32),
}

pub struct Resumption {
    array: Array,
    job: Job,
}

#[derive(Clone, Copy)]
pub(super) struct Array {
    pub start: Pointer,
    pub count: usize,
    pub size: u64,
    pub compare: Pointer,
}

enum Job {
    Sort(Merge),
    Search { key: Pointer, low: usize, high: usize },
}

/// A bottom-up merge sort of the indices. The elements move only at the end.
struct Merge {
    order: Vec<usize>,
    merged: Vec<usize>,
    /// The length of the sorted runs in `order`, and what is left of the two that are being merged.
    run: usize,
    left: std::ops::Range<usize>,
    right: std::ops::Range<usize>,
}

impl Merge {
    /// The next two elements to compare, unless all are in order.
    fn next_pair(&mut self) -> Option<(usize, usize)> {
        let count = self.order.len();
        while self.left.is_empty() || self.right.is_empty() {
            self.merged
                .extend(self.left.clone().chain(self.right.clone()).map(|at| self.order[at]));
            if self.merged.len() == count {
                self.order = std::mem::take(&mut self.merged);
                self.run *= 2;
                if self.run >= count {
                    return None;
                }
            }
            let start = self.merged.len();
            let middle = (start + self.run).min(count);
            (self.left, self.right) = (start..middle, middle..(middle + self.run).min(count));
        }
        Some((self.order[self.left.start], self.order[self.right.start]))
    }
}

impl Array {
    fn element(&self, index: usize) -> Pointer {
        self.start.plus((index as u64).wrapping_mul(self.size))
    }

    pub fn sort(self, world: &mut World<'_>) -> Result<Reply> {
        let merge = Merge {
            order: (0..self.count).collect(),
            merged: Vec::new(),
            run: 1,
            left: 0..0,
            right: 0..0,
        };
        Box::new(Resumption { array: self, job: Job::Sort(merge) }).go_on(world)
    }

    pub fn search(self, world: &mut World<'_>, key: Pointer) -> Result<Reply> {
        Box::new(Resumption { array: self, job: Job::Search { key, low: 0, high: self.count } })
            .go_on(world)
    }

    fn rearrange(&self, world: &mut World<'_>, order: &[usize]) -> Result<()> {
        let size = self.count as u64 * self.size;
        let start = world.memory.allocate(ObjectKind::Runtime, size, 1, None)?;
        world.memory.copy(start, self.start, size)?;
        for (to, &from) in order.iter().enumerate() {
            world.memory.copy(
                self.element(to),
                Array { start, ..*self }.element(from),
                self.size,
            )?;
        }
        world.memory.release(start.object, world.at);
        world.work(size);
        Ok(())
    }
}

impl Resumption {
    /// Goes on with the result of a comparison.
    pub fn resume(mut self: Box<Self>, world: &mut World<'_>, result: &Held) -> Result<Reply> {
        defined(result, Use::Result)?;
        let sign = result.as_word().ok_or(Unsupported::Malformed)?;
        match &mut self.job {
            Job::Sort(merge) => {
                let side = if sign.is_negative() || sign.is(0) {
                    &mut merge.left
                } else {
                    &mut merge.right
                };
                merge.merged.extend(side.next().map(|at| merge.order[at]));
            }
            Job::Search { low, high, .. } => match low.midpoint(*high) {
                middle if sign.is(0) => {
                    return Ok(Reply::Return(world.pointer(self.array.element(middle), Type::PTR)));
                }
                middle if sign.is_negative() => *high = middle,
                middle => *low = middle + 1,
            },
        }
        self.go_on(world)
    }

    fn go_on(mut self: Box<Self>, world: &mut World<'_>) -> Result<Reply> {
        let array = self.array;
        let pair = match &mut self.job {
            Job::Sort(merge) => match merge.next_pair() {
                Some((a, b)) => [array.element(a), array.element(b)],
                None => {
                    return array
                        .rearrange(world, &merge.order)
                        .map(|()| Reply::Return(Held::Nothing));
                }
            },
            &mut Job::Search { key, low, high } if low < high => {
                [key, array.element(low.midpoint(high))]
            }
            Job::Search { .. } => {
                return Ok(Reply::Return(world.pointer(Pointer::NULL, Type::PTR)));
            }
        };
        Ok(Reply::Call(array.compare, pair.map(|it| world.pointer(it, Type::PTR)).into(), self))
    }
}
