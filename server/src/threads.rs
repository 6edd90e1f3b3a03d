//! Threads whose stacks are deep enough for the analyses.

use rayon::ThreadPoolBuilder;

/// Types and constants may nest 1,000 deep. Only the pages that are touched take memory.
pub const STACK_SIZE: usize = 64 << 20;

pub fn pool(name: &'static str) -> ThreadPoolBuilder {
    let thread_name = move |index| format!("{name}-{index}");
    ThreadPoolBuilder::new().stack_size(STACK_SIZE).thread_name(thread_name)
}

/// Sets up rayon's global pool and runs the program, since the first thread's stack is small.
pub fn run<T: Send + 'static>(program: fn() -> T) -> T {
    pool("worker").build_global().expect("the system can start threads");
    let thread = std::thread::Builder::new().name("main".into()).stack_size(STACK_SIZE);
    let outcome = thread.spawn(program).expect("the system can start threads").join();
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Lets other threads go first. Only Linux gives each thread a niceness of its own.
pub fn lower_priority() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(10);
}
