//! The file that is running, as the editor names it and places in it.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use ropey::Rope;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::conventions::Conventions;

/// The `sourceReference` of a disassembly.
const DISASSEMBLY: u64 = 1;

pub struct Source {
    /// As the launch has it. That of an unsaved buffer is no file.
    pub path: String,
    pub text: Rope,
    /// Whether the text is a disassembly, which the editor has to ask for.
    pub is_bitcode: bool,
    pub conventions: Conventions,
}

/// How a request names a source.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Named {
    path: Option<String>,
    source_reference: Option<u64>,
}

fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

impl Source {
    pub fn is(&self, named: &Named) -> bool {
        if let Some(reference @ 1..) = named.source_reference {
            return self.is_bitcode && reference == DISASSEMBLY;
        }
        let Some(name) = &named.path else { return false };
        let mut path = PathBuf::from(name);
        if self.conventions.names_files_by_uri() {
            path = Url::parse(name).ok().and_then(|url| url.to_file_path().ok()).unwrap_or(path);
        }
        real_path(&path) == real_path(self.path.as_ref())
    }

    /// The answer to `source`. An editor asks without a reference for a path that it cannot open.
    pub fn content(&self, named: &Named) -> anyhow::Result<Value> {
        if let Some(reference @ 1..) = named.source_reference {
            ensure!(self.is(named), "there is no source {reference}");
        }
        Ok(json!({ "content": self.text.to_string() }))
    }

    pub fn describe(&self) -> Value {
        let path = Path::new(&self.path);
        let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
        if self.is_bitcode {
            return json!({ "name": format!("{name}.ll"), "sourceReference": DISASSEMBLY });
        }
        // The editor does not know which folder a relative path starts from.
        let path = match std::path::absolute(path) {
            Ok(absolute) if absolute.is_file() => absolute,
            _ => path.to_owned(),
        };
        match Url::from_file_path(&path) {
            Ok(uri) if self.conventions.names_files_by_uri() => {
                json!({ "name": name, "path": uri.as_str() })
            }
            _ => json!({ "name": name, "path": path.to_string_lossy() }),
        }
    }

    /// The line and the column of an offset, as the editor counts them.
    pub fn place(&self, offset: usize) -> (usize, usize) {
        let line = self.text.byte_to_line(offset);
        let column = self.text.byte_slice(self.text.line_to_byte(line)..offset).len_utf16_cu();
        (line + self.conventions.first_line(), column + self.conventions.first_column())
    }

    /// The line of an offset, as a message counts it.
    pub fn line_number(&self, offset: usize) -> usize {
        self.text.byte_to_line(offset) + 1
    }
}
