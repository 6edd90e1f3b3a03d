//! `--measure`: which groups of similar regions really shrink a file, by compiling it.

use analysis::{Action, Cancel, Command, Extent, SimilarGroup, Snapshot};
use indicatif::{ProgressBar, ProgressFinish};
use rayon::prelude::*;

use crate::tools::{Llc, LlvmTools};

/// What is asked of a group.
#[derive(Clone, clap::Args)]
pub struct Sizing {
    /// Take also what would save nothing
    #[arg(long)]
    pub no_cost: bool,
    /// Take only what saves at least this much
    #[arg(long, value_name = "BYTES")]
    pub min_saving: Option<i64>,
    /// Compile with `llc -O2` for real sizes, and keep only the groups that shrink the code
    #[arg(long)]
    pub measure: bool,
}

pub struct Measured {
    /// Best first, each with the bytes that it saves alone.
    pub groups: Vec<SimilarGroup>,
    /// The size of the code, without and with all of them outlined.
    pub before: i64,
    pub after: i64,
}

/// The command that outlines some of the groups that were found with `sizing`.
pub fn outlining(groups: &[SimilarGroup], sizing: &Sizing) -> Command {
    let places = groups.iter().map(|group| group.regions[0].range.clone()).collect();
    let mut command = Command::new(vec![Action::Outline], Extent::Each(places));
    command.ignores_cost = sizing.no_cost;
    command
}

pub fn measure(
    snapshot: &Snapshot,
    groups: Vec<SimilarGroup>,
    sizing: &Sizing,
    tools: &LlvmTools,
) -> anyhow::Result<Measured> {
    let llc = Llc::find(tools, snapshot.output_version())?;
    let before = llc.code_size(&snapshot.text().to_string())?;
    let progress = ProgressBar::new(groups.len() as u64 + 1).with_finish(ProgressFinish::AndClear);
    let size_with = |groups: &[SimilarGroup]| {
        let Ok(edits) = snapshot.apply(&outlining(groups, sizing), &Cancel::default()) else {
            return Ok(before);
        };
        let size = llc.code_size(&snapshot.text_after(&edits));
        progress.inc(1);
        size
    };
    let alone = |mut group: SimilarGroup| {
        group.saving = before - size_with(std::slice::from_ref(&group))?;
        Ok(group)
    };
    let mut groups: Vec<SimilarGroup> =
        groups.into_par_iter().map(alone).collect::<anyhow::Result<_>>()?;
    groups.retain(|group| group.saving >= sizing.min_saving.unwrap_or(1).max(1));
    groups.sort_by_key(|group| std::cmp::Reverse(group.saving));

    let best_alone = before - groups.first().map_or(0, |best| best.saving);
    let together = if groups.len() > 1 { size_with(&groups)? } else { best_alone };
    if together <= best_alone {
        return Ok(Measured { groups, before, after: together });
    }
    // The groups get in each other's way, so each has to earn its place beside the better ones.
    progress.inc_length(groups.len() as u64);
    let mut kept = Measured { groups: Vec::new(), before, after: before };
    for group in groups {
        kept.groups.push(group);
        match size_with(&kept.groups)? {
            size if size < kept.after => kept.after = size,
            _ => _ = kept.groups.pop(),
        }
    }
    Ok(kept)
}
