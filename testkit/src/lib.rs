//! The oracles that tests compare with: LLVM 22, clang, csmith and the public corpus.
//!
//! A test first asks for what it needs, and returns if that is missing:
//!
//! ```text
//! let Some(llvm) = testkit::Llvm::find() else { return };
//! llvm.llvm_as(text).unwrap();
//! ```
//!
//! The skipped test is then named on the terminal. With `CI=true` it fails instead.

mod clang;
mod corpus;
mod csmith;
pub mod fuzz;
mod inputs;
mod llvm;
mod release;
mod risc_v;
mod tool;

use std::io::Write;
use std::path::{Path, PathBuf};

pub use clang::{Clang, Language, Level};
pub use corpus::{Corpus, CorpusFile, Verdict};
pub use csmith::{Csmith, Program};
pub use inputs::input;
pub use llvm::Llvm;
pub use release::Release;
pub use risc_v::RiscV;
pub use tool::{Output, Tool};

/// How many cases a seeded test runs: `LL_ANALYZER_CASES`, or else `quick`.
pub fn cases(quick: u64) -> u64 {
    match std::env::var("LL_ANALYZER_CASES") {
        Ok(count) => count.parse().expect("LL_ANALYZER_CASES must be a number"),
        Err(_) => quick,
    }
}

/// LLVM 22's language reference as HTML. If it is missing the test is skipped, or fails in CI.
pub fn language_reference() -> Option<String> {
    let html = std::fs::read_to_string("/usr/share/doc/llvm-22-doc/html/LangRef.html");
    html.inspect_err(|_| skip("llvm-22-doc is missing; `scripts/install-tools` installs it")).ok()
}

/// The JSON schema of SARIF 2.1.0.
pub fn sarif_schema() -> Option<PathBuf> {
    let path = root().join("target/sarif-schema.json");
    if !path.is_file() {
        skip("the SARIF schema is missing; `scripts/install-tools` installs it");
        return None;
    }
    Some(path)
}

/// The root of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("testkit is inside the workspace")
}

/// A folder under `target/` for files that are slow to make.
fn cache(name: &str) -> PathBuf {
    let folder = root().join("target").join(name);
    std::fs::create_dir_all(&folder).expect("target/ is writable");
    folder
}

/// Says that the running test is skipped, or fails it under `CI=true`.
fn skip(reason: &str) {
    assert!(std::env::var("CI").as_deref() != Ok("true"), "{reason}");
    announce_skip(reason);
}

fn announce_skip(reason: &str) {
    let thread = std::thread::current();
    let line = format!("SKIPPED {}: {reason}\n", thread.name().unwrap_or("a test"));
    // The test harness hides `eprintln!` in a passing test, but not a direct write.
    std::io::stderr().write_all(line.as_bytes()).expect("standard error is open");
}
