//! A diagnostic as the client gets it.

use analysis::{Code, Diagnostic};
use tower_lsp_server::gen_lsp_types as lsp;

use super::abilities::Abilities;
use super::document::Document;
use crate::project::Level;
use crate::render::harmless;

const MOST_RELATED: usize = 20;

/// `None` if the user has turned its code off.
pub fn convert(
    document: &Document,
    diagnostic: &Diagnostic,
    client: &Abilities,
) -> Option<lsp::Diagnostic> {
    let severity = match document.settings.level(diagnostic) {
        Level::Error => lsp::DiagnosticSeverity::Error,
        Level::Warning => lsp::DiagnosticSeverity::Warning,
        Level::Info => lsp::DiagnosticSeverity::Information,
        Level::Hint => lsp::DiagnosticSeverity::Hint,
        Level::Off => return None,
    };
    let related = diagnostic.related.iter().take(MOST_RELATED).map(|related| {
        let (location, message) =
            (document.location(&related.range), harmless(&related.message).into_owned());
        lsp::DiagnosticRelatedInformation { location, message }
    });
    let is_faded = client.fades_unnecessary && diagnostic.code == Code::DeadCode;
    let has_related = client.shows_related && !diagnostic.related.is_empty();
    Some(lsp::Diagnostic {
        range: document.positions().range(&diagnostic.range),
        severity: Some(severity),
        code: Some(diagnostic.code.as_str().to_owned().into()),
        source: Some("ll-analyzer".into()),
        message: harmless(&diagnostic.message).into_owned().into(),
        tags: is_faded.then(|| vec![lsp::DiagnosticTag::Unnecessary]),
        related_information: has_related.then(|| related.collect()),
        ..lsp::Diagnostic::default()
    })
}
