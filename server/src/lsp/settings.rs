//! What the user has set.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use analysis::{Code, Diagnostic, Options, RefinementLimits, Version};
use serde::{Deserialize, Deserializer, de};

use crate::project::{Level, Project, SourceMap};
use crate::tools::Z3;

/// The section `ll-analyzer` of the client's configuration. `docs/editors.md` lists its keys.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    pub llvm: Llvm,
    pub diagnostics: Diagnostics,
    pub inlay_hints: InlayHints,
    pub code_lens: CodeLens,
    pub source_map: SourceMap,
    pub refinement: Refinement,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default)]
pub struct Refinement {
    pub solver: Option<PathBuf>,
    /// In seconds, for each pair.
    pub timeout: u16,
    pub unroll: Option<u32>,
}

impl Default for Refinement {
    fn default() -> Refinement {
        Refinement { solver: None, timeout: 10, unroll: None }
    }
}

impl Refinement {
    /// A solver that is named and is not there counts as none. A relative path could lead into the project.
    pub fn solver(&self) -> Option<Z3> {
        Z3::find(self.solver.as_deref().filter(|path| path.is_absolute())).ok().flatten()
    }

    pub fn limits(&self) -> RefinementLimits {
        RefinementLimits { timeout: Duration::from_secs(self.timeout.into()), unroll: self.unroll }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Llvm {
    #[serde(deserialize_with = "version")]
    pub version: Option<Version>,
}

fn version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Version>, D::Error> {
    let number = Option::<u32>::deserialize(deserializer)?;
    number.map(|number| number.to_string().parse().map_err(de::Error::custom)).transpose()
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Diagnostics {
    /// By diagnostic code.
    pub levels: HashMap<String, Level>,
    pub max_hints: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct InlayHints {
    pub loops: bool,
    pub attributes: bool,
    pub ranges: bool,
    pub source_lines: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct CodeLens {
    pub similar_regions: bool,
    pub cfg: bool,
}

impl Default for Diagnostics {
    fn default() -> Diagnostics {
        Diagnostics { levels: HashMap::new(), max_hints: 500 }
    }
}

impl Default for InlayHints {
    fn default() -> InlayHints {
        InlayHints { loops: true, attributes: false, ranges: false, source_lines: false }
    }
}

impl Settings {
    pub fn options(&self) -> Options {
        Options { llvm: self.llvm.version }
    }

    pub fn level(&self, diagnostic: &Diagnostic) -> Level {
        let chosen = self.diagnostics.levels.get(diagnostic.code.as_str());
        chosen.copied().unwrap_or(diagnostic.severity.into())
    }

    /// What is wrong with each key of `diagnostics.levels` that is no code.
    pub fn unknown_codes(&self) -> impl Iterator<Item = String> {
        self.diagnostics.levels.keys().filter_map(|word| Code::named(word).err())
    }

    /// The settings for a file of a project, which fills in what the user has left alone.
    pub fn within(&self, project: &Project) -> Settings {
        let mut settings = self.clone();
        settings.llvm.version = self.llvm.version.or(project.llvm);
        for (code, level) in &project.levels {
            settings.diagnostics.levels.entry(code.as_str().to_owned()).or_insert(*level);
        }
        for (from, to) in &project.source_map.0 {
            settings.source_map.0.entry(from.clone()).or_insert_with(|| to.clone());
        }
        settings
    }
}
