//! One handler for each message of the protocol. Each takes its document before its first `await`.

use std::path::PathBuf;
use std::sync::Arc;

use analysis::{Cancel, Cancelled};
use serde_json::{Value, json};
use tower_lsp_server::LanguageServer;
use tower_lsp_server::gen_lsp_types::*;
use tower_lsp_server::jsonrpc::Result;

use super::abilities::Abilities;
use super::document::Document;
use super::session::Session;
use super::uri::path_of;
use super::workspace::Workspace;
use super::{
    actions, annotations, capabilities, configuration, editing, navigation, passes, publish,
    source, tokens,
};

pub struct Server(pub Arc<Session>);

impl Server {
    fn workspace(&self) -> Workspace {
        Workspace { open: self.0.documents(), index: self.0.index.clone() }
    }

    /// Answers a request about a position.
    pub async fn at<T: Send + 'static>(
        &self,
        place: TextDocumentPositionParams,
        query: impl FnOnce(&Document, usize) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let query = move |it: &Document| query(it, it.positions().offset(place.position));
        self.on(&place.text_document.uri, query).await
    }

    /// Answers a request that is too quick to cancel.
    async fn on<T: Send + 'static>(
        &self,
        uri: &Uri,
        query: impl FnOnce(&Document) -> Option<T> + Send + 'static,
    ) -> Result<Option<T>> {
        self.0.query(uri, move |document, _| Ok(query(document))).await
    }
}

impl LanguageServer for Server {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        for folder in folders(&json!(params)) {
            self.0.index.add_root(folder);
        }
        let abilities =
            self.0.abilities.get_or_init(|| Abilities::new(&json!(params.capabilities)));
        configuration::initialize(&self.0, &params.initialization_options.unwrap_or_default());
        #[cfg(unix)]
        if let Some(process_id) = params.process_id {
            super::parent::exit_with(process_id);
        }
        let result = json!({
            "capabilities": capabilities::offered_to(abilities),
            "serverInfo": { "name": "ll-analyzer", "version": env!("CARGO_PKG_VERSION") },
        });
        Ok(serde_json::from_value(result).expect("the capabilities follow the protocol"))
    }

    async fn initialized(&self, _: InitializedParams) {
        tokio::spawn(configuration::fetch(self.0.clone(), Value::Null));
        tokio::spawn(configuration::watch_projects(self.0.clone()));
        if self.0.abilities().registers_for_settings {
            let method = "workspace/didChangeConfiguration".to_owned();
            let registration = Registration { id: method.clone(), method, register_options: None };
            _ = self.0.client.register_capability(vec![registration]).await;
        }
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        tokio::spawn(configuration::fetch(self.0.clone(), params.settings));
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        for folder in params.event.removed.iter().filter_map(|folder| path_of(&folder.uri)) {
            self.0.index.remove_root(&folder);
        }
        for folder in params.event.added.iter().filter_map(|folder| path_of(&folder.uri)) {
            self.0.index.add_root(folder);
        }
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        if let Some(versions) = self.0.open(params.text_document) {
            tokio::spawn(publish::run(self.0.clone(), versions));
        }
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        self.0.change(params);
    }

    async fn did_save(&self, _: DidSaveTextDocumentParams) {}

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        self.0.close(&params.text_document.uri);
        self.0.index.scan_later();
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        let place = params.text_document_position_params;
        let prose = self.0.abilities().hover_prose;
        let query = move |document: &Document,
                          cancel: &Cancel|
              -> std::result::Result<_, Cancelled> {
            let offset = document.positions().offset(place.position);
            let hover = document.snapshot.hover(offset, cancel)?;
            let range = hover.as_ref().map(|hover| document.positions().range(&hover.range));
            let mut markup = hover.map(|hover| hover.markup).unwrap_or_default();
            markup.section(passes::remarks(document, offset));
            if markup.is_empty() {
                return Ok(None);
            }
            Ok(Some(Hover { contents: editing::content(document, markup, prose).into(), range }))
        };
        self.0.query_analyses(&place.text_document.uri, place.position, query).await
    }

    async fn goto_declaration(
        &self,
        params: DeclarationParams,
    ) -> Result<Option<DeclarationResponse>> {
        let found = self.at(params.text_document_position_params, navigation::declaration).await?;
        Ok(found.map(|location| Declaration::Location(location).into()))
    }

    async fn goto_definition(
        &self,
        params: DefinitionParams,
    ) -> Result<Option<DefinitionResponse>> {
        let (workspace, place) = (self.workspace(), params.text_document_position_params);
        let query = move |document: &Document, cancel: &Cancel| {
            let offset = document.positions().offset(place.position);
            let locations = match source::definition(document, offset) {
                Some(location) => vec![location],
                None => workspace.definitions(document, offset, cancel)?,
            };
            Ok((!locations.is_empty()).then(|| Definition::LocationList(locations).into()))
        };
        self.0.query(&place.text_document.uri, query).await
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        let (workspace, place) = (self.workspace(), params.text_document_position_params);
        let query = move |document: &Document, cancel: &Cancel| {
            let offset = document.positions().offset(place.position);
            workspace
                .references(document, offset, params.context.include_declaration, cancel)
                .map(Some)
        };
        self.0.query(&place.text_document.uri, query).await
    }

    async fn document_highlight(
        &self,
        params: DocumentHighlightParams,
    ) -> Result<Option<Vec<DocumentHighlight>>> {
        let place = params.text_document_position_params;
        self.at(place, |document, offset| Some(navigation::highlights(document, offset))).await
    }

    async fn prepare_rename(
        &self,
        place: TextDocumentPositionParams,
    ) -> Result<Option<PrepareRenameResult>> {
        let query = |document: &Document, offset| {
            let range = document.snapshot.renamable(offset);
            Some(range.map(|range| document.positions().range(&range).into()))
        };
        self.at(place, query).await?.transpose().map_err(editing::refusal)
    }

    async fn rename(&self, params: RenameParams) -> Result<Option<WorkspaceEdit>> {
        let versioned = self.0.abilities().versioned_edits;
        let query = move |document: &Document, offset| {
            let edits = document.snapshot.rename(offset, &params.new_name);
            Some(edits.map(|edits| editing::workspace_edit(document, edits, versioned)))
        };
        self.at(params.text_document_position_params, query)
            .await?
            .transpose()
            .map_err(editing::refusal)
    }

    async fn document_symbol(
        &self,
        params: DocumentSymbolParams,
    ) -> Result<Option<DocumentSymbolResponse>> {
        let client = *self.0.abilities();
        self.on(&params.text_document.uri, move |it| {
            Some(navigation::document_symbols(it, &client))
        })
        .await
    }

    async fn symbol(
        &self,
        params: WorkspaceSymbolParams,
    ) -> Result<Option<WorkspaceSymbolResponse>> {
        let (index, kinds) = (self.0.index.clone(), self.0.abilities().workspace_symbol_kinds);
        let query =
            move |open, _: &Cancel| Ok(Workspace { open, index }.symbols(&params.query, kinds));
        Ok(Some(self.0.query_all(query).await?.into()))
    }

    async fn folding_range(&self, params: FoldingRangeParams) -> Result<Option<Vec<FoldingRange>>> {
        let most = self.0.abilities().most_folds;
        self.on(&params.text_document.uri, move |it| Some(navigation::folds(it, most))).await
    }

    async fn selection_range(
        &self,
        params: SelectionRangeParams,
    ) -> Result<Option<Vec<SelectionRange>>> {
        self.on(&params.text_document.uri, move |document| {
            Some(params.positions.iter().map(|&at| navigation::selection(document, at)).collect())
        })
        .await
    }

    async fn prepare_call_hierarchy(
        &self,
        params: CallHierarchyPrepareParams,
    ) -> Result<Option<Vec<CallHierarchyItem>>> {
        self.at(params.text_document_position_params, |document, offset| {
            Some(vec![navigation::call_item(document, document.snapshot.callable(offset)?)])
        })
        .await
    }

    async fn incoming_calls(
        &self,
        params: CallHierarchyIncomingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyIncomingCall>>> {
        self.at(place_of(params.item), |document, offset| {
            let calls = navigation::calls(document, document.snapshot.callers(offset));
            Some(
                calls
                    .map(|(from, from_ranges)| CallHierarchyIncomingCall { from, from_ranges })
                    .collect(),
            )
        })
        .await
    }

    async fn outgoing_calls(
        &self,
        params: CallHierarchyOutgoingCallsParams,
    ) -> Result<Option<Vec<CallHierarchyOutgoingCall>>> {
        self.at(place_of(params.item), |document, offset| {
            let calls = navigation::calls(document, document.snapshot.callees(offset));
            Some(
                calls
                    .map(|(to, from_ranges)| CallHierarchyOutgoingCall { to, from_ranges })
                    .collect(),
            )
        })
        .await
    }

    async fn semantic_tokens_full(
        &self,
        params: SemanticTokensParams,
    ) -> Result<Option<SemanticTokens>> {
        self.on(&params.text_document.uri, |document| {
            let length = document.snapshot.text().len_bytes();
            (length <= tokens::LARGEST_WHOLE).then(|| tokens::tokens(document, 0..length))
        })
        .await
    }

    async fn semantic_tokens_range(
        &self,
        params: SemanticTokensRangeParams,
    ) -> Result<Option<SemanticTokens>> {
        self.on(&params.text_document.uri, move |document| {
            Some(tokens::tokens(document, document.positions().offsets(params.range)))
        })
        .await
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        let client = *self.0.abilities();
        let trigger = params.context.and_then(|context| context.trigger_character);
        self.at(params.text_document_position_params, move |document, offset| {
            // Only the second bracket of a capture opens the list.
            let before = offset.checked_sub(2).and_then(|it| document.snapshot.text().get_byte(it));
            if trigger.as_deref() == Some("[") && before != Some(b'[') {
                return None;
            }
            editing::completions(document, offset, &client).map(Into::into)
        })
        .await
    }

    async fn signature_help(&self, params: SignatureHelpParams) -> Result<Option<SignatureHelp>> {
        let (place, client) = (params.text_document_position_params, *self.0.abilities());
        self.at(place, move |it, offset| editing::signature_help(it, offset, &client)).await
    }

    async fn code_action(
        &self,
        params: CodeActionParams,
    ) -> Result<Option<Vec<CodeActionResponse>>> {
        let (uri, session) = (params.text_document.uri.clone(), self.0.clone());
        if actions::waits_for_analyses(&params.context) {
            session.analysed(&uri).await?;
        }
        let start = params.range.start;
        let query = move |document: &Document, cancel: &Cancel| {
            actions::list(&session, document, &params, cancel).map(Some)
        };
        self.0.query_analyses(&uri, start, query).await
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        actions::execute(&self.0, params).await.map(|()| None)
    }

    async fn code_action_resolve(&self, action: CodeAction) -> Result<CodeAction> {
        actions::resolve(&self.0, action).await
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        annotations::inlay_hints(&self.0, params).await
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        annotations::lenses(&self.0, params).await
    }

    async fn formatting(&self, params: DocumentFormattingParams) -> Result<Option<Vec<TextEdit>>> {
        self.on(&params.text_document.uri, |document| {
            Some(document.positions().edits(document.snapshot.format(0..usize::MAX)))
        })
        .await
    }

    async fn range_formatting(
        &self,
        params: DocumentRangeFormattingParams,
    ) -> Result<Option<Vec<TextEdit>>> {
        self.on(&params.text_document.uri, move |document| {
            let start = Position { character: 0, ..params.range.start };
            let range = document.positions().offsets(Range { start, ..params.range });
            Some(document.positions().edits(document.snapshot.format(range)))
        })
        .await
    }
}

fn place_of(item: CallHierarchyItem) -> TextDocumentPositionParams {
    let text_document = TextDocumentIdentifier { uri: item.uri };
    TextDocumentPositionParams { text_document, position: item.selection_range.start }
}

/// The folders of the workspace, from the parameters of `initialize`.
fn folders(params: &Value) -> Vec<PathBuf> {
    let listed = params["workspaceFolders"].as_array().into_iter().flatten();
    let uris = listed.map(|folder| &folder["uri"]).chain([&params["rootUri"]]);
    uris.filter_map(|uri| path_of(&uri.as_str()?.into())).collect()
}
