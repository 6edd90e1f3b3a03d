//! A module-wide result, computed when first asked for from the last one that was finished.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::cancel::Cancelled;

pub(super) struct Latest<T> {
    own: OnceLock<Arc<T>>,
    /// Shared by all versions of the module, so that a cancelled one leaves no gap.
    last_finished: Arc<Mutex<Option<Arc<T>>>>,
}

impl<T> Default for Latest<T> {
    fn default() -> Self {
        Latest { own: OnceLock::new(), last_finished: Arc::default() }
    }
}

impl<T> Latest<T> {
    /// The cell for the next version of the module.
    pub fn successor(&self) -> Latest<T> {
        Latest { own: OnceLock::new(), last_finished: self.last_finished.clone() }
    }

    /// Like `successor`, for a version that is only tried out and must not be built upon.
    pub fn branch(&self) -> Latest<T> {
        Latest { own: OnceLock::new(), last_finished: Arc::new(Mutex::new(self.last())) }
    }

    fn last(&self) -> Option<Arc<T>> {
        self.last_finished.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Whether an answer needs only the work of an edit, rather than a pass over the whole module.
    pub fn is_warm(&self) -> bool {
        self.last().is_some()
    }

    /// Two threads may compute at once. Making one wait could deadlock the pool that both use,
    /// so callers that want to share the work wait outside it, for `Snapshot::prepare_module`.
    pub fn get(
        &self,
        compute: impl FnOnce(Option<&T>) -> Result<T, Cancelled>,
    ) -> Result<&T, Cancelled> {
        if let Some(own) = self.own.get() {
            return Ok(own);
        }
        let computed = Arc::new(compute(self.last().as_deref())?);
        let own = self.own.get_or_init(|| computed);
        let _outdated =
            self.last_finished.lock().unwrap_or_else(PoisonError::into_inner).replace(own.clone());
        Ok(own)
    }
}
