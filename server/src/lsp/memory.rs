//! Hands freed memory back to the system, which the allocator does not do while it is idle.

use std::time::Duration;

use super::workers::IdlePools;

/// Time for cancelled queries to let go of a closed document.
const WINDING_DOWN: Duration = Duration::from_secs(1);
/// Time for the threads of a pool to end.
const ENDING: Duration = Duration::from_millis(100);

pub fn tune_allocator() {
    // With huge pages, a few live bytes would keep 2 MB of a closed file's memory. The first
    // gigabyte has been reserved with them already, which makes a large file open sooner.
    mimalloc::option_set_enabled(mimalloc::sys::mi_option_allow_thp, false);
    // By default, what one thread has freed stays resident for a second while others allocate.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 50);
}

pub async fn release_after_closing(idle: &IdlePools) {
    tokio::time::sleep(WINDING_DOWN).await;
    idle.end();
    analysis::forget_parses();
    rayon::spawn_broadcast(|_| mimalloc::collect(true));
    tokio::time::sleep(ENDING).await;
    mimalloc::collect(true);
}
