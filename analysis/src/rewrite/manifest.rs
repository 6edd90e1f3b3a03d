//! One Attributor run: the manifests write what was proven, then the clean-up deletes what is dead.
//!
//! Both work from the same fixpoint. A block that a manifest adds was never explored, so it would
//! look dead. The manifest therefore hands its draft on: the editor has registered each such block,
//! and the clean-up leaves a registered block alone.

use super::editor::Editor;
use super::edits::Edits;
use super::remove_dead::Drafts;
use super::request::{Refusal, Request};
use super::{add_attributes, remove_dead, state_machine};

/// The actions that take part.
#[derive(Clone, Copy)]
pub struct Run {
    pub state_machine: bool,
    pub add_attributes: bool,
    pub remove_dead: bool,
}

pub fn run(run: Run, request: &Request<'_>) -> Result<Edits, Refusal> {
    let mut editor = Editor::new(request.module());
    let mut drafts = Drafts::new();
    if run.state_machine {
        let is_alone = !run.add_attributes && !run.remove_dead;
        drafts.extend(state_machine::manifest(request, is_alone, &mut editor)?);
    }
    if run.add_attributes {
        add_attributes::manifest(request, &mut editor)?;
    }
    if run.remove_dead {
        remove_dead::clean_up(request, &mut editor, &mut drafts)?;
    }
    drafts.into_values().for_each(|draft| editor.commit(draft));
    Ok(editor.finish())
}
