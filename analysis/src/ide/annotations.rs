//! Short notes at the ends of lines: loop verdicts, deduced attributes, ranges and source lines.

use std::ops::Range;

use itertools::Itertools;

use super::snapshot::Unit;
use super::wording::attributes::range;
use super::{LoopFacts, Snapshot, debug_info, facts};
use crate::attributor::Attributor;
use crate::cancel::{Cancel, Cancelled};
use crate::ir::ItemId;
use crate::loops::Termination;
use crate::parallel::Parallelism;
use crate::source::ItemKind;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Annotation {
    pub offset: usize,
    pub text: String,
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
                    let notes = notes(unit, attributor, item, kind).unwrap_or_default().into_iter();
                    annotations.extend(
                        notes
                            .map(|(at, text)| Annotation { offset: own.start + at as usize, text }),
                    );
                }
            }
        }
        annotations
            .retain(|it| (range.start..=range.end).contains(&it.offset) && !it.text.is_empty());
        annotations.sort_by_key(|annotation| annotation.offset);
        Ok(annotations)
    }
}

/// Each note of one function, with its offset there.
fn notes(
    unit: &Unit,
    attributor: &Attributor,
    item: ItemId,
    kind: AnnotationKind,
) -> Option<Vec<(u32, String)>> {
    let module = unit.module();
    let function = module.entity(item).function()?;
    let body = function.body.as_ref()?;
    Some(match kind {
        AnnotationKind::Loop => {
            let facts = facts::of_function(unit, attributor, item)?;
            let blocks = body.blocks.values().as_slice();
            let live = facts.loops.iter().filter(|found| !facts.blocks[found.header].is_dead);
            let after_label = |found: &LoopFacts| {
                let label = blocks[found.header].name_span;
                (label.end + u32::from(!label.is_empty()), verdicts(found))
            };
            live.map(after_label).collect()
        }
        AnnotationKind::Attributes => {
            vec![(
                function.attributes_end,
                facts::of_function(unit, attributor, item)?.deduced.join(" "),
            )]
        }
        AnnotationKind::Range => {
            let context = attributor.of(&unit.verified, item)?;
            let results = context.live_instructions().filter_map(|(id, result)| {
                Some((result.span.end, range::describe(&context, id.into())?))
            });
            let arguments =
                body.arguments.keys().zip(&function.parameters).filter_map(|(id, parameter)| {
                    Some((parameter.span.end, range::describe(&context, id.into())?))
                });
            arguments.chain(results).collect()
        }
        AnnotationKind::SourceLine => {
            let places = body.instructions.values().filter_map(|instruction| {
                let place =
                    debug_info::place_of(module, instruction).filter(|place| place.line > 0)?;
                Some((
                    instruction.span.end,
                    format!("{}:{}", place.path.file_name()?.display(), place.line),
                ))
            });
            places.dedup_by(|a, b| a.1 == b.1).collect()
        }
    })
}

/// What is proven of a loop, in a few words. Empty if nothing is.
pub(super) fn verdicts(facts: &LoopFacts) -> String {
    let termination = match (&facts.max_trips, facts.termination) {
        (_, Termination::Unknown) => None,
        // A bound that only comes from the counter's width tells the reader nothing.
        (Some(trips), Termination::NeverEndless) if trips.len() < 10 => {
            Some(format!("at most {trips} trip{}", if trips == "1" { "" } else { "s" }))
        }
        (_, termination) => Some(termination.to_string()),
    };
    let parallelism = match facts.parallelism {
        Parallelism::Unknown => None,
        Parallelism::Explicit | Parallelism::Annotated => Some("parallel".to_owned()),
        other => Some(other.to_string()),
    };
    termination.into_iter().chain(parallelism).join(", ")
}
