//! The state of each abstract attribute at a position, and why.

mod blocker;
pub mod dead_code;
mod function;
mod kernel;
mod memory;
mod pointer;
pub mod range;
mod returned;
mod undefined_behavior;
mod value;

use super::{Explanation, Position};
use crate::attributor::Context;

/// In the order in which a hover shows them.
const EXPLAINERS: &[fn(&Context<'_>, Position) -> Vec<Explanation>] = &[
    range::explain,
    function::explain_control,
    pointer::explain,
    memory::explain,
    function::explain_behavior,
    value::explain,
    returned::explain,
    kernel::explain,
    undefined_behavior::explain,
    dead_code::explain,
];

pub fn explain(context: &Context<'_>, position: Position) -> Vec<Explanation> {
    EXPLAINERS.iter().flat_map(|explain| explain(context, position)).collect()
}
