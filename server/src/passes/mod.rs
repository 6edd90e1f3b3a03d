//! What the command line and the editors both say about passes.

mod live;
mod record;
mod report;

pub use live::{Pane, Request};
pub use record::Record;
pub use report::{counterexample, function_heading, function_summary, size, step_heading, verdict};
