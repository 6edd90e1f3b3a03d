//! What `check` has to say about each file, before it is given a format.

use std::collections::HashSet;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;

use analysis::{Code, Diagnostic, LinkInterface, Severity, link_mismatches};
use anyhow::anyhow;
use ropey::Rope;

use super::policy::{Policy, Verdict};
use crate::cli::file::{Reading, SourceFile, name_of};
use crate::cli::paths::Input;
use crate::project::Project;

pub struct Checker {
    pub reading: Reading,
    pub policy: Policy,
    pub links: bool,
    pub has_one_file: bool,
}

pub struct Checked {
    pub file: Arc<File>,
    /// In text order.
    pub findings: Vec<Finding>,
    project: Arc<Project>,
    interface: LinkInterface,
}

pub struct File {
    pub path: PathBuf,
    /// It is empty if the file could not be read as text.
    pub text: Rope,
}

pub struct Finding {
    pub code: Code,
    pub verdict: Verdict,
    pub range: Range<usize>,
    pub message: String,
    pub related: Vec<Related>,
}

pub struct Related {
    /// `None` for the finding's own file.
    pub file: Option<Arc<File>>,
    pub range: Range<usize>,
    pub message: String,
}

impl Checker {
    pub fn check(&self, Input { path, project }: Input) -> anyhow::Result<Checked> {
        let (text, findings, interface) =
            match SourceFile::try_read(&path, &project, &self.reading)? {
                Ok(SourceFile { snapshot, .. }) => {
                    let analyse = AssertUnwindSafe(|| {
                        let interface = self.links.then(|| snapshot.link_interface());
                        (self.policy.diagnose(&project, &snapshot), interface.unwrap_or_default())
                    });
                    let (mut diagnostics, interface) = catch_unwind(analyse).map_err(|_| {
                        anyhow!(
                            "{}: ll-analyzer failed on this file; please report it",
                            name_of(&path)
                        )
                    })?;
                    keep_one_region_of_each_group(&mut diagnostics);
                    let text = snapshot.text().clone();
                    if self.has_one_file {
                        // The process is about to end, which frees memory far sooner.
                        std::mem::forget(snapshot);
                    }
                    let findings =
                        diagnostics.into_iter().filter_map(|it| self.judged(&project, it));
                    (text, findings.collect(), interface)
                }
                Err(unfit) => {
                    let (code, message) = (unfit.code, unfit.message);
                    let finding =
                        self.policy.judge(&project, code, Severity::Error).map(|verdict| Finding {
                            code,
                            verdict,
                            range: 0..0,
                            message,
                            related: Vec::new(),
                        });
                    (Rope::new(), Vec::from_iter(finding), LinkInterface::default())
                }
            };
        Ok(Checked { file: Arc::new(File { path, text }), findings, project, interface })
    }

    /// Adds to each file what does not fit the others.
    pub fn link(&self, files: &mut [&mut Checked]) {
        let interfaces: Vec<&LinkInterface> = files.iter().map(|file| &file.interface).collect();
        for mismatch in link_mismatches(&interfaces) {
            let file = Some(files[mismatch.other_file].file.clone());
            let own = &mut files[mismatch.file];
            let Some(mut finding) = self.judged(&own.project, mismatch.diagnostic) else {
                continue;
            };
            finding.related.push(Related {
                file,
                range: mismatch.other_range,
                message: mismatch.other_message,
            });
            own.findings.push(finding);
        }
        for file in files {
            file.findings.sort_by_key(|finding| finding.range.start);
        }
    }

    fn judged(&self, project: &Project, diagnostic: Diagnostic) -> Option<Finding> {
        let Diagnostic { code, severity, range, message, related, .. } = diagnostic;
        let verdict = self.policy.judge(project, code, severity)?;
        let related = related.into_iter().map(|it| Related {
            file: None,
            range: it.range,
            message: it.message,
        });
        Some(Finding { code, verdict, range, message, related: related.collect() })
    }
}

/// An editor marks each similar region. In a report the first, which names the others, says it all.
fn keep_one_region_of_each_group(diagnostics: &mut Vec<Diagnostic>) {
    let mut seen = HashSet::new();
    diagnostics.retain(|found| {
        if found.code != Code::SimilarRegion {
            return true;
        }
        // Of a large group each region names only some, but always the same first few.
        let regions = || found.related.iter().map(|it| &it.range).chain([&found.range]);
        let is_new = !regions().any(|region| seen.contains(region));
        seen.extend(regions().cloned());
        is_new
    });
}
