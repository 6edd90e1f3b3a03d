//! Code actions. For a client that can resolve them, an action's edits are worked out only when
//! it is chosen, and only for the version that it was offered in.

use analysis::{Action, Cancel, Cancelled, Change, CodeAction, Refusal};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tower_lsp_server::gen_lsp_types as lsp;
use tower_lsp_server::jsonrpc::{Error, Result as Response};

use super::abilities::ActionForm;
use super::document::Document;
use super::session::Session;
use super::{diagnostic, editing, refinement};

/// With the action's title, this finds it again.
#[derive(Serialize, Deserialize)]
struct Origin {
    uri: lsp::Uri,
    version: i32,
    range: lsp::Range,
}

/// The command that carries an action, for a client that takes no other form.
pub const APPLY: &str = "ll-analyzer.applyAction";

const LARGEST_EAGERLY_REDUCED: usize = 1 << 20;
const OUTDATED: &str = "The file has changed since this action was offered";

pub fn list(
    session: &Session,
    document: &Document,
    params: &lsp::CodeActionParams,
    cancel: &Cancel,
) -> Result<Vec<lsp::CodeActionResponse>, Cancelled> {
    let actions = match session.abilities().action_form {
        ActionForm::None => Vec::new(),
        ActionForm::Command => {
            let actions = offered(session, document, params, cancel)?.into_iter();
            actions.map(|action| as_command(action).into()).collect()
        }
        ActionForm::Literal => {
            offered(session, document, params, cancel)?.into_iter().map(Into::into).collect()
        }
    };
    Ok(actions)
}

fn offered(
    session: &Session,
    document: &Document,
    params: &lsp::CodeActionParams,
    cancel: &Cancel,
) -> Result<Vec<lsp::CodeAction>, Cancelled> {
    let abilities = session.abilities();
    let origin =
        Origin { uri: document.uri.clone(), version: document.version, range: params.range };
    let range = document.positions().offsets(params.range);
    let is_complete = document.snapshot.is_warm_at(range.start);
    // They apply on every line, so they must not light the bulb, nor be worked out in a large file.
    let lists_reductions = params.context.trigger_kind
        != Some(lsp::CodeActionTriggerKind::Automatic)
        && (abilities.resolves_edits
            || document.snapshot.text().len_bytes() <= LARGEST_EAGERLY_REDUCED);
    let mut actions = Vec::new();
    let mut offers = refinement::quick_fixes(document, &range, cancel)?;
    offers.extend(document.snapshot.code_actions(range.clone(), cancel)?);
    let is_wanted = |kind: &str| {
        let is_under = |base: &lsp::CodeActionKind| {
            let base = base.to_string();
            base.is_empty() || kind == base || kind.starts_with(&format!("{base}."))
        };
        params.context.only.as_ref().is_none_or(|only| only.iter().any(is_under))
    };
    for offered in offers {
        let kind = kind(&offered);
        if !is_wanted(&kind) {
            continue;
        }
        if offered.action.is_some_and(Action::shrinks_tests) && !lists_reductions {
            continue;
        }
        let fixed =
            offered.fixes.and_then(|fixed| diagnostic::convert(document, &fixed, abilities));
        let mut action = lsp::CodeAction {
            title: offered.title,
            kind: Some(kind.into()),
            diagnostics: fixed.map(|fixed| vec![fixed]),
            is_preferred: (abilities.prefers_actions && offered.is_preferred).then_some(true),
            ..Default::default()
        };
        if abilities.resolves_edits && matches!(offered.change, Change::Command(_)) {
            action.data = Some(json!(origin));
        } else {
            match edit(document, offered.change, abilities.versioned_edits, cancel)? {
                Ok(Resolved { edit, stale_checks }) => {
                    action.edit = Some(edit);
                    if let Some(notice) = stale_checks {
                        action.command =
                            abilities.updates_checks.then(|| update_offer(&document.uri, &notice));
                        action.title += " (check lines may go stale)";
                    }
                }
                Err(reason) if abilities.shows_disabled_actions => {
                    action.disabled = Some(lsp::CodeActionDisabled { reason });
                }
                Err(_) => continue,
            }
        }
        actions.push(action);
    }
    if abilities.has_extension && is_wanted(refinement::DEBUG_KIND) {
        actions.extend(refinement::debug_actions(document, &range));
    }
    if !is_complete && params.context.only.is_none() {
        actions.push(unfinished_notice());
    }
    Ok(actions)
}

fn as_command(action: lsp::CodeAction) -> lsp::Command {
    if let (None, Some(command)) = (&action.edit, &action.command) {
        return command.clone();
    }
    let (title, arguments) = (action.title.clone(), Some(vec![json!(action)]));
    lsp::Command { title, command: APPLY.into(), arguments, ..Default::default() }
}

/// Carries out what `as_command` has made.
pub async fn execute(session: &Session, params: lsp::ExecuteCommandParams) -> Response<()> {
    let (APPLY, Some([action])) = (&*params.command, params.arguments.as_deref()) else {
        return Err(Error::invalid_params(format!(
            "the one command is `{APPLY}`, with one action"
        )));
    };
    let action = lsp::CodeAction::deserialize(action)
        .map_err(|error| Error::invalid_params(error.to_string()))?;
    let Some(edit) = resolve(session, action).await?.edit else { return Ok(()) };
    let outcome = session.client.apply_edit(edit).await?;
    if !outcome.applied {
        let reason = outcome.failure_reason.unwrap_or("The editor did not apply the edit".into());
        return Err(editing::refusal(reason));
    }
    Ok(())
}

/// An entry that does nothing. VS Code's menu would hide a disabled one.
fn unfinished_notice() -> lsp::CodeAction {
    lsp::CodeAction {
        title: "The analyses are still running; their actions are not listed yet".into(),
        kind: Some("quickfix".to_owned().into()),
        edit: Some(lsp::WorkspaceEdit::default()),
        ..Default::default()
    }
}

/// Whether to wait for the analyses: the editor asks by itself, or for a kind that only they offer.
pub fn waits_for_analyses(context: &lsp::CodeActionContext) -> bool {
    let is_automatic = context.trigger_kind == Some(lsp::CodeActionTriggerKind::Automatic);
    let mut kinds = context.only.iter().flatten().map(ToString::to_string);
    is_automatic && context.diagnostics.is_empty()
        || kinds.any(|kind| kind.starts_with("refactor") || kind.starts_with("quickfix."))
}

/// Editors find an action by this, so it stays the same when a title is reworded.
fn kind(offered: &CodeAction) -> String {
    let base = if offered.fixes.is_some() { "quickfix" } else { "refactor" };
    offered.action.map_or_else(|| base.to_owned(), |action| format!("{base}.{action}"))
}

pub async fn resolve(session: &Session, action: lsp::CodeAction) -> Response<lsp::CodeAction> {
    let Some(origin) = action.data.as_ref().and_then(|data| Origin::deserialize(data).ok()) else {
        return Ok(action);
    };
    let (title, versioned) = (action.title.clone(), session.abilities().versioned_edits);
    let query = move |document: &Document, cancel: &Cancel| {
        if document.version != origin.version {
            return Ok(None);
        }
        let offered =
            document.snapshot.code_actions(document.positions().offsets(origin.range), cancel)?;
        let chosen = offered.into_iter().find(|offered| offered.title == title);
        chosen.map(|chosen| edit(document, chosen.change, versioned, cancel)).transpose()
    };
    let resolved = session.query(&origin.uri, query).await?.unwrap_or_else(|| Err(OUTDATED.into()));
    let Resolved { edit, stale_checks } = resolved.map_err(editing::refusal)?;
    let mut command = None;
    match stale_checks {
        Some(notice) if session.abilities().updates_checks => {
            command = Some(update_offer(&origin.uri, &notice))
        }
        Some(notice) => session.warn(format!(
            "After this action, {notice}; `ll-analyzer test --update` writes them anew."
        )),
        None => {}
    }
    Ok(lsp::CodeAction { edit: Some(edit), command, ..action })
}

/// An editor runs it after the edit.
fn update_offer(uri: &lsp::Uri, notice: &str) -> lsp::Command {
    lsp::Command {
        title: "Update checks".into(),
        command: "ll-analyzer.offerCheckUpdate".into(),
        arguments: Some(vec![json!(uri), json!(notice)]),
        ..Default::default()
    }
}

struct Resolved {
    edit: lsp::WorkspaceEdit,
    /// Which check lines it may make stale.
    stale_checks: Option<String>,
}

/// The edit, or why there is none.
fn edit(
    document: &Document,
    change: Change,
    versioned: bool,
    cancel: &Cancel,
) -> Result<Result<Resolved, String>, Cancelled> {
    let is_action = matches!(change, Change::Command(_));
    let edits = match change {
        Change::Edits(edits) => Ok(edits),
        Change::Refused(reason) => Err(reason),
        Change::Command(command) => match document.snapshot.apply(&command, cancel) {
            Err(Refusal::Cancelled) => return Err(Cancelled),
            outcome => outcome.map_err(|refusal| format!("Not applied: {refusal}")),
        },
        _ => Err("This server cannot apply it".into()),
    };
    Ok(edits.map(|edits| Resolved {
        stale_checks: if is_action { document.snapshot.stale_checks(&edits) } else { None },
        edit: editing::workspace_edit(document, edits, versioned),
    }))
}
