//! The `ll-analyzer` binary: a command line and a language server, both thin over `analysis`.

mod cli;
mod dap;
mod dot;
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
