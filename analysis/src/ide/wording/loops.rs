//! Why a loop ends or does not, and how often it runs.

use crate::attributor::{Context, LoopVerdicts};
use crate::diagnostic::{Code, Finding, Place, Severity};
use crate::ide::wording::{Explanation, Position, Status};
use crate::ir::BlockId;
use crate::loops::{Recurrences, Termination, Verdict};

const NAME: &str = "AALoop";

pub fn explain(context: &Context<'_>, position: Position) -> Vec<Explanation> {
    let function = context.function;
    match position {
        Position::Block(block) => {
            let mut verdicts = context.get::<LoopVerdicts>().all(function);
            let Some((_, verdict)) = verdicts.find(|(header, _)| *header == block) else {
                return Vec::new();
            };
            [termination(context, verdict)].into_iter().chain(trip_count(verdict)).collect()
        }
        Position::Value { value, .. } => {
            let recurrence = Recurrences::new(function, context).describe(function.resolve(value));
            recurrence.map(|text| Explanation::new(NAME, Status::Known, text)).into_iter().collect()
        }
        Position::Function | Position::Instruction(_) => Vec::new(),
    }
}

/// The diagnostic for a loop that is always endless.
pub fn endless_loop(context: &Context<'_>, header: BlockId, verdict: &Verdict) -> Finding {
    let body = context.function.body;
    let message = format!("this loop never ends: {}", verdict.reason);
    let mut finding = Finding::new(Code::EndlessLoop, body.label_span(header), message);
    match verdict.decided_at {
        Some(exit) => {
            _ = finding.relate(Place::Here(body[exit].opcode_span), "this exit is never taken")
        }
        None => finding.severity = Severity::Hint,
    }
    finding
}

fn termination(context: &Context<'_>, verdict: &Verdict) -> Explanation {
    let body = context.function.body;
    let status =
        if verdict.termination == Termination::Unknown { Status::NotProven } else { Status::Known };
    let mut row =
        Explanation::new(NAME, status, format!("{}: {}", verdict.termination, verdict.reason));
    if let Some(exit) = verdict.decided_at {
        row = row.at(context, body[exit].opcode_span);
    }
    for (index, (id, flag)) in verdict.leans_on.iter().enumerate() {
        let lead = if index == 0 { "; this leans on" } else { " and" };
        row = row
            .then(format!("{lead} the `{flag}` of `{}`", body.spell((*id).into())))
            .at(context, body[*id].anchor());
    }
    row
}

fn trip_count(verdict: &Verdict) -> Option<Explanation> {
    let times =
        |count: &dashu_int::IBig| format!("{count} time{}", if count.is_one() { "" } else { "s" });
    let how_often = match (&verdict.trips, &verdict.max_trips) {
        (Some(exact), Some(most)) if *exact == most.to_string() => times(most),
        (Some(exact), Some(most)) => format!("`{exact}` times, at most {most}"),
        (Some(exact), None) => format!("`{exact}` times"),
        (None, Some(most)) => format!("at most {}", times(most)),
        (None, None) => return None,
    };
    Some(Explanation::new("Trip count", Status::Known, format!("the header runs {how_often}")))
}
