//! The one way in which a command changes a file.
//!
//! The new bytes go to a draft beside the file. The draft gets the file's owner, permissions and
//! extended attributes, and then takes its place in one step. If any of that fails, or the file is
//! no longer as it was read, the draft is removed and nothing has changed.

#[cfg(unix)]
mod unix;

use std::fs::{self, File, Metadata};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, ensure};

/// Gives the bytes `new` to a file, or to the target of a link, that still holds `old`.
pub fn replace(path: &Path, old: &[u8], new: &[u8]) -> anyhow::Result<()> {
    if old == new {
        return Ok(());
    }
    let target = fs::canonicalize(path)?;
    let before = fs::metadata(&target)?;
    ensure!(before.is_file(), "it is not a regular file");
    ensure!(!before.permissions().readonly(), "it is read-only");
    // Renaming needs no right to write the file itself, so this asks for it.
    let original = File::options().read(true).write(true).open(&target)?;

    // Declared before the draft, so that a signal ends the program only once the draft is gone.
    #[cfg(unix)]
    let _signals = unix::HeldSignals::new()?;
    let folder = target.parent().unwrap_or(&target);
    let mut draft =
        tempfile::NamedTempFile::new_in(folder).context("no file can be made in its folder")?;
    draft.as_file_mut().write_all(new)?;
    #[cfg(unix)]
    unix::prepare_successor(&original, draft.as_file())?;
    draft.as_file().set_permissions(before.permissions())?;
    draft.as_file().sync_all()?;

    // Reading takes time, so the metadata has the last word.
    ensure!(
        fs::read(&target)? == old && is_untouched(&before, &fs::metadata(&target)?),
        "it has changed since it was read, and is left as it is now"
    );
    draft.persist(&target).map_err(|failure| failure.error)?;
    Ok(())
}

fn is_untouched(before: &Metadata, now: &Metadata) -> bool {
    #[cfg(unix)]
    if unix::status(before) != unix::status(now) {
        return false;
    }
    before.len() == now.len() && before.modified().ok() == now.modified().ok()
}
