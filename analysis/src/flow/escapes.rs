//! Finds the edges that leave a subtree, in time that follows their number and not its size.
//!
//! Dominance frontiers and loop exits are both such edges. Listing them for every subtree would
//! take quadratic memory on a deep nest, so each edge is stored once, in the preorder of its
//! source, under a segment tree of the least depth that an edge climbs to.

use std::ops::Range;

use smallvec::SmallVec;

use super::Edge;

#[derive(Clone, Copy, Debug)]
pub(super) struct Escape {
    pub edge: Edge,
    /// The preorder number of the tree node where the edge starts.
    pub position: u32,
    /// The edge leaves every subtree around its source whose root is deeper than this.
    pub depth: u32,
}

#[derive(Clone, Debug)]
pub(super) struct Escapes {
    escapes: Vec<Escape>,
    /// Node `n` covers nodes `2n` and `2n + 1`. The second half stands for `escapes`.
    least_depth: Vec<u32>,
}

impl Escapes {
    pub fn new(mut escapes: Vec<Escape>) -> Self {
        escapes.sort_by_key(|escape| escape.position);
        let mut least_depth = vec![0; escapes.len()];
        least_depth.extend(escapes.iter().map(|escape| escape.depth));
        for node in (1..escapes.len()).rev() {
            least_depth[node] = least_depth[2 * node].min(least_depth[2 * node + 1]);
        }
        Escapes { escapes, least_depth }
    }

    /// The edges that start at `positions` and climb above `depth`, in no particular order.
    pub fn leaving(&self, positions: Range<u32>, depth: u32) -> impl Iterator<Item = Edge> {
        let leaves = self.escapes.len();
        let leaf_at = |position| leaves + self.escapes.partition_point(|e| e.position < position);
        let (mut low, mut high) = (leaf_at(positions.start), leaf_at(positions.end));
        let mut pending = SmallVec::<[usize; 16]>::new();
        while low < high {
            if low % 2 == 1 {
                pending.push(low);
            }
            if high % 2 == 1 {
                pending.push(high - 1);
            }
            (low, high) = (low.div_ceil(2), high / 2);
        }
        std::iter::from_fn(move || {
            loop {
                let node = pending.pop()?;
                if self.least_depth[node] >= depth {
                    continue;
                }
                if node >= leaves {
                    return Some(self.escapes[node - leaves].edge);
                }
                pending.extend([2 * node + 1, 2 * node]);
            }
        })
    }
}
