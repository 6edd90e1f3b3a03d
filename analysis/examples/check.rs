//! Prints the diagnostics of some files, one to a line: the smallest use of this crate.

use analysis::{Cancel, Severity, Snapshot};

fn main() -> std::io::Result<()> {
    for path in std::env::args().skip(1) {
        let snapshot = Snapshot::new(&String::from_utf8_lossy(&std::fs::read(&path)?));
        for found in snapshot.diagnostics(Severity::Hint, &Cancel::default()).unwrap_or_default() {
            let line = snapshot.text().byte_to_line(found.range.start) + 1;
            println!(
                "{path}:{line}: {:?} {}: {}",
                found.severity,
                found.code.as_str(),
                found.message
            );
        }
    }
    Ok(())
}
