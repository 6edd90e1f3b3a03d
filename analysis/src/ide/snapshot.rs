//! One version of one file, with everything that has been worked out about it so far.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use ropey::Rope;

use super::function_findings::FunctionFindings;
use super::latest::Latest;
use crate::attributor::Attributor;
use crate::cancel::{Cancel, Cancelled};
use crate::ir::{ItemId, Module};
use crate::lit::passes::Log;
use crate::lit::{self, Checks, Slip};
use crate::rewrite::TextEdit;
use crate::similarity::Similarity;
use crate::source::{ItemKind, Source, Version};
use crate::verify::Verified;

/// An immutable version of a file. Cloning is cheap, and clones share their results.
#[derive(Clone)]
pub struct Snapshot {
    pub(super) source: Arc<Source>,
    pub(super) units: Arc<[Unit]>,
    options: Options,
    test: Arc<Test>,
    pub(super) log: Arc<OnceLock<Log>>,
}

/// What has been read of a file with `RUN:` lines.
#[derive(Default)]
struct Test {
    checks: OnceLock<Checks>,
    slips: OnceLock<Vec<Slip>>,
}

/// How a file is read. Every snapshot that is made from another keeps its options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The release that has to accept the file. Without one, LLVM 22 or 23 has to.
    pub llvm: Option<Version>,
}

/// One module of the file, with the layers that are built on it.
pub(super) struct Unit {
    pub verified: Verified,
    pub similarity: Similarity,
    attributor: Latest<Attributor>,
    function_findings: Latest<FunctionFindings>,
}

/// The analyses of a file up to this size are quick enough for any request to wait for.
const LARGEST_ALWAYS_WARM: usize = 1 << 20;

/// An editor gets less of a larger log: the IR of all its dumps would take ten times its size.
const LARGEST_ANALYSED_LOG: usize = 4 << 20;

impl Unit {
    fn new(module: Module, previous: Option<&Unit>) -> Unit {
        Unit {
            similarity: Similarity::new(&module, previous.map(|unit| &unit.similarity)),
            verified: Verified::new(module, previous.map(|unit| &unit.verified)),
            attributor: previous.map(|unit| unit.attributor.successor()).unwrap_or_default(),
            function_findings: previous
                .map(|unit| unit.function_findings.successor())
                .unwrap_or_default(),
        }
    }

    pub fn attributor(&self, cancel: &Cancel) -> Result<&Attributor, Cancelled> {
        self.attributor.get(|previous| {
            self.verified.check_all(cancel)?;
            Attributor::new(&self.verified, previous, cancel)
        })
    }

    pub fn function_findings(&self, cancel: &Cancel) -> Result<&FunctionFindings, Cancelled> {
        self.function_findings.get(|previous| {
            if previous.is_some() || self.attributor.is_warm() {
                let attributor = self.attributor(cancel)?;
                return FunctionFindings::new(&self.verified, attributor, previous, cancel);
            }
            // A file that is checked once and never hovered needs only a few of the states.
            self.verified.check_all(cancel)?;
            let attributor = Attributor::for_diagnostics(&self.verified, cancel)?;
            FunctionFindings::new(&self.verified, &attributor, None, cancel)
        })
    }

    /// Whether the analyses can answer without a long wait.
    pub fn is_warm(&self) -> bool {
        self.attributor.is_warm() || self.is_small()
    }

    pub fn is_small(&self) -> bool {
        self.module().size() <= LARGEST_ALWAYS_WARM
    }

    pub fn module(&self) -> &Module {
        &self.verified.module
    }
}

impl Snapshot {
    /// Finds the items of `text`. Nothing is parsed until a query needs it.
    pub fn new(text: &str) -> Snapshot {
        Snapshot::with_options(text, Options::default())
    }

    pub fn with_options(text: &str, options: Options) -> Snapshot {
        let source = Arc::new(Source::new(text));
        let modules = Module::all(&source, options.llvm);
        let units = modules.into_iter().map(|module| Unit::new(module, None)).collect();
        Snapshot { source, units, options, test: Arc::default(), log: Arc::default() }
    }

    pub fn options(&self) -> Options {
        self.options
    }

    /// The release that actions write for: the chosen one, or else that of the file's compiler.
    pub fn output_version(&self) -> Version {
        self.units.first().map_or(Version::DEFAULT, |unit| unit.module().output_version())
    }

    /// The snapshot with a range of bytes replaced. It keeps each result that the edit cannot affect.
    ///
    /// A range that is out of bounds or splits a character is moved to the nearest one that is not.
    #[must_use]
    pub fn edit(&self, range: Range<usize>, replacement: &str) -> Snapshot {
        let text = self.text();
        let boundary =
            |offset: usize| text.char_to_byte(text.byte_to_char(offset.min(text.len_bytes())));
        let start = boundary(range.start);
        let source = Arc::new(self.source.edit(start..boundary(range.end).max(start), replacement));
        let previous: Vec<Module> = self.units.iter().map(|unit| unit.module().clone()).collect();
        let units = Module::update_all(&previous, &source, self.options.llvm)
            .into_iter()
            .map(|(module, origin)| Unit::new(module, origin.map(|index| &self.units[index])))
            .collect();
        Snapshot { source, units, options: self.options, test: Arc::default(), log: Arc::default() }
    }

    /// A copy to try edits on. What is worked out from it does not feed later versions of the file.
    pub(super) fn detached(&self) -> Snapshot {
        let detach = |unit: &Unit| {
            let copy = Unit::new(unit.module().clone(), Some(unit));
            let similarity = copy.similarity.without_history();
            Unit { attributor: unit.attributor.branch(), similarity, ..copy }
        };
        Snapshot { units: self.units.iter().map(detach).collect(), ..self.clone() }
    }

    /// One module of the file with nothing worked out, so that what is goes when the copy does.
    pub(super) fn only(&self, unit: usize) -> Snapshot {
        let unit = Unit::new(self.units[unit].module().afresh(), None);
        Snapshot { units: Arc::new([unit]), log: Arc::default(), ..self.clone() }
    }

    pub fn is_log(&self) -> bool {
        self.units.iter().any(|unit| unit.module().is_dump())
    }

    /// Whether it is a log that an editor should analyse only where somebody looks.
    pub fn is_large_log(&self) -> bool {
        self.text().len_bytes() > LARGEST_ANALYSED_LOG && self.is_log()
    }

    /// Runs the analyses now. Until they have run once, the hovers and actions of a large file
    /// leave them out rather than wait.
    pub fn analyse(&self, cancel: &Cancel) -> Result<(), Cancelled> {
        self.units.par_iter().try_for_each(|unit| unit.attributor(cancel).map(drop))
    }

    /// The module whose analyses a hover, a list of actions or a graph at an offset would wait for.
    pub fn module_analysed_for(&self, offset: usize) -> Option<usize> {
        let (unit, item, _) = self.locate(offset)?;
        if !unit.is_warm() || unit.module().item(item).kind != ItemKind::Function {
            return None;
        }
        self.units.iter().position(|other| std::ptr::eq(other, unit))
    }

    /// Works out what such requests wait for. Requests that run at once would each do that work, so
    /// a server calls this once and lets them wait for it.
    pub fn prepare_module(&self, module: usize, cancel: &Cancel) -> Result<(), Cancelled> {
        let Some(unit) = self.units.get(module) else { return Ok(()) };
        if self.unreadable().is_some() {
            return Ok(());
        }
        unit.attributor(cancel)?;
        if unit.is_small() && !lit::is_test(&self.source) {
            unit.similarity.groups(&unit.verified, false, cancel)?;
        }
        Ok(())
    }

    /// Whether a hover or a list of actions at an offset would now include the analyses.
    pub fn is_warm_at(&self, offset: usize) -> bool {
        self.locate(offset).is_none_or(|(unit, _, _)| unit.is_warm())
    }

    pub fn text(&self) -> &Rope {
        self.source.text()
    }

    /// The whole text with some edits applied.
    pub fn text_after(&self, edits: &[TextEdit]) -> String {
        let mut text = String::with_capacity(self.text().len_bytes());
        let mut done = 0;
        for edit in edits {
            text.extend(self.text().byte_slice(done..edit.range.start).chunks());
            text += &edit.text;
            done = edit.range.end;
        }
        text.extend(self.text().byte_slice(done..).chunks());
        text
    }

    /// `None` unless the file is a test.
    pub(super) fn checks(&self) -> Option<&Checks> {
        let read = || Checks::new(self.text().to_string());
        lit::is_test(&self.source).then(|| self.test.checks.get_or_init(read))
    }

    pub(super) fn slips(&self) -> &[Slip] {
        let Some(checks) = self.checks() else { return &[] };
        self.test.slips.get_or_init(|| lit::slips(checks, &self.source))
    }

    /// The item at an offset, and the offset within it.
    pub(super) fn locate(&self, offset: usize) -> Option<(&Unit, ItemId, u32)> {
        let start = |unit: &Unit| {
            unit.module().items().next().map_or(0, |id| unit.module().range_of(id).start)
        };
        let unit =
            &self.units[self.units.partition_point(|unit| start(unit) <= offset).checked_sub(1)?];
        let item = unit.module().item_at(offset)?;
        let range = unit.module().range_of(item);
        Some((unit, item, (offset.min(range.end) - range.start) as u32))
    }
}
