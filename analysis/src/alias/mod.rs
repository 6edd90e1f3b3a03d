//! Which accesses can touch the same memory.
//!
//! `AliasAnalysis::no_alias` holds for any two executions of the accesses, so also between the
//! iterations of a loop: the objects behind their pointers differ, their type-based tags are
//! unrelated, or an alias scope keeps them apart. `AliasAnalysis::alias` also compares offsets, which
//! holds only while the values in them stay the same. How those change from trip to trip is a
//! question for `evolution`. `MemoryDependence` asks both along the paths to and from an access.

mod address;
mod analysis;
mod dependence;
mod footprint;
mod globals;
mod loop_memory;
mod overlap;
mod paths;
mod scopes;
mod tbaa;

pub use analysis::{AliasAnalysis, Escapes, Location, allocated_size};
pub use dependence::{Death, Definition, Fate, MemoryDependence, Source};
pub use footprint::MemoryFacts;
pub use globals::{UnwrittenGlobals, unwritten_variables};
pub use loop_memory::LoopMemory;
pub use overlap::AliasResult;
pub use scopes::declared_scopes;
pub use tbaa::have_unrelated_types;
