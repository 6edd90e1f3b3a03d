//! What the client can do, as its capabilities say.

use serde_json::Value;

use super::positions::Encoding;

/// How the client shows rich text. Editors in a terminal leave a Markdown table unaligned.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Prose {
    #[default]
    Plain,
    Markdown,
    MarkdownWithTables,
}

/// How the client takes a code action.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ActionForm {
    /// It takes only commands, and lets no command edit a file.
    #[default]
    None,
    /// As a command, which the server carries out with `workspace/applyEdit`.
    Command,
    Literal,
}

/// The kinds of symbol or of completion that the client knows, one bit for each number.
#[derive(Clone, Copy, Debug)]
pub struct Kinds(u32);

/// A client that lists none knows the 18 of the protocol's first version.
impl Default for Kinds {
    fn default() -> Kinds {
        Kinds((1..=18).map(|number| 1 << number).sum())
    }
}

impl Kinds {
    fn listed(numbers: &[Value]) -> Kinds {
        let numbers = numbers.iter().filter_map(Value::as_u64).filter(|&number| number < 32);
        Kinds(numbers.fold(0, |bits, number| bits | 1 << number))
    }

    /// `newer` if the client knows it, and else one of the first version's kinds.
    pub fn choose<K: Copy + Into<u32>>(self, newer: K, older: K) -> K {
        if self.0 & 1 << newer.into() != 0 { newer } else { older }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Abilities {
    pub encoding: Encoding,
    pub hover_prose: Prose,
    pub completion_prose: Prose,
    pub completion_kinds: Kinds,
    pub parameter_offsets: bool,
    pub nested_symbols: bool,
    pub document_symbol_kinds: Kinds,
    pub workspace_symbol_kinds: Kinds,
    pub most_folds: Option<usize>,
    pub prepares_rename: bool,
    pub fades_unnecessary: bool,
    pub shows_related: bool,
    pub action_form: ActionForm,
    /// Whether an action's edit can wait until the action is chosen.
    pub resolves_edits: bool,
    pub shows_disabled_actions: bool,
    pub prefers_actions: bool,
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
        let get = |path: &str| capabilities.pointer(path).unwrap_or(&Value::Null);
        let has = |path| *get(path) == true;
        let list = |path| get(path).as_array().map_or(&[][..], Vec::as_slice);
        let kinds = |path| get(path).as_array().map(|it| Kinds::listed(it)).unwrap_or_default();
        // The formats are in the order that the client prefers.
        let prose = |path| match list(path).first().and_then(Value::as_str) {
            Some("markdown") if get("/general/markdown/parser") == "marked" => {
                Prose::MarkdownWithTables
            }
            Some("markdown") => Prose::Markdown,
            _ => Prose::Plain,
        };
        let has_utf8 = list("/general/positionEncodings").contains(&"utf-8".into());
        let action_form = if get("/textDocument/codeAction/codeActionLiteralSupport").is_object() {
            ActionForm::Literal
        } else if has("/workspace/applyEdit") {
            ActionForm::Command
        } else {
            ActionForm::None
        };
        let resolves_literals = has("/textDocument/codeAction/dataSupport")
            && list("/textDocument/codeAction/resolveSupport/properties").contains(&"edit".into());
        let most_folds = get("/textDocument/foldingRange/rangeLimit").as_u64();
        Abilities {
            encoding: if has_utf8 { Encoding::Utf8 } else { Encoding::Utf16 },
            hover_prose: prose("/textDocument/hover/contentFormat"),
            completion_prose: prose("/textDocument/completion/completionItem/documentationFormat"),
            completion_kinds: kinds("/textDocument/completion/completionItemKind/valueSet"),
            parameter_offsets: has(
                "/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport",
            ),
            nested_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
            document_symbol_kinds: kinds("/textDocument/documentSymbol/symbolKind/valueSet"),
            workspace_symbol_kinds: kinds("/workspace/symbol/symbolKind/valueSet"),
            most_folds: most_folds.map(|limit| limit as usize),
            prepares_rename: has("/textDocument/rename/prepareSupport"),
            fades_unnecessary: list("/textDocument/publishDiagnostics/tagSupport/valueSet")
                .contains(&1.into()),
            shows_related: has("/textDocument/publishDiagnostics/relatedInformation"),
            action_form,
            resolves_edits: resolves_literals || action_form == ActionForm::Command,
            shows_disabled_actions: action_form == ActionForm::Literal
                && has("/textDocument/codeAction/disabledSupport"),
            prefers_actions: has("/textDocument/codeAction/isPreferredSupport"),
            versioned_edits: has("/workspace/workspaceEdit/documentChanges"),
            gives_configuration: has("/workspace/configuration"),
            registers_for_settings: has("/workspace/didChangeConfiguration/dynamicRegistration"),
            shows_progress: has("/window/workDoneProgress"),
            refreshes_tokens: has("/workspace/semanticTokens/refreshSupport"),
            refreshes_hints: has("/workspace/inlayHint/refreshSupport"),
            refreshes_lenses: has("/workspace/codeLens/refreshSupport"),
            has_extension: has("/experimental/llAnalyzer"),
            updates_checks: has("/experimental/llAnalyzerTests"),
        }
    }
}
