//! Real compiler output, as `scripts/inputs` builds it.

use std::path::PathBuf;

/// The text of `c-O2.ll`, `rust-debug.ll` or the like, from `LL_ANALYZER_INPUTS` or else
/// `target/inputs`. A missing file skips the test, or fails it in CI.
pub fn input(name: &str) -> Option<String> {
    let folder = std::env::var_os("LL_ANALYZER_INPUTS");
    let path = folder.map_or_else(|| crate::cache("inputs"), PathBuf::from).join(name);
    let text = std::fs::read_to_string(&path).inspect_err(|error| {
        let path = path.display();
        crate::skip(&format!("{path}: {error}; `scripts/inputs target/inputs` builds it"));
    });
    text.ok()
}
