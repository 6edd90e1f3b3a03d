//! What the server offers to a client.

use serde_json::{Value, json};
use tower_lsp_server::gen_lsp_types::TextDocumentSyncKind;

use super::abilities::{Abilities, ActionForm};
use super::positions::Encoding;
use super::{actions, tokens};

pub fn offered_to(client: &Abilities) -> Value {
    let mut offered = json!({
        "positionEncoding": if client.encoding == Encoding::Utf8 { "utf-8" } else { "utf-16" },
        "textDocumentSync": { "openClose": true, "change": TextDocumentSyncKind::Incremental },
        "hoverProvider": true,
        "declarationProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "documentHighlightProvider": true,
        "renameProvider": true,
        "documentSymbolProvider": true,
        "workspaceSymbolProvider": true,
        "foldingRangeProvider": true,
        "selectionRangeProvider": true,
        "callHierarchyProvider": true,
        "semanticTokensProvider": { "legend": tokens::legend(), "full": true, "range": true },
        "completionProvider": { "triggerCharacters": ["%", "@", "!", "#", "$", "["] },
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        "inlayHintProvider": true,
        "documentFormattingProvider": true,
        "documentRangeFormattingProvider": true,
        "workspace": { "workspaceFolders": { "supported": true, "changeNotifications": true } },
    });
    if client.prepares_rename {
        offered["renameProvider"] = json!({ "prepareProvider": true });
    }
    if client.has_extension {
        offered["codeLensProvider"] = json!({});
    }
    match client.action_form {
        ActionForm::Literal => {
            offered["codeActionProvider"] =
                json!({ "codeActionKinds": ["quickfix", "refactor"], "resolveProvider": true });
        }
        ActionForm::Command => {
            offered["codeActionProvider"] = json!(true);
            offered["executeCommandProvider"] = json!({ "commands": [actions::APPLY] });
        }
        ActionForm::None => {}
    }
    offered
}
