//! The warnings about check lines: those that check nothing, and those that `FileCheck` rejects.

mod commands;
mod labels;
mod patterns;
mod slip;
mod words;

pub use slip::Slip;

use super::checks::Checks;
use crate::source::Source;

pub fn slips(checks: &Checks, source: &Source) -> Vec<Slip> {
    let mut slips = words::slips(checks);
    slips.extend(patterns::slips(checks));
    slips.extend(commands::slips(checks));
    slips.extend(labels::slips(checks, source));
    slips
}
