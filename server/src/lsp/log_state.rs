//! What a document keeps about passes from one request to the next.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use analysis::StepVerdict;
use dashmap::DashMap;
use tokio::task::AbortHandle;

use crate::passes::Record;

/// The verdicts on the steps of one version of a log.
#[derive(Default)]
pub struct StepVerdicts {
    /// By the step's index.
    pub known: DashMap<usize, StepVerdict>,
    task: Mutex<Option<AbortHandle>>,
}

impl StepVerdicts {
    /// Ends the task that was judging other steps.
    pub fn replace_task(&self, task: AbortHandle) {
        if let Some(earlier) =
            self.task.lock().unwrap_or_else(PoisonError::into_inner).replace(task)
        {
            earlier.abort();
        }
    }
}

type Read = Arc<anyhow::Result<Option<Record>>>;

/// The remarks beside a document, which are read again when their file has been written.
#[derive(Default)]
pub struct RecordCache(Mutex<Option<(SystemTime, Read)>>);

impl RecordCache {
    pub fn beside(&self, file: &Path) -> Option<Read> {
        let written = Record::written(file)?;
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        kept.take_if(|(time, _)| *time != written);
        Some(kept.get_or_insert_with(|| (written, Arc::new(Record::beside(file)))).1.clone())
    }
}
