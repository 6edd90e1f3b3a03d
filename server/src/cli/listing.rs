//! What `loops` and `checks` share: their arguments, and the reading of a file that may have errors.

use std::path::PathBuf;

use analysis::{Cancel, Severity, Snapshot};

use super::file::{Reading, SourceFile, name_of};
use super::{Format, finished, note};

#[derive(clap::Args)]
pub struct Arguments {
    pub file: PathBuf,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    pub(super) format: Format,
    #[command(flatten)]
    reading: Reading,
}

impl Arguments {
    /// A function with an error may be left out of the list, so the first error is named.
    pub fn read(&self) -> anyhow::Result<Snapshot> {
        let file = SourceFile::read(&self.file, &self.reading)?.snapshot;
        let errors = finished(file.diagnostics(Severity::Error, &Cancel::default()));
        if let Some(error) = errors.first() {
            let line = file.text().byte_to_line(error.range.start) + 1;
            note(&format!(
                "warning: {}:{line} has an error, so the list may be incomplete: {}",
                name_of(&self.file),
                error.message
            ));
        }
        Ok(file)
    }
}
