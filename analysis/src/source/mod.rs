//! Text, names, edits, and the index of a file's top-level items.

mod index;
mod intern;
mod name;
mod opcode;
mod scan;
mod section;
mod span;
mod tokens;
mod version;

pub use index::{Item, Revision, Source};
pub use intern::Interner;
pub use name::{Atom, Name, Symbol, canonical, escape, is_name_byte, unescape, unquote};
pub use opcode::Opcode;
pub use scan::{ItemKind, Marks};
pub use span::{Edit, Span};
pub use tokens::{Token, TokenKind, Tokens};
pub use version::{Releases, Version};

/// The largest file that is read, in bytes.
pub const MAX_FILE_SIZE: usize = 1 << 30;

/// How deep types, constants and metadata may nest. It bounds every recursion over them.
pub const MAX_NESTING: u32 = 1000;
