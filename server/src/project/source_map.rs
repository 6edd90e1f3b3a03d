//! From the paths in debug info to the files on this machine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use analysis::{Markup, Part, Piece};
use dashmap::DashMap;
use serde::Deserialize;

/// For the start of a path, what to put in its place. The longest start that fits is taken.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct SourceMap(pub BTreeMap<PathBuf, PathBuf>);

impl SourceMap {
    pub fn apply(&self, path: &Path) -> PathBuf {
        // A longer start sorts after a shorter one.
        let mut remappings = self.0.iter().rev();
        let mapped = remappings.find_map(|(from, to)| Some(to.join(path.strip_prefix(from).ok()?)));
        mapped.or_else(|| in_rust_library(path)).unwrap_or_else(|| path.to_owned())
    }

    pub fn apply_to_links(&self, markup: &mut Markup) {
        let texts = markup.parts.iter_mut().flat_map(|part| match part {
            Part::Paragraph(text) => vec![text],
            Part::Rows(rows) => rows.iter_mut().flatten().collect(),
            _ => Vec::new(),
        });
        for piece in texts.flat_map(|text| &mut text.pieces) {
            if let Piece::Source { path, .. } = piece {
                *path = self.apply(path);
            }
        }
    }
}

/// rustc names its library `/rustc/COMMIT/…`. Only the sources of that very commit have the right lines.
fn in_rust_library(path: &Path) -> Option<PathBuf> {
    static SOURCES: LazyLock<DashMap<String, Option<PathBuf>>> = LazyLock::new(DashMap::new);
    let mut rest = path.strip_prefix("/rustc").ok()?.iter();
    let commit = rest.next()?.to_str()?;
    let sources = SOURCES.entry(commit.to_owned()).or_insert_with(|| rust_sources(commit));
    Some(sources.as_ref()?.join(rest.as_path()))
}

/// The component `rust-src` of the toolchain that rustup installed from a commit.
fn rust_sources(commit: &str) -> Option<PathBuf> {
    let home = match env::var_os("RUSTUP_HOME") {
        Some(home) => PathBuf::from(home),
        None => env::home_dir()?.join(".rustup"),
    };
    // The manifest has each component's version as `1.95.0 (59807616e 2026-04-14)`.
    let wanted = format!("({} ", commit.get(..9)?);
    fs::read_dir(home.join("toolchains")).ok()?.flatten().find_map(|toolchain| {
        let library = toolchain.path().join("lib/rustlib");
        let sources = library.join("src/rust");
        if !sources.is_dir() {
            return None;
        }
        let manifest = fs::read_to_string(library.join("multirust-channel-manifest.toml")).ok()?;
        manifest.contains(&wanted).then_some(sources)
    })
}
