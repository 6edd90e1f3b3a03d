//! What passes did: a pass log as the history of each function, and optimisation remarks.
//!
//! `listing` reduces a function to one hash for each line, in which names and numbers play no part, and
//! `alignment` matches two listings. `replay` follows a function from dump to dump, fitting the dump of a
//! loop into it, and `log` keeps the steps that changed it.
//!
//! Listings come from the coarse lexer rather than the IR. A loop's dump is no function, a dump may be
//! invalid, and the IR of every dump would take ten times the memory of the log.

mod alignment;
mod blocks;
mod header;
mod listing;
mod log;
mod referents;
mod remarks;
mod replay;
mod statements;

pub use alignment::Row;
pub use listing::{Line, Listing, Role, attributes_comment};
pub use log::{Change, ChangeKind, Log, Track};
pub use referents::{Naming, stable_name, text_of};
pub use remarks::{Remark, RemarkKind, RemarkPlace, Remarks};
pub use replay::{Replay, Transition};
