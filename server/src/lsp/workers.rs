//! Runs queries off the protocol's thread. Dropping a query's future cancels it.
//!
//! A running query has a thread pool to itself. In a shared pool, a query that is stuck would hold
//! up the others: they would queue behind it, or steal a part of it and get stuck too. What limits
//! the threads is that each document may run only a few queries at once.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use analysis::{Cancel, Cancelled};
use rayon::ThreadPool;
use tokio::sync::{Semaphore, oneshot};
use tower_lsp_server::jsonrpc::{Error, Result};

use crate::threads;

const MOST_IDLE_POOLS: usize = 4;
/// A query on a smaller file gets one thread, so that opening many files starts few threads.
const LARGEST_FOR_ONE_THREAD: usize = 64 << 10;

/// Each lane has its own turns, so a request never waits for the search for errors, nor that
/// search for the analyses.
#[derive(Clone, Copy)]
pub enum Lane {
    Request,
    Errors,
    Analyses,
}

/// The lanes of one document, or of the workspace. Clones share them.
#[derive(Clone)]
pub struct Workers {
    requests: Arc<Semaphore>,
    errors: Arc<Semaphore>,
    analyses: Arc<Semaphore>,
    idle: IdlePools,
}

/// Pools that wait for their next query. All documents share them.
#[derive(Clone, Default)]
pub struct IdlePools(Arc<Mutex<Vec<Arc<ThreadPool>>>>);

struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl IdlePools {
    fn lock(&self) -> MutexGuard<'_, Vec<Arc<ThreadPool>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&self, threads: usize) -> Result<Arc<ThreadPool>> {
        let mut idle = self.lock();
        if let Some(index) = idle.iter().rposition(|pool| pool.current_num_threads() == threads) {
            return Ok(idle.remove(index));
        }
        drop(idle);
        let pool = threads::pool("query").num_threads(threads).build();
        pool.map(Arc::new).map_err(|error| failure(format!("cannot start a thread: {error}")))
    }

    fn give_back(&self, pool: Arc<ThreadPool>) {
        let mut idle = self.lock();
        if idle.len() == MOST_IDLE_POOLS {
            idle.remove(0);
        }
        idle.push(pool);
    }

    /// Ends their threads, which frees each one's stack, caches and share of the heap.
    pub fn end(&self) {
        self.lock().clear();
    }
}

impl Workers {
    pub fn new(idle: &IdlePools) -> Workers {
        let turns = |count| Arc::new(Semaphore::new(count));
        // The second turn lets a new version start while the last one's query winds down.
        Workers { requests: turns(8), errors: turns(2), analyses: turns(2), idle: idle.clone() }
    }

    /// `size` is that of the text that the query works on, in bytes.
    pub async fn run<T: Send + 'static>(
        &self,
        lane: Lane,
        size: usize,
        query: impl FnOnce(&Cancel) -> std::result::Result<T, Cancelled> + Send + 'static,
    ) -> Result<T> {
        let turns = match lane {
            Lane::Request => &self.requests,
            Lane::Errors => &self.errors,
            Lane::Analyses => &self.analyses,
        };
        let turn = turns.clone().acquire_owned().await.expect("no lane is ever closed");
        let threads = if size > LARGEST_FOR_ONE_THREAD { rayon::current_num_threads() } else { 1 };
        let (pool, idle) = (self.idle.take(threads)?, self.idle.clone());
        let guard = CancelOnDrop(Cancel::default());
        let cancel = guard.0.clone();
        let (sender, receiver) = oneshot::channel();
        pool.clone().spawn(move || {
            let outcome =
                catch_unwind(AssertUnwindSafe(|| cancel.check().and_then(|()| query(&cancel))));
            idle.give_back(pool);
            drop(turn);
            _ = sender.send(outcome);
        });
        match receiver.await {
            Ok(Ok(result)) => result.map_err(|Cancelled| Error::request_cancelled()),
            // The panic hook has written the message and its place to the log.
            _ => Err(failure("ll-analyzer hit a bug; its log has the details".into())),
        }
    }
}

fn failure(message: String) -> Error {
    Error { message: message.into(), ..Error::internal_error() }
}

#[cfg(test)]
mod tests {
    use std::sync::RwLock;

    use rayon::prelude::*;

    use super::*;

    const LANES: [Lane; 3] = [Lane::Request, Lane::Errors, Lane::Analyses];

    #[tokio::test]
    async fn a_panic_is_one_error_and_the_lane_goes_on() {
        let workers = Workers::new(&IdlePools::default());
        for lane in LANES.repeat(10) {
            let failed = workers.run::<()>(lane, 0, |_| panic!("on purpose")).await;
            assert_eq!(failed.unwrap_err().code, Error::internal_error().code);
            assert_eq!(workers.run(lane, 0, |_| Ok(7)).await, Ok(7));
        }
    }

    #[tokio::test]
    #[expect(clippy::await_holding_lock, reason = "holding it is what keeps the queries stuck")]
    async fn a_document_that_is_stuck_in_every_lane_holds_up_no_other() {
        let idle = IdlePools::default();
        let (stuck, other) = (Workers::new(&idle), Workers::new(&idle));
        let gate = Arc::new(RwLock::new(()));
        let closed = gate.write().unwrap();
        let block_every_thread = |lane| {
            let gate = gate.clone();
            stuck.run(lane, usize::MAX, move |_| Ok(rayon::broadcast(|_| gate.read().is_ok())))
        };
        let mut blocked =
            futures::future::join_all(LANES.repeat(20).into_iter().map(block_every_thread));
        assert!(futures::poll!(&mut blocked).is_pending());
        for lane in LANES {
            let sum = other.run(lane, usize::MAX, |_| Ok((0..100).into_par_iter().sum::<u32>()));
            assert_eq!(sum.await, Ok(4950));
        }
        drop(closed);
        assert!(blocked.await.iter().all(Result::is_ok));
    }
}
