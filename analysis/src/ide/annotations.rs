//! Short notes at the ends of lines: loop verdicts, deduced attributes, ranges and source lines.
//!
//! Editors cut a long note off, so each has a few words, and the rest is in its detail.

use std::ops::Range;

use itertools::Itertools;

use super::explain::summarise;
use super::snapshot::Unit;
use super::wording::attributes::range;
use super::wording::loops::is_telling_bound;
use super::wording::{self, Position};
use super::{LoopFacts, Markup, Snapshot, Text, debug_info, facts};
use crate::attributor::{Attributor, LoopVerdicts};
use crate::cancel::{Cancel, Cancelled};
use crate::ir::{BlockId, ItemId, Value};
use crate::loops::Termination;
use crate::parallel::Parallelism;
use crate::source::ItemKind;

/// In characters. VS Code shows 43 for all the notes of a line.
const LONGEST: usize = 28;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Annotation {
    pub offset: usize,
    pub text: String,
    pub detail: Markup,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AnnotationKind {
    Loop,
    Attributes,
    Range,
    SourceLine,
}

impl Snapshot {
    /// The notes of some kinds that stand in `range`, in text order.
    pub fn annotations(
        &self,
        range: Range<usize>,
        kinds: &[AnnotationKind],
        cancel: &Cancel,
    ) -> Result<Vec<Annotation>, Cancelled> {
        let mut annotations = Vec::new();
        for unit in self.units.iter() {
            let module = unit.module();
            for item in module.items_of(ItemKind::Function) {
                let own = module.range_of(item);
                if own.end < range.start || range.end < own.start {
                    continue;
                }
                let attributor = unit.attributor(cancel)?;
                for &kind in kinds {
                    cancel.check()?;
                    let subject = Subject { unit, attributor, item, within: &range };
                    annotations.extend(subject.notes(kind).unwrap_or_default());
                }
            }
        }
        annotations.sort_by_key(|annotation| annotation.offset);
        Ok(annotations)
    }
}

/// A function, and the bytes of the file whose notes are wanted.
struct Subject<'a> {
    unit: &'a Unit,
    attributor: &'a Attributor,
    item: ItemId,
    within: &'a Range<usize>,
}

impl Subject<'_> {
    fn notes(&self, kind: AnnotationKind) -> Option<Vec<Annotation>> {
        match kind {
            AnnotationKind::Loop => self.loops(),
            AnnotationKind::Attributes => self.attributes(),
            AnnotationKind::Range => self.ranges(),
            AnnotationKind::SourceLine => self.source_lines(),
        }
    }

    /// A note at an offset in the function, if it says something and is wanted.
    fn note(&self, at: u32, text: String, detail: impl FnOnce() -> Markup) -> Option<Annotation> {
        let offset = self.unit.module().range_of(self.item).start + at as usize;
        if text.is_empty() || offset < self.within.start || self.within.end < offset {
            return None;
        }
        Some(Annotation { offset, text, detail: detail() })
    }

    fn loops(&self) -> Option<Vec<Annotation>> {
        let module = self.unit.module();
        let context = self.attributor.of(&self.unit.verified, self.item)?;
        // Most functions have no loop, and their facts are not worth working out.
        context.get::<LoopVerdicts>().all(context.function).next()?;
        let facts = facts::of_function(self.unit, self.attributor, self.item)?;
        let after_label = |found: &LoopFacts| {
            let header = BlockId::from_u32(found.header as u32);
            let label = context.function.written[header].name_span;
            let text = verdicts(found).replace("at most ", "≤");
            self.note(label.end + u32::from(!label.is_empty()), text, || {
                let position = Position::Block(header);
                let mut rows = wording::loops::explain(&context, position);
                rows.extend(wording::parallel::explain(&context, position));
                summarise(module, rows)
            })
        };
        let live = facts.loops.iter().filter(|found| !facts.blocks[found.header].is_dead);
        Some(live.filter_map(after_label).collect())
    }

    fn attributes(&self) -> Option<Vec<Annotation>> {
        let function = self.unit.module().entity(self.item).function()?;
        let deduced = facts::of_function(self.unit, self.attributor, self.item)?.deduced;
        let with_first = |count: usize| match deduced.len() - count {
            0 => deduced.join(" "),
            more => format!("{} +{more}", deduced[..count].join(" ")).trim_start().to_owned(),
        };
        let text = (0..=deduced.len()).rev().map(with_first).find(|it| it.len() <= LONGEST)?;
        let note = self.note(function.attributes_end, text, || {
            let mut detail = Markup::default();
            detail.paragraph(Text::from("Proven, but not written: ").list(&deduced, usize::MAX));
            detail
        });
        Some(Vec::from_iter(note))
    }

    fn ranges(&self) -> Option<Vec<Annotation>> {
        let module = self.unit.module();
        let function = module.entity(self.item).function()?;
        let context = self.attributor.of(&self.unit.verified, self.item)?;
        let arguments = function.body.as_ref()?.arguments.keys().zip(&function.parameters);
        let arguments = arguments.map(|(id, parameter)| (Value::from(id), parameter.span));
        let results = context.live_instructions().map(|(id, result)| (id.into(), result.span));
        let notes = arguments.chain(results).filter_map(|(value, span)| {
            let text = shorten_numbers(&range::describe(&context, value)?);
            let position = Position::Value { value, user: None };
            self.note(span.end, text, || summarise(module, range::explain(&context, position)))
        });
        Some(notes.collect())
    }

    fn source_lines(&self) -> Option<Vec<Annotation>> {
        let module = self.unit.module();
        let instructions = module.entity(self.item).body()?.instructions.values();
        let placed = instructions.filter_map(|it| Some((it, debug_info::place_of(module, it)?)));
        let changes = placed
            .filter(|(_, place)| place.line > 0)
            .dedup_by(|(_, a), (_, b)| a.line == b.line && a.path == b.path);
        let notes = changes.filter_map(|(instruction, place)| {
            let text = format!("{}:{}", place.path.file_name()?.display(), place.line);
            let location = debug_info::location(module, instruction)?;
            let detail = || debug_info::describe_node(module, location);
            self.note(instruction.span.end, keep_end(text), detail)
        });
        Some(notes.collect())
    }
}

fn keep_end(text: String) -> String {
    match text.char_indices().nth_back(LONGEST - 2) {
        Some((start, _)) if text.chars().count() > LONGEST => format!("…{}", &text[start..]),
        _ => text,
    }
}

/// Writes each long number as a power of two, or roughly: `2^63`, `~1.2e15`.
fn shorten_numbers(text: &str) -> String {
    const MOST_DIGITS: usize = 7;
    let runs = text.chars().chunk_by(char::is_ascii_digit);
    let shorten = |run: String| match run.parse::<u128>() {
        _ if run.len() <= MOST_DIGITS || !run.starts_with(|it: char| it.is_ascii_digit()) => run,
        Ok(number) if number.is_power_of_two() => format!("2^{}", number.ilog2()),
        _ => format!("~{}.{}e{}", &run[..1], &run[1..2], run.len() - 1),
    };
    runs.into_iter().map(|(_, run)| shorten(run.collect())).join("").replace("-~", "~-")
}

/// What is proven of a loop, in a few words. Empty if nothing is.
pub(super) fn verdicts(facts: &LoopFacts) -> String {
    let parallelism = match facts.parallelism {
        Parallelism::Unknown => None,
        Parallelism::Explicit | Parallelism::Annotated => Some("parallel".to_owned()),
        other => Some(other.to_string()),
    };
    let with_parallelism =
        |first: String| [first].into_iter().chain(parallelism.clone()).join(", ");
    let trips = |count: &str| format!("{count} trip{}", if count == "1" { "" } else { "s" });
    let exact = facts.trips.as_deref().map(trips).filter(|it| it.len() <= LONGEST);
    match (facts.termination, exact, &facts.max_trips) {
        (Termination::Unknown, ..) => parallelism.unwrap_or_default(),
        (Termination::NeverEndless, Some(exact), _) => with_parallelism(exact),
        (Termination::NeverEndless, None, Some(most)) if is_telling_bound(most) => {
            with_parallelism(format!("at most {}", trips(most)))
        }
        (termination, ..) => with_parallelism(termination.to_string()),
    }
}
