//! The verdict on one pair, as plain data.

use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use strum::Display;

use super::counterexample::{Describer, Row};
use super::flags::FlagFix;
use super::pairs::FunctionPair;
use super::wording;
use crate::cancel::{Cancel, Cancelled};
use crate::diagnostic::{Code, Severity};
use crate::ide::running::Program;
use crate::ide::{Annotation, Change, CodeAction, Diagnostic, Markup, Related, quiet};
use crate::refine::{Counterexample, Limits, Side, Solver, Verdict};
use crate::source::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Correct,
    Wrong,
    Unknown,
}

#[derive(Clone)]
#[non_exhaustive]
pub struct Judgement {
    /// The names, as the file spells them and without `@`.
    pub source: String,
    pub target: String,
    pub outcome: Outcome,
    /// What a proof leaves out.
    pub assuming: Vec<String>,
    /// The first thing that differs, or why the verdict is unknown.
    pub reason: String,
    /// The counterexample's arguments, by name, each with its type.
    pub inputs: Vec<(String, String)>,
    /// What each side computes from them.
    pub source_values: Vec<Row>,
    pub target_values: Vec<Row>,
    pair: FunctionPair,
    counterexample: Option<Arc<Counterexample>>,
    fix: Arc<OnceLock<Option<FlagFix>>>,
}

impl FunctionPair {
    pub fn judge(
        &self,
        limits: Limits,
        solver: Option<&dyn Solver>,
        cancel: &Cancel,
    ) -> Result<Judgement, Cancelled> {
        Ok(Judgement::new(self, self.verdict(limits, solver, cancel)?))
    }
}

impl Judgement {
    pub(super) fn new(pair: &FunctionPair, verdict: Result<Verdict, Name>) -> Judgement {
        let mut judgement = Judgement {
            source: pair.source.name().to_string(),
            target: pair.target.name().to_string(),
            outcome: Outcome::Unknown,
            assuming: Vec::new(),
            reason: String::new(),
            inputs: Vec::new(),
            source_values: Vec::new(),
            target_values: Vec::new(),
            pair: pair.clone(),
            counterexample: None,
            fix: Arc::default(),
        };
        match verdict {
            Err(name) => judgement.reason = format!("`@{name}` has an error"),
            Ok(Verdict::Unknown(cause)) => judgement.reason = wording::cause(pair, &cause),
            Ok(Verdict::Correct(assumptions)) => {
                judgement.outcome = Outcome::Correct;
                judgement.assuming = assumptions.into_iter().map(wording::assumption).collect();
            }
            Ok(Verdict::Wrong(counterexample)) => {
                let describer = Describer { pair, counterexample: &counterexample };
                judgement.outcome = Outcome::Wrong;
                judgement.reason = describer.difference();
                judgement.inputs = describer.inputs();
                judgement.source_values = describer.rows(Side::Source);
                judgement.target_values = describer.rows(Side::Target);
                judgement.counterexample = Some(counterexample.into());
            }
        }
        judgement
    }

    pub fn pair(&self) -> &FunctionPair {
        &self.pair
    }

    /// The `not-refined` warning for a wrong pair of one file, unless a comment allows it.
    pub fn diagnostic(&self) -> Option<Diagnostic> {
        self.counterexample.as_ref()?;
        let inputs =
            self.inputs.iter().map(|(name, value)| format!("`%{name} = {value}`")).join(", ");
        let condition = if inputs.is_empty() { inputs } else { format!("with {inputs}, ") };
        let related = self.source_values.iter().chain(&self.target_values);
        let mut diagnostics = vec![Diagnostic {
            code: Code::NotRefined,
            severity: Severity::Warning,
            range: self.pair.range(),
            message: format!(
                "`@{}` does not refine `@{}`: {condition}{}",
                self.target, self.source, self.reason
            ),
            related: related
                .map(|row| Related { range: row.range.clone(), message: row.text.clone() })
                .collect(),
        }];
        quiet::drop_allowed(&self.pair.target.snapshot.source, &mut diagnostics);
        diagnostics.pop()
    }

    /// The note at the end of the target's header, for a verdict other than wrong.
    pub fn annotation(&self) -> Option<Annotation> {
        let source = &self.source;
        let (text, detail) = match (self.outcome, &*self.assuming) {
            (Outcome::Wrong, _) => return None,
            (Outcome::Unknown, _) => ("refinement unknown", format!("Unknown: {}.", self.reason)),
            (Outcome::Correct, []) => ("correct", format!("It is proven to refine `@{source}`.")),
            (Outcome::Correct, assuming) => (
                "correct, assuming…",
                format!(
                    "It is proven to refine `@{source}`, assuming that {}.",
                    assuming.join(", and that ")
                ),
            ),
        };
        let rope = self.pair.target.snapshot.text();
        let line = rope.byte_to_line(self.pair.range().start);
        let offset = rope.line_to_byte(line) + rope.line(line).to_string().trim_end().len();
        let mut markup = Markup::default();
        markup.paragraph(detail);
        Some(Annotation { offset, text: text.to_owned(), detail: markup })
    }

    /// The quick fix that drops the fewest flags, if dropping some makes a wrong pair correct.
    pub fn quick_fix(
        &self,
        limits: Limits,
        solver: Option<&dyn Solver>,
        cancel: &Cancel,
    ) -> Result<Option<CodeAction>, Cancelled> {
        let Some(diagnostic) = self.diagnostic() else { return Ok(None) };
        if self.fix.get().is_none() {
            _ = self.fix.set(FlagFix::find(&self.pair, limits, solver, cancel)?);
        }
        Ok(self.fix.get().cloned().flatten().map(|FlagFix { title, edits }| CodeAction {
            title,
            action: None,
            fixes: Some(diagnostic),
            is_preferred: true,
            change: Change::Edits(edits),
        }))
    }

    /// The source or the target, ready to run on the counterexample.
    pub fn program(&self, of_source: bool) -> Option<Program> {
        let (side, member) = match of_source {
            true => (Side::Source, &self.pair.source),
            false => (Side::Target, &self.pair.target),
        };
        if member.snapshot.units.len() != 1 {
            return None;
        }
        let counterexample = self.counterexample.clone()?;
        Some(Program::replaying(member.snapshot.clone(), member.name(), counterexample, side))
    }
}
