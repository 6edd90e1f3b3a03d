//! The interpreter: it runs a module on `semantics`, and stops at the first undefined behaviour.
//!
//! - A function is compiled to `Code` when it is first called. Calls live on the `Interpreter`'s own
//!   stack, so a run can be left after any instruction and taken up again.
//! - Most values are *plain*: a scalar of up to 64 bits with no poison and no `undef`. The evaluator
//!   computes on those as `Word`s. If it meets anything unusual there, the instruction is evaluated
//!   again on `Tracked` bits, which say which of them are `undef` and where that or poison came from.
//! - The commonest instructions have a `Shortcut`. One tight loop takes those until one declines.
//! - `Memory` is a set of separate objects. A pointer is an address, and the object that it is based on.
//! - All that a program cannot do alone is asked of a `Host`: streams, unknown functions, choices.

mod assumption;
mod call;
mod code;
mod compile;
mod frame;
mod globals;
mod host;
mod interpreter;
mod intrinsic;
mod library;
mod memory;
mod object;
mod op;
mod origin;
mod quick;
mod quick_call;
mod shortcut;
mod stage;
mod step;
mod stop;
mod tracked;
mod value;
mod variadic;
mod world;

pub use host::{Answer, Event, Host, Stream};
pub use interpreter::{Interpreter, MOST_FRAMES, Options};
pub use memory::{MOST_BYTES, Memory, Touch};
pub use object::{Allocator, Life, Location, ObjectId, ObjectInfo, ObjectKind, Pointer};
pub use origin::{Flaw, Origin};
pub use stage::Stage;
pub use stop::*;
pub use tracked::Tracked;
pub use value::Held;
