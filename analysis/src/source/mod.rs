//! Text, names, edits, and the index of a file's top-level items.

mod index;
mod intern;
mod limits;
mod name;
mod opcode;
mod scan;
mod section;
mod span;
mod tokens;
mod version;

pub use index::{Item, Revision, Source};
pub use intern::Interner;
pub use limits::{MAX_FILE_SIZE, MAX_NESTING};
pub use name::{Atom, Name, Symbol, canonical, escape, is_name_byte, unescape, unquote};
pub use opcode::Opcode;
pub use scan::{ItemKind, Marks};
pub use span::{Edit, Span};
pub use tokens::{Token, TokenKind, Tokens};
pub use version::{Releases, Version};
