//! The list of actions.

use strum::{Display, EnumIter, EnumString};

use super::edits::Edits;
use super::manifest::{self, Run};
use super::reduce::branches::{self, Side};
use super::reduce::{arguments, blocks, body, instructions};
use super::request::{Offer, Refusal, Request};
use super::{
    add_attributes, add_flags, canonicalize_loop, copy_as_pair, drop_unused, extract_function,
    mark_parallel, merge_functions, name_values, outline, remove_dead, renumber, sequentialize,
    simplify, state_machine, strip_debug_info, upgrade, version_region,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumIter, EnumString)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Action {
    /// Moves similar regions, or a selection, into one new function.
    Outline,
    /// Folds decided branches, and deletes dead blocks, instructions and internal functions.
    RemoveDead,
    /// Writes the attributes that are proven.
    AddAttributes,
    /// Replaces each value that is proven to be a constant, poison or another value.
    Simplify,
    /// Writes the `nsw`, `nuw`, `exact`, `disjoint`, `nneg` and `samesign` that are proven.
    AddFlags,
    /// Builds an OpenMP kernel's worker state machine.
    StateMachine,
    /// Copies a loop or region behind a guard.
    VersionRegion,
    /// Writes `llvm.loop.parallel_accesses` for an independent loop.
    MarkParallel,
    /// Rewrites a countable loop on one induction variable that runs from 0 by 1.
    CanonicalizeLoop,
    /// Turns PIR or Tapir into plain branches.
    Sequentialize,
    /// Repairs the numbering of `%0`, `%1`, and so on.
    Renumber,
    /// Rewrites the forms that the chosen release has removed or replaced.
    Upgrade,
    /// Keeps one body of functions that are the same, or that differ only in constants or callees.
    MergeFunctions,
    /// Cuts the module down to one function and what it needs.
    ExtractFunction,
    /// Deletes the debug info of a function, or of the file.
    StripDebugInfo,
    /// Gives numbered arguments, blocks and results names.
    NameValues,
    /// Deletes the declarations, attribute groups and metadata that nothing needs.
    DropUnused,
    /// Deletes an instruction, and gives its uses zero.
    DeleteInstruction,
    /// Deletes an instruction, and gives its uses a new argument.
    ReplaceWithArgument,
    /// Makes a branch a jump to one of its targets.
    TakeBranch,
    /// Makes a branch a jump to the target that `TakeBranch` does not take.
    TakeOtherBranch,
    /// Deletes a block, and leads the edges into it on.
    DeleteBlock,
    /// Removes a parameter from a function and its calls.
    RemoveArgument,
    /// Turns a definition into a declaration.
    DeleteBody,
    /// Adds two copies of a function, as `@src` and `@tgt`.
    CopyAsPair,
}

impl Action {
    /// The ways in which the action applies at the request's place. This must be quick.
    pub(crate) fn offers(self, request: &Request<'_>) -> Vec<Offer> {
        match self {
            Action::Outline => outline::offers(request),
            Action::RemoveDead => remove_dead::offers(request),
            Action::AddAttributes => add_attributes::offers(request),
            Action::Simplify => simplify::offers(request),
            Action::AddFlags => add_flags::offers(request),
            Action::CanonicalizeLoop => canonicalize_loop::offers(request),
            Action::StateMachine => state_machine::offers(request),
            Action::VersionRegion => version_region::offers(request),
            Action::MarkParallel => mark_parallel::offers(request),
            Action::Sequentialize => sequentialize::offers(request),
            Action::Renumber => renumber::offers(request),
            Action::Upgrade => upgrade::offers(request),
            Action::CopyAsPair => copy_as_pair::offers(request),
            Action::MergeFunctions => merge_functions::offers(request),
            Action::ExtractFunction => extract_function::offers(request),
            Action::StripDebugInfo => strip_debug_info::offers(request),
            Action::NameValues => name_values::offers(request),
            Action::DropUnused => drop_unused::offers(request),
            Action::DeleteInstruction => instructions::offers(request),
            Action::ReplaceWithArgument => arguments::replacement_offers(request),
            Action::TakeBranch => branches::offers(request, Side::This),
            Action::TakeOtherBranch => branches::offers(request, Side::Other),
            Action::DeleteBlock => blocks::offers(request),
            Action::RemoveArgument => arguments::removal_offers(request),
            Action::DeleteBody => body::offers(request),
        }
    }

    pub(crate) fn reads_analyses(self) -> bool {
        !self.shrinks_tests()
            && !matches!(
                self,
                Action::Outline
                    | Action::MergeFunctions
                    | Action::Renumber
                    | Action::Upgrade
                    | Action::CopyAsPair
            )
    }

    /// Whether it is for cutting a test case down. Such an action applies almost anywhere.
    pub fn shrinks_tests(self) -> bool {
        use Action::{DropUnused, NameValues, StripDebugInfo};
        self.needs_place() || matches!(self, StripDebugInfo | NameValues | DropUnused)
    }

    /// Whether it cannot be applied to a whole file. These are the actions that change behaviour.
    pub fn needs_place(self) -> bool {
        matches!(
            self,
            Action::ExtractFunction
                | Action::DeleteInstruction
                | Action::ReplaceWithArgument
                | Action::TakeBranch
                | Action::TakeOtherBranch
                | Action::DeleteBlock
                | Action::RemoveArgument
                | Action::DeleteBody
        )
    }

    /// Whether it is meant for code that has an error.
    pub(crate) fn repairs(self) -> bool {
        matches!(self, Action::Renumber | Action::Upgrade)
    }

    /// Whether it is a part of an Attributor run, which shares one fixpoint with the other parts.
    pub(crate) fn is_manifest(self) -> bool {
        matches!(self, Action::RemoveDead | Action::AddAttributes | Action::StateMachine)
    }
}

/// The edits of one action, or of several that make up one Attributor run.
pub fn edits(actions: &[Action], request: &Request<'_>) -> Result<Edits, Refusal> {
    match actions {
        [Action::CanonicalizeLoop] => canonicalize_loop::edits(request),
        [Action::Simplify] => simplify::edits(request),
        [Action::AddFlags] => add_flags::edits(request),
        [Action::Outline] => outline::edits(request),
        [Action::VersionRegion] => version_region::edits(request),
        [Action::MarkParallel] => mark_parallel::edits(request),
        [Action::Sequentialize] => sequentialize::edits(request),
        [Action::Renumber] => renumber::edits(request),
        [Action::Upgrade] => upgrade::edits(request),
        [Action::CopyAsPair] => copy_as_pair::edits(request),
        [Action::MergeFunctions] => merge_functions::edits(request),
        [Action::ExtractFunction] => extract_function::edits(request),
        [Action::StripDebugInfo] => strip_debug_info::edits(request),
        [Action::NameValues] => name_values::edits(request),
        [Action::DropUnused] => drop_unused::edits(request),
        [Action::DeleteInstruction] => instructions::edits(request),
        [Action::ReplaceWithArgument] => arguments::replacement_edits(request),
        [Action::TakeBranch] => branches::edits(request, Side::This),
        [Action::TakeOtherBranch] => branches::edits(request, Side::Other),
        [Action::DeleteBlock] => blocks::edits(request),
        [Action::RemoveArgument] => arguments::removal_edits(request),
        [Action::DeleteBody] => body::edits(request),
        _ => {
            let run = Run {
                state_machine: actions.contains(&Action::StateMachine),
                add_attributes: actions.contains(&Action::AddAttributes),
                remove_dead: actions.contains(&Action::RemoveDead),
            };
            manifest::run(run, request)
        }
    }
}
