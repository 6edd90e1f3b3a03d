//! The function that `--function NAME` means.

use analysis::{OutlineEntry, Snapshot};
use anyhow::bail;

use crate::render::one_line;

const MOST_LISTED: usize = 20;

/// Where it is defined. If several functions fit, or none, the error lists the candidates.
pub fn find(snapshot: &Snapshot, file: &str, wanted: &str) -> anyhow::Result<usize> {
    match snapshot.functions_named(wanted).as_deref() {
        Ok([only]) => Ok(only.range.start),
        Ok(several) => {
            let list = list(snapshot, several);
            bail!("`{wanted}` fits {} functions of {file}; name one of these:{list}", several.len())
        }
        Err(others) if others.is_empty() => bail!("{file} defines no function"),
        Err(others) => {
            bail!("{file} defines no function `{wanted}`; it has:{}", list(snapshot, others))
        }
    }
}

fn list(snapshot: &Snapshot, entries: &[OutlineEntry]) -> String {
    let mut list = String::new();
    for entry in entries.iter().take(MOST_LISTED) {
        let line = snapshot.text().byte_to_line(entry.range.start) + 1;
        let mangled = entry.mangled.as_ref().map(|it| format!("  {it}")).unwrap_or_default();
        list += &format!("\n  line {line}: {}", one_line(&format!("{}{mangled}", entry.name)));
    }
    if entries.len() > MOST_LISTED {
        list += &format!("\n  and {} more", entries.len() - MOST_LISTED);
    }
    list
}
