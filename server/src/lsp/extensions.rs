//! One handler for each request of our own. `docs/editors.md` and `docs/passes.md` describe them.

use analysis::Cancel;
use serde_json::Value;
use tower_lsp_server::LspServiceBuilder;
use tower_lsp_server::gen_lsp_types::{Location, TextDocumentPositionParams};
use tower_lsp_server::jsonrpc::Result;

use super::document::Document;
use super::handlers::Server;
use super::{editing, graph, passes, source};
use crate::passes::Pane;

pub fn add_requests(service: LspServiceBuilder<Server>) -> LspServiceBuilder<Server> {
    service
        .custom_method("ll-analyzer/cfg", Server::graph)
        .custom_method("ll-analyzer/source", Server::source)
        .custom_method("ll-analyzer/instructions", Server::instructions)
        .custom_method("ll-analyzer/history", Server::history)
        .custom_method("ll-analyzer/step", Server::step)
        .custom_method("ll-analyzer/provenance", Server::provenance)
        .custom_method("ll-analyzer/extractDump", Server::extract_dump)
        .custom_method("ll-analyzer/compare", Server::compare)
        .custom_method("ll-analyzer/pipeline", Server::pipeline)
}

impl Server {
    async fn graph(&self, params: graph::Params) -> Result<Option<Value>> {
        let (uri, position) = (params.text_document.uri.clone(), params.position);
        let query = move |it: &Document, cancel: &Cancel| graph::answer(it, &params, cancel);
        self.0.query_analyses(&uri, position, query).await
    }

    async fn source(
        &self,
        place: TextDocumentPositionParams,
    ) -> Result<Option<Vec<source::Frame>>> {
        self.at(place, |document, offset| Some(source::frames(document, offset))).await
    }

    async fn instructions(&self, place: TextDocumentPositionParams) -> Result<Vec<Location>> {
        self.0.query_all(move |open, cancel| source::instructions(&open, &place, cancel)).await
    }

    async fn history(&self, params: passes::HistoryParams) -> Result<Option<Value>> {
        let uri = params.text_document.uri.clone();
        passes::wait_for_history(&self.0, &uri).await?;
        self.0.query(&uri, move |document, cancel| passes::history(document, &params, cancel)).await
    }

    async fn step(&self, params: passes::StepParams) -> Result<Option<Value>> {
        let (uri, validates) = (params.text_document.uri.clone(), params.validate);
        let answer = self.0.query(&uri, move |it, cancel| passes::step(it, &params, cancel)).await;
        if validates {
            self.0.refresh_annotations();
        }
        answer
    }

    async fn provenance(&self, place: TextDocumentPositionParams) -> Result<Option<Value>> {
        let uri = place.text_document.uri;
        passes::wait_for_history(&self.0, &uri).await?;
        self.0.query(&uri, move |it, cancel| passes::provenance(it, place.position, cancel)).await
    }

    async fn extract_dump(&self, place: TextDocumentPositionParams) -> Result<Option<String>> {
        let query = move |document: &Document, cancel: &Cancel| {
            let offset = document.positions().offset(place.position);
            document.snapshot.extract_dump(offset, cancel).map(Some)
        };
        self.0.query(&place.text_document.uri, query).await?.transpose().map_err(editing::refusal)
    }

    async fn compare(&self, params: passes::CompareParams) -> Result<Option<Value>> {
        let uri = params.text_document.uri.clone();
        let query =
            move |it: &Document, cancel: &Cancel| passes::compare(it, &params, cancel).map(Some);
        self.0.query(&uri, query).await?.transpose().map_err(editing::refusal)
    }

    async fn pipeline(&self, params: passes::PipelineParams) -> Result<Option<Pane>> {
        let uri = params.text_document.uri.clone();
        self.0
            .query(&uri, move |document, cancel| passes::pipeline(document, &params, cancel))
            .await
    }
}
