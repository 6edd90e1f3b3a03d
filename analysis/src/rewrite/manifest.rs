//! One Attributor run: the manifests write what was proven, then the clean-up deletes what is dead.
//!
//! Both work from the same fixpoint. A block that a manifest adds was never explored, so it would
//! look dead. It is therefore registered, and the clean-up leaves a registered block alone.

use rustc_hash::FxHashSet;

use super::{Action, Edits, Refusal, Request, add_attributes, remove_dead, state_machine};
use crate::ir::ItemId;
use crate::source::{Edit, Name};

#[derive(Default)]
pub struct Manifest {
    pub edits: Edits,
    /// Each new block's function and name, and the edit that inserts it.
    added_blocks: Vec<(ItemId, Name, Edit)>,
    registered: FxHashSet<(ItemId, Name)>,
}

impl Manifest {
    pub fn add_block(&mut self, function: ItemId, name: Name, insertion: Edit) {
        self.added_blocks.push((function, name, insertion));
        self.register(function, name);
    }

    /// Keeps the clean-up away from a block that was added or split, and from its instructions.
    pub fn register(&mut self, function: ItemId, block: Name) {
        self.registered.insert((function, block));
    }

    pub fn is_registered(&self, function: ItemId, block: Name) -> bool {
        self.registered.contains(&(function, block))
    }

    /// Drops the new blocks that the clean-up takes for dead, which are those it was not told of.
    pub fn drop_unregistered_blocks(&mut self) {
        self.added_blocks
            .retain(|(function, name, _)| self.registered.contains(&(*function, *name)));
    }
}

pub fn run(actions: &[Action], request: &Request<'_>) -> Result<Edits, Refusal> {
    let mut manifest = Manifest::default();
    if actions.contains(&Action::StateMachine) {
        state_machine::manifest(request, actions.len() == 1, &mut manifest)?;
    }
    if actions.contains(&Action::AddAttributes) {
        add_attributes::manifest(request, &mut manifest)?;
    }
    if actions.contains(&Action::RemoveDead) {
        remove_dead::clean_up(request, &mut manifest)?;
    }
    for (function, _, insertion) in manifest.added_blocks {
        manifest.edits.of(request.module(), function).push(insertion);
    }
    Ok(manifest.edits)
}
