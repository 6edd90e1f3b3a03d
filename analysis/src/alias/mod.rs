//! Which accesses can touch the same memory.
//!
//! Two accesses cannot if the objects behind their pointers differ, if their type-based tags are
//! unrelated, or if an alias scope keeps them apart. Each of these holds for any two executions of
//! the accesses, so also between the iterations of a loop. Where in one object an access falls is a
//! question for `evolution`.

mod analysis;
mod scopes;
mod tbaa;

pub use analysis::{AliasAnalysis, Escapes, Location, allocated_size};
pub use scopes::declared_scopes;
pub use tbaa::have_unrelated_types;
