//! Reads `ll-analyzer.toml`. `docs/projects.md` describes it.
//!
//! Repositories keep this file for years, so a key never changes its meaning. An unknown key is an
//! error, which leaves every other name free for later.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use analysis::{Code, Version};
use anyhow::{Context, anyhow, ensure};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;
use toml::Spanned;

use super::level::Level;
use super::source_map::SourceMap;
use crate::render::one_line;

pub const NAME: &str = "ll-analyzer.toml";
const LARGEST: u64 = 1 << 20;

#[derive(Default)]
pub struct Project {
    pub llvm: Option<Version>,
    pub levels: HashMap<Code, Level>,
    pub source_map: SourceMap,
    exclude: Option<Gitignore>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Written {
    llvm: Option<Spanned<u32>>,
    exclude: Vec<Spanned<String>>,
    diagnostics: Diagnostics,
    source_map: BTreeMap<PathBuf, PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
struct Diagnostics {
    levels: BTreeMap<Spanned<String>, Level>,
}

/// What is wrong, and at which bytes of the file.
struct Fault {
    span: Range<usize>,
    message: String,
}

impl Project {
    pub(super) fn read(path: &Path) -> anyhow::Result<Project> {
        let name = one_line(&path.to_string_lossy());
        let unreadable = || format!("cannot read {name}");
        let length = fs::metadata(path).with_context(unreadable)?.len();
        ensure!(length <= LARGEST, "{name} is larger than 1 MiB");
        let bytes = fs::read(path).with_context(unreadable)?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        Project::parse(&text, path.parent().unwrap_or(path)).map_err(|Fault { span, message }| {
            let line = text.bytes().take(span.start).filter(|&byte| byte == b'\n').count() + 1;
            anyhow!("{name}:{line}: {}", one_line(&message))
        })
    }

    fn parse(text: &str, folder: &Path) -> Result<Project, Fault> {
        let written: Written = toml::from_str(text).map_err(|error| Fault {
            span: error.span().unwrap_or_default(),
            message: in_plain_words(error.message()),
        })?;
        let mut project = Project::default();
        if let Some(number) = written.llvm {
            let version = number.get_ref().to_string().parse();
            project.llvm = Some(version.map_err(|message| Fault { span: number.span(), message })?);
        }
        for (word, level) in written.diagnostics.levels {
            let code = Code::named(word.get_ref());
            project
                .levels
                .insert(code.map_err(|message| Fault { span: word.span(), message })?, level);
        }
        let mut exclude = GitignoreBuilder::new(folder);
        for pattern in written.exclude {
            let fault =
                |error: ignore::Error| Fault { span: pattern.span(), message: error.to_string() };
            // In a `.gitignore`, `./build` would silently match nothing.
            let anchored = pattern.get_ref().strip_prefix("./").map(|rest| format!("/{rest}"));
            exclude
                .add_line(None, anchored.as_ref().unwrap_or(pattern.get_ref()))
                .map_err(fault)?;
        }
        let exclude =
            exclude.build().map_err(|error| Fault { span: 0..0, message: error.to_string() });
        project.exclude = Some(exclude?);
        let remappings = written.source_map.into_iter();
        project.source_map =
            SourceMap(remappings.map(|(from, to)| (from, folder.join(to))).collect());
        Ok(project)
    }

    /// `file` is a real path below the project's folder.
    pub(super) fn excludes(&self, file: &Path) -> bool {
        let Some(patterns) = &self.exclude else { return false };
        patterns.matched_path_or_any_parents(file, false).is_ignore()
    }
}

/// Serde speaks of Rust's fields, variants and types.
fn in_plain_words(message: &str) -> String {
    message
        .replace("unknown field", "unknown key")
        .replace("unknown variant", "unknown level")
        .replace("expected u32", "expected a number such as `21`")
        .replace("expected a sequence", "expected a list such as `[\"build/**\"]`")
}
