//! Takes flags off instructions.

use super::editor::Editor;
use super::edits::Edits;
use crate::ir::{Flags, InstId, ItemId, Module};

pub fn drop_flags(module: &Module, item: ItemId, flags: &[(InstId, Flags)]) -> Edits {
    let mut editor = Editor::new(module);
    if let Some(mut function) = editor.open(item) {
        for &(id, flag) in flags {
            function.update(id, |instruction| instruction.flags.remove(flag));
        }
        editor.commit(function);
    }
    editor.finish()
}
