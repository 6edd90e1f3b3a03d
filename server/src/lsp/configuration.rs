//! Where the settings come from: `initializationOptions`, the client's configuration on top of
//! those, and each document's `ll-analyzer.toml`.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;
use tower_lsp_server::gen_lsp_types::ConfigurationItem;

use super::session::{Session, project_of};
use super::settings::Settings;
use crate::project::Projects;

const SECTION: &str = "ll-analyzer";

/// How often `ll-analyzer.toml` is looked at. Not every editor can watch a file, and none watches
/// above its workspace.
const PROJECT_INTERVAL: Duration = Duration::from_secs(1);

pub fn initialize(session: &Session, options: &Value) {
    if let Some(accepted) = configure(session, options) {
        _ = session.initial_settings.set(accepted);
    }
}

/// Asks the client for its configuration. `sent` is for one that has none to give.
pub async fn fetch(session: Arc<Session>, sent: Value) {
    let mut sections = Vec::new();
    if session.abilities().gives_configuration {
        let item = ConfigurationItem { scope_uri: None, section: Some(SECTION.into()) };
        sections = session.client.configuration(vec![item]).await.unwrap_or_default();
    }
    if let Some(configuration) = sections.into_iter().chain([sent]).find(Value::is_object) {
        configure(&session, &configuration);
    }
}

/// Takes our section, or a configuration that holds it. Gives all that is now set, unless it is faulty.
fn configure(session: &Session, configuration: &Value) -> Option<Value> {
    let mut values = session.initial_settings.get().cloned().unwrap_or_default();
    lay_over(&mut values, configuration.get(SECTION).unwrap_or(configuration));
    match Option::<Settings>::deserialize(&values) {
        Ok(settings) => {
            session.set_settings(settings.unwrap_or_default());
            Some(values)
        }
        Err(error) => {
            session.warn(format!("ll-analyzer keeps its settings: in the new ones, {error}"));
            None
        }
    }
}

/// A null sets nothing. Nor does an empty list, which is how Lua writes an empty table.
fn lay_over(base: &mut Value, top: &Value) {
    let is_set = |value: &Value| !value.is_null() && *value != Value::Array(Vec::new());
    match top {
        Value::Object(entries) => {
            if !base.is_object() {
                *base = Value::Object(Default::default());
            }
            for (key, value) in entries.iter().filter(|(_, value)| is_set(value)) {
                lay_over(&mut base[key], value);
            }
        }
        _ if is_set(top) => *base = top.clone(),
        _ => {}
    }
}

/// Keeps each open document's project current. A fault is reported once, and the last good
/// settings stay until it is repaired.
pub async fn watch_projects(session: Arc<Session>) {
    let mut reported = BTreeSet::new();
    loop {
        tokio::time::sleep(PROJECT_INTERVAL).await;
        let uris = session.documents().into_iter().map(|document| document.uri).collect_vec();
        let read = move || {
            let mut projects = Projects::default();
            uris.into_iter().map(|uri| (project_of(&uri, &mut projects), uri)).collect_vec()
        };
        let (mut faults, mut has_changed) = (BTreeSet::new(), false);
        for (project, uri) in tokio::task::spawn_blocking(read).await.unwrap_or_default() {
            match project {
                Ok(project) => has_changed |= session.set_project(&uri, project),
                Err(fault) => _ = faults.insert(format!("{fault:#}")),
            }
        }
        for fault in faults.difference(&reported) {
            session.warn(format!("ll-analyzer cannot use its settings file: {fault}"));
        }
        reported = faults;
        if has_changed {
            session.refresh_annotations();
        }
    }
}
