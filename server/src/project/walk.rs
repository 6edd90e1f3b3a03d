//! The IR files under a folder.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use itertools::Itertools;

use super::file;

/// The `*.ll` files that no `.gitignore` covers, by name. `depth` 1 looks into no other folder.
///
/// Git's personal lists of patterns are left out, so that everybody's result is that of CI.
pub fn ir_files(
    folder: &Path,
    depth: Option<usize>,
) -> impl Iterator<Item = Result<PathBuf, ignore::Error>> {
    let real = folder.canonicalize().unwrap_or_default();
    let is_in_repository = real.ancestors().any(|it| it.join(".git").exists());
    let walk = WalkBuilder::new(folder)
        .standard_filters(false)
        .git_ignore(true)
        .parents(true)
        // This also keeps a `.gitignore` above the repository from counting.
        .require_git(is_in_repository)
        .max_depth(depth)
        .filter_entry(|entry| entry.file_name() != ".git")
        .sort_by_file_name(Ord::cmp)
        .build();
    let is_ir = |path: &PathBuf| path.extension().is_some_and(|it| it == "ll") && path.is_file();
    walk.map_ok(ignore::DirEntry::into_path).filter_ok(is_ir)
}

/// The nearest folder above a file that has an `ll-analyzer.toml` or is a repository.
pub fn root_of(path: &Path) -> Option<&Path> {
    path.ancestors().skip(1).find(|it| it.join(file::NAME).is_file() || it.join(".git").exists())
}
