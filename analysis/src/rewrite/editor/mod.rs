//! The editor through which every action changes a module.
//!
//! An action opens a function, changes a draft of its IR, and commits it. The editor then compares
//! the draft with the text and yields the least edits that make the two agree: a line that did not
//! change is not touched, a changed or copied one keeps the user's spelling around the change, and
//! a new one is printed for the file's release.
//!
//! ```text
//! let mut function = editor.open(item)?;
//! let one = function.integer(Type::I32, 1);
//! let next = function.insert(function.after(phi), "next", New::Binary(Add, phi.into(), one));
//! function.replace_uses(old, next);
//! editor.commit(function);
//! ```
//!
//! The handles of the analyses stay valid in a draft, even those of deleted instructions, so an
//! action can go on reading the facts that it started from. These are the editor's job, and no
//! action's:
//!
//! - fresh names, and numbers that stay in order;
//! - `; preds` comments, and the phi entries of edges that are gone;
//! - debug info that names a deleted value;
//! - check lines, which outlive the code beside them and are never copied;
//! - the declarations and the casts between typed pointers that an old release needs.

mod attributes;
mod blocks;
mod copy;
mod debug;
mod edges;
mod function;
mod insert;
mod items;
mod layout;
mod lines;
mod module;
mod names;
mod original;
mod parameters;
mod patch;
mod render;
#[cfg(test)]
mod tests;
mod uses;

pub use copy::Copier;
pub use function::FunctionEditor;
pub use insert::New;
pub use layout::Place;
pub use lines::preds_list;
pub use module::{Editor, signature};
pub use original::Original;
pub use uses::Use;
