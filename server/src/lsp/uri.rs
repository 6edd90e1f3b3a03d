//! URIs and paths. A URI from the client stays a string, so that it goes back as it was spelt.

use std::path::{Path, PathBuf};

use tower_lsp_server::gen_lsp_types::Uri;
use url::Url;

/// The file that a document is, or that it is the disassembly of.
pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    let url = Url::parse(uri.as_ref()).ok()?;
    match url.scheme() {
        "file" => url.to_file_path().ok(),
        "ll-analyzer-bitcode" => {
            Url::parse(&format!("file://{}", url.path())).ok()?.to_file_path().ok()
        }
        _ => None,
    }
}

pub fn uri_of(path: &Path) -> Option<Uri> {
    Some(Uri(Url::from_file_path(path).ok()?.into()))
}

/// What all spellings of one URI have in common.
#[derive(PartialEq, Eq, Hash)]
pub enum Identity {
    File(PathBuf),
    Other(String),
}

impl Identity {
    pub fn of(uri: &Uri) -> Identity {
        let Ok(url) = Url::parse(uri.as_ref()) else { return Identity::Other(uri.to_string()) };
        match url.to_file_path() {
            Ok(path) if url.scheme() == "file" => Identity::File(path),
            _ => Identity::Other(url.into()),
        }
    }
}
