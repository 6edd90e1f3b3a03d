//! The remarks that the user's own build left beside a file.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use analysis::{MAX_FILE_SIZE, Remarks};
use anyhow::{Context, anyhow, ensure};

pub struct Record {
    /// Without its folder.
    pub name: String,
    pub remarks: Remarks,
}

impl Record {
    /// When `NAME.opt.yaml` was written, if there is one beside `NAME.ll`.
    pub fn written(file: &Path) -> Option<SystemTime> {
        let metadata = fs::metadata(file.with_extension("opt.yaml")).ok()?;
        if metadata.is_file() { metadata.modified().ok() } else { None }
    }

    pub fn beside(file: &Path) -> anyhow::Result<Option<Record>> {
        if Record::written(file).is_none() {
            return Ok(None);
        }
        let path = file.with_extension("opt.yaml");
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let remarks =
            Record::read(&path).with_context(|| format!("cannot read the remarks in {name}"))?;
        Ok(Some(Record { name, remarks }))
    }

    pub fn read(path: &Path) -> anyhow::Result<Remarks> {
        ensure!(fs::metadata(path)?.len() <= MAX_FILE_SIZE as u64, "it is larger than 1 GiB");
        Remarks::parse(&encoding_rs::UTF_8.decode(&fs::read(path)?).0)
            .map_err(|error| anyhow!(error))
    }
}
