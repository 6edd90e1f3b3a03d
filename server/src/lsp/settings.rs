//! What the user has set, and what the client can do.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use analysis::{Code, Diagnostic, Options, RefinementLimits, Version};
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use super::positions::Encoding;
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
    /// Reads the section, or a configuration that holds it.
    pub fn parse(value: &Value) -> serde_json::Result<Settings> {
        let section = value.get("ll-analyzer").unwrap_or(value);
        Ok(Option::deserialize(section)?.unwrap_or_default())
    }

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

/// How the client shows rich text. Editors in a terminal leave a Markdown table unaligned.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Prose {
    #[default]
    Plain,
    Markdown,
    MarkdownWithTables,
}

#[derive(Clone, Debug, Default)]
pub struct Abilities {
    pub encoding: Encoding,
    pub prose: Prose,
    pub nested_symbols: bool,
    pub resolves_edits: bool,
    pub shows_disabled_actions: bool,
    pub versioned_edits: bool,
    pub gives_configuration: bool,
    pub registers_for_settings: bool,
    pub shows_progress: bool,
    pub refreshes_tokens: bool,
    pub refreshes_hints: bool,
    pub refreshes_lenses: bool,
    /// Whether it has the commands `ll-analyzer.showCfg` and `ll-analyzer.outline`, and takes
    /// `ll-analyzer/status`. Our own extensions do.
    pub has_extension: bool,
    /// Whether it has the command `ll-analyzer.offerCheckUpdate`.
    pub updates_checks: bool,
}

impl Abilities {
    pub fn new(capabilities: &Value) -> Abilities {
        let has = |path| capabilities.pointer(path) == Some(&Value::Bool(true));
        let lists = |path, wanted: &str| {
            let list = capabilities.pointer(path).and_then(Value::as_array);
            list.is_some_and(|list| list.iter().any(|entry| entry == wanted))
        };
        let has_utf8 = lists("/general/positionEncodings", "utf-8");
        Abilities {
            encoding: if has_utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
            prose: match capabilities.pointer("/general/markdown/parser").and_then(Value::as_str) {
                _ if !lists("/textDocument/hover/contentFormat", "markdown") => Prose::Plain,
                Some("marked") => Prose::MarkdownWithTables,
                _ => Prose::Markdown,
            },
            nested_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            resolves_edits: lists("/textDocument/codeAction/resolveSupport/properties", "edit"),
            shows_disabled_actions: has("/textDocument/codeAction/disabledSupport"),
            versioned_edits: has("/workspace/workspaceEdit/documentChanges"),
            gives_configuration: has("/workspace/configuration"),
            registers_for_settings: has("/workspace/didChangeConfiguration/dynamicRegistration"),
            shows_progress: has("/window/workDoneProgress"),
            refreshes_tokens: has("/workspace/semanticTokens/refreshSupport"),
            refreshes_hints: has("/workspace/inlayHint/refreshSupport"),
            refreshes_lenses: has("/workspace/codeLens/refreshSupport"),
            updates_checks: has("/experimental/llAnalyzerTests"),
            has_extension: has("/experimental/llAnalyzer"),
        }
    }
}
