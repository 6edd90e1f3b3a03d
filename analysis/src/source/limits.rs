//! The most that is read.

/// The largest file that is read, in bytes.
pub const MAX_FILE_SIZE: usize = 1 << 30;

/// How deep types, constants and metadata may nest. It bounds every recursion over them.
pub const MAX_NESTING: u32 = 1000;
