//! Other projects' test files, read from the folder that `LL_ANALYZER_CORPUS` names.
//!
//! The corpus is not part of the checkout, so its absence skips a test even in CI.

use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct Corpus {
    folder: PathBuf,
}

#[derive(Clone, Debug)]
pub struct CorpusFile {
    /// The path below the corpus, such as `llvm/Verifier/dominates.ll`.
    pub name: String,
    pub path: PathBuf,
}

/// What `llvm-as` 22 says of a whole file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Valid,
    Parser { line: Option<u32>, message: String },
    Verifier { message: String },
    Aborts,
}

impl Corpus {
    pub fn find() -> Option<Corpus> {
        let folder = std::env::var_os("LL_ANALYZER_CORPUS");
        if folder.is_none() {
            crate::announce_skip("set LL_ANALYZER_CORPUS to the folder of public test files");
        }
        folder.map(|folder| Corpus { folder: folder.into() })
    }

    pub fn file(&self, name: &str) -> CorpusFile {
        CorpusFile { name: name.to_owned(), path: self.folder.join(name) }
    }

    /// The `.ll` files below a folder such as `pir` or `llvm/Verifier`, sorted.
    pub fn files(&self, folder: &str) -> Vec<CorpusFile> {
        let mut files = Vec::new();
        for entry in self.folder.join(folder).read_dir().expect("the corpus has this folder") {
            let entry = entry.unwrap();
            let name = format!("{folder}/{}", entry.file_name().display());
            if entry.path().is_dir() {
                files.extend(self.files(&name));
            } else if Path::new(&name).extension().is_some_and(|extension| extension == "ll") {
                files.push(self.file(&name));
            }
        }
        files.sort_by(|a, b| a.name.cmp(&b.name));
        files
    }

    /// The files below `llvm`.
    pub fn verdicts(&self) -> Vec<(CorpusFile, Verdict)> {
        let table = self.file("llvm/verdicts.tsv").text();
        let rows = table.lines().skip(1).map(|row| {
            let [name, verdict, line, message] = row.splitn(4, '\t').collect::<Vec<_>>()[..] else {
                panic!("verdicts.tsv: `{row}` does not have four columns");
            };
            let message = message.to_owned();
            let verdict = match verdict {
                "valid" => Verdict::Valid,
                "parser" => Verdict::Parser { line: line.parse().ok(), message },
                "verifier" => Verdict::Verifier { message },
                "llvm-aborts" => Verdict::Aborts,
                _ => panic!("verdicts.tsv: unknown verdict `{verdict}`"),
            };
            (self.file(&format!("llvm/{name}")), verdict)
        });
        rows.collect()
    }

    /// The files below `llvm` that LLVM 22 accepts.
    pub fn valid_files(&self) -> impl Iterator<Item = CorpusFile> + use<> {
        let verdicts = self.verdicts().into_iter();
        verdicts.filter(|(_, verdict)| *verdict == Verdict::Valid).map(|(file, _)| file)
    }
}

impl CorpusFile {
    pub fn text(&self) -> String {
        let bytes = std::fs::read(&self.path);
        let bytes = bytes.unwrap_or_else(|error| panic!("{}: {error}", self.path.display()));
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
