//! The files that a command's `PATH…` stands for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::anyhow;

use super::file::name_of;
use crate::project::{self, Project, Projects};
use crate::render::one_line;

pub struct Input {
    pub path: PathBuf,
    pub project: Arc<Project>,
}

/// A file that is named is always taken. A folder that cannot be read is one error in the list, and
/// a faulty `ll-analyzer.toml` fails the whole.
pub fn inputs(paths: &[PathBuf]) -> anyhow::Result<Vec<anyhow::Result<Input>>> {
    let (mut projects, mut inputs) = (Projects::default(), Vec::new());
    for path in paths {
        if path.is_dir() {
            inputs.extend(inputs_in(path, &mut projects)?);
        } else {
            inputs.push(Ok(Input { project: projects.of(path)?, path: path.clone() }));
        }
    }
    Ok(inputs)
}

fn inputs_in(folder: &Path, projects: &mut Projects) -> anyhow::Result<Vec<anyhow::Result<Input>>> {
    let mut inputs = Vec::new();
    for found in project::ir_files(folder, None) {
        match found {
            Ok(path) if projects.excludes(&path)? => {}
            Ok(path) => inputs.push(Ok(Input { project: projects.of(&path)?, path })),
            Err(error) => inputs.push(Err(anyhow!(one_line(&error.to_string())))),
        }
    }
    if inputs.is_empty() {
        let name = name_of(folder);
        super::note(&format!(
            "{name} holds no `.ll` file that `.gitignore` and `exclude` leave in"
        ));
    }
    Ok(inputs)
}
