//! Ends the server when the editor's process has died. Its input may stay open after that, if another
//! process has inherited the pipe.

use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

const INTERVAL: Duration = Duration::from_secs(1);

fn is_alive(process: Pid) -> bool {
    test_kill_process(process) != Err(Errno::SRCH)
}

/// A process that cannot be seen even now is outside this container or machine, and is not watched.
pub fn exit_with(process_id: i32) {
    let Some(process) = Pid::from_raw(process_id.max(0)) else { return };
    if !is_alive(process) {
        return;
    }
    tokio::spawn(async move {
        while is_alive(process) {
            tokio::time::sleep(INTERVAL).await;
        }
        std::process::exit(1);
    });
}
