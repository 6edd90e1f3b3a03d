//! Parameters that an old function gains, loses or renames.

use super::function::FunctionEditor;
use super::original::Original;
use crate::ir::{ArgumentId, Function};
use crate::source::{Edit, Name, Span};

impl FunctionEditor<'_> {
    /// No use of it may remain. The function's callers are the action's job.
    pub fn remove_parameter(&mut self, id: ArgumentId) {
        self.removed_parameter = Some(id);
    }

    pub fn rename_parameter(&mut self, id: ArgumentId, stem: &str) {
        self.body.arguments[id].name = self.names.fresh(stem);
    }
}

/// Deletes a parameter with one of the commas beside it.
pub(super) fn deletion(header: &Function, index: usize) -> Edit {
    let span = header.parameters[index].span;
    Edit::delete(match (index.checked_sub(1), header.parameters.get(index + 1)) {
        (_, Some(next)) => Span { end: next.span.start, ..span },
        (Some(previous), None) => Span { start: header.parameters[previous].span.end, ..span },
        (None, None) if header.variadic => {
            Span { end: header.parameters_span.end - "...)".len() as u32, ..span }
        }
        (None, None) => span,
    })
}

/// Adds a parameter after the last one that has a type.
pub(super) fn addition(header: &Function, parameter: &str) -> Edit {
    let start = header.parameters_span.start + 1;
    match header.parameters.last() {
        Some(last) => Edit::insert(last.span.end, format!(", {parameter}")),
        None if header.variadic => Edit::insert(start, format!("{parameter}, ")),
        None => Edit::insert(start, parameter),
    }
}

pub(super) fn edits(editor: &FunctionEditor<'_>, original: &Original<'_>) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut has_lost_number = false;
    for (index, (id, argument)) in editor.body.arguments.iter().enumerate() {
        let name = argument.name;
        let Some(old) = original.body.arguments.get(id) else {
            let ty = editor.type_of(id.into()).text;
            edits.push(addition(original.function, &format!("{ty} %{name}")));
            continue;
        };
        if editor.removed_parameter == Some(id) {
            edits.push(deletion(original.function, index));
            has_lost_number = matches!(name, Name::Number(_));
        } else if old.name_span.is_empty() && (has_lost_number || old.name != name) {
            let end = original.function.parameters[index].span.end;
            edits.push(Edit::insert(end, format!(" %{name}")));
        } else if old.name != name {
            edits.push(Edit::replace(old.name_span, format!("%{name}")));
        }
    }
    edits
}
