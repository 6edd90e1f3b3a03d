//! Text, names, edits, and the index of a file's top-level items.

mod intern;
mod name;
mod span;

pub use intern::Interner;
pub use name::{Atom, Name, Symbol, canonical, escape, is_name_byte, unescape, unquote};
pub use span::{Edit, Span};
