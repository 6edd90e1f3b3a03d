//! What replacing a file must respect on Unix: links, locks, owners, extended attributes, signals.

use std::collections::BTreeMap;
use std::ffi::{OsString, c_int};
use std::fs::{File, Metadata, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, fchown};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, bail, ensure};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::{flag, low_level};
use xattr::FileExt;

/// Makes `draft` fit to stand for `original`, which stays locked until it is closed.
pub fn prepare_successor(original: &File, draft: &File) -> anyhow::Result<()> {
    // Without the lock, two of our commands could both find the file unchanged.
    if let Err(TryLockError::WouldBlock) = original.try_lock() {
        bail!("another program has locked it");
    }
    let (old, new) = (original.metadata()?, draft.metadata()?);
    ensure!(
        old.nlink() <= 1,
        "it has {} hard links, and the others would keep the old text",
        old.nlink()
    );
    if (old.uid(), old.gid()) != (new.uid(), new.gid()) {
        fchown(draft, Some(old.uid()), Some(old.gid()))
            .context("its owner and group cannot be kept")?;
    }
    copy_attributes(original, draft).context("its extended attributes cannot be kept")
}

fn copy_attributes(original: &File, draft: &File) -> io::Result<()> {
    // A new file may inherit some from its folder, such as an access list.
    let (wanted, inherited) = (attributes(original)?, attributes(draft)?);
    for name in inherited.keys().filter(|name| !wanted.contains_key(*name)) {
        draft.remove_xattr(name)?;
    }
    for (name, value) in &wanted {
        if inherited.get(name) != Some(value) {
            draft.set_xattr(name, value)?;
        }
    }
    Ok(())
}

fn attributes(file: &File) -> io::Result<BTreeMap<OsString, Vec<u8>>> {
    let mut attributes = BTreeMap::new();
    let names = match file.list_xattr() {
        Err(error) if error.kind() == ErrorKind::Unsupported => return Ok(attributes),
        names => names?,
    };
    for name in names {
        if let Some(value) = file.get_xattr(&name)? {
            attributes.insert(name, value);
        }
    }
    Ok(attributes)
}

/// Differs after a file was written, replaced, linked, or given another owner or attribute.
pub fn status(metadata: &Metadata) -> impl PartialEq {
    (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
}

/// While this lives, a signal that would end the program waits. Only one lives at a time.
pub struct HeldSignals(MutexGuard<'static, Option<Handlers>>);

/// A handler cannot be taken back, so these stay, and act as the default does when nothing is held.
struct Handlers {
    are_released: Arc<AtomicBool>,
    /// The signal that came, or 0.
    pending: Arc<AtomicUsize>,
}

impl Handlers {
    fn install() -> io::Result<Handlers> {
        let handlers = Handlers { are_released: Arc::new(true.into()), pending: Arc::default() };
        for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
            flag::register_usize(signal, handlers.pending.clone(), signal as usize)?;
            flag::register_conditional_default(signal, handlers.are_released.clone())?;
        }
        // With a handler, a write past the limit on file sizes fails as one to a full disk does.
        flag::register(SIGXFSZ, Arc::default())?;
        Ok(handlers)
    }
}

impl HeldSignals {
    pub fn new() -> io::Result<HeldSignals> {
        static HANDLERS: Mutex<Option<Handlers>> = Mutex::new(None);
        let mut guard = HANDLERS.lock().unwrap_or_else(PoisonError::into_inner);
        let handlers = guard.take().map_or_else(Handlers::install, Ok)?;
        guard.insert(handlers).are_released.store(false, Ordering::SeqCst);
        Ok(HeldSignals(guard))
    }
}

impl Drop for HeldSignals {
    fn drop(&mut self) {
        let Some(handlers) = &*self.0 else { return };
        handlers.are_released.store(true, Ordering::SeqCst);
        if let signal @ 1.. = handlers.pending.load(Ordering::SeqCst) {
            _ = low_level::emulate_default_handler(signal as c_int);
        }
    }
}
