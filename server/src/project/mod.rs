//! What a repository says about its files: `ll-analyzer.toml`, `.gitignore`, and where sources are.
//!
//! Nothing here names a program. The command line and the server read a project in the same way.

mod file;
mod level;
mod source_map;
mod walk;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::file::Project;
pub use self::level::Level;
pub use self::source_map::SourceMap;
pub use self::walk::{ir_files, root_of};

/// The projects of many files. Each folder is looked at once.
#[derive(Default)]
pub struct Projects {
    /// With the folder's real path.
    by_folder: HashMap<PathBuf, (PathBuf, Arc<Project>)>,
    by_settings_file: HashMap<PathBuf, Arc<Project>>,
}

impl Projects {
    /// The nearest `ll-analyzer.toml` above a file, or else the defaults.
    pub fn of(&mut self, file: &Path) -> anyhow::Result<Arc<Project>> {
        Ok(self.look_up(file)?.1)
    }

    pub fn excludes(&mut self, file: &Path) -> anyhow::Result<bool> {
        let (folder, project) = self.look_up(file)?;
        Ok(project.excludes(&folder.join(file.file_name().unwrap_or_default())))
    }

    fn look_up(&mut self, file: &Path) -> anyhow::Result<(PathBuf, Arc<Project>)> {
        let folder = file.parent().unwrap_or(file);
        if let Some(known) = self.by_folder.get(folder) {
            return Ok(known.clone());
        }
        // Only the real path says what is above `../a.ll`. A folder that is not there has no settings.
        let real = Path::new(".").join(folder).canonicalize().unwrap_or_default();
        let mut candidates =
            real.ancestors().filter(|it| it.has_root()).map(|it| it.join(file::NAME));
        let project = match candidates.find(|candidate| candidate.is_file()) {
            Some(path) => self.read(path)?,
            None => Arc::default(),
        };
        self.by_folder.insert(folder.to_owned(), (real.clone(), project.clone()));
        Ok((real, project))
    }

    fn read(&mut self, path: PathBuf) -> anyhow::Result<Arc<Project>> {
        if let Some(known) = self.by_settings_file.get(&path) {
            return Ok(known.clone());
        }
        let project = Arc::new(Project::read(&path)?);
        self.by_settings_file.insert(path, project.clone());
        Ok(project)
    }
}
