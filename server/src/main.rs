//! The `ll-analyzer` binary: a command line and a language server, both thin over `analysis`.

mod cli;
mod dap;
mod dot;
mod framing;
mod lines;
mod lsp;
mod passes;
mod project;
mod render;
mod threads;
mod tools;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    threads::run(cli::run)
}

/// For the language server and the debug adapter, whose standard output carries the protocol.
fn log_to_standard_error() {
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_max_level(tracing::Level::WARN)
        .init();
}
