//! The analyses of one version, run once for all who need them.
//!
//! Those who need them wait on the protocol's thread, and only then take a pool. The work belongs
//! to the version and not to whoever asked first, so a cancelled hover loses none of it.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use futures::FutureExt;
use futures::future::{RemoteHandle, Shared};

pub type Preparation = Shared<RemoteHandle<()>>;

/// By module. Work is cancelled when neither this nor anybody who waits is left.
#[derive(Default)]
pub struct Preparations(Mutex<HashMap<usize, Preparation>>);

impl Preparations {
    /// Starts `work` unless the module's has been started.
    pub fn of(
        &self,
        module: usize,
        work: impl Future<Output = ()> + Send + 'static,
    ) -> Preparation {
        let start = || {
            let (task, handle) = work.remote_handle();
            tokio::spawn(task);
            handle.shared()
        };
        let mut started = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        started.entry(module).or_insert_with(start).clone()
    }
}

#[cfg(test)]
mod tests {
    use tokio::sync::oneshot;

    use super::*;

    #[tokio::test]
    async fn the_first_work_serves_all_and_outlives_its_caller() {
        let preparations = Preparations::default();
        let (finish, finished) = oneshot::channel();
        drop(preparations.of(0, async { finished.await.unwrap() }));
        let mut second = preparations.of(0, async { panic!("the work ran twice") });
        tokio::task::yield_now().await;
        assert!(futures::poll!(&mut second).is_pending());
        preparations.of(1, async {}).await;
        finish.send(()).unwrap();
        second.await;
    }

    #[tokio::test]
    async fn the_work_ends_with_its_version() {
        let (mut finish, finished) = oneshot::channel::<()>();
        drop(Preparations::default().of(0, async { finished.await.unwrap() }));
        finish.closed().await;
        assert!(finish.send(()).is_err());
    }
}
