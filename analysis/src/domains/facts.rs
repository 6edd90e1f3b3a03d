//! How the analyses of loops read what a solver has found, without depending on that solver.

use super::range::Range;
use crate::flow::{Edge, Point};
use crate::ir::{BlockId, Value};

/// What is known of values and edges beforehand. None of it may rest on a loop's verdict.
pub trait ValueFacts {
    /// The values that an integer can have at a point, unless it is poison.
    fn range(&self, value: Value, point: Point) -> Option<Range>;
    fn is_live(&self, edge: Edge) -> bool;
    fn is_reached(&self, block: BlockId) -> bool;
}
