//! The typed IR, and how text becomes it.
//!
//! An item is lowered from its own text, the named types and the data layout, and nothing else.
//! Whatever else it mentions stays a name, which `Module` resolves. So an edit re-lowers only the
//! items that it touches.

mod attribute;
mod attribute_table;
mod body;
mod calling_convention;
mod constant;
mod debug_info;
mod effects;
mod entity;
mod handles;
mod instruction;
mod intrinsics;
mod layout;
mod metadata;
mod opcode;
mod types;

pub use attribute::*;
pub use attribute_table::*;
pub use body::*;
pub use calling_convention::*;
pub use constant::*;
pub use debug_info::*;
pub use effects::*;
pub use entity::*;
pub use handles::*;
pub use instruction::*;
pub use intrinsics::*;
pub use layout::*;
pub use metadata::*;
pub use opcode::*;
pub use types::*;
