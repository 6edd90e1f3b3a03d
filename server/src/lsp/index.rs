//! The names in the workspace's `.ll` files, whether they are open or not.
//!
//! One thread of its own builds it, and nothing waits for that thread. A file is only scanned for
//! its items, never parsed. No editor has to report changes: each use of the index looks for them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use analysis::{LinkName, OutlineEntry, OutlineKind, Snapshot};
use dashmap::DashMap;

use crate::project::{self, Projects};
use crate::threads;

const LARGEST_FILE: u64 = 128 << 20;
/// A request looks for changes itself if that has taken no longer than this.
const QUICK_SCAN: Duration = Duration::from_millis(30);

pub struct Index {
    files: DashMap<PathBuf, Arc<IndexedFile>>,
    /// Each with the depth to which it is walked.
    roots: Mutex<BTreeMap<PathBuf, Option<usize>>>,
    /// Files that were opened since the last scan. They may lie outside the roots.
    opened: Mutex<Vec<PathBuf>>,
    scanning: Mutex<()>,
    is_quick: AtomicBool,
    wake: SyncSender<()>,
}

pub struct IndexedFile {
    pub path: PathBuf,
    pub symbols: Vec<IndexedSymbol>,
    /// The globals that other files can see, and whether this file defines each.
    pub link_names: HashMap<LinkName, bool>,
    stamp: Stamp,
}

pub struct IndexedSymbol {
    pub entry: OutlineEntry,
    /// Of its name. What stands before a name is ASCII, so its column holds in every encoding.
    pub line: u32,
    pub column: u32,
}

#[derive(PartialEq)]
struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Every test declares the same intrinsics and has a `#0`, which would drown what is searched for.
fn is_searched(entry: &OutlineEntry) -> bool {
    matches!(entry.kind, OutlineKind::Function | OutlineKind::Variable | OutlineKind::Type)
}

/// A file as it is on the disk now.
pub fn load(path: &Path) -> Option<Snapshot> {
    if fs::metadata(path).ok()?.len() > LARGEST_FILE {
        return None;
    }
    Some(Snapshot::new(&encoding_rs::UTF_8.decode(&fs::read(path).ok()?).0))
}

impl Index {
    pub fn start() -> anyhow::Result<Arc<Index>> {
        let (wake, wakes) = mpsc::sync_channel(1);
        let (files, roots, opened, scanning, is_quick) = Default::default();
        let index = Arc::new(Index { files, roots, opened, scanning, is_quick, wake });
        let shared = index.clone();
        // A pool of one, so that scanning takes no thread that an answer needs.
        let pool = threads::pool("index")
            .num_threads(1)
            .start_handler(|_| threads::lower_priority())
            .build()?;
        std::thread::spawn(move || {
            for () in wakes {
                let time = pool.install(|| shared.scan());
                // A large workspace gets a fifth of one core at most, however often it is searched.
                if time > QUICK_SCAN {
                    std::thread::sleep((4 * time).min(Duration::from_secs(10)));
                }
            }
        });
        Ok(index)
    }

    pub fn add_root(&self, folder: PathBuf) {
        lock(&self.roots).insert(folder, None);
        self.scan_later();
    }

    pub fn remove_root(&self, folder: &Path) {
        lock(&self.roots).remove(folder);
        self.scan_later();
    }

    /// Has the project of an opened file indexed, or else its own folder.
    pub fn include(&self, file: PathBuf) {
        lock(&self.opened).push(file);
        self.scan_later();
    }

    pub fn scan_later(&self) {
        _ = self.wake.try_send(());
    }

    /// The files as far as they are known, in the order of their paths.
    pub fn files(&self) -> Vec<Arc<IndexedFile>> {
        if self.is_quick.load(Ordering::Relaxed) {
            self.scan_until(Some(Instant::now() + 2 * QUICK_SCAN));
        }
        if !self.is_quick.load(Ordering::Relaxed) {
            self.scan_later();
        }
        let mut files: Vec<_> = self.files.iter().map(|file| file.clone()).collect();
        files.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        files
    }

    fn scan(&self) -> Duration {
        let start = Instant::now();
        self.scan_until(None);
        start.elapsed()
    }

    /// Reads what has changed. With a deadline it gives up there, and waits for no other scan.
    fn scan_until(&self, deadline: Option<Instant>) {
        let _scanning = match deadline {
            None => lock(&self.scanning),
            Some(_) => match self.scanning.try_lock() {
                Ok(guard) => guard,
                Err(_) => return,
            },
        };
        self.is_quick.store(false, Ordering::Relaxed);
        let start = Instant::now();
        let (mut projects, mut present) = (Projects::default(), HashSet::new());
        for (root, depth) in self.current_roots() {
            for path in project::ir_files(&root, depth).flatten() {
                if deadline.is_some_and(|deadline| Instant::now() > deadline) {
                    return;
                }
                if !projects.excludes(&path).unwrap_or(false) && self.update(&path).is_some() {
                    present.insert(path);
                }
            }
        }
        self.files.retain(|path, _| present.contains(path));
        self.is_quick.store(start.elapsed() <= QUICK_SCAN, Ordering::Relaxed);
    }

    fn current_roots(&self) -> BTreeMap<PathBuf, Option<usize>> {
        let opened = std::mem::take(&mut *lock(&self.opened));
        for file in opened.iter().filter(|file| file.is_file()) {
            let (root, depth) = match project::root_of(file) {
                Some(root) => (root, None),
                None => (file.parent().unwrap_or(file), Some(1)),
            };
            let mut roots = lock(&self.roots);
            if !roots.iter().any(|(root, depth)| depth.is_none() && file.starts_with(root)) {
                roots.insert(root.to_owned(), depth);
            }
        }
        lock(&self.roots).clone()
    }

    /// `None` if the file cannot be read.
    fn update(&self, path: &Path) -> Option<()> {
        let metadata = fs::metadata(path).ok()?;
        let stamp = Stamp { length: metadata.len(), modified: metadata.modified().ok() };
        if self.files.get(path).is_some_and(|known| known.stamp == stamp) {
            return Some(());
        }
        let snapshot = load(path)?;
        let text = snapshot.text();
        let symbols = snapshot.symbols().filter(is_searched).map(|entry| {
            let line = text.byte_to_line(entry.name_range.start);
            let column = entry.name_range.start - text.line_to_byte(line);
            IndexedSymbol { entry, line: line as u32, column: column as u32 }
        });
        let mut link_names = HashMap::new();
        for (name, is_defined) in snapshot.link_names() {
            *link_names.entry(name).or_default() |= is_defined;
        }
        let file =
            IndexedFile { path: path.to_owned(), symbols: symbols.collect(), link_names, stamp };
        self.files.insert(path.to_owned(), Arc::new(file));
        Some(())
    }
}
