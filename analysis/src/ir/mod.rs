//! The typed IR.

mod handles;

pub use handles::{ArgumentId, BlockId, ConstantId, InstId};
