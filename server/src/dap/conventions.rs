//! How the editor counts lines and names files, as it says in `initialize`.

use serde::Deserialize;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Conventions {
    lines_start_at1: Option<bool>,
    columns_start_at1: Option<bool>,
    path_format: Option<PathFormat>,
    supports_variable_type: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum PathFormat {
    Uri,
    /// The protocol leaves the list of formats open.
    #[serde(other)]
    Path,
}

impl Conventions {
    pub fn first_line(self) -> usize {
        self.lines_start_at1.unwrap_or(true).into()
    }

    pub fn first_column(self) -> usize {
        self.columns_start_at1.unwrap_or(true).into()
    }

    pub fn names_files_by_uri(self) -> bool {
        self.path_format == Some(PathFormat::Uri)
    }

    pub fn shows_types(self) -> bool {
        self.supports_variable_type == Some(true)
    }
}
