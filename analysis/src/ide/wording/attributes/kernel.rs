//! An OpenMP kernel's mode, and the parallel regions that it reaches.

use itertools::Itertools;

use crate::attributor::{Context, KernelInfo, Mode};
use crate::ide::wording::{Explanation, Position, Status};

const NAME: &str = "AAKernelInfo";

pub fn explain(context: &Context<'_>, position: Position) -> Vec<Explanation> {
    if position != Position::Function {
        return Vec::new();
    }
    let Some(kernel) = context.kernel() else { return Vec::new() };
    let mode = match kernel.mode {
        Mode::Spmd => return vec![Explanation::new(NAME, Status::Known, "an SPMD kernel")],
        Mode::Generic => "a generic-mode kernel that uses the runtime's state machine",
        Mode::GenericWithOwnMachine => {
            "a generic-mode kernel that does without the runtime's state machine"
        }
    };
    let state = context.get::<KernelInfo>();
    let regions = match &*state.wrappers {
        [] => "no known parallel region".to_owned(),
        wrappers => wrappers.iter().map(|name| format!("`@{name}`")).join(", "),
    };
    let row = Explanation::new(NAME, Status::Known, format!("{mode}; it reaches {regions}"));
    let Some(call) = state.unknown_at else { return vec![row.then(", and no unknown one")] };
    let row = row.then(", and perhaps an unknown one through a call");
    vec![row.at(context, context.function.body[call].opcode_span)]
}
