//! Runs queries off the protocol's thread.
//!
//! Each lane has its own threads, so a request never queues behind the search for errors, nor that
//! search behind the analyses. Dropping a query's future cancels it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use analysis::{Cancel, Cancelled};
use rayon::ThreadPool;
use tokio::sync::oneshot;
use tower_lsp_server::jsonrpc::{Error, Result};

use crate::threads;

#[derive(Clone, Copy)]
pub enum Lane {
    Request,
    Errors,
    Analyses,
}

pub struct Workers {
    errors: ThreadPool,
    analyses: ThreadPool,
}

struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Workers {
    pub fn new() -> anyhow::Result<Workers> {
        // With huge pages, a few live bytes would keep 2 MB of a closed file's memory.
        mimalloc::option_set_enabled(mimalloc::sys::mi_option_allow_thp, false);
        // By default, what one thread has freed stays resident for a second while others allocate.
        mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 50);
        let (errors, analyses) = (threads::pool("errors"), threads::pool("analyses"));
        Ok(Workers { errors: errors.build()?, analyses: analyses.build()? })
    }

    /// Hands freed memory back to the system, which the allocator does not do while it is idle.
    pub fn release_memory(&self) {
        self.errors.spawn_broadcast(|_| mimalloc::collect(true));
        self.analyses.spawn_broadcast(|_| mimalloc::collect(true));
        rayon::spawn_broadcast(|_| mimalloc::collect(true));
        mimalloc::collect(true);
    }

    pub async fn run<T: Send + 'static>(
        &self,
        lane: Lane,
        query: impl FnOnce(&Cancel) -> std::result::Result<T, Cancelled> + Send + 'static,
    ) -> Result<T> {
        let guard = CancelOnDrop(Cancel::default());
        let cancel = guard.0.clone();
        let (sender, receiver) = oneshot::channel();
        let job = move || {
            let query = AssertUnwindSafe(|| cancel.check().and_then(|()| query(&cancel)));
            _ = sender.send(catch_unwind(query));
        };
        match lane {
            Lane::Request => _ = tokio::task::spawn_blocking(job),
            Lane::Errors => self.errors.spawn(job),
            Lane::Analyses => self.analyses.spawn(job),
        }
        match receiver.await {
            Ok(Ok(result)) => result.map_err(|Cancelled| Error::request_cancelled()),
            // The panic hook has written the message and its place to the log.
            _ => Err(Error {
                message: "ll-analyzer hit a bug; its log has the details".into(),
                ..Error::internal_error()
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_is_one_error_and_the_lane_goes_on() {
        let workers = Workers::new().unwrap();
        for lane in [Lane::Request, Lane::Errors, Lane::Analyses] {
            let failed = workers.run::<()>(lane, |_| panic!("on purpose")).await;
            assert_eq!(failed.unwrap_err().code, Error::internal_error().code);
            assert_eq!(workers.run(lane, |_| Ok(7)).await, Ok(7));
        }
    }
}
