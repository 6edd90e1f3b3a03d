//! The typed IR, and how text becomes it.
//!
//! An item is lowered from its own text, the named types and the data layout, and nothing else.
//! Whatever else it mentions stays a name, which `Module` resolves. So an edit re-lowers only the
//! items that it touches.

mod attribute;
mod attribute_table;
mod body;
mod call_site;
mod calling_convention;
mod constant;
mod debug_info;
mod denormal;
mod effects;
mod entity;
mod environment;
mod float;
mod forms;
mod handles;
mod initializer;
mod instruction;
mod intrinsics;
mod item_cache;
mod layout;
mod linking;
mod lower;
mod metadata;
mod module;
mod opcode;
pub mod print;
mod producer;
mod source_variable;
mod stamps;
mod symbols;
mod triple;
mod types;
mod update;
mod value;

pub use attribute::*;
pub use attribute_table::*;
pub use body::*;
pub use call_site::CallSite;
pub use calling_convention::*;
pub use constant::*;
pub use debug_info::*;
pub use denormal::*;
pub use effects::*;
pub use entity::*;
pub use environment::Environment;
pub use float::*;
pub use forms::*;
pub use handles::*;
pub use instruction::*;
pub use intrinsics::*;
pub use item_cache::ItemCache;
pub use layout::*;
pub use lower::{Lowered, Reference};
pub use metadata::*;
pub use module::Module;
pub use opcode::*;
pub use symbols::Site;

pub use triple::Architecture;
pub use types::*;
pub use value::*;
